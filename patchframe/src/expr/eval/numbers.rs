//! Arithmetic and casts. A result that does not fit is an error in every build.

use super::Operand;
use crate::array::DType;
use crate::error::{Error, Result, ensure, error};
use crate::expr::Arithmetic;
use crate::schema::{Column, Kind};
use arrow_arith::numeric;
use arrow_array::{
    Array, ArrayRef, Datum, Float32Array, Float64Array, Int64Array, TimestampNanosecondArray,
    UInt64Array,
};
use arrow_schema::DataType;
use std::sync::Arc;

pub struct ArrowOperand<'a>(&'a ArrayRef, bool);

impl Datum for ArrowOperand<'_> {
    fn get(&self) -> (&dyn Array, bool) {
        (&**self.0, self.1)
    }
}

impl Operand {
    pub fn datum(&self) -> Result<ArrowOperand<'_>> {
        Ok(ArrowOperand(self.column.array()?, self.is_constant))
    }

    pub fn map(&self, change: impl FnOnce(&Column) -> Result<Column>) -> Result<Self> {
        Ok(Self { column: change(&self.column)?, is_constant: self.is_constant })
    }

    fn text(&self, row: usize) -> String {
        self.column.text(if self.is_constant { 0 } else { row })
    }
}

/// The first of `len` rows that `fails` on, given that it fails on all of them together.
fn first_failure(len: usize, fails: impl Fn(std::ops::Range<usize>) -> bool) -> usize {
    let mut suspects = 0..len;
    while suspects.len() > 1 {
        let middle = suspects.start + suspects.len() / 2;
        suspects = if fails(suspects.start..middle) {
            suspects.start..middle
        } else {
            middle..suspects.end
        };
    }
    suspects.start
}

fn number(column: &Column) -> Result<DType> {
    match column.kind {
        Kind::Number(dtype) => Ok(dtype),
        _ => column.mismatch("numbers"),
    }
}

pub fn arithmetic(how: Arithmetic, left: &Operand, right: &Operand) -> Result<Column> {
    let (dtype, other) = (number(&left.column)?, number(&right.column)?);
    ensure!(dtype == other, SchemaMismatch, "cannot mix {dtype} with {other}; cast one of them");
    let attempt = |left: &Operand, right: &Operand| -> Result<Column> {
        let kernel = match how {
            Arithmetic::Add => numeric::add,
            Arithmetic::Sub => numeric::sub,
            Arithmetic::Mul => numeric::mul,
            Arithmetic::Rem => numeric::rem,
            Arithmetic::Div if matches!(dtype, DType::F32 | DType::F64) => numeric::div,
            Arithmetic::Div => return divide_as_floats(left, right),
        };
        Ok(Column::plain(Kind::Number(dtype), kernel(&left.datum()?, &right.datum()?)?))
    };
    attempt(left, right).map_err(|_| {
        let len = if left.is_constant { right.column.len() } else { left.column.len() };
        let row = first_failure(len, |rows| {
            (|| attempt(&left.take(rows.clone())?, &right.take(rows)?))().is_err()
        });
        let sum = format!("{} {} {}", left.text(row), how.symbol(), right.text(row));
        match how {
            Arithmetic::Div | Arithmetic::Rem => error!(Overflow, "{sum} divides by zero"),
            _ => error!(Overflow, "{sum} does not fit `{}`", left.column.kind),
        }
        .at_position(row)
    })
}

fn divide_as_floats(left: &Operand, right: &Operand) -> Result<Column> {
    let floats = |side: &Operand| side.map(|column| cast(column, DType::F64));
    let quotient = numeric::div(&floats(left)?.datum()?, &floats(right)?.datum()?)?;
    let quotient = Column::plain(Kind::Number(DType::F64), quotient);
    // Only a zero divisor takes a quotient of integers out of the finite numbers.
    let finite = quotient.downcast::<Float64Array>()?.iter().flatten().all(f64::is_finite);
    ensure!(finite || left.column.kind.is_float(), Overflow, "division by zero");
    Ok(quotient)
}

pub fn negate(column: &Column) -> Result<Column> {
    if column.kind.is_float() {
        return Ok(Column::plain(column.kind.clone(), numeric::neg(column.array()?)?));
    }
    arithmetic(
        Arithmetic::Sub,
        &zero(column)?,
        &Operand { column: column.clone(), is_constant: false },
    )
}

fn zero(like: &Column) -> Result<Operand> {
    Ok(Operand { column: cast(&Column::of([0_u8])?, number(like)?)?, is_constant: true })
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
    let cast = Column::plain(kind.clone(), arrow_cast::cast(column.array()?, &kind.data_type())?);
    let as_floats = |column: &Column| -> Result<Float64Array> {
        Ok(arrow_array::cast::downcast_array(&arrow_cast::cast(
            column.array()?,
            &DataType::Float64,
        )?))
    };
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
