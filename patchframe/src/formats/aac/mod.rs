//! AAC audio in MP4 files.

mod boxes;
mod codec;
mod packets;
mod track;

use super::audio::{SIGNATURE_BYTES, audio_info, by_signature, expect_format, peek};
use super::lossy::{self, CHUNK_SAMPLES};
use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::dims::{Channel, Time};
use crate::error::{Result, ensure};
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::indexes::Index;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use codec::{Codec, PACKET_SAMPLES};
use packets::Packet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use track::Track;

/// The first sound track of M4A, MP4 and QuickTime files, read as [`Audio`](super::Audio). It must be
/// AAC-LC of one or two channels.
///
/// The encoder's delay and padding are left out, as the edit list or the tag `iTunSMPB` gives them. A
/// cut file whose index comes first is read up to the cut, with a warning. A read decodes only the
/// chunks in view, and always in the same way, so a window equals that part of the whole. Where the
/// encoder has asked for noise in place of a band, each decoder makes its own.
///
/// ```no_run
/// use patchframe::formats::Aac;
/// use patchframe::prelude::*;
///
/// let words = Aac::open("interview.m4a")?.slice(Seconds(61.5)..Seconds(64.0))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Aac = Files<AacFormat, f32, (Channel, Time)>;

/// The format of [`Aac`].
#[derive(Debug)]
pub enum AacFormat {}

impl Sealed for AacFormat {}
impl Format for AacFormat {
    const NAME: &'static str = "aac";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        by_signature(head) == Some(Self::NAME)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        let head = peek(&open, 0, SIGNATURE_BYTES)?;
        // There are more brands than we recognise, and old files have none.
        if !matches!(head.get(4..8), Some(b"ftyp" | b"moov" | b"mdat" | b"wide" | b"free")) {
            expect_format(&head, Self::NAME, "an MP4 file")?;
        }
        let Track { codec, packets, samples, is_cut } = Track::read(&open)?;
        let mut info = audio_info(codec.channels, samples.end - samples.start, codec.rate)?;
        info.chunks = Some([codec.channels, CHUNK_SAMPLES][..].into());
        info.condition.is_cut = is_cut;
        if is_cut {
            info.warn(path, format_args!("the file is cut short after {} packets", packets.len()));
        }
        let (packets, delay) = (Index::of(packets), samples.start as usize);
        Ok(Box::new(AacReader { file, codec, packets, delay, info }))
    }
}

struct AacReader {
    file: DataFile,
    codec: Codec,
    packets: Index<Vec<Packet>>,
    /// The decoded samples before the recording.
    delay: usize,
    info: ArrayInfo,
}

impl AacReader {
    fn packets(&self) -> Result<Arc<Vec<Packet>>> {
        self.packets.page(0, || Ok(Track::read(&self.file.acquire()?)?.packets))
    }

    /// The packets of the chunks that `run` touches, and the one before, which the first overlaps.
    fn numbers(&self, run: Run) -> Range<usize> {
        let Range { start, end } = lossy::whole_chunks(run, CHUNK_SAMPLES);
        let first = ((start + self.delay) / PACKET_SAMPLES).saturating_sub(1);
        first..(end.min(self.info.shape[1]) + self.delay).div_ceil(PACKET_SAMPLES)
    }
}

/// The packets of `all` with these numbers, in runs that have no other bytes between them.
fn runs(all: &[Packet], numbers: Range<usize>) -> impl Iterator<Item = (&[Packet], Range<u64>)> {
    let runs = all.get(numbers).unwrap_or_default().chunk_by(|one, next| one.end() == next.at);
    runs.map(|run| (run, run[0].at..run[run.len() - 1].end()))
}

impl Reader for AacReader {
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
        runs(&self.packets()?, self.numbers(region[1]))
            .for_each(|(_, bytes)| self.file.want(bytes, wanted));
        Ok(())
    }

    fn read(&self, chunk: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (packets, file, numbers) =
            (self.packets()?, self.file.acquire()?, self.numbers(chunk[1]));
        ensure!(numbers.end <= packets.len(), Changed, "an AAC packet has gone");
        let (mut decoder, mut scratch, mut number) =
            (self.codec.decoder()?, Vec::new(), numbers.start);
        for (run, place) in runs(&packets, numbers) {
            let bytes = file.bytes(place.clone(), &mut scratch)?;
            for packet in run {
                let packet = &bytes[(packet.at - place.start) as usize..][..packet.len as usize];
                let planes = decoder.decode(packet);
                let planes =
                    planes.map_err(|error| error.about(format_args!("AAC packet {number}")))?;
                let start = (number * PACKET_SAMPLES) as i64 - self.delay as i64;
                lossy::copy(|channel| &planes[channel], start, chunk, out);
                number += 1;
            }
        }
        Ok(())
    }
}
