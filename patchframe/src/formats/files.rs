//! The typed source over any built-in format.

use super::{Format, OpenOptions};
use crate::array::{AnyArray, Element, Run, Target};
use crate::dims::Dims;
use crate::error::Result;
use crate::source::{
    ArrayInfo, Buffer, ChunkUse, Handle, ItemInfo, Lazy, Loaded, Portable, ReadContext, Reader,
    Region, Source,
};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Files of the format `F` that hold elements of type `T` along the dimensions `D`.
///
/// Use it through its aliases, such as `GeoTiff<u8>` and `Wav`. A file that names no dimensions
/// takes those of `D`, in order.
#[derive(Serialize, Deserialize)]
#[serde(bound = "", transparent)]
pub struct Files<F, T, D> {
    options: OpenOptions,
    #[serde(skip)]
    types: PhantomData<fn(F, T, D)>,
}

impl<F: Format, T: Element, D: Dims> Files<F, T, D> {
    /// Opens each file with these options.
    pub fn with(options: OpenOptions) -> Self {
        Self { options, types: PhantomData }
    }

    /// The array in one file. Reads its header only.
    ///
    /// # Errors
    /// If the file cannot be opened, or has another element type or other dimensions.
    pub fn open(path: impl AsRef<Path>) -> Result<Lazy<T, D>> {
        Self::default().cell(path.as_ref())
    }

    fn cell(&self, path: &Path) -> Result<Lazy<T, D>> {
        let cell = Handle::new(self.clone())?.item(path);
        cell.info()?;
        Ok(cell)
    }
}

impl<F: Format, T: Element, D: Dims> Source for Files<F, T, D> {
    const NAME: &'static str = F::NAME;
    const PARTIAL_READ: bool = true;
    const STEPPED_READ: bool = true;
    type Capability = Portable;
    type Item = PathBuf;
    type Element = T;
    type Dims = D;

    fn info(&self, path: &PathBuf) -> Result<ItemInfo<D>> {
        Ok(ItemInfo(self.cell(path)?.info()?.clone(), PhantomData))
    }

    fn read_full(&self, path: &PathBuf) -> Result<Loaded<T, D>> {
        self.cell(path)?.load()
    }

    fn read_partial(&self, path: &PathBuf, at: &Region<D>, mut out: Buffer<'_, Self>) -> Result {
        let mut part = AnyArray::zeros(out.shape(), T::DTYPE)?;
        self.cell(path)?.0.item.read(&at.0, &mut part.target(), &ReadContext::default())?;
        out.assign(&part.to_array::<T>()?);
        Ok(())
    }

    fn reader(self: Arc<Self>, path: PathBuf) -> Result<Box<dyn Reader>> {
        let (mut reader, dims) = (F::open(&path, &self.options)?, D::axes());
        let found = reader.info();
        if !found.named && found.dims.len() == dims.len() {
            let dims = dims.iter().map(|axis| axis.dim.clone()).collect();
            reader = Box::new(Renamed(ArrayInfo { dims, named: true, ..found.clone() }, reader));
        }
        reader.info().check_declared(T::DTYPE, &dims)?;
        Ok(reader)
    }
}

/// A reader under other names for its dimensions.
struct Renamed(ArrayInfo, Box<dyn Reader>);

impl Reader for Renamed {
    fn info(&self) -> &ArrayInfo {
        &self.0
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.1.decode_unit()
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.1.inner_chunks(region, visit)
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.1.read(region, out, context)
    }
}

impl<F: Format, T: Element, D: Dims> Default for Files<F, T, D> {
    fn default() -> Self {
        Self::with(OpenOptions::new())
    }
}

impl<F, T, D> Clone for Files<F, T, D> {
    fn clone(&self) -> Self {
        Self { options: self.options.clone(), types: PhantomData }
    }
}

impl<F: Format, T, D> std::fmt::Debug for Files<F, T, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple(F::NAME).field(&self.options).finish()
    }
}
