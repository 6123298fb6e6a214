//! [FLAC](https://www.rfc-editor.org/rfc/rfc9639) files.

mod bits;
mod frame;
mod stream;
mod subframe;

use super::audio::{audio_info, deliver};
use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::dims::{Channel, Time};
use crate::error::Result;
use crate::sealed::Sealed;
use crate::source::file::DataFile;
use crate::source::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use std::path::Path;
use stream::{Decoder, Stream};

/// FLAC files, read as [`Audio`](super::Audio). Only the frames in view are decoded, and each is
/// checked against its checksum.
///
/// ```no_run
/// use patchframe::formats::Flac;
/// use patchframe::prelude::*;
///
/// let call = Flac::open("dawn.flac")?.slice(Seconds(61.5)..Seconds(62.5))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Flac = Files<FlacFormat, f32, (Channel, Time)>;

/// The format of [`Flac`].
#[derive(Debug)]
pub enum FlacFormat {}

impl Sealed for FlacFormat {}
impl Format for FlacFormat {
    const NAME: &'static str = "flac";
    const SUFFIXES: &'static [&'static str] = &["flac"];

    fn recognises(head: &[u8]) -> bool {
        let tag = super::audio::id3_len(head) as usize;
        head.get(tag..).is_some_and(|rest| rest.starts_with(stream::MAGIC))
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let stream = Stream::read(&file.acquire()?)?;
        let info = audio_info(stream.channels, stream.samples, stream.rate)?;
        Ok(Box::new(FlacReader { file, stream, info }))
    }
}

struct FlacReader {
    file: DataFile,
    stream: Stream,
    info: ArrayInfo,
}

impl Reader for FlacReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.file.want(self.stream.likely_bytes(region[1].bounds(), self.file.len()), wanted);
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (file, time) = (self.file.acquire()?, region[1]);
        let mut decoder = Decoder::new(&self.stream, &file);
        let scale = 1.0 / (1_u64 << (self.stream.bits - 1)) as f32;
        let mut done = 0;
        while done < time.len {
            let (block, planes) = decoder.frame_with(time.at(done) as u64)?;
            let block = block.start as usize..block.end as usize;
            deliver(block.clone(), region, out, |channel, inside, out| {
                let samples = &planes[channel * block.len()..][inside.bounds()];
                let convert =
                    |(out, &sample): (&mut f32, &i64)| *out = sample as i32 as f32 * scale;
                match inside.step {
                    1 => out.iter_mut().zip(samples).for_each(convert),
                    step => out.iter_mut().zip(samples.iter().step_by(step)).for_each(convert),
                }
            });
            done = (block.end - time.start).div_ceil(time.step);
        }
        Ok(())
    }
}
