//! The files behind a saved dataset's arrays: where they are, and what they were like.

use crate::deferred::Guard;
use crate::error::{Error, Result, bail, ensure};
use crate::parallel::Pooled;
use crate::source::place;
use crate::source::{Descriptor, ItemKey, Opener, Reader};
use crate::storage::Age;
use crate::store::arrow::damaged;
use crate::tiles::{self, TileArray};
use crate::url::{self, is_url};
use hashbrown::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// The deepest folder that holds every file.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Root {
    pub absolute: PathBuf,
    /// From the dataset's folder.
    relative: Option<String>,
    /// Something below it, to know it by.
    holds: String,
}

impl Root {
    pub fn new(
        root: &Path,
        folder: Option<&Path>,
        stamps: &Stamps,
        sources: &[Descriptor],
    ) -> Result<Self> {
        let relative = folder
            .map(real)
            .transpose()?
            .zip(real(root).ok())
            .and_then(|(from, to)| route(&from, &to));
        let holds = match stamps.0.first() {
            Some(stamp) => stamp.path.clone(),
            None => archive_roots(sources)?.first().map(|own| below(root, own)).unwrap_or_default(),
        };
        Ok(Self { absolute: root.into(), relative, holds })
    }

    pub fn find(&self, folder: Option<&Path>) -> PathBuf {
        let beside = folder
            .zip(self.relative.as_ref())
            .and_then(|(folder, route)| place::canonical(&folder.join(route)).ok());
        let beside =
            beside.filter(|beside| place::canonical(&self.absolute).ok().as_ref() != Some(beside));
        let is_here = |beside: &PathBuf| {
            place::exists(&beside.join(&self.holds))
                || (!place::exists(&self.absolute)
                    && self.relative.as_ref().is_some_and(|r| !r.ends_with("..")))
        };
        beside.filter(is_here).unwrap_or_else(|| self.absolute.clone())
    }
}

/// Without links, even if its last parts do not exist yet.
fn real(path: &Path) -> Result<PathBuf> {
    let path = place::absolute(path)?;
    let resolve =
        |known: &Path| Some(place::canonical(known).ok()?.join(path.strip_prefix(known).ok()?));
    Ok(path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone()))
}

/// The way from one folder to another, unless they are on different drives.
fn route(from: &Path, to: &Path) -> Option<String> {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    // Two buckets share only their scheme.
    (shared > usize::from(is_url(from))).then(|| below(Path::new(""), &way))
}

/// The part of `path` after `root`, with forward slashes on every system.
pub fn below(root: &Path, path: &Path) -> String {
    let rest = path.strip_prefix(root).unwrap_or(path);
    if is_url(rest) {
        return url::text(rest).into_owned();
    }
    if rest.is_absolute() {
        return rest.to_string_lossy().into_owned();
    }
    let parts = rest.iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub fn common_root(paths: &BTreeSet<PathBuf>, sources: &[Descriptor]) -> Result<Option<PathBuf>> {
    let archives = archive_roots(sources)?;
    let folders =
        paths.iter().filter_map(|path| path.parent()).chain(archives.iter().map(|root| &**root));
    // With no root, the files of several stores or drives keep their whole paths.
    let shared = |root, folder| place::shared_folder(root, folder).unwrap_or(Path::new(""));
    Ok(folders.reduce(shared).map(Path::to_owned))
}

/// Stands in for the source of a tile that is never read.
struct Unopened(Descriptor);

impl Opener for Unopened {
    fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    fn open(&self, _: &ItemKey) -> Result<Box<dyn Reader>> {
        bail!(Unsupported, "the source `{}` is not registered", self.0.name())
    }
}

fn archive(source: &Descriptor) -> Option<Result<TileArray>> {
    let unopened = |tile: &Descriptor| Ok(Arc::new(Unopened(tile.clone())) as _);
    (source.name() == tiles::NAME).then(|| TileArray::described(source, &unopened))
}

/// The tile arrays among `sources`, which keep their own record of their files.
pub fn archives(sources: &[Descriptor]) -> impl Iterator<Item = Result<TileArray>> {
    sources.iter().filter_map(archive)
}

fn archive_roots(sources: &[Descriptor]) -> Result<Vec<PathBuf>> {
    archives(sources)
        .filter_map(|archive| archive.and_then(|archive| archive.root()).transpose())
        .collect()
}

/// `sources`, with the tile arrays below `old` now below `new`.
pub fn moved(sources: &[Descriptor], old: &Path, new: &Path) -> Result<Vec<Descriptor>> {
    let moved = |source: &Descriptor| {
        let Some(archive) = archive(source).transpose()? else { return Ok(source.clone()) };
        match archive.root()? {
            Some(own) => {
                Ok(archive.with_root(new.join(below(old, &own)))?.erase().source().clone())
            }
            None => Ok(source.clone()),
        }
    };
    sources.iter().map(moved).collect()
}

/// A file as it was. Of a folder, or of a file that was missing, only the path is known.
#[derive(Clone, Serialize, Deserialize)]
struct Stamp {
    path: String,
    bytes: Option<u64>,
    /// Nanoseconds since 1970, or a digest of an object's ETag.
    modified: Option<u64>,
}

impl Stamp {
    fn now(root: &Path, path: &str) -> Result<Self> {
        let file = place::stamp(&root.join(path), Age::Fresh)?;
        let modified = file.and_then(|file| file.version?.try_into().ok());
        Ok(Self { path: path.into(), bytes: file.map(|file| file.len), modified })
    }

    fn check(&self, root: &Path, times: bool) -> Result {
        let check = || {
            let now = Self::now(root, &self.path)?;
            if let Some(before) = self.bytes {
                let after = now.bytes.unwrap_or(0);
                ensure!(
                    before == after,
                    Changed,
                    "the file has changed since the dataset was saved, from {before} bytes to {after}"
                );
            }
            let same_time = !times || self.modified.is_none() || self.modified == now.modified;
            ensure!(same_time, Changed, "the file has been modified since the dataset was saved");
            Ok(())
        };
        check().map_err(|error: Error| error.in_file(root.join(&self.path)))
    }
}

#[derive(Default)]
pub struct Stamps(Vec<Stamp>);

impl Stamps {
    pub fn now(root: &Path, paths: &BTreeSet<PathBuf>) -> Self {
        let stamp = |path: &PathBuf| {
            let path = below(root, path);
            Stamp::now(root, &path).unwrap_or(Stamp { path, bytes: None, modified: None })
        };
        Self(place::widely(is_url(root), || {
            Vec::from_iter(paths).into_par_iter().pooled().map(stamp).collect()
        }))
    }

    pub fn parse(lines: &[u8]) -> Result<Self> {
        let stamps = serde_json::Deserializer::from_slice(lines).into_iter();
        stamps.collect::<Result<_, _>>().map(Self).map_err(damaged)
    }

    pub fn to_lines(&self) -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        for stamp in &self.0 {
            serde_json::to_writer(&mut lines, stamp).map_err(Error::other)?;
            lines.push(b'\n');
        }
        Ok(lines)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn faults(&self, root: &Path, times: bool) -> Vec<Error> {
        let faults = self.0.par_iter().pooled().filter_map(|stamp| stamp.check(root, times).err());
        place::widely(is_url(root), || faults.collect())
    }

    pub fn accept_times(&mut self, root: &Path) {
        let accept = |stamp: &mut Stamp| {
            let now = Stamp::now(root, &stamp.path).ok().filter(|now| now.bytes == stamp.bytes);
            stamp.modified = now.and_then(|now| now.modified);
        };
        place::widely(is_url(root), || self.0.par_iter_mut().pooled().for_each(accept));
    }

    /// Refuses a file of another size. Times are left to `verify`, since copying changes them.
    pub fn guard(self, root: &Path) -> Guard {
        let stamps: HashMap<_, _> =
            self.0.into_iter().map(|stamp| (root.join(&stamp.path), stamp)).collect();
        let root = root.to_owned();
        Arc::new(move |path| stamps.get(path).map_or(Ok(()), |stamp| stamp.check(&root, false)))
    }
}
