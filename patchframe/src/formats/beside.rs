//! Files that lie beside a picture and say more of it.

use crate::error::{Error, Result};
use crate::io::place;
use crate::util::url::is_url;
use std::path::{Path, PathBuf};

/// The first of `paths` that is a file. Each costs a server a request, so it is asked for one only.
pub fn first_of(paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<PathBuf>> {
    for path in paths {
        match place::has_file(&path) {
            Ok(true) => return Ok(Some(path)),
            Err(error) if !is_refusal(&error) => return Err(error.in_file(path)),
            _ if costs_request(&path) => break,
            _ => {}
        }
    }
    Ok(None)
}

/// Whether asking after a file costs a request. A container has been listed already.
pub fn costs_request(path: &Path) -> bool {
    is_url(path) && !place::is_inside_container(path)
}

/// A store that may not be listed refuses a name that it lacks, as does one that wants each signed.
fn is_refusal(error: &Error) -> bool {
    [400, 401, 403].iter().any(|it| error.message().contains(&format!("the server answered {it} ")))
}

/// `a.tif.msk` for `a.tif`, in either letter case.
pub fn with_added(picture: &Path, suffix: &str) -> Result<Option<PathBuf>> {
    first_of([suffix, &suffix.to_uppercase()].map(|suffix| picture.with_added_extension(suffix)))
}
