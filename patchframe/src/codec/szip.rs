//! szip, which is the Rice coding of CCSDS 121.0.

use super::output::copy;
use super::{Codec, Setup};
use crate::error::{Result, error};
use hdf5_reader::filters::szip::decompress_with_limit;

/// With the filter's parameters.
pub struct Szip(Vec<u32>);

impl Codec for Szip {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        Ok(Self(setup.parameters().into()))
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let decoded = decompress_with_limit(from, &self.0, to.len());
        copy(&decoded.map_err(|cause| error!(Format, "{cause}"))?, to)
    }

    fn expansion(&self) -> u64 {
        // Nine bits stand for 64 blocks of 32 samples, of up to four bytes.
        8192
    }
}
