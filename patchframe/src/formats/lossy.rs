//! What the lossy audio formats share: packets that decode only after those before them.

use super::audio::deliver;
use crate::array::{Run, Target};

/// The samples in a chunk: enough that the packets decoded only to warm up cost little.
pub const CHUNK_SAMPLES: usize = 1 << 15;

/// Copies what `chunk` wants of each channel's `samples`, which begin at sample `first` of the
/// recording. That may lie before its start.
pub fn copy<'a>(
    samples: impl Fn(usize) -> &'a [f32],
    first: i64,
    chunk: &[Run],
    out: &mut Target<'_>,
) {
    let early = first.min(0).unsigned_abs() as usize;
    let start = first.max(0) as usize;
    let block = start..start + samples(0).len().saturating_sub(early);
    deliver(block, chunk, out, |channel, inside, out| {
        out.copy_from_slice(&samples(channel)[early..][inside.bounds()]);
    });
}
