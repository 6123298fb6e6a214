//! The files that a path, a folder or a glob names.

use super::registry::{has_array_suffix, has_suffix};
use crate::error::{Error, Result, ensure, error};
use crate::io::container::{Inside, Kind, is_named_as_archive};
use crate::io::place;
use crate::io::storage::{Age, Entry};
use crate::util::parallel;
use crate::util::url::{is_url, is_web};
use glob::Pattern;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// How many folders of a bucket are listed at the same time.
const LISTED_AT_ONCE: usize = 64;

/// A link that leads nowhere is taken for a folder's, unless it has one of these suffixes or an array's.
const OTHER_SUFFIXES: &[&str] = &[
    "arrow", "csv", "feather", "geojson", "gz", "html", "json", "jsonl", "log", "md", "parquet",
    "pdf", "py", "tar", "toml", "tsv", "txt", "xml", "yaml", "yml", "zip",
];

pub struct Listing {
    /// The folder before the first wildcard.
    pub root: PathBuf,
    /// Sorted.
    pub paths: Vec<PathBuf>,
    /// Folders that may hold more files and cannot be listed, sorted. With `paths`, at least one.
    pub unreadable: Vec<(PathBuf, Error)>,
    /// Archives that were not looked into, and have no folder of their name beside them. Sorted.
    pub passed: Vec<PathBuf>,
}

enum Step {
    /// `**`
    AnyFolders,
    /// With whether it ends in the suffix of a container.
    Name(Pattern, bool),
}

/// Like [`list_readable`], and a folder that cannot be listed is an error.
pub fn list(pattern: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Listing> {
    let listing = list_readable(pattern, is_wanted)?;
    match listing.unreadable.first() {
        Some((_, error)) => Err(error.clone()),
        None => Ok(listing),
    }
}

/// `name` with its accents composed, as they are typed. macOS stores them apart from their letters.
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect::<String>().into() }
}

/// A glob gives every file that it matches, and a folder those below it that `is_wanted` accepts.
/// A folder that `is_wanted` accepts counts as a file. Hidden files match only a leading dot.
///
/// A container counts as a folder where the pattern has its suffix. Elsewhere it is passed over,
/// since an archive is often kept beside what was unpacked from it.
pub fn list_readable(pattern: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Listing> {
    list_through(pattern, is_wanted, false)
}

/// Like [`list_readable`]. With `enters_archives`, every archive counts as a folder.
pub fn list_through(
    pattern: &Path,
    is_wanted: &dyn Fn(&Path) -> bool,
    enters_archives: bool,
) -> Result<Listing> {
    let with_context = |error: Error| error.in_file(pattern);
    let is_walked = is_named_as_archive(pattern) && !is_wanted(pattern);
    if (!is_walked && place::has_file(pattern).map_err(with_context)?)
        || ((is_wanted(pattern) || is_in_wanted_store(pattern, is_wanted))
            && place::is_dir(pattern))
    {
        let root = pattern.parent().unwrap_or(pattern).to_owned();
        let (unreadable, passed) = Default::default();
        return Ok(Listing { root, paths: vec![pattern.to_owned()], unreadable, passed });
    }
    // A folder that exists is text, whatever characters its name has.
    let root = deepest_folder(pattern).map_err(with_context)?;
    let rest = pattern.strip_prefix(root).unwrap_or(pattern).iter();
    let rest: Vec<_> = rest.map(|part| composed(&part.to_string_lossy()).into_owned()).collect();
    let is_folder = rest.is_empty();
    let spelt_out = rest.iter().take_while(|part| !part.contains(['*', '?', '['])).count();
    if !is_folder && spelt_out == rest.len() {
        place::stamp(pattern, Age::Fresh).map_err(with_context)?;
    }
    let steps = steps(if is_folder { vec!["**".into()] } else { rest }).map_err(with_context)?;
    let (paths, unreadable, above, listed, passed) = Default::default();
    let mut walk =
        Walk { is_wanted, is_folder, enters_archives, paths, unreadable, above, listed, passed };
    walk.visit(root, &steps)?;
    let Walk { mut paths, mut unreadable, mut passed, .. } = walk;
    passed.sort();
    passed.dedup();
    paths.sort();
    paths.dedup();
    unreadable.sort_by(|a, b| a.0.cmp(&b.0));
    unreadable.dedup_by(|a, b| a.0 == b.0);
    // Folders before the first wildcard may be stored in another spelling.
    let depth = root.components().count() + spelt_out;
    let above = paths.first().into_iter().flat_map(|path| path.ancestors().skip(1));
    let mut above = above.filter(|folder| spelt_out > 0 && folder.iter().count() == depth);
    let root = above.next().unwrap_or(root).to_owned();
    let nothing =
        if is_folder { "the folder holds no file of this format" } else { "no file matches" };
    match paths.is_empty() && unreadable.is_empty() {
        true if let Some(archive) = passed.first() => {
            let suffix = archive.extension().unwrap_or_default().display();
            let pattern = archive.with_file_name(format!("*.{suffix}"));
            Err(error!(Io, "{nothing}; to look inside archives, name them: {}", pattern.display())
                .in_file(root))
        }
        true => Err(error!(Io, "{nothing}").in_file(pattern)),
        false => Ok(Listing { root, paths, unreadable, passed }),
    }
}

/// Whether it lies inside a Zarr store that is wanted, where a folder is an array or a group.
fn is_in_wanted_store(path: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> bool {
    let is_store = |above: &Path| has_suffix(above, &["zarr"]) && is_wanted(above);
    path.ancestors().skip(1).any(is_store)
}

fn deepest_folder(pattern: &Path) -> Result<&Path> {
    if is_web(pattern) && Inside::of_folder(pattern)?.is_none() {
        // Listing it says that a web server cannot be listed.
        return Ok(pattern);
    }
    for folder in pattern.ancestors() {
        if place::has_dir(folder)? || (Kind::of(folder).is_some() && place::is_file(folder)) {
            return Ok(folder);
        }
    }
    Ok(Path::new(""))
}

fn steps(mut parts: Vec<String>) -> Result<Vec<Step>> {
    parts.dedup_by(|a, b| a == "**" && b == "**");
    if parts.last().is_some_and(|last| last == "**") {
        parts.push("*".into());
    }
    ensure!(
        !parts.iter().any(|part| part == ".."),
        InvalidArgument,
        "`..` must follow a folder that exists"
    );
    let containers = Vec::from_iter(parts.iter().map(|part| Kind::of(part.as_ref()).is_some()));
    if let Some(last) = parts.last_mut()
        && let Some((stem, suffix)) = last.rsplit_once('.')
        && suffix.chars().all(|c| c.is_ascii_alphanumeric() || c == '*')
    {
        let either_case = |c: char| match c {
            '*' => c.to_string(),
            _ => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        };
        *last = format!("{stem}.{}", suffix.chars().map(either_case).collect::<String>());
    }
    let step = |(part, is_container): (&String, bool)| match &**part {
        "**" => Ok(Step::AnyFolders),
        _ => Pattern::new(part)
            .map(|glob| Step::Name(glob, is_container))
            .map_err(|cause| error!(InvalidArgument, "{}", cause.msg)),
    };
    parts.iter().zip(containers).map(step).collect()
}

fn may_be_folder(link: &Path) -> bool {
    !has_array_suffix(link) && !has_suffix(link, OTHER_SUFFIXES)
}

fn explained(folder: &Path, error: Error) -> Error {
    match folder.read_link() {
        Ok(target) if !folder.exists() => {
            let target = target.display();
            error!(
                Io,
                "it is a link to {target}, which is not there; restore that, or remove the link"
            )
            .in_file(folder)
        }
        _ => error,
    }
}

struct Walk<'a> {
    is_wanted: &'a dyn Fn(&Path) -> bool,
    is_folder: bool,
    enters_archives: bool,
    paths: Vec<PathBuf>,
    unreadable: Vec<(PathBuf, Error)>,
    /// The real paths of the folders that `**` is inside, since links can form a loop.
    above: Vec<PathBuf>,
    /// Folders of a bucket that were listed together, ahead of their turn.
    listed: HashMap<PathBuf, Result<Vec<Entry>>>,
    passed: Vec<PathBuf>,
}

impl Walk<'_> {
    /// Lists an archive that the end of the pattern names.
    fn add_members(&mut self, archive: PathBuf) {
        self.passed.pop_if(|passed| *passed == archive);
        match list_through(&archive, self.is_wanted, self.enters_archives) {
            Ok(inside) => {
                self.paths.extend(inside.paths);
                self.unreadable.extend(inside.unreadable);
            }
            Err(error) => self.unreadable.push((archive, error)),
        }
    }

    fn visit(&mut self, folder: &Path, steps: &[Step]) -> Result {
        let here = if folder == Path::new("") { Path::new(".") } else { folder };
        let with_context = |error: Error| error.in_file(here);
        let entries = self.listed.remove(folder).unwrap_or_else(|| place::entries(here));
        let (entries, mut inner) = (entries.map_err(with_context)?, Vec::new());
        let mut named = steps;
        if let [Step::AnyFolders, rest @ ..] = steps {
            let real = place::canonical(here).map_err(|cause| with_context(cause.into()))?;
            if self.above.contains(&real) {
                return Ok(());
            }
            self.above.push(real);
            named = rest;
        }
        let descends = named.len() < steps.len();
        let folders = HashSet::<_>::from_iter(
            entries.iter().filter(|it| it.is_dir).map(|it| it.name.clone()),
        );
        for Entry { name, is_dir, is_dangling } in entries {
            let (path, name) = (folder.join(&name), name.to_string_lossy());
            let (hidden, name) = (name.starts_with('.'), composed(&name));
            let is_dir = is_dir || (is_dangling && may_be_folder(&path));
            let is_archive = !is_dir && is_named_as_archive(&path) && !(self.is_wanted)(&path);
            let is_entered = is_archive && self.enters_archives;
            if descends && !hidden {
                if is_entered || (is_dir && !(self.is_wanted)(&path)) {
                    inner.push((path.clone(), steps));
                } else if is_archive && !path.file_stem().is_some_and(|it| folders.contains(it)) {
                    self.passed.push(path.clone());
                }
            }
            if let [Step::Name(glob, is_container), rest @ ..] = named
                && glob.matches(&name)
                && (!hidden || glob.as_str().starts_with('.'))
            {
                let is_dir = is_dir && !(is_dangling && rest.is_empty());
                let is_file = !(is_dir || is_entered);
                if !rest.is_empty() {
                    if !is_file || *is_container {
                        self.passed.pop_if(|passed| *passed == path);
                        inner.push((path, rest));
                    }
                } else if is_archive && (*is_container || (is_entered && !descends)) {
                    self.add_members(path);
                } else if (is_file && !self.is_folder)
                    || (self.is_wanted)(&path)
                    || (is_dir && is_in_wanted_store(&path, self.is_wanted))
                {
                    self.paths.push(path);
                }
            }
        }
        for some in inner.chunks(LISTED_AT_ONCE) {
            if is_url(folder) {
                let list = |(path, _): &(PathBuf, _)| (path.clone(), place::entries(path));
                let all = || parallel::map(some, list);
                self.listed.extend(place::on_io_threads(true, all));
            }
            for (path, steps) in some {
                match self.visit(path, steps) {
                    // A bucket that fails says nothing about one folder.
                    Err(error) if !is_url(path) => {
                        self.unreadable.push((path.clone(), explained(path, error)));
                    }
                    visited => visited?,
                }
            }
        }
        if descends {
            self.above.pop();
        }
        Ok(())
    }
}
