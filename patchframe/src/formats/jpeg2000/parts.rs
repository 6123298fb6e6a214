//! Where the parts of each tile are in a codestream.

use super::codestream::{Codestream, SOT};
use super::integer;
use crate::error::{Result, ensure};
use crate::io::file::OpenFile;
use std::ops::Range;

const END: [u8; 2] = [0xff, 0xd9];
/// The bytes of the segment that begins a part.
const HEAD: usize = 12;

#[derive(Clone, Copy)]
pub struct TilePart {
    tile: usize,
    at: u64,
    len: u64,
}

impl TilePart {
    pub fn bytes(&self) -> Range<u64> {
        self.at..self.at + self.len
    }
}

/// Every part, in the order of their tiles.
pub fn find(file: &OpenFile, stream: &Codestream) -> Result<Vec<TilePart>> {
    let mut parts = listed(file, stream)?.map_or_else(|| walk(file, stream), Ok)?;
    parts.sort_by_key(|part| part.tile);
    Ok(parts)
}

pub fn of_tile(parts: &[TilePart], tile: usize) -> &[TilePart] {
    &parts[parts.partition_point(|it| it.tile < tile)..parts.partition_point(|it| it.tile <= tile)]
}

/// From the header's list, if it has one that accounts for the whole stream. That spares a server
/// a request for each part.
fn listed(file: &OpenFile, stream: &Codestream) -> Result<Option<Vec<TilePart>>> {
    let (mut parts, mut at, mut buffer) = (Vec::new(), stream.body.start, Vec::new());
    for segment in &stream.lengths {
        let [_, sizes, entries @ ..] = file.bytes(segment.clone(), &mut buffer)? else {
            return Ok(None);
        };
        let (tile_size, len_size) = (usize::from(sizes >> 4 & 3), 2 << (sizes >> 6 & 1));
        for entry in entries.chunks_exact(tile_size + len_size) {
            let (tile, len) = entry.split_at(tile_size);
            let tile = if tile_size == 0 { parts.len() } else { integer(tile) as usize };
            parts.push(TilePart { tile, at, len: integer(len) });
            at += integer(len);
        }
    }
    let is_sound = |part: &TilePart| part.len >= HEAD as u64 && part.tile < stream.tile_count();
    Ok(Some(parts).filter(|parts| at + 2 == stream.body.end && parts.iter().all(is_sound)))
}

fn walk(file: &OpenFile, stream: &Codestream) -> Result<Vec<TilePart>> {
    let (mut parts, Range { start: mut at, end }, mut buffer) =
        (Vec::new(), stream.body.clone(), Vec::new());
    loop {
        let head = file.bytes(at.min(end)..end.min(at + HEAD as u64), &mut buffer)?;
        if head.starts_with(&END) {
            return Ok(parts);
        }
        // A tile that has lost its last parts would decode, to other values.
        ensure!(head.len() == HEAD, Format, "the codestream is cut short at byte {end}");
        let len = match integer(&head[6..10]) {
            0 => end - at - 2,
            len => len,
        };
        let is_sound = head.starts_with(&[0xff, SOT]) && len >= HEAD as u64;
        ensure!(is_sound, Format, "no part of a tile begins at byte {at}");
        parts.push(TilePart { tile: integer(&head[4..6]) as usize, at, len });
        at += len;
    }
}

/// Adds a tile's parts to the header of a codestream, as those of its only tile.
pub fn append(file: &OpenFile, parts: &[TilePart], stream: &mut Vec<u8>) -> Result {
    ensure!(!parts.is_empty(), Format, "the codestream lacks it");
    let mut buffer = Vec::new();
    for part in parts {
        let bytes = file.bytes(part.bytes(), &mut buffer)?;
        let is_own = bytes.starts_with(&[0xff, SOT])
            && integer(&bytes[4..6]) == part.tile as u64
            && [0, part.len].contains(&integer(&bytes[6..10]));
        ensure!(is_own, Format, "no part of it begins at byte {}", part.at);
        let (found, stated) = (parts.len(), usize::from(bytes[11]));
        ensure!(found >= stated, Format, "it has {found} of its {stated} parts");
        // The count is left unsaid, since some writers state one too few.
        for piece in [&bytes[..4], &[0, 0], &bytes[6..11], &[0], &bytes[HEAD..]] {
            stream.extend_from_slice(piece);
        }
    }
    stream.extend(END);
    Ok(())
}
