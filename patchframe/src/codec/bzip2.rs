//! bzip2: <https://sourceware.org/bzip2/>.

use super::output::drain;
use super::{Codec, Setup};
use crate::error::Result;
use bzip2::bufread::MultiBzDecoder;

pub struct Bzip2;

impl Codec for Bzip2 {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        drain("bzip2", &mut MultiBzDecoder::new(from), to)
    }

    fn expansion(&self) -> u64 {
        // A block of some 30 bytes holds 46 MB of one byte.
        2 << 20
    }
}
