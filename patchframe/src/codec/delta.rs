//! Each element as its difference from the one before.

use super::numbers::{Number, NumberType, Types, rounded};
use super::output::copy;
use super::{Codec, Setup};
use crate::array::{DType, vector};
use crate::error::{Result, ensure};

pub struct Delta(Types);

impl Codec for Delta {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        let types = Types::of(setup)?.real()?;
        ensure!(types.decoded.dtype != DType::Bool, Unsupported, "booleans are not supported");
        Ok(Self(types))
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let Types { decoded, stored } = self.0;
        if decoded.is_float() || stored.is_float() {
            // NumPy sums in the least float that holds both types.
            let needs = |it: NumberType| it.dtype.size() * if it.is_float() { 1 } else { 2 };
            let working = match needs(decoded).max(needs(stored)) {
                2 => DType::F16,
                4 => DType::F32,
                _ => DType::F64,
            };
            let mut sum = -0.0;
            return self.0.map(from, to, |step| {
                sum = rounded(sum + step.to_f64(), working);
                Number::Float(sum)
            });
        }
        if decoded == stored && decoded.big_endian == cfg!(target_endian = "big") {
            let (len, size) = (copy(from, to)?, decoded.dtype.size());
            vector::running_sum(&mut to[..len - len % size], size);
            return Ok(len);
        }
        let mut sum = 0;
        self.0.map(from, to, |step| {
            if let Number::Integer(step) = step {
                sum += step;
            }
            Number::Integer(sum)
        })
    }

    fn stored_bound(&self, len: usize) -> usize {
        self.0.stored_len(len)
    }

    fn expansion(&self) -> u64 {
        self.0.expansion()
    }
}
