//! Replaces a file in one step.

use crate::error::{Error, Result};
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// What the names of unfinished files begin with.
pub(crate) const UNFINISHED: &str = ".patchframe-";

/// Puts what `write` writes at `path`, or else leaves `path` as it was, even after a kill.
///
/// ```
/// use patchframe::formats::write_atomically;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("notes.txt");
/// write_atomically(&path, |out| Ok(out.write_all(b"first")?))?;
/// assert!(write_atomically(&path, |_| Err(patchframe::Error::other("no"))).is_err());
/// assert_eq!(std::fs::read(&path)?, b"first");
/// # Ok::<(), patchframe::Error>(())
/// ```
///
/// # Errors
/// If `write` fails, or the folder cannot be written to.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result,
) -> Result {
    // A link stays a link.
    let path = path.as_ref();
    Staged::new(&path.canonicalize().unwrap_or(path.to_owned()), write)?.commit()
}

/// A file that is safely on disk, and not yet in its place. Dropping it removes it.
pub(crate) struct Staged {
    file: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    pub fn new(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result) -> Result<Self> {
        Self::seekable(path, |out| write(out))
    }

    pub fn seekable(
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&fs::File>) -> Result,
    ) -> Result<Self> {
        crate::source::place::ensure_local(path)?;
        let attempt = || {
            let mut builder = tempfile::Builder::new();
            // As for any new file; a temporary one would be private to its owner.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            // The error's own text would name the temporary file.
            let file = builder.prefix(UNFINISHED).tempfile_in(folder_of(path));
            let file = file.map_err(|cause| io::Error::from(cause.kind()))?;
            if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
                file.as_file().set_permissions(old.permissions())?;
            }
            let mut out = BufWriter::new(file.as_file());
            write(&mut out)?;
            out.into_inner().map_err(io::Error::from)?.sync_all()?;
            Ok(Self { file, path: path.to_owned() })
        };
        attempt().map_err(|error: Error| error.in_file(path))
    }

    /// Where it is until then.
    pub fn temporary(&self) -> &Path {
        self.file.path()
    }

    pub fn commit(self) -> Result {
        let Self { file, path } = self;
        file.persist(&path).map_err(|failed| Error::from(failed.error).in_file(&path))?;
        sync_folder(folder_of(&path));
        Ok(())
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// Makes a rename outlast a power cut, on the systems that allow it.
pub(crate) fn sync_folder(folder: &Path) {
    _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}
