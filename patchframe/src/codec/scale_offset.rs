//! HDF5's scale-offset, which stores each element's distance from its chunk's least in few bits.

use super::output::copy;
use super::{Codec, Setup};
use crate::error::{Result, error};
use hdf5_reader::filters::scaleoffset::decompress_with_limit;

/// With the filter's parameters.
pub struct ScaleOffset(Vec<u32>);

impl Codec for ScaleOffset {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        Ok(Self(setup.parameters().into()))
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let decoded = decompress_with_limit(from, &self.0, to.len());
        copy(&decoded.map_err(|cause| error!(Format, "{cause}"))?, to)
    }
}
