//! Patches of three-band scenes.

use crate::{Item, Mappings, eviction, listed, measure, vectorized};
use patchframe::Result;
use sirocco::inflate::Decoder;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const SCENES: usize = 8;
const SIDE: usize = 5000;
/// The side of a patch, and of a tile.
const PATCH: usize = 256;
const PLANE: usize = PATCH * PATCH;
const TILES_ACROSS: usize = SIDE.div_ceil(PATCH);
const STRIP_OFFSETS: u16 = 273;
pub const TILE_OFFSETS: u16 = 324;

fn patches(data: &Path) -> Result<Vec<Item>> {
    listed(&data.join("patches.parquet"), |[scene, y, x]| (scene, [y, x]))
}

pub fn raw(data: &Path) -> Result {
    measure(&patches(data)?, 3 * PLANE, |_| {
        let mut files = Mappings::new(|scene| data.join(format!("raw/{scene}.tif")));
        move |Item { file, at: [y, x], .. }, out: &mut [u8]| {
            let file = files.get(file);
            let corner = offset(file, STRIP_OFFSETS, 0) + 3 * (y * SIDE + x);
            split(&file[corner..], 3 * SIDE, out);
        }
    })
}

pub fn deflate(data: &Path) -> Result {
    inflated(data, &patches(data)?)
}

/// Stripes of every scene in turn, each in a scattered order, so that a tile is decoded once.
pub fn epoch(data: &Path) -> Result {
    let starts = || (0..=SIDE - PATCH).step_by(PATCH / 2);
    let places = starts().flat_map(|y| starts().map(move |x| [y, x]));
    let mut items: Vec<_> =
        places.flat_map(|at| (0..SCENES).map(move |file| Item { file, at, weight: 1 })).collect();
    items.sort_by_key(|&Item { file, at: [y, x], .. }| {
        (y / (7 * PATCH), crc32fast::hash(bytemuck::bytes_of(&[file, y, x])))
    });
    inflated(data, &items)
}

fn inflated(data: &Path, items: &[Item]) -> Result {
    tiled(items, || {
        let mut files = Mappings::new(|scene| data.join(format!("deflate/{scene}.tif")));
        let (mut state, mut pixels) = (Decoder::new(sirocco::Format::Zlib), vec![0; 3 * PLANE]);
        move |scene, tile, out: &mut [u8]| {
            let file = files.get(scene);
            let stream = &file[offset(file, TILE_OFFSETS, tile)..];
            assert!(state.decompress(stream, &mut pixels, true).is_ok_and(|it| it.done));
            split(&pixels, 3 * PATCH, out);
            undo_predictor(out);
        }
    })
}

pub fn zarr(data: &Path) -> Result {
    tiled(&patches(data)?, || {
        let (mut state, mut stream) = (zstd::zstd_safe::DCtx::create(), Vec::new());
        move |scene, tile, out: &mut [u8]| {
            let (down, across) = (tile / TILES_ACROSS, tile % TILES_ACROSS);
            let file = File::open(data.join(format!("zarr/{scene}.zarr/c/0/{down}/{across}")));
            stream.clear();
            file.and_then(|mut file| file.read_to_end(&mut stream)).expect("the chunk is there");
            state.decompress(out, &stream).expect("the chunk is sound");
        }
    })
}

/// `open` gives what decodes a scene's tile into three planes.
fn tiled<Decode: FnMut(usize, usize, &mut [u8])>(
    items: &[Item],
    open: impl Fn() -> Decode + Sync,
) -> Result {
    let tiles = |Item { at: [y, x], .. }| {
        let touched = |start: usize| start / PATCH..(start + PATCH).div_ceil(PATCH);
        touched(y).flat_map(move |down| touched(x).map(move |across| down * TILES_ACROSS + across))
    };
    let plans = eviction::plan(items, 3 * PLANE, tiles);
    measure(items, 3 * PLANE, |worker| {
        let (mut decode, mut slots, mut visits) = (open(), eviction::slots(), plans[worker].iter());
        move |item: Item, out: &mut [u8]| {
            for (tile, visit) in tiles(item).zip(&mut visits) {
                let planes = &mut slots[visit.slot * 3 * PLANE..][..3 * PLANE];
                if visit.must_decode {
                    decode(item.file, tile, planes);
                }
                // Where the common part begins in the tile and in the patch, and its length.
                let common = |patch: usize, tile: usize| {
                    let start = patch.max(tile * PATCH);
                    (start - tile * PATCH, start - patch, PATCH - patch.abs_diff(tile * PATCH))
                };
                let (from_y, to_y, rows) = common(item.at[0], tile / TILES_ACROSS);
                let (from_x, to_x, len) = common(item.at[1], tile % TILES_ACROSS);
                for line in (0..3).flat_map(|band| band * PATCH..band * PATCH + rows) {
                    out[(line + to_y) * PATCH + to_x..][..len]
                        .copy_from_slice(&planes[(line + from_y) * PATCH + from_x..][..len]);
                }
            }
        }
    })
}

/// One of the offsets that a tag of a little-endian TIFF lists.
pub fn offset(file: &[u8], tag: u16, number: usize) -> usize {
    let word = |at: usize| bytemuck::pod_read_unaligned::<u32>(&file[at..at + 4]) as usize;
    let entry = (word(4) + 2..).step_by(12).find(|&at| word(at) as u16 == tag);
    word(word(entry.expect("the tag is there") + 8) + 4 * number)
}

/// Turns a patch of pixels, whose rows are `stride` bytes apart, into three planes.
pub fn split(pixels: &[u8], stride: usize, out: &mut [u8]) {
    let [red, green, blue] = out.as_chunks_mut::<PLANE>().0 else { unreachable!() };
    vectorized(
        #[inline(always)]
        || {
            for y in 0..PATCH {
                let row = pixels[y * stride..][..3 * PATCH].as_chunks::<3>().0;
                for (at, pixel) in (y * PATCH..).zip(row) {
                    [red[at], green[at], blue[at]] = *pixel;
                }
            }
        },
    );
}

/// Replaces each byte by the sum of its row up to it, 16 bytes at a time.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
pub fn undo_predictor(planes: &mut [u8]) {
    use std::arch::x86_64::*;
    #[target_feature(enable = "ssse3")]
    fn sum(row: &mut [u8]) {
        let mut carry = _mm_setzero_si128();
        for bytes in row.as_chunks_mut::<16>().0 {
            let mut sums: __m128i = bytemuck::cast(*bytes);
            sums = _mm_add_epi8(sums, _mm_slli_si128::<1>(sums));
            sums = _mm_add_epi8(sums, _mm_slli_si128::<2>(sums));
            sums = _mm_add_epi8(sums, _mm_slli_si128::<4>(sums));
            sums = _mm_add_epi8(sums, _mm_slli_si128::<8>(sums));
            *bytes = bytemuck::cast(_mm_add_epi8(sums, carry));
            carry = _mm_add_epi8(carry, _mm_shuffle_epi8(sums, _mm_set1_epi8(15)));
        }
    }
    assert!(is_x86_feature_detected!("ssse3"));
    // SAFETY: the processor has SSSE3.
    planes.chunks_mut(PATCH).for_each(|row| unsafe { sum(row) });
}

#[cfg(not(target_arch = "x86_64"))]
pub fn undo_predictor(planes: &mut [u8]) {
    for row in planes.chunks_mut(PATCH) {
        (1..PATCH).for_each(|x| row[x] = row[x].wrapping_add(row[x - 1]));
    }
}
