//! Finds a WAV file's encoding, and the frames that it really holds.

use super::samples::{Encoding, Kind};
use crate::error::{Result, bail, ensure, error};
use crate::io::file::OpenFile;

pub const PCM: u16 = 1;
pub const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
/// The real tag then begins the GUID at byte 24 of the `fmt ` chunk.
const EXTENSIBLE: u16 = 0xFFFE;
/// How much of a chunk of notes is read.
const NOTE_BYTES: u64 = 64 << 10;

pub struct Header {
    pub encoding: Encoding,
    pub channels: usize,
    pub rate: u32,
    pub data_start: u64,
    pub frames: u64,
    pub declared_frames: u64,
    /// Whether that is a stand-in, from a writer that could not go back to the header.
    pub is_streamed: bool,
}

pub fn is_wave(head: &[u8]) -> bool {
    matches!(head.get(..4), Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64"))
        && head.get(8..12) == Some(b"WAVE")
}

/// The file as a list of named chunks.
struct Riff<'a> {
    file: &'a OpenFile,
    big_endian: bool,
    /// Where the file says that it ends.
    declared_end: u64,
}

impl Riff<'_> {
    /// Up to `count` bytes from `at` on.
    fn peek(&self, at: u64, count: u64) -> Result<Vec<u8>> {
        let len = self.file.len();
        let range = at.min(len)..at.saturating_add(count).min(len);
        Ok(self.file.bytes(range, &mut Vec::new())?.to_vec())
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

    /// The bytes of samples from `start` on, given that the header declares `size`.
    fn data_size(&self, start: u64, size: u64) -> Result<u64> {
        let rest = self.file.len() - start;
        if size >= rest {
            return Ok(rest);
        }
        // Some writers leave out the byte that pads an odd size, and some add a few more.
        let only_padding = size > 0 && rest - size < 8;
        // A header that counts the whole file was finished, so it takes less to believe it.
        let finished = size > 0 && self.declared_end == self.file.len();
        let next = start + size + size % 2;
        let ends = only_padding
            || (finished && (self.peek(next, 4)? == [0; 4] || self.chunk(next)?.is_some()))
            || self.is_trailer(next)?
            || self.is_trailer(start + size)?;
        Ok(if ends { size } else { rest })
    }

    /// The encoding, channels and rate in the body of a `fmt ` chunk.
    fn format(&self, body: &[u8]) -> Result<(Encoding, usize, u32)> {
        let field = |at: usize, len: usize| {
            let bytes = body.get(at..at + len).map(|bytes| self.number(bytes));
            bytes.ok_or_else(|| error!(Format, "the WAV `fmt ` chunk is cut short"))
        };
        let extensible = field(0, 2)? as u16 == EXTENSIBLE;
        let tag = if extensible { field(24, 4)? } else { field(0, 2)? } as u16;
        let (channels, rate) = (field(2, 2)? as usize, field(4, 4)? as u32);
        let (frame_bytes, bits) = (field(12, 2)? as usize, field(14, 2)? as usize);
        let width = bits.div_ceil(8);
        let kind = match (tag, width) {
            (PCM, 1) => Kind::Unsigned,
            (PCM, 2..=8) => Kind::Signed,
            (FLOAT, 4 | 8) => Kind::Float,
            (A_LAW, 1) => Kind::ALaw,
            (MU_LAW, 1) => Kind::MuLaw,
            _ => {
                bail!(Unsupported, "WAV files of {bits}-bit {} are not supported", codec_name(tag))
            }
        };
        ensure!(
            channels > 0 && frame_bytes == channels * width,
            Format,
            "frames of {frame_bytes} bytes do not suit {channels} channels of {bits} bits"
        );
        Ok((Encoding { kind, width, big_endian: self.big_endian }, channels, rate))
    }
}

fn codec_name(tag: u16) -> String {
    match tag {
        PCM => "PCM".into(),
        FLOAT => "floats".into(),
        0x02 => "Microsoft ADPCM".into(),
        0x11 => "IMA ADPCM".into(),
        0x31 => "GSM 6.10".into(),
        0x55 => "MP3".into(),
        _ => format!("codec {tag:#06x}"),
    }
}

impl Header {
    pub fn read(file: &OpenFile) -> Result<Self> {
        let mut riff = Riff { file, big_endian: false, declared_end: 0 };
        let head = riff.peek(0, 12)?;
        ensure!(is_wave(&head), Format, "this is not a WAV file");
        riff.big_endian = head.starts_with(b"RIFX");
        riff.declared_end = 8 + riff.number(&head[4..8]);

        let (mut at, mut format, mut data, mut long_size) = (12, None, None, None);
        let ((encoding, channels, rate), (data_start, declared)) = loop {
            if let (Some(format), Some(data)) = (format, data) {
                break (format, data);
            }
            let Some((name, mut size)) = riff.chunk(at)? else {
                let missing = if format.is_none() { "fmt " } else { "data" };
                bail!(Format, "the WAV file is cut short or damaged: it has no `{missing}` chunk");
            };
            let body = at + 8;
            match &name {
                b"fmt " => format = Some(riff.format(&riff.peek(body, size.min(40))?)?),
                b"ds64" => long_size = Some(riff.number(&riff.peek(body + 8, 8)?)),
                b"data" => {
                    size = long_size.filter(|_| size == u64::from(u32::MAX)).unwrap_or(size);
                    data = Some((body, size));
                }
                _ => {}
            }
            at = riff.chunk_after(body.saturating_add(size), size)?;
        };
        let frame_bytes = (channels * encoding.width) as u64;
        let frames = riff.data_size(data_start, declared)? / frame_bytes;
        let declared_frames = declared / frame_bytes;
        let is_streamed = matches!(declared, 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff);
        Ok(Self { encoding, channels, rate, data_start, frames, declared_frames, is_streamed })
    }
}

/// Hands `visit` the name and the beginning of each `wanted` chunk, before or after the samples.
pub fn each_chunk(
    file: &OpenFile,
    header: &Header,
    wanted: &[&[u8; 4]],
    mut visit: impl FnMut(&[u8; 4], &[u8]),
) -> Result {
    let riff = Riff { file, big_endian: header.encoding.big_endian, declared_end: 0 };
    let mut at = 12;
    while let Some((name, mut size)) = riff.chunk(at)? {
        let body = at + 8;
        if body == header.data_start {
            size = header.frames * (header.channels * header.encoding.width) as u64;
        } else if wanted.contains(&&name) {
            visit(&name, &riff.peek(body, size.min(NOTE_BYTES))?);
        }
        // A pad byte is zero, which begins no name.
        let end = body + size;
        at = end + u64::from(size % 2 == 1 && riff.peek(end, 1)? == [0]);
    }
    Ok(())
}
