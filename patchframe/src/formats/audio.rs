//! What the audio formats share.

use crate::array::DType;
use crate::dims::{Channel, Dimension, Rate, Time};
use crate::error::{Result, error};
use crate::source::ArrayInfo;

/// The header of an [`Audio`](super::Audio) cell.
pub fn audio_info(channels: usize, frames: u64, rate: u32) -> Result<ArrayInfo> {
    let frames = usize::try_from(frames).map_err(|_| error!(Limit, "the recording is too long"))?;
    let rate = Rate::try_from(rate).map_err(|_| error!(Format, "the sample rate is zero"))?;
    let mut info = ArrayInfo::new([Channel::NAME, Time::NAME], &[channels, frames], DType::F32);
    info.set_clock(1, rate, None);
    Ok(info)
}
