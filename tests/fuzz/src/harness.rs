//! What every target needs.

use crate::allocator::INPUT_BYTES;
use patchframe::Result;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use tempfile::TempDir;

/// A folder for one input's files.
pub struct Input(TempDir);

impl Input {
    pub fn new(bytes: &[u8]) -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(spare_decoders);
        INPUT_BYTES.store(bytes.len(), Relaxed);
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.path(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

/// libFuzzer stops at every panic. The library turns those of its dependencies' decoders into
/// errors, so these count only if they get out.
fn spare_decoders() {
    let stop = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if Path::new(place.file()).is_absolute() => eprintln!("{panic}"),
        _ => stop(panic),
    }));
}

/// The value, unless there is an error, which must name `path` or a file below it.
#[track_caller]
pub fn blaming<T>(path: &Path, result: Result<T>) -> Option<T> {
    match result {
        Ok(value) => Some(value),
        Err(error) => {
            let is_named = error.to_string().contains(&*path.to_string_lossy());
            assert!(is_named, "the file is not named in: {error}");
            None
        }
    }
}
