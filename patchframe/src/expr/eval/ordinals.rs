//! Numbers and times as unsigned integers of the same order.

use super::cast;
use crate::array::DType;
use crate::error::Result;
use crate::schema::{Column, Kind};
use arrow_array::{Float64Array, UInt64Array};

const SIGN: u64 = 1 << 63;

/// Both zeros are one number, and NaN becomes `nan`. No other float is 0 or `u64::MAX`.
pub fn ordinals(column: &Column, nan: u64) -> Result<UInt64Array> {
    if column.kind.is_float() {
        let ordinal = |value: f64| match (value + 0.0).to_bits() {
            _ if value.is_nan() => nan,
            bits if bits & SIGN == 0 => bits | SIGN,
            bits => !bits,
        };
        return Ok(cast(column, DType::F64)?.downcast::<Float64Array>()?.unary(ordinal));
    }
    if column.kind == Kind::Number(DType::U64) {
        return column.downcast().cloned();
    }
    Ok(crate::column::arrow::signed(column.array()?)?.unary(|value| value as u64 ^ SIGN))
}

/// The float that has this ordinal. 0 and `u64::MAX` give NaN.
#[cfg(feature = "query")]
pub fn float_at(ordinal: u64) -> f64 {
    let value = f64::from_bits(if ordinal & SIGN == 0 { !ordinal } else { ordinal ^ SIGN });
    if value.is_nan() { f64::NAN } else { value }
}
