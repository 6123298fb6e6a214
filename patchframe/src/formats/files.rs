//! The typed source over any built-in format.

use super::recipe::{Declared, Recipe};
use super::{Format, OpenOptions};
use crate::array::{AnyArray, Element};
use crate::dims::Dims;
use crate::error::Result;
use crate::source::{
    Buffer, Handle, ItemInfo, Lazy, Loaded, Portable, ReadContext, Reader, Region, Source,
};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Files of the format `F` that hold elements of type `T` along the dimensions `D`.
///
/// Use it through its aliases, such as `GeoTiff<u8>` and `Wav`. A file that names no dimensions
/// takes those of `D`, in order. One that has a suffix of `F` and the content of another format, such
/// as a PNG named `.jpg`, is read by its content.
pub struct Files<F, T, D> {
    options: OpenOptions,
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

    pub(super) fn recipe(&self) -> Recipe {
        let mut recipe = Recipe::new(self.options.clone(), F::NAME, F::OPTIONS);
        recipe.declared = Some(Declared::of::<D>(T::DTYPE));
        recipe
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
        self.recipe().open::<F>(&path)
    }
}

impl<F: Format, T: Element, D: Dims> Serialize for Files<F, T, D> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.recipe().serialize(serializer)
    }
}

impl<'de, F: Format, T: Element, D: Dims> Deserialize<'de> for Files<F, T, D> {
    fn deserialize<I: Deserializer<'de>>(deserializer: I) -> Result<Self, I::Error> {
        let recipe = Recipe::deserialize(deserializer)?;
        let files = Self::with(recipe.options::<F>());
        let own = Declared::of::<D>(T::DTYPE);
        match recipe.declared {
            Some(saved) if (saved.dtype, &saved.dims) != (own.dtype, &own.dims) => {
                let (dtype, dims) = (saved.dtype, saved.dims.join(", "));
                Err(I::Error::custom(format!("the source was saved as {dtype} along ({dims})")))
            }
            _ => Ok(files),
        }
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
