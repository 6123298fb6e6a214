//! Reads windows of one image.

use super::compression::Compression;
use super::directory::Directory;
use super::layout::Layout;
use super::mask::FileMask;
use super::page::Overviews;
use super::samples::{Predictor, Samples, restore_floats};
use crate::array::{Fill, Run, Shape, Strided, Target, for_each_block, vector};
use crate::codec::scratch::{Scratch, Spare, chunk_bytes};
use crate::error::{Result, ensure};
use crate::formats::raw::RawArray;
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, Item, ReadContext, Reader};
use std::ops::Range;
use std::sync::Arc;

pub struct TiffReader {
    file: Arc<DataFile>,
    pub info: ArrayInfo,
    /// Absent if this image is itself a mask.
    pub mask: Option<FileMask>,
    pub overviews: Option<Overviews>,
    pub layout: Layout,
    samples: Samples,
    compression: Option<Compression>,
    /// What a block that was never written holds.
    fill: Fill,
    /// The bytes in one row of a block, once it is decompressed.
    row_bytes: usize,
}

impl TiffReader {
    pub fn new(file: Arc<DataFile>, directory: &Directory<'_>, fill: Fill) -> Result<Self> {
        let (mut layout, samples) = (Layout::read(directory)?, Samples::read(directory)?);
        let compression = Compression::read(directory, samples, layout.block)?;
        let mut info = ArrayInfo::new(["band", "y", "x"], &layout.shape, samples.dtype);
        info.chunks = Some(layout.block[..].into());
        let [bands, _, columns] = layout.block;
        chunk_bytes(&[bands, 1, columns], samples.dtype.size())?;
        let row_bytes = ((bands * columns) as u64 * samples.bits as u64).div_ceil(8);
        // A file with no block yet is read without decoding one, however large they would be.
        let compression = compression.filter(|_| !layout.is_blank());
        match &compression {
            Some(compression) => {
                chunk_bytes(&layout.block, samples.dtype.size())?;
                compression.expansion().check(file.len(), layout.block[1] as u64 * row_bytes)?;
            }
            None => layout.join_strips(row_bytes, file.len()),
        }
        let (layout, row_bytes) = (layout.paged(), row_bytes as usize);
        let (mask, overviews) = (None, None);
        Ok(Self { file, info, mask, overviews, layout, samples, compression, fill, row_bytes })
    }

    /// Fills `out` with `part` of the block at `index` in the grid of blocks.
    fn read_block(
        &self,
        file: &OpenFile,
        index: [usize; 3],
        part: [Run; 3],
        out: &mut Target<'_>,
    ) -> Result {
        let Some(place) = self.layout.place(&self.file, self.layout.number(index))? else {
            out.fill(&self.fill.encode(self.info.dtype)?);
            return Ok(());
        };
        let needed = self.layout.rows(index[1]) as u64 * self.row_bytes as u64;
        let Some(compression) = &self.compression else {
            let (held, len) = (place.end - place.start, self.file.len());
            ensure!(held >= needed, Format, "it holds {held} bytes of the {needed} it needs");
            let end = place.start + needed;
            ensure!(end <= len, Format, "the file ends at byte {len}, before {end}");
            if self.samples.are_narrow() {
                let mut buffer = Vec::new();
                return self.widen_rows(part, out, |bytes, skip, wide| {
                    let range = place.start + bytes.start..place.start + bytes.end;
                    self.samples.widen(file.bytes(range, &mut buffer)?, skip, wide);
                    Ok(())
                });
            }
            let block = RawArray::strided(place.start, &self.strides(), self.samples.swapped);
            return block.read(file, &part, out);
        };

        let [bands, rows, _] = self.layout.block;
        let mut decoded =
            compression.decode(file.bytes(place, &mut Spare::take())?, rows * self.row_bytes)?;
        let held = decoded.len() as u64;
        ensure!(held >= needed, Format, "it decodes to {held} bytes of the {needed} it needs");
        if self.samples.are_narrow() {
            return self.widen_rows(part, out, |bytes, skip, wide| {
                self.samples.widen(&decoded[bytes.start as usize..], skip, wide);
                Ok(())
            });
        }
        let (mut swapped, size) = (self.samples.swapped, self.info.dtype.size());
        if compression.predictor == Predictor::FloatingPoint {
            restore_floats(&mut decoded[..needed as usize], self.row_bytes, bands, size)?;
            swapped = cfg!(target_endian = "little");
        }
        out.copy_from(&Strided { bytes: &decoded, strides: self.strides(), swapped });
        // A compressed block is read whole, so its rows can be summed after the bands are split.
        if compression.predictor == Predictor::Horizontal {
            for band in 0..bands {
                (0..part[1].len).for_each(|row| vector::running_sum(out.line(&[band, row]), size));
            }
        }
        Ok(())
    }

    /// The bytes between a block's bands, rows and columns.
    fn strides(&self) -> Shape {
        let size = self.info.dtype.size();
        [size, self.row_bytes, size * self.layout.block[0]][..].into()
    }

    /// Fills `out` from narrow samples. For each row, `widen` is given the wanted bytes of the
    /// block and the bits to skip in the first of them.
    fn widen_rows(
        &self,
        [bands, rows, columns]: [Run; 3],
        out: &mut Target<'_>,
        mut widen: impl FnMut(Range<u64>, usize, &mut [u8]) -> Result,
    ) -> Result {
        let (pixel, size) = (self.layout.block[0], self.info.dtype.size());
        let wanted = columns.start * pixel..columns.bounds().end * pixel;
        let [first, end] =
            [wanted.start, wanted.end].map(|at| at as u64 * self.samples.bits as u64);
        let inside = [bands, Run::whole(1), Run { start: 0, ..columns }];
        let mut wide = Scratch::new(wanted.len() * size)?;
        for row in 0..rows.len {
            let start = rows.at(row) as u64 * self.row_bytes as u64;
            widen(start + first / 8..start + end.div_ceil(8), (first % 8) as usize, &mut wide)?;
            let line = Strided { bytes: &wide, strides: self.strides(), swapped: false };
            out.part([0..bands.len, row..row + 1, 0..columns.len]).copy_from(&line.select(&inside));
        }
        Ok(())
    }
}

impl Reader for TiffReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.compression.as_ref().map(|_| &self.layout.block[..])
    }

    fn check_large_block(&self, block: &[Run], out: &mut Target<'_>) -> Result<bool> {
        let number =
            self.layout.number([0, 1, 2].map(|at| block[at].start / self.layout.block[at]));
        // A fault is met again, and named, by the read.
        let is_absent = matches!(self.layout.place(&self.file, number), Ok(None));
        if is_absent {
            self.file.check()?;
            out.fill(&self.fill.encode(self.info.dtype)?);
        }
        Ok(is_absent)
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn mask(&self) -> Option<&Item> {
        self.mask.as_ref()?.get(self.layout.shape)
    }

    fn overviews(&self) -> &[Item] {
        self.overviews.as_ref().map_or(&[], |overviews| &overviews[..])
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let mut visit = |range| self.file.want(range, wanted);
        for_each_block(region, &self.layout.block, |index, part, _| {
            let number = self.layout.number([index[0], index[1], index[2]]);
            let Some(place) = self.layout.place(&self.file, number)? else { return Ok(()) };
            if self.compression.is_some() {
                visit(place);
            } else if place.start < self.file.len() {
                // Narrow samples have no stride in bytes, so their rows are named whole.
                let (part, strides, size) = match self.samples.are_narrow() {
                    true => (&part[1..2], &[self.row_bytes][..], self.row_bytes),
                    false => (&part[..], &self.strides()[..], self.info.dtype.size()),
                };
                RawArray::strided(place.start, strides, false).ranges(part, size, &mut visit);
            }
            Ok(())
        })
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let file = self.file.acquire()?;
        let touched = |axis: usize| {
            let (run, size) = (region[axis], self.layout.block[axis]);
            let within = move |at: usize| Some((at, run.within(at * size..(at + 1) * size)?));
            run.blocks(size).filter_map(within)
        };
        for (plane, (to_bands, bands)) in touched(0) {
            for (down, (to_rows, rows)) in touched(1) {
                for (across, (to_columns, columns)) in touched(2) {
                    let index = [plane, down, across];
                    let mut out = out.part([to_bands.clone(), to_rows.clone(), to_columns]);
                    self.read_block(&file, index, [bands, rows, columns], &mut out).map_err(
                        |error| error.about(self.layout.name(self.layout.number(index))),
                    )?;
                }
            }
        }
        Ok(())
    }
}
