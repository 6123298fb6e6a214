//! Kernels over columns of lazy arrays.

use super::grid;
use crate::array::{AnyArray, Fill};
use crate::column::{Arrays, Data, Slices};
use crate::dims::{Axis, Span};
use crate::error::{Result, ensure, error};
use crate::schema::{Column, Kind};
use crate::source::{AnyLazy, OutOfBounds, Padding};
use std::sync::Arc;

fn like(column: &Column, arrays: Arrays) -> Column {
    Column { kind: column.kind.clone(), data: Data::Arrays(arrays) }
}

/// `work` on each cell that is not null.
fn each_cell<T>(
    column: &Column,
    work: impl Fn(usize, AnyLazy) -> Result<T>,
) -> Result<Vec<Option<T>>> {
    column.as_arrays()?;
    let result = |row| column.cell(row).map(|cell| work(row, cell).map_err(|e| e.at_position(row)));
    (0..column.len()).map(|row| result(row).transpose()).collect()
}

/// Refuses, with no row read, an axis that the column's type lacks.
fn check_dims(column: &Column, axes: &[Axis]) -> Result {
    let Kind::Array(Some(declared)) = &column.kind else { return column.as_arrays().map(drop) };
    for Axis { dim, .. } in axes {
        let known = declared.dims.iter().any(|own| own.dim == *dim);
        ensure!(known, SchemaMismatch, "`{}` has no dimension `{dim}`", column.kind);
    }
    Ok(())
}

pub fn slice(column: &Column, by: &Column, others: &[Column]) -> Result<Column> {
    let (arrays, by) = (column.as_arrays()?, by.as_slices()?);
    check_dims(column, &by.axes)?;
    for other in others {
        grid::check_shared(arrays, other.as_arrays()?, by)?;
    }
    Ok(like(column, arrays.cut(by)?))
}

pub fn slice_relative(column: &Column, by: &Slices) -> Result<Column> {
    check_dims(column, &by.axes)?;
    let cut = |row, cell: AnyLazy| {
        // Only the row's own window ends the wait for it.
        let cut = || Ok(AnyLazy { padding: cell.padding, ..cell.slice_relative(&by.get(row))? });
        (!by.is_null(row)).then(cut).transpose()
    };
    let cells: Vec<_> = each_cell(column, cut)?.into_iter().map(Option::flatten).collect();
    Ok(like(column, Arrays::collect(&cells)))
}

pub fn awaiting_window(column: &Column, awaits_window: bool) -> Result<Column> {
    let arrays = column.as_arrays()?;
    Ok(like(column, arrays.with_padding(|padding| Padding { awaits_window, ..padding })))
}

pub fn covering(column: &Column, windows: &Slices) -> Result<Column> {
    let cut_along = &column.as_arrays()?.view.axes;
    if windows.axes.iter().any(|axis| cut_along.iter().any(|own| own.dim == axis.dim)) {
        each_cell(column, |row, cell| match windows.is_null(row) {
            true => Ok(()),
            false => cell.check_covers(&windows.get(row)),
        })?;
    }
    Ok(column.clone())
}

pub fn extent(column: &Column, axes: &Arc<[Axis]>) -> Result<Column> {
    check_dims(column, axes)?;
    let along = |axis| {
        let spans = each_cell(column, |_, cell| cell.extent_along(axis))?;
        Ok(spans.into_iter().map(|span| span.map_or(Span::new(0, 0), Span::no_instant)).collect())
    };
    let spans = axes.iter().map(along).collect::<Result<_>>()?;
    Ok(Slices { axes: axes.clone(), spans, validity: column.validity(), len: column.len() }.into())
}

pub fn length(column: &Column, axis: &Axis) -> Result<Column> {
    check_dims(column, std::slice::from_ref(axis))?;
    let lengths = each_cell(column, |_, cell| {
        let span = cell.extent_along(axis)?;
        let step = if axis.unit.is_samples() { span.step } else { 1 };
        Ok(i64::try_from(Span { step, ..span }.count_before(span.stop)).unwrap_or(i64::MAX))
    })?;
    super::slices::from_ticks(axis, lengths.into_iter())
}

pub fn sample_rate(column: &Column) -> Result<Column> {
    Column::of(each_cell(column, |_, cell| {
        let missing =
            || cell.item.with_context(error!(SchemaMismatch, "the array has no sample rate"));
        Ok(cell.sample_rate()?.ok_or_else(missing)?.to_f64())
    })?)
}

pub fn out_of_bounds(column: &Column, outside: OutOfBounds) -> Result<Column> {
    Ok(like(column, column.as_arrays()?.with_padding(|padding| Padding { outside, ..padding })))
}

pub fn fill(column: &Column, fill: Fill) -> Result<Column> {
    if let Kind::Array(Some(declared)) = &column.kind {
        fill.encode(declared.dtype)?;
    }
    Ok(like(
        column,
        column.as_arrays()?.with_padding(|padding| Padding { fill: Some(fill), ..padding }),
    ))
}

pub fn materialize(column: &Column) -> Result<Column> {
    Ok(like(column, Arrays::collect(&each_cell(column, |_, cell| cell.materialized())?)))
}

pub fn reduce(column: &Column, how: crate::source::Reducer) -> Result<Column> {
    Column::of(each_cell(column, |_, cell| cell.reduced(how))?)
}

pub fn missing_share(column: &Column, marker: Option<Fill>) -> Result<Column> {
    Column::of(each_cell(column, |_, cell| {
        let info = cell.info()?;
        let nodata = match marker {
            Some(marker) => {
                let mut element = AnyArray::zeros(&[], info.dtype)?;
                element.bytes_mut().copy_from_slice(&marker.encode(info.dtype)?);
                element.to_floats()?.first().copied()
            }
            None => None,
        };
        let mut present = 0;
        cell.for_each_piece(&mut |_, piece| {
            present +=
                piece.iter().filter(|&&value| !value.is_nan() && Some(value) != nodata).count();
        })?;
        let elements: f64 = cell.shape()?.iter().map(|&len| len as f64).product();
        Ok(1.0 - present as f64 / elements.max(1.0))
    })?)
}
