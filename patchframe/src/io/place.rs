//! What the file system says of a path, object storage of a URL, and a container of its members.

use super::container::{Inside, no_member};
use super::file::{DataFile, FileAccess};
use super::remote;
use super::storage::{Age, Entry, Member, Stamp};
use crate::error::{Error, Result, ensure, error};
use crate::util::url::{self, is_url, is_web, redacted};
use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf};

/// The file as it is now, or `None` for a folder or a device. Fails if nothing is there.
pub fn stamp(path: &Path, age: Age) -> Result<Option<Stamp>> {
    if let Some(inside) = Inside::of(path)? {
        return match inside.open()? {
            None if !inside.is_dir()? => Err(no_member()),
            member => Ok(member.map(|member| member.stamp())),
        };
    }
    match is_url(path) {
        true => remote::stamp(path, age),
        false => Ok(Stamp::of_file(&path.metadata()?)),
    }
}

/// Like [`is_file`], but a store that gives no answer is an error.
pub fn has_file(path: &Path) -> Result<bool> {
    match Inside::of(path)? {
        Some(inside) => inside.is_file(),
        None if is_url(path) => remote::is_file(path),
        None => Ok(path.is_file()),
    }
}

/// Like [`is_dir`], but a store that gives no answer is an error.
pub fn has_dir(path: &Path) -> Result<bool> {
    match Inside::of(path)? {
        Some(inside) => inside.is_dir(),
        None if is_url(path) => remote::is_dir(path),
        None => Ok(path.is_dir()),
    }
}

pub fn is_file(path: &Path) -> bool {
    has_file(path).unwrap_or(false)
}

pub fn is_dir(path: &Path) -> bool {
    has_dir(path).unwrap_or(false)
}

/// Whether it is a link that leads nowhere.
pub fn is_dangling(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

pub fn exists(path: &Path) -> bool {
    stamp(path, Age::Fresh).is_ok()
}

/// Whether it is a member of a container, or a folder of them.
pub fn is_inside_container(path: &Path) -> bool {
    matches!(Inside::of(path), Ok(Some(_)))
}

/// What a folder or a container holds, in any order.
pub fn entries(folder: &Path) -> Result<Vec<Entry>> {
    if let Some(inside) = Inside::of_folder(folder)? {
        return inside.entries();
    }
    if is_url(folder) {
        return remote::entries(folder);
    }
    let entry = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        let kind = entry.file_type()?;
        let target = kind.is_symlink().then(|| entry.path().metadata().ok());
        let is_dangling = matches!(target, Some(None));
        let is_dir = kind.is_dir() || target.flatten().is_some_and(|target| target.is_dir());
        Ok(Entry { name: entry.file_name(), is_dir, is_dangling })
    };
    folder.read_dir()?.map(entry).collect()
}

/// The files at any depth below a folder, in any order, unless there are more than `most` or
/// the folder is on a web server.
pub fn files_below(folder: &Path, most: usize) -> Result<Option<Vec<Member>>> {
    if Inside::of_folder(folder)?.is_some() {
        return members_below(folder, most);
    }
    if is_url(folder) {
        return remote::files_below(folder, most);
    }
    let (mut files, mut pending, mut linked) = (Vec::new(), vec![String::new()], HashSet::new());
    while let Some(above) = pending.pop() {
        for entry in folder.join(&above).read_dir()? {
            let entry = entry?;
            let (kind, name) = (entry.file_type()?, entry.file_name());
            let name = format!("{above}{}", name.to_string_lossy());
            if kind.is_symlink() && entry.path().is_dir() {
                // A link may lead back up the tree.
                pending.extend(linked.insert(canonical(&entry.path())?).then(|| name + "/"));
            } else if kind.is_dir() {
                pending.push(name + "/");
            } else if files.len() == most {
                return Ok(None);
            } else {
                files.push(Member { name, stamp: None });
            }
        }
    }
    Ok(Some(files))
}

fn members_below(folder: &Path, most: usize) -> Result<Option<Vec<Member>>> {
    let (mut files, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(above) = pending.pop().filter(|_| files.len() <= most) {
        for Entry { name, is_dir, .. } in entries(&folder.join(&above))? {
            let name = format!("{above}{}", name.to_string_lossy());
            if is_dir { pending.push(name + "/") } else { files.push(Member { name, stamp: None }) }
        }
    }
    Ok((files.len() <= most).then_some(files))
}

/// The whole file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    if !is_url(path) && Inside::of(path)?.is_none() {
        return Ok(std::fs::read(path)?);
    }
    let (file, mut bytes) = (DataFile::open(path, FileAccess::Positioned)?.acquire()?, Vec::new());
    if let Some(all) = file.mapped() {
        return Ok(all.to_vec());
    }
    file.bytes(0..file.len(), &mut bytes)?;
    Ok(bytes)
}

/// The path, spelt so that it is right in any working directory and safe to save. It has no `..`
/// after a folder that exists, so it still holds when that folder has moved.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    if is_url(path) {
        return Ok(redacted(path).into_owned());
    }
    let path = std::path::absolute(path)?;
    if !leads_up(&path) {
        return Ok(path);
    }
    let mut direct = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !direct.is_dir() {
            direct.push(part);
            continue;
        }
        // What lies above a link is what lies above its target.
        direct = if direct.is_symlink() { canonical(&direct)? } else { direct };
        direct.pop();
    }
    Ok(direct)
}

/// Whether it has a `..`.
pub fn leads_up(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
}

/// Without links, even if its last parts do not exist yet.
pub fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = absolute(path)?;
    let resolve = |known: &Path| Some(canonical(known).ok()?.join(path.strip_prefix(known).ok()?));
    Ok(path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone()))
}

/// The one spelling of a path. A URL need not exist.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    if !is_url(path) {
        return match path.canonicalize() {
            Err(_) if let Ok(Some(inside)) = Inside::of(path) => {
                Ok(canonical(inside.container())?.join(inside.name()))
            }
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

/// Refuses to write to a web server, or to any URL in a build that cannot.
pub fn ensure_writable(path: &Path) -> Result {
    let check = || {
        ensure!(
            !is_web(path),
            Unsupported,
            "a web server can only be read; write to a disk or a bucket"
        );
        let is_possible = cfg!(feature = "cloud") || !is_url(path);
        ensure!(is_possible, Unsupported, "a URL needs patchframe's cargo feature `cloud`");
        Ok(())
    };
    check().map_err(|error: Error| error.in_file(path))
}

/// Runs `work` with many more of rayon's threads than cores if it is `remote`, and so mostly waits.
pub fn on_io_threads<T: Send>(remote: bool, work: impl FnOnce() -> T + Send) -> T {
    if remote { remote::on_io_threads(work) } else { work() }
}
