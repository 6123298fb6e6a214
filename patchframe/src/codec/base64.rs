//! Bytes as text in base 64.

use super::output::damaged;
use super::{Codec, Setup};
use crate::error::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

pub struct Base64;

impl Codec for Base64 {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        BASE64_STANDARD.decode_slice(from, to).map_err(|cause| damaged("base 64", cause))
    }

    fn stored_bound(&self, len: usize) -> usize {
        len.div_ceil(3).saturating_mul(4)
    }

    fn expansion(&self) -> u64 {
        1
    }
}
