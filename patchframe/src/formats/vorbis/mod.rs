//! [Vorbis](https://xiph.org/vorbis/doc/Vorbis_I_spec.html) audio in Ogg files.

mod codebooks;
mod codec;
mod ogg;

use super::audio::audio_info;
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
use codec::{Codec, Decoder};
use ogg::Page;
use std::ops::{ControlFlow, Range};
use std::path::Path;

/// The most samples that one packet gives.
const LONGEST_PACKET: i64 = 4096;
/// Only one page in so many is kept. The others are soon found from there.
const MARK_PAGES: usize = 16;

/// Ogg Vorbis files, read as [`Audio`](super::Audio), with channels in the file's order.
///
/// Opening a file walks its page headers. A read decodes only the chunks in view.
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
        head.starts_with(ogg::MAGIC)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        let pages = ogg::pages(&open, 0..open.len())?;
        let (codec, first_audio) = Codec::read(&open, &pages)?;
        let (channels, rate) = (codec.channels(), codec.rate());

        let audio = &pages[first_audio..];
        let first_end = audio.iter().position(|page| page.packets > 0).map_or(0, |at| at + 1);
        let mut decoder = Decoder::new(&codec, 0);
        ogg::for_each_packet(&open, &audio[..first_end], |packet, _, _| {
            decoder.decode(packet)?;
            Ok(ControlFlow::Continue(()))
        })?;
        let decoded = decoder.position();
        check_granules(&audio[first_end.max(1) - 1..])?;
        // A stream may start late, as a piece of a broadcast does, or drop its first samples.
        // On the last page, it is the last samples that are dropped.
        let start = match audio[..first_end].last() {
            Some(page) if page.is_last => (page.granule - decoded).max(0),
            Some(page) => page.granule - decoded,
            None => 0,
        };
        let samples =
            audio.last().filter(|_| first_end > 0).map_or(0, |it| it.granule - start.max(0));

        let mut info = audio_info(channels, samples as u64, rate)?;
        info.chunks = Some([channels, CHUNK_SAMPLES][..].into());
        if !pages.last().is_some_and(|page| page.is_last) {
            info.warn(path, "the Ogg stream has no end, so it may be cut");
        }
        let (sound, marks) =
            (pages[first_audio - 1].end()..pages[pages.len() - 1].end(), marks(audio));
        Ok(Box::new(VorbisReader { file, sound, marks: Index::of(marks), start, info }))
    }
}

/// Some of the pages that hold a whole packet, from which decoding can start.
fn marks(audio: &[Page]) -> Vec<Page> {
    let starts = audio.iter().filter(|page| page.packets > u8::from(page.continues));
    let mut marks: Vec<_> = starts.step_by(MARK_PAGES).copied().collect();
    marks.shrink_to_fit();
    marks
}

/// Refuses positions that the packets between them could not account for.
fn check_granules(pages: &[Page]) -> Result {
    let possible = |pair: &[Page]| {
        let most = i64::from(pair[1].packets) * LONGEST_PACKET;
        (0..=most).contains(&(pair[1].granule - pair[0].granule))
    };
    let sound = pages.iter().all(|page| (0..1 << 62).contains(&page.granule))
        && pages.windows(2).all(possible);
    ensure!(sound, Format, "the positions of the Ogg pages are damaged");
    Ok(())
}

struct VorbisReader {
    file: DataFile,
    /// The bytes of the pages after the header's.
    sound: Range<u64>,
    marks: Index<Vec<Page>>,
    /// The granule position of the first sample decoded. Those before zero are dropped.
    start: i64,
    info: ArrayInfo,
}

impl VorbisReader {
    /// The bytes of whole pages that are enough to decode `samples`.
    fn place(&self, samples: Range<usize>) -> Result<Range<u64>> {
        let load = || Ok(marks(&ogg::pages(&self.file.acquire()?, self.sound.clone())?));
        let marks = self.marks.page(0, load)?;
        let [first, last] = [samples.start, samples.end].map(|sample| {
            marks.partition_point(|page| page.granule <= self.start.max(0) + sample as i64)
        });
        let start = marks[..first].last().map_or(self.sound.start, |page| page.at);
        Ok(start..marks.get(last).map_or(self.sound.end, Page::end))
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
        let Range { start, end } = region[1].bounds();
        let chunks = start - start % CHUNK_SAMPLES..end.next_multiple_of(CHUNK_SAMPLES);
        self.file.want(0..self.sound.start, wanted);
        self.file.want(self.place(chunks)?, wanted);
        Ok(())
    }

    fn read(&self, chunk: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (place, file) = (self.place(chunk[1].bounds())?, self.file.acquire()?);
        let (codec, _) = Codec::read(&file, &ogg::pages(&file, 0..self.sound.start)?)?;
        let (audio, origin) = (ogg::pages(&file, place)?, self.start.max(0));
        let (from, to) = (origin + chunk[1].start as i64, origin + chunk[1].bounds().end as i64);
        // The last packet to end before the chunk's page warms the decoder, and tells where it is.
        let before = &audio[..audio.partition_point(|page| page.granule <= from)];
        let warm = before.iter().rposition(|page| page.packets > 0);
        let begins_it = |(at, page): (usize, &Page)| {
            !page.continues || page.packets > u8::from(Some(at) == warm)
        };
        let first = warm.and_then(|warm| before[..=warm].iter().enumerate().rposition(begins_it));
        let first = first.unwrap_or(0);
        let mut decoder = Decoder::new(&codec, warm.map_or(self.start, |at| audio[at].granule));
        ogg::for_each_packet(&file, &audio[first..], |packet, page, ends_page| {
            let page = first + page;
            if Some(page) < warm || (Some(page) == warm && !ends_page) {
                return Ok(ControlFlow::Continue(()));
            }
            if let Some((at, planes)) = decoder.decode(packet)? {
                lossy::copy(|channel| &planes[channel], at - origin, chunk, out);
            }
            let (at, granule) = (decoder.position(), audio[page].granule);
            let agrees = !ends_page || at == granule || audio[page].end() == self.sound.end;
            ensure!(agrees, Format, "an Ogg page ends at sample {at}, not {granule}");
            Ok(if at >= to { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        ensure!(decoder.position() >= to, Format, "the Vorbis stream holds less than it declares");
        Ok(())
    }
}
