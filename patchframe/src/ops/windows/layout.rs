//! The windows of a grid over every row, numbered but not yet written out.

use super::extents::Extents;
use crate::array::check_room;
use crate::column::{Slices, Spans};
use crate::dataset::Frame;
use crate::dims::{Edge, RunWindows, Span, Tiling};
use crate::error::{Result, ensure, error};
use crate::expr::Node;
use crate::limits;
use crate::util::parallel;
use arrow_buffer::ScalarBuffer;
use std::iter::repeat_n;
use std::ops::Range;

/// A row that has windows, and those along each axis.
pub type RowWindows = (u32, Vec<RunWindows>);

/// Each row that has windows.
pub fn tile(input: &Frame, extent: &Node, tilings: &[Tiling]) -> Result<Vec<RowWindows>> {
    tilings.iter().try_for_each(Tiling::check)?;
    let extents = Extents::new(input, extent, tilings.iter().map(|tiling| &tiling.axis))?;
    let mut rows = Vec::new();
    for row in (0..input.len()).filter(|&row| !extents.is_void(row)) {
        let along = |(axis, tiling): (usize, &Tiling)| {
            extents.along(row, axis).and_then(|(extent, gaps)| tiling.windows_by_run(extent, gaps))
        };
        let windows = tilings.iter().enumerate().map(along).collect::<Result<Vec<_>>>();
        let windows = windows.map_err(|error| error.at_row(input.labels.quoted(row)))?;
        if windows.iter().all(|windows| windows.len() > 0) {
            rows.push((row as u32, windows));
        }
    }
    Ok(rows)
}

pub fn check_size(windows: u64) -> Result {
    let most = limits::ROWS;
    ensure!(
        windows <= most as u64,
        Limit,
        "{windows} windows pass the limit of {most} rows in one plan"
    );
    Ok(())
}

pub struct Layout {
    tilings: Vec<Tiling>,
    rows: Vec<RowWindows>,
    /// The number of each row's first window, and last the number of all.
    firsts: Vec<u64>,
}

impl Layout {
    pub fn new(input: &Frame, extent: &Node, tilings: &[Tiling]) -> Result<Self> {
        let (rows, mut firsts) = (tile(input, extent, tilings)?, vec![0_u64]);
        for (at, (_, windows)) in rows.iter().enumerate() {
            let next = firsts[at].checked_add(product(windows)).filter(|&next| next < u64::MAX);
            firsts.push(next.ok_or_else(|| error!(Limit, "there are too many windows to count"))?);
        }
        Ok(Self { tilings: tilings.to_vec(), rows, firsts })
    }

    pub fn len(&self) -> u64 {
        self.firsts[self.rows.len()]
    }

    pub fn rows_with_windows(&self) -> impl ExactSizeIterator<Item = u32> {
        self.rows.iter().map(|(row, _)| *row)
    }

    /// The row and the slice of each of these windows.
    pub fn windows(&self, numbers: Range<u64>) -> Result<(Vec<u32>, Slices)> {
        check_size(numbers.end - numbers.start)?;
        let len = (numbers.end - numbers.start) as usize;
        let bounds = self.tilings.iter().map(|tiling| if tiling.edge == Edge::Pad { 3 } else { 2 });
        check_room(len, size_of::<u32>() + bounds.sum::<usize>() * size_of::<i64>(), "windows")?;
        let mut source = Vec::with_capacity(len);
        for ((row, _), own) in self.parts(&numbers) {
            source.extend(repeat_n(*row, (own.end - own.start) as usize));
        }
        let along = |(axis, tiling): (usize, &Tiling)| {
            let picks: [fn(Span) -> i64; 3] = [|it| it.start, |it| it.stop, |it| it.padding];
            let picks = &picks[..if tiling.edge == Edge::Pad { 3 } else { 2 }];
            let bounds = parallel::map(picks, |&pick| self.values(&numbers, axis, pick));
            let (start, stop) = (bounds[0].clone(), bounds[1].clone());
            Spans { start, stop, step: None, padding: bounds.get(2).cloned() }
        };
        let spans = parallel::map(self.tilings.iter().enumerate(), along);
        let axes = self.tilings.iter().map(|tiling| tiling.axis.clone()).collect();
        Ok((source, Slices { axes, spans, validity: None, len }))
    }

    /// The rows that `numbers` reach, each with the numbers among its own windows.
    fn parts(&self, numbers: &Range<u64>) -> impl Iterator<Item = (&RowWindows, Range<u64>)> {
        let Range { start, end } = *numbers;
        let skipped = self.firsts.partition_point(|&first| first <= start) - 1;
        let rows = self.rows[skipped..].iter().zip(self.firsts[skipped..].windows(2));
        rows.take_while(move |(_, own)| own[0] < end)
            .map(move |(row, own)| (row, start.saturating_sub(own[0])..end.min(own[1]) - own[0]))
    }

    fn values(
        &self,
        numbers: &Range<u64>,
        axis: usize,
        pick: fn(Span) -> i64,
    ) -> ScalarBuffer<i64> {
        let mut values = Vec::with_capacity((numbers.end - numbers.start) as usize);
        crate::array::prefault(values.spare_capacity_mut());
        for ((_, windows), Range { mut start, end }) in self.parts(numbers) {
            let (own, repeats) = (&windows[axis], product(&windows[axis + 1..]));
            let (mut number, mut due) = (start / repeats % own.len(), repeats - start % repeats);
            let (first, full) = (values.len(), values.len() + (end - start) as usize);
            let period_end = end.min(start.saturating_add(own.len() * repeats));
            while start < period_end {
                let count = due.min(period_end - start);
                values.extend(repeat_n(pick(own.get(number)), count as usize));
                number = if number + 1 == own.len() { 0 } else { number + 1 };
                (start, due) = (start + count, repeats);
            }
            // The axes before this one repeat its values.
            while values.len() < full {
                values.extend_from_within(first..values.len().min(first + full - values.len()));
            }
        }
        values.into()
    }
}

fn product(windows: &[RunWindows]) -> u64 {
    windows.iter().fold(1, |count, windows| count.saturating_mul(windows.len()))
}
