//! Writes TIFFs one sample at a time, as the specification describes them.

use super::{byte_planes, bytes_of, jpeg, zlib, zstd};
use patchframe::ndarray::ArrayD;
use std::collections::BTreeMap;

pub const NONE: u64 = 1;
pub const LZW: u64 = 5;
pub const JPEG: u64 = 7;
pub const DEFLATE: u64 = 8;
pub const PACKBITS: u64 = 32773;
pub const ZSTD: u64 = 50000;

#[derive(Clone, Debug)]
pub enum Values {
    Integers(Vec<u64>),
    Doubles(Vec<f64>),
    Bytes(Vec<u8>),
}

#[derive(Clone, Debug)]
pub struct Page {
    pub bits: usize,
    pub sample_format: u64,
    pub compression: u64,
    pub predictor: u64,
    pub planar: bool,
    pub block_rows: usize,
    /// `None` for strips.
    pub tile_columns: Option<usize>,
    /// The numbers of blocks to leave out.
    pub sparse: Vec<usize>,
    /// Tags to add or replace.
    pub tags: Vec<(u16, Values)>,
}

impl Default for Page {
    fn default() -> Self {
        Self {
            bits: 8,
            sample_format: 1,
            compression: NONE,
            predictor: 1,
            planar: false,
            block_rows: 16,
            tile_columns: Some(16),
            sparse: Vec::new(),
            tags: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Writer {
    pub big_endian: bool,
    pub big_tiff: bool,
}

impl Writer {
    /// Each page's directory comes before its blocks, so that a file cut short still opens.
    pub fn write(self, pages: &[(&Page, &ArrayD<u64>)]) -> Vec<u8> {
        let mut file = if self.big_endian { b"MM".to_vec() } else { b"II".to_vec() };
        let header: &[u64] = if self.big_tiff { &[43, 8, 0] } else { &[42] };
        file.extend(header.iter().flat_map(|&word| self.bytes(word, 2)));
        let (mut link, wide) = (file.len(), self.offset_size());
        file.extend(self.bytes(0, wide));
        for (page, pixels) in pages {
            let (at, (blocks, tables)) = (file.len(), self.blocks(page, pixels));
            let directory = |start| self.directory(at, tags(page, pixels, &blocks, &tables, start));
            let (directory, next_link) = directory(at + directory(0).0.len());
            file[link..link + wide].copy_from_slice(&self.bytes(at as u64, wide));
            file.extend([directory, blocks.concat()].concat());
            link = next_link;
        }
        file
    }

    fn offset_size(self) -> usize {
        if self.big_tiff { 8 } else { 4 }
    }

    fn bytes(self, value: u64, size: usize) -> Vec<u8> {
        bytes_of(value, size, self.big_endian)
    }

    /// A directory that will lie at `at`, and where its link to the next is.
    fn directory(self, at: usize, tags: BTreeMap<u16, Values>) -> (Vec<u8>, usize) {
        let wide = self.offset_size();
        let mut entries = self.bytes(tags.len() as u64, if self.big_tiff { 8 } else { 2 });
        let (link, mut apart) = (at + entries.len() + tags.len() * (4 + 2 * wide), Vec::new());
        for (number, values) in tags {
            let (kind, size, values): (_, _, Vec<u64>) = match values {
                Values::Integers(all) => (if self.big_tiff { 16 } else { 4 }, wide, all),
                Values::Doubles(all) => (12, 8, all.into_iter().map(f64::to_bits).collect()),
                Values::Bytes(all) => (7, 1, all.into_iter().map(u64::from).collect()),
            };
            let mut inline: Vec<u8> = values.iter().flat_map(|&v| self.bytes(v, size)).collect();
            if inline.len() > wide {
                let offset = self.bytes((link + wide + apart.len()) as u64, wide);
                apart.extend(std::mem::replace(&mut inline, offset));
            }
            inline.resize(wide, 0);
            let count = self.bytes(values.len() as u64, wide);
            entries.extend(
                [self.bytes(number.into(), 2), self.bytes(kind, 2), count, inline].concat(),
            );
        }
        ([entries, self.bytes(0, wide), apart].concat(), link)
    }

    /// The encoded blocks, and the JPEG tables that they share.
    fn blocks(self, page: &Page, pixels: &ArrayD<u64>) -> (Vec<Vec<u8>>, Vec<u8>) {
        let &[all_bands, height, width] = pixels.shape() else { panic!("not a raster") };
        let (bands, columns) =
            (if page.planar { 1 } else { all_bands }, page.tile_columns.unwrap_or(width));
        let (mut blocks, mut tables) = (Vec::new(), Vec::new());
        for first in (0..all_bands).step_by(bands) {
            for top in (0..height).step_by(page.block_rows) {
                let rows = page.block_rows.min(if page.tile_columns.is_some() {
                    usize::MAX
                } else {
                    height - top
                });
                for left in (0..width).step_by(columns) {
                    let row = |y: usize| {
                        let samples = (0..columns * bands).map(|at| {
                            let x = (left + at / bands).min(width - 1);
                            pixels[[first + at % bands, y.min(height - 1), x]]
                        });
                        self.row(page, samples.collect(), bands)
                    };
                    let plain: Vec<u8> = (top..top + rows).flat_map(row).collect();
                    blocks.push(match page.compression {
                        _ if page.sparse.contains(&blocks.len()) => Vec::new(),
                        DEFLATE => zlib(&plain),
                        JPEG => without_tables(
                            &jpeg(&plain, [bands, rows, columns], false),
                            &mut tables,
                        ),
                        LZW => lzw(&plain),
                        PACKBITS => packbits(&plain),
                        ZSTD => zstd(&plain),
                        _ => plain,
                    });
                }
            }
        }
        (blocks, tables)
    }

    fn row(self, page: &Page, mut samples: Vec<u64>, bands: usize) -> Vec<u8> {
        let size = page.bits / 8;
        if !page.bits.is_multiple_of(8) {
            let bits = samples.iter().flat_map(|v| (0..page.bits).rev().map(move |at| v >> at & 1));
            let byte =
                |bits: &[u64]| bits.iter().zip((0..8).rev()).map(|(b, at)| (b << at) as u8).sum();
            return bits.collect::<Vec<_>>().chunks(8).map(byte).collect();
        }
        if page.predictor == 3 {
            let bytes: Vec<u8> = samples.iter().flat_map(|&v| bytes_of(v, size, true)).collect();
            let mut planes = byte_planes(&bytes, size);
            (bands..planes.len())
                .rev()
                .for_each(|at| planes[at] = planes[at].wrapping_sub(planes[at - bands]));
            return planes;
        }
        for at in (bands..samples.len()).rev().filter(|_| page.predictor == 2) {
            samples[at] = samples[at].wrapping_sub(samples[at - bands]);
        }
        samples.iter().flat_map(|&value| self.bytes(value, size)).collect()
    }
}

fn tags(
    page: &Page,
    pixels: &ArrayD<u64>,
    blocks: &[Vec<u8>],
    tables: &[u8],
    start: usize,
) -> BTreeMap<u16, Values> {
    let (shape, mut end) = (pixels.shape(), start as u64);
    let lengths: Vec<u64> = blocks.iter().map(|block| block.len() as u64).collect();
    let offsets = lengths.iter().map(|&len| {
        end += len;
        if len == 0 { 0 } else { end - len }
    });
    let (offsets, rows) = (offsets.collect(), vec![page.block_rows as u64]);
    let mut tags = vec![
        (256, vec![shape[2] as u64]),
        (257, vec![shape[1] as u64]),
        (258, vec![page.bits as u64; shape[0]]),
        (259, vec![page.compression]),
        (262, vec![if page.compression == JPEG && shape[0] == 3 && !page.planar { 6 } else { 1 }]),
        (277, vec![shape[0] as u64]),
        (284, vec![1 + u64::from(page.planar)]),
        (317, vec![page.predictor]),
        (339, vec![page.sample_format; shape[0]]),
    ];
    match page.tile_columns {
        Some(columns) => {
            tags.extend([(322, vec![columns as u64]), (323, rows), (324, offsets), (325, lengths)])
        }
        None => tags.extend([(273, offsets), (278, rows), (279, lengths)]),
    }
    let tags = tags.into_iter().map(|(number, values)| (number, Values::Integers(values)));
    tags.chain([(347, Values::Bytes(tables.to_vec()))]).chain(page.tags.clone()).collect()
}

fn lzw(bytes: &[u8]) -> Vec<u8> {
    weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(bytes).unwrap()
}

fn packbits(bytes: &[u8]) -> Vec<u8> {
    let run = |run: &[u8]| match run.len() > 1 && run.iter().all(|byte| *byte == run[0]) {
        true => vec![(257 - run.len()) as u8, run[0]],
        false => [&[run.len() as u8 - 1], run].concat(),
    };
    bytes.chunks(3).flat_map(run).collect()
}

/// Moves a JPEG's quantisation and Huffman tables into a stream of their own.
fn without_tables(stream: &[u8], tables: &mut Vec<u8>) -> Vec<u8> {
    let (start, mut rest) = stream.split_at(2);
    let mut picture = start.to_vec();
    *tables = start.to_vec();
    while rest[1] != 0xda {
        let (segment, after) =
            rest.split_at(2 + usize::from(u16::from_be_bytes([rest[2], rest[3]])));
        if matches!(rest[1], 0xdb | 0xc4) { &mut *tables } else { &mut picture }.extend(segment);
        rest = after;
    }
    tables.extend([0xff, 0xd9]);
    [&picture, rest].concat()
}

/// A file of one page, with these tags added.
pub fn tagged(pixels: &ArrayD<u64>, tags: impl IntoIterator<Item = (u16, Values)>) -> Vec<u8> {
    Writer::default().write(&[(&Page { tags: Vec::from_iter(tags), ..Page::default() }, pixels)])
}

/// GDAL's metadata, from the band, role and text of each item.
pub fn gdal_metadata(items: &[(usize, &str, &str)]) -> (u16, Values) {
    let item = |(band, role, text): &(usize, &str, &str)| {
        format!(
            "  <Item name=\"{}\" sample=\"{band}\" role=\"{role}\">{text}</Item>\n",
            role.to_uppercase()
        )
    };
    let items: String = items.iter().map(item).collect();
    let xml = format!("<GDALMetadata>\n  <Item name=\"scale\">9</Item>\n{items}</GDALMetadata>\0");
    (42112, Values::Bytes(xml.into()))
}
