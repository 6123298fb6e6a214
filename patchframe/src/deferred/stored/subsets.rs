//! Cells that point into shared frames, as lists of positions. Each frame is written once.

use super::values::unexpected;
use crate::dataset::Frame;
use crate::dataset::cell::{Contents, column_of_subsets};
use crate::error::{Result, ensure};
use crate::schema::{Column, Kind, Labels};
use arrow_array::builder::{LargeListBuilder, UInt32Builder};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, UInt32Array};
use hashbrown::HashMap;
use std::sync::Arc;

/// The lists, and the frames without the rows that no cell holds.
pub fn write(column: &Column) -> Result<(ArrayRef, Vec<Arc<Frame>>)> {
    let cells = (0..column.len()).map(|row| Contents::at(column, row));
    let cells = cells.collect::<Result<Vec<_>>>()?;
    let (mut numbers, mut used) = (HashMap::new(), Vec::new());
    for cell in cells.iter().flatten() {
        let number = *numbers.entry(Arc::as_ptr(&cell.frame)).or_insert_with(|| {
            used.push((&cell.frame, Vec::new()));
            used.len() - 1
        });
        used[number].1.extend(cell.positions());
    }
    for (_, rows) in &mut used {
        rows.sort_unstable();
        rows.dedup();
    }
    let mut lists = LargeListBuilder::new(UInt32Builder::new());
    for cell in &cells {
        lists.append_option(cell.as_ref().map(|cell| {
            let number = numbers[&Arc::as_ptr(&cell.frame)];
            let kept = &used[number].1;
            let rows = cell.positions().map(move |row| kept.partition_point(|&it| it < row));
            [number].into_iter().chain(rows).map(|it| Some(it as u32))
        }));
    }
    let frames = used.into_iter().map(|(frame, rows)| Ok(frame.take(&rows.into())?.into()));
    Ok((Arc::new(lists.finish()), frames.collect::<Result<_>>()?))
}

pub fn read(array: &ArrayRef, frames: &[Arc<Frame>]) -> Result<Column> {
    let wrong = || unexpected(array, "lists of positions");
    let lists = array.as_list_opt::<i64>().ok_or_else(wrong)?;
    let numbers = lists.values().as_primitive_opt::<UInt32Type>().ok_or_else(wrong)?.values();
    Labels::check_count(numbers.len())?;
    // For each frame, the rows and the length of each of its cells.
    let mut listings = vec![(Vec::new(), Vec::new()); frames.len()];
    let (mut places, mut sorted) = (Vec::with_capacity(lists.len()), Vec::new());
    for (row, bounds) in lists.offsets().windows(2).enumerate() {
        if lists.is_null(row) {
            places.push(None);
            continue;
        }
        let list = &numbers[bounds[0] as usize..bounds[1] as usize];
        let (&number, rows) = list.split_first().ok_or_else(wrong)?;
        sorted.clear();
        sorted.extend(rows.iter().map(|&row| row as usize));
        sorted.sort_unstable();
        let holds_all = |frame: &Arc<Frame>| sorted.last().is_none_or(|&last| last < frame.len());
        ensure!(
            frames.get(number as usize).is_some_and(holds_all) && sorted.is_sorted_by(|a, b| a < b),
            Format,
            "a cell names a row twice, or one that was not saved"
        );
        let (all, counts) = &mut listings[number as usize];
        places.push(Some((number as usize, counts.len())));
        all.extend_from_slice(rows);
        counts.push(rows.len() as u32);
    }
    let (mut parts, mut starts) = (vec![Column::nulls(&Kind::Dataset(None), 0)], vec![0]);
    for (frame, (rows, counts)) in frames.iter().zip(listings) {
        starts.push(starts[starts.len() - 1] + counts.len());
        parts.push(column_of_subsets(frame.clone(), rows, counts));
    }
    let place = |(number, at): (usize, usize)| (starts[number] + at) as u32;
    let places: UInt32Array = places.into_iter().map(|it| it.map(place)).collect();
    Column::concat(&parts.iter().collect::<Vec<_>>())?.take(&places)
}
