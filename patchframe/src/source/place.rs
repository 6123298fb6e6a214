//! What the file system says of a path, and object storage of a URL.

use super::file::{DataFile, FileAccess};
use super::remote;
use crate::error::{Error, Result, ensure, error};
use crate::storage::{Age, Entry, Stamp};
use crate::url::{self, is_url, is_web, redacted};
use std::io;
use std::path::{Path, PathBuf};

/// The file as it is now, or `None` for a folder or a device. Fails if nothing is there.
pub fn stamp(path: &Path, age: Age) -> Result<Option<Stamp>> {
    match is_url(path) {
        true => remote::stamp(path, age),
        false => Ok(Stamp::of_file(&path.metadata()?)),
    }
}

/// Like [`is_file`], but a store that gives no answer is an error.
pub fn has_file(path: &Path) -> Result<bool> {
    if is_url(path) { remote::is_file(path) } else { Ok(path.is_file()) }
}

/// Like [`is_dir`], but a store that gives no answer is an error.
pub fn has_dir(path: &Path) -> Result<bool> {
    if is_url(path) { remote::is_dir(path) } else { Ok(path.is_dir()) }
}

pub fn is_file(path: &Path) -> bool {
    has_file(path).unwrap_or(false)
}

pub fn is_dir(path: &Path) -> bool {
    has_dir(path).unwrap_or(false)
}

pub fn exists(path: &Path) -> bool {
    stamp(path, Age::Fresh).is_ok()
}

/// What a folder holds, in any order.
pub fn entries(folder: &Path) -> Result<Vec<Entry>> {
    if is_url(folder) {
        return remote::entries(folder);
    }
    let entry = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        let kind = entry.file_type()?;
        let is_dir = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
        Ok(Entry { name: entry.file_name(), is_dir })
    };
    folder.read_dir()?.map(entry).collect()
}

/// The whole file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    if !is_url(path) {
        return Ok(std::fs::read(path)?);
    }
    let (file, mut bytes) = (DataFile::open(path, FileAccess::Positioned)?.acquire()?, Vec::new());
    file.bytes(0..file.len(), &mut bytes)?;
    Ok(bytes)
}

/// The path, spelt so that it is right in any working directory and safe to save.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    if is_url(path) { Ok(redacted(path).into_owned()) } else { std::path::absolute(path) }
}

/// The one spelling of a path. A URL need not exist.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    if !is_url(path) {
        return match path.canonicalize() {
            // Some virtual drives cannot say.
            Err(_) if cfg!(windows) && path.exists() => std::path::absolute(path),
            real => real.map(|real| without_verbatim_prefix(&real).unwrap_or(real)),
        };
    }
    let text = redacted(path).to_string_lossy().into_owned();
    let (origin, key) = url::split(&text).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(url::joined(origin, &key).into())
}

/// Windows spells a canonical path `\\?\C:\a`, which then seems to share no folder with `C:\b`.
fn without_verbatim_prefix(real: &Path) -> Option<PathBuf> {
    let rest = real.to_str()?.strip_prefix(r"\\?\")?;
    let plain = rest.strip_prefix(r"UNC\").map_or(rest.to_owned(), |share| format!(r"\\{share}"));
    // Some names, such as those that end in a dot, need the prefix.
    std::path::absolute(&plain).ok().filter(|it| it.as_os_str() == &*plain)
}

/// The one spelling of a folder that exists. A web server is taken at its word.
pub fn folder(path: &Path) -> Result<PathBuf> {
    let check = || {
        let real = canonical(path)?;
        Ok((has_dir(&real)? || is_web(&real)).then_some(real))
    };
    let real = check().map_err(|error: Error| error.in_file(path))?;
    real.ok_or_else(|| error!(InvalidArgument, "{} is not a folder", redacted(path).display()))
}

/// The deepest folder that holds both, or is one of them.
pub fn shared_folder<'a>(one: &'a Path, other: &Path) -> Option<&'a Path> {
    // What lies above a bucket is no folder.
    let mut above = one.ancestors().take_while(|above| is_url(above) == is_url(one));
    above.find(|above| other.starts_with(above) && is_url(above) == is_url(other))
}

/// Refuses to write to a URL.
pub fn ensure_local(path: &Path) -> Result {
    let check = || {
        ensure!(!is_url(path), Unsupported, "a URL can only be read; write to a disk, and upload");
        Ok(())
    };
    check().map_err(|error: Error| error.in_file(path))
}

/// Runs `work` with many more of rayon's threads than cores if it is `remote`, and so mostly waits.
pub fn widely<T: Send>(remote: bool, work: impl FnOnce() -> T + Send) -> T {
    if remote { remote::widely(work) } else { work() }
}
