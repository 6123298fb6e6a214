//! Files that appear whole or not at all.

use crate::error::{Error, Result};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Puts what `write` writes at `path`, or else leaves `path` as it was.
///
/// # Errors
/// If `write` fails, or the file cannot be written.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result) -> Result {
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        // As for any new file; a temporary one would be private to its owner.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let folder = path.parent().unwrap_or(Path::new(""));
        // The error's own text would name the temporary file.
        let file = builder.tempfile_in(folder).map_err(|cause| io::Error::from(cause.kind()))?;
        let mut out = BufWriter::new(file.as_file());
        write(&mut out)?;
        out.into_inner().map_err(io::Error::from)?.sync_all()?;
        file.persist(path).map_err(io::Error::from)?;
        Ok(())
    };
    attempt().map_err(|error: Error| error.in_file(path))
}
