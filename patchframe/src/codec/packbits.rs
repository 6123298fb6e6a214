//! PackBits, which codes runs of one byte.

use super::{Codec, Setup};
use crate::error::{Result, error};

pub struct PackBits;

impl Codec for PackBits {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, mut from: &[u8], to: &mut [u8]) -> Result<usize> {
        let damaged = || error!(Format, "the PackBits stream is damaged");
        let mut len = 0;
        while let ([header, rest @ ..], true) = (from, len < to.len()) {
            let header = header.cast_signed();
            let (taken, given) = match header {
                i8::MIN => (0, 0),
                0.. => (header as usize + 1, header as usize + 1),
                _ => (1, usize::from(header.unsigned_abs()) + 1),
            };
            let (run, place) =
                rest.get(..taken).zip(to.get_mut(len..len + given)).ok_or_else(damaged)?;
            match run {
                [byte] => place.fill(*byte),
                _ => place.copy_from_slice(run),
            }
            (from, len) = (&rest[taken..], len + given);
        }
        Ok(len)
    }

    fn stored_bound(&self, len: usize) -> usize {
        len.saturating_mul(2)
    }

    fn expansion(&self) -> u64 {
        64
    }
}
