//! Apple's AIFF and AIFF-C files.

use super::audio::{SIGNATURE_BYTES, after_tags, by_signature, expect_format, peek};
use super::fields::Fields;
use super::pcm::Layout;
use super::pcm::coding::{Adpcm, Coding};
use super::pcm::samples::{Encoding, Kind};
use super::{Files, Format, OpenOptions};
use crate::dims::{Channel, Time};
use crate::error::{Result, bail, ensure};
use crate::io::file::{DataFile, OpenFile};
use crate::source::Reader;
use crate::util::sealed::Sealed;
use std::path::Path;

/// AIFF and AIFF-C files, read as [`Audio`](super::Audio).
///
/// They may hold PCM in either byte order, floats, A-law, µ-law or, with the cargo feature `adpcm`,
/// `ima4`. The rate is rounded to a whole number. A cut file is as long as the frames that it holds,
/// with a warning.
///
/// ```no_run
/// use patchframe::formats::Aiff;
/// use patchframe::prelude::*;
///
/// let call = Aiff::open("whale.aiff")?.slice(Seconds(0.5)..Seconds(1.5))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Aiff = Files<AiffFormat, f32, (Channel, Time)>;

/// The format of [`Aiff`].
#[derive(Debug)]
pub enum AiffFormat {}

impl Sealed for AiffFormat {}
impl Format for AiffFormat {
    const NAME: &'static str = "aiff";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        by_signature(head) == Some(Self::NAME)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let layout = layout(&file.acquire()?)?;
        let info = layout.info(path)?;
        layout.reader(file, info)
    }
}

/// What sox declares when it writes to a pipe, less up to a frame.
const STAND_IN: std::ops::RangeInclusive<u64> = 0x7eff_0000..=0x7f00_0008;

fn layout(file: &OpenFile) -> Result<Layout> {
    let start = after_tags(file)?;
    let head = peek(file, start, SIGNATURE_BYTES)?;
    expect_format(&head, AiffFormat::NAME, "an AIFF file")?;
    let (mut at, mut common, mut sound) = (start + 12, None, None);
    let (mut layout, (body, size)) = loop {
        if let Some(sound) = sound
            && let Some(common) = common.take()
        {
            break (common, sound);
        }
        let chunk = peek(file, at, 8)?;
        let missing = if common.is_none() { "COMM" } else { "SSND" };
        ensure!(
            chunk.len() == 8,
            Format,
            "the AIFF file is cut short: it has no `{missing}` chunk"
        );
        let (body, size) = (at + 8, Fields::big_endian(&chunk[4..]).uint(4)?);
        match &chunk[..4] {
            b"COMM" => {
                common = Some(described(&peek(file, body, size.min(22))?, head[11] == b'C')?)
            }
            b"SSND" => sound = Some((body, size)),
            _ => {}
        }
        // Some writers leave out the byte that pads an odd size.
        at = body + size + u64::from(size % 2 == 1 && peek(file, body + size, 1)? == [0]);
    };

    let first = body + 8 + Fields::big_endian(&peek(file, body, 4)?).uint(4)?;
    // A writer that was stopped, or wrote to a pipe, has counted nothing.
    let is_uncounted = layout.declared_frames == 0 && size <= 8 && !is_chunk(file, first)?;
    layout.is_streamed = is_uncounted || STAND_IN.contains(&size);
    let end = if layout.is_streamed { file.len() } else { file.len().min(body + size) };
    layout.bytes = first.min(end)..end;
    let frames_in = |end: u64| layout.coding.frames_in(end.saturating_sub(first), layout.channels);
    layout.frames = frames_in(end);
    if matches!(layout.coding, Coding::Adpcm(..)) {
        // Writers disagree on whether blocks are counted, or frames.
        layout.declared_frames = frames_in(body + size);
    } else if !layout.is_streamed && layout.declared_frames > 0 {
        layout.frames = layout.frames.min(layout.declared_frames);
    }
    Ok(layout)
}

/// Whether a chunk with a name begins at `at`, and ends inside the file.
fn is_chunk(file: &OpenFile, at: u64) -> Result<bool> {
    let head = peek(file, at, 8)?;
    let ([name, size], _) = head.as_chunks::<4>() else { return Ok(false) };
    let fits = at + 8 + u64::from(u32::from_be_bytes(*size)) <= file.len();
    Ok(fits && name.iter().all(|byte| matches!(byte, b' '..=b'~')))
}

/// What a `COMM` chunk says.
fn described(body: &[u8], names_codec: bool) -> Result<Layout> {
    let mut fields = Fields::big_endian(body);
    let (channels, declared_frames, bits) = (fields.size(2)?, fields.uint(4)?, fields.size(2)?);
    // A float of 80 bits, whose mantissa includes its leading one.
    let (exponent, mantissa) = (fields.uint(2)? as i32, fields.uint(8)?);
    let rate = (mantissa as f64 * 2_f64.powi(exponent - 16_383 - 63)).round();
    ensure!(rate <= u32::MAX.into(), Format, "the sample rate cannot be {rate:e} Hz");
    ensure!(channels > 0, Format, "the AIFF file has no channels");
    let codec = if names_codec { fields.take(4).unwrap_or(b"NONE") } else { b"NONE" };
    let plain = |kind, width, big_endian| Coding::Plain(Encoding { kind, width, big_endian });
    let coding = match (&codec.to_ascii_lowercase()[..], bits.div_ceil(8)) {
        (b"none" | b"twos", width @ 1..=8) => plain(Kind::Signed, width, true),
        (b"sowt", width @ 1..=8) => plain(Kind::Signed, width, false),
        (b"in24" | b"42ni" | b"42n1", _) => plain(Kind::Signed, 3, codec[0] != b'4'),
        (b"in32" | b"23ni", _) => plain(Kind::Signed, 4, codec[0] != b'2'),
        (b"raw ", 1) => plain(Kind::Unsigned, 1, true),
        (b"fl32", _) => plain(Kind::Float, 4, true),
        (b"fl64", _) => plain(Kind::Float, 8, true),
        (b"alaw", _) => plain(Kind::ALaw, 1, true),
        (b"ulaw", _) => plain(Kind::MuLaw, 1, true),
        (b"ima4", _) => Coding::Adpcm(Adpcm::QuickTime, 34 * channels as u64),
        _ => {
            let codec = codec.escape_ascii();
            bail!(Unsupported, "AIFF files of {bits}-bit `{codec}` are not supported")
        }
    };
    let rate = rate as u32;
    Ok(Layout {
        coding,
        channels,
        rate,
        bytes: 0..0,
        frames: 0,
        declared_frames,
        is_streamed: false,
    })
}
