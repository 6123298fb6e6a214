//! Slices and lazy arrays as fields.

use super::value::{SavedOnly, Storable, for_each_row, present};
use super::{ArrayType, Column, Kind, Present, Required, Value};
use crate::array::{AnyArray, Element};
use crate::batch::Stacker;
use crate::column::{Arrays, Data, Slices};
use crate::dims::{AnySlice, Axes, Dims, Slice};
use crate::error::Result;
use crate::source::{AnyLazy, Classes, Lazy, Loaded, Stacked};
use crate::util::sealed::Sealed;

/// A [`Slice`] of any axes. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Slice`")]
pub trait SliceValue: Sealed + Present {
    /// The axes spanned.
    type Axes: Axes;
}

impl<A: Axes> SliceValue for Slice<A> {
    type Axes = A;
}

present!([A: Axes] Slice<A> => Vec<Self> {
    fn kind() -> Kind {
        Kind::Slice(A::axes().into())
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let (values, axes): (Vec<_>, _) = (values.collect(), A::axes());
        let along = |at| values.iter().map(|slice| slice.map_or(A::WHOLE, |s| s.0).as_ref()[at]).collect();
        let spans = (0..axes.len()).map(along).collect();
        let validity = Some(values.iter().map(Option::is_some).collect());
        Ok(Slices { axes: axes.into(), spans, validity, len: values.len() }.into())
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        let mut spans = A::WHOLE;
        for (span, stored) in spans.as_mut().iter_mut().zip(&column.as_slices()?.spans) {
            *span = stored.get(row);
        }
        Ok(Self(spans, ()))
    }
});

present!([] AnySlice => Vec<Self> {
    fn kind() -> Kind {
        Kind::Slice(Default::default())
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let values: Vec<_> = values.collect();
        Ok(Slices::collect(Vec::new(), &values.iter().map(Option::as_ref).collect::<Vec<_>>()).into())
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        Ok(column.as_slices()?.get(row))
    }
});

/// A [`Lazy`] of any element and dimensions. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Lazy` array")]
pub trait ArrayValue: Sealed + Present {
    /// Its element.
    type Element: Element;
    /// Its dimensions.
    type Dims: Dims;
}

macro_rules! typed_arrays {
    ($($array:ident: $holds_classes:literal, $from_lazy:expr;)*) => {$(
        impl<T: Element, D: Dims> Sealed for $array<T, D> {}
        impl<T: Element, D: Dims> ArrayValue for $array<T, D> {
            type Element = T;
            type Dims = D;
        }

        impl<T: Element, D: Dims> Storable for $array<T, D> {}
        impl<T: Element, D: Dims> Present for $array<T, D> {}
        impl<T: Element, D: Dims> Value for $array<T, D> {
            type Present = Self;
            type Null = Required;
            type Loaded = Loaded<T, D>;
            type Batch = Stacked<T, D>;
            type Place = SavedOnly;

            fn kind() -> Kind {
                let (dtype, dims) = (T::DTYPE, D::axes().into());
                Kind::Array(Some(ArrayType { dtype, dims, holds_classes: $holds_classes }))
            }

            fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
                let column = AnyLazy::collect(values.map(|value| value.map(|lazy| lazy.erase())))?;
                Ok(Column { kind: Self::kind(), ..column })
            }

            fn read(column: &Column, row: usize) -> Result<Self> {
                AnyLazy::read(column, row).map(Lazy::<T, D>::assume).map($from_lazy)
            }

            fn load(column: &Column, row: usize) -> Result<Loaded<T, D>> {
                Lazy::<T, D>::read(column, row)?.load()
            }

            fn stack(column: &Column, stacker: &mut Stacker) -> Result<Stacked<T, D>> {
                let cells: Vec<_> = for_each_row(column, |row| AnyLazy::read(column, row))?;
                Ok(stacker.stack::<T>(&cells, &D::axes(), None)?.0.into_dimensionality()?)
            }

            fn load_listed(column: &Column, row: usize, stacker: &mut Stacker) -> Result<Loaded<T, D>> {
                let cell = AnyLazy::read(column, row)?;
                Ok(stacker.load::<T>(&cell, &D::axes())?.into_dimensionality()?)
            }
        }
    )*};
}
typed_arrays! {
    Lazy: false, |lazy| lazy;
    Classes: true, |lazy| lazy.classes();
}

impl Storable for AnyLazy {}
impl Present for AnyLazy {}
impl Value for AnyLazy {
    type Present = Self;
    type Null = Required;
    type Loaded = AnyArray;
    type Batch = Vec<AnyArray>;
    type Place = SavedOnly;

    fn kind() -> Kind {
        Kind::Array(None)
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let arrays = Arrays::collect(&values.collect::<Vec<_>>());
        Ok(Column { kind: Self::kind(), data: Data::Arrays(arrays) })
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        column.cell(row).map_or_else(|| column.mismatch("an array"), Ok)
    }

    fn load(column: &Column, row: usize) -> Result<AnyArray> {
        Self::read(column, row)?.load()
    }

    fn stack(column: &Column, stacker: &mut Stacker) -> Result<Vec<AnyArray>> {
        for_each_row(column, |row| stacker.load_any(&Self::read(column, row)?))
    }

    fn load_listed(column: &Column, row: usize, stacker: &mut Stacker) -> Result<AnyArray> {
        stacker.load_any(&Self::read(column, row)?)
    }
}

/// An array that your code is given as it is, to look at its header or to apply steps to it.
/// [`Expr::unread`](crate::Expr::unread) gives one.
#[derive(Clone, Debug)]
pub struct Unread(pub AnyLazy);

present!([] Unread => Vec<Self> {
    fn kind() -> Kind {
        AnyLazy::kind()
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        AnyLazy::collect(values.map(|value| value.map(|unread| unread.0)))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        AnyLazy::read(column, row).map(Self)
    }
});
