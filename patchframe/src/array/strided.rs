//! Boxes of elements in byte buffers, and the copy from one to another.

use super::vector::{self, Interleaved};
use super::{DType, Run, Runs, Shape};
use crate::error::Result;
use std::ops::Range;

fn c_order_strides(shape: &[usize], dtype: DType) -> Shape {
    let mut strides = Shape::from(shape);
    let mut stride = dtype.size();
    for slot in strides.iter_mut().rev() {
        (*slot, stride) = (stride, stride * *slot);
    }
    strides
}

/// Elements to read, in any memory order, alignment and byte order.
#[derive(Clone)]
pub struct Strided<'a> {
    /// Begins at the first element.
    pub bytes: &'a [u8],
    /// In bytes.
    pub strides: Shape,
    /// Whether the byte order is the opposite of this machine's.
    pub swapped: bool,
}

impl<'a> Strided<'a> {
    pub fn c_order(bytes: &'a [u8], shape: &[usize], dtype: DType) -> Self {
        Self { bytes, strides: c_order_strides(shape, dtype), swapped: false }
    }

    /// The part that a non-empty `region` selects.
    pub fn select(&self, region: &[Run]) -> Self {
        let along = || region.iter().zip(&self.strides);
        let offset: usize = along().map(|(run, stride)| run.start * stride).sum();
        // The step of a single element may be any size, and is never taken.
        let strides = along().map(|(run, stride)| stride.saturating_mul(run.step)).collect();
        Self { bytes: &self.bytes[offset..], strides, swapped: self.swapped }
    }
}

/// Memory to fill: a box inside an aligned C-order array of native byte order, often one slot of
/// a batch. Its last dimension is contiguous; the others may have gaps that must stay untouched.
pub struct Target<'a> {
    bytes: &'a mut [u8],
    shape: Shape,
    strides: Shape,
    dtype: DType,
}

impl<'a> Target<'a> {
    /// A whole array.
    pub fn new(bytes: &'a mut [u8], shape: &[usize], dtype: DType) -> Self {
        debug_assert_eq!(bytes.len(), shape.iter().product::<usize>() * dtype.size());
        Self { bytes, shape: shape.into(), strides: c_order_strides(shape, dtype), dtype }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The bytes in its elements, without the gaps.
    pub fn byte_len(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.size()
    }

    /// The bytes from the first element to the last, and the strides in bytes.
    pub fn raw(&mut self) -> (&mut [u8], &[usize]) {
        (self.bytes, &self.strides)
    }

    /// All the bytes, if there are no gaps between them.
    pub fn contiguous(&mut self) -> Option<&mut [u8]> {
        (self.bytes.len() == self.byte_len()).then_some(self.bytes)
    }

    /// A non-empty box inside this one.
    pub fn part(&mut self, ranges: impl IntoIterator<Item = Range<usize>>) -> Target<'_> {
        let (mut first, mut last, mut shape) = (0, 0, Shape::new());
        for (range, stride) in ranges.into_iter().zip(&self.strides) {
            first += range.start * stride;
            last += (range.end - 1) * stride;
            shape.push(range.len());
        }
        debug_assert_eq!(shape.len(), self.shape.len());
        let bytes = &mut self.bytes[first..last + self.dtype.size()];
        Target { bytes, shape, strides: self.strides.clone(), dtype: self.dtype }
    }

    /// A non-empty range of one dimension, and all of the others.
    pub fn part_along(&mut self, axis: usize, range: Range<usize>) -> Target<'_> {
        let shape = self.shape.clone();
        self.part((0..shape.len()).map(|at| if at == axis { range.clone() } else { 0..shape[at] }))
    }

    /// The same memory, under a new first dimension of length one.
    #[cfg(feature = "hdf5")]
    pub fn stacked(&mut self) -> Target<'_> {
        let (mut shape, mut strides) = (self.shape.clone(), self.strides.clone());
        shape.insert(0, 1);
        strides.insert(0, self.bytes.len());
        Target { bytes: self.bytes, shape, strides, dtype: self.dtype }
    }

    /// The same memory along these of its dimensions, where `None` is a new one of length one.
    /// Those left out have a length of one, and the last stays last.
    #[cfg(any(feature = "tiff", feature = "zarr"))]
    pub fn along(&mut self, axes: impl IntoIterator<Item = Option<usize>>) -> Target<'_> {
        let of = |axis: Option<usize>| {
            axis.map_or((1, self.bytes.len()), |axis| (self.shape[axis], self.strides[axis]))
        };
        let (shape, strides) = axes.into_iter().map(of).unzip();
        Target { bytes: self.bytes, shape, strides, dtype: self.dtype }
    }

    /// Splits `region`, which this target is for, in two along `axis`, and reads each half.
    pub fn in_halves(
        &mut self,
        region: &[Run],
        axis: usize,
        mut read: impl FnMut(&[Run], &mut Target<'_>) -> Result,
    ) -> Result {
        let run = region[axis];
        [0..run.len / 2, run.len / 2..run.len].into_iter().try_for_each(|half| {
            let mut part = Runs::from(region);
            part[axis] = Run { start: run.at(half.start), len: half.len(), ..run };
            read(&part, &mut self.part_along(axis, half))
        })
    }

    /// The line of elements along the last dimension, at an index of the others.
    pub fn line(&mut self, outer: &[usize]) -> &mut [u8] {
        let offset: usize = outer.iter().zip(&self.strides).map(|(at, stride)| at * stride).sum();
        let len = self.shape.last().unwrap_or(&1) * self.dtype.size();
        &mut self.bytes[offset..offset + len]
    }

    /// Sets every element to `element`, given as its bytes.
    pub fn fill(&mut self, element: &[u8]) {
        let strides = self.shape.iter().map(|_| 0).collect();
        self.copy_from(&Strided { bytes: element, strides, swapped: false });
    }

    /// Copies elements of this target's shape and type.
    pub fn copy_from(&mut self, source: &Strided<'_>) {
        if self.shape.contains(&0) {
            return;
        }
        let size = self.dtype.size();
        let word = if source.swapped { self.dtype.word_size() } else { 1 };
        let mut axes: smallvec::SmallVec<[CopyAxis; 4]> = smallvec::SmallVec::new();
        let mut line = CopyAxis { len: 1, from: size, to: size };
        for axis in (0..self.shape.len()).rev().filter(|&axis| self.shape[axis] > 1) {
            let next = CopyAxis {
                len: self.shape[axis],
                from: source.strides[axis],
                to: self.strides[axis],
            };
            // Dimensions that continue the line on both sides are copied as part of it.
            let continues = axes.is_empty() && next.to == line.len * size;
            if continues && line.len == 1 {
                line = next;
            } else if continues && next.from == line.len * line.from {
                line.len *= next.len;
            } else {
                axes.insert(0, next);
            }
        }
        // Bands that lie side by side in the source are split in one pass over it.
        let interleaved = axes.iter().position(|axis| axis.from == size && line.from > size);
        let bands = interleaved.map_or(CopyAxis { len: 1, from: 0, to: 0 }, |at| axes.remove(at));
        let pixels = Interleaved {
            pixels: line.len,
            bands: bands.len,
            size,
            pixel_stride: line.from,
            band_stride: bands.to,
        };
        let len = line.len * size;
        let span = (line.len - 1) * line.from + bands.len * size;
        if line.from == size && word == 1 {
            // Lines may be short, so the commonest kind is spared the choices below.
            let copy = &mut |from: &[u8], to: &mut [u8]| to[..len].copy_from_slice(&from[..len]);
            return copy_axes(&axes, span, source.bytes, self.bytes, copy);
        }
        copy_axes(&axes, span, source.bytes, self.bytes, &mut |from, to| {
            match size {
                _ if bands.len > 1 => vector::split(pixels, from, to),
                _ if line.from == size => to[..len].copy_from_slice(&from[..len]),
                1 => gather::<1>(from, line.from, &mut to[..len]),
                2 => gather::<2>(from, line.from, &mut to[..len]),
                4 => gather::<4>(from, line.from, &mut to[..len]),
                8 => gather::<8>(from, line.from, &mut to[..len]),
                _ => gather::<16>(from, line.from, &mut to[..len]),
            }
            if word > 1 {
                (0..bands.len).for_each(|band| swap_words(&mut to[band * bands.to..][..len], word));
            }
        });
    }
}

#[derive(Clone, Copy)]
struct CopyAxis {
    len: usize,
    from: usize,
    to: usize,
}

/// How many lines ahead of the copy the source is fetched, and at least how many of their bytes.
const LINES_AHEAD: usize = 8;
const BYTES_AHEAD: usize = 3 << 10;
/// The processor fetches ahead by itself within this many bytes.
const PAGE: usize = 4096;

/// Calls `copy_line` at each index of `axes`. It reads within `span` bytes.
fn copy_axes(
    axes: &[CopyAxis],
    span: usize,
    from: &[u8],
    to: &mut [u8],
    copy_line: &mut impl FnMut(&[u8], &mut [u8]),
) {
    match axes {
        [] => copy_line(from, to),
        [axis] => {
            let scattered = span <= PAGE && axis.from >= 2 * span.max(PAGE / 16);
            let ahead =
                if scattered { (BYTES_AHEAD / span).clamp(LINES_AHEAD, 32) } else { axis.len };
            for at in 0..axis.len {
                if at + ahead < axis.len {
                    vector::prefetch(&from[(at + ahead) * axis.from..][..span]);
                }
                copy_line(&from[at * axis.from..], &mut to[at * axis.to..]);
            }
        }
        [axis, inner @ ..] => (0..axis.len).for_each(|at| {
            copy_axes(inner, span, &from[at * axis.from..], &mut to[at * axis.to..], copy_line);
        }),
    }
}

pub(super) fn gather<const SIZE: usize>(from: &[u8], stride: usize, to: &mut [u8]) {
    for (at, element) in to.as_chunks_mut::<SIZE>().0.iter_mut().enumerate() {
        element.copy_from_slice(&from[at * stride..][..SIZE]);
    }
}

/// Reverses the bytes of each word of `size` bytes.
fn swap_words(bytes: &mut [u8], size: usize) {
    fn swap<const SIZE: usize>(bytes: &mut [u8], swapped: impl Fn([u8; SIZE]) -> [u8; SIZE]) {
        bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = swapped(*word));
    }
    match size {
        2 => swap(bytes, |word| u16::from_be_bytes(word).to_le_bytes()),
        4 => swap(bytes, |word| u32::from_be_bytes(word).to_le_bytes()),
        8 => swap(bytes, |word| u64::from_be_bytes(word).to_le_bytes()),
        _ => {}
    }
}
