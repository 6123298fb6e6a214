//! Which rows go together. It depends on the rows alone, so a restart finds the same partitions.

use crate::error::Result;
use crate::expr::eval::Evaluator;
use crate::io::place;
use crate::source::{AnyLazy, Item, ItemKey, SourceId};
use crate::task::Task;
use crate::util::parallel;
use arrow_array::UInt32Array;
use hashbrown::HashMap;
use smallvec::SmallVec;

const ROWS_SURVEYED: usize = 256;

pub fn blocks(rows: usize, size: usize) -> Vec<UInt32Array> {
    let block =
        |start: usize| (start as u32..rows.min(start.saturating_add(size)) as u32).collect();
    (0..rows).step_by(size).map(block).collect()
}

/// Where a row's array starts.
struct Start {
    item: (SourceId, ItemKey),
    /// Counted in chunks, or in samples if it has none.
    at: SmallVec<[usize; 4]>,
}

impl Start {
    fn of(array: &AnyLazy) -> Result<Self> {
        let unit = array.item.reader()?.decode_unit().or(array.info()?.chunks());
        let region = array.resolve()?.region;
        let chunk = |axis: usize| unit.map_or(1, |unit| unit[axis].max(1));
        Ok(Self {
            item: (array.item.descriptor().id(), array.item.key().clone()),
            at: region.iter().enumerate().map(|(axis, run)| run.start / chunk(axis)).collect(),
        })
    }
}

/// At least `size` rows each but for the last, in the order of their files and chunks.
pub fn by_chunk(task: &Task, size: usize) -> Vec<UInt32Array> {
    let Some(&arrays) = super::inputs::arrays(task).first() else {
        return blocks(task.len(), size);
    };
    // A row that cannot be placed fails, with its name, when its partition runs.
    let survey = |rows: &UInt32Array| -> Vec<_> {
        let mut evaluator = Evaluator::new(&task.columns, None, task.len()).on(rows.clone());
        let column = evaluator.evaluate(arrays).ok();
        (0..rows.len()).map(|row| Start::of(&column.as_ref()?.cell(row)?).ok()).collect()
    };
    let (mut items, mut placed) = (HashMap::new(), Vec::with_capacity(task.len()));
    for wave in blocks(task.len(), ROWS_SURVEYED).chunks(ROWS_SURVEYED) {
        let starts = || parallel::map(wave, survey).into_iter().flatten().collect::<Vec<_>>();
        for start in place::on_io_threads(Item::any_is_remote(), starts) {
            let next = items.len();
            let key = start.map(|Start { item, at }| (*items.entry(item).or_insert(next), at));
            placed.push((key, placed.len() as u32));
        }
    }
    parallel::sort_unstable(&mut placed);

    let mut partitions: Vec<Vec<u32>> = Vec::new();
    for chunk in placed.chunk_by(|a, b| a.0.is_some() && a.0 == b.0) {
        let rows = chunk.iter().map(|row| row.1);
        match partitions.last_mut().filter(|last| last.len() < size) {
            Some(last) => last.extend(rows),
            None => partitions.push(rows.collect()),
        }
    }
    partitions.into_iter().map(UInt32Array::from).collect()
}
