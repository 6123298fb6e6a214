//! Where a row lies in its file, and which chunks it needs. Reads headers only.

use crate::column::Arrays;
use crate::error::Result;
use crate::loader::inputs::Inputs;
use crate::schema::Column;
use crate::source::{AnyLazy, ChunkUse, Resolved};
use smallvec::SmallVec;
use std::ops::Range;

/// The dimensions that tell neighbours apart: an array's last ones.
pub const AXES: usize = 4;

/// What one row reads. A row that cannot be placed has no item, and fails when its batch is read.
#[derive(Default)]
pub struct Place {
    pub item: Option<u64>,
    pub start: [usize; AXES],
    /// The window, rounded up to whole chunks.
    pub size: [usize; AXES],
    pub chunks: SmallVec<[ChunkUse; 4]>,
}

impl Place {
    /// Each place with the number of consecutive rows that begin and end in its chunks.
    pub fn of_rows(inputs: &Inputs, rows: &[u32]) -> Vec<(Self, usize)> {
        let columns = match inputs.arrays(rows) {
            Ok(columns) => columns,
            Err(_) if rows.len() == 1 => return vec![(Self::default(), 1)],
            Err(_) => return rows.chunks(1).flat_map(|row| Self::of_rows(inputs, row)).collect(),
        };
        let (mut places, mut row) = (Vec::new(), 0);
        while row < rows.len() {
            let place = Self::of(columns.iter().filter_map(|column| column.cell(row)));
            let alike = |end, column: &Column| end_of_alike(column.as_arrays().ok()?, row..end);
            let end = columns.iter().try_fold(rows.len(), alike).unwrap_or(row + 1);
            places.push((place.unwrap_or_default(), end - row));
            row = end;
        }
        places
    }

    /// A row lies where the first of its arrays that has chunks does.
    fn of(arrays: impl Iterator<Item = AnyLazy>) -> Result<Self> {
        let mut place = Self::default();
        for array in arrays {
            let resolved = array.resolve()?;
            if place.chunks.is_empty() {
                place.locate(&array, &resolved)?;
            }
            array.chunks(&resolved, &mut |chunk| place.chunks.push(chunk))?;
        }
        Ok(place)
    }

    fn locate(&mut self, array: &AnyLazy, resolved: &Resolved) -> Result {
        let (mut item, mut region) = (array.item.clone(), resolved.region.clone());
        while region.iter().all(|run| run.len > 0)
            && let Some(input) = item.reader()?.first_input(&region)?
        {
            (item, region) = input;
        }
        let unit = item.reader()?.decode_unit().or(item.info()?.chunks());
        self.item = Some(item.serial());
        for (slot, (axis, run)) in region.iter().enumerate().rev().take(AXES).enumerate() {
            let chunk = unit.map_or(1, |unit| unit[axis].max(1));
            (self.start[slot], self.size[slot]) =
                (run.start, run.bounds().len().next_multiple_of(chunk));
        }
        Ok(())
    }
}

/// Where `rows` stop beginning and ending in the same chunks as the first of them, which closely
/// sliding windows do for long. `None` if the first is more than a plain window inside its item.
fn end_of_alike(arrays: &Arrays, rows: Range<usize>) -> Option<usize> {
    let (first, item) = (rows.start, arrays.items.get(rows.start)?);
    let reader = arrays.entry(first)?.item.reader().ok()?;
    let (unit, info) = (reader.decode_unit()?, reader.info());
    let mut axes = SmallVec::<[_; AXES]>::new();
    for (axis, spans) in arrays.view.axes.iter().zip(&arrays.view.spans) {
        if !axis.unit.is_samples() || spans.step.is_some() || spans.padding.is_some() {
            return None;
        }
        let dim = info.dim(&axis.dim).ok()?;
        let (size, len) = (i64::try_from(unit[dim]).ok()?, info.shape[dim] as i64);
        let chunk = |at: i64| {
            let start = Some(at).filter(|at| (0..len).contains(at))?;
            let start = start - start.checked_rem(size)?;
            Some(start..len.min(start.saturating_add(size)))
        };
        axes.push((spans, chunk(spans.start[first])?, chunk(spans.stop[first].checked_sub(1)?)?));
    }
    let is_alike = |row: usize| {
        arrays.items.get(row) == Some(item)
            && axes.iter().all(|(spans, first_chunk, last_chunk)| {
                let (start, stop) = (spans.start[row], spans.stop[row]);
                start < stop && first_chunk.contains(&start) && last_chunk.contains(&(stop - 1))
            })
    };
    Some(rows.clone().find(|&row| !is_alike(row)).unwrap_or(rows.end)).filter(|&end| end > first)
}
