//! Where a row lies in its file, and which chunks it needs. Reads headers only.

use crate::column::Arrays;
use crate::error::Result;
use crate::io::container::{Inside, Piece};
use crate::loader::inputs::Inputs;
use crate::schema::Column;
use crate::source::{AnyLazy, ChunkKey, ChunkUse, Item, ItemKey, Resolved};
use foldhash::quality::FixedState;
use smallvec::SmallVec;
use std::hash::BuildHasher;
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
    /// Whether it was placed with no header read.
    is_packed: bool,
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
            let is_packed = place.as_ref().is_ok_and(|place| place.is_packed);
            let end = (!is_packed).then(|| columns.iter().try_fold(rows.len(), alike));
            let end = end.flatten().unwrap_or(row + 1);
            places.push((place.unwrap_or_default(), end - row));
            row = end;
        }
        places
    }

    /// A row lies where the first of its arrays that has chunks does.
    fn of(arrays: impl Iterator<Item = AnyLazy>) -> Result<Self> {
        let mut place = Self::default();
        for array in arrays {
            if place.add_piece(&array.item)? {
                continue;
            }
            let resolved = array.resolve()?;
            if place.chunks.is_empty() {
                place.locate(&array, &resolved)?;
            }
            // A strip is soon read again, so it does not decide the order.
            let mut note =
                |chunk: ChunkUse| place.chunks.extend((!chunk.is_strip()).then_some(chunk));
            array.chunks(&resolved, &mut note)?;
        }
        Ok(place)
    }

    /// Whether it is a small member of a container. It then lies among its neighbours there, and
    /// its header need not be read.
    fn add_piece(&mut self, item: &Item) -> Result<bool> {
        let ItemKey::Path(path) = item.key() else { return Ok(false) };
        let piece = Inside::of(path)?.map(|inside| inside.piece()).transpose()?.flatten();
        let Some(Piece { container, number, bytes }) = piece else { return Ok(false) };
        // No item's serial number has the highest bit.
        let container = FixedState::default().hash_one(container) | 1 << 63;
        if self.chunks.is_empty() {
            (self.item, self.start[0], self.size[0]) = (Some(container), number, 1);
        }
        self.is_packed = true;
        self.chunks.push(ChunkUse::decoded(ChunkKey::new(container, number), bytes));
        Ok(true)
    }

    fn locate(&mut self, array: &AnyLazy, resolved: &Resolved) -> Result {
        let (mut item, mut region) = (array.item.clone(), resolved.region.clone());
        while region.iter().all(|run| run.len > 0)
            && let Some(input) = item.reader()?.first_input(&region)?
        {
            (item, region) = input;
        }
        if self.add_piece(&item)? {
            return Ok(());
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
