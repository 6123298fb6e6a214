//! WAV files: RIFF, RIFX, RF64 and BW64, holding PCM, floats, A-law, µ-law or ADPCM.

mod header;
mod start;
mod write;

pub use start::stated_start;
pub use write::write_wav;

use super::audio::{by_signature, id3_len};
use super::{Files, Format, OpenOptions};
use crate::dims::{Channel, Time};
use crate::error::Result;
use crate::io::file::DataFile;
use crate::source::Reader;
use crate::util::sealed::Sealed;
use header::Header;
use std::path::Path;

/// WAV files, read as [`Audio`](super::Audio).
///
/// A file is as long as the frames that it holds. If its header says otherwise, as when a recorder
/// lost power, its [warnings](crate::source::ArrayInfo::warnings) tell of it. What follows a whole
/// RIFF chunk is not sound, and is warned of unless it is a tag.
///
/// IMA and Microsoft ADPCM of one or two channels need the cargo feature `adpcm`. The padding of the
/// last block is left out if the file counts its frames.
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
        head.get(id3_len(head) as usize..).and_then(by_signature) == Some(Self::NAME)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let Header { mut layout, mut stray_bytes, .. } = Header::read(&file.acquire()?)?;
        if options.ignore_layout && std::mem::take(&mut stray_bytes) > 0 {
            layout.bytes.end = file.len();
            layout.frames =
                layout.coding.frames_in(file.len() - layout.bytes.start, layout.channels);
        }
        let mut info = layout.info(path)?;
        if stray_bytes > 0 {
            info.warn(path, format_args!("{stray_bytes} bytes after its RIFF chunk are left out"));
        }
        layout.reader(file, info)
    }
}
