//! A dataset with one row for each file of a folder or a glob.

use crate::Schema;
use crate::array::Element;
use crate::dataset::{Dataset, Provenance};
use crate::dims::Dims;
use crate::error::{Error, Result, bail};
use crate::formats::listing::{Listing, list};
use crate::formats::{Files, Format, Formats, OpenOptions, has_suffix};
use crate::parallel::Pooled;
use crate::schema::Value;
use crate::source::place;
use crate::source::{AnyLazy, Handle, Lazy, LazyOf, Source};
use crate::url::{is_url, redacted};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// A discovered file.
#[derive(Schema, Clone, Debug)]
pub struct File<T: Value> {
    /// Its path below the folder, or below the glob's first wildcard, without its suffix.
    #[patchframe(index)]
    pub name: String,
    /// Where it was found.
    pub path: PathBuf,
    /// Its array.
    pub data: T,
}

/// A file that [`Discover`] could not read.
#[derive(Schema, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    /// Where it was found.
    #[patchframe(index)]
    pub path: PathBuf,
    /// Why it cannot be read.
    pub cause: String,
}

impl<F: Format, T: Element, D: Dims> Files<F, T, D> {
    /// One row for each file that a glob matches, or of this format below a folder, sorted by name.
    /// Reads headers only, in parallel. [`Discover`] has more options.
    ///
    /// Suffixes match in any letter case, hidden files are passed over, and the name of a folder
    /// that exists is never a pattern.
    ///
    /// ```
    /// use patchframe::formats::{Npy, write_npy};
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let folder = tempfile::tempdir()?;
    /// write_npy(std::fs::File::create(folder.path().join("a.npy"))?, &array![1_i16, 2].into())?;
    ///
    /// let files = Npy::<i16, Time>::discover(folder.path())?;
    /// assert_eq!(files.get("a")?.data.load()?, array![1, 2]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If nothing matches, a file cannot be read as this type, or two files have one name.
    pub fn discover(pattern: impl AsRef<Path>) -> Result<Dataset<File<Lazy<T, D>>>> {
        Discover::new(pattern).run_with(Self::default())?.complete()
    }
}

/// Finds the arrays in a folder or a glob, in any mix of formats, and lists what it cannot read.
///
/// ```
/// use patchframe::formats::write_npy;
/// use patchframe::ndarray::array;
/// use patchframe::store::Discover;
///
/// let folder = tempfile::tempdir()?;
/// write_npy(std::fs::File::create(folder.path().join("a.npy"))?, &array![1_i16, 2].into())?;
/// std::fs::write(folder.path().join("b.wav"), "not a sound")?;
///
/// let found = Discover::new(folder.path()).progress(true).run()?;
/// assert_eq!(found.files().get("a")?.data.shape()?, [2]);
/// assert!(found.unreadable().row(0)?.path.ends_with("b.wav"));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Discover {
    pattern: PathBuf,
    formats: Formats,
    options: OpenOptions,
    suffixes: Vec<String>,
    keeps_suffixes: bool,
    progress: bool,
}

/// What [`Discover`] found.
pub struct Discovery<T: Value> {
    files: Dataset<File<T>>,
    unreadable: Dataset<Unreadable>,
    first_failure: Option<Error>,
}

impl Discover {
    /// Every file that a glob matches, or those with a known suffix at any depth below a folder.
    pub fn new(pattern: impl AsRef<Path>) -> Self {
        Self {
            pattern: redacted(pattern.as_ref()).into_owned(),
            formats: Formats::new(),
            options: OpenOptions::new(),
            suffixes: Vec::new(),
            keeps_suffixes: false,
            progress: false,
        }
    }

    /// The formats that [`run`](Self::run) picks among, which may include your own.
    pub fn formats(self, formats: Formats) -> Self {
        Self { formats, ..self }
    }

    /// How [`run`](Self::run) opens each file.
    pub fn options(self, options: OpenOptions) -> Self {
        Self { options, ..self }
    }

    /// Takes only files with these suffixes from a folder.
    pub fn suffixes(self, suffixes: &[&str]) -> Self {
        Self { suffixes: crate::formats::normal_suffixes(suffixes), ..self }
    }

    /// Leaves each file's suffix on its name, so that `a.wav` and `a.flac` can both be rows.
    pub fn keep_suffixes(self, keep: bool) -> Self {
        Self { keeps_suffixes: keep, ..self }
    }

    /// Shows a progress bar on standard error, if that is a terminal.
    pub fn progress(self, progress: bool) -> Self {
        Self { progress, ..self }
    }

    /// Reads each file's header, in whatever format the file is.
    ///
    /// # Errors
    /// If nothing matches, or two files have one name.
    pub fn run(&self) -> Result<Discovery<AnyLazy>> {
        let is_known = |path: &Path| self.formats.knows_suffix(path);
        self.find(&is_known, &|path| self.formats.open_with(path, &self.options))
    }

    /// Reads each file's header with `source`, which gives typed cells. With a source of your own,
    /// a folder gives every file unless you set [`suffixes`](Self::suffixes).
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_with<S: Source<Item = PathBuf>>(&self, source: S) -> Result<Discovery<LazyOf<S>>> {
        let suffixes = crate::formats::suffixes_of(S::NAME);
        let is_known = |path: &Path| {
            suffixes.map_or_else(|| place::is_file(path), |own| has_suffix(path, own))
        };
        let source = Handle::new(source)?;
        self.find(&is_known, &|path| {
            let cell = source.item(path);
            cell.info()?;
            Ok(cell)
        })
    }

    fn find<T: Value>(
        &self,
        is_known: &dyn Fn(&Path) -> bool,
        open: &(dyn Fn(&Path) -> Result<T> + Sync),
    ) -> Result<Discovery<T>> {
        let named = self.named(is_known)?;
        let bar = crate::progress::bar(self.progress, named.len());
        let cells = named.par_iter().pooled().map(|(_, path)| open(path)).inspect(|_| bar.inc(1));
        let cells: Vec<_> = place::widely(is_url(&self.pattern), || cells.collect());
        bar.finish_and_clear();

        let (mut files, mut unreadable, mut first_failure) = (Vec::new(), Vec::new(), None);
        for ((name, path), cell) in named.into_iter().zip(cells) {
            match cell {
                Ok(data) => files.push(File { name, path, data }),
                Err(error) => {
                    unreadable.push(Unreadable { path, cause: error.message().into() });
                    first_failure.get_or_insert(error);
                }
            }
        }
        let mut frame = Dataset::from_rows(files)?.frame().clone();
        let location = place::absolute(&self.pattern)?;
        frame.provenance.push(Provenance::new("files", location.to_string_lossy()));
        let (files, unreadable) = (Dataset::from_frame(frame), Dataset::from_rows(unreadable)?);
        Ok(Discovery { files, unreadable, first_failure })
    }

    /// Each file after its name, in order.
    fn named(&self, is_known: &dyn Fn(&Path) -> bool) -> Result<Vec<(String, PathBuf)>> {
        let is_wanted = |path: &Path| match self.suffixes.is_empty() {
            true => is_known(path),
            false => has_suffix(path, &self.suffixes),
        };
        let Listing { root, paths } = list(&self.pattern, &is_wanted)?;
        let name = |path: &PathBuf| {
            let below = path.strip_prefix(&root).unwrap_or(path);
            let below =
                if self.keeps_suffixes { below.to_owned() } else { below.with_extension("") };
            below.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
        };
        let mut named: Vec<_> = paths.into_iter().map(|path| (name(&path), path)).collect();
        named.sort_unstable();
        if let Some([(name, a), (_, b)]) = named.array_windows().find(|[a, b]| a.0 == b.0) {
            let (a, b) = (a.display(), b.display());
            bail!(
                DuplicateIndex,
                "{a} and {b} are both named {name:?}; narrow the pattern, or use `Discover::keep_suffixes`"
            );
        }
        Ok(named)
    }
}

impl<T: Value> Discovery<T> {
    /// The files that can be read, sorted by name.
    pub fn files(&self) -> &Dataset<File<T>> {
        &self.files
    }

    /// The files that cannot.
    pub fn unreadable(&self) -> &Dataset<Unreadable> {
        &self.unreadable
    }

    /// The files, if every one can be read.
    ///
    /// # Errors
    /// That of the first that cannot, with a count of the others.
    pub fn complete(self) -> Result<Dataset<File<T>>> {
        match (self.first_failure, self.unreadable.len()) {
            (None, _) => Ok(self.files),
            (Some(error), 1) => Err(error),
            (Some(error), count) => {
                let message = format!(
                    "{} ({count} files cannot be read; `Discover` lists them)",
                    error.message()
                );
                Err(Error::new(error.kind(), message)
                    .in_file(error.file().unwrap_or(Path::new(""))))
            }
        }
    }
}

impl<T: Value> std::fmt::Debug for Discovery<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Discovery")
            .field("files", &self.files)
            .field("unreadable", &self.unreadable)
            .finish()
    }
}
