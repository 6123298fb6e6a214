//! LZF, which h5py ships.

use super::{Codec, Setup};
use crate::error::{Result, error};

pub struct Lzf;

impl Codec for Lzf {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        expand(from, to).ok_or_else(|| error!(Format, "the LZF stream is damaged"))
    }

    fn expansion(&self) -> u64 {
        88
    }
}

/// The number of bytes written.
fn expand(mut from: &[u8], to: &mut [u8]) -> Option<usize> {
    let mut filled = 0;
    while let Some(&control) = from.split_off_first() {
        let (mut len, low) = (usize::from(control >> 5), usize::from(control & 0x1f));
        if len == 0 {
            to.get_mut(filled..=filled + low)?.copy_from_slice(from.split_off(..=low)?);
            filled += low + 1;
            continue;
        }
        if len == 7 {
            len += usize::from(*from.split_off_first()?);
        }
        let back = (low << 8 | usize::from(*from.split_off_first()?)) + 1;
        let (source, end) = (filled.checked_sub(back)?, filled + len + 2);
        let to = to.get_mut(..end)?;
        // A copy may run into its own output, and so repeat it.
        while filled < end {
            let len = (filled - source).min(end - filled);
            to.copy_within(source..source + len, filled);
            filled += len;
        }
    }
    Some(filled)
}
