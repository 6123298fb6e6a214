//! Where the tables and the description of a saved dataset are kept.

use super::manifest::is_part;
use crate::error::{Error, Result, ensure};
use crate::formats::atomic::{Staged, UNFINISHED};
use crate::source::place;
use crate::url::redacted;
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
            let staged = self
                .path(name)
                .and_then(|path| Staged::new(&path, |out| Ok(out.write_all(bytes)?)));
            if let Err(error) = staged.and_then(Staged::commit) {
                files[..done].iter().for_each(|(name, _)| _ = fs::remove_file(self.0.join(name)));
                return Err(error);
            }
        }
        Ok(())
    }
}

impl MetadataStore for FolderStore {
    fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path(name)?;
        place::read(&path).map_err(|error| error.in_file(path))
    }

    fn replace(&self, files: &[(String, Vec<u8>)]) -> Result {
        place::ensure_local(&self.0)?;
        let is_new = !self.0.exists();
        fs::create_dir_all(&self.0).map_err(|cause| Error::from(cause).in_file(&self.0))?;
        // Where folders can be locked, one save cannot clear away another's new files.
        let _lock = fs::File::open(&self.0).and_then(|folder| folder.lock().map(|()| folder));
        if let Err(error) = self.put(files) {
            _ = is_new.then(|| fs::remove_dir(&self.0));
            return Err(error);
        }
        // The new dataset is whole, so what cannot be removed now is left for the next save.
        for entry in self.0.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if (is_part(&name) || name.starts_with(UNFINISHED))
                && files.iter().all(|file| file.0 != name)
            {
                _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.0)
    }
}
