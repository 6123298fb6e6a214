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
#[cfg(any(feature = "tiff", feature = "zarr"))]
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

/// Joins elements of `size` bytes from planes that each hold one byte of all of them. Bytes after
/// the last whole element are copied as they are.
#[cfg(any(feature = "hdf5", feature = "tiff", feature = "zarr"))]
pub fn unshuffle(planes: &[u8], size: usize, to: &mut [u8]) {
    fn join<const SIZE: usize>(planes: &[u8], to: &mut [u8]) {
        let elements = to.as_chunks_mut::<SIZE>().0;
        let count = elements.len();
        let planes: [&[u8]; SIZE] = std::array::from_fn(|byte| &planes[byte * count..][..count]);
        for (at, element) in elements.iter_mut().enumerate() {
            *element = planes.map(|plane| plane[at]);
        }
    }
    let count = planes.len() / size;
    match size {
        1 => to.copy_from_slice(planes),
        2 => join::<2>(planes, to),
        4 => join::<4>(planes, to),
        8 => join::<8>(planes, to),
        _ => (0..count * size).for_each(|at| to[at] = planes[at % size * count + at / size]),
    }
    to[count * size..].copy_from_slice(&planes[count * size..]);
}

#[cfg(not(target_arch = "x86_64"))]
pub fn prefetch(_bytes: &[u8]) {}

/// Runs `work`: other processors need no second compilation to use their vectors.
#[cfg(not(target_arch = "x86_64"))]
pub fn vectorized(work: impl FnOnce()) {
    work();
}

/// Each byte of `to` is the weighted sum of those in its place in lines of `from`, over 2^`shift`.
#[cfg(feature = "image")]
pub fn blend(from: &[u8], weights: &[i16], shift: u32, to: &mut [u8]) {
    let len = to.len();
    for (at, result) in to.iter_mut().enumerate() {
        let terms = from[at..].iter().step_by(len).zip(weights);
        let sum: i32 = terms.map(|(&byte, &weight)| i32::from(byte) * i32::from(weight)).sum();
        *result = ((sum + (1 << shift >> 1)) >> shift).clamp(0, 255) as u8;
    }
}

/// Turns `rows` lines of `columns` bytes on their side.
#[cfg(feature = "image")]
pub fn turn_bytes(from: &[u8], to: &mut [u8], [rows, columns]: [usize; 2]) {
    transpose(from, columns, to, rows, [rows, columns]);
}

/// Turns `rows` lines of `columns` on their side. Each stride is the distance between lines.
#[cfg(any(feature = "image", feature = "signal"))]
pub fn transpose<T: Copy>(
    from: &[T],
    from_stride: usize,
    to: &mut [T],
    to_stride: usize,
    [rows, columns]: [usize; 2],
) {
    for row in 0..rows {
        for (column, &value) in from[row * from_stride..][..columns].iter().enumerate() {
            to[column * to_stride + row] = value;
        }
    }
}
