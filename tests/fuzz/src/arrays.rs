//! The array formats.

use crate::harness::{Input, blaming};
use crate::parts;
use crc::{Algorithm, CRC_32_CKSUM, Crc};
use patchframe::array::AnyArray;
use patchframe::dims::AnySlice;
use patchframe::formats::{Formats, OpenOptions};
use patchframe::source::{AnyLazy, FileAccess};
use patchframe::store::Discover;
use std::iter::StepBy;
use std::ops::Range;
use std::path::{Component, Path};

/// A small file may hold a huge array, of fill values or well compressed. Of one with more
/// elements than this, only windows are read.
const WHOLE_ELEMENTS: usize = 1 << 17;
const WINDOW_ELEMENTS: usize = 1 << 10;
const VARIABLES: usize = 4;

/// Reads a file with this suffix.
pub fn array_file(suffix: &str, bytes: &[u8]) {
    let input = Input::new(bytes);
    read_all(&input.write(&format!("array.{suffix}"), bytes), bytes.len());
}

/// Mends the first record's checksum, which version 3 has.
pub fn miniseed(bytes: &[u8]) {
    let mut bytes = bytes.to_vec();
    if let Some(head @ [b'M', b'S', 3, ..]) = bytes.first_chunk::<40>() {
        let id_and_extras =
            u32::from(head[33]) + u32::from(u16::from_le_bytes([head[34], head[35]]));
        let samples = u32::from_le_bytes(head.as_chunks().0[9]);
        let len = bytes.len().min(40 + id_and_extras as usize + samples as usize);
        bytes[28..32].fill(0);
        let sum = crc32c::crc32c(&bytes[..len]);
        bytes[28..32].copy_from_slice(&sum.to_le_bytes());
    }
    array_file("mseed", &bytes);
}

/// Mends the checksum of each page.
pub fn ogg(bytes: &[u8]) {
    const ALGORITHM: Algorithm<u32> = Algorithm { xorout: 0, ..CRC_32_CKSUM };
    static CHECKSUM: Crc<u32> = Crc::<u32>::new(&ALGORITHM);
    let page_len = |rest: &[u8]| {
        let segments = rest.get(27..27 + usize::from(*rest.get(26)?))?;
        Some(27 + segments.iter().map(|&len| 1 + usize::from(len)).sum::<usize>())
    };
    let mut bytes = bytes.to_vec();
    let mut rest = &mut bytes[..];
    while let Some(page) = page_len(rest).and_then(|len| rest.split_off_mut(..len)) {
        page[22..26].fill(0);
        let sum = CHECKSUM.checksum(page);
        page[22..26].copy_from_slice(&sum.to_le_bytes());
    }
    array_file("ogg", &bytes);
}

/// Leaves out huge pictures that are lossless or move. A sound one may take just a few bytes.
pub fn webp(bytes: &[u8]) {
    let input = Input::new(bytes);
    let path = input.write("array.webp", bytes);
    let shape = Formats::new().open(&path).and_then(|cell| Ok(cell.shape()?.to_vec()));
    let is_huge = shape.is_ok_and(|shape| shape.iter().product::<usize>() > 16 * WHOLE_ELEMENTS);
    if !is_huge || !bytes.windows(4).any(|name| name == b"VP8L" || name == b"ANMF") {
        read_all(&path, bytes.len());
    }
}

/// Reads a folder, given as [`parts`].
pub fn zarr(bytes: &[u8]) {
    let input = Input::new(bytes);
    let folder = input.path("array.zarr");
    for (name, bytes) in parts::split(bytes) {
        if Path::new(&name).components().all(|step| matches!(step, Component::Normal(_))) {
            // A name may be too long, or both a file's and a folder's. That part is left out.
            let path = folder.join(name);
            _ = std::fs::create_dir_all(path.parent().unwrap());
            _ = std::fs::write(path, bytes);
        }
    }
    read_all(&folder, bytes.len());
}

/// Reads some members of a tar, zip or Parquet file, by their names and as they are discovered.
pub fn container(bytes: &[u8]) {
    let suffix = match bytes {
        [b'P', b'K', ..] => "zip",
        [b'P', b'A', b'R', ..] => "parquet",
        _ => "tar",
    };
    let input = Input::new(bytes);
    let path = input.write(&format!("container.{suffix}"), bytes);
    let Some(found) = blaming(&path, Discover::new(path.join("**/*")).keep_suffixes(true).run())
    else {
        return;
    };
    for file in found.files().rows().unwrap().take(VARIABLES).map(Result::unwrap) {
        read(&file.data, |result| blaming(&path, result));
        read_all(&file.path, bytes.len());
    }
}

/// `choice` picks the options.
fn read_all(path: &Path, choice: usize) {
    let access = [FileAccess::Mapped, FileAccess::Positioned][choice % 2];
    let (formats, plain) = (Formats::new(), OpenOptions::new().access(access));
    let mut all = vec![plain.clone()];
    let names = blaming(path, formats.variables(path)).unwrap_or_default();
    let picked = names.iter().skip(choice % names.len().max(1)).take(VARIABLES);
    all.extend(picked.map(|name| plain.clone().variable(name)));
    while let Some(options) = all.pop() {
        let Some(cell) = blaming(path, formats.open_with(path, &options)) else { continue };
        if options == plain && cell.info().unwrap().attributes().contains_key("overviews") {
            all.push(plain.clone().overview(1));
        }
        read(&cell, |result| blaming(path, result));
    }
}

/// Reads windows of the cell, which must be those parts of the whole.
pub fn read(cell: &AnyLazy, accept: impl Fn(patchframe::Result<AnyArray>) -> Option<AnyArray>) {
    let (Ok(info), Ok(shape)) = (cell.info(), cell.shape()) else { return };
    _ = format!("{cell} {info:?}");
    let cell = if info.gaps().is_empty() { cell.clone() } else { cell.fill(0) };
    let elements = shape.iter().fold(1, |all: usize, &len| all.saturating_mul(len));
    let whole = (elements <= WHOLE_ELEMENTS).then(|| accept(cell.load())).flatten();
    let side = (1..)
        .take_while(|side| usize::pow(*side, shape.len().clamp(1, 10) as u32) <= WINDOW_ELEMENTS);
    let side = if shape.len() > 10 { 1 } else { side.last().unwrap() };
    for (thirds, step) in [(0, 1), (1, 3), (3, 1)] {
        let window = shape.iter().map(|&len| {
            let start = (len / 3 * thirds).min(len.saturating_sub(side));
            start..len.min(start.saturating_add(side))
        });
        let window: Vec<_> = window.collect();
        let slice = info.dims().zip(&window).try_fold(AnySlice::new(), |slice, (dim, range)| {
            slice.samples(dim, Some(range.start as i64), Some(range.end as i64))?.step(dim, step)
        });
        let Ok(part) = slice.and_then(|slice| cell.slice_relative(&slice)) else { continue };
        if let (Some(part), Some(whole)) = (accept(part.load()), &whole) {
            let window: Vec<_> = window.into_iter().map(|it| it.step_by(step as usize)).collect();
            let expected = cut(whole.bytes(), whole.shape(), &window);
            assert!(part.bytes() == expected, "{window:?} differs from that part of the whole");
        }
    }
}

fn cut(bytes: &[u8], shape: &[usize], window: &[StepBy<Range<usize>>]) -> Vec<u8> {
    let Some((rows, inner)) = window.split_first().filter(|_| !bytes.is_empty()) else {
        return bytes.to_vec();
    };
    let row = bytes.len() / shape[0];
    rows.clone().flat_map(|at| cut(&bytes[at * row..][..row], &shape[1..], inner)).collect()
}
