//! Converts eight samples at a time, on processors that have AVX2.
//!
//! A byte shuffle moves each sample to the top of a 32-bit lane. That picks the channel, skips the
//! step, widens the sample and settles its byte order at once.

#![allow(unsafe_code)]

use super::samples::{Encoding, FULL_SCALE, Kind};
use std::arch::x86_64::*;

/// How many bytes ahead memory is asked for.
const AHEAD: usize = 2048;

/// Converts as many of the first samples of `out` as it can, and returns how many.
pub fn convert(encoding: Encoding, bytes: &[u8], stride: usize, out: &mut [f32]) -> usize {
    let companded = matches!(encoding.kind, Kind::ALaw | Kind::MuLaw);
    if companded || encoding.width > 4 || !is_x86_feature_detected!("avx2") {
        return 0;
    }
    let fit_in_a_load = |samples: usize| (samples - 1) * stride + encoding.width <= 16;
    let kernel = match (fit_in_a_load(4), fit_in_a_load(2)) {
        (true, _) => shuffle::<1>,
        (_, true) => shuffle::<2>,
        _ => shuffle::<4>,
    };
    // SAFETY: the processor has AVX2, as checked above.
    unsafe { kernel(encoding, bytes, stride, out) }
}

/// `LOADS` loads of 16 bytes hold the four samples of each half of a vector.
#[target_feature(enable = "avx2")]
fn shuffle<const LOADS: usize>(
    encoding: Encoding,
    bytes: &[u8],
    stride: usize,
    out: &mut [f32],
) -> usize {
    let (width, per_load) = (encoding.width, 4 / LOADS);
    let masks: [__m256i; LOADS] = std::array::from_fn(|load| {
        // An index with its high bit set gives zero.
        let mut lanes = [[0x80_u8; 4]; 4];
        for (sample, lane) in lanes[load * per_load..][..per_load].iter_mut().enumerate() {
            for (byte, index) in lane[4 - width..].iter_mut().enumerate() {
                let byte = if encoding.big_endian { width - 1 - byte } else { byte };
                *index = (sample * stride + byte) as u8;
            }
        }
        bytemuck::cast([lanes; 2])
    });
    let sign = _mm256_set1_epi32(if encoding.kind == Kind::Unsigned { i32::MIN } else { 0 });
    let scale = _mm256_set1_ps(FULL_SCALE);

    let reach = (8 - per_load) * stride + 16;
    let readable = bytes.len().checked_sub(reach).map_or(0, |spare| spare / (8 * stride) + 1);
    let groups = readable.min(out.len() / 8);
    for (group, out) in out.as_chunks_mut::<8>().0[..groups].iter_mut().enumerate() {
        // The processor's own prefetching stops at the end of each page.
        _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(8 * group * stride + AHEAD).cast());
        _mm_prefetch::<_MM_HINT_T0>(out.as_ptr().cast::<i8>().wrapping_add(AHEAD));
        let mut lanes = sign;
        for (load, mask) in masks.iter().enumerate() {
            let low = (8 * group + load * per_load) * stride;
            // SAFETY: the higher load ends at most `reach` bytes past the group's first, and
            // `readable` counts the groups for which that is inside `bytes`. Neither is aligned.
            let loaded = unsafe {
                let low = bytes.as_ptr().add(low);
                _mm256_loadu2_m128i(low.add(4 * stride).cast(), low.cast())
            };
            lanes = _mm256_xor_si256(lanes, _mm256_shuffle_epi8(loaded, *mask));
        }
        *out = match encoding.kind {
            Kind::Float => bytemuck::cast(lanes),
            _ => bytemuck::cast(_mm256_mul_ps(_mm256_cvtepi32_ps(lanes), scale)),
        };
    }
    8 * groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_and_portable_code_agree() {
        let noise: Vec<u8> =
            (0..2048_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 17) as u8).collect();
        let signed = [1, 2, 3, 4].map(|width| (Kind::Signed, width));
        for (kind, width) in [(Kind::Unsigned, 1), (Kind::Float, 4)].into_iter().chain(signed) {
            for (big_endian, channels) in
                [false, true].into_iter().flat_map(|order| (1..=18).map(move |n| (order, n)))
            {
                let (encoding, stride) = (Encoding { kind, width, big_endian }, channels * width);
                for len in 1..28 {
                    let bytes = &noise[..(len - 1) * stride + width];
                    let (mut chosen, mut portable) = (vec![0.0; len], vec![0.0; len]);
                    encoding.convert(bytes, stride, &mut chosen);
                    encoding.convert_portably(bytes, stride, &mut portable);
                    let bits = bytemuck::cast_slice::<f32, u32>;
                    assert_eq!(bits(&chosen), bits(&portable), "{encoding:?}, {channels} × {len}");
                }
            }
        }
    }
}
