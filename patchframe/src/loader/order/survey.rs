//! Where each row lies in its file, and which chunks it needs. Reads headers only.

use crate::error::Result;
use crate::loader::feed::Feed;
use crate::schema::internal::Stacker;
use crate::source::{AnyLazy, ChunkKey, ChunkUse, Resolved};
use crate::source::{Item, place};
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use smallvec::SmallVec;

/// The dimensions that tell neighbours apart: an array's last ones.
pub const AXES: usize = 4;
const ROWS_IN_A_TASK: usize = 256;
const TASKS_AT_ONCE: usize = 64;

/// Rows are grouped in cells, about one window in size, and cells in districts.
/// Everything is numbered in order of first appearance, so it is the same in every process.
#[derive(Default)]
pub struct Survey {
    pub budget: usize,
    pub cell_of_row: Vec<u32>,
    pub cells: Vec<Cell>,
    pub chunk_bytes: Vec<usize>,
    /// For each district, how many cells it spans along each axis.
    pub districts: Vec<[u32; AXES]>,
}

pub struct Cell {
    pub district: u32,
    /// Counted in cells, from the district's corner.
    pub at: [u32; AXES],
    pub chunks: SmallVec<[u32; 4]>,
}

/// What one row reads. A row that cannot be placed has no item, and fails when its batch is read.
#[derive(Default)]
struct Place {
    item: Option<u64>,
    start: [usize; AXES],
    /// The window, rounded up to whole chunks.
    size: [usize; AXES],
    chunks: SmallVec<[ChunkUse; 4]>,
}

impl Survey {
    /// `None` if no row is read in chunks, so that any order is as fast as another.
    pub fn take(feed: &Feed, budget: usize, stacker: &Stacker) -> Result<Option<Self>> {
        let mut survey = Self { budget, ..Self::default() };
        let (mut items, mut cells) = (HashMap::new(), HashMap::new());
        let (mut chunks, mut listed) = (HashMap::<ChunkKey, u32>::new(), HashSet::new());
        let rows: Vec<_> = (0..feed.len() as u32).collect();
        for wave in rows.chunks(ROWS_IN_A_TASK * TASKS_AT_ONCE) {
            stacker.check_stop()?;
            let tasks = wave.par_chunks(ROWS_IN_A_TASK);
            let places = || tasks.map(|rows| Place::of_rows(feed, rows)).collect();
            let places: Vec<_> = place::widely(Item::any_is_remote(), places);
            for place in places.into_iter().flatten() {
                let next = items.len() as u32;
                let (item, size) = *items.entry(place.item).or_insert((next, place.size));
                let at = std::array::from_fn(|axis| (place.start[axis] / size[axis].max(1)) as u32);
                let cell = *cells.entry((item, at)).or_insert_with(|| {
                    survey.cells.push(Cell { district: item, at, chunks: SmallVec::new() });
                    survey.cells.len() as u32 - 1
                });
                survey.cell_of_row.push(cell);
                for ChunkUse { key, bytes } in place.chunks {
                    let chunk = *chunks.entry(key).or_insert_with(|| {
                        survey.chunk_bytes.push(bytes);
                        survey.chunk_bytes.len() as u32 - 1
                    });
                    if listed.insert((cell, chunk)) {
                        survey.cells[cell as usize].chunks.push(chunk);
                    }
                }
            }
        }
        Ok((!chunks.is_empty()).then(|| survey.divided()))
    }

    /// All that it says, to recognise it by.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        let cells = self
            .cells
            .iter()
            .flat_map(|cell| [&cell.district].into_iter().chain(&cell.at).chain(&cell.chunks));
        let small = self.cell_of_row.iter().chain(cells).map(|&number| number.into());
        small.chain(self.chunk_bytes.iter().map(|&bytes| bytes as u64))
    }

    /// About how many cells' chunks fit in the budget.
    pub fn cells_in_budget(&self) -> usize {
        let bytes = self.chunk_bytes.iter().fold(0_usize, |sum, &bytes| sum.saturating_add(bytes));
        self.budget / (bytes / self.cells.len()).max(1)
    }

    /// Cuts each item, so far one district, into districts. Chunks on their borders are decoded
    /// twice, so they are as wide as the budget can sweep several of at once.
    fn divided(mut self) -> Self {
        let side = (self.cells_in_budget() / 16).clamp(8, 32) as u32;
        let mut numbers = HashMap::new();
        for cell in &mut self.cells {
            let key = (cell.district, cell.at.map(|at| at / side));
            cell.district = *numbers.entry(key).or_insert_with(|| {
                self.districts.push([1; AXES]);
                self.districts.len() as u32 - 1
            });
            cell.at = cell.at.map(|at| at % side);
            let spans = &mut self.districts[cell.district as usize];
            *spans = std::array::from_fn(|axis| spans[axis].max(cell.at[axis] + 1));
        }
        self
    }
}

impl Place {
    fn of_rows(feed: &Feed, rows: &[u32]) -> Vec<Self> {
        match feed.arrays(rows) {
            Ok(columns) => (0..rows.len())
                .map(|row| Self::of(columns.iter().filter_map(|column| column.cell(row))))
                .map(Result::unwrap_or_default)
                .collect(),
            Err(_) if rows.len() == 1 => vec![Self::default()],
            Err(_) => rows.chunks(1).flat_map(|row| Self::of_rows(feed, row)).collect(),
        }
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
        let unit = array.item.reader()?.decode_unit().or(array.info()?.chunks());
        self.item = Some(array.item.serial());
        for (slot, (axis, run)) in resolved.region.iter().enumerate().rev().take(AXES).enumerate() {
            let chunk = unit.map_or(1, |unit| unit[axis].max(1));
            (self.start[slot], self.size[slot]) =
                (run.start, run.bounds().len().next_multiple_of(chunk));
        }
        Ok(())
    }
}
