//! Reads regions of a FLAC file, and shares the frames of excerpts through the chunk cache.

use super::decoder::Decoder;
use super::stream::Stream;
use crate::array::vector::vectorized;
use crate::array::{Run, Target};
use crate::error::Result;
use crate::formats::audio::{audio_info, deliver};
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ChunkUse, Chunked, Item, ReadContext, Reader};
use parking_lot::Mutex;
use std::path::Path;

/// Shorter frames are cached together, up to this many samples.
const CHUNK_SAMPLES: usize = 4096;

pub struct FlacReader {
    file: DataFile,
    stream: Stream,
    info: ArrayInfo,
    /// What the cache knows its chunks by.
    serial: u64,
}

impl FlacReader {
    pub fn open(file: DataFile, path: &Path) -> Result<Self> {
        let stream = Stream::read(&file.acquire()?)?;
        let mut info = audio_info(stream.channels, stream.samples, stream.rate)?;
        let (held, declared) = (stream.samples, stream.declared_samples);
        info.condition.is_cut = held < declared && stream.spare_bytes > 0;
        if declared != 0 && declared != held {
            info.warn(
                path,
                format_args!("the header declares {declared} samples, but {held} are held"),
            );
        }
        if let bytes @ 1.. = stream.spare_bytes {
            info.warn(path, format_args!("its last {bytes} bytes are no frame, so it may be cut"));
        }
        Ok(Self { file, stream, info, serial: Item::reserve_serials(1) })
    }

    fn chunked<'a>(&self, reader: &'a dyn Reader, unit: &'a [usize]) -> Chunked<'a> {
        Chunked { item: self.serial, reader, unit, reads_parts: true }
    }

    /// The shape of a chunk, unless frames vary in length or `region` is no excerpt.
    fn unit(&self, region: &[Run]) -> Option<[usize; 2]> {
        let frame = self.stream.fixed_block.filter(|&frame| frame > 0)? as usize;
        let is_excerpt = (region[1].len as u64) < self.stream.samples;
        is_excerpt.then(|| [self.stream.channels, frame * (CHUNK_SAMPLES / frame).max(1)])
    }
}

impl Reader for FlacReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        let Some(unit) = &self.unit(region) else { return Ok(()) };
        self.chunked(self, unit).chunks(region, visit)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.file.want(self.stream.likely_bytes(region[1].bounds(), self.file.len()), wanted);
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let file = self.file.acquire()?;
        let frames = Frames { of: self, decoder: Decoder::new(&self.stream, &file).into() };
        match &self.unit(region) {
            Some(unit) => self.chunked(&frames, unit).read(region, out, context),
            None => frames.read(region, out, context),
        }
    }
}

/// The frames of one read, which checks the file once and searches for few of them.
struct Frames<'a> {
    of: &'a FlacReader,
    /// No other thread sees it.
    decoder: Mutex<Decoder<'a>>,
}

impl Reader for Frames<'_> {
    fn info(&self) -> &ArrayInfo {
        &self.of.info
    }

    fn check(&self, _: &[Run]) -> Result {
        self.of.file.check()
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (mut decoder, time) = (self.decoder.lock(), region[1]);
        let scale = 1.0 / (1_u64 << (self.of.stream.bits - 1)) as f32;
        let mut done = 0;
        while done < time.len {
            let (block, planes) = decoder.frame_with(time.at(done) as u64)?;
            let block = block.start as usize..block.end as usize;
            deliver(block.clone(), region, out, |channel, inside, out| {
                let samples = &planes[channel * block.len()..][inside.bounds()];
                let convert =
                    |(out, &sample): (&mut f32, &i64)| *out = sample as i32 as f32 * scale;
                match inside.step {
                    1 => vectorized(
                        #[inline(always)]
                        || out.iter_mut().zip(samples).for_each(convert),
                    ),
                    step => out.iter_mut().zip(samples.iter().step_by(step)).for_each(convert),
                }
            });
            done = (block.end - time.start).div_ceil(time.step);
        }
        Ok(())
    }
}
