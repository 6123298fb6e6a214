//! Element types and fill values, as metadata spells them.

use crate::array::{DType, Fill};
use crate::error::{Error, Result, error};
use crate::formats::conventions;
use crate::formats::npy::header::element_type;
use base64::prelude::{BASE64_STANDARD, Engine};
use num_complex::Complex;
use serde::Deserialize;
use serde_json::Value;

fn unsupported(spelling: &Value) -> Error {
    error!(Unsupported, "the element type {spelling} is not supported")
}

/// From a name such as `uint16`.
pub fn named(name: &Value) -> Result<DType> {
    DType::deserialize(name).map_err(|_| unsupported(name))
}

/// From a code such as `>u2`, with whether it is big-endian.
pub fn coded(code: &Value) -> Result<(DType, bool)> {
    let text = code.as_str().filter(|text| text.starts_with(['<', '>', '|']));
    element_type(text.ok_or_else(|| unsupported(code))?)
}

/// One element in native byte order. Null is zero.
pub fn fill(value: &Value, dtype: DType) -> Result<Vec<u8>> {
    let float = |value: &Value| match value.as_str() {
        None => value.as_f64(),
        Some(text) => match text.strip_prefix("0x").map(|bits| u64::from_str_radix(bits, 16)) {
            None => text.parse().ok(),
            Some(bits) => match dtype.word_size() {
                2 => Some(half::f16::from_bits(bits.ok()?.try_into().ok()?).into()),
                4 => Some(f32::from_bits(bits.ok()?.try_into().ok()?).into()),
                _ => bits.ok().map(f64::from_bits),
            },
        },
    };
    let fill = match value {
        Value::Null => Some(Fill::from(0)),
        Value::Bool(value) => Some(Fill::from(*value)),
        Value::Number(number) => number.to_string().parse().ok(),
        Value::Array(parts) => match &parts[..] {
            [re, im] => float(re).zip(float(im)).map(|(re, im)| Complex::new(re, im).into()),
            _ => None,
        },
        _ => float(value).map(Fill::from),
    };
    fill.ok_or_else(|| error!(Format, "the fill value {value} is not a number"))?.encode(dtype)
}

/// A value that marks missing elements. xarray writes a float as its eight bytes in base 64.
pub fn marker(value: &Value) -> Option<f64> {
    let bytes = || BASE64_STANDARD.decode(value.as_str()?).ok()?.try_into().ok();
    conventions::number(value).or_else(|| bytes().map(f64::from_le_bytes))
}
