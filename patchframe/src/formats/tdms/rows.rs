//! Where the rows of some channels lie, so that a read touches only those it wants.

use super::segments::{Segment, Share};
use crate::array::{DType, Run, Runs, Target};
use crate::error::{Result, ensure, error};
use crate::formats::raw::RawArray;
use crate::io::file::OpenFile;
use crate::source::indexes::IndexPage;
use std::ops::Range;

/// The samples of one channel, or of several that are recorded side by side.
pub struct Rows {
    /// The channels' numbers among the file's objects.
    channels: Vec<usize>,
    pub dtype: DType,
    stretches: Vec<Stretch>,
    pub len: usize,
    /// The bytes of an unfinished segment that make up no whole chunk.
    pub unfinished: Option<u64>,
    /// Whether the file ends inside a segment.
    pub is_cut: bool,
}

/// Equal blocks of rows, evenly spaced in the file.
struct Stretch {
    first_row: usize,
    block_rows: usize,
    blocks: usize,
    start: u64,
    block_stride: u64,
    /// From row to row, and from channel to channel.
    strides: [usize; 2],
    swapped: bool,
}

impl Stretch {
    /// Grows by `next`, if that is one more block at the same spacing. Most writers make a segment
    /// of each block.
    fn take_in(&mut self, next: &Self) -> bool {
        let form = |it: &Self| (it.block_rows, it.strides, it.swapped);
        let distance = next.start.saturating_sub(self.start);
        let stride = if self.blocks == 1 { distance } else { self.block_stride };
        let goes_on = next.blocks == 1
            && form(self) == form(next)
            && next.start > self.start
            && stride.checked_mul(self.blocks as u64) == Some(distance);
        if goes_on {
            (self.blocks, self.block_stride) = (self.blocks + 1, stride);
        }
        goes_on
    }
}

impl IndexPage for Rows {
    fn bytes(&self) -> usize {
        self.channels.bytes() + self.stretches.capacity() * size_of::<Stretch>()
    }
}

impl Rows {
    pub fn new(channels: Vec<usize>, dtype: DType) -> Self {
        Self { channels, dtype, stretches: Vec::new(), len: 0, unfinished: None, is_cut: false }
    }

    pub fn add(&mut self, segment: &Segment<'_>) -> Result {
        let (all, start) = (segment.channels, segment.start);
        self.is_cut |= segment.cut.is_some();
        if segment.unfinished && all.is_empty() {
            self.unfinished = Some(segment.len);
        }
        let Some(place) = all.iter().position(|(number, _)| *number == self.channels[0]) else {
            let none = self.channels.len() == 1
                || all.iter().all(|it| self.channels.binary_search(&it.0).is_err());
            ensure!(none, Format, "some channels are missing from the segment at byte {start}");
            return Ok(());
        };
        let (count, size) = (all[place].1.count, self.dtype.size() as u64);
        let wanted = all[place..].iter().take(self.channels.len());
        let alike = wanted.filter(|(_, share)| share.count == count).map(|(number, _)| number);
        ensure!(alike.eq(&self.channels), Format, "the channels at byte {start} are out of step");

        let total = |shares: &[(usize, Share)], bytes: &dyn Fn(&Share) -> u64| {
            shares.iter().fold(0, |sum: u64, (_, share)| sum.saturating_add(bytes(share)))
        };
        let last_channel = self.channels.len() as u64 - 1;
        let mut push = |start, block_rows: u64, blocks: u64, block_stride, strides: [u64; 2]| {
            let (block_rows, blocks) = (block_rows as usize, blocks as usize);
            if block_rows > 0 && blocks > 0 {
                let (first_row, swapped) =
                    (self.len, segment.big_endian != cfg!(target_endian = "big"));
                let strides = strides.map(|stride| stride as usize);
                let next = Stretch {
                    first_row,
                    block_rows,
                    blocks,
                    start,
                    block_stride,
                    strides,
                    swapped,
                };
                if !self.stretches.last_mut().is_some_and(|last| last.take_in(&next)) {
                    self.stretches.push(next);
                }
                self.len += block_rows * blocks;
            }
        };
        // Of a cut segment, these are the blocks before the cut, and the whole rows of the next.
        let mut add = |start: u64, block_rows: u64, blocks: u64, stride: u64, strides: [u64; 2]| {
            let Some(end) = segment.cut else {
                return push(start, block_rows, blocks, stride, strides);
            };
            let steps = |from: u64, reach: u64, step: u64| {
                end.checked_sub(from.saturating_add(reach)).map_or(0, |room| room / step.max(1) + 1)
            };
            let row = last_channel.saturating_mul(strides[1]).saturating_add(size);
            let block = block_rows.saturating_sub(1).saturating_mul(strides[0]).saturating_add(row);
            let whole = steps(start, block, stride).min(blocks);
            push(start, block_rows, whole, stride, strides);
            if whole < blocks {
                let start = start + whole * stride;
                push(start, steps(start, row, strides[0]).min(block_rows), 1, 0, strides);
            }
        };
        let sized = all.iter().all(|(_, share)| share.sample.size().is_some());
        let sample_size = |share: &Share| share.sample.size().unwrap_or(0) as u64;
        let left_over = if segment.interleaved {
            let even = sized && all.iter().all(|(_, share)| share.count == count);
            ensure!(even, Format, "the channels at byte {start} cannot be interleaved");
            let row = total(all, &sample_size);
            add(start + total(&all[..place], &sample_size), segment.len / row, 1, 0, [row, size]);
            segment.len % row
        } else {
            let chunk = total(all, &|share| share.bytes);
            let (chunks, rest) = (segment.len / chunk, segment.len % chunk);
            let offset = total(&all[..place], &|share| share.bytes);
            add(start.saturating_add(offset), count, chunks, chunk, [size, all[place].1.bytes]);
            // A finished segment may end in a smaller chunk, where every channel is cut in proportion.
            let cut = |share: &Share| {
                (u128::from(share.count) * u128::from(rest) / u128::from(chunk)) as u64
            };
            let cut_bytes = |share: &Share| cut(share).saturating_mul(sample_size(share));
            let proportional = sized && !segment.unfinished && total(all, &cut_bytes) == rest;
            if proportional {
                let (start, rows) = (start + chunks * chunk, cut(&all[place].1));
                add(start + total(&all[..place], &cut_bytes), rows, 1, 0, [size, rows * size]);
            }
            if proportional { 0 } else { rest }
        };
        if segment.unfinished {
            self.unfinished = Some(left_over);
        } else if left_over > 0 {
            return Err(error!(Format, "the samples at byte {start} end in the middle of a chunk"));
        }
        Ok(())
    }

    /// Fills `out` with a region of rows and, if it has a second dimension, of channels.
    pub fn read(&self, file: &OpenFile, region: &[Run], out: &mut Target<'_>) -> Result {
        self.for_each_block(region, |raw, inside, place| {
            raw.read(file, inside, &mut out.part_along(0, place))
        })
    }

    /// Names the ranges of the file that hold a region.
    pub fn ranges(&self, region: &[Run], visit: &mut dyn FnMut(Range<u64>)) -> Result {
        self.for_each_block(region, |raw, inside, _| {
            raw.ranges(inside, self.dtype.size(), visit);
            Ok(())
        })
    }

    /// Gives each block that a region touches, its part of the region, and the rows that this fills.
    fn for_each_block(
        &self,
        region: &[Run],
        mut visit: impl FnMut(RawArray, &[Run], Range<usize>) -> Result,
    ) -> Result {
        let (rows, mut inside) = (region[0], Runs::from(region));
        let end = |stretch: &Stretch| stretch.first_row + stretch.block_rows * stretch.blocks;
        let first = self.stretches.partition_point(|stretch| end(stretch) <= rows.start);
        for stretch in
            self.stretches[first..].iter().take_while(|it| it.first_row < rows.bounds().end)
        {
            let Some((place, rows)) = rows.within(stretch.first_row..end(stretch)) else {
                continue;
            };
            let (done, size) = (place.start, stretch.block_rows);
            for block in rows.blocks(size) {
                let Some((place, rows)) = rows.within(block * size..(block + 1) * size) else {
                    continue;
                };
                inside[0] = rows;
                let start = stretch.start + block as u64 * stretch.block_stride;
                let raw =
                    RawArray::strided(start, &stretch.strides[..region.len()], stretch.swapped);
                visit(raw, &inside, done + place.start..done + place.end)?;
            }
        }
        Ok(())
    }
}
