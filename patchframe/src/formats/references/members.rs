//! The files of an array that is a folder.

use crate::error::Result;
use crate::io::place;
use crate::io::storage::Member;
use crate::limits;
use crate::util::url::{is_url, is_web};
use std::path::Path;

const ZARR_DESCRIPTIONS: [&str; 2] = ["zarr.json", ".zarray"];

/// How long the listing of a folder may take.
#[derive(Clone, Copy)]
pub enum Patience {
    /// A read waits for it.
    Opening,
    /// A save, a scan or `verify` does.
    Recording,
}

impl Patience {
    /// The most files that are listed in `folder`. A bucket names a thousand for each request, and
    /// a web server one.
    pub fn most_files(self, folder: &Path) -> usize {
        let slowness = if is_url(folder) { 32 } else { 1 } * if is_web(folder) { 32 } else { 1 };
        match self {
            Self::Opening => limits::LISTED_CHUNKS / slowness,
            Self::Recording => 32 * limits::LISTED_CHUNKS / slowness,
        }
    }
}

/// The files below `folder` that make up its array, by name. `None` if they cannot be listed.
pub fn members(folder: &Path, patience: Patience) -> Result<Option<Vec<Member>>> {
    let most = patience.most_files(folder);
    let found = place::files_below(folder, most)?;
    #[cfg(feature = "zarr")]
    let found =
        if is_web(folder) { crate::formats::zarr::served_files(folder, most)? } else { found };
    let Some(mut found) = found else { return Ok(None) };
    let describes = |name: &str| ZARR_DESCRIPTIONS.contains(&name);
    let is_zarr = found.iter().any(|member| describes(&member.name));
    // What a file manager or a copy leaves in the folder is no part of the array.
    found.retain(|Member { name, .. }| match is_zarr {
        true => describes(name) || name.bytes().all(|byte| b"c0123456789./".contains(&byte)),
        false => !name.split('/').any(|part| part.starts_with('.')),
    });
    found.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(Some(found))
}
