//! What the audio formats share.

use super::registry::{needs_feature, suffixes_of};
use crate::array::{DType, Run, Target};
use crate::dims::{Channel, Dimension, Rate, Time};
use crate::error::{Result, error};
use crate::io::file::OpenFile;
use crate::source::ArrayInfo;

/// The longest header of an Ogg page, and the name of the codec after it.
pub const SIGNATURE_BYTES: u64 = 290;

/// The header of an [`Audio`](super::Audio) cell.
pub fn audio_info(channels: usize, frames: u64, rate: u32) -> Result<ArrayInfo> {
    let frames = usize::try_from(frames).map_err(|_| error!(Limit, "the recording is too long"))?;
    let rate = Rate::try_from(rate).map_err(|_| error!(Format, "the sample rate is zero"))?;
    let mut info = ArrayInfo::new([Channel::NAME, Time::NAME], &[channels, frames], DType::F32);
    info.set_clock(1, rate, None);
    Ok(info)
}

/// Of the decoded samples `block`, hands `write` those that `region` wants: each channel's number,
/// the positions in the block, and their place in `out`.
pub fn deliver(
    block: std::ops::Range<usize>,
    region: &[Run],
    out: &mut Target<'_>,
    mut write: impl FnMut(usize, Run, &mut [f32]),
) {
    let Some((place, inside)) = region[1].within(block) else { return };
    for line in 0..region[0].len {
        let samples: &mut [f32] = bytemuck::cast_slice_mut(out.line(&[line]));
        write(region[0].at(line), inside, &mut samples[place.clone()]);
    }
}

/// The size of the ID3v2 tag that `head` begins with, or zero.
pub fn id3_len(head: &[u8]) -> u64 {
    let [b'I', b'D', b'3', _, _, flags, a, b, c, d, ..] = *head else { return 0 };
    let body = [a, b, c, d].iter().fold(0, |size, byte| size << 7 | u64::from(byte & 127));
    body + if flags & 0x10 == 0 { 10 } else { 20 }
}

/// The first byte after the ID3v2 tags that some programs put before a file of any format.
pub fn after_tags(file: &OpenFile) -> Result<u64> {
    let mut at = 0;
    while let len @ 1.. = id3_len(&peek(file, at, 10)?) {
        at = file.len().min(at + len);
    }
    Ok(at)
}

/// Up to `count` bytes from `at` on.
pub fn peek(file: &OpenFile, at: u64, count: u64) -> Result<Vec<u8>> {
    let range = at.min(file.len())..at.saturating_add(count).min(file.len());
    Ok(file.bytes(range, &mut Vec::new())?.to_vec())
}

/// The name of the format that `head` begins a file of, built or not.
pub fn by_signature(head: &[u8]) -> Option<&'static str> {
    let form = head.get(8..12).unwrap_or_default();
    let packet = || head.get(27 + usize::from(*head.get(26)?)..);
    // Pictures come in boxes too.
    let brands: [&[u8]; 9] =
        [b"M4", b"mp4", b"iso", b"dash", b"qt", b"3g", b"avc1", b"MSNV", b"XAVC"];
    let is_movie = brands.iter().any(|brand| form.starts_with(brand));
    match head.get(..4)? {
        b"RIFF" | b"RIFX" | b"RF64" | b"BW64" if form == b"WAVE" => Some("wav"),
        b"FORM" if matches!(form, b"AIFF" | b"AIFC") => Some("aiff"),
        b"NIST" if head.starts_with(b"NIST_1A") => Some("sphere"),
        b"fLaC" => Some("flac"),
        b"OggS" if packet().is_some_and(|it| it.starts_with(b"OpusHead")) => Some("opus"),
        b"OggS" => Some("vorbis"),
        _ if is_movie && &head[4..8] == b"ftyp" => Some("aac"),
        [0xff, kind @ 0xe0..=0xff, ..] if kind & 6 != 0 => Some("mp3"),
        _ => None,
    }
}

/// Refuses a file unless it begins as those of the format `name` do. `what` is such a file in words.
pub fn expect_format(head: &[u8], name: &str, what: &str) -> Result {
    Err(match by_signature(head) {
        Some(found) if found == name => return Ok(()),
        Some(found) if suffixes_of(found).is_none() => needs_feature(found),
        Some(found) => error!(Format, "this is not {what}, but `{found}`; open it as a `Sound`"),
        None => error!(Format, "this is not {what}"),
    })
}
