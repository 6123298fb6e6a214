//! The files that a path, a folder or a glob names.

use crate::error::{Error, Result, ensure, error};
use glob::Pattern;
use std::path::{Path, PathBuf};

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
    if pattern.is_file() || (pattern.is_dir() && is_wanted(pattern)) {
        let root = pattern.parent().unwrap_or(pattern).to_owned();
        return Ok(Listing { root, paths: vec![pattern.to_owned()] });
    }
    // A folder that exists is text, whatever characters its name has.
    let root = pattern.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new(""));
    let rest = pattern.strip_prefix(root).unwrap_or(pattern).iter();
    let rest: Vec<_> = rest.map(|part| part.to_string_lossy().into_owned()).collect();
    let is_folder = rest.is_empty();
    if !is_folder && !rest.iter().any(|part| part.contains(['*', '?', '['])) {
        pattern.metadata().map_err(|cause| Error::from(cause).in_file(pattern))?;
    }
    let steps =
        steps(if is_folder { vec!["**".into()] } else { rest }).map_err(|e| e.in_file(pattern))?;
    let mut walk = Walk { is_wanted, is_folder, paths: Vec::new(), above: Vec::new() };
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
}

impl Walk<'_> {
    fn visit(&mut self, folder: &Path, steps: &[Step]) -> Result {
        let here = if folder == Path::new("") { Path::new(".") } else { folder };
        let blame = |cause: std::io::Error| Error::from(cause).in_file(here);
        let [step, rest @ ..] = steps else { return Ok(()) };
        if let Step::AnyFolders = step {
            let real = here.canonicalize().map_err(blame)?;
            if self.above.contains(&real) {
                return Ok(());
            }
            self.above.push(real);
            self.visit(folder, rest)?;
        }
        for entry in here.read_dir().map_err(blame)? {
            let entry = entry.map_err(blame)?;
            let (path, kind) = (folder.join(entry.file_name()), entry.file_type().map_err(blame)?);
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_dir = kind.is_dir() || (kind.is_symlink() && path.is_dir());
            let hidden = name.starts_with('.');
            match step {
                Step::AnyFolders if is_dir && !hidden && !(self.is_wanted)(&path) => {
                    self.visit(&path, steps)?
                }
                Step::Name(glob)
                    if glob.matches(&name) && (!hidden || glob.as_str().starts_with('.')) =>
                {
                    if rest.is_empty() && (!(is_dir || self.is_folder) || (self.is_wanted)(&path)) {
                        self.paths.push(path);
                    } else if is_dir {
                        self.visit(&path, rest)?;
                    }
                }
                _ => {}
            }
        }
        if let Step::AnyFolders = step {
            self.above.pop();
        }
        Ok(())
    }
}
