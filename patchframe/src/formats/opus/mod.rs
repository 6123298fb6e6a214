//! [Opus audio in Ogg files](https://www.rfc-editor.org/rfc/rfc7845).

mod codec;

use super::audio::{SIGNATURE_BYTES, audio_info, by_signature, expect_format, peek};
use super::ogg::{self, Positions};
use super::{Files, Format, OpenOptions, lossy};
use crate::array::{Run, Target};
use crate::dims::{Channel, Time};
use crate::error::{Result, error};
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::indexes::Index;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use codec::{Header, RATE, samples_in};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// Long enough that warming up adds under a fifth to its cost.
const CHUNK_SAMPLES: usize = 1 << 17;
/// The 80 ms that the format asks for leave errors of 0.06. After 400 ms music is exact.
const WARM_UP_SAMPLES: i64 = 24_000;

/// Ogg Opus files, read as [`Audio`](super::Audio) at 48 kHz, with channels in the file's order.
///
/// The encoder's delay and padding are left out, and the header's gain is applied. Opening a file
/// reads it through. A read decodes only the chunks in view, of 2.7 s each, and always in the same
/// way, so a window equals that part of the whole.
///
/// Samples agree with libopus's to 0.0001, but for two cases in which the decoder never quite forgets
/// where it began: speech at low bit rates, and the end of a silence that the encoder left out. Past the
/// first chunk, those may differ by a few hundredths, which is less than the coding itself changes them.
///
/// ```no_run
/// use patchframe::formats::Opus;
/// use patchframe::prelude::*;
///
/// let words = Opus::open("chapter.opus")?.slice(Seconds(61.5)..Seconds(64.0))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Opus = Files<OpusFormat, f32, (Channel, Time)>;

/// The format of [`Opus`].
#[derive(Debug)]
pub enum OpusFormat {}

impl Sealed for OpusFormat {}
impl Format for OpusFormat {
    const NAME: &'static str = "opus";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        by_signature(head) == Some(Self::NAME)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        expect_format(&peek(&open, 0, SIGNATURE_BYTES)?, Self::NAME, "an Ogg Opus file")?;
        let pages = ogg::pages(&open, 0..open.len())?;
        let ([header, _comments], first_audio) = ogg::headers(&open, &pages)?;
        let header = Header::parse(&header)?;
        let (positions, extent) = Positions::count(&open, &pages[first_audio..], samples_in)?;
        let samples = (extent.end - header.pre_skip).max(0) as u64;
        let mut info = audio_info(header.channels, samples, RATE)?;
        info.chunks = Some([header.channels, CHUNK_SAMPLES][..].into());
        ogg::check_end(&pages, path, &mut info);
        let (header_end, positions) = (pages[first_audio - 1].end(), Index::of(positions));
        Ok(Box::new(OpusReader { file, header, header_end, positions, info }))
    }
}

struct OpusReader {
    file: DataFile,
    header: Header,
    header_end: u64,
    positions: Index<Positions>,
    info: ArrayInfo,
}

impl OpusReader {
    fn positions(&self) -> Result<Arc<Positions>> {
        self.positions.page(0, || {
            let file = self.file.acquire()?;
            let audio = ogg::pages(&file, self.header_end..file.len())?;
            Ok(Positions::count(&file, &audio, samples_in)?.0)
        })
    }

    /// What is decoded for the chunks that `run` touches. The first begins with the stream.
    fn decoded(&self, run: Run) -> Range<i64> {
        let Range { start, end } = lossy::whole_chunks(run, CHUNK_SAMPLES);
        let position = |sample: usize| self.header.pre_skip + sample as i64;
        let first = if start == 0 { 0 } else { position(start) - WARM_UP_SAMPLES };
        first..position(end.min(self.info.shape[1]))
    }
}

impl Reader for OpusReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.info.chunks()
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.file.want(self.positions()?.place(self.decoded(region[1])), wanted);
        Ok(())
    }

    fn read(&self, chunk: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (positions, decoded) = (self.positions()?, self.decoded(chunk[1]));
        let Header { channels, pre_skip, .. } = self.header;
        let (mut decoder, mut planes, mut at) = (self.header.decoder(), Vec::new(), 0);
        positions.decode(&self.file.acquire()?, decoded.clone(), |packet, end| {
            let damaged = || error!(Format, "the Opus packet at sample {at} is damaged");
            let samples = samples_in(packet).ok_or_else(damaged)?;
            at = end.unwrap_or(at + samples);
            if at > decoded.start && samples > 0 {
                let mixed = decoder.decode(packet, samples as usize)?;
                lossy::copy_interleaved(
                    &mixed,
                    channels,
                    &mut planes,
                    at - samples - pre_skip,
                    chunk,
                    out,
                );
            }
            Ok(at)
        })
    }
}
