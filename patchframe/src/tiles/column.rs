//! A column of integers that costs nothing where they are regular, and is read in place.

use super::body::{Body, words};
use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const BLOCK: usize = 256;
/// A block's base, slope, the offset of its residuals and their width in bits.
const BLOCK_HEAD: usize = 32;

/// Value `i` is `first + i·step` or, if there are blocks, a line for each block plus a residual.
/// All arithmetic wraps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Column {
    len: usize,
    first: u64,
    step: u64,
    /// Where the heads of the blocks begin in the body. The residuals follow them.
    blocks: Option<usize>,
}

impl Column {
    pub fn pack(values: impl IntoIterator<Item = usize>, body: &mut Vec<u8>) -> Self {
        let mut builder = ColumnBuilder::default();
        values.into_iter().for_each(|value| builder.push(value));
        builder.finish(body)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, body: &Body, index: usize) -> Result<usize> {
        body.expect(index < self.len)?;
        let on_line = |base: u64, slope: u64, at| base.wrapping_add(slope.wrapping_mul(at as u64));
        let value = match self.blocks {
            None => on_line(self.first, self.step, index),
            Some(heads) => {
                let head_at = |block: usize| heads.saturating_add(block.saturating_mul(BLOCK_HEAD));
                let [base, slope, offset, width] =
                    words(body.get(head_at(index / BLOCK), BLOCK_HEAD)?);
                body.expect(width <= 64 && offset <= body.len() as u64)?;
                let (bit, width) = (index % BLOCK * width as usize, width as usize);
                let at =
                    head_at(self.len.div_ceil(BLOCK)).saturating_add(offset as usize + bit / 8);
                let bytes = body.get(at, (bit % 8 + width).div_ceil(8))?;
                let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
                let residual = (bits >> (bit % 8) & ((1 << width) - 1)) as u64;
                on_line(base, slope, index % BLOCK).wrapping_add(residual)
            }
        };
        // Below this, the sum of two values cannot overflow.
        body.expect(value <= isize::MAX as u64)?;
        Ok(value as usize)
    }

    pub fn values(&self, body: &Body) -> Result<Vec<usize>> {
        (0..self.len).map(|index| self.get(body, index)).collect()
    }

    /// How many values of an ascending column are below `limit`.
    pub fn count_below(&self, body: &Body, limit: usize) -> Result<usize> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            match self.get(body, middle)? < limit {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        Ok(low)
    }
}

#[derive(Default)]
pub struct ColumnBuilder {
    line: Column,
    irregular: bool,
    pending: Vec<u64>,
    heads: Vec<u8>,
    residuals: Vec<u8>,
}

impl ColumnBuilder {
    pub fn push(&mut self, value: usize) {
        let (value, Column { len, first, step, .. }) = (value as u64, &mut self.line);
        match *len {
            0 => *first = value,
            1 => *step = value.wrapping_sub(*first),
            _ => self.irregular |= value != first.wrapping_add(step.wrapping_mul(*len as u64)),
        }
        *len += 1;
        self.pending.push(value);
        if self.pending.len() == BLOCK {
            self.close_block();
        }
    }

    pub fn finish(mut self, body: &mut Vec<u8>) -> Column {
        if !self.irregular {
            return self.line;
        }
        self.close_block();
        let blocks = Some(body.len());
        body.extend(self.heads.iter().chain(&self.residuals));
        Column { len: self.line.len, first: 0, step: 0, blocks }
    }

    fn close_block(&mut self) {
        let values = std::mem::take(&mut self.pending);
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else { return };
        let steps = (values.len() as i128 - 1).max(1);
        let rise = i128::from(last) - i128::from(first);
        let slope = (2 * rise + steps).div_euclid(2 * steps) as u64;
        let misses = (0..).zip(&values).map(|(at, value): (u64, _)| {
            value.wrapping_sub(first).wrapping_sub(slope.wrapping_mul(at)) as i64
        });
        let (low, high) = misses.clone().fold((0, 0), |(a, b), miss| (miss.min(a), miss.max(b)));
        let width = 64 - high.abs_diff(low).leading_zeros();
        let offset = self.residuals.len() as u64;
        let head = [first.wrapping_add_signed(low), slope, offset, width.into()];
        self.heads.extend(head.into_iter().flat_map(u64::to_le_bytes));
        let (mut bits, mut count) = (0_u128, 0);
        for miss in misses {
            bits |= u128::from(miss.abs_diff(low)) << count;
            count += width;
            while count >= 8 {
                self.residuals.push(bits as u8);
                (bits, count) = (bits >> 8, count - 8);
            }
        }
        self.residuals.extend((count > 0).then_some(bits as u8));
    }
}

/// Ascending ranges that do not touch. An empty one marks the place between two samples.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Marks {
    starts: Column,
    ends: Column,
}

impl Marks {
    pub fn pack(ranges: Vec<Range<usize>>, body: &mut Vec<u8>) -> Self {
        let ranges = merged(ranges);
        let starts = Column::pack(ranges.iter().map(|range| range.start), body);
        Self { starts, ends: Column::pack(ranges.iter().map(|range| range.end), body) }
    }

    pub fn len(&self) -> usize {
        self.starts.len.max(self.ends.len)
    }

    /// Those that end after `window` starts and start before it ends, cut to it.
    pub fn within(&self, body: &Body, window: Range<usize>) -> Result<Vec<Range<usize>>> {
        let first = self.ends.count_below(body, window.start + 1)?;
        (first..self.starts.count_below(body, window.end)?)
            .map(|at| {
                let start = self.starts.get(body, at)?.max(window.start);
                let end = self.ends.get(body, at)?.min(window.end);
                body.expect(start <= end).map(|()| start..end)
            })
            .collect()
    }
}

/// `ranges` in order, with those that touch made one.
pub fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
