//! Makes what was written outlast a power cut, as far as each system allows.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// Waits for the disk, which is also when a network file system says that it is full.
pub fn sync(file: &File) -> io::Result<()> {
    /// How macOS refuses a full sync of a file on a network share.
    const ENOTSUP: i32 = 45;
    let has_no_sync = |cause: &io::Error| {
        matches!(cause.kind(), io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput)
            || (cfg!(target_os = "macos") && cause.raw_os_error() == Some(ENOTSUP))
    };
    file.sync_all().or_else(|cause| if has_no_sync(&cause) { Ok(()) } else { Err(cause) })
}

/// Keeps the names in `folder`. Windows, among others, cannot be asked to.
pub fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Makes `folder`, and any that are missing above it.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|above| !above.exists()).count();
    fs::create_dir_all(folder)?;
    folder.ancestors().take(missing).for_each(|new| sync_folder(folder_of(new)));
    Ok(())
}

/// Tries for about a second on Windows, which refuses a file while a virus scanner reads it or
/// another process is removing it.
pub fn retry<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const SHARING_VIOLATION: i32 = 32;
    let is_busy = |cause: &io::Error| {
        cause.kind() == io::ErrorKind::PermissionDenied
            || cause.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for pause in (0..10).map(|tries| Duration::from_millis(1 << tries)) {
        match attempt() {
            Err(cause) if cfg!(windows) && is_busy(&cause) => std::thread::sleep(pause),
            outcome => return outcome,
        }
    }
    attempt()
}
