//! Replaces a file in one step.

pub(crate) mod disk;
mod lock;
mod staged;

pub(crate) use lock::Lock;
pub(crate) use staged::Staged;

use crate::error::Result;
use std::io::Write;
use std::path::{Path, PathBuf};

/// What the names of unfinished files and of locks begin with.
const HIDDEN: &str = ".patchframe-";
/// How much of a file's name those repeat. Most file systems allow 255 bytes in all.
const NAME_BYTES: usize = 100;
/// As on Linux.
const MOST_LINKS: usize = 40;

/// Puts what `write` writes at `path`, or else leaves `path` as it was, even after a kill.
///
/// A link is followed, and the file keeps its permissions. Of two writers, the later one wins.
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
/// If `write` fails, the folder cannot be written to, or `path` is read-only, a folder or a device.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result,
) -> Result {
    let staged = Staged::new(path.as_ref(), write)?;
    with_write_lock(path, || staged.commit())
}

/// Runs `work` while [`write_atomically`] keeps other threads and processes from replacing `path`,
/// so that reading the file, changing it and writing it back loses nobody's change.
///
/// Readers do not wait. On a file system that has no locks, `work` runs all the same.
///
/// ```
/// use patchframe::formats::{with_write_lock, write_atomically};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("tally.txt");
/// let add_a_stroke = || {
///     let old = std::fs::read_to_string(&path).unwrap_or_default();
///     write_atomically(&path, |out| Ok(write!(out, "{old}|")?))
/// };
/// std::thread::scope(|scope| {
///     for _ in 0..3 {
///         scope.spawn(|| with_write_lock(&path, add_a_stroke).unwrap());
///     }
/// });
/// assert_eq!(std::fs::read_to_string(&path)?, "|||");
/// # Ok::<(), patchframe::Error>(())
/// ```
pub fn with_write_lock<T>(path: impl AsRef<Path>, work: impl FnOnce() -> T) -> T {
    let _lock = Lock::on(&followed(path.as_ref()));
    work()
}

/// Where any links at `path` lead, whether or not a file is there yet.
fn followed(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(disk::folder_of(link).join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MOST_LINKS).last().expect("the chain begins with `path`")
}

/// What the names of the hidden files that serve `path` begin with.
fn hidden_stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!("{HIDDEN}{}.", &name[..name.floor_char_boundary(NAME_BYTES)])
}
