//! What a step reads and what it writes.

use super::LazyArray;
use crate::array::{DType, Element};
use crate::dims::Dims;
use crate::error::{Result, ensure, error};
use crate::schema::ArrayValue;
use crate::source::derived::{InputBlock, OutputBlock};
use crate::source::validity::flags;
use crate::source::{AnyLazy, ArrayInfo};
use bytemuck::checked::{cast_slice, cast_slice_mut};
use ndarray::{ArrayView, ArrayViewD, ArrayViewMut, ArrayViewMutD};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

const CHECKED: &str = "its type was checked when the array was opened";

type Rank<A> = <<A as ArrayValue>::Dims as Dims>::Rank;

/// The part of its input that [`Transform::run`](super::Transform::run) needs, in memory.
pub struct Input<'a, A>(pub(crate) &'a [InputBlock<'a>], pub(crate) PhantomData<fn() -> A>);

/// The part of its result that [`Transform::run`](super::Transform::run) is to write. It is often
/// a slot of the batch.
pub struct Output<'a, A>(pub(crate) OutputBlock<'a>, pub(crate) PhantomData<fn() -> A>);

fn check_type<T: Element>(dtype: DType) -> Result {
    ensure!(dtype == T::DTYPE, SchemaMismatch, "the array holds {dtype}, not {}", T::DTYPE);
    Ok(())
}

impl<'a, A> Input<'a, A> {
    fn part<B>(&self, at: usize) -> Input<'a, B> {
        Input(&self.0[at..=at], PhantomData)
    }
}

impl<'a, A: LazyArray> Input<'a, A> {
    /// The header of all that the step could have asked for.
    pub fn info(&self) -> &'a ArrayInfo {
        self.0[0].info
    }

    /// Where this part lies in that, along one dimension.
    ///
    /// # Errors
    /// If there is no such dimension.
    pub fn range(&self, dim: &str) -> Result<Range<usize>> {
        Ok(self.0[0].area[self.info().dim(dim)?].bounds())
    }

    /// Which of its elements are valid, unless all are.
    pub fn valid(&self) -> Option<ArrayViewD<'a, bool>> {
        let valid = self.0[0].valid.as_ref()?;
        ArrayView::from_shape(valid.shape(), cast_slice(valid.bytes())).ok()
    }

    /// All that the step could have asked for, unread.
    pub fn whole(&self) -> A {
        A::of_cell(self.0[0].cell.clone())
    }

    fn view<T: Element>(&self) -> Result<ArrayViewD<'a, T>> {
        let values = &self.0[0].values;
        check_type::<T>(values.dtype())?;
        Ok(ArrayView::from_shape(values.shape(), cast_slice(values.bytes()))?)
    }
}

impl<'a, A: LazyArray + ArrayValue> Input<'a, A> {
    /// Its elements.
    pub fn values(&self) -> ArrayView<'a, A::Element, Rank<A>> {
        self.view().ok().and_then(|view| view.into_dimensionality().ok()).expect(CHECKED)
    }
}

impl<'a> Input<'a, AnyLazy> {
    /// Its elements.
    ///
    /// # Errors
    /// If they are not of type `T`.
    pub fn values_as<T: Element>(&self) -> Result<ArrayViewD<'a, T>> {
        self.view()
    }
}

impl<T: Element> Input<'_, T> {
    /// The number, which may differ from row to row.
    pub fn number(&self) -> T {
        cast_slice(self.0[0].values.bytes())[0]
    }
}

impl<'a, A, B> Input<'a, (A, B)> {
    /// Each of the two.
    pub fn split(&self) -> (Input<'a, A>, Input<'a, B>) {
        (self.part(0), self.part(1))
    }
}

impl<'a, A, B, C> Input<'a, (A, B, C)> {
    /// Each of the three.
    pub fn split(&self) -> (Input<'a, A>, Input<'a, B>, Input<'a, C>) {
        (self.part(0), self.part(1), self.part(2))
    }
}

impl<'a, A> Input<'a, Vec<A>> {
    /// Each of them.
    pub fn split(&self) -> Vec<Input<'a, A>> {
        (0..self.0.len()).map(|at| self.part(at)).collect()
    }
}

impl<'a, A> Output<'a, A> {
    /// The header of the whole result.
    pub fn info(&self) -> &'a ArrayInfo {
        self.0.info
    }

    /// Where this part lies in that, along one dimension.
    ///
    /// # Errors
    /// If there is no such dimension.
    pub fn range(&self, dim: &str) -> Result<Range<usize>> {
        Ok(self.0.area[self.info().dim(dim)?].bounds())
    }

    /// Says which elements are valid. All are, at first.
    ///
    /// If this is never called, an element is valid where the inputs' elements in its place are. A
    /// step that moves elements must move their validity here.
    ///
    /// # Errors
    /// If there is no memory for it.
    pub fn valid(&mut self) -> Result<ArrayViewMutD<'_, bool>> {
        let valid = flags(self.0.valid.get_or_insert(None), &self.0.shape)?;
        Ok(ArrayViewMut::from_shape(&self.0.shape[..], cast_slice_mut(valid.bytes_mut()))?)
    }

    /// What `work` gives, worked out once for all parts of this array, such as the peak of its
    /// [`whole`](Input::whole) input.
    ///
    /// # Errors
    /// If `work` fails, or gave another type for an earlier part.
    pub fn once<T: Send + Sync + 'static>(
        &self,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<&'a T> {
        let kept = self.0.kept;
        if kept.get().is_none() {
            _ = kept.set(Box::new(work()?));
        }
        let kept = kept.get().and_then(|kept| kept.downcast_ref());
        kept.ok_or_else(|| error!(InvalidArgument, "`once` keeps one value for each array"))
    }

    fn view<T: Element>(&mut self) -> Result<ArrayViewMutD<'_, T>> {
        check_type::<T>(self.0.dtype())?;
        Ok(ArrayViewMut::from_shape(&self.0.shape[..], cast_slice_mut(self.0.bytes))?)
    }
}

impl<A: ArrayValue> Output<'_, A> {
    /// Its elements, which hold anything at first.
    pub fn values(&mut self) -> ArrayViewMut<'_, A::Element, Rank<A>> {
        self.view().ok().and_then(|view| view.into_dimensionality().ok()).expect(CHECKED)
    }
}

impl Output<'_, AnyLazy> {
    /// Its elements, which hold anything at first.
    ///
    /// # Errors
    /// If they are not of type `T`.
    pub fn values_as<T: Element>(&mut self) -> Result<ArrayViewMutD<'_, T>> {
        self.view()
    }
}

impl<A> fmt::Debug for Input<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|block| &*block.values)).finish()
    }
}

impl<A> fmt::Debug for Output<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Output").field(&self.0.area).finish()
    }
}
