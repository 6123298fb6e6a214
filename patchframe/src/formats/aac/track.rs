//! The first sound track of an MP4 file, and which of its samples are the recording.

use super::boxes::{Body, Outer};
use super::codec::{Codec, PACKET_SAMPLES};
use super::packets::{Packet, Packets};
use crate::error::{Result, bail, ensure, error};
use crate::io::file::OpenFile;
use std::ops::Range;

pub struct Track {
    pub codec: Codec,
    pub packets: Vec<Packet>,
    /// Counted from the first sample that is decoded.
    pub samples: Range<u64>,
    pub is_cut: bool,
}

impl Track {
    pub fn read(file: &OpenFile) -> Result<Self> {
        let mut at = 0;
        let outer = loop {
            match Outer::at(file, at)? {
                Some(outer) if &outer.name == b"moov" => break outer,
                Some(other) => at = other.end(),
                None => {
                    bail!(Format, "the MP4 file is cut short or unfinished: it has no `moov` box")
                }
            }
        };
        let bytes = outer.read(file)?;
        let movie = Body(&bytes);
        let is_sound = |track: &Body<'_>| {
            track.find("mdia/hdlr").is_some_and(|handler| handler.0.get(8..12) == Some(b"soun"))
        };
        let track = movie.all(b"trak").find(is_sound);
        let track = track.ok_or_else(|| error!(Unsupported, "the MP4 file has no sound track"))?;
        let tables = track.needed("mdia/minf/stbl")?;
        let codec = Codec::described(tables.needed("stsd")?)?;
        let mut packets = Packets::listed(file, tables)?;
        if let Some(extends) = movie.find("mvex") {
            packets.add_fragments(
                file,
                outer.end(),
                extends,
                track.needed("tkhd")?.after_dates()?,
            )?;
        }

        let clock = |header: Body<'_>| Clock::new(header.after_dates()?, codec.rate);
        let (outside, inside) = (clock(movie.needed("mvhd")?)?, clock(track.needed("mdia/mdhd")?)?);
        let (whole, held) = (PACKET_SAMPLES as u64, (packets.held.len() * PACKET_SAMPLES) as u64);
        let padding = match inside.samples(packets.last_ticks) {
            last @ 1.. if !packets.is_cut => whole.saturating_sub(last),
            _ => 0,
        };
        let edit = edit(track)?.map(|(start, ticks)| {
            let start = inside.samples(start);
            let end = start.saturating_add(outside.samples(ticks));
            // The movie's ticks are coarse, so the track's own end is truer if that is what is meant.
            let is_early = end.saturating_add(outside.samples(1)) < inside.samples(packets.ticks);
            start..if ticks > 0 && is_early { end } else { held - padding.min(held) }
        });
        let samples = match (edit, gapless(movie)) {
            (Some(edit), Some(tag)) if edit.start != 0 && edit.start != tag.start => edit,
            (_, Some(tag)) => tag,
            (edit, None) => edit.unwrap_or(0..held - padding.min(held)),
        };
        let end = samples.end.min(held);
        let Packets { held: mut packets, is_cut, .. } = packets;
        packets.shrink_to_fit();
        Ok(Self { codec, packets, samples: samples.start.min(end)..end, is_cut })
    }
}

struct Clock {
    ticks: u128,
    rate: u128,
}

impl Clock {
    fn new(ticks_in_a_second: u64, rate: u32) -> Result<Self> {
        ensure!(ticks_in_a_second > 0, Format, "the MP4 file has a time scale of zero");
        Ok(Self { ticks: ticks_in_a_second.into(), rate: rate.into() })
    }

    fn samples(&self, ticks: u64) -> u64 {
        ((u128::from(ticks) * self.rate + self.ticks / 2) / self.ticks)
            .try_into()
            .unwrap_or(u64::MAX)
    }
}

/// Where the part to be played starts in the track's ticks, and its length in the movie's.
fn edit(track: Body<'_>) -> Result<Option<(u64, u64)>> {
    let Some(list) = track.find("edts/elst") else { return Ok(None) };
    let ((width, _, mut fields), mut found) = (list.versioned()?, None);
    for _ in 0..fields.uint(4)? {
        let (ticks, start, _speed) = (fields.uint(width)?, fields.uint(width)?, fields.uint(4)?);
        // A negative start is a pause, which places the sound against a picture and holds no samples.
        if start >> (8 * width - 1) == 0 {
            let is_only = found.replace((start, ticks)).is_none();
            ensure!(is_only, Unsupported, "MP4 tracks of several edits are not supported");
        }
    }
    Ok(found)
}

/// The samples by Apple's tag `iTunSMPB`, whose words are a zero, the delay, the padding and the length.
fn gapless(movie: Body<'_>) -> Option<Range<u64>> {
    let tags = Body(movie.find("udta/meta")?.0.get(4..)?).find("ilst")?;
    let is_named = |tag: &Body<'_>| tag.find("name").is_some_and(|it| it.0.ends_with(b"iTunSMPB"));
    let text = str::from_utf8(tags.all(b"----").find(is_named)?.find("data")?.0.get(8..)?).ok()?;
    let mut words = text.split_whitespace().map(|word| u64::from_str_radix(word, 16).ok());
    let (delay, len) = (words.nth(1)??, words.nth(1)??);
    Some(delay..if len == 0 { u64::MAX } else { delay.saturating_add(len) })
}
