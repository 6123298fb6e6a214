//! [FLAC](https://www.rfc-editor.org/rfc/rfc9639) files.

mod bits;
mod decoder;
mod frame;
mod reader;
mod stream;
mod subframe;

use super::{Files, Format, OpenOptions};
use crate::dims::{Channel, Time};
use crate::error::Result;
use crate::io::file::DataFile;
use crate::source::Reader;
use crate::util::sealed::Sealed;
use reader::FlacReader;
use std::path::Path;

/// FLAC files, read as [`Audio`](super::Audio). Only the frames in view are decoded, and each is
/// checked against its checksum.
///
/// A piece that was copied out of a longer file begins with its own first frame and is as long as its
/// frames, with a warning if its header still has the old length. Files that were joined without being
/// encoded again are refused where their length or size gives them away.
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
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        let tag = super::audio::id3_len(head) as usize;
        head.get(tag..).is_some_and(|rest| rest.starts_with(stream::MAGIC))
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        Ok(Box::new(FlacReader::open(DataFile::open(path, options.access)?, path)?))
    }
}
