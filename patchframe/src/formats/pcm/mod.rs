//! Reads samples that lie one frame after another, as in WAV, AIFF and SPHERE files.

#[cfg(feature = "adpcm")]
mod adpcm;
#[cfg(target_arch = "x86_64")]
mod avx2;
pub mod coding;
pub mod samples;

use super::audio::audio_info;
use crate::array::{Run, Target};
use crate::codec::scratch::Spare;
use crate::error::Result;
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use coding::Coding;
use samples::Encoding;
use std::ops::Range;
use std::path::Path;

/// Frames are converted this many bytes at a time, which stay cached from channel to channel.
const BLOCK_BYTES: usize = 128 << 10;

/// What a header says of the samples, and how many the file really holds.
pub struct Layout {
    pub coding: Coding,
    /// At least one.
    pub channels: usize,
    pub rate: u32,
    pub bytes: Range<u64>,
    pub frames: u64,
    pub declared_frames: u64,
    /// Whether that is a stand-in, from a writer that could not go back to the header.
    pub is_streamed: bool,
}

impl Layout {
    pub fn info(&self, path: &Path) -> Result<ArrayInfo> {
        let (held, declared) = (self.frames, self.declared_frames);
        let mut info = audio_info(self.channels, held, self.rate)?;
        info.condition.is_cut = held < declared && !self.is_streamed;
        if held != declared {
            info.warn(
                path,
                format_args!("the header declares {declared} frames, but {held} are held"),
            );
        }
        Ok(info)
    }

    pub fn reader(self, file: DataFile, info: ArrayInfo) -> Result<Box<dyn Reader>> {
        let Self { coding, channels, bytes, .. } = self;
        match coding {
            Coding::Plain(encoding) => {
                Ok(Box::new(PcmReader { file, encoding, channels, start: bytes.start, info }))
            }
            #[cfg(feature = "adpcm")]
            Coding::Adpcm(kind, block_bytes) => {
                Ok(Box::new(adpcm::AdpcmReader::new(file, kind, block_bytes, bytes, info)?))
            }
            #[cfg(not(feature = "adpcm"))]
            Coding::Adpcm(..) => Err(super::registry::needs_feature("adpcm")),
        }
    }
}

struct PcmReader {
    file: DataFile,
    encoding: Encoding,
    channels: usize,
    start: u64,
    info: ArrayInfo,
}

impl PcmReader {
    fn offset(&self, frame: usize) -> u64 {
        self.start + frame as u64 * (self.channels * self.encoding.width) as u64
    }
}

impl Reader for PcmReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let frames = region[1].bounds();
        self.file.want(self.offset(frames.start)..self.offset(frames.end), wanted);
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (channels, time, encoding) = (region[0], region[1], self.encoding);
        let stride = (self.channels * encoding.width).saturating_mul(time.step);
        let block = (BLOCK_BYTES / stride).max(1);
        let (file, mut scratch) = (self.file.acquire()?, Spare::take());
        for first in (0..time.len).step_by(block) {
            let end = time.len.min(first + block);
            let range = self.offset(time.at(first))..self.offset(time.at(end - 1) + 1);
            let frames = file.bytes(range, &mut scratch)?;
            for line in 0..channels.len {
                let samples: &mut [f32] = bytemuck::cast_slice_mut(out.line(&[line]));
                let from = &frames[channels.at(line) * encoding.width..];
                encoding.convert(from, stride.min(BLOCK_BYTES), &mut samples[first..end]);
            }
        }
        Ok(())
    }
}
