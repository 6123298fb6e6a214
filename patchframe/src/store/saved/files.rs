//! Where the files behind a saved dataset's arrays are now.

use crate::error::{Result, bail};
use crate::formats::references::{References, Root, below, cleaned, route};
use crate::io::{container, place};
use crate::source::{Descriptor, Item, ItemKey, Opener, Reader};
use crate::tiles::{self, TileArray};
use crate::util::parallel;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Finds each file from its path below the root.
///
/// A dataset that lay inside its root may have moved with some of its files, such as offloaded
/// arrays, and without others.
pub struct Places {
    pub root: PathBuf,
    /// The dataset's folder now, and where it lay below the root, unless nothing has moved.
    moved: Option<(PathBuf, PathBuf)>,
    /// Where the root was. Absent if the user has named a new one, which then comes first.
    old_root: Option<PathBuf>,
    folders: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Places {
    pub fn new(
        saved: Option<&Root>,
        new_root: Option<&Path>,
        folder: Option<&Path>,
        inside: Option<&str>,
    ) -> Self {
        let old_root = saved.filter(|_| new_root.is_none()).map(|root| root.absolute.clone());
        let root = new_root.map(Path::to_owned).or_else(|| Some(saved?.find(folder)));
        let moved = || {
            let (folder, inside) = (place::absolute(folder?).ok()?, PathBuf::from(inside?));
            let was = old_root.as_ref().and_then(|old| place::canonical(&old.join(&inside)).ok());
            (was != place::canonical(&folder).ok()).then_some((folder, inside))
        };
        Self { moved: moved(), root: root.unwrap_or_default(), old_root, folders: Mutex::default() }
    }

    pub fn file(&self, path: &Path) -> PathBuf {
        if let Some((outer, member)) = container::split_by_name(path) {
            return self.file(outer).join(member);
        }
        match (&self.moved, path.parent(), path.file_name()) {
            (Some(_), Some(folder), Some(name)) if !crate::util::url::is_url(path) => {
                self.folder(folder, name.as_ref()).join(name)
            }
            _ => self.root.join(path),
        }
    }

    /// The folder at `path` below the root, which is known by a file that it `holds`.
    fn folder(&self, path: &Path, holds: &Path) -> PathBuf {
        let usual = self.root.join(path);
        let Some((folder, inside)) = &self.moved else { return usual };
        if let Some(known) = self.folders.lock().get(path) {
            return known.clone();
        }
        let beside = route(inside, path).map(|way| cleaned(&folder.join(way)));
        let places = match &self.old_root {
            Some(old) => [beside, Some(usual.clone()), Some(old.join(path))],
            None => [Some(usual.clone()), beside, None],
        };
        let found = places.into_iter().flatten().find(|it| place::exists(&it.join(holds)));
        let Some(found) = found else { return usual };
        self.folders.lock().insert(path.to_owned(), found.clone());
        found
    }

    /// Whether a file that was looked for is not below the root.
    pub fn is_split(&self) -> bool {
        let is_elsewhere = |(path, found): (&PathBuf, &PathBuf)| {
            place::canonical(found).ok() != place::canonical(&self.root.join(path)).ok()
        };
        self.folders.lock().iter().any(is_elsewhere)
    }

    /// `sources`, with each tile array that lay below `old` pointed at its files.
    pub fn sources(&self, sources: &[Descriptor], old: &Path) -> Result<Vec<Descriptor>> {
        if self.old_root.as_ref() == Some(&self.root) && self.moved.is_none() {
            return Ok(sources.to_vec());
        }
        let moved = |source: &Descriptor| {
            let Some(archive) = archive(source).transpose()? else { return Ok(source.clone()) };
            let Some((own, first)) = archive.root_and_first_file()? else {
                return Ok(source.clone());
            };
            let folder = self.folder(below(old, &own).as_ref(), first.as_ref());
            let archive = match self.old_root {
                None if place::is_dir(&folder) => archive.with_root(folder)?,
                _ if folder == own => return Ok(source.clone()),
                _ => archive.found_at(folder)?,
            };
            Ok(archive.erase().source().clone())
        };
        sources.iter().map(moved).collect()
    }
}

pub fn common_root(items: &[Item], sources: &[Descriptor]) -> Result<Option<PathBuf>> {
    let archives = archive_roots(sources)?;
    let folders = items.iter().filter_map(|item| match item.key() {
        ItemKey::Path(path) => container::outer_file(path).parent(),
        _ => None,
    });
    let linked = || parallel::map(items.iter(), Item::linked_files).into_iter().flatten().collect();
    let linked: Vec<_> = place::on_io_threads(items.iter().any(|it| it.key().is_url()), linked);
    let folders = folders.chain(linked.iter().filter_map(|file| file.parent()));
    let folders = folders.chain(archives.iter().map(|(root, _)| &**root));
    // With no root, the files of several stores or drives keep their whole paths.
    let shared = |root, folder| place::shared_folder(root, folder).unwrap_or(Path::new(""));
    Ok(folders.reduce(shared).map(Path::to_owned))
}

/// `root` as it is saved, and the path of the dataset's `folder` below it, if it lies there.
pub fn describe_root(
    root: &Path,
    folder: Option<&Path>,
    references: &References,
    sources: &[Descriptor],
) -> Result<(Root, Option<String>)> {
    let holds = match references.paths().next() {
        Some(path) => path.to_string_lossy().into_owned(),
        None => {
            let first = archive_roots(sources)?.into_iter().next();
            first.map(|(own, file)| below(root, &own.join(file))).unwrap_or_default()
        }
    };
    let inside = |spell: fn(&Path) -> std::io::Result<PathBuf>| {
        let root = if root == Path::new("") { PathBuf::new() } else { spell(root).ok()? };
        let folder = spell(folder?).ok()?;
        folder.starts_with(&root).then(|| below(&root, &folder))
    };
    Ok((
        Root::new(root, folder, holds)?,
        inside(place::absolute).or_else(|| inside(place::resolved)),
    ))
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

/// The root of each, and a file below it.
fn archive_roots(sources: &[Descriptor]) -> Result<Vec<(PathBuf, String)>> {
    archives(sources)
        .filter_map(|archive| archive.and_then(|it| it.root_and_first_file()).transpose())
        .collect()
}
