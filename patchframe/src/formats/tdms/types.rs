//! The types of samples and of properties.

use crate::array::DType;
use crate::error::{Result, bail};
use crate::formats::fields::Fields;
use crate::time::Timestamp;
use serde_json::Value;

/// From the start of 1904 to the start of 1970.
const EPOCH_SECONDS: i128 = 2_082_844_800;

#[derive(Clone, Copy, PartialEq)]
pub enum SampleType {
    Number(DType),
    Text,
    Instant,
    ExtendedFloat,
}

impl SampleType {
    pub fn parse(fields: &mut Fields<'_>) -> Result<Self> {
        Ok(Self::Number(match fields.uint(4)? {
            0x01 => DType::I8,
            0x02 => DType::I16,
            0x03 => DType::I32,
            0x04 => DType::I64,
            0x05 => DType::U8,
            0x06 => DType::U16,
            0x07 => DType::U32,
            0x08 => DType::U64,
            0x09 | 0x19 => DType::F32,
            0x0a | 0x1a => DType::F64,
            0x21 => DType::Bool,
            0x08_000c => DType::C64,
            0x10_000d => DType::C128,
            0x0b | 0x1b => return Ok(Self::ExtendedFloat),
            0x20 => return Ok(Self::Text),
            0x44 => return Ok(Self::Instant),
            code => bail!(Unsupported, "TDMS's type {code:#x} is not supported"),
        }))
    }

    /// The bytes in one, unless they vary or are not published.
    pub fn size(self) -> Option<usize> {
        match self {
            Self::Number(dtype) => Some(dtype.size()),
            Self::Instant => Some(16),
            Self::Text | Self::ExtendedFloat => None,
        }
    }

    pub fn dtype(self) -> Result<DType> {
        let held = match self {
            Self::Number(dtype) => return Ok(dtype),
            Self::Text => "strings",
            Self::Instant => "time stamps",
            Self::ExtendedFloat => "extended floats",
        };
        bail!(Unsupported, "channels of {held} are not supported")
    }
}

#[derive(PartialEq)]
pub enum Property {
    /// Null for a kind of value that JSON does not have.
    Value(Value),
    Instant(Timestamp),
}

impl Property {
    pub fn parse(fields: &mut Fields<'_>) -> Result<Self> {
        Ok(Self::Value(match SampleType::parse(fields)? {
            SampleType::Text => text(fields)?.into(),
            SampleType::Instant => {
                return Ok(instant(fields)?.map_or(Self::Value(Value::Null), Self::Instant));
            }
            SampleType::ExtendedFloat => fields.skip(16).map(|_| Value::Null)?,
            SampleType::Number(dtype) => fields.number(dtype)?.map_or(Value::Null, Value::from),
        }))
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Value(value) => value.clone(),
            Self::Instant(instant) => instant.to_string().into(),
        }
    }
}

pub fn text(fields: &mut Fields<'_>) -> Result<String> {
    let len = fields.size(4)?;
    Ok(String::from_utf8_lossy(fields.take(len)?).into_owned())
}

/// `None` if it is out of range, or in the first day of 1904, where relative times are put.
fn instant(fields: &mut Fields<'_>) -> Result<Option<Timestamp>> {
    let halves = (fields.uint(8)?, fields.uint(8)?);
    let (seconds, fraction) = if fields.big_endian { halves } else { (halves.1, halves.0) };
    let nanos = (i128::from(fraction) * 1_000_000_000 + (1 << 63)) >> 64;
    let nanos = (i128::from(seconds as i64) - EPOCH_SECONDS) * 1_000_000_000 + nanos;
    Ok(nanos.try_into().ok().filter(|_| seconds >= 86_400).map(Timestamp::from_unix_nanos))
}
