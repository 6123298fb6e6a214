//! Finds a WAV file's encoding, and the frames that it really holds.

use crate::error::{Result, bail, ensure, error};
use crate::formats::audio::{SIGNATURE_BYTES, after_tags, expect_format, peek};
use crate::formats::pcm::Layout;
use crate::formats::pcm::coding::{Adpcm, Coding};
use crate::formats::pcm::samples::{Encoding, Kind};
use crate::io::file::OpenFile;

pub const PCM: u16 = 1;
const MICROSOFT_ADPCM: u16 = 2;
pub const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const IMA_ADPCM: u16 = 0x11;
/// The real tag then begins the GUID at byte 24 of the `fmt ` chunk.
const EXTENSIBLE: u16 = 0xFFFE;
/// How much of a chunk of notes is read.
const NOTE_BYTES: u64 = 64 << 10;
/// How far a chunk is looked for beyond where it should begin.
const SLACK_BYTES: u64 = 4 << 10;

pub struct Header {
    pub layout: Layout,
    /// How many bytes follow the RIFF chunk, unless they are a tag or padding.
    pub stray_bytes: u64,
    first_chunk: u64,
    big_endian: bool,
}

/// The file as a list of named chunks.
struct Riff<'a> {
    file: &'a OpenFile,
    big_endian: bool,
    /// Where the file says that it ends.
    declared_end: u64,
}

impl Riff<'_> {
    fn peek(&self, at: u64, count: u64) -> Result<Vec<u8>> {
        peek(self.file, at, count)
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        let push = |number, byte: &u8| number << 8 | u64::from(*byte);
        if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
    }

    /// The name and the declared size of the chunk at `at`, if one could begin there.
    fn chunk(&self, at: u64) -> Result<Option<([u8; 4], u64)>> {
        let head = self.peek(at, 8)?;
        let ([name, size], _) = head.as_chunks::<4>() else { return Ok(None) };
        let printable = name.iter().all(|byte| matches!(byte, b' '..=b'~'));
        Ok(printable.then(|| (*name, self.number(size))))
    }

    /// The place of a needed chunk soon after `at`, where filler or a wrong size has left none.
    fn needed_chunk_near(&self, at: u64) -> Result<Option<u64>> {
        let bytes = self.peek(at, SLACK_BYTES)?;
        let found = bytes.windows(8).position(|head| matches!(&head[..4], b"fmt " | b"data"));
        Ok(found.map(|offset| at + offset as u64))
    }

    /// Where the chunk begins that follows one of `size` bytes, which ends at `end`.
    fn chunk_after(&self, end: u64, size: u64) -> Result<u64> {
        // Some writers leave out the byte that pads an odd size.
        let padded = size % 2 == 1 && !matches!(&self.peek(end, 4)?[..], b"fmt " | b"data");
        Ok(end.saturating_add(padded.into()))
    }

    /// Whether what follows the samples at `at` is a chunk or a tag, and not more samples.
    fn is_trailer(&self, at: u64) -> Result<bool> {
        let (head, len) = (self.peek(at, 8)?, self.file.len());
        let tag = matches!(head[..], [b'I', b'D', b'3', 2..=4, 0, ..])
            || (head.starts_with(b"TAG") && len - at == 128)
            || head == b"APETAGEX";
        // A file that was cut inside its last chunk still declares room for it.
        let fits = |end| end <= len || end + end % 2 == self.declared_end + self.declared_end % 2;
        Ok(tag || self.chunk(at)?.is_some_and(|(_, size)| fits(at + 8 + size)))
    }

    /// The bytes of samples from `start` on, given that the header declares `size`, and the stray
    /// bytes after them.
    fn data_size(&self, start: u64, size: u64) -> Result<(u64, u64)> {
        let (len, rest) = (self.file.len(), self.file.len() - start);
        if size >= rest {
            return Ok((rest, 0));
        }
        // Some writers leave out the byte that pads an odd size, and some add a few more.
        let (end, next) = (start + size, start + size + size % 2);
        if (size > 0 && rest - size < 8) || self.is_trailer(next)? || self.is_trailer(end)? {
            return Ok((size, 0));
        }
        // Past 4 GiB, sizes wrap around.
        let is_counted = size > 0 && !is_stand_in(size) && rest - size < 1 << 32;
        let is_last = self.declared_end.abs_diff(end) <= 8;
        let is_filled = (end..=len).contains(&self.declared_end)
            && (self.peek(next, 4)? == [0; 4] || self.chunk(next)?.is_some());
        if is_counted && (is_last || is_filled) {
            return Ok((size, len.saturating_sub(self.declared_end)));
        }
        Ok((rest, 0))
    }

    /// The coding, channels and rate in the body of a `fmt ` chunk.
    fn format(&self, body: &[u8]) -> Result<(Coding, usize, u32)> {
        let field = |at: usize, len: usize| {
            let bytes = body.get(at..at + len).map(|bytes| self.number(bytes));
            bytes.ok_or_else(|| error!(Format, "the WAV `fmt ` chunk is cut short"))
        };
        let extensible = field(0, 2)? as u16 == EXTENSIBLE;
        let tag = if extensible { field(24, 4)? } else { field(0, 2)? } as u16;
        let (channels, rate) = (field(2, 2)? as usize, field(4, 4)? as u32);
        let (second_bytes, frame_bytes) = (field(8, 4)?, field(12, 2)? as usize);
        ensure!(channels > 0, Format, "the WAV file has no channels");
        // The oldest form of the chunk ends before the bits.
        let bits = match field(14, 2) {
            Ok(bits @ 1..) => bits as usize,
            _ => 8 * frame_bytes / channels,
        };
        let width = bits.div_ceil(8);
        let kind = match (tag, width) {
            (IMA_ADPCM | MICROSOFT_ADPCM, _) if bits == 4 => {
                ensure!(frame_bytes > 0, Format, "the ADPCM blocks have no size");
                let kind = if tag == IMA_ADPCM { Adpcm::Ima } else { Adpcm::Microsoft };
                return Ok((Coding::Adpcm(kind, frame_bytes as u64), channels, rate));
            }
            (PCM, 1) => Kind::Unsigned,
            (PCM, 2..=8) => Kind::Signed,
            (FLOAT, 4 | 8) => Kind::Float,
            (A_LAW, 1) => Kind::ALaw,
            (MU_LAW, 1) => Kind::MuLaw,
            _ => {
                bail!(Unsupported, "WAV files of {bits}-bit {} are not supported", codec_name(tag))
            }
        };
        // Many writers get a frame's size wrong. Where the bytes in a second bear it out, the
        // samples lie in wider slots, and writers disagree on where in them.
        let has_slots = frame_bytes > channels * width
            && frame_bytes.is_multiple_of(channels)
            && second_bytes == u64::from(rate) * frame_bytes as u64;
        ensure!(
            !has_slots,
            Format,
            "frames of {frame_bytes} bytes do not suit {channels} channels of {bits} bits"
        );
        Ok((Coding::Plain(Encoding { kind, width, big_endian: self.big_endian }), channels, rate))
    }
}

/// Whether `size` is what a writer puts where it cannot go back to the header.
fn is_stand_in(size: u64) -> bool {
    matches!(size, 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff)
}

fn codec_name(tag: u16) -> String {
    match tag {
        PCM => "PCM".into(),
        FLOAT => "floats".into(),
        MICROSOFT_ADPCM => "Microsoft ADPCM".into(),
        IMA_ADPCM => "IMA ADPCM".into(),
        0x31 => "GSM 6.10".into(),
        0x55 => "MP3".into(),
        _ => format!("codec {tag:#06x}"),
    }
}

impl Header {
    pub fn read(file: &OpenFile) -> Result<Self> {
        let start = after_tags(file)?;
        let head = peek(file, start, SIGNATURE_BYTES)?;
        expect_format(&head, "wav", "a WAV file")?;
        let (first_chunk, big_endian) = (start + 12, head.starts_with(b"RIFX"));
        let mut riff = Riff { file, big_endian, declared_end: 0 };
        riff.declared_end = start + 8 + riff.number(&head[4..8]);

        let (mut at, mut format, mut data) = (first_chunk, None, None);
        let (mut long_size, mut counted) = (None, None);
        let ((coding, channels, rate), (data_start, declared)) = loop {
            if let (Some(format), Some(data)) = (format, data) {
                break (format, data);
            }
            let Some((name, mut size)) = riff.chunk(at)? else {
                let missing = if format.is_none() { "fmt " } else { "data" };
                at = riff.needed_chunk_near(at)?.ok_or_else(|| {
                    error!(
                        Format,
                        "the WAV file is cut short or damaged: it has no `{missing}` chunk"
                    )
                })?;
                continue;
            };
            let body = at + 8;
            match &name {
                b"fmt " => format = Some(riff.format(&riff.peek(body, size.min(40))?)?),
                b"fact" => counted = Some(riff.number(&riff.peek(body, 4)?)),
                b"ds64" => {
                    riff.declared_end = riff.number(&riff.peek(body, 8)?).min(1 << 62) + start + 8;
                    long_size = Some(riff.number(&riff.peek(body + 8, 8)?));
                }
                b"data" => {
                    size = long_size.filter(|_| size == u64::from(u32::MAX)).unwrap_or(size);
                    data = Some((body, size));
                }
                _ => {}
            }
            at = riff.chunk_after(body.saturating_add(size), size)?;
        };
        let (size, stray_bytes) = riff.data_size(data_start, declared)?;
        let [mut frames, mut declared_frames] =
            [size, declared].map(|it| coding.frames_in(it, channels));
        // Many writers count wrongly, so a count is believed only if it ends in the last block.
        if let (Coding::Adpcm(kind, block), Some(counted @ 1..)) = (coding, counted)
            && frames == declared_frames
            && frames.checked_sub(counted).is_some_and(|it| it < kind.frames_in(block, channels))
        {
            (frames, declared_frames) = (counted, counted);
        }
        let (bytes, is_streamed) = (data_start..data_start + size, is_stand_in(declared));
        let layout = Layout { coding, channels, rate, bytes, frames, declared_frames, is_streamed };
        Ok(Self { layout, stray_bytes, first_chunk, big_endian })
    }
}

/// Hands `visit` the name and the beginning of each `wanted` chunk, before or after the samples.
pub fn each_chunk(
    file: &OpenFile,
    header: &Header,
    wanted: &[&[u8; 4]],
    mut visit: impl FnMut(&[u8; 4], &[u8]),
) -> Result {
    let riff = Riff { file, big_endian: header.big_endian, declared_end: 0 };
    let (mut at, samples) = (header.first_chunk, &header.layout.bytes);
    while let Some((name, mut size)) = riff.chunk(at)? {
        let body = at + 8;
        if body == samples.start {
            size = samples.end - samples.start;
        } else if wanted.contains(&&name) {
            visit(&name, &riff.peek(body, size.min(NOTE_BYTES))?);
        }
        // A pad byte is zero, which begins no name.
        let end = body + size;
        at = end + u64::from(size % 2 == 1 && riff.peek(end, 1)? == [0]);
    }
    Ok(())
}
