//! Arithmetic. A result that does not fit is an error in every build.

use super::numbers::{cast, floats, number};
use super::{BLOCK, Blocks, Operand};
use crate::array::DType;
use crate::error::{Error, Result, ensure, error};
use crate::expr::Arithmetic;
use crate::schema::Column;
use arrow_array::types::*;
use arrow_array::{ArrowPrimitiveType, Float64Array, PrimitiveArray};
use std::sync::Arc;

/// Works on a block of rows, and gives a bit for each that failed.
type Kernel<T> = fn(&[T; BLOCK], &[T; BLOCK], &mut [T; BLOCK]) -> u64;

/// The [`Kernel`] of a function that gives a value, and whether it has failed.
macro_rules! kernel {
    (|$a:ident, $b:ident| $value:expr) => {
        |left, right, out| {
            let (mut row, mut failed) = (0, 0);
            while row < BLOCK {
                let ($a, $b) = (left[row], right[row]);
                let (value, has_failed) = $value;
                (out[row], failed) = (value, failed | u64::from(has_failed) << row);
                row += 1;
            }
            failed
        }
    };
}

pub fn arithmetic(how: Arithmetic, left: &Operand, right: &Operand) -> Result<Column> {
    let (dtype, other) = (number(&left.column)?, number(&right.column)?);
    ensure!(dtype == other, SchemaMismatch, "cannot mix {dtype} with {other}; cast one of them");
    if how == Arithmetic::Div && left.column.kind.is_integer() {
        return divide_as_floats(left, right);
    }
    macro_rules! integers {
        ($type:ty) => {
            run::<$type>(
                how,
                left,
                right,
                match how {
                    Arithmetic::Add => kernel!(|a, b| a.overflowing_add(b)),
                    Arithmetic::Sub => kernel!(|a, b| a.overflowing_sub(b)),
                    Arithmetic::Mul => kernel!(|a, b| a.overflowing_mul(b)),
                    _ => {
                        kernel!(|a, b| if b == 0 { (0, true) } else { (a.wrapping_rem(b), false) })
                    }
                },
            )
        };
    }
    macro_rules! floats {
        ($type:ty) => {
            run::<$type>(
                how,
                left,
                right,
                match how {
                    Arithmetic::Add => kernel!(|a, b| (a + b, false)),
                    Arithmetic::Sub => kernel!(|a, b| (a - b, false)),
                    Arithmetic::Mul => kernel!(|a, b| (a * b, false)),
                    Arithmetic::Div => kernel!(|a, b| (a / b, false)),
                    Arithmetic::Rem => kernel!(|a, b| (a % b, false)),
                },
            )
        };
    }
    match dtype {
        DType::I8 => integers!(Int8Type),
        DType::I16 => integers!(Int16Type),
        DType::I32 => integers!(Int32Type),
        DType::I64 => integers!(Int64Type),
        DType::U8 => integers!(UInt8Type),
        DType::U16 => integers!(UInt16Type),
        DType::U32 => integers!(UInt32Type),
        DType::U64 => integers!(UInt64Type),
        DType::F16 => floats!(Float16Type),
        DType::F32 => floats!(Float32Type),
        DType::F64 => floats!(Float64Type),
        _ => left.column.mismatch("real numbers"),
    }
}

fn run<T: ArrowPrimitiveType>(
    how: Arithmetic,
    left: &Operand,
    right: &Operand,
    kernel: Kernel<T::Native>,
) -> Result<Column> {
    let (len, validity) = left.rows_with(right)?;
    let a = Blocks::new(left.column.downcast::<PrimitiveArray<T>>()?.values());
    let b = Blocks::new(right.column.downcast::<PrimitiveArray<T>>()?.values());
    let (mut values, mut out) = (Vec::with_capacity(len), [T::Native::default(); BLOCK]);
    for number in 0..len.div_ceil(BLOCK) {
        let mut failed = kernel(a.get(number), b.get(number), &mut out);
        while failed != 0 {
            let row = number * BLOCK + failed.trailing_zeros() as usize;
            if row < len && validity.as_ref().is_none_or(|it| it.is_valid(row)) {
                return Err(failure(how, left, right, row));
            }
            failed &= failed - 1;
        }
        values.extend_from_slice(&out[..BLOCK.min(len - values.len())]);
    }
    let values = PrimitiveArray::<T>::new(values.into(), validity);
    Ok(Column::plain(left.column.kind.clone(), Arc::new(values)))
}

fn failure(how: Arithmetic, left: &Operand, right: &Operand, row: usize) -> Error {
    let [a, b] = [left, right].map(|side| side.column.text(side.own(row)));
    let sum = format!("{a} {} {b}", how.symbol());
    match how {
        Arithmetic::Div | Arithmetic::Rem => error!(Overflow, "{sum} divides by zero"),
        _ => error!(Overflow, "{sum} does not fit `{}`", left.column.kind),
    }
    .at_position(row)
}

fn divide_as_floats(left: &Operand, right: &Operand) -> Result<Column> {
    let floats = |side: &Operand| side.map(|column| cast(column, DType::F64));
    let quotient = arithmetic(Arithmetic::Div, &floats(left)?, &floats(right)?)?;
    // Only a zero divisor takes a quotient of integers out of the finite numbers.
    let is_infinite = |value: Option<f64>| value.is_some_and(|value| !value.is_finite());
    match quotient.downcast::<Float64Array>()?.iter().position(is_infinite) {
        Some(row) => Err(failure(Arithmetic::Div, left, right, row)),
        None => Ok(quotient),
    }
}

pub fn negate(column: &Column) -> Result<Column> {
    let dtype = number(column)?;
    if column.kind.is_float() {
        let wide = cast(column, DType::F64)?;
        return cast(&floats(wide.downcast::<Float64Array>()?.unary(|value| -value)), dtype);
    }
    let zero = Operand { column: cast(&Column::of([0_u8])?, dtype)?, is_constant: true };
    arithmetic(Arithmetic::Sub, &zero, &Operand { column: column.clone(), is_constant: false })
}
