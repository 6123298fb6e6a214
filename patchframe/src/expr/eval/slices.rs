//! Kernels over columns of slices.

use super::bools;
use crate::column::{Slices, Spans};
use crate::dims::{Axis, Position, Span, Ticks};
use crate::error::{Result, ensure};
use crate::schema::{Column, Kind};
use crate::time::Timestamp;
use arrow_array::{BooleanArray, Int64Array, TimestampNanosecondArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};

fn to_ticks(column: &Column, axis: &Axis) -> Result<ScalarBuffer<i64>> {
    match axis.unit.ticks {
        Ticks::Whole => Ok(column.downcast::<Int64Array>()?.values().clone()),
        Ticks::Instant => Ok(column.downcast::<TimestampNanosecondArray>()?.values().clone()),
        Ticks::Billionths => {
            let ticks = |(row, value): (usize, Option<f64>)| {
                value.map_or(Ok(0), f64::to_ticks).map_err(|error| error.at_position(row))
            };
            column.downcast::<arrow_array::Float64Array>()?.iter().enumerate().map(ticks).collect()
        }
    }
}

/// Positions as numbers of the axis's own type.
pub fn from_ticks(axis: &Axis, ticks: impl Iterator<Item = Option<i64>>) -> Result<Column> {
    match axis.unit.ticks {
        Ticks::Whole => Column::of(ticks),
        Ticks::Billionths => Column::of(ticks.map(|ticks| ticks.map(f64::from_ticks))),
        Ticks::Instant => Column::of(ticks.map(|ticks| ticks.map(Timestamp::from_ticks))),
    }
}

pub fn between(axis: &Axis, start: &Column, stop: &Column) -> Result<Column> {
    let spans = Spans {
        start: to_ticks(start, axis)?,
        stop: to_ticks(stop, axis)?,
        step: None,
        padding: None,
    };
    let validity = NullBuffer::union(start.validity().as_ref(), stop.validity().as_ref());
    let slices =
        Slices { axes: [axis.clone()].into(), spans: vec![spans], validity, len: start.len() };
    slices.check()?;
    Ok(slices.into())
}

pub fn bound(slices: &Slices, axis: &Axis, pick: fn(Span) -> i64) -> Result<Column> {
    let spans = slices.along(axis)?;
    from_ticks(
        axis,
        (0..slices.len).map(|row| (!slices.is_null(row)).then(|| pick(spans.get(row)))),
    )
}

/// What is left of two slices that do not meet has no length, but must not pass for an instant.
pub fn intersect(a: &Slices, b: &Slices) -> Result<Column> {
    let mut shared = a.cut(b)?;
    for (axis, spans) in shared.axes.iter().zip(&mut shared.spans) {
        let Some((own, theirs)) = a.find(axis).zip(b.find(axis)) else { continue };
        let settled = |row: usize| match (own.get(row), theirs.get(row)) {
            (a, b) if (a.is_instant() || b.is_instant()) && a.overlaps(b) => spans.get(row),
            _ if a.is_null(row) || b.is_null(row) => spans.get(row),
            _ => spans.get(row).no_instant(),
        };
        if !spans.all(|start, stop| start < stop) {
            *spans = (0..a.len).map(settled).collect();
        }
    }
    Ok(shared.into())
}

pub fn overlaps(a: &Slices, b: &Slices) -> Result<Column> {
    let (kind, other) = (Kind::Slice(a.axes.clone()), Kind::Slice(b.axes.clone()));
    ensure!(
        a.axes.len() == b.axes.len(),
        SchemaMismatch,
        "`{kind}` does not line up with `{other}`"
    );
    a.check_bounded()?;
    b.check_bounded()?;
    let mut holds = BooleanBuffer::new_set(a.len);
    for (axis, own) in a.axes.iter().zip(&a.spans) {
        let theirs = b.along(axis)?;
        let share = |row: usize| own.get(row).overlaps(theirs.get(row));
        holds = &holds & &BooleanBuffer::collect_bool(a.len, share);
    }
    Ok(bools(BooleanArray::new(holds, NullBuffer::union(a.validity.as_ref(), b.validity.as_ref()))))
}

pub fn volume(slices: &Slices) -> Result<Column> {
    slices.check_bounded()?;
    let volume = |row: usize| {
        let lengths = slices.axes.iter().zip(&slices.spans).map(|(axis, spans)| {
            spans.stop[row].abs_diff(spans.start[row]) as f64 / axis.unit.ticks.per_unit() as f64
        });
        (!slices.is_null(row)).then(|| lengths.product::<f64>())
    };
    Column::of((0..slices.len).map(volume))
}
