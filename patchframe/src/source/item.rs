//! One array of one source, opened on first use.

use super::chunks::Chunked;
use super::strips::Strips;
use super::{ArrayInfo, ChunkUse, Descriptor, ReadContext, Reader, VisitFile};
use crate::array::{Run, Target};
use crate::error::{Error, Result, error};
use crate::io::place;
use crate::io::remote::Wanted;
use crate::io::storage::Recorded;
use crate::util::sealed::Sealed;
use crate::util::url::is_url;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

/// What names an item of a [`Source`](super::Source): a path, a string or an integer. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot name an item",
    note = "use `PathBuf`, `String` or an integer, and keep other details in the source"
)]
pub trait ItemName: Sealed + Clone + fmt::Debug + Send + Sync + 'static {
    #[doc(hidden)]
    fn into_key(self) -> ItemKey;
    #[doc(hidden)]
    fn from_key(key: &ItemKey) -> Option<Self>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ItemKey {
    Path(PathBuf),
    Text(String),
    Number(i128),
}

impl Sealed for PathBuf {}
impl Sealed for String {}

impl ItemName for PathBuf {
    /// The path is made absolute, so that a later change of directory is harmless.
    fn into_key(self) -> ItemKey {
        ItemKey::Path(match self.is_absolute() && !place::leads_up(&self) {
            true => self,
            false => place::absolute(&self).unwrap_or(self),
        })
    }

    fn from_key(key: &ItemKey) -> Option<Self> {
        match key {
            ItemKey::Path(path) => Some(path.clone()),
            _ => None,
        }
    }
}

macro_rules! item_names {
    ($($variant:ident: $($ty:ty),*;)*) => {$($(
        #[allow(clippy::useless_conversion, clippy::clone_on_copy)]
        impl ItemName for $ty {
            fn into_key(self) -> ItemKey {
                ItemKey::$variant(self.into())
            }

            fn from_key(key: &ItemKey) -> Option<Self> {
                match key {
                    ItemKey::$variant(name) => name.clone().try_into().ok(),
                    _ => None,
                }
            }
        }
    )*)*};
}
item_names! {
    Text: String;
    Number: i32, i64, u32, u64;
}

impl ItemKey {
    pub fn is_url(&self) -> bool {
        matches!(self, Self::Path(path) if is_url(path))
    }

    pub fn typed<T: ItemName>(&self) -> Result<T> {
        let wanted = std::any::type_name::<T>();
        T::from_key(self).ok_or_else(|| error!(SchemaMismatch, "{self:?} is not a `{wanted}`"))
    }
}

/// A source with its types forgotten.
pub trait Opener: Send + Sync {
    fn name(&self) -> &str {
        self.descriptor().name()
    }

    fn descriptor(&self) -> &Descriptor;
    fn open(&self, key: &ItemKey) -> Result<Box<dyn Reader>>;

    fn derived(&self) -> Option<&super::derived::Derived> {
        None
    }

    /// What the file at `path` was like when it was saved, if this source was loaded with it.
    fn recorded(&self, _path: &Path) -> Option<Recorded> {
        None
    }
}

/// Whether this process has named any item by a URL.
static ANY_URL: AtomicBool = AtomicBool::new(false);

/// Shared by every lazy array that views it, so that its header is parsed once.
#[derive(Clone)]
pub struct Item(Arc<Shared>);

struct Shared {
    /// Never reused, unlike an address, so cached chunks cannot pass to a later item.
    serial: u64,
    source: Arc<dyn Opener>,
    key: ItemKey,
    is_url: bool,
    reader: OnceLock<Box<dyn Reader>>,
}

impl Item {
    pub fn new(source: Arc<dyn Opener>, key: ItemKey) -> Self {
        Self::with_serial(source, key, Self::reserve_serials(1))
    }

    /// The first of `count` serials that no other item has.
    pub fn reserve_serials(count: u64) -> u64 {
        static ITEMS: AtomicU64 = AtomicU64::new(0);
        ITEMS.fetch_add(count, Ordering::Relaxed)
    }

    /// Items with one serial share their cached chunks.
    pub fn with_serial(source: Arc<dyn Opener>, key: ItemKey, serial: u64) -> Self {
        let is_url = key.is_url();
        if is_url {
            ANY_URL.store(true, Ordering::Relaxed);
        }
        Self(Arc::new(Shared { serial, source, key, is_url, reader: OnceLock::new() }))
    }

    /// False while every read of this process is local, so that none pays for looking ahead.
    pub fn any_is_remote() -> bool {
        cfg!(feature = "cloud") && ANY_URL.load(Ordering::Relaxed)
    }

    /// Whether it is an object, or may be made of some, as a tile array is.
    pub fn may_be_remote(&self) -> bool {
        Self::any_is_remote() && (self.0.is_url || !matches!(self.0.key, ItemKey::Path(_)))
    }

    pub fn descriptor(&self) -> &Descriptor {
        self.0.source.descriptor()
    }

    pub fn source(&self) -> &Arc<dyn Opener> {
        &self.0.source
    }

    pub fn key(&self) -> &ItemKey {
        &self.0.key
    }

    pub fn serial(&self) -> u64 {
        self.0.serial
    }

    /// The same for clones of one item, for as long as any of them lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Opens the item if need be. A failure is not remembered, so a mended file reads.
    pub fn reader(&self) -> Result<&dyn Reader> {
        if let Some(reader) = self.0.reader.get() {
            return Ok(&**reader);
        }
        let opened = self.0.source.open(&self.0.key).map_err(|error| self.with_context(error))?;
        opened.info().check().map_err(|error| self.with_context(error))?;
        Ok(&**self.0.reader.get_or_init(|| opened))
    }

    pub fn info(&self) -> Result<&ArrayInfo> {
        self.reader().map(Reader::info)
    }

    /// Its header, if that has been read.
    pub fn opened(&self) -> Option<&ArrayInfo> {
        self.0.reader.get().map(|reader| reader.info())
    }

    /// Fills `out` with a region that is in bounds and not empty.
    pub fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let reader = self.reader()?;
        if self.0.is_url {
            // A failure is met again by the read.
            let mut wanted = Wanted::default();
            _ = reader.want(region, &mut wanted);
            wanted.fetch(&|| false);
        }
        let read = match reader.decode_unit() {
            Some(unit) => self.chunked(reader, unit).read(region, out, context),
            None => match context.step.and_then(|_| Strips::of(self.0.serial, reader, region)) {
                Some(strips) => strips.read(out, context),
                None => context.read_counted(reader, region, out),
            },
        };
        read.map_err(|error| self.with_context(error))
    }

    /// Names each chunk that [`read`](Self::read) would need for `region`.
    pub fn chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        let reader = self.reader()?;
        match reader.decode_unit() {
            Some(unit) => self.chunked(reader, unit).chunks(region, visit),
            None => {
                let strips = Strips::of(self.0.serial, reader, region);
                strips.iter().flat_map(Strips::crossed).for_each(|(strip, _)| visit(strip));
                reader.inner_chunks(region, visit)
            }
        }
    }

    /// Names the files that its header and `region` come from.
    pub fn files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result {
        let region = region.filter(|region| region.iter().all(|run| run.len > 0));
        if let (false, ItemKey::Path(path)) =
            (self.reader()?.inner_files(region, visit)?, self.key())
        {
            visit(path);
        }
        Ok(())
    }

    fn chunked<'a>(&self, reader: &'a dyn Reader, unit: &'a [usize]) -> Chunked<'a> {
        Chunked { item: self.0.serial, reader, unit, reads_parts: reader.reads_parts() }
    }

    /// Names the bytes of objects that [`read`](Self::read) would need for `region`.
    pub fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let is_needed = self.may_be_remote() && region.iter().all(|run| run.len > 0);
        if is_needed { self.reader()?.want(region, wanted) } else { Ok(()) }
    }

    /// Names this item in `error`.
    pub fn with_context(&self, error: Error) -> Error {
        match &self.0.key {
            ItemKey::Path(path) => error.in_file(path),
            _ => error.in_file(self.to_string()),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = self.0.source.name();
        match &self.0.key {
            ItemKey::Path(path) => path.display().fmt(f),
            ItemKey::Text(name) => write!(f, "{source} item {name:?}"),
            ItemKey::Number(number) => write!(f, "{source} item {number}"),
        }
    }
}
