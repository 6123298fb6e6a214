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

/// Of the decoded samples `block`, hands `write` those that `region` wants: each channel's number,
/// the positions in the block, and their place in `out`.
#[cfg(any(feature = "flac", feature = "mp3", feature = "vorbis"))]
pub fn deliver(
    block: std::ops::Range<usize>,
    region: &[crate::array::Run],
    out: &mut crate::array::Target<'_>,
    mut write: impl FnMut(usize, crate::array::Run, &mut [f32]),
) {
    let Some((place, inside)) = region[1].within(block) else { return };
    for line in 0..region[0].len {
        let samples: &mut [f32] = bytemuck::cast_slice_mut(out.line(&[line]));
        write(region[0].at(line), inside, &mut samples[place.clone()]);
    }
}

/// The size of the ID3v2 tag that `head` begins with, or zero.
pub fn id3_len(head: &[u8]) -> u64 {
    let [b'I', b'D', b'3', _, _, flags, a, b, c, d, ..] = *head else { return 0 };
    let body = [a, b, c, d].iter().fold(0, |size, byte| size << 7 | u64::from(byte & 127));
    body + if flags & 0x10 == 0 { 10 } else { 20 }
}
