//! Writes WAV files.

use super::header::{FLOAT, PCM};
use crate::array::{AnyArray, DType, describe_shape};
use crate::error::{Result, bail, ensure, error};
use crate::source::AnyLazy;
use std::io::Write;

/// Reads the part of `audio` in view and writes it as a WAV file, at its own rate and in its own
/// element type. [`Wav`](super::Wav) has an example.
///
/// # Errors
/// Unless `audio` has a `time` dimension with a whole number of samples a second, at most one
/// other dimension, and elements of `u8`, `i16`, `i32`, `f32` or `f64`. Also if it passes WAV's
/// limit of 4 GiB, cannot be read, or `out` fails.
pub fn write_wav(mut out: impl Write, audio: &AnyLazy) -> Result {
    let (info, view) = (audio.info()?, audio.resolve()?);
    let (Ok(time), Some(rate), 1..=2) = (info.dim("time"), info.sample_rate(), info.shape.len())
    else {
        let dims = info.dims.join(", ");
        bail!(Shape, "WAV needs `time` with a rate and at most one other dimension, not ({dims})");
    };
    let dtype = info.dtype;
    let tag = match dtype {
        DType::U8 | DType::I16 | DType::I32 => PCM,
        DType::F32 | DType::F64 => FLOAT,
        _ => bail!(Unsupported, "WAV cannot hold {dtype}"),
    };
    let seconds = rate.units().saturating_mul(view.spans[time].step as u64);
    ensure!(
        rate.samples().is_multiple_of(seconds),
        Unsupported,
        "WAV needs a whole number of samples a second, not {}",
        rate.samples() as f64 / seconds as f64
    );
    let other = (0..view.shape.len()).find(|&axis| axis != time);
    let (frames, channels) = (view.shape[time], other.map_or(1, |axis| view.shape[axis]));
    let header =
        header(tag, dtype, channels, frames, rate.samples() / seconds).ok_or_else(|| {
            error!(Limit, "WAV cannot hold {} {dtype} at this rate", describe_shape(&view.shape))
        })?;

    let loaded = audio.load()?;
    let mut by_frame = loaded.strided();
    by_frame.strides =
        [time, other.unwrap_or(time)].iter().map(|&axis| by_frame.strides[axis]).collect();
    let mut interleaved = AnyArray::zeros(&[frames, channels], dtype)?;
    interleaved.target().copy_from(&by_frame);
    let samples = interleaved.little_endian_bytes();
    for part in [&header[..], &samples, &[0][..samples.len() % 2]] {
        out.write_all(part)?;
    }
    Ok(out.flush()?)
}

/// Everything before the samples, unless a number does not fit its field.
fn header(tag: u16, dtype: DType, channels: usize, frames: usize, rate: u64) -> Option<Vec<u8>> {
    let (channels, rate) = (u16::try_from(channels).ok()?, u32::try_from(rate).ok()?);
    let width = dtype.size() as u16;
    let frame_bytes = channels.checked_mul(width).filter(|&bytes| bytes > 0)?;
    let size = u32::try_from(frames).ok()?.checked_mul(frame_bytes.into())?;
    let fields: [&[u8]; 12] = [
        b"RIFF",
        &size.checked_add(36 + size % 2)?.to_le_bytes(),
        b"WAVEfmt ",
        &16_u32.to_le_bytes(),
        &tag.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &rate.checked_mul(frame_bytes.into())?.to_le_bytes(),
        &frame_bytes.to_le_bytes(),
        &(8 * width).to_le_bytes(),
        b"data",
        &size.to_le_bytes(),
    ];
    Some(fields.concat())
}
