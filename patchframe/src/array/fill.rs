//! The value that stands where an array has none.

use super::DType;
use crate::error::{Error, Result, error};
use half::f16;
use num_complex::Complex;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A number for padding and gaps. Any [`Element`](super::Element) converts into one.
///
/// It must fit the array that it fills: `-1` in an array of `u8` is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fill(Number);

/// Floats are held as bits, so that NaN equals itself and survives JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Number {
    Integer(i128),
    Float { real: u64, imaginary: u64 },
}

impl Fill {
    fn float(real: f64, imaginary: f64) -> Self {
        Self(Number::Float { real: real.to_bits(), imaginary: imaginary.to_bits() })
    }

    /// The nearest real number.
    pub(crate) fn to_f64(self) -> f64 {
        match self.0 {
            Number::Integer(value) => value as f64,
            Number::Float { real, .. } => f64::from_bits(real),
        }
    }

    /// The nearest integer toward zero.
    pub(crate) fn to_i128(self) -> i128 {
        match self.0 {
            Number::Integer(value) => value,
            Number::Float { .. } => self.to_f64() as i128,
        }
    }

    /// One element of `dtype`, in native byte order.
    pub(crate) fn encode(self, dtype: DType) -> Result<Vec<u8>> {
        let (real, imaginary) = match self.0 {
            Number::Integer(value) => (value as f64, 0.0),
            Number::Float { real, imaginary } => (f64::from_bits(real), f64::from_bits(imaginary)),
        };
        let integer = match self.0 {
            Number::Integer(value) => Some(value),
            Number::Float { .. } => (real.fract() == 0.0).then_some(real as i128),
        };
        macro_rules! integer {
            ($ty:ty) => {
                integer
                    .and_then(|value| <$ty>::try_from(value).ok())
                    .map(|v| v.to_ne_bytes().into())
            };
        }
        let single = |value: f64| {
            ((value as f32).is_finite() == value.is_finite()).then(|| (value as f32).to_ne_bytes())
        };
        let bytes: Option<Vec<u8>> = match dtype {
            DType::C64 => single(real).zip(single(imaginary)).map(|(a, b)| [a, b].concat()),
            DType::C128 => Some([real.to_ne_bytes(), imaginary.to_ne_bytes()].concat()),
            _ if imaginary != 0.0 => None,
            DType::Bool => integer.filter(|value| matches!(value, 0 | 1)).map(|v| vec![v as u8]),
            DType::I8 => integer!(i8),
            DType::I16 => integer!(i16),
            DType::I32 => integer!(i32),
            DType::I64 => integer!(i64),
            DType::U8 => integer!(u8),
            DType::U16 => integer!(u16),
            DType::U32 => integer!(u32),
            DType::U64 => integer!(u64),
            DType::F16 => Some(f16::from_f64(real))
                .filter(|value| value.is_finite() == real.is_finite())
                .map(|value| value.to_ne_bytes().into()),
            DType::F32 => single(real).map(Vec::from),
            DType::F64 => Some(real.to_ne_bytes().into()),
        };
        bytes.ok_or_else(|| error!(Overflow, "the fill value {self} does not fit {dtype}"))
    }
}

macro_rules! fills {
    ($($($ty:ty),* => $make:expr;)*) => {$($(
        impl From<$ty> for Fill {
            fn from(value: $ty) -> Self {
                let make: fn($ty) -> Self = $make;
                make(value)
            }
        }
    )*)*};
}
fills! {
    bool, i8, i16, i32, i64, u8, u16, u32, u64 => |value| Self(Number::Integer(value.into()));
    f16, f32 => |value| Self::float(value.into(), 0.0);
    f64 => |value| Self::float(value, 0.0);
    Complex<f32> => |value| Self::float(value.re.into(), value.im.into());
    Complex<f64> => |value| Self::float(value.re, value.im);
}

impl FromStr for Fill {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let integer = text.parse().map(|value| Self(Number::Integer(value)));
        integer
            .or_else(|_| text.parse().map(|value| Self::float(value, 0.0)))
            .map_err(|_| error!(InvalidArgument, "expected a number to fill with, found {text:?}"))
    }
}

impl fmt::Display for Fill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Number::Integer(value) => value.fmt(f),
            Number::Float { real, imaginary: 0 } => f64::from_bits(real).fmt(f),
            Number::Float { real, imaginary } => {
                Complex::new(f64::from_bits(real), f64::from_bits(imaginary)).fmt(f)
            }
        }
    }
}
