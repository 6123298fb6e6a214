//! Decodes the ADPCM blocks in view.

use super::coding::Adpcm;
use super::samples::FULL_SCALE;
use crate::array::{Run, Target};
use crate::error::{Error, ErrorKind, Result, bail, catching, ensure};
use crate::formats::audio::deliver;
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use std::ops::Range;
use symphonia_codec_adpcm::AdpcmDecoder;
use symphonia_core::audio::{Channels, GenericAudioBufferRef};
use symphonia_core::codecs::audio::well_known::{
    CODEC_ID_ADPCM_IMA_QT, CODEC_ID_ADPCM_IMA_WAV, CODEC_ID_ADPCM_MS,
};
use symphonia_core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia_core::packet::PacketRef;
use symphonia_core::units::{Duration, Timestamp};

/// Blocks are fetched together, up to this many frames.
const GROUP_FRAMES: usize = 1 << 15;

pub struct AdpcmReader {
    file: DataFile,
    kind: Adpcm,
    block_bytes: u64,
    block_frames: usize,
    bytes: Range<u64>,
    info: ArrayInfo,
}

impl AdpcmReader {
    pub fn new(
        file: DataFile,
        kind: Adpcm,
        block_bytes: u64,
        bytes: Range<u64>,
        info: ArrayInfo,
    ) -> Result<Self> {
        let channels = info.shape[0];
        ensure!(channels <= 2, Unsupported, "ADPCM of {channels} channels is not supported");
        let block_frames = kind.frames_in(block_bytes, channels) as usize;
        ensure!(block_frames > 0, Format, "an ADPCM block cannot be {block_bytes} bytes long");
        Ok(Self { file, kind, block_bytes, block_frames, bytes, info })
    }

    /// The numbers of the blocks that hold `frames`, and their bytes. The last block may be short.
    fn blocks(&self, frames: Range<usize>) -> (Range<usize>, Range<u64>) {
        let blocks = frames.start / self.block_frames..frames.end.div_ceil(self.block_frames);
        let at = |block: usize| self.bytes.start + block as u64 * self.block_bytes;
        (blocks.clone(), at(blocks.start)..at(blocks.end).min(self.bytes.end))
    }

    fn decoder(&self) -> Result<AdpcmDecoder> {
        let mut parameters = AudioCodecParameters::new();
        parameters
            .for_codec(match self.kind {
                Adpcm::Ima => CODEC_ID_ADPCM_IMA_WAV,
                Adpcm::Microsoft => CODEC_ID_ADPCM_MS,
                Adpcm::QuickTime => CODEC_ID_ADPCM_IMA_QT,
            })
            // A rate is required, and changes nothing.
            .with_sample_rate(1)
            .with_channels(Channels::Discrete(self.info.shape[0] as u16))
            .with_frames_per_block(self.block_frames as u64)
            .with_max_frames_per_packet(self.block_frames as u64);
        AdpcmDecoder::try_new(&parameters, &Default::default())
            .map_err(|cause| Error::caused(ErrorKind::Format, cause))
    }
}

impl Reader for AdpcmReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.file.want(self.blocks(region[1].bounds()).1, wanted);
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (file, mut decoder, frames) =
            (self.file.acquire()?, self.decoder()?, self.block_frames);
        let (group, wanted) = (GROUP_FRAMES.next_multiple_of(frames), region[1].bounds());
        let (mut scratch, mut whole) = (Vec::new(), vec![0; self.block_bytes as usize]);
        for first in region[1].blocks(group).map(|number| number * group) {
            let (numbers, bytes) =
                self.blocks(first.max(wanted.start)..wanted.end.min(first + group));
            for (number, block) in numbers.zip(file.bytes(bytes, &mut scratch)?.chunks(whole.len()))
            {
                whole[..block.len()].copy_from_slice(block);
                whole[block.len()..].fill(0);
                let packet =
                    PacketRef::new(0, Timestamp::ZERO, Duration::new(frames as u64), &whole);
                catching("an ADPCM block is damaged", || {
                    let Ok(GenericAudioBufferRef::S32(planes)) = decoder.decode_ref(&packet) else {
                        bail!(Format, "ADPCM block {number} is damaged");
                    };
                    let held = number * frames..(number + 1) * frames;
                    deliver(held, region, out, |channel, inside, out| {
                        let samples = planes[channel][inside.bounds()].iter().step_by(inside.step);
                        out.iter_mut()
                            .zip(samples)
                            .for_each(|(out, &it)| *out = it as f32 * FULL_SCALE);
                    });
                    Ok(())
                })?;
            }
        }
        Ok(())
    }
}
