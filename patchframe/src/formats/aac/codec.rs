//! Finds how an MP4 track is coded, and decodes its packets.

use super::boxes::Body;
use crate::error::{Error, ErrorKind, Result, bail, catching, ensure, error};
use crate::formats::fields::Fields;
use symphonia_codec_aac::AacDecoder;
use symphonia_core::audio::{AudioBuffer, GenericAudioBufferRef};
use symphonia_core::codecs::audio::well_known::CODEC_ID_AAC;
use symphonia_core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia_core::errors::Error as Refusal;
use symphonia_core::packet::PacketRef;
use symphonia_core::units::{Duration, Timestamp};

pub const PACKET_SAMPLES: usize = 1024;
const SUPPORTED: &str =
    "only AAC-LC of one or two channels is supported, and not HE-AAC or surround";

pub struct Codec {
    pub channels: usize,
    pub rate: u32,
    /// MPEG's `AudioSpecificConfig`.
    config: Box<[u8]>,
}

impl Codec {
    /// The first in a track's `stsd` box.
    pub fn described(descriptions: Body<'_>) -> Result<Self> {
        let first = Body(descriptions.fields()?.skip(4)?.rest).boxes().next();
        let (name, entry) = first.ok_or_else(|| error!(Format, "the MP4 track names no codec"))?;
        let other = match &name {
            b"mp4a" => None,
            b"alac" => Some("Apple Lossless".into()),
            b"enca" | b"drms" => Some("encrypted sound".into()),
            _ => Some(format!("the codec `{}`", name.escape_ascii())),
        };
        if let Some(other) = other {
            bail!(Unsupported, "{other} in an MP4 file is not supported");
        }
        let mut fields = Fields::big_endian(entry.0);
        let (version, stated_rate) = (fields.skip(8)?.size(2)?, fields.skip(14)?.uint(2)?);
        // QuickTime's later versions have more fields, and one more box around the one that matters.
        let boxes = Body(fields.skip(2 + [0, 16, 36][version.min(2)])?.rest);
        let stream = boxes.find("wave/esds").map_or_else(|| boxes.needed("esds"), Ok)?;

        let mut this = Self { channels: 0, rate: 0, config: config(stream.fields()?)?.into() };
        let decoder = this.decoder()?;
        let parameters = decoder.0.codec_params();
        this.channels = parameters.channels.as_ref().map_or(0, |channels| channels.count());
        this.rate = parameters.sample_rate.unwrap_or(0);
        // HE-AAC may show only in that it doubles the rate.
        ensure!(stated_rate != 2 * u64::from(this.rate), Unsupported, "{SUPPORTED}");
        Ok(this)
    }

    pub fn decoder(&self) -> Result<Decoder> {
        let mut parameters = AudioCodecParameters::new();
        parameters.for_codec(CODEC_ID_AAC).with_extra_data(self.config.clone());
        catching("the AAC header is damaged", || {
            match AacDecoder::try_new(&parameters, &Default::default()) {
                Ok(decoder) => Ok(Decoder(decoder)),
                Err(Refusal::Unsupported(_)) => bail!(Unsupported, "{SUPPORTED}"),
                Err(cause) => Err(Error::caused(ErrorKind::Format, cause)),
            }
        })
    }
}

/// The decoder's settings, inside two other descriptors.
fn config(mut fields: Fields<'_>) -> Result<&[u8]> {
    let mut stream = descriptor(&mut fields, 3)?;
    let flags = stream.skip(2)?.byte()?;
    stream.skip(if flags & 0x80 == 0 { 0 } else { 2 })?;
    let url = if flags & 0x40 == 0 { 0 } else { stream.size(1)? };
    stream.skip(url + if flags & 0x20 == 0 { 0 } else { 2 })?;
    let mut decoder = descriptor(&mut stream, 4)?;
    match decoder.byte()? {
        0x40 | 0x66..=0x68 => Ok(descriptor(decoder.skip(12)?, 5)?.rest),
        0x69 | 0x6b => bail!(Unsupported, "MP3 in an MP4 file is not supported"),
        codec => bail!(Unsupported, "the codec {codec:#04x} in an MP4 file is not supported"),
    }
}

fn descriptor<'a>(fields: &mut Fields<'a>, tag: u8) -> Result<Fields<'a>> {
    ensure!(fields.byte()? == tag, Format, "the AAC header is damaged");
    let mut len = 0;
    for _ in 0..4 {
        let byte = fields.byte()?;
        len = len << 7 | usize::from(byte & 127);
        if byte < 128 {
            break;
        }
    }
    Ok(Fields::big_endian(fields.take(len.min(fields.rest.len()))?))
}

pub struct Decoder(AacDecoder);

impl Decoder {
    /// The samples of each channel.
    pub fn decode(&mut self, packet: &[u8]) -> Result<&AudioBuffer<f32>> {
        let packet = PacketRef::new(0, Timestamp::ZERO, Duration::ZERO, packet);
        catching("it is damaged", || match self.0.decode_ref(&packet) {
            Ok(_) => Ok(()),
            Err(cause @ Refusal::Unsupported(_)) => {
                Err(Error::caused(ErrorKind::Unsupported, cause))
            }
            Err(cause) => Err(Error::caused(ErrorKind::Format, cause)),
        })?;
        match self.0.last_decoded() {
            GenericAudioBufferRef::F32(planes) => Ok(planes),
            _ => bail!(Unsupported, "its samples are not floats"),
        }
    }
}
