//! What stands in for a lock in a bucket: a write that fails if another has come first.

use crate::error::{Error, Result, ensure};
use crate::io::place::canonical;
use crate::io::remote::{self, Seen};
use crate::util::url::is_url;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

thread_local! {
    /// Each URL that this thread is changing, and what it began from.
    static WATCHED: RefCell<Vec<(PathBuf, Result<Seen>)>> = const { RefCell::new(Vec::new()) };
}

/// Ends the latest watch, however the work ends.
struct Watching;

impl Drop for Watching {
    fn drop(&mut self) {
        WATCHED.with_borrow_mut(Vec::pop);
    }
}

pub fn during<T>(path: &Path, work: impl FnOnce() -> T) -> T {
    let url = (is_url(path) && !is_on(path)).then(|| canonical(path).ok()).flatten();
    let _watching = url.map(|url| {
        let seen = Seen::now(path);
        WATCHED.with_borrow_mut(|all| all.push((url, seen)));
        Watching
    });
    work()
}

fn place_of(url: &Path) -> Option<usize> {
    let url = canonical(url).ok()?;
    WATCHED.with_borrow(|all| all.iter().position(|watched| watched.0 == url))
}

pub fn is_on(url: &Path) -> bool {
    place_of(url).is_some()
}

/// What the watch on `url` began from, or with no watch what is there now.
pub fn seen(url: &Path) -> Result<Seen> {
    place_of(url).map_or_else(|| Seen::now(url), |at| WATCHED.with_borrow(|all| all[at].1.clone()))
}

/// Puts `bytes` in place of what was [`seen`].
pub fn replace(url: &Path, bytes: &[u8]) -> Result {
    let replace = || {
        let is_done = remote::replace(url, bytes, &seen(url)?)?;
        ensure!(is_done, Changed, "another writer has replaced it in the meantime; try again");
        if let Some(at) = place_of(url) {
            // The same work may write again, over its own bytes and no others.
            let now = Seen::now(url);
            if crate::io::place::read(url).is_ok_and(|now| now == bytes) {
                WATCHED.with_borrow_mut(|all| all[at].1 = now);
            }
        }
        Ok(())
    };
    replace().map_err(|error: Error| error.in_file(url))
}
