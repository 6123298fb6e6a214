//! Which other files an HDF5 file may lead to, and how far.

use crate::error::{Result, bail, ensure};
use crate::formats::references::cleaned;
use crate::io::file::FileAccess;
use crate::io::place;
use crate::limits;
use crate::util::url::{is_url, is_web, redacted};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// The way from the file that the user opened to a dataset.
#[derive(Clone)]
pub struct Links {
    start: Arc<Start>,
    /// Each file on the way, and the dataset in it that led on.
    trail: Vec<(PathBuf, String)>,
}

struct Start {
    /// The opened file's folder, and the root that the user named.
    roots: Vec<PathBuf>,
    /// The same without symbolic links.
    real_roots: OnceLock<Vec<PathBuf>>,
    access: FileAccess,
    parts: AtomicUsize,
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

impl Links {
    pub fn new(opened: &Path, root: Option<&Path>, access: FileAccess) -> Self {
        let roots = [Some(folder_of(opened)), root].into_iter().flatten().map(Path::to_owned);
        let (real_roots, parts) = Default::default();
        let start = Start { roots: roots.collect(), real_roots, access, parts };
        Self { start: Arc::new(start), trail: Vec::new() }
    }

    pub fn access(&self) -> FileAccess {
        self.start.access
    }

    pub fn is_nested(&self) -> bool {
        self.trail.len() > 1
    }

    /// How a message tells which file led to the one that it names.
    pub fn describe_source(&self) -> String {
        let from = self.trail.last().map(|(file, _)| redacted(file));
        format!("{} takes its values from here", from.unwrap_or_default().display())
    }

    /// The way on through a dataset whose values are elsewhere.
    pub fn through(&self, file: &Path, dataset: &str) -> Result<Self> {
        let (step, most) =
            ((file.to_owned(), dataset.trim_matches('/').to_owned()), limits::LINK_DEPTH);
        ensure!(!self.trail.contains(&step), Format, "the links from {dataset:?} loop");
        ensure!(self.trail.len() < most, Limit, "links are nested more than {most} deep");
        let mut next = self.clone();
        next.trail.push(step);
        Ok(next)
    }

    /// Notes boxes that some dataset on the way is made of.
    pub fn count_parts(&self, count: usize) -> Result {
        let most = limits::LINKED_PARTS;
        let add = |sum: usize| sum.checked_add(count).filter(|sum| *sum <= most);
        let added = self.start.parts.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        ensure!(added.is_ok(), Limit, "the array is made of more than {most} parts");
        Ok(())
    }

    /// The file that the last one on the way calls `name`. It may be missing.
    pub fn resolve(&self, name: &str) -> Result<PathBuf> {
        let from = &self.trail.last().expect("a link has been followed").0;
        if name == "." {
            return Ok(from.clone());
        }
        let (name, folder) = (Path::new(name), folder_of(from));
        let stated = if is_url(name) { name.to_owned() } else { folder.join(name) };
        let allowed = self.confined(&stated);
        // Nothing is asked of a server that is not allowed, nor of the disk on a server's word.
        let is_local = !is_url(from) && !is_url(&stated);
        let is_there = match &allowed {
            Some(path) => place::has_file(path)?,
            None => is_local && place::exists(&stated),
        };
        let is_moved =
            name.has_root() && allowed.is_none() && !(is_local && place::is_dir(folder_of(name)));
        let bases = std::iter::once(folder).chain(self.start.roots.get(1).map(|root| &**root));
        let others =
            bases.filter(|_| !is_there).flat_map(|base| other_places(base, name, is_moved));
        let found = others.filter_map(|path| self.confined(&path)).find(|it| place::is_file(it));
        match found.or(allowed) {
            Some(path) => Ok(path),
            None if is_local && !is_there => {
                bail!(Io, "it links to {}, which is missing", stated.display())
            }
            None => {
                let real = place::resolved(&stated).ok().filter(|_| is_local).unwrap_or(stated);
                bail!(
                    InvalidArgument,
                    "it links to {}, which is outside its folder; if you trust it, name a folder \
                     above that with `OpenOptions::link_root` or `--link-root`",
                    redacted(&real).display()
                )
            }
        }
    }

    /// `path` without its links, if it then lies below a root.
    fn confined(&self, path: &Path) -> Option<PathBuf> {
        let Start { roots, real_roots, .. } = &*self.start;
        let real = |root: &PathBuf| place::resolved(root).unwrap_or_else(|_| root.clone());
        let real_roots = real_roots.get_or_init(|| roots.iter().map(real).collect());
        let path =
            place::resolved(&if is_url(path) { cleaned(path) } else { path.to_owned() }).ok()?;
        roots.iter().zip(real_roots).find_map(|(root, real)| {
            let rest = path.strip_prefix(real).ok().filter(|rest| !place::leads_up(rest))?;
            // A web server may decode these into a way up.
            let is_coded =
                is_web(root) && rest.to_string_lossy().contains(['%', '\\', '?', '#', ';']);
            (!is_coded && is_url(&path) == is_url(root)).then(|| root.join(rest))
        })
    }
}

/// Where below `base` a file may be that is not at `name`. Writers count names from their working
/// directory, and folders move.
fn other_places(base: &Path, name: &Path, is_moved: bool) -> impl Iterator<Item = PathBuf> {
    let namesakes = name.ancestors().skip(1).filter(|above| above.file_name() == base.file_name());
    let rests = namesakes.filter_map(|above| name.strip_prefix(above).ok());
    let relative = Some(name).filter(|name| !name.has_root() && !is_url(name));
    let alone =
        name.file_name().filter(|_| is_moved && rests.clone().next().is_none()).map(Path::new);
    relative.into_iter().chain(rests).chain(alone).map(|rest| base.join(rest))
}
