//! Decodes Vorbis packets, and says where their samples lie.

use super::codebooks;
use crate::error::{Error, ErrorKind, Result, catching, ensure};
use crate::formats::ogg::{self, Page};
use crate::io::file::OpenFile;
use lewton::audio::{PreviousWindowRight, get_decoded_sample_count, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};
use std::cell::RefCell;
use std::rc::Rc;

type Planes = Vec<Vec<f32>>;

/// Runs a part of `lewton`, which panics on some tables and packets that no encoder writes.
fn guarded<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<T>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let work = || work().map_err(|cause| Error::caused(ErrorKind::Format, cause));
    catching("the Vorbis stream is damaged", work)
}

/// The tables that a stream's first three packets define.
pub struct Codec {
    /// The first and the third. The second holds comments.
    packets: [Vec<u8>; 2],
    ident: IdentHeader,
    setup: SetupHeader,
}

impl Codec {
    /// Also gives the number of the first page of sound.
    ///
    /// The tables are large and slow to build, and the files of one encoder share them, so each
    /// thread keeps its last and no file keeps its own.
    pub fn read(file: &OpenFile, pages: &[Page]) -> Result<(Rc<Self>, usize)> {
        thread_local!(static KEPT: RefCell<Option<Rc<Codec>>> = const { RefCell::new(None) });
        let ([ident, _comments, setup], first_audio) = ogg::headers(file, pages)?;
        ensure!(ident.starts_with(b"\x01vorbis"), Unsupported, "the codec is not Vorbis");
        let packets = [ident, setup];
        let codec = match KEPT.take().filter(|kept| kept.packets == packets) {
            Some(kept) => kept,
            None => {
                let ident = guarded(|| read_header_ident(&packets[0]))?;
                let sizes = (ident.blocksize_0, ident.blocksize_1);
                codebooks::check(&packets[1])?;
                let setup =
                    guarded(|| read_header_setup(&packets[1], ident.audio_channels, sizes))?;
                Rc::new(Self { packets, ident, setup })
            }
        };
        KEPT.set(Some(Rc::clone(&codec)));
        Ok((codec, first_audio))
    }

    pub fn channels(&self) -> usize {
        self.ident.audio_channels.into()
    }

    pub fn rate(&self) -> u32 {
        self.ident.audio_sample_rate
    }

    fn short_block(&self) -> i64 {
        1 << self.ident.blocksize_0
    }

    /// The size of the packet's block, short or long, which its first bytes tell.
    fn block_size(&self, packet: &[u8]) -> Result<i64> {
        let count = guarded(|| get_decoded_sample_count(&self.ident, &self.setup, packet))?;
        let short = count as i64 == self.short_block() / 2;
        Ok(if short { self.short_block() } else { 1 << self.ident.blocksize_1 })
    }

    /// Counts the samples that each of a run of packets adds, as [`Decoder`] does.
    pub fn counter(&self) -> impl FnMut(&[u8]) -> Option<i64> {
        let mut last_size = None;
        move |packet| {
            if packet.is_empty() {
                return Some(0);
            }
            let size = self.block_size(packet).ok()?;
            Some(last_size.replace(size).map_or(0, |last| (last + size) / 4))
        }
    }

    fn decode(&self, packet: &[u8], overlap: &mut PreviousWindowRight) -> Result<Planes> {
        guarded(|| read_audio_packet_generic(&self.ident, &self.setup, packet, overlap))
    }
}

/// Decodes a run of packets.
///
/// Ogg counts samples up to the middle of a block. `lewton` gives them up to where the next block
/// begins to overlap it, which is later if a short block follows a long one.
pub struct Decoder<'a> {
    codec: &'a Codec,
    overlap: PreviousWindowRight,
    last_size: Option<i64>,
    middle: i64,
}

impl<'a> Decoder<'a> {
    /// A decoder whose first block has its middle at this position.
    pub fn new(codec: &'a Codec, middle: i64) -> Self {
        Self { codec, overlap: PreviousWindowRight::new(), last_size: None, middle }
    }

    /// The position up to which samples have been given.
    pub fn position(&self) -> i64 {
        self.middle
    }

    /// The packet's samples, and the position of the first. Later ones replace earlier ones.
    pub fn decode(&mut self, packet: &[u8]) -> Result<Option<(i64, Planes)>> {
        if packet.is_empty() {
            return Ok(None);
        }
        let planes = self.codec.decode(packet, &mut self.overlap)?;
        let size = self.codec.block_size(packet)?;
        let Some(last_size) = self.last_size.replace(size) else {
            // A first packet gives nothing, yet if a short block follows, it alone holds the
            // samples past its middle. Decoding it again gives them. If a long block follows, that
            // may fail or give other samples, but the next packet then covers them.
            let past_middle = (size - self.codec.short_block()) as usize / 4;
            let mut overlap = PreviousWindowRight::new();
            self.codec.decode(packet, &mut overlap)?;
            let again = self.codec.decode(packet, &mut overlap).ok();
            let tail = |plane: Vec<f32>| plane[plane.len() - past_middle..].to_vec();
            return Ok(again.map(|planes| (self.middle, planes.into_iter().map(tail).collect())));
        };
        let start = self.middle + (last_size - size).max(0) / 4;
        self.middle += (last_size + size) / 4;
        Ok(Some((start, planes)))
    }
}
