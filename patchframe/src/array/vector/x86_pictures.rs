//! The loops on pictures of bytes, for x86-64 with AVX2. All memory is reached through checked slices.

#![allow(unsafe_code)]

use super::portable;
use super::x86::riffle;
use bytemuck::{cast, pod_read_unaligned};
use std::arch::x86_64::*;

/// Each byte of `to` is the weighted sum of those in its place in lines of `from`, over 2^`shift`.
pub fn blend(from: &[u8], weights: &[i16], shift: u32, to: &mut [u8]) {
    if to.len() >= 32 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        unsafe { blend_avx2(from, weights, shift, to) }
    } else {
        portable::blend(from, weights, shift, to);
    }
}

/// Two lines at a time, in vectors of which the last overlaps the one before it.
#[target_feature(enable = "avx2")]
fn blend_avx2(from: &[u8], weights: &[i16], shift: u32, to: &mut [u8]) {
    let (len, zero) = (to.len(), _mm256_setzero_si256());
    let (half, shift) = (_mm256_set1_epi32(1 << shift >> 1), _mm_cvtsi32_si128(shift as i32));
    let (pairs, odd) = weights.as_chunks::<2>();
    for at in (0..len).step_by(32).map(|at| at.min(len - 32)) {
        let load = |line: usize| -> __m256i { pod_read_unaligned(&from[line * len + at..][..32]) };
        let mut sums = [half; 4];
        let mut add = |a, b, pair: [i16; 2]| {
            let weights = _mm256_set1_epi32(cast(pair));
            for (side, both) in
                [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)].into_iter().enumerate()
            {
                let (low, high) =
                    (_mm256_unpacklo_epi8(both, zero), _mm256_unpackhi_epi8(both, zero));
                sums[2 * side] = _mm256_add_epi32(sums[2 * side], _mm256_madd_epi16(low, weights));
                sums[2 * side + 1] =
                    _mm256_add_epi32(sums[2 * side + 1], _mm256_madd_epi16(high, weights));
            }
        };
        for (number, &pair) in pairs.iter().enumerate() {
            add(load(2 * number), load(2 * number + 1), pair);
        }
        if let &[last] = odd {
            add(load(2 * pairs.len()), zero, [last, 0]);
        }
        let pack =
            |a, b| _mm256_packs_epi32(_mm256_sra_epi32(a, shift), _mm256_sra_epi32(b, shift));
        let bytes: [u8; 32] =
            cast(_mm256_packus_epi16(pack(sums[0], sums[1]), pack(sums[2], sums[3])));
        to[at..][..32].copy_from_slice(&bytes);
    }
}

/// Turns `rows` lines of `columns` bytes on their side.
pub fn turn_bytes(from: &[u8], to: &mut [u8], [rows, columns]: [usize; 2]) {
    if rows >= 32 && columns >= 16 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        unsafe { turn_avx2(from, to, [rows, columns]) }
    } else {
        portable::turn_bytes(from, to, [rows, columns]);
    }
}

/// In pairs of squares of sixteen. The last of each line overlaps the one before it.
#[target_feature(enable = "avx2")]
fn turn_avx2(from: &[u8], to: &mut [u8], [rows, columns]: [usize; 2]) {
    for row in (0..rows).step_by(32).map(|row| row.min(rows - 32)) {
        for column in (0..columns).step_by(16).map(|column| column.min(columns - 16)) {
            let from = &from[row * columns + column..][..31 * columns + 16];
            let load =
                |line: usize| -> __m128i { pod_read_unaligned(&from[line * columns..][..16]) };
            // Written out, since a loop would pass each half through memory.
            let pair = |line: usize| _mm256_set_m128i(load(line + 16), load(line));
            #[rustfmt::skip]
            let lines = [
                pair(0), pair(1), pair(2), pair(3), pair(4), pair(5), pair(6), pair(7),
                pair(8), pair(9), pair(10), pair(11), pair(12), pair(13), pair(14), pair(15),
            ];
            let to = &mut to[column * rows + row..][..15 * rows + 32];
            for (at, line) in riffle(riffle(riffle(riffle(lines)))).into_iter().enumerate() {
                to[at * rows..][..32].copy_from_slice(&cast::<_, [u8; 32]>(line));
            }
        }
    }
}
