//! The numbers in a header whose type the header itself gives.

use super::fields::Fields;
use crate::array::DType;
use crate::error::Result;
use serde_json::Value;

#[derive(Clone, Copy)]
pub enum Number {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Fields<'_> {
    /// One element of `dtype`, or `None` if it is complex.
    pub fn number(&mut self, dtype: DType) -> Result<Option<Number>> {
        let bits = self.uint(dtype.size())?;
        Ok(Some(match dtype {
            DType::I8 => Number::Signed((bits as i8).into()),
            DType::I16 => Number::Signed((bits as i16).into()),
            DType::I32 => Number::Signed((bits as i32).into()),
            DType::I64 => Number::Signed(bits as i64),
            DType::Bool | DType::U8 | DType::U16 | DType::U32 | DType::U64 => {
                Number::Unsigned(bits)
            }
            DType::F16 => Number::Float(half::f16::from_bits(bits as u16).into()),
            DType::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            DType::F64 => Number::Float(f64::from_bits(bits)),
            DType::C64 | DType::C128 => return Ok(None),
        }))
    }
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        match number {
            Number::Signed(value) => value as f64,
            Number::Unsigned(value) => value as f64,
            Number::Float(value) => value,
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Signed(value) => value.into(),
            Number::Unsigned(value) => value.into(),
            Number::Float(value) if value.is_finite() => value.into(),
            // JSON has no such numbers, and these are Zarr's words for them.
            Number::Float(value) if value.is_nan() => "NaN".into(),
            Number::Float(value) => if value > 0.0 { "Infinity" } else { "-Infinity" }.into(),
        }
    }
}
