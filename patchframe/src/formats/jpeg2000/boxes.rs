//! The boxes of a JP2 file, which say where its codestream is and what its samples mean.

use super::{codestream, integer};
use crate::error::{Error, ErrorKind, Result, bail, ensure};
use crate::io::file::OpenFile;
use crate::limits;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use serde_json::{Value, json};
use std::ops::Range;
use std::path::Path;

pub const SIGNATURE: &[u8] = b"\0\0\0\x0cjP  \r\n\x87\n";
const GEOJP2: [u8; 16] = 0xb14b_f8bd_083d_4b43_a5ae_8cd7_d5a6_ce03_u128.to_be_bytes();
/// GMLJP2 lies two boxes deep. Deeper ones are passed over.
const DEEPEST: usize = 3;

#[derive(Default)]
pub struct Boxes {
    pub codestream: Range<u64>,
    /// Where the TIFF of a GeoJP2 box begins.
    pub geotiff: Option<u64>,
    /// The documents that may be GMLJP2.
    pub xml: Vec<String>,
    /// The contents of `colr`, `pclr` and `cdef`.
    colour: Vec<u8>,
    palette: Vec<u8>,
    channels: Vec<u8>,
    /// Why the boxes after the codestream cannot be read.
    damage: Option<Error>,
}

impl Boxes {
    pub fn read(file: &OpenFile) -> Result<Self> {
        let (mut boxes, mut head) = (Self::default(), Vec::new());
        let head = file.bytes(0..file.len().min(SIGNATURE.len() as u64), &mut head)?;
        if head.starts_with(codestream::SIGNATURE) {
            return Ok(Self { codestream: 0..file.len(), ..boxes });
        }
        ensure!(head == SIGNATURE, Format, "the file does not begin as JPEG 2000 does");
        match boxes.walk(file, 0..file.len(), 0) {
            Err(error) if error.kind() == ErrorKind::Format && !boxes.codestream.is_empty() => {
                boxes.damage = Some(error);
            }
            walked => walked?,
        }
        ensure!(!boxes.codestream.is_empty(), Format, "the file has no codestream");
        Ok(boxes)
    }

    fn walk(&mut self, file: &OpenFile, mut rest: Range<u64>, depth: usize) -> Result {
        let read = |range: Range<u64>| {
            let (len, limit) = (range.end - range.start, limits::METADATA_BYTES);
            ensure!(len <= limit, Limit, "a box has {len} bytes, and the limit is {limit}");
            Ok(file.bytes(range, &mut Vec::new())?.to_vec())
        };
        while !rest.is_empty() {
            let head = read(rest.start..rest.start + 8)?;
            let (len, skipped) = match integer(&head[..4]) {
                0 => (rest.end - rest.start, 8),
                1 => (integer(&read(rest.start + 8..rest.start + 16)?), 16),
                len => (len, 8),
            };
            let (name, end) = (head[4..].escape_ascii(), rest.start.saturating_add(len));
            ensure!(len >= skipped, Format, "the box `{name}` claims {len} bytes");
            ensure!(
                end <= rest.end,
                Format,
                "the box `{name}` is cut short at byte {}, before {end}",
                rest.end
            );
            let body = rest.start + skipped..end;
            match &head[4..] {
                b"jp2h" | b"asoc" if depth < DEEPEST => self.walk(file, body, depth + 1)?,
                b"jp2c" if depth == 0 && self.codestream.is_empty() => self.codestream = body,
                b"colr" if self.colour.is_empty() => {
                    self.colour = read(body.start..end.min(body.start + 7))?
                }
                b"pclr" => self.palette = read(body)?,
                b"cdef" => self.channels = read(body)?,
                b"xml " if depth > 0 => self.xml.push(String::from_utf8_lossy(&read(body)?).into()),
                b"uuid" if read(body.start..end.min(body.start + 16))? == GEOJP2 => {
                    self.geotiff.get_or_insert(body.start + 16);
                }
                _ => {}
            }
            rest.start = end;
        }
        Ok(())
    }

    /// Adds the meaning to `info`, and gives the component that each band is.
    pub fn describe(&self, path: &Path, info: &mut ArrayInfo) -> Result<Vec<usize>> {
        if let Some(damage) = &self.damage {
            info.warn(path, format_args!("a later box cannot be read: {}", damage.message()));
        }
        let bands = info.shape[0];
        let mut order: Vec<_> = (0..bands).collect();
        if !self.palette.is_empty() {
            ensure!(bands == 1, Unsupported, "a palette with {bands} bands is not supported");
            info.attributes.insert(attribute::PALETTE.into(), self.colours()?);
            return Ok(order);
        }
        let colours = match self.colour[..] {
            [1, _, _, 0, 0, 0, 1 | 3 | 4 | 18 | 22..=24] if bands >= 3 => Some("ycbcr"),
            [1, _, _, 0, 0, 0, 12] => Some("cmyk"),
            [1, _, _, 0, 0, 0, 14] => Some("lab"),
            _ => None,
        };
        info.attributes.extend(colours.map(|it| (attribute::COLOURS.into(), it.into())));

        // Each component has a type, where 0 is a colour and 1 and 2 are alpha, and a colour's number.
        let entries = self.channels.get(2..).unwrap_or_default().as_chunks::<6>().0.iter();
        let entries = entries.map(|entry| [0, 2, 4].map(|at| integer(&entry[at..at + 2]) as usize));
        let (mut ranks, mut alpha) = (vec![usize::MAX; bands], None);
        for [component, kind, colour] in entries.filter(|entry| entry[0] < bands) {
            match kind {
                0 if colour > 0 => ranks[component] = colour,
                1 | 2 => alpha = alpha.or(Some(component)),
                _ => {}
            }
        }
        order.sort_by_key(|&component| ranks[component]);
        let alpha = order.iter().position(|&component| Some(component) == alpha);
        info.attributes.extend(alpha.map(|band| (attribute::ALPHA_BAND.into(), band.into())));
        Ok(order)
    }

    fn colours(&self) -> Result<Value> {
        let (width, entries) = match &self.palette[..] {
            [_, _, 3, 7, 7, 7, entries @ ..] => (3, entries),
            [_, _, 4, 7, 7, 7, 7, entries @ ..] => (4, entries),
            _ => bail!(Unsupported, "only a palette of RGB or RGBA in bytes is supported"),
        };
        let entries = entries.chunks_exact(width).take(integer(&self.palette[..2]) as usize);
        Ok(entries.map(|it| json!([it[0], it[1], it[2], it.get(3).unwrap_or(&255)])).collect())
    }
}
