//! Decimals to and from other numbers. One of more than 38 digits becomes null.

use super::{numbers, retyped, unconvertible};
use crate::error::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal256Type, UInt64Type};
use arrow_array::{Array, ArrayRef, Decimal128Array, Float64Array};
use arrow_buffer::i256;
use arrow_schema::DataType;

/// A float holds every integer up to this, with two bits to spare for rounding.
const EXACT: f64 = (1_u64 << 51) as f64;
/// And every power of ten up to this one.
const EXACT_POWER: i8 = 22;

/// The digits in all, and those after the point.
fn digits(data_type: &DataType) -> Option<(u8, i8)> {
    use DataType::*;
    match *data_type {
        Decimal32(all, after) | Decimal64(all, after) => Some((all, after)),
        Decimal128(all, after) | Decimal256(all, after) => Some((all, after)),
        _ => None,
    }
}

/// The digits of each value as an integer, and how many of them follow the point.
fn unscaled(array: &dyn Array) -> Result<(Decimal128Array, i8)> {
    let from = array.data_type();
    let (_, scale) = digits(from).ok_or_else(|| unconvertible(from, &DataType::Float64))?;
    let values = match from {
        DataType::Decimal32(..) => array.as_primitive::<Decimal32Type>().unary(i128::from),
        DataType::Decimal64(..) => array.as_primitive::<Decimal64Type>().unary(i128::from),
        DataType::Decimal128(..) => array.as_primitive().clone(),
        _ => array.as_primitive::<Decimal256Type>().unary_opt(i256::to_i128),
    };
    Ok((values, scale))
}

/// `value` times a power of ten, cut toward zero.
fn shifted(value: i128, places: i32) -> Option<i128> {
    match (10_i128.checked_pow(places.unsigned_abs()), places < 0) {
        (power, true) => Some(power.map_or(0, |power| value / power)),
        (power, false) => power.map_or((value == 0).then_some(0), |it| value.checked_mul(it)),
    }
}

/// The parts before the point.
pub fn whole(array: &dyn Array) -> Result<Decimal128Array> {
    let (values, scale) = unscaled(array)?;
    Ok(values.unary_opt(|value| shifted(value, -i32::from(scale))))
}

/// The power of ten that `scale` stands for, if a float holds it.
fn exact_power(scale: i8) -> Option<f64> {
    (0..=EXACT_POWER).contains(&scale).then(|| 10_i128.pow(scale as u32) as f64)
}

/// The nearest floats.
pub fn floats(array: &dyn Array) -> Result<Float64Array> {
    let (values, scale) = unscaled(array)?;
    let power = exact_power(scale);
    Ok(values.unary(|value| match power {
        Some(power) if value.unsigned_abs() < EXACT as u128 => value as i64 as f64 / power,
        _ => format!("{value}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN),
    }))
}

/// The shortest digits that give this float, so that 1.1 is 1.1 at any scale.
fn shortest(value: f64, scale: i8) -> Option<i128> {
    let text = format!("{value:e}");
    let (mantissa, exponent) = text.split_once('e')?;
    let after = mantissa.split_once('.').map_or(0, |(_, after)| after.len() as i32);
    let places = exponent.parse::<i32>().ok()? - after + i32::from(scale);
    shifted(mantissa.replace('.', "").parse().ok()?, places)
}

pub fn from_numbers(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    let (precision, scale) = digits(to).ok_or_else(|| unconvertible(array.data_type(), to))?;
    let (end, power) = (10_u128.checked_pow(precision.into()), exact_power(scale));
    let fits = |value: &i128| end.is_none_or(|end| value.unsigned_abs() < end);
    let of_integer = |value: i128| shifted(value, scale.into()).filter(fits);
    let of_float = |value: f64| match power.map(|power| value * power) {
        Some(scaled) if scaled.abs() < EXACT => {
            Some((scaled + 0.5_f64.copysign(scaled)) as i64 as _)
        }
        _ => shortest(value, scale),
    };
    let values: Decimal128Array = match array.data_type() {
        DataType::UInt64 => {
            array.as_primitive::<UInt64Type>().unary_opt(|it| of_integer(it.into()))
        }
        from if from.is_integer() => numbers::signed(array)?.unary_opt(|it| of_integer(it.into())),
        from if from.is_floating() => {
            numbers::floats(array)?.unary_opt(|it| of_float(it).filter(fits))
        }
        from => return Err(unconvertible(from, to)),
    };
    let to = to.clone();
    match to {
        DataType::Decimal32(..) => retyped(&values.unary::<_, Decimal32Type>(|it| it as i32), to),
        DataType::Decimal64(..) => retyped(&values.unary::<_, Decimal64Type>(|it| it as i64), to),
        DataType::Decimal128(..) => retyped(&values, to),
        _ => retyped(&values.unary::<_, Decimal256Type>(i256::from_i128), to),
    }
}
