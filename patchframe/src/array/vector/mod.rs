//! Loops over bytes that use the processor's vector instructions, chosen at run time.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(all(target_arch = "x86_64", feature = "image"))]
mod x86_pictures;

#[cfg(not(target_arch = "x86_64"))]
use portable as fastest;
#[cfg(target_arch = "x86_64")]
use x86 as fastest;

#[cfg(any(feature = "tiff", feature = "zarr"))]
pub use fastest::running_sum;
#[cfg(any(feature = "image", feature = "signal"))]
pub use fastest::transpose;
pub use fastest::{prefetch, split, vectorized};
#[cfg(feature = "image")]
pub use portable::transpose as transpose_any;
#[cfg(any(feature = "hdf5", feature = "tiff", feature = "zarr"))]
pub use portable::unshuffle;
#[cfg(all(not(target_arch = "x86_64"), feature = "image"))]
pub use portable::{blend, turn_bytes};
#[cfg(all(target_arch = "x86_64", feature = "image"))]
pub use x86_pictures::{blend, turn_bytes};

/// A line of pixels whose bands lie side by side, and where [`split`] puts each band.
#[derive(Clone, Copy, Debug)]
pub struct Interleaved {
    pub pixels: usize,
    pub bands: usize,
    /// The bytes in one element: 1, 2, 4, 8 or 16.
    pub size: usize,
    /// The bytes from one pixel to the next in the source.
    pub pixel_stride: usize,
    /// The bytes from one band to the next in the target.
    pub band_stride: usize,
}

impl Interleaved {
    /// Whether nothing lies between the pixels.
    fn is_dense(&self) -> bool {
        self.pixel_stride == self.bands * self.size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(len: usize) -> Vec<u8> {
        (0..len as u32)
            .map(|at| (at.wrapping_mul(at).wrapping_mul(2_654_435_761) >> 19) as u8)
            .collect()
    }

    #[cfg(feature = "image")]
    #[test]
    fn the_loops_on_pictures_agree_with_their_portable_twins() {
        for [rows, columns] in [[1, 1], [31, 40], [32, 16], [33, 32], [70, 101]] {
            let from = noise(rows * columns);
            let (mut fast, mut plain) = (vec![0; from.len()], vec![0; from.len()]);
            turn_bytes(&from, &mut fast, [rows, columns]);
            portable::turn_bytes(&from, &mut plain, [rows, columns]);
            assert_eq!((&fast, plain[rows - 1]), (&plain, from[(rows - 1) * columns]));
            for taps in 1..=rows.min(5) {
                let weights = &[17_000, -3000, 4000, 32_767, -32_768][..taps];
                blend(&from, weights, 14, &mut fast[..columns]);
                portable::blend(&from, weights, 14, &mut plain[..columns]);
                assert_eq!(fast, plain);
            }
        }
    }

    #[test]
    fn every_way_to_split_agrees_with_indexing() {
        for size in [1, 2, 4, 8, 16] {
            for (bands, gap) in [2, 3, 4, 5, 13, 17].into_iter().flat_map(|n| [(n, 0), (n, 1)]) {
                for pixels in [1, 7, 31, 32, 33, 70, 300] {
                    let (pixel_stride, band_stride) = ((bands + gap) * size, (pixels + 3) * size);
                    let line = Interleaved { pixels, bands, size, pixel_stride, band_stride };
                    let from = noise(pixels * pixel_stride - gap * size);
                    let mut expected = vec![7; bands * band_stride];
                    let (mut fast, mut plain) = (expected.clone(), expected.clone());
                    for (band, pixel) in (0..bands * pixels).map(|at| (at % bands, at / bands)) {
                        expected[band * band_stride + pixel * size..][..size]
                            .copy_from_slice(&from[pixel * pixel_stride + band * size..][..size]);
                    }
                    split(line, &from, &mut fast);
                    portable::split(line, &from, &mut plain);
                    assert!(fast == expected && plain == expected, "{line:?}");
                }
            }
        }
    }

    #[cfg(any(feature = "image", feature = "signal"))]
    #[test]
    fn transposes_agree_with_indexing() {
        for [rows, columns] in [[1, 1], [7, 9], [8, 8], [16, 35], [27, 16]] {
            let (from_stride, to_stride) = (columns + 2, rows + 1);
            let from: Vec<_> = (0..rows * from_stride).map(|at| at as f32).collect();
            let mut expected = vec![-1.0; columns * to_stride];
            let (mut fast, mut plain) = (expected.clone(), expected.clone());
            for (row, column) in (0..rows * columns).map(|at| (at / columns, at % columns)) {
                expected[column * to_stride + row] = from[row * from_stride + column];
            }
            transpose(&from, from_stride, &mut fast, to_stride, [rows, columns]);
            transpose_any(&from, from_stride, &mut plain, to_stride, [rows, columns]);
            assert!(fast == expected && plain == expected, "{rows} by {columns}");
        }
    }

    #[cfg(any(feature = "tiff", feature = "zarr"))]
    #[test]
    fn running_sums_agree() {
        for size in [1, 2, 4, 8] {
            for len in 0..70 {
                let (mut fast, mut plain) = (noise(len * size), noise(len * size));
                running_sum(&mut fast, size);
                portable::running_sum(&mut plain, size);
                assert_eq!(fast, plain, "{len} integers of {size} bytes");
            }
        }
        let mut bytes = [200, 100, 1];
        running_sum(&mut bytes, 1);
        assert_eq!(bytes, [200, 44, 45]);
    }
}
