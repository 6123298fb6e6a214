//! A FLAC file's metadata, and what its first and last frames say of it.

use super::bits::Bits;
use super::decoder::Decoder;
use crate::error::{Result, bail, ensure};
use crate::formats::audio::{after_tags, peek};
use crate::io::file::OpenFile;
use std::ops::Range;

pub const MAGIC: &[u8] = b"fLaC";

/// A header, one constant subframe and a checksum.
const SHORTEST_FRAME: u64 = 10;

#[derive(Clone)]
pub struct Stream {
    pub channels: usize,
    pub rate: u32,
    pub bits: u32,
    pub samples: u64,
    /// The samples in each frame but the last, if frames are numbered and not samples.
    pub fixed_block: Option<u64>,
    /// The number of the first sample, which is not zero in a piece of a file or a broadcast.
    pub origin: u64,
    /// Zero if the encoder wrote to a pipe. A piece that was copied out of a file has the whole file's.
    pub declared_samples: u64,
    /// The bytes after the last sound frame, if the samples had to be counted.
    pub spare_bytes: u64,
    pub first_frame: u64,
}

impl Stream {
    pub fn read(file: &OpenFile) -> Result<Self> {
        let mut scratch = Vec::new();
        let start = after_tags(file)?;
        let head = file.bytes(start..start + 26, &mut scratch)?;
        ensure!(head.starts_with(MAGIC) && head[4] & 127 == 0, Format, "this is not a FLAC file");
        let mut fields = Bits::new(head, 8);
        let [smallest, largest, _, frame_bytes, rate, channels, bits, samples] =
            [16, 16, 24, 24, 20, 3, 5, 36].map(|width| fields.unsigned(width));

        let (mut first_frame, mut last) = (start + 4, false);
        while !last {
            let mut block = Bits::new(file.bytes(first_frame..first_frame + 4, &mut scratch)?, 0);
            let kind = block.unsigned(8);
            last = kind >= 128;
            // That begins a frame, if no block was marked as the last.
            first_frame += if kind == 0xFF { 0 } else { 4 + block.unsigned(24) };
        }
        let mut stream = Self {
            channels: channels as usize + 1,
            rate: rate as u32,
            bits: bits as u32 + 1,
            samples,
            fixed_block: (smallest == largest).then_some(largest),
            origin: 0,
            declared_samples: samples,
            spare_bytes: 0,
            first_frame,
        };
        let has_frames = stream.learn_numbering(file)?;
        stream.count_samples(file, has_frames)?;
        let (samples, block) = (stream.samples, largest.max(stream.fixed_block.unwrap_or(0)));
        let room = file.len().saturating_sub(first_frame) / SHORTEST_FRAME * block;
        ensure!(samples <= room, Format, "the file is too short for its {samples} samples");

        // Files that were joined without decoding keep the header of the first, and their own numbers.
        let most_bytes = samples.div_ceil(smallest.max(1)).saturating_mul(frame_bytes);
        let is_overfull = frame_bytes > 0 && file.len().saturating_sub(first_frame) > most_bytes;
        let is_odd = samples != stream.declared_samples || stream.origin > 0 || is_overfull;
        if is_odd
            && stream.declared_samples > 0
            && let Some(at) =
                Decoder::new(&Self { origin: 0, ..stream.clone() }, file).first_repeat()?
        {
            bail!(
                Unsupported,
                "the numbers of the frames go back at byte {at}, as where files were joined; encode it again"
            );
        }
        Ok(stream)
    }

    /// Learns from the first frames what their numbers count, and from where. False if there are none.
    fn learn_numbering(&mut self, file: &OpenFile) -> Result<bool> {
        let unscaled = Self { fixed_block: None, ..self.clone() };
        let mut decoder = Decoder::new(&unscaled, file);
        let only = |at: u64| at..file.len().min(at + 1);
        // A broadcast may be joined inside a frame. In a file, that is damage, and must shift nothing.
        let (start, is_file) = (self.first_frame, self.declared_samples > 0);
        let place = if is_file { only(start) } else { start..file.len() };
        let Some((at, first)) = decoder.next_header(place)? else { return Ok(false) };
        let (number, count) = (first.samples.start, first.count() as u64);
        // Some encoders state wrong sizes of blocks, and early ones marked no frame as variable.
        if first.is_numbered
            && self.fixed_block != Some(count)
            && decoder.decode(at, &first)?
            && let Some((_, second)) = decoder.next_header(only(decoder.next.0))?
        {
            self.fixed_block = (second.samples.start == number + 1).then_some(count);
        }
        self.origin = number * self.fixed_block.filter(|_| first.is_numbered).unwrap_or(1);
        Ok(true)
    }

    fn count_samples(&mut self, file: &OpenFile, has_frames: bool) -> Result {
        let declared = self.declared_samples;
        let Some((end, held)) = Decoder::new(self, file).last_frame_end()? else {
            ensure!(declared > 0 || !has_frames, Format, "the last FLAC frames are damaged");
            self.spare_bytes =
                if declared == 0 { file.len().abs_diff(self.first_frame) } else { 0 };
            return Ok(());
        };
        // A file that was cut inside a frame keeps its length, and a read of what it lacks is an error.
        let is_cut = held < declared && self.origin == 0 && peek(file, end, 1)? == [0xFF];
        if !is_cut {
            (self.samples, self.spare_bytes) = (held, file.len() - end);
        }
        Ok(())
    }

    /// Where `samples` lie in a file of `len` bytes if it is evenly compressed, with some frames
    /// to spare.
    pub fn likely_bytes(&self, samples: Range<usize>, len: u64) -> Range<u64> {
        let rate = len.saturating_sub(self.first_frame) as f64 / self.samples as f64;
        let at = |sample: u64| self.first_frame + (sample as f64 * rate) as u64;
        let spare = 4 * self.fixed_block.unwrap_or(4096);
        at((samples.start as u64).saturating_sub(spare))..at(samples.end as u64 + spare)
    }
}
