//! Writes Zarr arrays one element at a time, as the specification describes them.

use super::{byte_planes, bytes_of, zlib, zstd};
use patchframe::ndarray::{ArrayD, Dimension, indices};
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;

/// A chunk that holds only this value is not written.
pub const FILL: u64 = 7;

/// An array of unsigned integers.
#[derive(Clone, Debug)]
pub struct Store {
    pub version: u8,
    /// The bytes in an element.
    pub size: usize,
    pub chunk: Vec<usize>,
    /// The chunks in a shard along every dimension, and where its index is.
    pub shard: Option<(usize, &'static str)>,
    /// `blosc` may be followed by its shuffle: `blosc bytes` or `blosc bits`.
    pub codecs: Vec<&'static str>,
    pub big_endian: bool,
    pub fortran: bool,
    pub separator: &'static str,
}

pub fn save(path: &Path, bytes: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

impl Store {
    /// Version 3, of 16-bit elements.
    pub fn new(chunk: &[usize], codecs: &[&'static str]) -> Self {
        let (chunk, codecs) = (chunk.to_vec(), codecs.to_vec());
        Self {
            version: 3,
            size: 2,
            chunk,
            shard: None,
            codecs,
            big_endian: false,
            fortran: false,
            separator: "/",
        }
    }

    pub fn write(&self, folder: &Path, array: &ArrayD<u64>) {
        let name = if self.version == 2 { ".zarray" } else { "zarr.json" };
        save(&folder.join(name), self.metadata(array.shape()).to_string());
        let grid: Vec<_> =
            array.shape().iter().zip(self.outer()).map(|(len, n)| len.div_ceil(n)).collect();
        for index in indices(grid) {
            let mut key: Vec<_> = index.slice().iter().map(usize::to_string).collect();
            if self.version == 3 || key.is_empty() {
                key.insert(0, if self.version == 3 { "c" } else { "0" }.into());
            }
            let bytes = match self.shard {
                Some((count, location)) => self.shard(array, index.slice(), count, location),
                None => self.chunk(array, index.slice()),
            };
            bytes.inspect(|bytes| save(&folder.join(key.join(self.separator)), bytes));
        }
    }

    fn outer(&self) -> Vec<usize> {
        self.chunk.iter().map(|len| len * self.shard.map_or(1, |(count, _)| count)).collect()
    }

    pub fn metadata(&self, shape: &[usize]) -> Value {
        let names = self.codecs.iter().map(|codec| codec.split(' ').next().unwrap());
        if self.version == 2 {
            let dtype = format!("{}u{}", if self.big_endian { '>' } else { '<' }, self.size);
            let codec = |name| json!({"id": name, "elementsize": self.size, "dtype": dtype});
            let mut filters: Vec<_> = names.map(codec).collect();
            return json!({
                "zarr_format": 2, "shape": shape, "chunks": self.chunk, "dtype": dtype,
                "compressor": filters.pop(), "filters": filters, "fill_value": FILL,
                "order": if self.fortran { "F" } else { "C" },
                "dimension_separator": self.separator,
            });
        }
        let named = |name: &str, options: Value| json!({"name": name, "configuration": options});
        let bytes = |endian| named("bytes", json!({"endian": endian}));
        let reversed = named("transpose", json!({"order": Vec::from_iter((0..shape.len()).rev())}));
        let mut codecs = Vec::from_iter(self.fortran.then_some(reversed));
        codecs.push(bytes(if self.big_endian { "big" } else { "little" }));
        codecs.extend(names.map(|name| named(name, json!({}))));
        if let Some((_, location)) = self.shard {
            let options = json!({
                "chunk_shape": self.chunk, "codecs": codecs, "index_location": location,
                "index_codecs": [bytes("little"), {"name": "crc32c"}],
            });
            codecs = vec![named("sharding_indexed", options)];
        }
        json!({
            "zarr_format": 3, "node_type": "array", "shape": shape, "codecs": codecs,
            "data_type": format!("uint{}", self.size * 8), "fill_value": FILL,
            "chunk_grid": named("regular", json!({"chunk_shape": self.outer()})),
            "chunk_key_encoding": named("default", json!({"separator": self.separator})),
        })
    }

    fn shard(
        &self,
        array: &ArrayD<u64>,
        at: &[usize],
        count: usize,
        location: &str,
    ) -> Option<Vec<u8>> {
        let first = if location == "start" { 16 * count.pow(at.len() as u32) + 4 } else { 0 };
        let (mut body, mut index) = (Vec::new(), Vec::new());
        for inner in indices(vec![count; at.len()]) {
            let chunk: Vec<_> = at.iter().zip(inner.slice()).map(|(a, b)| a * count + b).collect();
            let bytes = self.chunk(array, &chunk);
            let place =
                bytes.as_ref().map(|bytes| [first + body.len(), bytes.len()].map(|n| n as u64));
            index.extend(place.unwrap_or([u64::MAX; 2]).map(u64::to_le_bytes).concat());
            body.extend(bytes.unwrap_or_default());
        }
        let index = self.encode("crc32c", index);
        (!body.is_empty()).then(|| if first == 0 { [body, index] } else { [index, body] }.concat())
    }

    fn chunk(&self, array: &ArrayD<u64>, index: &[usize]) -> Option<Vec<u8>> {
        let chunk = ArrayD::from_shape_fn(&self.chunk[..], |inner| {
            let at: Vec<_> =
                (0..index.len()).map(|i| index[i] * self.chunk[i] + inner[i]).collect();
            array.get(&at[..]).copied().unwrap_or(FILL)
        });
        let ordered = if self.fortran { chunk.t() } else { chunk.view() };
        let bytes = ordered.iter().flat_map(|&v| bytes_of(v, self.size, self.big_endian)).collect();
        let encoded = self.codecs.iter().fold(bytes, |bytes, codec| self.encode(codec, bytes));
        chunk.iter().any(|&value| value != FILL).then_some(encoded)
    }

    fn encode(&self, codec: &str, bytes: Vec<u8>) -> Vec<u8> {
        match codec {
            "crc32c" => [&bytes[..], &crc32c::crc32c(&bytes).to_le_bytes()].concat(),
            "gzip" => {
                let mut encoder =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
                encoder.write_all(&bytes).unwrap();
                encoder.finish().unwrap()
            }
            "lz4" => lz4_flex::block::compress_prepend_size(&bytes),
            "shuffle" => byte_planes(&bytes, self.size),
            "zlib" => zlib(&bytes),
            "zstd" => zstd(&bytes),
            "blosc" => self.blosc(&bytes, 0),
            "blosc bytes" => self.blosc(&bytes, 1),
            "blosc bits" => self.blosc(&bytes, 4),
            _ => panic!("no codec is named {codec}"),
        }
    }

    /// Blocks of LZ4, each whole one split into a stream for each byte of an element.
    fn blosc(&self, bytes: &[u8], shuffle: u8) -> Vec<u8> {
        let block_len = 128 * self.size;
        let (mut starts, mut body) = (Vec::new(), Vec::new());
        let header_len = 16 + 4 * bytes.len().div_ceil(block_len);
        for block in bytes.chunks(block_len) {
            let (planes, count) = (byte_planes(block, self.size), block.len() / self.size);
            let block = match shuffle {
                1 => planes,
                4 if count % 8 == 0 => planes.chunks(count).flat_map(bit_planes).collect(),
                _ => block.to_vec(),
            };
            starts.push(header_len + body.len());
            for part in block.chunks(if block.len() == block_len { 128 } else { block_len }) {
                let packed = lz4_flex::block::compress(part);
                let stream = if packed.len() < part.len() { &packed } else { part };
                body.extend([&(stream.len() as u32).to_le_bytes(), stream].concat());
            }
        }
        let numbers = [bytes.len(), block_len, header_len + body.len()].into_iter().chain(starts);
        let numbers = numbers.flat_map(|number| (number as u32).to_le_bytes());
        [2, 1, 1 << 5 | shuffle, self.size as u8].into_iter().chain(numbers).chain(body).collect()
    }
}

fn bit_planes(bytes: &[u8]) -> Vec<u8> {
    let byte = |eight: &[u8], bit| (0..8).map(|at| (eight[at] >> bit & 1) << at).sum::<u8>();
    (0..8).flat_map(|bit: u8| bytes.chunks(8).map(move |eight| byte(eight, bit))).collect()
}
