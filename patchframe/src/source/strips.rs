//! Keeps strips of an uncompressed item in the cache, where a plan cuts many narrow windows from them.
//!
//! The system copies each short line of a window at four times our own cost. A strip is read whole,
//! in one call, so it is kept only if the plan shows enough further reads to repay that.

use super::cache::{Bypass, Lookup};
use super::{ChunkKey, ChunkUse, ReadContext, Reader};
use crate::array::{AnyArray, Run, Runs, Shape, Target};
use crate::error::Result;
use std::ops::Range;

/// A strip has about this many bytes, and at least so many rows.
const STRIP_BYTES: usize = 256 << 10;
const STRIP_ROWS: usize = 32;
const WIDEST_ROW_BYTES: usize = 128 << 10;
/// Longer lines cost the system little more than their bytes.
const LONGEST_LINE_BYTES: usize = 2 << 10;
/// Lines that lie closer are read in one range anyway.
const LEAST_GAP_BYTES: usize = 512;
/// Reading this many bytes in one range costs what the cache saves on one line.
const LINE_SAVING_BYTES: usize = 1000;

/// A narrow region of an item that [has plain rows](Reader::has_plain_rows).
pub struct Strips<'a> {
    item: u64,
    reader: &'a dyn Reader,
    region: &'a [Run],
    row_bytes: usize,
    /// In each strip but the last.
    rows: usize,
}

impl<'a> Strips<'a> {
    /// `None` if strips could not make `region` any faster.
    pub fn of(item: u64, reader: &'a dyn Reader, region: &'a [Run]) -> Option<Self> {
        let (down, across) = region.split_first().filter(|_| reader.has_plain_rows())?;
        let info = reader.info();
        let bytes = |lens: &mut dyn Iterator<Item = usize>| {
            lens.fold(info.dtype.size(), usize::saturating_mul)
        };
        let row_bytes = bytes(&mut info.shape[1..].iter().copied());
        let line_bytes = bytes(&mut across.iter().map(|run| run.bounds().len()));
        let is_narrow =
            line_bytes <= LONGEST_LINE_BYTES && line_bytes + LEAST_GAP_BYTES < row_bytes;
        let suits = down.step == 1 && down.len >= STRIP_ROWS && row_bytes <= WIDEST_ROW_BYTES;
        (is_narrow && suits).then(|| Self {
            item,
            reader,
            region,
            row_bytes,
            rows: (STRIP_BYTES / row_bytes).max(STRIP_ROWS),
        })
    }

    /// Each strip that the region crosses, with its rows.
    pub fn crossed(&self) -> impl Iterator<Item = (ChunkUse, Range<usize>)> {
        let (wanted, len) = (self.region[0].bounds(), self.reader.info().shape[0]);
        let saving = LINE_SAVING_BYTES * self.rows.min(wanted.len());
        (wanted.start / self.rows..wanted.end.div_ceil(self.rows)).map(move |number| {
            let rows = number * self.rows..len.min((number + 1) * self.rows);
            let bytes = rows.len() * self.row_bytes;
            let key = ChunkKey::new(self.item, number);
            (ChunkUse { key, bytes, repaid_after: (bytes / saving).max(1) }, rows)
        })
    }

    pub fn read(&self, out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let wanted = self.region[0].bounds();
        // The rows before this are written. Those of strips that are not kept are read together.
        let (mut done, mut was_read) = (wanted.start, false);
        for (strip, rows) in self.crossed() {
            let bypass = Bypass { if_last_use: true, if_unforeseen: true, is_whole: true };
            let lookup = context.cache.look_up(strip, context.step, bypass);
            let kept = match lookup {
                Lookup::Bypass => continue,
                Lookup::Found(kept) => {
                    context.count(|tally| &tally.cache_hits, 1);
                    kept
                }
                Lookup::Missing(claim, spare) => {
                    claim.fulfil(self.read_strip(rows.clone(), spare, context)?);
                    was_read = true;
                    claim.chunk()
                }
            };
            // Another thread may still be reading it.
            let Some(Some(kept)) = kept.get() else { continue };
            let own = rows.start.max(wanted.start)..rows.end.min(wanted.end);
            was_read |= self.read_rows(done..own.start, out, context)?;
            let inside = self.with_rows(own.start - rows.start..own.end - rows.start);
            self.part(out, own.clone()).copy_from(&kept.strided().select(&inside));
            done = own.end;
        }
        was_read |= self.read_rows(done..wanted.end, out, context)?;
        if was_read { Ok(()) } else { self.reader.check(self.region) }
    }

    fn with_rows(&self, rows: Range<usize>) -> Runs {
        let mut region = Runs::from(self.region);
        region[0] = rows.into();
        region
    }

    fn part<'o>(&self, out: &'o mut Target<'_>, rows: Range<usize>) -> Target<'o> {
        let first = self.region[0].start;
        out.part_along(0, rows.start - first..rows.end - first)
    }

    /// Reads these rows of the region from the file, and says whether there were any.
    fn read_rows(
        &self,
        rows: Range<usize>,
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result<bool> {
        if rows.is_empty() {
            return Ok(false);
        }
        let region = self.with_rows(rows.clone());
        context.read_counted(self.reader, &region, &mut self.part(out, rows)).map(|()| true)
    }

    fn read_strip(
        &self,
        rows: Range<usize>,
        spare: Option<AnyArray>,
        context: &ReadContext<'_>,
    ) -> Result<AnyArray> {
        let info = self.reader.info();
        let mut region: Runs = info.shape.iter().map(|&len| Run::whole(len)).collect();
        region[0] = rows.into();
        let shape: Shape = region.iter().map(|run| run.len).collect();
        let mut strip = AnyArray::reusing(spare, &shape, info.dtype)?;
        context.read_counted(self.reader, &region, &mut strip.target())?;
        Ok(strip)
    }
}
