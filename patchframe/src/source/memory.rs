//! Arrays that are already in memory.

use super::{
    AnyLazy, ArrayInfo, Buffer, Descriptor, Item, ItemInfo, ItemKey, Loaded, Opener, Reach,
    ReadContext, Reader, Region, Reopenable, Source,
};
use crate::array::{AnyArray, Element, Run, Target};
use crate::dims::Dims;
use crate::error::{Result, ensure, error};
use crate::util::debug::opaque_debug;
use std::sync::{Arc, LazyLock};

const NAME: &str = "patchframe.memory";

/// Arrays held in memory, numbered from 0 in the order they were added.
///
/// For one array, [`Lazy::from_array`](super::Lazy::from_array) is shorter.
///
/// ```
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
/// use patchframe::source::{Handle, InMemory, ItemInfo};
///
/// let info = ItemInfo::<Time>::new(4).rate(2, Seconds)?;
/// let memory = Handle::new(InMemory::new().with_info(array![5, 6, 7, 8], info)?)?;
/// assert_eq!(memory.item(0_u64).slice(Seconds(1.0)..)?.load()?, array![7, 8]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[must_use]
pub struct InMemory<T, D: Dims>(Vec<Arc<Entry<T, D>>>);
opaque_debug!(InMemory<T, D: Dims>);

impl<T, D: Dims> Clone for InMemory<T, D> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

type Entry<T, D> = (Loaded<T, D>, ItemInfo<D>);

impl<T: Element, D: Dims> InMemory<T, D> {
    /// A source of no arrays.
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds an array.
    pub fn with(mut self, array: Loaded<T, D>) -> Self {
        let info = ItemInfo::new(array.raw_dim());
        self.0.push(Arc::new((array, info)));
        self
    }

    /// Adds an array with its rates and attributes.
    ///
    /// # Errors
    /// If `info` has another shape.
    pub fn with_info(mut self, array: Loaded<T, D>, info: ItemInfo<D>) -> Result<Self> {
        let (found, said) = (array.shape(), info.0.shape());
        ensure!(found == said, Shape, "the array is {found:?}, but its info says {said:?}");
        self.0.push(Arc::new((array, info)));
        Ok(self)
    }

    fn held(&self, item: u64) -> Result<&Entry<T, D>> {
        let held = usize::try_from(item).ok().and_then(|item| self.0.get(item));
        held.map(|held| &**held)
            .ok_or_else(|| error!(MissingRow, "there are only {} arrays", self.0.len()))
    }
}

impl<T: Element, D: Dims> Default for InMemory<T, D> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Element, D: Dims> Source for InMemory<T, D> {
    const NAME: &'static str = NAME;
    const PARTIAL_READ: bool = true;
    const STEPPED_READ: bool = true;
    type Capability = Reopenable;
    type Item = u64;
    type Element = T;
    type Dims = D;

    fn info(&self, item: &u64) -> Result<ItemInfo<D>> {
        Ok(self.held(*item)?.1.clone())
    }

    fn read_full(&self, item: &u64) -> Result<Loaded<T, D>> {
        Ok(self.held(*item)?.0.clone())
    }

    fn read_partial(&self, item: &u64, region: &Region<D>, mut out: Buffer<'_, Self>) -> Result {
        out.assign(&region.of(self.held(*item)?.0.view()));
        Ok(())
    }
}

/// One untyped array, which is its own source and its own reader.
#[derive(Clone)]
struct Single(Arc<(AnyArray, ArrayInfo)>);

impl AnyLazy {
    /// A cell over `array`, whose shape and type `info` gives.
    pub(crate) fn in_memory(array: AnyArray, info: ArrayInfo) -> Self {
        Self::whole(Item::new(Arc::new(Single(Arc::new((array, info)))), ItemKey::Number(0)))
    }
}

impl Opener for Single {
    fn descriptor(&self) -> &Descriptor {
        static SHARED: LazyLock<Descriptor> =
            LazyLock::new(|| Descriptor::new(NAME, Reach::Reopenable, None));
        &SHARED
    }

    fn open(&self, _: &ItemKey) -> Result<Box<dyn Reader>> {
        Ok(Box::new(self.clone()))
    }
}

impl Reader for Single {
    fn info(&self) -> &ArrayInfo {
        &self.0.1
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        out.copy_from(&self.0.0.strided().select(region));
        Ok(())
    }
}
