//! Puts the file together: every directory first, and then the tiles, from the smallest image up.

use super::Header;
use super::level::Level;
use super::tags::{Tags, Values};
use crate::error::Result;
use std::io::{BufReader, Read, Seek, Write};

/// Each tile comes after its length, and before a copy of its last four bytes.
const FRAME_BYTES: u64 = 8;

/// The text by which GDAL knows the layout without looking at every tile.
fn preamble(has_mask: bool) -> String {
    let mut text = String::from(
        "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n",
    );
    text += "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n ";
    text += if has_mask { "MASK_INTERLEAVED_WITH_IMAGERY=YES\n" } else { "" };
    format!("GDAL_STRUCTURAL_METADATA_SIZE={:06} bytes\n{text}", text.len())
}

/// All that comes before the tiles, in this machine's byte order.
struct Front {
    bytes: Vec<u8>,
    is_big: bool,
}

impl Front {
    fn word(&self, value: u64) -> Vec<u8> {
        if self.is_big { value.to_ne_bytes().into() } else { (value as u32).to_ne_bytes().into() }
    }

    /// Its type, its count and its bytes.
    fn encoded(&self, values: &Values) -> (u16, usize, Vec<u8>) {
        match values {
            Values::Text(text) => (2, text.len() + 1, [text.as_bytes(), &[0]].concat()),
            Values::Short(all) => (3, all.len(), bytemuck::cast_slice(all).into()),
            Values::Long(all) => (4, all.len(), bytemuck::cast_slice(all).into()),
            Values::Double(all) => (12, all.len(), bytemuck::cast_slice(all).into()),
            Values::Offsets(all) => (
                if self.is_big { 16 } else { 4 },
                all.len(),
                all.iter().flat_map(|it| self.word(*it)).collect(),
            ),
        }
    }

    /// Writes at `slot` where the next bytes will begin.
    fn point_here(&mut self, slot: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(2), 0);
        let here = self.word(self.bytes.len() as u64);
        self.bytes[slot..][..here.len()].copy_from_slice(&here);
    }

    fn of(directories: &[Tags], has_mask: bool, is_big: bool) -> Vec<u8> {
        let start: &[u16] = if is_big { &[43, 8, 0] } else { &[42] };
        let order = if cfg!(target_endian = "little") { b"II" } else { b"MM" };
        let mut front = Self { bytes: [order, bytemuck::cast_slice(start)].concat(), is_big };
        let (blank, mut link, mut later) = (front.word(0), front.bytes.len(), Vec::new());
        front.bytes.extend([&blank, preamble(has_mask).as_bytes()].concat());
        for tags in directories {
            front.point_here(link);
            let count = if is_big {
                front.word(tags.len() as u64)
            } else {
                (tags.len() as u16).to_ne_bytes().into()
            };
            front.bytes.extend(count);
            for (tag, values) in tags {
                let (kind, count, mut bytes) = front.encoded(values);
                front.bytes.extend(
                    [&tag.to_ne_bytes()[..], &kind.to_ne_bytes(), &front.word(count as u64)]
                        .concat(),
                );
                if bytes.len() > blank.len() {
                    later.push((front.bytes.len(), std::mem::take(&mut bytes)));
                }
                bytes.resize(blank.len(), 0);
                front.bytes.extend(bytes);
            }
            link = front.bytes.len();
            front.bytes.extend(&blank);
        }
        for (slot, bytes) in later {
            front.point_here(slot);
            front.bytes.extend(bytes);
        }
        front.bytes
    }
}

/// The directories for tiles that begin at `end`, and where those end.
fn directories(header: &Header, levels: &[Level], parts: usize, mut end: u64) -> (Vec<Tags>, u64) {
    let mut all = Vec::new();
    for (number, level) in levels.iter().enumerate().rev() {
        let mut places = vec![Vec::new(); parts];
        for lens in &level.tiles {
            for (places, len) in places.iter_mut().zip(lens) {
                places.push(end + FRAME_BYTES / 2);
                end += FRAME_BYTES + u64::from(*len);
            }
        }
        for (part, places) in places.into_iter().enumerate() {
            let mut tags = header.tags(level.size, number > 0, part == 1);
            tags.insert(324, Values::Offsets(places));
            tags.insert(325, Values::Long(level.tiles.iter().map(|lens| lens[part]).collect()));
            all.push(((number > 0, part, number), tags));
        }
    }
    all.sort_by_key(|(order, _)| *order);
    (all.into_iter().map(|(_, tags)| tags).collect(), end)
}

pub fn write(out: &mut dyn Write, header: &Header, levels: &mut [Level], has_mask: bool) -> Result {
    let parts = 1 + usize::from(has_mask);
    let (unplaced, tile_bytes) = directories(header, levels, parts, 0);
    let is_big = Front::of(&unplaced, has_mask, false).len() as u64 + tile_bytes > u32::MAX.into();
    let start = Front::of(&unplaced, has_mask, is_big).len() as u64;
    out.write_all(&Front::of(&directories(header, levels, parts, start).0, has_mask, is_big))?;
    for level in levels.iter_mut().rev() {
        level.spool.rewind()?;
        let (mut spool, mut bytes) = (BufReader::new(&level.spool), Vec::new());
        for (part, len) in level.tiles.iter().flat_map(|lens| lens.iter().enumerate()) {
            bytes.resize(*len as usize, 0);
            spool.read_exact(&mut bytes)?;
            if part < parts {
                [&len.to_le_bytes(), &bytes[..], &bytes[bytes.len() - 4..]]
                    .iter()
                    .try_for_each(|it| out.write_all(it))?;
            }
        }
    }
    Ok(())
}
