//! What the lossy audio formats share: packets that decode only after those before them.

use super::audio::deliver;
use crate::array::vector::{Interleaved, split};
use crate::array::{Run, Target};
use std::ops::Range;

/// The samples in a chunk: enough that the packets decoded only to warm up cost little.
pub const CHUNK_SAMPLES: usize = 1 << 15;

/// The samples of the chunks of `size` that `run` touches.
pub fn whole_chunks(run: Run, size: usize) -> Range<usize> {
    let Range { start, end } = run.bounds();
    start - start % size..end.next_multiple_of(size)
}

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

/// As [`copy`], for `channels` that take turns in `mixed`. `planes` is room to part them in.
pub fn copy_interleaved(
    mixed: &[f32],
    channels: usize,
    planes: &mut Vec<f32>,
    first: i64,
    chunk: &[Run],
    out: &mut Target<'_>,
) {
    if channels == 1 {
        return copy(|_| mixed, first, chunk, out);
    }
    let (len, size) = (mixed.len() / channels, size_of::<f32>());
    let (pixel_stride, band_stride) = (channels * size, len * size);
    planes.resize(mixed.len(), 0.0);
    let line = Interleaved { pixels: len, bands: channels, size, pixel_stride, band_stride };
    split(line, bytemuck::cast_slice(mixed), bytemuck::cast_slice_mut(planes));
    copy(|channel| &planes[channel * len..][..len], first, chunk, out);
}
