//! LZW, as TIFF has it.

use super::{Codec, Setup};
use crate::error::{Result, bail};
use weezl::{BitOrder, LzwStatus};

pub struct Lzw;

impl Codec for Lzw {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, mut from: &[u8], to: &mut [u8]) -> Result<usize> {
        let mut decoder = weezl::decode::Configuration::with_tiff_size_switch(BitOrder::Msb, 8)
            .with_yield_on_full_buffer(true)
            .build();
        let mut len = 0;
        while len < to.len() {
            let step = decoder.decode_bytes(from, &mut to[len..]);
            (from, len) = (&from[step.consumed_in..], len + step.consumed_out);
            match step.status {
                Ok(LzwStatus::Ok) => {}
                Ok(LzwStatus::Done | LzwStatus::NoProgress) => break,
                Err(cause) => bail!(Format, "the LZW stream is damaged: {cause}"),
            }
        }
        Ok(len)
    }

    fn stored_bound(&self, len: usize) -> usize {
        len.saturating_mul(2).saturating_add(16)
    }

    fn expansion(&self) -> u64 {
        // A code of 12 bits stands for fewer than 4,096 bytes.
        2731
    }
}
