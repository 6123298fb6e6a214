//! A lazy array whose element type and dimensions are known only at run time.

use super::{
    ArrayInfo, ChunkUse, Descriptor, Item, Lazy, OutOfBounds, Padding, ReadContext, Resolved, view,
};
use crate::array::{AnyArray, DType, Element, Fill, Target, describe_shape};
use crate::dims::{AnyBounds, AnySlice, Axis, Dims, Rate, Span, Unit};
use crate::error::{Result, ensure};
use std::fmt;
use std::ops::Range;

/// A [`Lazy`] of any element type and dimensions. Cheap to clone.
///
/// ```
/// use patchframe::dims::AnySlice;
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// let any = Lazy::<i16, Time>::from_array(array![1, 2, 3]).erase();
/// let tail = any.slice(&AnySlice::new().samples("time", Some(1), None)?)?;
/// assert_eq!(tail.load()?.to_array::<i16>()?, array![2, 3].into_dyn());
/// assert!(any.narrow::<f32, Time>().is_err());
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone)]
pub struct AnyLazy {
    pub(crate) item: Item,
    pub(crate) view: AnySlice,
    pub(crate) padding: Padding,
}

impl AnyLazy {
    pub(crate) fn whole(item: Item) -> Self {
        Self { item, view: AnySlice::new(), padding: Padding::default() }
    }

    /// The header of the whole item, whatever part is in view.
    ///
    /// # Errors
    /// If the item cannot be opened.
    pub fn info(&self) -> Result<&ArrayInfo> {
        self.item.info()
    }

    /// The source that it reads from.
    pub fn source(&self) -> &Descriptor {
        self.item.descriptor()
    }

    /// The shape that [`load`](Self::load) gives.
    ///
    /// # Errors
    /// If the item cannot be opened, or the view does not suit it.
    pub fn shape(&self) -> Result<Vec<usize>> {
        Ok(self.resolve()?.shape.to_vec())
    }

    /// Along each dimension of what is loaded, the part that is data and not padding.
    ///
    /// # Errors
    /// As for [`shape`](Self::shape).
    pub fn real_part(&self) -> Result<Vec<Range<usize>>> {
        Ok(self.resolve()?.real().collect())
    }

    /// The samples in a second of the view, which a step lowers. `None` if the item states no rate.
    ///
    /// # Errors
    /// If the item cannot be opened, or the view does not suit it.
    pub fn sample_rate(&self) -> Result<Option<Rate>> {
        let info = self.info()?;
        let clock = info.scales.iter().find(|(_, scale)| scale.unit == Unit::SECONDS);
        // A view that leaves its item still has a rate.
        let rate = clock.map(|(dim, scale)| {
            Resolved::new(&self.view, OutOfBounds::Pad, info)?.rate(*dim, scale.rate)
        });
        rate.transpose().map_err(|error| self.item.with_context(error))
    }

    /// Reads the part in view.
    ///
    /// # Errors
    /// As for [`shape`](Self::shape), or if the data is damaged.
    pub fn load(&self) -> Result<AnyArray> {
        let resolved = self.resolve()?;
        let array = AnyArray::zeros(&resolved.shape, self.info()?.dtype);
        let mut array = array.map_err(|error| self.item.with_context(error))?;
        self.read_into(&resolved, &mut array.target(), &ReadContext::default())?;
        Ok(array)
    }

    /// Intersects the view with `bounds`, given in the item's coordinates. Opens nothing.
    ///
    /// # Errors
    /// If a range is reversed or not finite, or two slices in one unit, such as seconds, meet and
    /// either has a step.
    pub fn slice(&self, bounds: impl AnyBounds) -> Result<Self> {
        Ok(Self { view: bounds.with_slice(|slice| self.view.clone().cut(slice))?, ..self.uncut() })
    }

    /// Like [`slice`](Self::slice), but counts elements from the start of the view.
    ///
    /// # Errors
    /// If the item cannot be opened, or `bounds` leave the view.
    pub fn slice_relative(&self, bounds: impl AnyBounds) -> Result<Self> {
        bounds.with_slice(|slice| {
            let view = view::cut_relative(&self.view, self.padding.outside, self.info()?, slice);
            Ok(Self { view: view.map_err(|error| self.item.with_context(error))?, ..self.uncut() })
        })
    }

    /// Lets an array be read as it is, although its row has a window that does not cut it.
    #[must_use]
    pub fn uncut(&self) -> Self {
        Self { padding: Padding { awaits_window: false, ..self.padding }, ..self.clone() }
    }

    /// Says what happens if the view leaves the item.
    #[must_use]
    pub fn out_of_bounds(&self, outside: OutOfBounds) -> Self {
        Self { padding: Padding { outside, ..self.padding }, ..self.clone() }
    }

    /// Pads with `value` instead of zero, and reads it in gaps.
    #[must_use]
    pub fn fill(&self, value: impl Into<Fill>) -> Self {
        Self { padding: Padding { fill: Some(value.into()), ..self.padding }, ..self.clone() }
    }

    /// The same lazy array, typed.
    ///
    /// # Errors
    /// If the item cannot be opened, or has another element type or other dimensions.
    pub fn narrow<T: Element, D: Dims>(&self) -> Result<Lazy<T, D>> {
        self.check(T::DTYPE, &D::axes())?;
        Ok(Lazy::assume(self.clone()))
    }

    pub(crate) fn check(&self, dtype: DType, dims: &[Axis]) -> Result {
        self.info()?.check_declared(dtype, dims).map_err(|error| self.item.with_context(error))
    }

    /// Every read of samples begins with this.
    pub(crate) fn check_cut(&self) -> Result {
        ensure!(
            !self.padding.awaits_window,
            Coupling,
            "the row's window does not cut this array, so every window would give the same samples; \
             use the verb `cut`, or give the field `#[patchframe(slice_by = window)]`, or read \
             `.slice(window)` of it. To read it as it is, say `.uncut()` or `#[patchframe(uncut)]`"
        );
        Ok(())
    }

    /// Refuses a window that an earlier slice would shorten, unless the cell clips.
    pub(crate) fn check_covers(&self, window: &AnySlice) -> Result {
        let hiding = view::hiding(&self.view, window, || self.info());
        let Some((axis, cut)) = hiding.map_err(|error| self.item.with_context(error))? else {
            return Ok(());
        };
        ensure!(
            self.padding.outside == OutOfBounds::Clip,
            Coupling,
            "the window {window} leaves {}, to which the array is already sliced; plan the windows \
             on the sliced array, or apply them to one that is not sliced",
            axis.describe(cut)
        );
        Ok(())
    }

    pub(crate) fn resolve(&self) -> Result<Resolved> {
        Resolved::new(&self.view, self.padding.outside, self.info()?)
            .map_err(|error| self.item.with_context(error))
    }

    /// The same cell, with this view of its item.
    pub(crate) fn with_view(&self, view: &Resolved) -> Result<Self> {
        let info = self.info()?;
        let is_cut = |axis: &usize| view.spans[*axis] != Span::new(0, info.shape[*axis] as i64);
        let cuts = || (0..view.spans.len()).filter(is_cut);
        let axes = cuts().map(|axis| Axis::samples(info.dims[axis].clone())).collect();
        let view = AnySlice { axes, spans: cuts().map(|axis| view.spans[axis]).collect() };
        Ok(Self { view, item: self.item.clone(), padding: self.padding })
    }

    pub(crate) fn extent_along(&self, axis: &Axis) -> Result<Span> {
        view::extent(&self.view, self.padding.outside, self.info()?, axis)
            .map_err(|error| self.item.with_context(error))
    }

    /// Writes every element of `out`, which has the item's type and the resolved shape.
    pub(crate) fn read_into(
        &self,
        resolved: &Resolved,
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result {
        let context = self.begin_read(resolved, out, context)?;
        if resolved.region.iter().any(|run| run.len == 0) {
            return Ok(());
        }
        self.item.read(&resolved.region, &mut out.part(resolved.real()), &context)
    }

    /// Writes the padding, and gives the context in which to read the rest.
    pub(super) fn begin_read<'a>(
        &'a self,
        resolved: &Resolved,
        out: &mut Target<'_>,
        context: &ReadContext<'a>,
    ) -> Result<ReadContext<'a>> {
        self.check_cut()?;
        if resolved.is_padded() || self.padding.fill.is_some() {
            let fill = self.padding.fill.unwrap_or(0.into()).encode(out.dtype());
            let fill = fill.map_err(|error| self.item.with_context(error))?;
            if resolved.is_padded() {
                out.fill(&fill);
            }
        }
        Ok(ReadContext { gap_fill: self.padding.fill.as_ref().or(context.gap_fill), ..*context })
    }

    /// Names each chunk that [`read_into`](Self::read_into) would need.
    pub(crate) fn chunks(&self, resolved: &Resolved, visit: &mut dyn FnMut(ChunkUse)) -> Result {
        match resolved.region.iter().any(|run| run.len == 0) {
            true => Ok(()),
            false => self.item.chunks(&resolved.region, visit),
        }
    }
}

impl ArrayInfo {
    /// Refuses an array that is not what a typed cell or source declares.
    pub(crate) fn check_declared(&self, dtype: DType, dims: &[Axis]) -> Result {
        let found = self.dtype;
        ensure!(found == dtype, SchemaMismatch, "the array holds {found}, but {dtype} is declared");
        let declared = || dims.iter().map(|axis| &*axis.dim);
        ensure!(
            self.dims().eq(declared()),
            SchemaMismatch,
            "the array has the dimensions ({}), but ({}) are declared",
            self.dims.join(", "),
            declared().collect::<Vec<_>>().join(", ")
        );
        Ok(())
    }
}

/// The element type and shape, such as `uint8 3×256×256`. It reads a header, and no samples.
impl fmt::Display for AnyLazy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.info(), self.resolve()) {
            (Ok(info), Ok(view)) => write!(f, "{} {}", info.dtype, describe_shape(&view.shape)),
            (Ok(info), Err(_)) => write!(f, "{} (bad slice)", info.dtype),
            (Err(_), _) => f.write_str("(unreadable)"),
        }
    }
}

impl fmt::Debug for AnyLazy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lazy({}[{}])", self.item, self.view)
    }
}
