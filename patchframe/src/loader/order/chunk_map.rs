//! The rows of a loader, grouped by where they lie in their files.

use super::place::{AXES, Place};
use crate::error::Result;
use crate::io::place;
use crate::loader::inputs::Inputs;
use crate::schema::internal::Stacker;
use crate::source::{ChunkKey, ChunkUse, Item};
use crate::util::parallel;
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

const TASKS_AT_ONCE: usize = 64;

/// Rows are grouped in cells, about one window in size, and cells in districts.
/// Everything is numbered in order of first appearance, so it is the same in every process.
#[derive(Default)]
pub struct ChunkMap {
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

impl ChunkMap {
    /// `None` if no row is read in chunks, so that any order is as fast as another.
    pub fn take(inputs: &Inputs, budget: usize, stacker: &Stacker) -> Result<Option<Self>> {
        let mut chunk_map = Self { budget, ..Self::default() };
        let (mut items, mut cells) = (HashMap::new(), HashMap::new());
        let (mut chunks, mut listed) = (HashMap::<ChunkKey, u32>::new(), HashSet::new());
        let task_rows = (inputs.len() / (16 * TASKS_AT_ONCE)).clamp(256, 4096);
        chunk_map.cell_of_row = Vec::with_capacity(inputs.len());
        for first in (0..inputs.len()).step_by(task_rows * TASKS_AT_ONCE) {
            stacker.check_stop()?;
            let end = inputs.len().min(first + task_rows * TASKS_AT_ONCE);
            let wave: Vec<_> = (first as u32..end as u32).collect();
            let places =
                || parallel::map(wave.chunks(task_rows), |rows| Place::of_rows(inputs, rows));
            let places: Vec<_> = place::on_io_threads(Item::any_is_remote(), places);
            for (place, rows) in places.into_iter().flatten() {
                let next = items.len() as u32;
                let (item, size) = *items.entry(place.item).or_insert((next, place.size));
                let at = std::array::from_fn(|axis| (place.start[axis] / size[axis].max(1)) as u32);
                let cell = *cells.entry((item, at)).or_insert_with(|| {
                    chunk_map.cells.push(Cell { district: item, at, chunks: SmallVec::new() });
                    chunk_map.cells.len() as u32 - 1
                });
                chunk_map.cell_of_row.extend(std::iter::repeat_n(cell, rows));
                for ChunkUse { key, bytes, .. } in place.chunks {
                    let chunk = *chunks.entry(key).or_insert_with(|| {
                        chunk_map.chunk_bytes.push(bytes);
                        chunk_map.chunk_bytes.len() as u32 - 1
                    });
                    if listed.insert((cell, chunk)) {
                        chunk_map.cells[cell as usize].chunks.push(chunk);
                    }
                }
            }
        }
        Ok((!chunks.is_empty()).then(|| chunk_map.divided()))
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
