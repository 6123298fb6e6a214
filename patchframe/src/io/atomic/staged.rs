//! A new file beside the one that it will replace.

use super::disk::{self, folder_of};
use super::{followed, hidden_stem, scratch_folder, watch};
use crate::error::{Error, Result, ensure};
use crate::io::place::ensure_writable;
use crate::io::remote;
use crate::util::url::is_url;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

const UNFINISHED: &str = ".tmp";

/// A file that is safely on disk, and not yet in its place. Dropping it removes it.
pub struct Staged {
    file: Waiting,
    path: PathBuf,
}

enum Waiting {
    Beside(TempPath),
    /// It has no name, so a kill leaves nothing.
    ForUpload(File),
}

impl Staged {
    /// For a path that the user chose, where a link stays a link.
    pub fn new(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result) -> Result<Self> {
        Self::seekable(path, |out| write(out))
    }

    pub fn seekable(
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result,
    ) -> Result<Self> {
        ensure_writable(path)?;
        let attempt = || {
            if is_url(path) {
                let file = tempfile::tempfile_in(scratch_folder(path))?;
                let mut out = BufWriter::new(&file);
                write(&mut out)?;
                out.into_inner().map_err(io::Error::from)?;
                return Ok(Self { file: Waiting::ForUpload(file), path: path.into() });
            }
            let old = match path.metadata() {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
                old => Some(old?),
            };
            let is_file = old.as_ref().is_none_or(Metadata::is_file);
            ensure!(is_file, Io, "this is a folder or a device, so it will not be replaced");
            Self::replacing(followed(path), old, write)
        };
        attempt().map_err(|error| error.in_file(path))
    }

    /// For a file of our own in a folder that may have come from anyone, so a link is replaced.
    pub fn inside(path: &Path, bytes: &[u8]) -> Result<Self> {
        if is_url(path) {
            return Self::new(path, |out| Ok(out.write_all(bytes)?));
        }
        let old = path.symlink_metadata().ok().filter(Metadata::is_file);
        let staged = Self::replacing(path.to_owned(), old, |out| Ok(out.write_all(bytes)?));
        staged.map_err(|error| error.in_file(path))
    }

    fn replacing(
        path: PathBuf,
        old: Option<Metadata>,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result,
    ) -> Result<Self> {
        // A rename on Unix would not ask.
        let is_writable = old.as_ref().is_none_or(|old| !old.permissions().readonly());
        ensure!(is_writable, Io, "the file is read-only");
        let file = tempfile::Builder::new()
            .prefix(&hidden_stem(&path))
            .suffix(UNFINISHED)
            .make_in(folder_of(&path), |new| create_like(new, old.as_ref()))?;
        let mut out = BufWriter::new(file.as_file());
        write(&mut out)?;
        disk::sync(out.into_inner().map_err(io::Error::from)?)?;
        Ok(Self { file: Waiting::Beside(file.into_temp_path()), path })
    }

    /// Where it is until then, if it is for a disk.
    pub fn temporary(&self) -> &Path {
        match &self.file {
            Waiting::Beside(path) => path,
            Waiting::ForUpload(_) => Path::new(""),
        }
    }

    /// The name of the file that an unfinished one of this name was to replace.
    #[cfg(feature = "parquet")]
    pub fn target_of(name: &str) -> Option<&str> {
        Some(name.strip_prefix(super::HIDDEN)?.strip_suffix(UNFINISHED)?.rsplit_once('.')?.0)
    }

    pub fn commit(self) -> Result {
        let (mut file, path) = match self {
            Self { file: Waiting::Beside(file), path } => (file, path),
            Self { file: Waiting::ForUpload(file), path } => {
                return upload(file, &path).map_err(|error| error.in_file(&path));
            }
        };
        // Unlike `persist`, this takes long paths on Windows, and replaces a file that is being read.
        disk::retry(|| fs::rename(&file, &path))
            .map_err(|cause| Error::from(cause).in_file(&path))?;
        file.disable_cleanup(true);
        disk::sync_folder(folder_of(&path));
        Ok(())
    }
}

fn upload(mut file: File, url: &Path) -> Result {
    file.rewind()?;
    if !watch::is_on(url) {
        let len = file.metadata()?.len();
        return remote::put(url, &mut file, len);
    }
    // An upload in parts takes no condition.
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    watch::replace(url, &bytes)
}

/// A new file that is open to the same people as `old`.
#[cfg(unix)]
fn create_like(path: &Path, old: Option<&Metadata>) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
    let Some(old) = old else { return File::create_new(path) };
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Only root can keep the owner, and only a member the group.
    _ = fchown(&file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(&file, None, Some(old.gid())));
    // A file system that refuses this, such as FAT, has no permissions to keep.
    _ = file.set_permissions(old.permissions());
    Ok(file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, _: Option<&Metadata>) -> io::Result<File> {
    File::create_new(path)
}
