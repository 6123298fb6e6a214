//! One-second segments of 16-bit mono clips.

// The library's own inner loops, since no FLAC decoder in Rust that we know of is faster.
#[path = "../../../patchframe/src/formats/flac/bits.rs"]
pub mod bits;
#[path = "../../../patchframe/src/formats/flac/subframe.rs"]
pub mod subframe;

use crate::{Item, Mappings, eviction, listed, map, measure, vectorized};
use bits::Bits;
use patchframe::Result;
use std::path::Path;

const SAMPLES: usize = 16_000;
const CLIP_SAMPLES: usize = 10 * SAMPLES;
const WAV_HEADER: usize = 44;
const FLAC_BLOCK: usize = 4096;

fn segments(data: &Path, format: &str) -> Result<Vec<Item>> {
    listed(&data.join(format!("{format}_segments.parquet")), |[clip, start]| (clip, [0, start]))
}

pub fn wav(data: &Path) -> Result {
    measure(&segments(data, "wav")?, SAMPLES, |_| {
        let mut files = Mappings::new(|clip| data.join(format!("wav/{clip}.wav")));
        move |Item { file, at: [_, start], .. }, out: &mut [f32]| {
            let samples: &[i16] = bytemuck::cast_slice(&files.get(file)[WAV_HEADER..]);
            convert(&samples[start..], out);
        }
    })
}

pub fn flac(data: &Path) -> Result {
    let items = segments(data, "flac")?;
    let path = |clip| data.join(format!("flac/{clip}.flac"));
    let clips = items.iter().map(|item| item.file + 1).max().unwrap_or(0);
    let starts: Vec<_> = (0..clips).map(|clip| subframe_starts(&map(&path(clip)))).collect();
    let frames =
        |Item { at: [_, start], .. }| start / FLAC_BLOCK..(start + SAMPLES).div_ceil(FLAC_BLOCK);
    let plans = eviction::plan(&items, FLAC_BLOCK * size_of::<i16>(), frames);
    measure(&items, SAMPLES, |worker| {
        let (mut files, mut visits, starts) = (Mappings::new(path), plans[worker].iter(), &starts);
        let (mut slots, mut wide) = (eviction::slots::<i16>(), [0; FLAC_BLOCK]);
        move |item @ Item { file, at: [_, start], .. }: Item, out: &mut [f32]| {
            for (frame, visit) in frames(item).zip(&mut visits) {
                let samples = &mut slots[visit.slot * FLAC_BLOCK..][..FLAC_BLOCK];
                if visit.must_decode {
                    decode(files.get(file), starts[file][frame], frame, &mut wide);
                    samples.iter_mut().zip(&wide).for_each(|(to, &from)| *to = from as i16);
                }
                let first = start.max(frame * FLAC_BLOCK);
                convert(&samples[first - frame * FLAC_BLOCK..], &mut out[first - start..]);
            }
        }
    })
}

/// Returns the byte after the subframe.
fn decode(file: &[u8], at: usize, frame: usize, out: &mut [i64; FLAC_BLOCK]) -> usize {
    let (mut bits, len) = (Bits::new(file, at), FLAC_BLOCK.min(CLIP_SAMPLES - frame * FLAC_BLOCK));
    subframe::decode(&mut bits, 16, &mut out[..len]).expect("the frame is sound");
    bits.position()
}

fn subframe_starts(file: &[u8]) -> Vec<usize> {
    const CHECKSUM: usize = 2;
    let (mut at, mut last) = (4, false);
    while !last {
        last = file[at] >= 128;
        at += 4 + Bits::new(file, at + 1).unsigned(24) as usize;
    }
    let start = |frame| {
        // Only the last frame's length, being unusual, is spelt out in its header.
        let start = at + if file[at + 2] >> 4 == 6 { 7 } else { 6 };
        at = decode(file, start, frame, &mut [0; FLAC_BLOCK]) + CHECKSUM;
        start
    };
    (0..CLIP_SAMPLES.div_ceil(FLAC_BLOCK)).map(start).collect()
}

/// As many samples as both hold.
fn convert(samples: &[i16], out: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || out.iter_mut().zip(samples).for_each(|(to, &from)| *to = f32::from(from) / 32768.0),
    );
}
