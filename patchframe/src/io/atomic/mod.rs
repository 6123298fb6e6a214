//! Replaces a file in one step.

pub(crate) mod disk;
mod lock;
mod staged;
pub(crate) mod watch;

pub(crate) use lock::Lock;
pub(crate) use staged::Staged;

use crate::error::{Error, Result};
use crate::io::place::ensure_writable;
use crate::util::url::is_url;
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
/// For a bucket, the bytes wait in the system's folder for temporary files, and more than 8 MiB go
/// up in parts. The store keeps the parts of a killed upload out of sight, until its rule for
/// unfinished uploads removes them.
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
    let _lock = Lock::on(&followed(path.as_ref()));
    staged.commit()
}

/// Runs `work` while [`write_atomically`] keeps other threads and processes from replacing `path`,
/// so that reading the file, changing it and writing it back loses nobody's change.
///
/// Readers do not wait. On a file system that has no locks, `work` runs all the same. Nor has a
/// bucket any: there, this thread's write fails as [`Changed`](crate::ErrorKind::Changed) if another
/// came first.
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
    watch::during(path.as_ref(), work)
}

/// Makes `folder`, and any that are missing above it. A bucket needs none.
pub fn create_folder(folder: &Path) -> Result {
    ensure_writable(folder)?;
    let made = if is_url(folder) { Ok(()) } else { disk::create_folder(folder) };
    made.map_err(|cause| Error::from(cause).in_file(folder))
}

/// Fills a file that must not exist yet. For a bucket, the caller has seen to that.
#[cfg(feature = "npy")]
pub fn write_new(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result) -> Result {
    if is_url(path) {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        return crate::io::remote::put(path, &mut &bytes[..], bytes.len() as u64);
    }
    let mut file = std::fs::File::create_new(path)?;
    write(&mut file)?;
    Ok(disk::sync(&file)?)
}

/// Where to keep unnamed files while `path` is being made.
pub fn scratch_folder(path: &Path) -> PathBuf {
    if is_url(path) { std::env::temp_dir() } else { disk::folder_of(path).to_owned() }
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
