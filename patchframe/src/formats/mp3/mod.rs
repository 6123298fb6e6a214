//! MP3 files: layer III of MPEG 1, 2 and 2.5.

mod frames;

use super::audio::{audio_info, id3_len};
use super::lossy::{self, CHUNK_SAMPLES};
use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::dims::{Channel, Time};
use crate::error::{Result, bail, ensure};
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::indexes::Index;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use frames::{Header, Stream};
use nanomp3_core::{DecodeError, Decoder, MAX_SAMPLES_PER_FRAME};
use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Weak};

/// A frame's samples overlap the last frame's, and are filtered together with the last frame's.
const WARM_UP_FRAMES: usize = 2;

thread_local! {
    /// Where this thread's last read ended, so that a read of the next chunk needs no warming up.
    static PAUSED: Cell<Option<Box<Paused>>> = const { Cell::new(None) };
}

struct Paused {
    /// Tells one opening of a file from all others.
    opening: Weak<()>,
    frame: usize,
    decoder: Decoder,
}

/// MP3 files, read as [`Audio`](super::Audio), without the silence that the encoder says it added.
///
/// Opening a file walks its frame headers. A read decodes only the chunks in view.
///
/// ```no_run
/// use patchframe::formats::Mp3;
/// use patchframe::prelude::*;
///
/// let call = Mp3::open("dawn.mp3")?.slice(Seconds(61.5)..Seconds(62.5))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Mp3 = Files<Mp3Format, f32, (Channel, Time)>;

/// The format of [`Mp3`].
#[derive(Debug)]
pub enum Mp3Format {}

impl Sealed for Mp3Format {}
impl Format for Mp3Format {
    const NAME: &'static str = "mp3";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        head.get(id3_len(head) as usize..).is_some_and(|rest| Header::confirmed(rest).is_some())
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let (stream, marks) = Stream::read(&file.acquire()?)?;
        let mut info = audio_info(stream.first.channels, stream.samples, stream.first.rate)?;
        let unit = [stream.first.channels, CHUNK_SAMPLES];
        info.chunks = Some(unit[..].into());
        if let Some(oddity) = &stream.oddity {
            info.warn(path, oddity);
        }
        Ok(Box::new(Mp3Reader {
            file,
            stream,
            marks: Index::of(marks),
            info,
            opening: Arc::new(()),
        }))
    }
}

struct Mp3Reader {
    file: DataFile,
    stream: Stream,
    marks: Index<Vec<u64>>,
    info: ArrayInfo,
    opening: Arc<()>,
}

impl Mp3Reader {
    fn marks(&self) -> Result<Arc<Vec<u64>>> {
        self.marks.page(0, || Ok(Stream::read(&self.file.acquire()?)?.1))
    }

    /// The frames that must be decoded for `samples`, and the first that may hold their data.
    fn frames(&self, samples: Range<usize>) -> (usize, Range<usize>) {
        let Stream { first, delay, carriers, .. } = &self.stream;
        let warm = ((samples.start + delay) / first.samples()).saturating_sub(WARM_UP_FRAMES);
        (warm.saturating_sub(*carriers), warm..(samples.end + delay).div_ceil(first.samples()))
    }
}

impl Reader for Mp3Reader {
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
        let (carrier, frames) = self.frames(lossy::whole_chunks(region[1], CHUNK_SAMPLES));
        self.file.want(Stream::place(&self.marks()?, carrier..frames.end, self.file.len()), wanted);
        Ok(())
    }

    fn read(&self, chunk: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let Stream { frames: held, first: kind, delay, .. } = &self.stream;
        let (earliest, Range { start: warm, end }) = self.frames(chunk[1].bounds());
        ensure!(
            end <= *held,
            Format,
            "the file is cut short or damaged after {held} of its MP3 frames"
        );
        let frame_of = |sample: usize| (sample + delay) / kind.samples();
        let [first, next] = [chunk[1].start, chunk[1].bounds().end].map(frame_of);
        let opening = Arc::downgrade(&self.opening);
        let paused = PAUSED.take().filter(|it| it.opening.ptr_eq(&opening) && it.frame == first);
        let (earliest, warm) = if paused.is_some() { (first, first) } else { (earliest, warm) };
        let mut decoder = paused.map_or_else(Decoder::new, |it| it.decoder);

        let (marks, file) = (self.marks()?, self.file.acquire()?);
        let frames = self.stream.find(&file, &marks, earliest..end)?;
        // A frame's data may begin in the frames before it, which are passed on for that alone.
        let (mut from, mut carried) = (warm, 0);
        while from > earliest && carried < kind.reservoir() {
            from -= 1;
            carried += kind.data_bytes(frames[from - earliest].len);
        }

        let pause = |frame, decoder: &Decoder| {
            let (opening, decoder) = (opening.clone(), decoder.clone());
            PAUSED.set(Some(Box::new(Paused { opening, frame, decoder })));
        };
        let (mut scratch, mut planes) = (Vec::new(), Vec::new());
        let mut mixed = [0.0; MAX_SAMPLES_PER_FRAME];
        for (number, frame) in (from..end).zip(&frames[from - earliest..]) {
            if number == next {
                pause(number, &decoder);
            }
            let bytes = file.bytes(frame.at..frame.at + u64::from(frame.len), &mut scratch)?;
            let is_in_place = Header::parse(bytes).is_some_and(|header| header.continues(kind));
            ensure!(is_in_place, Changed, "an MP3 frame has moved");
            match decoder.decode(bytes, &mut mixed).1 {
                Ok(_) => {}
                // A carrier's own data is not needed, and a file may be cut out of a longer one.
                Err(DecodeError::ReservoirUnavailable(_)) => mixed.fill(0.0),
                Err(_) => bail!(Format, "MP3 frame {number} is damaged"),
            }
            let start = (number * kind.samples()) as i64 - *delay as i64;
            let mixed = &mixed[..kind.samples() * kind.channels];
            lossy::copy_interleaved(mixed, kind.channels, &mut planes, start, chunk, out);
        }
        Ok(())
    }
}
