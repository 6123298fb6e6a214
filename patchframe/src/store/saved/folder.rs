//! Where the tables and the description of a saved dataset are kept.

use super::manifest::{DESCRIPTION, is_part};
use crate::error::{Result, ensure};
use crate::io::atomic::{Lock, Staged, create_folder};
use crate::io::place;
use crate::util::url::{is_url, redacted};
use std::fs;
use std::path::{Path, PathBuf};

/// Keeps the few files of one saved dataset, such as in an object store or a database.
pub trait MetadataStore: Send + Sync {
    /// The file of this name.
    ///
    /// # Errors
    /// If there is none.
    fn read(&self, name: &str) -> Result<Vec<u8>>;

    /// Keeps these files, each after its name, in place of those that it had.
    ///
    /// All but the last have new names. The last is the description, which names the others, so a
    /// save is atomic if that is replaced in one step, after them and before the old ones are removed.
    ///
    /// # Errors
    /// If they cannot be kept.
    fn replace(&self, files: &[(String, Vec<u8>)]) -> Result;

    /// The folder that it is, if any, so that arrays' files can be found in relation to it.
    fn folder(&self) -> Option<&Path> {
        None
    }
}

/// The folder that [`save`](crate::Dataset::save) writes to.
#[derive(Clone, Debug)]
pub struct FolderStore(PathBuf);

impl FolderStore {
    /// The store in `folder`, which is made if need be.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self(redacted(folder.as_ref()).into_owned())
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        ensure!(
            Path::new(name).file_name() == Some(name.as_ref()),
            InvalidArgument,
            "{name:?} is not a plain file name"
        );
        Ok(self.0.join(name))
    }

    /// Puts each file in place, or else takes back those that it has.
    fn put(&self, files: &[(String, Vec<u8>)]) -> Result {
        for (done, (name, bytes)) in files.iter().enumerate() {
            let staged = self.path(name).and_then(|path| Staged::inside(&path, bytes));
            if let Err(error) = staged.and_then(Staged::commit) {
                files[..done].iter().for_each(|(name, _)| _ = fs::remove_file(self.0.join(name)));
                return Err(error);
            }
        }
        Ok(())
    }

    /// Puts the files in place, and then removes those of earlier saves.
    fn take_over(&self, files: &[(String, Vec<u8>)]) -> Result {
        let description = self.0.join(DESCRIPTION);
        let lock = Lock::on(&description);
        // With no lock, a file that the old description does not name may be another save's.
        let old = lock.is_none().then(|| fs::read_to_string(&description).unwrap_or_default());
        self.put(files)?;
        let is_spent = |name: &str| match (&old, Staged::target_of(name)) {
            (Some(old), _) => is_part(name) && old.contains(name),
            (None, Some(target)) => is_part(target) || target == DESCRIPTION,
            (None, None) => is_part(name),
        };
        // The new dataset is whole, so what cannot be removed now is left for the next save.
        for entry in self.0.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_spent(&name) && files.iter().all(|file| file.0 != name) {
                _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

impl MetadataStore for FolderStore {
    fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path(name)?;
        let bytes = if is_url(&path) { super::bucket::read(&path) } else { place::read(&path) };
        bytes.map_err(|error| error.in_file(path))
    }

    fn replace(&self, files: &[(String, Vec<u8>)]) -> Result {
        if is_url(&self.0) {
            files.iter().try_for_each(|(name, _)| self.path(name).map(drop))?;
            return super::bucket::replace(&self.0, files);
        }
        let is_new = !self.0.exists();
        create_folder(&self.0)?;
        self.take_over(files).inspect_err(|_| _ = is_new.then(|| fs::remove_dir(&self.0)))
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.0)
    }
}
