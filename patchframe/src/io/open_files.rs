//! Keeps a source's own handles open between reads, under the process's limit.

use super::slot::Slot;
use super::version::Original;
use crate::error::Result;
use crate::util::debug::opaque_debug;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The files, or decoders of files, that your [`Source`](crate::Source) keeps between reads.
///
/// Each handle counts against [the limit of open files](crate::source::set_open_file_limit), and is closed
/// when its room is needed. A clone starts empty. In a portable source, mark it `#[serde(skip)]`.
///
/// ```
/// use patchframe::source::OpenFiles;
/// use std::fs::File;
/// use std::io::{Read, Seek, SeekFrom};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("a.raw");
/// std::fs::write(&path, [1, 2, 3, 4])?;
///
/// let (files, mut tail) = (OpenFiles::<File>::new(), [0; 2]);
/// files.with(&path, |path| Ok(File::open(path)?), |file| {
///     file.seek(SeekFrom::Start(2))?;
///     Ok(file.read_exact(&mut tail)?)
/// })?;
/// assert_eq!(tail, [3, 4]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub struct OpenFiles<T>(Mutex<HashMap<PathBuf, Known<T>>>);
opaque_debug!(OpenFiles<T>);

struct Known<T> {
    original: Arc<Original>,
    /// One for each thread that has read the file at the same time as the others.
    idle: Vec<Slot<Mutex<T>>>,
}

impl<T: Send + 'static> OpenFiles<T> {
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lends `read` a handle to `path` that no other thread is using, from `open` if none is kept.
    /// The handle is as the last read left it, and is closed if `read` fails.
    ///
    /// # Errors
    /// If the file is gone, has changed since it was first opened or does so during the read, or
    /// either function fails.
    pub fn with<R>(
        &self,
        path: &Path,
        open: impl FnOnce(&Path) -> Result<T>,
        read: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        let attempt = || {
            let known = self.0.lock().get_mut(path).map(|it| (it.original.clone(), it.idle.pop()));
            let (original, slot) = match known {
                Some((original, slot)) => original.check(path).map(|()| (original, slot))?,
                None => (Arc::new(Original::of(path)?), None),
            };
            let slot = slot.unwrap_or_default();
            let value = read(&mut slot.acquire(|| open(path).map(Mutex::new))?.lock());
            let value = original.check(path).and(value)?;
            let fresh = Known { original, idle: Vec::new() };
            self.0.lock().entry(path.to_owned()).or_insert(fresh).idle.push(slot);
            Ok(value)
        };
        attempt().map_err(|error: crate::Error| error.in_file(path))
    }
}

impl<T> Default for OpenFiles<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Clone for OpenFiles<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}
