//! The formats that hold images and grids, each against files that a plain writer here makes.

mod beside;
mod jpeg;
#[cfg(feature = "jpeg2000")]
mod jpeg2000;
mod masks;
mod meaning;
#[cfg(feature = "zarr")]
mod ome_zarr;
#[cfg(feature = "png")]
mod orientation;
#[cfg(feature = "image")]
mod pictures;
#[cfg(feature = "png")]
mod png;
mod stacks;
mod tiff;
pub mod tiff_writer;
#[cfg(feature = "webp")]
mod webp;
#[cfg(feature = "zarr")]
mod zarr;
#[cfg(feature = "zarr")]
pub mod zarr_writer;

use patchframe::dims::AnySlice;
use patchframe::formats::Formats;
use patchframe::ndarray::{ArrayD, Axis, Dimension, Slice};
use patchframe::source::AnyLazy;
use std::fmt::Debug;
use std::io::Write;
use std::path::Path;

/// Seeded choices.
struct Dice(u64);

impl Dice {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 ^ self.0 >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32)
    }

    fn below(&mut self, end: usize) -> usize {
        self.next() as usize % end
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn flip(&mut self) -> bool {
        self.below(2) == 0
    }

    /// Elements of `bits` bits, with some runs for a compressor to find.
    fn array(&mut self, shape: &[usize], bits: usize) -> ArrayD<u64> {
        let mut value = 0;
        ArrayD::from_shape_simple_fn(shape, || {
            value = if self.flip() { value } else { self.next() >> (64 - bits) };
            value
        })
    }
}

/// The low `size` bytes of `value`.
fn bytes_of(value: u64, size: usize, big_endian: bool) -> Vec<u8> {
    match big_endian {
        true => value.to_be_bytes()[8 - size..].to_vec(),
        false => value.to_le_bytes()[..size].to_vec(),
    }
}

/// The first byte of every element, then the second, and so on.
fn byte_planes(bytes: &[u8], size: usize) -> Vec<u8> {
    (0..size).flat_map(|byte| bytes.iter().skip(byte).step_by(size).copied()).collect()
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

/// Checks the whole of `cell` and some stepped windows against the bits of `expected`.
fn assert_windows(cell: &AnyLazy, expected: &ArrayD<u64>, dice: &mut Dice, case: &dyn Debug) {
    let info = cell.info().unwrap();
    assert_eq!(info.shape(), expected.shape(), "{case:?}");
    for round in 0..4 {
        let (mut slice, mut part) = (AnySlice::new(), expected.view());
        for (axis, dim) in info.dims().enumerate().filter(|_| round > 0) {
            let len = expected.raw_dim().slice()[axis];
            let (start, step) = (dice.below(len), dice.pick(&[1, 1, 2, 19]));
            let stop = start + 1 + dice.below(len - start);
            slice = slice.samples(dim, Some(start as i64), Some(stop as i64)).unwrap();
            slice = slice.step(dim, step as i64).unwrap();
            part.slice_axis_inplace(Axis(axis), Slice::from(start..stop).step_by(step));
        }
        let found = cell.slice(&slice).and_then(|cell| cell.load());
        let found = found.unwrap_or_else(|error| panic!("{case:?}: {error}"));
        let (size, big_endian) = (info.dtype().size(), cfg!(target_endian = "big"));
        let wanted: Vec<u8> = part.iter().flat_map(|&v| bytes_of(v, size, big_endian)).collect();
        assert!(found.bytes() == wanted, "{case:?} differs at {slice:?}");
    }
}

/// Cuts `file` at many lengths and changes many of its bytes, and reads `item` each time. A cut
/// file gives the right values or an error. No damage panics, and every error names the item.
fn assert_damage_is_caught(item: &Path, file: &Path) {
    let read = || {
        let cell = Formats::new().open(item)?;
        let small = cell.shape()?.iter().product::<usize>() < 1 << 16;
        small.then(|| cell.load()).transpose()
    };
    let (bytes, intact) = (std::fs::read(file).unwrap(), read().unwrap());
    let (mut dice, mut refused) = (Dice(bytes.len() as u64), 0);
    for at in (0..bytes.len()).step_by(bytes.len().div_ceil(150)) {
        let mut changed = bytes.clone();
        changed[at] = dice.pick(&[0, 1, 0x7f, 0xff, bytes[at] ^ 2]);
        for damaged in [&bytes[..at], &changed] {
            std::fs::remove_file(file).unwrap();
            std::fs::write(file, damaged).unwrap();
            match read() {
                Ok(found) => assert!(damaged == changed || found == intact, "cut at {at}"),
                Err(error) => {
                    assert!(error.file().is_some_and(|file| file.starts_with(item)), "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 0);
    std::fs::write(file, bytes).unwrap();
}

/// A smooth picture, which JPEG keeps well.
fn gradient(shape: [usize; 3]) -> ArrayD<u64> {
    ArrayD::from_shape_fn(&shape[..], |at| (20 + 30 * at[0] + at[1] + 2 * at[2]) as u64)
}

/// Encodes interleaved grey or RGB pixels.
fn jpeg(pixels: &[u8], [bands, rows, columns]: [usize; 3], progressive: bool) -> Vec<u8> {
    use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 95);
    encoder.set_progressive(progressive);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    let colours = if bands == 1 { ColorType::Luma } else { ColorType::Rgb };
    encoder.encode(pixels, columns as u16, rows as u16, colours).unwrap();
    bytes
}

/// Encodes bands, rows and columns.
fn jpeg_of(picture: &ArrayD<u64>, progressive: bool) -> Vec<u8> {
    let pixels = picture.view().permuted_axes(&[1, 2, 0][..]);
    let pixels: Vec<u8> = pixels.iter().map(|&value| value as u8).collect();
    jpeg(&pixels, picture.shape().try_into().unwrap(), progressive)
}

/// Writes a file, and the folders above it.
pub fn put(folder: impl AsRef<Path>, name: &str, bytes: impl AsRef<[u8]>) -> std::path::PathBuf {
    let path = folder.as_ref().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn values(cell: &AnyLazy) -> ArrayD<u64> {
    cell.load().unwrap().to_array::<u8>().unwrap().mapv(u64::from)
}

#[track_caller]
fn assert_close(cell: &AnyLazy, expected: &ArrayD<u64>) {
    let found = cell.load().unwrap().to_array::<u8>().unwrap();
    assert_eq!(found.shape(), expected.shape());
    let worst = found.iter().zip(expected).map(|(&a, &b)| b.abs_diff(a.into())).max();
    assert!(worst <= Some(6), "a pixel is off by {worst:?}");
}

/// A file that `data/images/make.py` wrote.
#[cfg(any(feature = "jpeg2000", feature = "webp"))]
fn fixture(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data/images").join(name)
}

/// The array in a file, through a reference that the first release saved with these options.
fn as_released(
    format: &str,
    options: serde_json::Value,
    path: &Path,
) -> patchframe::Result<AnyLazy> {
    let recipe = serde_json::json!({ "options": options });
    let saved =
        serde_json::json!({ "id": 1, "name": format, "reach": "Portable", "recipe": recipe });
    Formats::new().reopen(&serde_json::from_value(saved).unwrap(), path)
}
