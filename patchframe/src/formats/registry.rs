//! Picks the format of a file, and reopens a format from its descriptor.

use super::recipe::{Declared, Recipe};
use super::{BUILT, Format, LISTED, OpenOptions, TableFormat, lacking};
use crate::array::DType;
use crate::dims::Axis;
use crate::error::{Error, ErrorKind, Result, bail, error};
use crate::io::container::is_named_as_archive;
use crate::io::file::DataFile;
use crate::io::file::FileAccess;
use crate::io::place;
use crate::source::{
    AnyLazy, Descriptor, Handle, Item, ItemKey, ItemName, Opener, Reach, Reader, Source,
};
use crate::util::sealed::Sealed;
use arrow_array::RecordBatch;
use serde::Deserialize;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Exports each format that is built, and lists them all as `BUILT` and `LISTED`.
macro_rules! formats {
    ($(
        $feature:literal $module:ident::{$format:ident $(, $export:ident)*}
        [$($suffix:literal),+] $($signature:literal)*;
    )*) => {
        $(#[cfg(feature = $feature)] pub use $module::{$format $(, $export)*};)*

        const BUILT: &[registry::BuiltIn] =
            &[$(#[cfg(feature = $feature)] registry::BuiltIn::of::<$format>(),)*];
        const LISTED: &[registry::Listed] = &[$(registry::Listed {
            feature: $feature,
            suffixes: &[$($suffix),+],
            signatures: &[$($signature),*],
        },)*];
    };
}
pub(super) use formats;

/// What is known of a format, built or not.
pub struct Listed {
    pub feature: &'static str,
    pub suffixes: &'static [&'static str],
    pub signatures: &'static [&'static [u8]],
}

pub const fn listed_suffixes(name: &str) -> &'static [&'static str] {
    let mut at = 0;
    while !LISTED[at].feature.eq_ignore_ascii_case(name) {
        at += 1;
    }
    LISTED[at].suffixes
}

/// Sources that a saved dataset may name, and that are never picked for a file.
const MIXED: &[BuiltIn] = &[
    BuiltIn::of::<AnyFormat>(),
    #[cfg(feature = "image")]
    BuiltIn::of::<super::picture::ImageFormat>(),
    BuiltIn::of::<super::sound::SoundFormat>(),
];

/// How much of a file's beginning [`Format::recognises`] is shown.
const HEAD_BYTES: u64 = 4096;

/// A [`Format`], as a value.
pub struct BuiltIn {
    name: &'static str,
    suffixes: &'static [&'static str],
    options: &'static [&'static str],
    recognises: fn(&[u8]) -> bool,
    recognises_folder: fn(&Path) -> bool,
    variables: fn(&Path) -> Result<Vec<String>>,
    open: fn(&Recipe, &Path) -> Result<Box<dyn Reader>>,
}

impl BuiltIn {
    pub const fn of<F: Format>() -> Self {
        Self {
            name: F::NAME,
            suffixes: F::SUFFIXES,
            options: F::OPTIONS,
            recognises: F::recognises,
            recognises_folder: F::recognises_folder,
            variables: F::variables,
            open: Recipe::open::<F>,
        }
    }

    fn named(name: &str) -> Option<&'static Self> {
        BUILT.iter().chain(MIXED).find(|format| format.name == name)
    }

    /// Content outranks the suffix, since files are often misnamed.
    fn pick(path: &Path) -> Result<&'static Self> {
        let is_archive = is_named_as_archive(path) && place::has_file(path)?;
        let head = if is_archive || place::has_dir(path)? { None } else { Some(head_of(path)?) };
        let recognised = |format: &&Self| match &head {
            Some(head) => (format.recognises)(head),
            None => (format.recognises_folder)(path),
        };
        let named = BUILT.iter().find(|format| has_suffix(path, format.suffixes));
        if let Some(found) = named.filter(recognised).or_else(|| BUILT.iter().find(recognised)) {
            return Ok(found);
        }
        if let Some(error) = head.as_deref().and_then(foreign) {
            return Err(error);
        }
        named.ok_or_else(|| match LISTED.iter().find(|it| has_suffix(path, it.suffixes)) {
            Some(unbuilt) => needs_feature(unbuilt.feature),
            None if is_archive => place::entries(path).err().unwrap_or_else(|| {
                let member = path.join("NAME");
                error!(
                    InvalidArgument,
                    "this is an archive; open a member as {}, or `discover` them with a pattern that ends in its suffix",
                    member.display()
                )
            }),
            None => lacking::by_suffix(path).unwrap_or_else(|| {
                let names = BUILT.iter().map(|format| format.name).collect::<Vec<_>>().join(", ");
                error!(Unsupported, "this is not an array in a known format ({names})")
            }),
        })
    }

    fn opener(&'static self, recipe: Recipe) -> Result<Arc<dyn Opener>> {
        let saved = serde_json::to_value(&recipe).map_err(Error::other)?;
        let descriptor = Descriptor::new(self.name, Reach::Portable, Some(saved));
        Ok(Arc::new(AnyFiles { format: self, recipe, descriptor }))
    }
}

/// The error for a file that begins as those of a format which this build lacks.
fn foreign(head: &[u8]) -> Option<Error> {
    let is_signed = |it: &&Listed| it.signatures.iter().any(|first| head.starts_with(first));
    let mut unbuilt = LISTED.iter().filter(|it| BuiltIn::named(it.feature).is_none());
    unbuilt.find(is_signed).map(|it| needs_feature(it.feature)).or(lacking::by_signature(head))
}

/// Opens by its content a file that `F` has refused with `error`, if only its name is that of an `F`.
pub fn open_misnamed<F: Format>(
    recipe: &Recipe,
    path: &Path,
    error: Error,
) -> Result<Box<dyn Reader>> {
    let head = (error.kind() == ErrorKind::Format).then(|| head_of(path).ok()).flatten();
    let Some(head) = head.filter(|head| !F::recognises(head)) else { return Err(error) };
    let found = BUILT.iter().find(|format| (format.recognises)(&head));
    let Some(format) = found.filter(|_| has_suffix(path, F::SUFFIXES)) else {
        return Err(foreign(&head).unwrap_or(error));
    };
    let mut other = Recipe::new(recipe.options::<F>(), format.name, format.options);
    (other.declared, other.described) = (recipe.declared.clone(), recipe.described.clone());
    let opened = (format.open)(&other, path);
    opened.map_err(|error| error.about(format_args!("its content is `{}`", format.name)))
}

fn head_of(path: &Path) -> Result<Vec<u8>> {
    // Opened once and not compared with its name, which another file may take at any time.
    if path.is_file() {
        let mut head = Vec::new();
        std::fs::File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        return Ok(head);
    }
    let (file, mut head) = (DataFile::open(path, FileAccess::Positioned)?, Vec::new());
    Ok(file.acquire()?.bytes(0..file.len().min(HEAD_BYTES), &mut head)?.to_vec())
}

/// Whether the name ends in a dot and one of `suffixes`, which are in lower case.
pub fn has_suffix(path: &Path, suffixes: &[impl AsRef<str>]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ends = |suffix: &str| name.strip_suffix(suffix).is_some_and(|stem| stem.ends_with('.'));
    suffixes.iter().any(|suffix| ends(suffix.as_ref()))
}

/// Whether the name ends as that of a file in any format, built or not.
pub fn has_array_suffix(path: &Path) -> bool {
    LISTED.iter().any(|it| it.feature != "zarr" && has_suffix(path, it.suffixes))
}

/// The suffixes of the built-in format with this name.
pub fn suffixes_of(name: &str) -> Option<&'static [&'static str]> {
    BuiltIn::named(name).map(|format| format.suffixes)
}

pub fn needs_feature(feature: &str) -> Error {
    error!(Unsupported, "this format needs patchframe's cargo feature `{feature}`")
}

/// Whichever built-in format each file is in.
enum AnyFormat {}

impl Sealed for AnyFormat {}
impl Format for AnyFormat {
    const NAME: &'static str = "file";
    const SUFFIXES: &'static [&'static str] = &[];
    type Options = ();

    fn recognises(_: &[u8]) -> bool {
        true
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let format = BuiltIn::pick(path)?;
        (format.open)(&Recipe::new(options.clone(), format.name, format.options), path)
    }
}

/// The source of files in any mix of formats, which all hold `dtype` along `dims` if that is given.
pub fn any_format(holds: Option<(DType, &[Axis])>) -> Result<Arc<dyn Opener>> {
    const ANY: &BuiltIn = &BuiltIn::of::<AnyFormat>();
    let mut recipe = Recipe::default();
    recipe.declared = holds.map(|(dtype, axes)| Declared {
        dtype,
        dims: axes.iter().map(|axis| axis.dim.clone()).collect(),
        aliases: Vec::new(),
    });
    ANY.opener(recipe)
}

/// A built-in format's files, of whatever type they hold.
struct AnyFiles {
    format: &'static BuiltIn,
    recipe: Recipe,
    descriptor: Descriptor,
}

impl Opener for AnyFiles {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn open(&self, key: &ItemKey) -> Result<Box<dyn Reader>> {
        (self.format.open)(&self.recipe, &key.typed::<PathBuf>()?)
    }
}

/// A user's source of files.
#[derive(Clone)]
struct Registered {
    suffixes: Vec<String>,
    source: Arc<dyn Opener>,
    reopen: fn(&Descriptor) -> Result<Arc<dyn Opener>>,
}

type TableReader = dyn Fn(&Path) -> Result<RecordBatch> + Send + Sync;

pub fn normal_suffixes(suffixes: &[&str]) -> Vec<String> {
    suffixes.iter().map(|suffix| suffix.trim_start_matches('.').to_lowercase()).collect()
}

/// The formats that a file may be in: those built in, and any of your own.
///
/// A built-in format is picked by the file's content, or else by its suffix in any letter case.
///
/// ```
/// use patchframe::formats::{Formats, write_npy};
/// use patchframe::ndarray::array;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("no suffix");
/// write_npy(std::fs::File::create(&path)?, &array![1.5_f32, 2.5].into())?;
///
/// let cell = Formats::new().open(&path)?;
/// assert_eq!((cell.source().name(), cell.to_string()), ("npy", "float32 2".into()));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Formats {
    registered: Vec<Registered>,
    tables: Vec<(Vec<String>, Arc<TableReader>)>,
}

impl Formats {
    /// The built-in formats whose cargo features are on.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also reads files whose names end in one of `suffixes` with `source`, ahead of any format
    /// that is already here.
    ///
    /// # Errors
    /// If the source claims to be portable and fails to serialise.
    pub fn with<S: Source<Item = PathBuf>>(mut self, source: S, suffixes: &[&str]) -> Result<Self> {
        let registered = Registered {
            suffixes: normal_suffixes(suffixes),
            source: Handle::new(source)?.opener(),
            reopen: |descriptor| Ok(Handle::new(descriptor.reopen::<S>()?)?.opener()),
        };
        self.registered.insert(0, registered);
        Ok(self)
    }

    /// Also reads tables whose names end in one of `suffixes`, with `read`. The batch is checked
    /// against the struct like any other table.
    pub fn with_table(
        mut self,
        read: impl Fn(&Path) -> Result<RecordBatch> + Send + Sync + 'static,
        suffixes: &[&str],
    ) -> Self {
        self.tables.insert(0, (normal_suffixes(suffixes), Arc::new(read)));
        self
    }

    /// The format of the table in a file, or `None` if it holds an array or something unknown.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn table_format(&self, path: impl AsRef<Path>) -> Result<Option<TableFormat>> {
        let path = path.as_ref();
        if self.tables.iter().any(|(suffixes, _)| has_suffix(path, suffixes)) {
            return Ok(Some(TableFormat::Registered));
        }
        if self.registered_for(path).is_some()
            || place::has_dir(path).map_err(|error| error.in_file(path))?
        {
            return Ok(None);
        }
        let head = head_of(path).map_err(|error| error.in_file(path))?;
        let is_array = self.knows_suffix(path) || BUILT.iter().any(|it| (it.recognises)(&head));
        let unnamed_text = || TableFormat::of_text(&head).filter(|_| !is_array);
        Ok(TableFormat::by_signature(&head).or(TableFormat::by_suffix(path)).or_else(unnamed_text))
    }

    pub(crate) fn read_table(&self, path: &Path) -> Result<RecordBatch> {
        match self.tables.iter().find(|(suffixes, _)| has_suffix(path, suffixes)) {
            Some((_, read)) => read(path),
            None => bail!(Unsupported, "no table format is registered for this suffix"),
        }
    }

    /// Whether the suffix of `path` is that of an array format here. Opens nothing.
    pub fn knows_suffix(&self, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        self.registered_for(path).is_some()
            || BUILT.iter().any(|format| has_suffix(path, format.suffixes))
    }

    /// The array in a file. Reads its header only.
    ///
    /// # Errors
    /// If the format is unknown or not built, or the file cannot be opened or has several arrays.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<AnyLazy> {
        self.open_with(path, &OpenOptions::new())
    }

    /// Like [`open`](Self::open), for the array that `options` picks.
    ///
    /// # Errors
    /// Also if the file's format does not take one of the options.
    pub fn open_with(&self, path: impl AsRef<Path>, options: &OpenOptions) -> Result<AnyLazy> {
        let path = path.as_ref();
        opened(self.opener_for(path, options).map_err(|error| error.in_file(path))?, path)
    }

    /// The array in a file, read by the source that `descriptor` describes. Its element type need
    /// not be known, and it keeps the names that a typed source gave its dimensions.
    ///
    /// # Errors
    /// If the source is not here or not portable, or the file cannot be opened.
    pub fn reopen(&self, descriptor: &Descriptor, path: impl AsRef<Path>) -> Result<AnyLazy> {
        opened(self.opener(descriptor)?, path.as_ref())
    }

    /// The names of the arrays in a container, each a value for [`OpenOptions::variable`].
    /// A format that holds one array lists none.
    ///
    /// # Errors
    /// If the format is unknown or not built, or the file cannot be opened.
    pub fn variables(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let path = path.as_ref();
        if self.registered_for(path).is_some() {
            return Ok(Vec::new());
        }
        let listed = BuiltIn::pick(path).and_then(|format| (format.variables)(path));
        listed.map_err(|error| error.in_file(path))
    }

    /// The source that reads `path`.
    pub(crate) fn opener_for(&self, path: &Path, options: &OpenOptions) -> Result<Arc<dyn Opener>> {
        let Some(Registered { source, .. }) = self.registered_for(path) else {
            let format = BuiltIn::pick(path)?;
            return format.opener(Recipe::new(options.clone(), format.name, format.options));
        };
        options.check::<()>(source.descriptor().name(), &[])?;
        Ok(Arc::clone(source))
    }

    /// The source that `descriptor` describes. Opens no file.
    pub(crate) fn opener(&self, descriptor: &Descriptor) -> Result<Arc<dyn Opener>> {
        let name = descriptor.name();
        let mut namesakes = self.registered.iter().filter(|r| r.source.descriptor().name() == name);
        if let Some(same) = namesakes.clone().find(|r| r.source.descriptor() == descriptor) {
            return Ok(Arc::clone(&same.source));
        }
        if let Some(format) = BuiltIn::named(name) {
            let recipe = Recipe::deserialize(descriptor.recipe()?);
            return format.opener(recipe.map_err(|cause| Error::caused(ErrorKind::Format, cause))?);
        }
        match namesakes.next() {
            Some(registered) => (registered.reopen)(descriptor),
            None if LISTED.iter().any(|it| it.feature == name) => Err(needs_feature(name)),
            None if name == "picture" => Err(needs_feature("image")),
            None => bail!(Unsupported, "the source `{name}` is not registered"),
        }
    }

    fn registered_for(&self, path: &Path) -> Option<&Registered> {
        self.registered.iter().find(|registered| has_suffix(path, &registered.suffixes))
    }
}

/// The array in a file that was just written, with all that `info` says of it.
#[cfg(any(feature = "npy", feature = "zarr"))]
pub fn open_described(path: &Path, info: &crate::source::ArrayInfo) -> Result<AnyLazy> {
    let mut recipe = Recipe::default();
    recipe.described = Some(super::recipe::Described::of(info));
    opened(BuiltIn::pick(path)?.opener(recipe)?, path)
}

fn opened(source: Arc<dyn Opener>, path: &Path) -> Result<AnyLazy> {
    let cell = AnyLazy::whole(Item::new(source, path.to_owned().into_key()));
    cell.info()?;
    Ok(cell)
}

impl fmt::Debug for Formats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let registered = self.registered.iter().map(|it| it.source.descriptor().name());
        f.debug_list().entries(registered).entries(BUILT.iter().map(|it| it.name)).finish()
    }
}
