//! Lets the writers of one file take turns.
//!
//! What is locked is a hidden file beside it. A lock on the file itself would stay with the old
//! one and stop readers on Windows, and one on the folder fails there and is not shared over NFS.

use super::disk::{self, folder_of};
use super::hidden_stem;
use crate::util::url::is_url;
use same_file::Handle;
use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

thread_local! {
    /// A thread does not wait for a lock that it holds.
    static HELD: RefCell<Vec<Weak<Lock>>> = const { RefCell::new(Vec::new()) };
}

/// Ends when it is dropped, or with its process.
pub struct Lock {
    file: Handle,
    path: PathBuf,
}

impl Lock {
    /// Waits for the turn to replace `target`. `None` if nothing can be locked there.
    pub fn on(target: &Path) -> Option<Rc<Self>> {
        if is_url(target) {
            return None;
        }
        let path = folder_of(target).join(hidden_stem(target) + "lock");
        loop {
            match disk::retry(|| Self::wait_for(&path)) {
                Ok(Some(lock)) => return Some(lock),
                Ok(None) => {}
                Err(cause) if cause.kind() == ErrorKind::StaleNetworkFileHandle => {}
                Err(cause) => {
                    log::warn!("{} is not locked against other writers: {cause}", target.display());
                    return None;
                }
            }
        }
    }

    /// `None` if the last holder removed the file in the meantime.
    fn wait_for(path: &Path) -> io::Result<Option<Rc<Self>>> {
        let path = std::path::absolute(path)?;
        let Some(file) = open(&path)?.map(Handle::from_file).transpose()? else { return Ok(None) };
        let own = HELD.with_borrow_mut(|held| {
            held.retain(|lock| lock.strong_count() > 0);
            held.iter().filter_map(Weak::upgrade).find(|lock| lock.file == file)
        });
        if own.is_some() {
            return Ok(own);
        }
        match file.as_file().lock() {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => return Ok(None),
            Err(cause) if cause.kind() != ErrorKind::StaleNetworkFileHandle => {
                _ = fs::remove_file(&path);
                return Err(cause);
            }
            locked => locked?,
        }
        if unless_gone(Handle::from_path(&path))?.as_ref() != Some(&file) {
            return Ok(None);
        }
        let lock = Rc::new(Self { file, path });
        HELD.with_borrow_mut(|held| held.push(Rc::downgrade(&lock)));
        Ok(Some(lock))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Never follows a link, which could lead out of the folder.
fn open(path: &Path) -> io::Result<Option<File>> {
    match File::create_new(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
        created => return created.map(Some),
    }
    let existing = || match path.symlink_metadata()?.is_file() {
        // NFS locks only what is open for writing, which another user's file may not allow.
        true => File::options().write(true).open(path).or_else(|_| File::open(path)).map(Some),
        false => fs::remove_file(path).map(|()| None),
    };
    unless_gone(existing()).map(Option::flatten)
}

fn unless_gone<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
