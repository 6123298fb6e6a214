//! The header of an Opus stream, and the decoding of its packets.

use crate::error::{Error, ErrorKind, Result, bail, catching, ensure};
use crate::formats::fields::Fields;
use ruopus::{MultistreamDecoder, OpusDecoder, Packet, Toc};

/// Every stream is timed at this rate, whatever it was made from.
pub const RATE: u32 = 48_000;
/// 120 ms.
const LONGEST_PACKET: i64 = 5760;

pub struct Header {
    pub channels: usize,
    /// The decoded samples before the recording.
    pub pre_skip: i64,
    gain: f32,
    /// `None` for plain mono or stereo.
    streams: Option<Streams>,
}

struct Streams {
    count: usize,
    /// How many of the first are stereo.
    coupled: usize,
    /// Which of their channels each of the recording's is.
    mapping: Vec<u8>,
}

impl Header {
    pub fn parse(packet: &[u8]) -> Result<Self> {
        let mut fields = Fields::little_endian(packet);
        let version = fields.skip(b"OpusHead".len())?.byte()?;
        ensure!(version < 16, Unsupported, "version {version} of Ogg Opus is not supported");
        let (channels, pre_skip) = (fields.size(1)?, fields.uint(2)? as i64);
        let decibels = f32::from(fields.skip(4)?.uint(2)? as i16) / 256.0;
        let streams = match fields.byte()? {
            0 => None,
            1 | 2 | 255 => {
                let (count, coupled) = (fields.size(1)?, fields.size(1)?);
                Some(Streams { count, coupled, mapping: fields.take(channels)?.to_vec() })
            }
            family => bail!(Unsupported, "Opus with channel mapping {family} is not supported"),
        };
        let suits =
            streams.as_ref().map_or(channels <= 2, |Streams { count, coupled, mapping }| {
                let is_held =
                    |&channel: &u8| channel == 255 || usize::from(channel) < count + coupled;
                (1..=255).contains(&(count + coupled))
                    && coupled <= count
                    && mapping.iter().all(is_held)
            });
        ensure!(channels > 0 && suits, Format, "the Opus streams do not suit {channels} channels");
        Ok(Self { channels, pre_skip, gain: 10_f32.powf(decibels / 20.0), streams })
    }

    pub fn decoder(&self) -> Decoder {
        let inner = match &self.streams {
            None => Inner::Single(Box::new(OpusDecoder::new(self.channels))),
            Some(Streams { count, coupled, mapping }) => {
                Inner::Several(MultistreamDecoder::with_rate(RATE, *count, *coupled, mapping))
            }
        };
        Decoder { inner, channels: self.channels, gain: self.gain }
    }
}

/// The samples in a packet, which its first two bytes tell.
pub fn samples_in(packet: &[u8]) -> Option<i64> {
    let Some(toc) = packet.first().copied().map(Toc::new) else { return Some(0) };
    let frames = match toc.frame_count_code() {
        0 => 1,
        1 | 2 => 2,
        _ => packet.get(1)? & 63,
    };
    let samples = i64::from(frames) * toc.frame_size().samples_per_channel_48k() as i64;
    (1..=LONGEST_PACKET).contains(&samples).then_some(samples)
}

pub struct Decoder {
    inner: Inner,
    channels: usize,
    gain: f32,
}

enum Inner {
    Single(Box<OpusDecoder>),
    Several(MultistreamDecoder),
}

impl Decoder {
    /// The `samples` of a packet, in which the channels take turns.
    pub fn decode(&mut self, packet: &[u8], samples: usize) -> Result<Vec<f32>> {
        const DAMAGED: &str = "an Opus packet is damaged";
        let mut mixed = catching(DAMAGED, || {
            let decoded = match &mut self.inner {
                Inner::Single(decoder) => match Packet::parse(packet) {
                    // An encoder sends empty frames in a silence, which the decoder is to fill.
                    Ok(parsed) if parsed.frames().iter().all(|frame| frame.len() <= 1) => {
                        let each = samples / parsed.frames().len();
                        Ok(parsed.frames().iter().flat_map(|_| decoder.decode_lost(each)).collect())
                    }
                    _ => decoder.decode_packet(packet),
                },
                Inner::Several(decoder) => decoder.decode_packet(packet),
            };
            decoded.map_err(|cause| Error::caused(ErrorKind::Format, cause).about(DAMAGED))
        })?;
        ensure!(mixed.len() == samples * self.channels, Format, "{DAMAGED}");
        mixed.iter_mut().for_each(|sample| *sample *= self.gain);
        Ok(mixed)
    }
}
