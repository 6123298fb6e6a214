//! WAV files: RIFF, RIFX, RF64 and BW64, holding PCM, floats, A-law or µ-law.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod header;
mod samples;
mod start;
mod write;

pub use start::stated_start;
pub use write::write_wav;

use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::codec::scratch::Spare;
use crate::dims::{Channel, Time};
use crate::error::Result;
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use header::Header;
use std::path::Path;

/// Frames are converted this many bytes at a time, which stay cached from channel to channel.
const BLOCK_BYTES: usize = 128 << 10;

/// WAV files, read as [`Audio`](super::Audio).
///
/// A file is as long as the frames that it holds. If its header says otherwise, as when a recorder
/// lost power, [`ArrayInfo::warnings`] tells of it.
///
/// ```
/// use patchframe::formats::{Wav, write_wav};
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
/// use patchframe::source::{Handle, InMemory, ItemInfo};
///
/// let info = ItemInfo::<Time>::new(4).rate(4, Seconds)?;
/// let memory = Handle::new(InMemory::new().with_info(array![0_i16, 8192, 16384, -16384], info)?)?;
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("clip.wav");
/// write_wav(std::fs::File::create(&path)?, &memory.item(0_u64).erase())?;
///
/// assert_eq!(Wav::open(&path)?.slice(Seconds(0.5)..)?.load()?, array![[0.5, -0.5]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Wav = Files<WavFormat, f32, (Channel, Time)>;

/// The format of [`Wav`].
#[derive(Debug)]
pub enum WavFormat {}

impl Sealed for WavFormat {}
impl Format for WavFormat {
    const NAME: &'static str = "wav";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        header::is_wave(head)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let header = Header::read(&file.acquire()?)?;
        let (held, declared) = (header.frames, header.declared_frames);
        let mut info = super::audio::audio_info(header.channels, held, header.rate)?;
        info.condition.is_cut = held < declared && !header.is_streamed;
        if held != declared {
            info.warn(
                path,
                format_args!("the header declares {declared} frames, but {held} are held"),
            );
        }
        Ok(Box::new(WavReader { file, header, info }))
    }
}

struct WavReader {
    file: DataFile,
    header: Header,
    info: ArrayInfo,
}

impl Reader for WavReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let frame_bytes = (self.header.channels * self.header.encoding.width) as u64;
        let offset = |frame: usize| self.header.data_start + frame as u64 * frame_bytes;
        let frames = region[1].bounds();
        self.file.want(offset(frames.start)..offset(frames.end), wanted);
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (channels, time, encoding) = (region[0], region[1], self.header.encoding);
        let frame_bytes = self.header.channels * encoding.width;
        let offset = |frame: usize| self.header.data_start + frame as u64 * frame_bytes as u64;
        let stride = frame_bytes.saturating_mul(time.step);
        let block = (BLOCK_BYTES / stride).max(1);
        let (file, mut scratch) = (self.file.acquire()?, Spare::take());
        for first in (0..time.len).step_by(block) {
            let end = time.len.min(first + block);
            let range = offset(time.at(first))..offset(time.at(end - 1) + 1);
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
