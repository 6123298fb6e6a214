//! Records what a file or a folder is like, and compares it with that later.

use super::{Patience, Sampling, members};
use crate::error::{Error, Result, ensure};
use crate::io::place;
use crate::io::storage::{Age, Fingerprint, Member, Recorded};
use crate::source::Descriptor;
use crate::util::url::is_url;
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::path::Path;

/// Where `source` finds the array of the item at `path`. The other arrays of a Zarr group are
/// free to change.
pub fn array_path<'a>(source: &Descriptor, path: &'a Path) -> Cow<'a, Path> {
    let recipe = (source.name() == "zarr").then(|| source.recipe().ok()).flatten();
    let variable = recipe.and_then(|recipe| recipe["options"]["variable"].as_str());
    match variable.map(|variable| variable.trim_matches('/')) {
        Some(variable) if !variable.is_empty() => path.join(variable).into(),
        _ => path.into(),
    }
}

impl Recorded {
    /// The file or folder as it is now.
    pub fn now(path: &Path, sampling: Sampling) -> Result<Self> {
        let record = || {
            if let Some(stamp) = place::stamp(path, Age::Fresh)? {
                let modified = stamp.version.and_then(|version| version.try_into().ok());
                let fingerprint = Some(sampling.file(path)?);
                return Ok(Self { bytes: Some(stamp.len), modified, fingerprint });
            }
            let Some(members) = members(path, Patience::Recording)? else {
                return Ok(Self::default());
            };
            let fingerprint = Some(sampling.folder(path, &members)?);
            Ok(Self { bytes: None, modified: Some(version(path, &members)?), fingerprint })
        };
        record().map_err(|error: Error| error.in_file(path))
    }

    /// What is at `path` now, sampled as this was.
    pub fn again(self, path: &Path) -> Result<Self> {
        Self::now(path, self.fingerprint.map_or(Sampling::Light, Sampling::of))
    }

    /// Fails unless `now` has the same size and content. `since` names the moment of the record.
    pub fn expect_content(self, now: Self, since: &str) -> Result {
        if let Some(before) = self.bytes {
            let after = now.bytes.unwrap_or(0);
            ensure!(
                before == after,
                Changed,
                "the file has changed since {since}, from {before} bytes to {after}"
            );
        }
        let is_same = self.fingerprint.zip(now.fingerprint).is_none_or(|(old, new)| old == new);
        let cure = "if the right ones are elsewhere, use `with_root` or `patchframe relocate`";
        match self.bytes {
            Some(_) => {
                ensure!(is_same, Changed, "the file's content has changed since {since}; {cure}");
            }
            None => {
                let change = "chunks or other files of the array were removed, added or replaced";
                ensure!(is_same, Changed, "{change} since {since}; {cure}");
            }
        }
        Ok(())
    }

    /// Fails if `path` is gone, or has another size or content. It costs little enough to come
    /// before an opening, and passes a copy.
    pub fn check(self, path: &Path, since: &str) -> Result {
        let check = || {
            let stamp = place::stamp(path, Age::Fresh)?;
            let sized = Self { bytes: stamp.map(|stamp| stamp.len), ..Self::default() };
            self.expect_content(sized, since)?;
            let Some(sampling) = self.fingerprint.map(Sampling::of) else { return Ok(()) };
            let fingerprint = match stamp {
                // An object's version already stands for its content.
                Some(stamp) if is_url(path) && self.has_version(stamp.version) => None,
                Some(_) => Some(sampling.file(path)?),
                None => folder_fingerprint(path, sampling)?,
            };
            self.expect_content(Self { fingerprint, ..sized }, since)
        };
        check().map_err(|error: Error| error.in_file(path))
    }

    fn has_version(self, version: Option<u128>) -> bool {
        version.is_some() && version == self.modified.map(u128::from)
    }
}

fn folder_fingerprint(folder: &Path, sampling: Sampling) -> Result<Option<Fingerprint>> {
    let patience = if is_url(folder) { Patience::Opening } else { Patience::Recording };
    members(folder, patience)?.map(|members| sampling.folder(folder, &members)).transpose()
}

/// A digest of the size and time of every member.
fn version(folder: &Path, members: &[Member]) -> Result<u64> {
    let mut digest = Sha256::new();
    for Member { name, stamp } in members {
        let stamp = match stamp {
            Some(listed) => Some(*listed),
            None => place::stamp(&folder.join(name), Age::Fresh)?,
        };
        let (len, version) = stamp.map_or((0, None), |stamp| (stamp.len, stamp.version));
        digest.update(len.to_le_bytes());
        digest.update(version.unwrap_or(0).to_le_bytes());
    }
    Ok(u64::from_le_bytes(digest.finalize().as_chunks().0[0]))
}
