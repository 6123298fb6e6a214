//! Puts the predictions for windows back together as one array.

use crate::array::{DType, byte_size, describe_shape, zeroed};
use crate::dims::{Axes, Dims, Slice, Span, Within};
use crate::error::{Result, bail, ensure, error};
use crate::source::Loaded;
use hashbrown::HashSet;
use ndarray::{ArrayD, ArrayView, ArrayViewD, ArrayViewMutD, Axis, Dimension, IntoDimension, Zip};
use std::ops::Range;

/// The most elements in a strip that no window covers.
const EMPTY_STRIP_ELEMENTS: usize = 1 << 22;

/// How overlapping predictions combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// Their mean.
    #[default]
    Mean,
    /// The largest.
    Max,
    /// A mean in which each counts less toward its window's borders, which hides the seams.
    Taper,
}

/// The recipe for one whole array with the dimensions `D`, made from predictions for its windows.
///
/// Give it the windows of one array. A prediction has its window's lengths, and the whole length of
/// every other dimension. The padding of a padded window is left out.
///
/// ```
/// use patchframe::loader::{Blend, Stitch};
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// let predictions = [
///     Ok((Slice::new(Time(0)..Time(2))?, array![1.0, 1.0])),
///     Ok((Slice::new(Time(1)..Time(3))?, array![3.0, 3.0])),
/// ];
/// let whole = Stitch::<Time>::new(4).blend(Blend::Mean).fill(0.0).to_array(predictions)?;
/// assert_eq!(whole, array![1.0, 2.0, 3.0, 0.0]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Stitch<D: Dims> {
    shape: D::Rank,
    blend: Blend,
    fill: Option<f32>,
    allows_repeats: bool,
}

impl<D: Dims> Stitch<D> {
    /// An array of this shape. Overlaps take the mean, and windows must cover all of it.
    pub fn new(shape: impl IntoDimension<Dim = D::Rank>) -> Self {
        Self {
            shape: shape.into_dimension(),
            blend: Blend::Mean,
            fill: None,
            allows_repeats: false,
        }
    }

    /// How overlapping predictions combine.
    pub fn blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// The value where no window lies. Without one, such a place is an error.
    pub fn fill(self, fill: f32) -> Self {
        Self { fill: Some(fill), ..self }
    }

    /// Blends several predictions for one window, as from an ensemble. Otherwise a window that comes
    /// twice is an error, since the second is most likely of another array.
    pub fn allow_repeats(self) -> Self {
        Self { allows_repeats: true, ..self }
    }

    /// The whole array in memory. The windows may come in any order.
    ///
    /// # Errors
    /// If an item is one, a window leaves the array or comes twice, a prediction does not have its
    /// shape, or part of the array has neither a window nor a fill.
    pub fn to_array<A: Dims + Within<D>>(
        &self,
        predictions: impl IntoIterator<Item = Result<(Slice<A>, Loaded<f32, D>)>>,
    ) -> Result<Loaded<f32, D>> {
        let mut canvas = Canvas::new::<D, A>(self)?;
        for prediction in predictions {
            let (window, values) = prediction?;
            let place = canvas.place(&window)?;
            canvas.add(&place, values.view().into_dyn())?;
        }
        Ok(canvas.take(self.shape[canvas.lead])?.into_dimensionality()?)
    }

    /// Hands over the array in strips along the windows' first axis, holding only the part that
    /// windows still overlap. They must come in order along that axis, as a plan lists them.
    ///
    /// # Errors
    /// As for [`to_array`](Self::to_array), or if a window is out of order or `sink` fails.
    pub fn for_each_strip<A: Dims + Within<D>>(
        &self,
        predictions: impl IntoIterator<Item = Result<(Slice<A>, Loaded<f32, D>)>>,
        mut sink: impl FnMut(Range<usize>, ArrayView<'_, f32, D::Rank>) -> Result,
    ) -> Result {
        let mut canvas = Canvas::new::<D, A>(self)?;
        let mut flush = |canvas: &mut Canvas, until: usize| -> Result {
            while canvas.start < until {
                let (start, most) =
                    (canvas.start, EMPTY_STRIP_ELEMENTS.div_ceil(canvas.slab().max(1)));
                let strip = canvas.take(until.min(start + most.max(canvas.held())))?;
                sink(start..canvas.start, strip.view().into_dimensionality()?)?;
            }
            Ok(())
        };
        for prediction in predictions {
            let (window, values) = prediction?;
            let place = canvas.place(&window)?;
            let start = place[canvas.lead].real.start;
            let in_order = start >= canvas.start;
            ensure!(
                in_order,
                InvalidArgument,
                "the window {window} is out of order; give those of one array, and do not shuffle"
            );
            flush(&mut canvas, start)?;
            canvas.add(&place, values.view().into_dyn())?;
        }
        let len = self.shape[canvas.lead];
        flush(&mut canvas, len)
    }

    /// Writes the array to an NPY file strip by strip, so it may be larger than memory.
    ///
    /// # Errors
    /// As for [`for_each_strip`](Self::for_each_strip). A failure leaves no file and harms none.
    #[cfg(feature = "npy")]
    pub fn to_npy<A: Dims + Within<D>>(
        &self,
        path: impl AsRef<std::path::Path>,
        predictions: impl IntoIterator<Item = Result<(Slice<A>, Loaded<f32, D>)>>,
    ) -> Result {
        use std::io::{Seek, SeekFrom, Write};
        let (shape, lead) = (self.shape.slice(), Canvas::new::<D, A>(self)?.lead);
        let inner: usize = shape[lead + 1..].iter().product();
        let staged = crate::io::atomic::Staged::seekable(path.as_ref(), |file| {
            let header = crate::formats::npy_header(shape, DType::F32)?;
            file.write_all(&header)?;
            self.for_each_strip(predictions, |range, strip| {
                let bytes: Vec<u8> = strip.iter().flat_map(|value| value.to_le_bytes()).collect();
                for (outer, run) in bytes.chunks((range.len() * inner * 4).max(1)).enumerate() {
                    let element = (outer * shape[lead] + range.start) * inner;
                    file.seek(SeekFrom::Start((header.len() + element * 4) as u64))?;
                    file.write_all(run)?;
                }
                Ok(())
            })
        });
        staged?.commit()
    }
}

/// Where a window lies along one dimension.
struct Place {
    real: Range<usize>,
    /// With its padding.
    len: usize,
    is_windowed: bool,
}

/// The sums and weights from `start` on along the dimension `lead`, which they hold outermost.
struct Canvas {
    shape: Vec<usize>,
    /// The dimension of each of the windows' axes.
    windowed: Vec<usize>,
    lead: usize,
    blend: Blend,
    fill: Option<f32>,
    /// The windows from `start` on, unless they may repeat.
    seen: Option<HashSet<Vec<Span>>>,
    start: usize,
    /// A sum and its weight for each element.
    cells: Vec<[f32; 2]>,
}

impl Canvas {
    fn new<D: Dims, A: Dims>(stitch: &Stitch<D>) -> Result<Self> {
        let (dims, shape) = (D::axes(), stitch.shape.slice().to_vec());
        ensure!(
            stitch.shape.size_checked().is_some(),
            Limit,
            "{} is too large",
            describe_shape(&shape)
        );
        let dim = |axis| dims.iter().position(|dim| dim == axis).expect("`Within` has found it");
        let windowed: Vec<_> = A::axes().iter().map(dim).collect();
        let (lead, blend, fill) = (windowed[0], stitch.blend, stitch.fill);
        let seen = (!stitch.allows_repeats).then(HashSet::new);
        Ok(Self { shape, windowed, lead, blend, fill, seen, start: 0, cells: Vec::new() })
    }

    /// The elements at one position along the leading dimension.
    fn slab(&self) -> usize {
        self.held_shape(1).iter().product()
    }

    fn held(&self) -> usize {
        self.cells.len().checked_div(self.slab()).unwrap_or(0)
    }

    fn held_shape(&self, len: usize) -> Vec<usize> {
        let mut shape = self.shape.clone();
        shape[self.lead] = len;
        shape.swap(0, self.lead);
        shape
    }

    /// The cells up to `end` along the leading dimension, in the array's own order of dimensions.
    fn reach(&mut self, end: usize) -> Result<ArrayViewMutD<'_, [f32; 2]>> {
        let shape = self.held_shape(end - self.start);
        let len = byte_size(&shape, DType::F64)? / 8;
        let reserved = self.cells.try_reserve(len.saturating_sub(self.cells.len()));
        reserved.map_err(|_| {
            error!(Limit, "there is no memory to stitch {}", describe_shape(&shape))
        })?;
        self.cells.resize(self.cells.len().max(len), [0.0; 2]);
        let mut cells = ArrayViewMutD::from_shape(shape, &mut self.cells[..len])?;
        cells.swap_axes(0, self.lead);
        Ok(cells)
    }

    fn place<A: Axes>(&mut self, window: &Slice<A>) -> Result<Vec<Place>> {
        ensure!(
            self.seen.as_mut().is_none_or(|seen| seen.insert(window.0.as_ref().to_vec())),
            InvalidArgument,
            "the window {window} comes twice, as those of several arrays do; `filter` the windows \
             to one source for each result or, to blend repeats of one array, say `allow_repeats`"
        );
        let whole = |&len: &usize| Place { real: 0..len, len, is_windowed: false };
        let mut places: Vec<_> = self.shape.iter().map(whole).collect();
        for (&dim, span) in self.windowed.iter().zip(window.0.as_ref()) {
            ensure!(span.step == 1, InvalidArgument, "the window {window} has a step");
            if span.start < 0 || span.real_stop() > self.shape[dim] as i64 {
                bail!(
                    OutOfBounds,
                    "the window {window} leaves an array of {}",
                    describe_shape(&self.shape)
                );
            }
            let (real, len) =
                (span.start as usize..span.real_stop() as usize, span.stop - span.start);
            places[dim] = Place { real, len: len as usize, is_windowed: true };
        }
        Ok(places)
    }

    fn add(&mut self, places: &[Place], mut values: ArrayViewD<'_, f32>) -> Result {
        let wanted: Vec<_> = places.iter().map(|place| place.len).collect();
        let (found, expected) = (describe_shape(values.shape()), describe_shape(&wanted));
        ensure!(
            found == expected,
            Shape,
            "a prediction of {found} does not fit a window of {expected}"
        );
        values.slice_each_axis_inplace(|axis| (..places[axis.axis.index()].real.len()).into());
        let mut weights = ArrayD::from_elem(values.shape(), 1.0_f32);
        let tapered = places.iter().enumerate().filter(|(_, place)| place.is_windowed);
        for (dim, place) in tapered.filter(|_| self.blend == Blend::Taper) {
            for (at, mut lane) in weights.axis_iter_mut(Axis(dim)).enumerate() {
                // Half a step in from each border, so that no weight is zero.
                lane *=
                    ((at as f32 + 0.5).min((place.len - at) as f32 - 0.5)) * 2.0 / place.len as f32;
            }
        }
        let (blend, lead, start) = (self.blend, self.lead, self.start);
        let mut cells = self.reach(places[lead].real.end)?;
        cells.slice_each_axis_inplace(|axis| {
            let (dim, real) = (axis.axis.index(), &places[axis.axis.index()].real);
            let origin = if dim == lead { start } else { 0 };
            (real.start - origin..real.end - origin).into()
        });
        Zip::from(cells).and(values).and(&weights).for_each(|cell, &value, &weight| {
            *cell = match (blend, *cell) {
                (Blend::Max, [best, seen]) if seen > 0.0 && (best >= value || best.is_nan()) => {
                    *cell
                }
                (Blend::Max, _) => [value, 1.0],
                (_, [sum, weights]) => [sum + value * weight, weights + weight],
            };
        });
        Ok(())
    }

    /// Finishes and forgets everything before `end`.
    fn take(&mut self, end: usize) -> Result<ArrayD<f32>> {
        let (fill, lead, start) = (self.fill, self.lead, self.start);
        let cells = self.reach(end)?;
        let is_bare = |cell: &[f32; 2]| cell[1] <= 0.0;
        if fill.is_none()
            && cells.iter().any(is_bare)
            && let Some((mut at, _)) = cells.indexed_iter().find(|(_, cell)| is_bare(cell))
        {
            at[lead] += start;
            bail!(
                Shape,
                "no window covers the element at {:?}; plan the windows with `Edge::Shift` or \
                 `Edge::Pad`, which reach the far edges, and keep their order, or give such places \
                 a value with `fill`",
                at.slice()
            );
        }
        let fill = fill.unwrap_or_default();
        let mut strip: ArrayD<f32> = zeroed(cells.shape())?;
        strip.zip_mut_with(&cells, |out, &[sum, weight]| {
            *out = if weight > 0.0 { sum / weight } else { fill }
        });
        self.cells.drain(..strip.len());
        self.start = end;
        self.seen.iter_mut().for_each(|seen| seen.retain(|spans| spans[0].start >= end as i64));
        Ok(strip)
    }
}
