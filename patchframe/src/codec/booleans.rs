//! Booleans packed eight to a byte, after a byte that counts the unused bits at the end.

use super::output::room;
use super::{Codec, Setup};
use crate::error::{Result, error};

pub struct Booleans;

impl Codec for Booleans {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let len = |unused: &u8| (8 * (from.len() - 1)).checked_sub((*unused).into());
        let len = from.first().and_then(len).ok_or_else(|| error!(Format, "it is cut short"))?;
        for (at, boolean) in room(to, len)?.iter_mut().enumerate() {
            *boolean = from[1 + at / 8] >> (7 - at % 8) & 1;
        }
        Ok(len)
    }

    fn stored_bound(&self, len: usize) -> usize {
        1 + len.div_ceil(8)
    }

    fn expansion(&self) -> u64 {
        8
    }
}
