//! Casts, and functions of one number. A result that does not fit is an error in every build.

use crate::array::DType;
use crate::column::arrow;
use crate::error::{Error, Result, error};
use crate::schema::{Column, Kind};
use arrow_array::{Float32Array, Float64Array, Int64Array, TimestampNanosecondArray, UInt64Array};
use std::sync::Arc;

pub fn number(column: &Column) -> Result<DType> {
    match column.kind {
        Kind::Number(dtype) => Ok(dtype),
        _ => column.mismatch("numbers"),
    }
}

pub fn abs(column: &Column) -> Result<Column> {
    if column.kind.is_float() {
        let magnitudes = cast(column, DType::F64)?.downcast::<Float64Array>()?.unary(f64::abs);
        return cast(&floats(magnitudes), number(column)?);
    }
    if column.kind.data_type().is_unsigned_integer() {
        return Ok(column.clone());
    }
    let wide = cast(column, DType::I64)?;
    let magnitudes: UInt64Array = wide.downcast::<Int64Array>()?.unary(i64::unsigned_abs);
    cast(&Column::plain(Kind::Number(DType::U64), Arc::new(magnitudes)), number(column)?)
}

pub fn floats(values: Float64Array) -> Column {
    Column::plain(Kind::Number(DType::F64), Arc::new(values))
}

pub fn sqrt(column: &Column) -> Result<Column> {
    if let Ok(values) = column.downcast::<Float32Array>() {
        let roots: Float32Array = values.unary(f32::sqrt);
        return Ok(Column::plain(column.kind.clone(), Arc::new(roots)));
    }
    Ok(floats(column.downcast::<Float64Array>()?.unary(f64::sqrt)))
}

/// Converts numbers. A float may round; a value out of range, or an integer that would differ, is
/// an error.
pub fn cast(column: &Column, dtype: DType) -> Result<Column> {
    if number(column)? == dtype {
        return Ok(column.clone());
    }
    let kind = Kind::Number(dtype);
    let cast = Column::plain(kind.clone(), arrow::recast(column.array()?, &kind.data_type())?);
    let as_floats = |column: &Column| arrow::floats(column.array()?);
    let lost = |&row: &usize| cast.is_null(row) && !column.is_null(row);
    let mut changed = cast.validity().and_then(|_| (0..column.len()).find(lost));
    if column.kind.is_float() && dtype != DType::F64 || dtype == DType::F16 {
        let differs = |(before, after): (Option<f64>, Option<f64>)| match before.zip(after) {
            Some((before, after)) if kind.is_float() => before.is_finite() != after.is_finite(),
            Some((before, after)) => before != after,
            None => before.is_some(),
        };
        changed = as_floats(column)?.iter().zip(&as_floats(&cast)?).position(differs);
    }
    match changed {
        Some(row) => {
            Err(error!(Overflow, "{} is not a `{kind}`", column.text(row)).at_position(row))
        }
        None => Ok(cast),
    }
}

pub fn truncate(column: &Column, period: i64) -> Result<Column> {
    let floor = |nanos: i64| -> Result<i64, Error> {
        let floor = nanos.checked_rem_euclid(period).and_then(|past| nanos.checked_sub(past));
        floor.ok_or_else(|| error!(Overflow, "an instant rounds down past the year 1678"))
    };
    let floors: TimestampNanosecondArray =
        column.downcast::<TimestampNanosecondArray>()?.try_unary(floor)?;
    Ok(Column::plain(Kind::Timestamp, Arc::new(floors.with_timezone("UTC"))))
}
