//! Shapes as a mask on a raster's grid.

mod scan;
mod step;
mod stored;

use super::Shape;
use super::shape::Index;
use crate::error::{Result, ensure};
use crate::expr::{Selection, lit};
use crate::schema::{ListItem, Number, Unread};
use crate::transform::{Has, Holder, LazyArray, Steps};
use crate::{Classes, Cols, Dataset, Expr, Function, Registry, Schema, Value, X, Y};
use ndarray::Array1;
use std::sync::Arc;
use step::Rasterize;

/// An integer that a mask can hold. Sealed.
pub trait ClassNumber:
    Number + ListItem + Value<Loaded = Self> + Into<i128> + TryFrom<i128>
{
    /// What saved files call the step and the function that draw such a mask.
    #[doc(hidden)]
    const NAME: &'static str;
}

macro_rules! class_numbers {
    ($($ty:ident)*) => {
        $(impl ClassNumber for $ty {
            const NAME: &'static str = concat!("patchframe.rasterize_", stringify!($ty));
        })*

        pub fn register(registry: Registry) -> Registry {
            registry$(.transform::<Rasterize<$ty>>().function(of_attached::<$ty>()))*
        }
    };
}
class_numbers!(u8 u16 u32 u64 i8 i16 i32 i64);

/// Shapes with a class each, indexed so that a window costs only those that it touches. Cheap to clone.
///
/// A polygon marks the pixels whose centres it holds, a line one pixel at each step along it, and a
/// point its pixel. Where shapes overlap, the later row wins. The [module](super) has an example.
#[derive(Clone)]
pub struct Layer<T> {
    index: Arc<Index>,
    classes: Arc<[T]>,
    background: T,
    is_everywhere: bool,
}

impl<T: ClassNumber> Layer<T> {
    /// `shape` gives each row's shape and its class: an integer, an enum, `lit(1_u8)` for all, or
    /// `row_number()` to tell instances apart. A null shape marks nothing.
    ///
    /// # Errors
    /// If a shape's class is the `background`, so that it would not show.
    pub fn new<S: Schema, V: Value<Batch = Array1<T>>, P: Value<Present = Shape>>(
        shapes: &Dataset<S>,
        shape: impl FnOnce(Cols<S>) -> (Expr<P>, Expr<V>) + Send,
        background: T,
    ) -> Result<Self> {
        let (stored, classes) = shapes.column(|c| {
            let (shape, class) = shape(c);
            (shape.optional(), class)
        })?;
        Self::of(stored, classes.to_vec(), background)
    }

    fn of(shapes: Vec<Option<Shape>>, classes: Vec<T>, background: T) -> Result<Self> {
        let hidden = shapes
            .iter()
            .zip(&classes)
            .position(|(shape, class)| shape.is_some() && *class == background);
        ensure!(
            hidden.is_none(),
            InvalidArgument,
            "shape {} has the class {background:?}, as the background does; give the background a number that no class has",
            hidden.unwrap_or(0) + 1
        );
        Ok(Self {
            index: Index::new(shapes).into(),
            classes: classes.into(),
            background,
            is_everywhere: false,
        })
    }

    /// Takes all ground for labelled, so that a raster far from every shape is all background.
    /// Otherwise one that lies wholly outside the box around the shapes is an error.
    #[must_use]
    pub fn everywhere(self) -> Self {
        Self { is_everywhere: true, ..self }
    }

    /// A lazy mask that lies where `raster` does, which is an array or an expression and is not read.
    /// Its padding is background.
    pub fn rasterize_like<H: Holder<Array: Has<(Y, X)>>>(
        &self,
        raster: H,
    ) -> H::With<Classes<T, (Y, X)>> {
        raster.step(Rasterize(self.clone()))
    }
}

impl<T> std::fmt::Debug for Layer<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Layer").field("shapes", &self.classes.len()).finish_non_exhaustive()
    }
}

type Attached<T> = (Vec<Option<Shape>>, Vec<T>, T, Unread);

fn of_attached<T: ClassNumber>() -> Function<Attached<T>, Classes<T, (Y, X)>> {
    Function::fallible(T::NAME, |(shapes, classes, background, raster): Attached<T>| {
        let layer = Layer::of(shapes, classes, background)?;
        let is_everywhere = layer.index.groups.is_empty();
        Layer { is_everywhere, ..layer }.rasterize_like(raster.0)
    })
}

/// Masks from the shapes that [`attach`](Dataset::attach) has given each row.
pub trait AttachedShapes<R: Schema> {
    /// As [`Layer::rasterize_like`], with a layer of the row's own shapes. With none, all is background.
    ///
    /// ```
    /// use patchframe::formats::Raster;
    /// use patchframe::geo::geometry::Rect;
    /// use patchframe::geo::{Crs, Shape};
    /// use patchframe::ndarray::{Array3, array};
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Photo { id: u8, data: Raster<u8> }
    /// #[derive(Schema)]
    /// struct Label { photo: u8, shape: Shape, class: u8 }
    ///
    /// let shape = Shape::new(Rect::new((1.0, 0.0), (3.0, 1.0)), &Crs::pixels())?;
    /// let labels = Dataset::from_rows([Label { photo: 0, shape, class: 5 }])?;
    /// let photos = Dataset::from_rows([Photo { id: 0, data: Raster::from_array(Array3::zeros((3, 2, 3))) }])?;
    /// let masks = photos
    ///     .attach(&labels, |photo, label| photo.id.eq(label.photo))?
    ///     .column(|c| c.attached.rasterize_like(c.data, |it| (it.shape, it.class), 0))?;
    /// assert_eq!(masks, array![[[0, 5, 5], [0, 0, 0]]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn rasterize_like<A: LazyArray + Has<(Y, X)>, P: Value<Present = Shape>, T: ClassNumber>(
        self,
        raster: Expr<A>,
        shape: impl Fn(Cols<R>) -> (Expr<P>, Expr<T>) + Sync,
        background: T,
    ) -> Expr<Classes<T, (Y, X)>>;
}

impl<R: Schema> AttachedShapes<R> for Expr<Dataset<R>> {
    fn rasterize_like<A: LazyArray + Has<(Y, X)>, P: Value<Present = Shape>, T: ClassNumber>(
        self,
        raster: Expr<A>,
        shape: impl Fn(Cols<R>) -> (Expr<P>, Expr<T>) + Sync,
        background: T,
    ) -> Expr<Classes<T, (Y, X)>> {
        let (shapes, classes) = (self.list(|c| shape(c).0.optional()), self.list(|c| shape(c).1));
        (shapes, classes, lit::<T, _>(background), raster.unread()).call(of_attached())
    }
}
