//! Arrays that say in their type that they hold classes.

use super::{AnyLazy, Lazy, Padding, Role};
use crate::array::Element;
use crate::dims::{Bounds, Dims, Within};
use crate::error::Result;
use std::fmt;
use std::ops::Deref;

/// A [`Lazy`] array of classes, such as a mask. It is never interpolated, normalised or jittered.
///
/// It is a field's type like any other, and reads and batches as its `Lazy` does.
///
/// ```
/// use patchframe::Classes;
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// let mask: Classes<u8, (Y, X)> = Lazy::from_array(array![[0, 255], [255, 0]]).classes();
/// assert_eq!(mask.remap([(255, 1)])?.load()?, array![[0, 1], [1, 0]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub struct Classes<T: Element, D: Dims>(Lazy<T, D>);

impl<T: Element, D: Dims> Classes<T, D> {
    /// See [`Lazy::slice`].
    ///
    /// # Errors
    /// As there.
    pub fn slice(&self, bounds: impl Bounds<Axes: Within<D>>) -> Result<Self> {
        self.0.slice(bounds).map(Self)
    }

    /// See [`Lazy::slice_relative`].
    ///
    /// # Errors
    /// As there.
    pub fn slice_relative(&self, bounds: impl Bounds<Axes: Within<D>>) -> Result<Self> {
        self.0.slice_relative(bounds).map(Self)
    }
}

impl<T: Element, D: Dims> Deref for Classes<T, D> {
    type Target = Lazy<T, D>;

    fn deref(&self) -> &Lazy<T, D> {
        &self.0
    }
}

impl<T: Element, D: Dims> Clone for Classes<T, D> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Element, D: Dims> fmt::Debug for Classes<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Classes").field(&self.0).finish()
    }
}

impl<T: Element, D: Dims> Lazy<T, D> {
    /// Declares its values to be classes, as those of a mask are.
    pub fn classes(&self) -> Classes<T, D> {
        Classes(Self::assume(self.0.classes()))
    }

    /// Declares its values to be quantities, which may be interpolated. Floats are so unless they
    /// were converted from integers, and so is what `rgb`, `scaled` or `normalize` gives.
    #[must_use]
    pub fn quantities(&self) -> Self {
        Self::assume(self.0.quantities())
    }
}

impl AnyLazy {
    /// See [`Lazy::classes`].
    #[must_use]
    pub fn classes(&self) -> Self {
        Self { padding: Padding { role: Role::Classes, ..self.padding }, ..self.clone() }
    }

    /// See [`Lazy::quantities`].
    #[must_use]
    pub fn quantities(&self) -> Self {
        Self { padding: Padding { role: Role::Quantities, ..self.padding }, ..self.clone() }
    }

    /// Refuses to mix two arrays whose stored values stand for true ones in different ways.
    pub(crate) fn check_alike(&self, other: &Self) -> Result {
        let is_plain = |cell: &Self| Ok(cell.info()?.meaning().coding == Default::default());
        let are_plain: [Result<bool>; 2] = [self, other].map(is_plain);
        if are_plain.into_iter().all(|plain| plain.unwrap_or(false)) {
            return Ok(());
        }
        let unlike = self.view_info()?.check_alike(&other.view_info()?);
        unlike.map_err(|error| error.about(format_args!("{} and {}", other.item, self.item)))
    }
}
