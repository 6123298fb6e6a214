//! The loops for any processor, in shapes that the compiler can vectorise.

use super::Interleaved;

/// Few enough pixels to stay in the nearest cache while each band is taken from them.
pub const BLOCK: usize = 256;

/// Copies each band of `from` to a line of its own in `to`.
pub fn split(line: Interleaved, from: &[u8], to: &mut [u8]) {
    match line.size {
        1 => split_sized::<1>(line, from, to),
        2 => split_sized::<2>(line, from, to),
        4 => split_sized::<4>(line, from, to),
        8 => split_sized::<8>(line, from, to),
        _ => split_sized::<16>(line, from, to),
    }
}

fn split_sized<const SIZE: usize>(line: Interleaved, from: &[u8], to: &mut [u8]) {
    match line.bands {
        2 if line.is_dense() => split_dense::<SIZE, 2>(line, from, to),
        3 if line.is_dense() => split_dense::<SIZE, 3>(line, from, to),
        4 if line.is_dense() => split_dense::<SIZE, 4>(line, from, to),
        _ => {
            for first in (0..line.pixels).step_by(BLOCK) {
                let len = BLOCK.min(line.pixels - first) * SIZE;
                for band in 0..line.bands {
                    let from = &from[first * line.pixel_stride + band * SIZE..];
                    let to = &mut to[band * line.band_stride + first * SIZE..][..len];
                    crate::array::strided::gather::<SIZE>(from, line.pixel_stride, to);
                }
            }
        }
    }
}

fn split_dense<const SIZE: usize, const BANDS: usize>(
    line: Interleaved,
    from: &[u8],
    to: &mut [u8],
) {
    let pixels = &from.as_chunks::<SIZE>().0.as_chunks::<BANDS>().0[..line.pixels];
    let mut lines = to.chunks_mut(line.band_stride);
    let mut bands: [&mut [[u8; SIZE]]; BANDS] = std::array::from_fn(|_| {
        &mut lines.next().expect("the target holds every band").as_chunks_mut().0[..line.pixels]
    });
    for (at, pixel) in pixels.iter().enumerate() {
        for (band, &element) in bands.iter_mut().zip(pixel) {
            band[at] = element;
        }
    }
}

/// Replaces each integer of `size` bytes by the wrapping sum of it and all before it.
#[cfg(feature = "tiff")]
pub fn running_sum(line: &mut [u8], size: usize) {
    macro_rules! sum {
        ($ty:ty) => {{
            let mut sum: $ty = 0;
            for element in line.as_chunks_mut().0 {
                sum = sum.wrapping_add(<$ty>::from_ne_bytes(*element));
                *element = sum.to_ne_bytes();
            }
        }};
    }
    match size {
        1 => sum!(u8),
        2 => sum!(u16),
        4 => sum!(u32),
        _ => sum!(u64),
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn prefetch(_bytes: &[u8]) {}
