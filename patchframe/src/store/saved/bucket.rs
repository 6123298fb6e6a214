//! A saved dataset in a bucket, which has no locks.
//!
//! A save notes which description is there, writes its own files under new names, and replaces the
//! description only if that is still the same. So a late or repeated request can never bring back
//! a description whose files another save has removed.

use super::manifest::{DESCRIPTION, is_part};
use crate::error::{Error, ErrorKind, Result};
use crate::io::atomic::watch;
use crate::io::{place, remote};
use crate::tables::fetch::whole;
use std::path::Path;
use std::time::Duration;

/// A file that nothing names, and that is older than this, is a killed save's. A younger one may be
/// that of a save which will still succeed, in a store that ignores conditions.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

pub fn read(url: &Path) -> Result<Vec<u8>> {
    // Another save may have removed the file, and then its description must be seen.
    whole(url).inspect_err(|_| remote::forget(&url.with_file_name(DESCRIPTION)))
}

pub fn replace(folder: &Path, files: &[(String, Vec<u8>)]) -> Result {
    let Some(((last, text), parts)) = files.split_last() else { return Ok(()) };
    let description = folder.join(last);
    let is_watched = watch::is_on(&description);
    let remove = |name: &String| _ = remote::remove(&folder.join(name));
    let take_back = |count: usize| parts[..count].iter().for_each(|(name, _)| remove(name));
    watch::during(&description, || {
        watch::seen(&description).map_err(|error| error.in_file(folder))?;
        let mut spent = spent(folder);
        spent.retain(|name| files.iter().all(|file| file.0 != *name));
        for (done, (name, bytes)) in parts.iter().enumerate() {
            let url = folder.join(name);
            let written = remote::put(&url, &mut &bytes[..], bytes.len() as u64);
            written.inspect_err(|_| take_back(done)).map_err(|error: Error| error.in_file(url))?;
        }
        match watch::replace(&description, text) {
            Ok(()) => spent.iter().for_each(remove),
            Err(error) if error.kind() == ErrorKind::Changed => {
                take_back(parts.len());
                // Unless it changes what it has read, this save counts as the earlier of the two.
                return if is_watched { Err(error) } else { Ok(()) };
            }
            // The description may have arrived, so its files stay.
            Err(error) => return Err(error),
        }
        Ok(())
    })
}

/// The files that nothing will need once the description is replaced.
fn spent(folder: &Path) -> Vec<String> {
    let mut parts = remote::ages(folder).unwrap_or_default();
    parts.retain(|(name, _)| is_part(name));
    let old = if parts.is_empty() { None } else { place::read(&folder.join(DESCRIPTION)).ok() };
    let old = String::from_utf8_lossy(old.as_deref().unwrap_or_default());
    let spent = parts.into_iter().filter(|(name, age)| old.contains(name) || *age > ABANDONED);
    spent.map(|(name, _)| name).collect()
}
