//! Arrays that a file stores as plain elements, one after another.

use crate::array::{DType, Run, Shape, Strided, Target, describe_shape};
use crate::codec::scratch::Scratch;
use crate::error::{Result, bail};
use crate::io::file::{DataFile, OpenFile};
use crate::io::mapping::Mapping;
use smallvec::SmallVec;
use std::ops::Range;

/// The most that is fetched before it is put in its place. It then stays in the processor's cache.
const PIECE_BYTES: usize = 256 << 10;
/// The most lines in such a piece.
const PIECE_LINES: usize = 1024;
/// Fetching this many unwanted bytes costs about as much as one more call to the system.
const SKIPPED_BYTES: usize = 6 << 10;
/// And this many as one more line of those that the system gathers in one call.
const GATHER_SKIPPED_BYTES: usize = 512;
/// Gathering gains nothing on fewer lines, or on longer ones.
const GATHER_LINES: usize = 16;
const GATHER_LINE_BYTES: usize = 8 << 10;
/// Ranges that lie closer than this are named as one.
const JOINED_BYTES: usize = 64 << 10;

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
    pub fn strided(offset: u64, strides: &[usize], swapped: bool) -> Self {
        Self { offset, strides: strides.into(), swapped }
    }

    /// As for [`Reader::has_plain_rows`](crate::source::Reader::has_plain_rows).
    pub fn has_plain_rows(&self, file: &DataFile) -> bool {
        file.is_positioned() && self.strides.is_sorted_by(|outer, inner| outer >= inner)
    }

    /// Fills `out` with a region that is in bounds and not empty.
    pub fn read(&self, file: &OpenFile, region: &[Run], out: &mut Target<'_>) -> Result {
        if let Some(mapping) = file.mapped() {
            self.copy(mapping, region, out);
            return Ok(());
        }
        let lines = self.lines(region, out.dtype().size(), GATHER_SKIPPED_BYTES);
        let is_scattered = lines.count() >= GATHER_LINES && lines.len <= GATHER_LINE_BYTES;
        let gatherer = is_scattered.then(|| file.gatherer()).flatten();
        self.read_piece(file, gatherer.as_deref(), region, out)
    }

    /// Like [`read`](Self::read), from a file that is in memory.
    pub fn copy(&self, file: &[u8], region: &[Run], out: &mut Target<'_>) {
        out.copy_from(&self.over(&file[self.offset as usize..]).select(region));
    }

    /// Names the ranges of the file that hold a region, of elements of `size` bytes.
    pub fn ranges(&self, region: &[Run], size: usize, visit: &mut dyn FnMut(Range<u64>)) {
        let lines = self.lines(region, size, JOINED_BYTES);
        lines.for_each_start(&mut |start| visit(start..start + lines.len as u64));
    }

    fn over<'a>(&self, bytes: &'a [u8]) -> Strided<'a> {
        Strided { bytes, strides: self.strides.clone(), swapped: self.swapped }
    }

    /// The lines that hold a region, and no more than `skipped` unwanted bytes in a row.
    fn lines(&self, region: &[Run], size: usize, skipped: usize) -> Lines {
        let along = || region.iter().zip(&self.strides);
        let first = self.offset + along().map(|(run, by)| (run.start * by) as u64).sum::<u64>();
        let moving = along().enumerate().filter(|(_, (run, _))| run.len > 1);
        let mut steps: SmallVec<[Step; 4]> = moving
            .map(|(axis, (run, stride))| Step { bytes: run.step * stride, count: run.len, axis })
            .collect();
        steps.sort_unstable_by_key(|step| step.bytes);
        let (mut len, mut inside) = (size, 0);
        while let Some(step) = steps.get(inside).filter(|step| step.bytes <= len + skipped) {
            (len, inside) = (len + step.bytes * (step.count - 1), inside + 1);
        }
        Lines { first, len, steps, inside }
    }

    /// Reads straight into `out` if the lines lie there as they are, and else in pieces.
    fn read_piece(
        &self,
        file: &OpenFile,
        gatherer: Option<&Mapping>,
        region: &[Run],
        out: &mut Target<'_>,
    ) -> Result {
        let skipped = if gatherer.is_some() { GATHER_SKIPPED_BYTES } else { SKIPPED_BYTES };
        let lines = self.lines(region, out.dtype().size(), skipped);
        let (strides, count) = (lines.packed_strides(region.len()), lines.count());
        let is_direct = !self.swapped
            && out.contiguous().is_some()
            && lines.steps.iter().all(|step| strides[step.axis] == out.raw().1[step.axis]);
        if let Some(outermost) = lines.steps.last()
            && (count > PIECE_LINES || (!is_direct && count * lines.len > PIECE_BYTES))
        {
            let read =
                |half: &[Run], out: &mut Target<'_>| self.read_piece(file, gatherer, half, out);
            return out.in_halves(region, outermost.axis, read);
        }
        let mut starts = SmallVec::<[u64; PIECE_LINES]>::new();
        lines.for_each_start(&mut |start| starts.push(start));
        if is_direct {
            return file.read_lines(&starts, out.raw().0, gatherer);
        }
        let mut bytes = Scratch::new(count * lines.len)?;
        file.read_lines(&starts, &mut bytes, gatherer)?;
        out.copy_from(&Strided { bytes: &bytes, strides, swapped: self.swapped });
        Ok(())
    }
}

/// Ranges of a file, of one length and evenly spaced, that together hold a region.
struct Lines {
    first: u64,
    len: usize,
    /// Along each dimension of more than one element, the shortest first.
    steps: SmallVec<[Step; 4]>,
    /// How many of the steps stay inside a line.
    inside: usize,
}

struct Step {
    bytes: usize,
    count: usize,
    axis: usize,
}

impl Lines {
    fn count(&self) -> usize {
        self.steps[self.inside..].iter().map(|step| step.count).product()
    }

    fn for_each_start(&self, visit: &mut impl FnMut(u64)) {
        fn walk(start: u64, steps: &[Step], visit: &mut impl FnMut(u64)) {
            let Some((Step { bytes, count, .. }, inner)) = steps.split_last() else {
                return visit(start);
            };
            for start in (0..*count).map(|at| start + (at * bytes) as u64) {
                if inner.is_empty() { visit(start) } else { walk(start, inner, visit) }
            }
        }
        walk(self.first, &self.steps[self.inside..], visit);
    }

    /// The region's strides, once the lines lie one after another.
    fn packed_strides(&self, rank: usize) -> Shape {
        let (mut strides, mut packed) = (Shape::from_elem(0, rank), self.len);
        self.steps[..self.inside].iter().for_each(|step| strides[step.axis] = step.bytes);
        for step in &self.steps[self.inside..] {
            (strides[step.axis], packed) = (packed, packed * step.count);
        }
        strides
    }
}
