//! [Vorbis](https://xiph.org/vorbis/doc/Vorbis_I_spec.html) audio in Ogg files.

mod codebooks;
mod codec;

use super::audio::{SIGNATURE_BYTES, audio_info, by_signature, expect_format, peek};
use super::lossy::{self, CHUNK_SAMPLES};
use super::ogg::{self, Positions};
use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::dims::{Channel, Time};
use crate::error::Result;
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::indexes::Index;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use codec::{Codec, Decoder};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// Ogg Vorbis files, read as [`Audio`](super::Audio), with channels in the file's order.
///
/// Opening a file reads it through to count its samples, since the positions that its pages state may
/// be a little off. A read decodes only the chunks in view.
///
/// ```no_run
/// use patchframe::formats::Vorbis;
/// use patchframe::prelude::*;
///
/// let call = Vorbis::open("dawn.ogg")?.slice(Seconds(61.5)..Seconds(62.5))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Vorbis = Files<VorbisFormat, f32, (Channel, Time)>;

/// The format of [`Vorbis`].
#[derive(Debug)]
pub enum VorbisFormat {}

impl Sealed for VorbisFormat {}
impl Format for VorbisFormat {
    const NAME: &'static str = "vorbis";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        by_signature(head) == Some(Self::NAME)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        expect_format(&peek(&open, 0, SIGNATURE_BYTES)?, Self::NAME, "an Ogg Vorbis file")?;
        let pages = ogg::pages(&open, 0..open.len())?;
        let (codec, first_audio) = Codec::read(&open, &pages)?;
        let (positions, extent) = Positions::count(&open, &pages[first_audio..], codec.counter())?;
        let dropped = (-extent.origin).max(0);
        let samples = (extent.end - dropped).max(0) as u64;
        let mut info = audio_info(codec.channels(), samples, codec.rate())?;
        info.chunks = Some([codec.channels(), CHUNK_SAMPLES][..].into());
        ogg::check_end(&pages, path, &mut info);
        let (header_end, positions) = (pages[first_audio - 1].end(), Index::of(positions));
        Ok(Box::new(VorbisReader { file, header_end, positions, dropped, info }))
    }
}

struct VorbisReader {
    file: DataFile,
    header_end: u64,
    positions: Index<Positions>,
    /// The decoded samples before the recording.
    dropped: i64,
    info: ArrayInfo,
}

impl VorbisReader {
    fn positions(&self) -> Result<Arc<Positions>> {
        self.positions.page(0, || {
            let file = self.file.acquire()?;
            let pages = ogg::pages(&file, 0..file.len())?;
            let (codec, first_audio) = Codec::read(&file, &pages)?;
            Ok(Positions::count(&file, &pages[first_audio..], codec.counter())?.0)
        })
    }

    fn decoded(&self, samples: Range<usize>) -> Range<i64> {
        self.dropped + samples.start as i64..self.dropped + samples.end as i64
    }
}

impl Reader for VorbisReader {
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
        let samples = self.decoded(lossy::whole_chunks(region[1], CHUNK_SAMPLES));
        self.file.want(0..self.header_end, wanted);
        self.file.want(self.positions()?.place(samples), wanted);
        Ok(())
    }

    fn read(&self, chunk: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (positions, file) = (self.positions()?, self.file.acquire()?);
        let (codec, _) = Codec::read(&file, &ogg::pages(&file, 0..self.header_end)?)?;
        let mut decoder = Decoder::new(&codec, 0);
        positions.decode(&file, self.decoded(chunk[1].bounds()), |packet, end| {
            if let Some(end) = end {
                decoder = Decoder::new(&codec, end);
            }
            if let Some((at, planes)) = decoder.decode(packet)? {
                lossy::copy(|channel| &planes[channel], at - self.dropped, chunk, out);
            }
            Ok(decoder.position())
        })
    }
}
