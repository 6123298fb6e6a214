//! Functions of numbers, and the lesser or greater of two values.

use super::{bools, cast, holds, malformed, numbers, validity};
use crate::array::DType;
use crate::error::{Result, error};
use crate::expr::Comparison;
use crate::schema::{Column, Kind};
use arrow_array::{BooleanArray, Float32Array, Float64Array, UInt32Array};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Maths {
    Exp,
    Ln,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Pow,
    Floor,
    Ceil,
    /// To this many decimals.
    Round(u8),
    IsNan,
    IsFinite,
    Least,
    Greatest,
    Clamp,
}

impl Maths {
    #[cfg(feature = "query")]
    pub fn can_fail(self) -> bool {
        matches!(self, Self::Clamp | Self::Round(1..))
    }

    pub(super) fn apply(self, inputs: &[Column]) -> Result<Column> {
        match (self, inputs) {
            (Self::Floor | Self::Ceil | Self::Round(_), [a]) if a.kind.is_integer() => {
                Ok(a.clone())
            }
            (Self::Floor, [a]) => rounded(a, f64::floor),
            (Self::Ceil, [a]) => rounded(a, f64::ceil),
            (Self::Round(decimals), [a]) => {
                let scale = 10_f64.powi(decimals.into());
                // Past 2^52 a float has no fraction left to round.
                rounded(a, |value| match (value * scale).abs() < 1.0 / f64::EPSILON {
                    true => (value * scale).round() / scale,
                    false => value,
                })
            }
            (Self::Exp, [a]) => unary(a, f64::exp),
            (Self::Ln, [a]) => unary(a, f64::ln),
            (Self::Log2, [a]) => unary(a, f64::log2),
            (Self::Log10, [a]) => unary(a, f64::log10),
            (Self::Sin, [a]) => unary(a, f64::sin),
            (Self::Cos, [a]) => unary(a, f64::cos),
            (Self::Tan, [a]) => unary(a, f64::tan),
            (Self::Asin, [a]) => unary(a, f64::asin),
            (Self::Acos, [a]) => unary(a, f64::acos),
            (Self::Atan, [a]) => unary(a, f64::atan),
            (Self::Atan2, [a, b]) => binary(a, b, f64::atan2),
            (Self::Pow, [a, b]) => binary(a, b, f64::powf),
            (Self::IsNan, [a]) => Ok(bools(BooleanArray::from_unary(&doubles(a)?, f64::is_nan))),
            (Self::IsFinite, [a]) => {
                Ok(bools(BooleanArray::from_unary(&doubles(a)?, f64::is_finite)))
            }
            (Self::Least, [a, b]) => extreme(a, b, Comparison::Lt),
            (Self::Greatest, [a, b]) => extreme(a, b, Comparison::Gt),
            (Self::Clamp, [a, low, high]) => clamp(a, low, high),
            _ => Err(malformed(&self)),
        }
    }
}

/// Numbers of any type as `f64`.
pub fn doubles(column: &Column) -> Result<Float64Array> {
    cast(column, DType::F64)?.downcast().cloned()
}

/// `values` in the type of a mean of `source`: `f32` stays, and the rest are `f64`.
pub fn floats_like(source: &Column, values: Float64Array) -> Column {
    if source.kind != Kind::Number(DType::F32) {
        return numbers::floats(values);
    }
    let singles: Float32Array = values.unary(|value| value as f32);
    Column::plain(source.kind.clone(), Arc::new(singles))
}

fn unary(column: &Column, function: fn(f64) -> f64) -> Result<Column> {
    Ok(floats_like(column, doubles(column)?.unary(function)))
}

fn binary(a: &Column, b: &Column, function: fn(f64, f64) -> f64) -> Result<Column> {
    let (own, other) = (doubles(a)?, doubles(b)?);
    let values = own.values().iter().zip(other.values()).map(|(&a, &b)| function(a, b));
    let validity = arrow_buffer::NullBuffer::union(a.validity().as_ref(), b.validity().as_ref());
    Ok(floats_like(a, Float64Array::try_new(values.collect(), validity)?))
}

fn rounded(column: &Column, round: impl Fn(f64) -> f64) -> Result<Column> {
    let Kind::Number(dtype) = column.kind else { return column.mismatch("numbers") };
    cast(&numbers::floats(doubles(column)?.unary(round)), dtype)
}

/// `b` where it `beats` `a` or is NaN, and `a` elsewhere. Null if either is.
fn extreme(a: &Column, b: &Column, beats: Comparison) -> Result<Column> {
    let second = &holds(beats, b, a)? | &holds(Comparison::Ne, b, b)?;
    let stacked = Column::concat(&[a, b])?;
    let rows = second.iter().enumerate().map(|(row, second)| row + usize::from(second) * a.len());
    let present = &validity(a) & &validity(b);
    stacked.take(&UInt32Array::new(rows.map(|row| row as u32).collect(), Some(present.into())))
}

fn clamp(values: &Column, low: &Column, high: &Column) -> Result<Column> {
    if let Some(row) = holds(Comparison::Gt, low, high)?.set_indices().next() {
        let (low, high) = (low.quoted(row), high.quoted(row));
        let reversed = error!(InvalidArgument, "the lower bound {low} is above the upper, {high}");
        return Err(reversed.at_position(row));
    }
    extreme(&extreme(values, low, Comparison::Gt)?, high, Comparison::Lt)
}
