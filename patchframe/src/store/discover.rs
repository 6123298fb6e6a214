//! A dataset with one row for each file of a folder or a glob.

use crate::Schema;
use crate::array::Element;
use crate::dataset::{Dataset, Provenance};
use crate::dims::Dims;
use crate::error::{Error, Result, WarningKind, bail, error};
use crate::formats::listing::{Listing, composed, list_through};
use crate::formats::{Files, Format, Formats, OpenOptions, has_suffix};
use crate::io::container::direct_path;
use crate::io::place;
use crate::schema::Value;
use crate::source::{AnyLazy, Handle, Lazy, LazyOf, Source};
use crate::util::parallel;
use crate::util::url::{is_url, redacted};
use std::path::{Path, PathBuf};

/// A discovered file.
#[derive(Schema, Clone, Debug)]
pub struct File<T: Value> {
    /// Its path below the folder, or below the glob's first wildcard, without its suffix.
    /// Accents are composed, as they are typed.
    #[patchframe(index)]
    pub name: String,
    /// Where it was found.
    pub path: PathBuf,
    /// Its array.
    pub data: T,
}

/// A file that [`Discover`] could not read, or a folder that it could not list.
#[derive(Schema, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    /// Where it was found. A byte that is not UTF-8 is written as `\xE9` is.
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
    keeps_suffixes_of_namesakes: bool,
    keeps_spelling: bool,
    enters_archives: bool,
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
            keeps_suffixes_of_namesakes: false,
            keeps_spelling: false,
            enters_archives: false,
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

    /// Leaves a suffix only on the names that would otherwise be equal.
    #[cfg(feature = "image")]
    pub(super) fn keep_suffixes_of_namesakes(self) -> Self {
        Self { keeps_suffixes_of_namesakes: true, ..self }
    }

    /// Leaves each name's accents as the file system has them, to join to a table that was made from
    /// a listing. By default they are composed (Unicode's NFC), which macOS undoes in names.
    pub fn keep_spelling(self, keep: bool) -> Self {
        Self { keeps_spelling: keep, ..self }
    }

    /// Whether every tar and zip file counts as a folder, as for scenes of which some are still zipped.
    ///
    /// By default only those do that the pattern names by their suffix, since an archive is often kept
    /// beside what was unpacked from it. Any other gives a warning, unless a folder beside it has its name.
    pub fn archives(self, enter: bool) -> Self {
        Self { enters_archives: enter, ..self }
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

    /// Reads each file's header with `source`, which gives typed lazy arrays. With a source of your
    /// own, a folder gives every file unless you set [`suffixes`](Self::suffixes).
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_with<S: Source<Item = PathBuf>>(&self, source: S) -> Result<Discovery<LazyOf<S>>> {
        let suffixes = crate::formats::suffixes_of(S::NAME);
        let is_known = |path: &Path| match suffixes {
            Some(own) => has_suffix(path, own),
            None => place::is_file(path) || place::is_dangling(path),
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
        let (named, Listing { unreadable: mut failures, passed, .. }) = self.named(is_known)?;
        let bar = crate::util::progress::bar(self.progress, named.len());
        let cell = |(_, path): &(_, PathBuf)| {
            let cell = direct_path(path).and_then(|path| open(&path));
            bar.inc(1);
            cell
        };
        let cells = place::on_io_threads(is_url(&self.pattern), || parallel::map(&named, cell));
        bar.finish_and_clear();

        let mut files = Vec::new();
        for ((name, path), cell) in named.into_iter().zip(cells) {
            match cell {
                Ok(data) => files.push(File { name, path, data }),
                Err(error) => failures.push((path, error)),
            }
        }
        failures.sort_by(|a, b| a.0.cmp(&b.0));
        let mut frame = Dataset::from_rows(files)?.frame().clone();
        let location = place::absolute(&self.pattern)?;
        frame.provenance.push(Provenance::new("files", location.to_string_lossy()));
        if let Some(first) = passed.first() {
            let (count, first) = (passed.len(), first.display());
            let message = format!(
                "{count} left out as archives, first {first}; `Discover::archives` looks inside them"
            );
            frame.warn(WarningKind::LeftOut, message);
        }
        let first_failure = failures.first().map(|(_, error)| error.clone());
        if let Some(first) = &first_failure {
            let message = format!("{} left out as unreadable, first {first}", failures.len());
            frame.warn(WarningKind::LeftOut, message);
        }
        let unreadable = failures.iter().map(|(path, error)| Unreadable {
            path: escaped(path).into(),
            cause: error.message().into(),
        });
        let (files, unreadable) = (Dataset::from_frame(frame), Dataset::from_rows(unreadable)?);
        Ok(Discovery { files, unreadable, first_failure })
    }

    /// Each file after its name, in order, and what was left out.
    fn named(&self, is_known: &dyn Fn(&Path) -> bool) -> Result<(Vec<Named>, Listing)> {
        let is_wanted = |path: &Path| match self.suffixes.is_empty() {
            true => is_known(path),
            false => has_suffix(path, &self.suffixes),
        };
        let mut listing = list_through(&self.pattern, &is_wanted, self.enters_archives)?;
        let Listing { root, paths, unreadable, .. } = &mut listing;
        let name = |path: &PathBuf, keeps_suffix: bool| {
            let below = path.strip_prefix(&*root).unwrap_or(path);
            let below = if keeps_suffix { below.to_owned() } else { below.with_extension("") };
            let name = below.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join("/");
            if self.keeps_spelling { name } else { composed(&name).into_owned() }
        };
        let mut named = Vec::new();
        for path in std::mem::take(paths) {
            if path.to_str().is_some() {
                named.push((name(&path, self.keeps_suffixes), path));
            } else {
                let error = error!(Unsupported, "its path is not valid Unicode; rename it");
                unreadable.push((path.clone(), error.in_file(path)));
            }
        }
        named.sort_unstable();
        // A name with its suffix may in turn be another's without, as `a.jpg` is of `a.jpg.png`.
        let mut is_renamed = self.keeps_suffixes_of_namesakes;
        while std::mem::take(&mut is_renamed) {
            let namesakes = named.chunk_by_mut(|a, b| a.0 == b.0).filter(|all| all.len() > 1);
            for (short, path) in namesakes.flatten() {
                let full = name(path, true);
                is_renamed |= *short != full;
                *short = full;
            }
            named.sort_unstable();
        }
        if let Some([(name, a), (_, b)]) = named.array_windows().find(|[a, b]| a.0 == b.0) {
            let cure =
                if a.extension() == b.extension() { "keep_spelling" } else { "keep_suffixes" };
            let (a, b) = (a.display(), b.display());
            bail!(
                DuplicateIndex,
                "{a} and {b} are both named {name:?}; narrow the pattern, or use `Discover::{cure}`"
            );
        }
        Ok((named, listing))
    }
}

type Named = (String, PathBuf);

/// The path as text that still tells it from every other.
fn escaped(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.fold(String::new(), |text, chunk| {
        chunk
            .invalid()
            .iter()
            .fold(text + chunk.valid(), |text, byte| format!("{text}\\x{byte:02X}"))
    })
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
