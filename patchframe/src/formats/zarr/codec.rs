//! How a chunk's elements become the bytes that are stored.

use super::metadata::{extension, field};
use crate::array::{DType, Shape, Strided, Target};
use crate::codec::chain::{Chain, usual_bound};
use crate::codec::numbers::Types;
use crate::codec::scratch::Scratch;
use crate::codec::{Id, Setup};
use crate::error::{Result, bail, ensure};
use serde_json::{Value, json};

/// numcodecs flattens a transposed chunk in one order, and restores it in another.
const FLATTENING: [&str; 3] = ["delta", "fixedscaleoffset", "packbits"];

pub struct Encoding {
    /// The dimensions as they are stored, outermost first.
    order: Shape,
    swapped: bool,
    pub codecs: Chain,
}

impl Encoding {
    /// From the filters and then the compressor of version 2.
    pub fn version_2<'a>(
        listed: impl Iterator<Item = &'a Value>,
        order: Shape,
        chunk: &[usize],
        (dtype, big_endian): (DType, bool),
    ) -> Result<Self> {
        let shape: Shape = order.iter().map(|&axis| chunk[axis]).collect();
        let mut codecs = Chain::default();
        for options in listed {
            let mut setup = Setup::new(Id::Zarr(field(options, "id")?), dtype, big_endian, &shape);
            setup.options = options;
            codecs.push(&setup)?;
        }
        Ok(Self { order, swapped: big_endian != cfg!(target_endian = "big"), codecs })
    }

    /// From the list of codecs of version 3.
    pub fn version_3(listed: &[Value], chunk: &[usize], mut dtype: DType) -> Result<Self> {
        let rank = chunk.len();
        let (mut order, mut codecs) = (Shape::from_iter(0..rank), Chain::default());
        // GDAL follows a draft, in which elements are little-endian unless a codec says otherwise.
        let (mut stated, mut big_endian) = (None, false);
        for (name, options) in listed.iter().map(extension) {
            let shape: Shape = order.iter().map(|&axis| chunk[axis]).collect();
            let mut setup = Setup::new(Id::Zarr(name), dtype, stated == Some(true), &shape);
            setup.options = options;
            match (name, stated) {
                ("transpose", None) if codecs.is_empty() => {
                    order = axes(options, rank)?.iter().map(|&axis| order[axis]).collect();
                }
                ("bytes" | "endian", None) => {
                    let is_big = match options["endian"].as_str() {
                        Some("big") => true,
                        Some("little") => false,
                        _ if dtype.size() == 1 => false,
                        _ => bail!(Format, "the codec `bytes` gives no byte order"),
                    };
                    (stated, big_endian) = (Some(is_big), is_big && codecs.is_empty());
                    // The filters before it work on values, which they take to be little-endian.
                    if is_big && !big_endian {
                        let swap = json!({"encode_dtype": format!(">{dtype}")});
                        let mut setup = Setup::new(Id::Zarr("astype"), dtype, false, &shape);
                        setup.options = &swap;
                        codecs.push(&setup)?;
                    }
                }
                ("transpose" | "bytes" | "endian", _) => {
                    bail!(Unsupported, "the codec `{name}` is not supported after other codecs")
                }
                ("sharding_indexed", _) => bail!(
                    Unsupported,
                    "shards inside shards or among other codecs are not supported"
                ),
                _ => {
                    let plain = name.trim_start_matches("numcodecs.");
                    let is_sound = order.is_sorted() || !FLATTENING.contains(&plain);
                    ensure!(is_sound, Unsupported, "the codec `{plain}` cannot follow `transpose`");
                    codecs.push(&setup)?;
                    if stated.is_none() {
                        dtype = Types::of(&setup).map_or(dtype, |types| types.stored.dtype);
                    }
                }
            }
        }
        Ok(Self { order, swapped: big_endian != cfg!(target_endian = "big"), codecs })
    }

    /// More bytes than a chunk of `len` is stored as.
    pub fn stored_bound(&self, len: usize) -> usize {
        self.codecs.stored_bound(len).max(usual_bound(len))
    }

    /// Fills `out` with the leading corner of a chunk of this shape, whose size is within limits.
    pub fn decode(&self, stored: &[u8], shape: &[usize], out: &mut Target<'_>) -> Result {
        let (mut strides, mut len) = (Shape::from(shape), out.dtype().size());
        for &axis in self.order.iter().rev() {
            (strides[axis], len) = (len, len * shape[axis]);
        }
        let as_stored = !self.swapped && self.order.is_sorted() && out.shape() == shape;
        if let Some(bytes) = out.contiguous().filter(|_| as_stored) {
            return self.codecs.decode(stored, bytes);
        }
        let mut bytes = Scratch::new(len)?;
        self.codecs.decode(stored, &mut bytes)?;
        out.copy_from(&Strided { bytes: &bytes, strides, swapped: self.swapped });
        Ok(())
    }
}

/// The order that the codec `transpose` gives to `rank` dimensions.
fn axes(options: &Value, rank: usize) -> Result<Vec<usize>> {
    let axes: Vec<usize> = match options["order"].as_str() {
        Some("C") => (0..rank).collect(),
        Some("F") => (0..rank).rev().collect(),
        _ => field(options, "order")?,
    };
    let permutes = axes.len() == rank && (0..rank).all(|axis| axes.contains(&axis));
    ensure!(permutes, Format, "{axes:?} is not an order of {rank} dimensions");
    Ok(axes)
}
