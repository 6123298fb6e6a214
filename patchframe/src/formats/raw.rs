//! Arrays that a file stores as plain elements, one after another.

use crate::array::{DType, Run, Runs, Shape, Strided, Target, describe_shape};
use crate::error::{Result, bail};
use crate::source::file::OpenFile;
use std::ops::Range;

/// The most that one positioned read fetches.
const PIECE_BYTES: u64 = 1 << 20;
/// Fetching this many unwanted bytes costs about as much as one more call to the system.
const SKIPPED_BYTES: u64 = 16 << 10;
/// Ranges that lie closer than this are named as one.
const JOINED_BYTES: u64 = 64 << 10;

/// Where each element of an uncompressed array lies in its file.
#[derive(Clone, Debug)]
pub struct RawArray {
    offset: u64,
    strides: Shape,
    swapped: bool,
}

/// How the elements of a [`RawArray`] are stored.
#[derive(Clone, Copy, Debug)]
pub struct RawOrder {
    /// Whether the first dimension varies fastest, and not the last.
    pub fortran: bool,
    pub big_endian: bool,
}

impl RawArray {
    /// The array that begins at byte `offset`. Fails unless all of it lies before byte `end`.
    pub fn new(
        offset: u64,
        end: u64,
        shape: &[usize],
        dtype: DType,
        order: RawOrder,
    ) -> Result<Self> {
        let (mut strides, mut size) = (Shape::from(shape), dtype.size());
        for inner in 0..shape.len() {
            let axis = if order.fortran { inner } else { shape.len() - 1 - inner };
            (strides[axis], size) = (size, size.saturating_mul(shape[axis]));
        }
        let held = end.saturating_sub(offset);
        if size as u64 > held || size == usize::MAX {
            let shape = describe_shape(shape);
            bail!(Format, "the file is cut short: {held} bytes cannot hold {shape} {dtype}");
        }
        Ok(Self { offset, strides, swapped: order.big_endian != cfg!(target_endian = "big") })
    }

    /// The array with these strides in bytes, which the caller knows to lie inside its file.
    #[cfg(any(feature = "tdms", feature = "tiff"))]
    pub fn strided(offset: u64, strides: &[usize], swapped: bool) -> Self {
        Self { offset, strides: strides.into(), swapped }
    }

    /// Fills `out` with a region that is in bounds and not empty.
    pub fn read(&self, file: &OpenFile, region: &[Run], out: &mut Target<'_>) -> Result {
        self.read_piece(file, region, out, &mut Vec::new())
    }

    /// Like [`read`](Self::read), from a file that is in memory.
    pub fn copy(&self, file: &[u8], region: &[Run], out: &mut Target<'_>) {
        out.copy_from(&self.over(&file[self.offset as usize..]).select(region));
    }

    /// Names the ranges of the file that hold a region, of elements of `size` bytes.
    pub fn ranges(&self, region: &[Run], size: usize, visit: &mut dyn FnMut(Range<u64>)) {
        let along = || region.iter().zip(&self.strides);
        let first: u64 = along().map(|(run, stride)| (run.start * stride) as u64).sum();
        let moving = along().filter(|(run, _)| run.len > 1);
        let mut steps: Vec<_> =
            moving.map(|(run, stride)| ((run.step * stride) as u64, run.len as u64)).collect();
        steps.sort_unstable();
        let (mut span, mut outer) = (size as u64, &steps[..]);
        while let [(step, len), rest @ ..] = outer
            && *step <= span + JOINED_BYTES
        {
            (span, outer) = (span + step * (len - 1), rest);
        }
        for mut number in 0..outer.iter().map(|(_, len)| len).product() {
            let mut start = self.offset + first;
            for (step, len) in outer {
                (start, number) = (start + number % len * step, number / len);
            }
            visit(start..start + span);
        }
    }

    fn over<'a>(&self, bytes: &'a [u8]) -> Strided<'a> {
        Strided { bytes, strides: self.strides.clone(), swapped: self.swapped }
    }

    /// Fetches the bytes around a region, in halves while they are many or mostly unwanted.
    fn read_piece(
        &self,
        file: &OpenFile,
        region: &[Run],
        out: &mut Target<'_>,
        scratch: &mut Vec<u8>,
    ) -> Result {
        if let Some(mapping) = file.mapped() {
            self.copy(mapping, region, out);
            return Ok(());
        }
        let along = || region.iter().zip(&self.strides);
        let size = out.dtype().size() as u64;
        let first: u64 = along().map(|(run, stride)| (run.start * stride) as u64).sum();
        let last: u64 = along().map(|(run, stride)| (run.at(run.len - 1) * stride) as u64).sum();
        let span = last + size - first;
        let wanted = region.iter().map(|run| run.len as u64).product::<u64>() * size;
        let outermost = (0..region.len())
            .filter(|&axis| region[axis].len > 1)
            .max_by_key(|&axis| self.strides[axis]);
        if let Some(axis) = outermost
            && (span > PIECE_BYTES || (span - wanted) / region[axis].len as u64 > SKIPPED_BYTES / 2)
        {
            return out
                .in_halves(region, axis, |half, out| self.read_piece(file, half, out, scratch));
        }
        let bytes = file.bytes(self.offset + first..self.offset + first + span, scratch)?;
        let inside: Runs = region.iter().map(|&run| Run { start: 0, ..run }).collect();
        out.copy_from(&self.over(bytes).select(&inside));
        Ok(())
    }
}
