//! Elements that are stored as `(value - offset) * scale`, rounded.

use super::numbers::{Number, Types, rounded};
use super::{Codec, Setup};
use crate::error::{Result, error};

pub struct FixedScaleOffset {
    types: Types,
    scale: f64,
    offset: f64,
}

impl Codec for FixedScaleOffset {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        let number = |name: &str| {
            setup.options()[name].as_f64().ok_or_else(|| error!(Format, "its {name} is no number"))
        };
        let types = Types::of(setup)?.real()?;
        Ok(Self { types, scale: number("scale")?, offset: number("offset")? })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        // NumPy works in the stored type if that is a float.
        let round = |value| rounded(value, self.types.stored.dtype);
        let (scale, offset) = (round(self.scale), round(self.offset));
        self.types.map(from, to, |it| Number::Float(round(round(it.to_f64() / scale) + offset)))
    }

    fn stored_bound(&self, len: usize) -> usize {
        self.types.stored_len(len)
    }

    fn expansion(&self) -> u64 {
        self.types.expansion()
    }
}
