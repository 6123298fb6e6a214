//! The numbers that the filters of numcodecs work on, with NumPy's casts and rounding.

use super::Setup;
use super::output::room;
use crate::array::DType::{
    self, Bool, C64, C128, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64,
};
use crate::error::{Result, ensure, error};
use half::f16;
use serde_json::Value;

const TYPES: [(&str, DType); 14] = [
    ("b1", Bool),
    ("i1", I8),
    ("i2", I16),
    ("i4", I32),
    ("i8", I64),
    ("u1", U8),
    ("u2", U16),
    ("u4", U32),
    ("u8", U64),
    ("f2", F16),
    ("f4", F32),
    ("f8", F64),
    ("c8", C64),
    ("c16", C128),
];

#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

/// The nearest value that a float of this type has.
pub fn rounded(value: f64, dtype: DType) -> f64 {
    match dtype {
        F16 => f16::from_f64(value).into(),
        F32 => (value as f32).into(),
        _ => value,
    }
}

/// A type and its byte order.
#[derive(Clone, Copy, PartialEq)]
pub struct NumberType {
    pub dtype: DType,
    pub big_endian: bool,
}

impl NumberType {
    fn new(dtype: DType, big_endian: bool) -> Self {
        Self { dtype, big_endian: big_endian && dtype.size() > 1 }
    }

    /// From a name such as `uint16` or a code such as `>u2`. `None` for null.
    pub fn spelt(spelling: &Value) -> Result<Option<Self>> {
        if spelling.is_null() {
            return Ok(None);
        }
        let text = spelling.as_str().unwrap_or_default();
        let bare = text.trim_start_matches(['<', '>', '|', '=']);
        let found = TYPES.iter().find(|(code, dtype)| [*code, dtype.name()].contains(&bare));
        let found = found.map(|&(_, dtype)| Some(Self::new(dtype, text.starts_with('>'))));
        found.ok_or_else(|| error!(Unsupported, "the element type {spelling} is not supported"))
    }

    pub fn is_float(self) -> bool {
        matches!(self.dtype, F16 | F32 | F64)
    }

    fn load(self, bytes: &[u8]) -> Number {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits =
            if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        let unused = 64 - 8 * bytes.len();
        match self.dtype {
            F16 => Number::Float(f16::from_bits(bits as u16).into()),
            F32 => Number::Float(f32::from_bits(bits as u32).into()),
            F64 => Number::Float(f64::from_bits(bits)),
            I8 | I16 | I32 | I64 => {
                Number::Integer(((bits << unused).cast_signed() >> unused).into())
            }
            _ => Number::Integer(bits.into()),
        }
    }

    fn store(self, number: Number, bytes: &mut [u8]) {
        let bits = match (self.dtype, number) {
            (Bool, _) => (number.to_f64() != 0.0).into(),
            (F16, _) => f16::from_f64(number.to_f64()).to_bits().into(),
            (F32, Number::Integer(value)) => (value as f32).to_bits().into(),
            (F32, Number::Float(value)) => (value as f32).to_bits().into(),
            (F64, _) => number.to_f64().to_bits(),
            (_, Number::Integer(value)) => value as u64,
            (_, Number::Float(value)) => value as i128 as u64,
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
        if self.big_endian {
            bytes.reverse();
        }
    }
}

/// The types on either side of a filter.
#[derive(Clone, Copy)]
pub struct Types {
    pub decoded: NumberType,
    pub stored: NumberType,
}

impl Types {
    pub fn of(setup: &Setup<'_>) -> Result<Self> {
        let options = setup.options();
        let either = |names: [&str; 2]| {
            let stated = names.into_iter().find(|name| !options[name].is_null());
            stated.map_or(Ok(None), |name| NumberType::spelt(&options[name]))
        };
        let own = NumberType::new(setup.dtype(), setup.is_big_endian());
        let decoded = either(["dtype", "decode_dtype"])?.unwrap_or(own);
        Ok(Self { decoded, stored: either(["astype", "encode_dtype"])?.unwrap_or(decoded) })
    }

    pub fn real(self) -> Result<Self> {
        let is_complex = self.decoded.dtype.is_complex() || self.stored.dtype.is_complex();
        ensure!(!is_complex, Unsupported, "complex numbers are not supported");
        Ok(self)
    }

    /// The bytes that `len` decoded bytes are stored as.
    pub fn stored_len(self, len: usize) -> usize {
        len.div_ceil(self.decoded.dtype.size()).saturating_mul(self.stored.dtype.size())
    }

    pub fn expansion(self) -> u64 {
        self.decoded.dtype.size().div_ceil(self.stored.dtype.size()) as u64
    }

    /// Decodes each stored number through `change`, and returns the bytes written.
    pub fn map(
        self,
        from: &[u8],
        to: &mut [u8],
        mut change: impl FnMut(Number) -> Number,
    ) -> Result<usize> {
        let (stored, decoded) = (self.stored.dtype.size(), self.decoded.dtype.size());
        ensure!(from.len().is_multiple_of(stored), Format, "it ends inside an element");
        let to = room(to, from.len() / stored * decoded)?;
        for (to, from) in to.chunks_exact_mut(decoded).zip(from.chunks_exact(stored)) {
            self.decoded.store(change(self.stored.load(from)), to);
        }
        Ok(to.len())
    }
}
