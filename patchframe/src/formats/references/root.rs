//! The folder that holds the files of something saved, and finding it again after a move.

use crate::error::Result;
use crate::io::place;
use crate::util::url::{self, is_url};
use serde::{Deserialize, Serialize};
use std::path::{Component, Path, PathBuf};

/// The deepest folder that holds every file.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Root {
    pub absolute: PathBuf,
    /// From the folder of what was saved.
    relative: Option<String>,
    /// Something below it, to know it by.
    holds: String,
    /// `absolute` without its links, which a move may leave behind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    real: Option<PathBuf>,
    /// `relative` through those links, which a move may take along.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    linked: Option<String>,
}

impl Root {
    /// `folder` is that of what is being saved.
    pub fn new(root: &Path, folder: Option<&Path>, holds: String) -> Result<Self> {
        let folder = folder.map(place::absolute).transpose()?;
        let real = place::resolved(root).ok();
        let real_folder = folder.as_deref().map(place::resolved).transpose()?;
        let relative = real_folder.zip(real.as_ref()).and_then(|(from, to)| route(&from, to));
        let linked = folder.and_then(|from| route(&from, root));
        Ok(Self {
            absolute: root.into(),
            holds,
            real: real.filter(|real| real != root && real.to_str().is_some()),
            linked: linked.filter(|linked| Some(linked) != relative.as_ref()),
            relative,
        })
    }

    /// Whether its files are where they were.
    pub fn is_in_place(&self) -> bool {
        self.is_at(&self.absolute)
    }

    fn is_at(&self, place: &Path) -> bool {
        place::exists(&place.join(&self.holds))
    }

    /// Where it lay in relation to `folder`, if the files are there; or else where it was.
    pub fn find(&self, folder: Option<&Path>) -> PathBuf {
        let original = place::canonical(&self.absolute).ok();
        let beside = || place::canonical(&folder?.join(self.relative.as_ref()?)).ok();
        let beside = beside().filter(|beside| original.as_ref() != Some(beside));
        let linked = || Some(cleaned(&place::absolute(folder?).ok()?.join(self.linked.as_ref()?)));
        let linked = linked().filter(|linked| place::canonical(linked).ok() != original);
        // A path that leads into a folder that has gone, and back out of it, still has a meaning.
        let old = [Some(self.absolute.clone()), self.real.clone(), Some(cleaned(&self.absolute))];
        let found = [&beside, &linked].into_iter().chain(&old).flatten().find(|it| self.is_at(it));
        // The one file that it is known by may be the one that was lost.
        let is_named = self.relative.as_ref().is_some_and(|route| !route.ends_with(".."));
        let found = found
            .or_else(|| old.iter().flatten().find(|it| place::exists(it)))
            .or(beside.as_ref().filter(|_| is_named));
        found.unwrap_or(&self.absolute).clone()
    }
}

/// The way from one folder to another, unless they are on different drives.
pub fn route(from: &Path, to: &Path) -> Option<String> {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    let are_below_one_root = [from, to].iter().all(|path| path.is_relative() && !is_url(path));
    // Two buckets share only their scheme.
    (are_below_one_root || shared > usize::from(is_url(from))).then(|| below(Path::new(""), &way))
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

/// `path`, with each `..` taking back the name before it.
pub fn cleaned(path: &Path) -> PathBuf {
    if is_url(path) {
        return place::canonical(path).unwrap_or_else(|_| path.to_owned());
    }
    path.components().fold(PathBuf::new(), |mut clean, part| {
        match part {
            Component::ParentDir => _ = clean.pop(),
            _ => clean.push(part),
        }
        clean
    })
}
