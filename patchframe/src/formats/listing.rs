//! The files that a path, a folder or a glob names.

use crate::error::{Error, Result, ensure, error};
use crate::parallel::Pooled;
use crate::source::place;
use crate::storage::{Age, Entry};
use crate::url::{is_url, is_web};
use glob::Pattern;
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// How many folders of a bucket are listed at the same time.
const LISTED_AT_ONCE: usize = 64;

pub struct Listing {
    /// The folder before the first wildcard.
    pub root: PathBuf,
    /// Sorted, and at least one.
    pub paths: Vec<PathBuf>,
}

enum Step {
    /// `**`
    AnyFolders,
    Name(Pattern),
}

/// A glob gives every file that it matches, and a folder those below it that `is_wanted` accepts.
/// A folder that `is_wanted` accepts counts as a file. Hidden files match only a leading dot.
pub fn list(pattern: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Listing> {
    let blame = |error: Error| error.in_file(pattern);
    if place::has_file(pattern).map_err(blame)? || (is_wanted(pattern) && place::is_dir(pattern)) {
        let root = pattern.parent().unwrap_or(pattern).to_owned();
        return Ok(Listing { root, paths: vec![pattern.to_owned()] });
    }
    // A folder that exists is text, whatever characters its name has.
    let root = deepest_folder(pattern).map_err(blame)?;
    let rest = pattern.strip_prefix(root).unwrap_or(pattern).iter();
    let rest: Vec<_> = rest.map(|part| part.to_string_lossy().into_owned()).collect();
    let is_folder = rest.is_empty();
    if !is_folder && !rest.iter().any(|part| part.contains(['*', '?', '['])) {
        place::stamp(pattern, Age::Fresh).map_err(blame)?;
    }
    let steps = steps(if is_folder { vec!["**".into()] } else { rest }).map_err(blame)?;
    let mut walk =
        Walk { is_wanted, is_folder, paths: Vec::new(), above: Vec::new(), listed: HashMap::new() };
    walk.visit(root, &steps)?;
    let mut paths = walk.paths;
    paths.sort();
    paths.dedup();
    let nothing =
        if is_folder { "the folder holds no file of this format" } else { "no file matches" };
    match paths.is_empty() {
        true => Err(error!(Io, "{nothing}").in_file(pattern)),
        false => Ok(Listing { root: root.to_owned(), paths }),
    }
}

fn deepest_folder(pattern: &Path) -> Result<&Path> {
    if is_web(pattern) {
        // Listing it says that a web server cannot be listed.
        return Ok(pattern);
    }
    for folder in pattern.ancestors() {
        if place::has_dir(folder)? {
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
    let step = |part: &String| match &**part {
        "**" => Ok(Step::AnyFolders),
        _ => Pattern::new(part)
            .map(Step::Name)
            .map_err(|cause| error!(InvalidArgument, "{}", cause.msg)),
    };
    parts.iter().map(step).collect()
}

struct Walk<'a> {
    is_wanted: &'a dyn Fn(&Path) -> bool,
    is_folder: bool,
    paths: Vec<PathBuf>,
    /// The real paths of the folders that `**` is inside, since links can form a loop.
    above: Vec<PathBuf>,
    /// Folders of a bucket that were listed together, ahead of their turn.
    listed: HashMap<PathBuf, Result<Vec<Entry>>>,
}

impl Walk<'_> {
    fn visit(&mut self, folder: &Path, steps: &[Step]) -> Result {
        let here = if folder == Path::new("") { Path::new(".") } else { folder };
        let blame = |error: Error| error.in_file(here);
        let entries = self.listed.remove(folder).unwrap_or_else(|| place::entries(here));
        let (entries, mut inner) = (entries.map_err(blame)?, Vec::new());
        let mut named = steps;
        if let [Step::AnyFolders, rest @ ..] = steps {
            let real = place::canonical(here).map_err(|cause| blame(cause.into()))?;
            if self.above.contains(&real) {
                return Ok(());
            }
            self.above.push(real);
            named = rest;
        }
        let descends = named.len() < steps.len();
        for Entry { name, is_dir } in entries {
            let (path, name) = (folder.join(&name), name.to_string_lossy());
            let hidden = name.starts_with('.');
            if descends && is_dir && !hidden && !(self.is_wanted)(&path) {
                inner.push((path.clone(), steps));
            }
            if let [Step::Name(glob), rest @ ..] = named
                && glob.matches(&name)
                && (!hidden || glob.as_str().starts_with('.'))
            {
                if rest.is_empty() && (!(is_dir || self.is_folder) || (self.is_wanted)(&path)) {
                    self.paths.push(path);
                } else if is_dir && !rest.is_empty() {
                    inner.push((path, rest));
                }
            }
        }
        for some in inner.chunks(LISTED_AT_ONCE) {
            if is_url(folder) {
                let list = |(path, _): &(PathBuf, _)| (path.clone(), place::entries(path));
                let all = || some.par_iter().with_max_len(1).pooled().map(list).collect::<Vec<_>>();
                self.listed.extend(place::widely(true, all));
            }
            some.iter().try_for_each(|(path, steps)| self.visit(path, steps))?;
        }
        if descends {
            self.above.pop();
        }
        Ok(())
    }
}
