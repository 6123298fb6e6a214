//! The tile array, and the cells that read from it.

use super::catalog::Catalog;
use super::grid::{Cell, Division, GridBuilder, Walk};
use super::kind::Kind;
use super::manifest::{Header, Manifest};
use super::read::TileReader;
use super::record::Record;
use super::seen::Seen;
use crate::array::{AnyArray, DType, Element, Fill, Run, Runs, describe_shape, for_each_index};
use crate::dims::Dims;
use crate::error::Result;
use crate::source::{
    AnyLazy, ArrayInfo, Descriptor, Item, ItemKey, Lazy, Opener, ReadContext, Reader,
};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The name of every tile array's [`Descriptor`].
pub const NAME: &str = "tiles";

/// Many files as one lazy array. Cheap to clone.
///
/// A [`Scan`](super::Scan) makes one. Its views, such as [`slice`](Self::slice) and
/// [`concat`](Self::concat), are new tile arrays: they read nothing, and count from zero.
/// [`lazy`](Self::lazy) gives the lazy array that datasets and the loader work on.
///
/// ```
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
/// use patchframe::source::{Handle, InMemory};
/// use patchframe::tiles::{Reduction, Scan};
///
/// let files = InMemory::<i16, Time>::new().with(array![0, 1, 2]).with(array![3, 4, 5]);
/// let archive = Scan::along("time").items(&Handle::new(files)?, [0_u64, 1])?.into_array();
///
/// let cell = archive.lazy::<i16, Time>()?;
/// assert_eq!(cell.slice(Time(2)..Time(5))?.load()?, array![2, 3, 4]);
///
/// let rolled = archive.roll("time", 2)?;
/// assert_eq!(rolled.load()?, array![4_i16, 5, 0, 1, 2, 3].into());
/// assert_eq!(rolled.reduce(Reduction::Sum)?.to_array::<i64>()?[[]], 15);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone)]
pub struct TileArray {
    source: Arc<Tiles>,
    item: Item,
    pub(super) fill: Option<Fill>,
}

struct Tiles {
    manifest: Manifest,
    outline: ArrayInfo,
    /// It holds the whole manifest, so it is made only when it is asked for.
    descriptor: OnceLock<Descriptor>,
}

impl Opener for Tiles {
    fn name(&self) -> &str {
        NAME
    }

    fn descriptor(&self) -> &Descriptor {
        self.descriptor.get_or_init(|| self.manifest.descriptor())
    }

    fn open(&self, _: &ItemKey) -> Result<Box<dyn Reader>> {
        Ok(Box::new(TileReader { info: self.manifest.info()?, manifest: self.manifest.clone() }))
    }
}

impl TileArray {
    pub(super) fn new(manifest: Manifest, fill: Option<Fill>) -> Result<Self> {
        let outline = manifest.outline();
        outline.check()?;
        let key = ItemKey::Text(format!("{} {}", outline.dtype, describe_shape(&outline.shape)));
        let source = Arc::new(Tiles { manifest, outline, descriptor: OnceLock::new() });
        Ok(Self { item: Item::new(Arc::clone(&source) as _, key), source, fill })
    }

    pub(super) fn manifest(&self) -> &Manifest {
        &self.source.manifest
    }

    pub(super) fn outline(&self) -> &ArrayInfo {
        &self.source.outline
    }

    /// One tile in memory, with unnamed dimensions, to join to others. It cannot be saved.
    ///
    /// # Errors
    /// If it has too many dimensions.
    pub fn from_array(array: impl Into<AnyArray>) -> Result<Self> {
        let array = array.into();
        let info = ArrayInfo::unnamed(array.shape(), array.dtype());
        let (header, rank) = (Header::of(&info), info.shape.len());
        let divisions = info.shape.iter().map(|&len| Division::whole(len)).collect();
        let mut grid = GridBuilder::new(divisions, rank)?;
        let steps = (0..rank).map(|dim| Some((dim, 1))).collect();
        let walk = grid.number_of(Walk::Tile { catalog: 0, steps });
        for_each_index(&grid.counts(), |index| {
            grid.push(index, &Cell { walk, file: 0, origin: Default::default() });
            Ok(())
        })?;

        let item = AnyLazy::in_memory(array, info).item;
        let (kind, start) = Kind::of(item.descriptor(), item.info()?, None);
        let (key, seen, flaws) = (item.key().clone(), Seen::default(), Box::default());
        let record = Record { key, kind: 0, len: 0, start, seen, flaws, gap_count: 0 };
        let catalog = Catalog::pack(&[record], vec![kind], vec![Arc::clone(item.source())])?;
        let (grid, catalogs) = (Arc::new(grid.finish()), vec![Arc::new(catalog)]);
        Self::new(Manifest { header, grid, catalogs }, None)
    }

    /// Its length along each dimension.
    pub fn shape(&self) -> &[usize] {
        self.outline().shape()
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.outline().dtype
    }

    /// The names of its dimensions, outermost first.
    pub fn dims(&self) -> impl ExactSizeIterator<Item = &str> {
        self.outline().dims()
    }

    /// How many tiles it has. Gaps are not tiles.
    pub fn tile_count(&self) -> usize {
        self.manifest().grid.layout.tiles
    }

    /// The bytes that it would take in memory, gaps included.
    pub fn volume(&self) -> u64 {
        self.shape().iter().map(|&len| len as u64).product::<u64>() * self.dtype().size() as u64
    }

    /// Its rates, start time, place, gaps and overlaps, and the attributes that all its files share.
    ///
    /// # Errors
    /// If its saved manifest is damaged.
    pub fn info(&self) -> Result<&ArrayInfo> {
        self.item.info()
    }

    /// Reads `value` in gaps, which are otherwise an error. Views and lazy arrays keep it; saving
    /// does not.
    #[must_use]
    pub fn fill(&self, value: impl Into<Fill>) -> Self {
        Self { fill: Some(value.into()), ..self.clone() }
    }

    /// The whole array as a lazy array. If it names no dimensions, it takes those of `D`, in order.
    ///
    /// # Errors
    /// If it has another element type or other dimensions.
    pub fn lazy<T: Element, D: Dims>(&self) -> Result<Lazy<T, D>> {
        let axes = D::axes();
        match !self.outline().named && axes.len() == self.shape().len() {
            true => self.with_dims(axes.iter().map(|axis| &axis.dim))?.erase().narrow(),
            false => self.erase().narrow(),
        }
    }

    /// The whole array as a lazy array whose element type and dimensions are known only at run
    /// time.
    pub fn erase(&self) -> AnyLazy {
        let cell = AnyLazy::whole(self.item.clone());
        self.fill.map_or_else(|| cell.clone(), |fill| cell.fill(fill))
    }

    /// Reads the whole array. Slice it first to read a part.
    ///
    /// # Errors
    /// If it is too large, has a gap and no [`fill`](Self::fill), or a file is gone, changed or
    /// damaged.
    pub fn load(&self) -> Result<AnyArray> {
        self.read(&self.shape().iter().map(|&len| Run::whole(len)).collect::<Runs>())
    }

    pub(super) fn read(&self, region: &[Run]) -> Result<AnyArray> {
        let shape: Vec<_> = region.iter().map(|run| run.len).collect();
        let mut array = AnyArray::zeros(&shape, self.dtype())?;
        let context = ReadContext { gap_fill: self.fill.as_ref(), ..ReadContext::default() };
        self.manifest().read(region, &mut array.target(), &context)?;
        Ok(array)
    }
}

/// Such as `int16 400000×500 (time, distance), 381.47 MiB in 200 tiles`.
impl fmt::Display for TileArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dtype, shape) = (self.dtype(), describe_shape(self.shape()));
        let (dims, volume) =
            (self.outline().dims.join(", "), indicatif::BinaryBytes(self.volume()));
        let (tiles, plural) = (self.tile_count(), if self.tile_count() == 1 { "" } else { "s" });
        write!(f, "{dtype} {shape} ({dims}), {volume} in {tiles} tile{plural}")
    }
}

impl fmt::Debug for TileArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TileArray({self})")
    }
}
