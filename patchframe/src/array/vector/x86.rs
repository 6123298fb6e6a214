//! The loops for x86-64 with AVX2. All memory is reached through checked slices.

#![allow(unsafe_code)]

use super::{Interleaved, portable};
use std::arch::x86_64::*;

/// Asks for `bytes` to be brought into the cache.
#[inline]
pub fn prefetch(bytes: &[u8]) {
    for byte in bytes.iter().step_by(64).chain(bytes.last()) {
        // SAFETY: every x86-64 processor has this instruction, and it only gives a hint.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(byte).cast()) }
    }
}

/// Copies each band of `from` to a line of its own in `to`.
pub fn split(line: Interleaved, from: &[u8], to: &mut [u8]) {
    if line.pixels * line.size >= 32 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        unsafe { split_avx2(line, from, to) }
    } else {
        portable::split(line, from, to);
    }
}

#[target_feature(enable = "avx2")]
fn split_avx2(line: Interleaved, from: &[u8], to: &mut [u8]) {
    match (line.bands, line.size) {
        (2, _) if line.is_dense() => shuffle::<2>(line, from, to),
        (3, _) if line.is_dense() => shuffle::<3>(line, from, to),
        (4, _) if line.is_dense() => shuffle::<4>(line, from, to),
        (_, 1) => transpose_bytes::<16>(line, from, to),
        (_, 2) => transpose_bytes::<8>(line, from, to),
        (_, 4) => transpose_bytes::<4>(line, from, to),
        _ => portable::split(line, from, to),
    }
}

#[inline]
fn load(bytes: &[u8], at: usize) -> __m128i {
    bytemuck::pod_read_unaligned(&bytes[at..at + 16])
}

#[inline]
fn store<V: bytemuck::NoUninit>(bytes: &mut [u8], at: usize, vector: V) {
    bytes[at..at + size_of::<V>()].copy_from_slice(bytemuck::bytes_of(&vector));
}

/// For each element size, band and vector of interleaved input: the bytes that the band takes.
const fn shuffle_masks<const BANDS: usize>() -> [[[[u8; 32]; BANDS]; BANDS]; 5] {
    const TAKE_NOTHING: u8 = 0x80;
    let mut masks = [[[[TAKE_NOTHING; 32]; BANDS]; BANDS]; 5];
    let mut at = 0;
    while at < 5 * BANDS * 32 {
        let (power, band, byte) = (at / 32 / BANDS, at / 32 % BANDS, at % 32);
        let size = 1 << power;
        let source = (byte % 16 / size * BANDS + band) * size + byte % size;
        masks[power][band][source / 16][byte] = (source % 16) as u8;
        at += 1;
    }
    masks
}

/// Splits a few dense bands, 32 bytes of each at a time.
#[target_feature(enable = "avx2")]
fn shuffle<const BANDS: usize>(line: Interleaved, from: &[u8], to: &mut [u8]) {
    let masks = &(&const { shuffle_masks::<BANDS>() })[line.size.ilog2() as usize];
    let len = line.pixels * line.size;
    for step in 0..len.div_ceil(32) {
        // The last step overlaps the one before, which leaves no remainder.
        let at = (step * 32).min(len - 32);
        let block = &from[at * BANDS..][..32 * BANDS];
        let mut inputs = [_mm256_setzero_si256(); BANDS];
        for (index, input) in inputs.iter_mut().enumerate() {
            *input = _mm256_set_m128i(load(block, 16 * (BANDS + index)), load(block, 16 * index));
        }
        for (band, masks) in masks.iter().enumerate() {
            let mut output = _mm256_setzero_si256();
            for (&input, &mask) in inputs.iter().zip(masks) {
                output = _mm256_or_si256(output, _mm256_shuffle_epi8(input, bytemuck::cast(mask)));
            }
            store(to, band * line.band_stride + at, output);
        }
    }
}

/// Splits any number of bands, by transposing two squares of `SIDE` pixels and bands at a time.
#[target_feature(enable = "avx2")]
fn transpose_bytes<const SIDE: usize>(line: Interleaved, from: &[u8], to: &mut [u8]) {
    let Interleaved { bands, size, pixel_stride, band_stride, .. } = line;
    // A load may run past a pixel's last band, so the last pixels are left to the plain loop.
    let loadable = from.len().saturating_sub(bands.div_ceil(SIDE) * 16) / pixel_stride + 1;
    let pixels = line.pixels.min(loadable) / (2 * SIDE) * (2 * SIDE);
    for block in (0..pixels).step_by(portable::BLOCK) {
        for first_band in (0..bands).step_by(SIDE) {
            for first in (block..pixels.min(block + portable::BLOCK)).step_by(2 * SIDE) {
                let mut rows = [_mm256_setzero_si256(); SIDE];
                for (index, row) in rows.iter_mut().enumerate() {
                    let at = (first + index) * pixel_stride + first_band * size;
                    *row = _mm256_set_m128i(load(from, at + SIDE * pixel_stride), load(from, at));
                }
                for _ in 0..SIDE.ilog2() {
                    rows = riffle(rows);
                }
                for (band, row) in (first_band..bands).zip(rows) {
                    store(to, band * band_stride + first * size, row);
                }
            }
        }
    }
    if pixels < line.pixels {
        let rest = Interleaved { pixels: line.pixels - pixels, ..line };
        portable::split(rest, &from[pixels * pixel_stride..], &mut to[pixels * size..]);
    }
}

/// Alternates the elements of the first half of `rows` with those of the second.
#[inline]
#[target_feature(enable = "avx2")]
pub fn riffle<const SIDE: usize>(rows: [__m256i; SIDE]) -> [__m256i; SIDE] {
    let mut mixed = rows;
    for index in 0..SIDE / 2 {
        let (a, b) = (rows[index], rows[index + SIDE / 2]);
        (mixed[2 * index], mixed[2 * index + 1]) = match SIDE {
            16 => (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)),
            8 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
            _ => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
        };
    }
    mixed
}

/// Replaces each integer of `size` bytes by the wrapping sum of it and all before it.
#[cfg(any(feature = "tiff", feature = "zarr"))]
pub fn running_sum(line: &mut [u8], size: usize) {
    let summed = match size {
        _ if !is_x86_feature_detected!("avx2") => 0,
        // SAFETY: the processor has AVX2.
        1 => unsafe { sum_vectors::<1>(line) },
        // SAFETY: as above.
        2 => unsafe { sum_vectors::<2>(line) },
        _ => 0,
    };
    if summed < line.len() {
        portable::running_sum(&mut line[summed.saturating_sub(size)..], size);
    }
}

/// Sums the whole vectors at the start of `line`, and returns how many bytes they hold.
#[cfg(any(feature = "tiff", feature = "zarr"))]
#[target_feature(enable = "avx2")]
fn sum_vectors<const SIZE: usize>(line: &mut [u8]) -> usize {
    let add = |a, b| if SIZE == 1 { _mm256_add_epi8(a, b) } else { _mm256_add_epi16(a, b) };
    let last = if SIZE == 1 { _mm256_set1_epi8(15) } else { _mm256_set1_epi16(0x0f0e) };
    let mut carry = _mm256_setzero_si256();
    let vectors = line.as_chunks_mut::<32>().0;
    for vector in &mut *vectors {
        let mut sums: __m256i = bytemuck::cast(*vector);
        if SIZE == 1 {
            sums = add(sums, _mm256_slli_si256::<1>(sums));
        }
        sums = add(sums, _mm256_slli_si256::<2>(sums));
        sums = add(sums, _mm256_slli_si256::<4>(sums));
        sums = add(sums, _mm256_slli_si256::<8>(sums));
        // Shifts stay inside each half, so the upper half still lacks the total of the lower.
        let totals = _mm256_shuffle_epi8(sums, last);
        sums = add(sums, _mm256_permute2x128_si256::<0x08>(totals, totals));
        *vector = bytemuck::cast(add(sums, carry));
        carry = add(carry, add(totals, _mm256_permute2x128_si256::<0x01>(totals, totals)));
    }
    vectors.len() * 32
}

/// Runs `work`, with whatever is inlined into it compiled for wide vectors and bit instructions.
#[inline]
pub fn vectorized(work: impl FnOnce()) {
    #[target_feature(enable = "avx2,bmi1")]
    fn wide(work: impl FnOnce()) {
        work();
    }
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
        // SAFETY: the processor has both.
        unsafe { wide(work) }
    } else {
        work();
    }
}

/// Turns `rows` lines of `columns` on their side. Each stride is the distance between lines.
#[cfg(any(feature = "image", feature = "signal"))]
pub fn transpose(
    from: &[f32],
    from_stride: usize,
    to: &mut [f32],
    to_stride: usize,
    shape: [usize; 2],
) {
    if shape[0].min(shape[1]) >= 8 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        unsafe { transpose_avx2(from, from_stride, to, to_stride, shape) }
    } else {
        portable::transpose(from, from_stride, to, to_stride, shape);
    }
}

/// In squares of eight. The last of each line overlaps the one before it.
#[cfg(any(feature = "image", feature = "signal"))]
#[target_feature(enable = "avx2")]
fn transpose_avx2(
    from: &[f32],
    from_stride: usize,
    to: &mut [f32],
    to_stride: usize,
    [rows, columns]: [usize; 2],
) {
    for row in (0..rows).step_by(8).map(|row| row.min(rows - 8)) {
        for column in (0..columns).step_by(8).map(|column| column.min(columns - 8)) {
            let from = &from[row * from_stride + column..][..7 * from_stride + 8];
            let line = |at: usize| -> __m256 {
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&from[at * from_stride..][..8]))
            };
            let quarter = |first: usize| {
                let (a, b, c, d) = (line(first), line(first + 1), line(first + 2), line(first + 3));
                let (low, high) = (
                    [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)],
                    [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)],
                );
                [
                    _mm256_shuffle_ps::<0x44>(low[0], low[1]),
                    _mm256_shuffle_ps::<0xee>(low[0], low[1]),
                    _mm256_shuffle_ps::<0x44>(high[0], high[1]),
                    _mm256_shuffle_ps::<0xee>(high[0], high[1]),
                ]
            };
            let (upper, lower) = (quarter(0), quarter(4));
            let to = &mut to[column * to_stride + row..][..7 * to_stride + 8];
            for at in 0..4 {
                let left: [f32; 8] =
                    bytemuck::cast(_mm256_permute2f128_ps::<0x20>(upper[at], lower[at]));
                let right: [f32; 8] =
                    bytemuck::cast(_mm256_permute2f128_ps::<0x31>(upper[at], lower[at]));
                to[at * to_stride..][..8].copy_from_slice(&left);
                to[(at + 4) * to_stride..][..8].copy_from_slice(&right);
            }
        }
    }
}
