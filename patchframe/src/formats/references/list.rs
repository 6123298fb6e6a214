//! The files behind some arrays, each with what it was like.

use super::linked::linked_by;
use super::{Sampling, array_path};
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::io::container::{Container, outer_file};
use crate::io::place;
use crate::io::storage::{Fingerprint, Recorded};
use crate::source::{Descriptor, Item, ItemKey, Opener, Reader};
use crate::util::parallel;
use crate::util::url::is_url;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const SINCE: &str = "it was saved";

/// What each file must be like for a source to open it.
#[derive(Clone)]
pub struct Guard(Arc<HashMap<PathBuf, Recorded>>);

impl Guard {
    pub fn recorded(&self, path: &Path) -> Option<Recorded> {
        self.0.get(path).copied()
    }
}

/// Fails unless an item's file is the one that it was saved with, if it was saved. Times are left
/// to `verify`, since copying changes them.
pub fn check_saved(source: &dyn Opener, key: &ItemKey) -> Result {
    let ItemKey::Path(path) = key else { return Ok(()) };
    let path = saved_path(source.descriptor(), path);
    let Some(recorded) = source.recorded(&path) else { return Ok(()) };
    match Container::at(&path)? {
        Some(container) => container.check_once(recorded, || recorded.check(&path, SINCE)),
        None => recorded.check(&path, SINCE),
    }
}

/// What is recorded for the item at `path`. A container stands for all of its members.
fn saved_path<'a>(source: &Descriptor, path: &'a Path) -> Cow<'a, Path> {
    let path = array_path(source, path);
    match outer_file(&path) {
        outer if outer == path => path,
        outer => outer.to_owned().into(),
    }
}

/// Likewise for the files that the opened item takes its values from.
pub fn check_linked(source: &dyn Opener, key: &ItemKey, reader: &dyn Reader) -> Result {
    let ItemKey::Path(path) = key else { return Ok(()) };
    let check = |path: &PathBuf| source.recorded(path).map_or(Ok(()), |it| it.check(path, SINCE));
    linked_by(source.descriptor(), path, reader)?.iter().try_for_each(check)
}

/// Of a file that was missing, only the path is known.
#[derive(Clone, Serialize, Deserialize)]
struct Reference {
    path: String,
    bytes: Option<u64>,
    modified: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<Fingerprint>,
}

impl Reference {
    fn new(path: String, Recorded { bytes, modified, fingerprint }: Recorded) -> Self {
        Self { path, bytes, modified, fingerprint }
    }

    fn recorded(&self) -> Recorded {
        Recorded { bytes: self.bytes, modified: self.modified, fingerprint: self.fingerprint }
    }
}

/// Gives the place of a file from its stored path.
type Locate<'a> = &'a (dyn Fn(&Path) -> PathBuf + Sync);

/// In order of path.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct References(Vec<Reference>);

impl References {
    /// The files of `items` as they are now, under the paths that `name` gives.
    pub fn now(items: &[Item], name: &(dyn Fn(&Path) -> String + Sync)) -> Self {
        let mut files = BTreeMap::new();
        let linked = || parallel::map(items, Item::linked_files);
        let linked = place::on_io_threads(items.iter().any(|item| item.key().is_url()), linked);
        for (item, linked) in items.iter().zip(linked) {
            let ItemKey::Path(path) = item.key() else { continue };
            for path in
                linked.into_iter().map(Cow::Owned).chain([saved_path(item.descriptor(), path)])
            {
                let earlier = item.source().recorded(&path);
                let known: &mut Option<_> = files.entry(path).or_default();
                *known = known.or(earlier);
            }
        }
        let files: Vec<_> = files.into_iter().collect();
        let reference = |(path, earlier): &(Cow<'_, Path>, Option<Recorded>)| {
            let now = match earlier {
                Some(earlier) if earlier.fingerprint.is_some() => earlier.again(path),
                _ => Recorded::now(path, Sampling::among(files.len(), path)),
            };
            // Saving again must not make a file that was refused into the right one.
            let is_right =
                |now: &_| earlier.is_none_or(|it| it.expect_content(*now, SINCE).is_ok());
            Reference::new(name(path), now.ok().filter(is_right).or(*earlier).unwrap_or_default())
        };
        let is_remote = files.iter().any(|(path, _)| is_url(path));
        Self(place::on_io_threads(is_remote, || parallel::map(&files, reference)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn parse(lines: &[u8]) -> Result<Self> {
        let references = serde_json::Deserializer::from_slice(lines).into_iter();
        let references = references.collect::<Result<_, _>>();
        references.map(Self).map_err(|cause| Error::caused(ErrorKind::Format, cause))
    }

    pub fn to_lines(&self) -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        for reference in &self.0 {
            serde_json::to_writer(&mut lines, reference).map_err(Error::other)?;
            lines.push(b'\n');
        }
        Ok(lines)
    }

    pub fn paths(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.0.iter().map(|reference| Path::new(&reference.path))
    }

    /// For each file, whether it is as it was.
    pub fn compare(&self, locate: Locate<'_>) -> Vec<Comparison> {
        let compare = |reference: &Reference| {
            let (path, old) = (locate(reference.path.as_ref()), reference.recorded());
            let now = old.again(&path).and_then(|now| {
                old.expect_content(now, SINCE).map_err(|error| error.in_file(&path))?;
                Ok(now)
            });
            Comparison { stored: reference.path.clone(), path, old, now }
        };
        let is_remote = self.paths().next().is_some_and(|path| is_url(&locate(path)));
        place::on_io_threads(is_remote, || parallel::map(&self.0, compare))
    }

    /// Takes the times that the files have in `compared`, where their content is the same.
    #[cfg(feature = "parquet")]
    pub fn accept_times(&mut self, compared: &[Comparison]) {
        for (reference, Comparison { old, now, .. }) in self.0.iter_mut().zip(compared) {
            let kept = Recorded { modified: None, ..*old };
            // Of a folder that cannot be listed here, nothing new is known.
            let now = now.as_ref().ok().filter(|now| now.fingerprint.is_some());
            *reference = Reference::new(std::mem::take(&mut reference.path), *now.unwrap_or(&kept));
        }
    }

    pub fn guard(&self, locate: Locate<'_>) -> Guard {
        let located = self.0.iter().map(|it| (locate(it.path.as_ref()), it.recorded()));
        Guard(Arc::new(located.collect()))
    }
}

/// A file, then and now.
pub struct Comparison {
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    stored: String,
    path: PathBuf,
    old: Recorded,
    /// An error if it is gone, or has another size or content.
    now: Result<Recorded>,
}

impl Comparison {
    /// Whether it is no longer at its place below `root`.
    #[cfg(feature = "parquet")]
    pub fn has_left(&self, root: &Path) -> bool {
        self.path != root.join(&self.stored)
    }

    /// With `times`, a file that was touched fails too.
    pub fn check(&self, times: bool) -> Result {
        let check = || {
            let times = self.old.modified.zip(self.now.clone()?.modified).filter(|_| times);
            let is_same = times.is_none_or(|(old, new)| old == new);
            ensure!(is_same, Changed, "the file has been modified since {SINCE}");
            Ok(())
        };
        check().map_err(|error: Error| error.in_file(&self.path))
    }
}
