//! The ways in which a TIFF compresses a block.

use super::directory::{Directory, Tag};
use super::samples::{Predictor, Samples};
use crate::codec::chain::Chain;
use crate::codec::expansion::Expansion;
use crate::codec::scratch::Scratch;
use crate::codec::{Id, Setup};
use crate::error::{Result, ensure, error};

pub const COMPRESSION: Tag = Tag(259, "Compression");
pub const PHOTOMETRIC: Tag = Tag(262, "PhotometricInterpretation");
const FILL_ORDER: Tag = Tag(266, "FillOrder");
const SUBSAMPLING: Tag = Tag(530, "YCbCrSubSampling");

const NONE: u64 = 1;
pub const JPEG: u64 = 7;
pub const YCBCR: u64 = 6;
/// Fax, JPEG and WebP, to which no writer applies a predictor.
const PICTURES: [u64; 6] = [2, 3, 4, JPEG, 34927, 50001];
/// PackBits and LERC, to which some writers apply it while others only copy the tag.
const UNCLEAR: [u64; 2] = [32773, 34887];

pub struct Compression {
    codec: Chain,
    /// Whether each stored byte has its bits in reverse, as fax machines send them.
    is_reversed: bool,
    pub predictor: Predictor,
}

impl Compression {
    /// `None` if the blocks, of these bands, rows and columns, are stored as they are.
    pub fn read(
        directory: &Directory<'_>,
        samples: Samples,
        [bands, rows, columns]: [usize; 3],
    ) -> Result<Option<Self>> {
        let number = directory.integer(COMPRESSION)?.unwrap_or(NONE);
        let is_reversed = directory.integer(FILL_ORDER)? == Some(2) && number != JPEG;
        let ycbcr = directory.integer(PHOTOMETRIC)? == Some(YCBCR);
        let converts = ycbcr && number == JPEG && bands == 3;
        let mut codec = Chain::default();
        if number != NONE {
            let id =
                number.try_into().map_err(|_| error!(Format, "the compression is {number}"))?;
            let shape = [rows, columns, bands];
            let tags = |number| {
                let tag = Tag(number, "of its settings");
                let bytes = |_| Ok(directory.bytes(tag)?.into_iter().map(u64::from).collect());
                directory.integers(tag).or_else(bytes)
            };
            let big_endian = directory.encoding.big_endian;
            let mut setup = Setup::new(Id::Tiff(id), samples.dtype, big_endian, &shape);
            setup.tags = &tags;
            codec.push(&setup)?;
        }
        let subsampled = ycbcr && !converts && directory.integers(SUBSAMPLING)? != [1, 1];
        ensure!(!subsampled, Unsupported, "subsampled YCbCr is supported only in interleaved JPEG");
        if number == NONE {
            ensure!(!is_reversed, Unsupported, "FillOrder 2 is supported only with compression");
            return Ok(None);
        }
        let predictor = match PICTURES.contains(&number) {
            true => Predictor::None,
            false => Predictor::read(directory, samples)?,
        };
        let unclear = UNCLEAR.contains(&number) && predictor != Predictor::None;
        ensure!(!unclear, Unsupported, "a predictor with PackBits or LERC is not supported");
        Ok(Some(Self { codec, is_reversed, predictor }))
    }

    pub fn expansion(&self) -> Expansion {
        self.codec.expansion()
    }

    /// Decodes at most a block of `len` bytes.
    pub fn decode(&self, from: &[u8], len: usize) -> Result<Scratch> {
        let reversed = || from.iter().map(|byte| byte.reverse_bits()).collect::<Vec<_>>();
        let reversed = self.is_reversed.then(reversed);
        let mut decoded = Scratch::new(len)?;
        let len = self.codec.decode_up_to(reversed.as_deref().unwrap_or(from), &mut decoded)?;
        Ok(decoded.truncated(len))
    }
}
