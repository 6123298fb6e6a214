//! One frame: a header, a subframe for each channel, and a checksum.

use super::bits::Bits;
use super::stream::Stream;
use super::subframe;
use crc::{CRC_8_SMBUS, CRC_16_UMTS, Crc, Table};
use std::ops::Range;

pub const LONGEST_HEADER: usize = 16;

static HEADER_CHECKSUM: Crc<u8> = Crc::<u8>::new(&CRC_8_SMBUS);
static FRAME_CHECKSUM: Crc<u16, Table<16>> = Crc::<u16, Table<16>>::new(&CRC_16_UMTS);

/// By their codes. Zero defers to the stream, or to a later field.
const RATES: [u32; 12] =
    [0, 88_200, 176_400, 192_000, 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000];

/// How the channels were stored. A side channel is left minus right, and has one bit more.
#[derive(Clone, Copy, PartialEq)]
enum Coupling {
    Independent,
    LeftSide,
    SideRight,
    MidSide,
}

#[derive(Clone)]
pub struct Header {
    /// The samples of the stream that the frame holds.
    pub samples: Range<u64>,
    /// Whether it claims that all frames but the last are equally long, and are numbered.
    pub is_numbered: bool,
    coupling: Coupling,
    len: usize,
}

pub enum Fault {
    Damaged,
    /// The frame goes on past the bytes that were given.
    Incomplete,
}

impl Header {
    /// The header that `bytes` begin with, if it is whole, sound and agrees with the stream.
    pub fn parse(bytes: &[u8], stream: &Stream) -> Option<Self> {
        let [0xFF, sync @ (0xF8 | 0xF9), sizes, layout, lead, ..] = *bytes else { return None };
        let mut bits = Bits::new(bytes, 5);
        // The frame's number is coded as a character is in UTF-8.
        let ones = Some(lead.leading_ones()).filter(|ones| !matches!(ones, 1 | 8))?;
        let first = u64::from(lead & (0x7F >> ones));
        let number = (1..ones).fold(first, |number, _| number << 6 | bits.unsigned(8) & 63);
        let count = match sizes >> 4 {
            0 => return None,
            1 => 192,
            code @ 2..=5 => 144 << code,
            6 => bits.unsigned(8) + 1,
            7 => bits.unsigned(16) + 1,
            code => 1 << code,
        };
        let rate = match sizes & 15 {
            0 => stream.rate,
            12 => bits.unsigned(8) as u32 * 1000,
            13 => bits.unsigned(16) as u32,
            14 => bits.unsigned(16) as u32 * 10,
            code => *RATES.get(usize::from(code))?,
        };
        let (channels, coupling) = match layout >> 4 {
            code @ 0..=7 => (usize::from(code) + 1, Coupling::Independent),
            8 => (2, Coupling::LeftSide),
            9 => (2, Coupling::SideRight),
            10 => (2, Coupling::MidSide),
            _ => return None,
        };
        let width = [stream.bits, 8, 12, 0, 16, 20, 24, 32][usize::from(layout >> 1 & 7)];
        let len = bits.position() + 1;
        let sound = (rate, channels, width) == (stream.rate, stream.channels, stream.bits)
            && HEADER_CHECKSUM.checksum(bytes.get(..len)?) == 0;
        let is_numbered = sync == 0xF8;
        let start = number * stream.fixed_block.filter(|_| is_numbered).unwrap_or(1);
        let start = start.checked_sub(stream.origin)?;
        sound.then_some(Self { samples: start..start + count, is_numbered, coupling, len })
    }

    pub fn count(&self) -> usize {
        (self.samples.end - self.samples.start) as usize
    }

    /// Decodes the frame that `bytes` begin with into `planes`, one channel after another, and
    /// returns its size.
    pub fn decode(&self, bytes: &[u8], width: u32, planes: &mut [i64]) -> Result<usize, Fault> {
        let side = match self.coupling {
            Coupling::Independent => None,
            Coupling::SideRight => Some(0),
            Coupling::LeftSide | Coupling::MidSide => Some(1),
        };
        let mut bits = Bits::new(bytes, self.len);
        let decoded = planes.chunks_mut(self.count()).enumerate().try_for_each(|(at, plane)| {
            subframe::decode(&mut bits, width + u32::from(side == Some(at)), plane)
        });
        let frame = bytes.get(..bits.position() + 2).ok_or(Fault::Incomplete)?;
        if decoded.is_none() || FRAME_CHECKSUM.checksum(frame) != 0 {
            return Err(Fault::Damaged);
        }
        let (first, second) = planes.split_at_mut(self.count());
        let pairs = first.iter_mut().zip(second);
        match self.coupling {
            Coupling::Independent => {}
            Coupling::LeftSide => pairs.for_each(|(left, side)| *side = left.wrapping_sub(*side)),
            Coupling::SideRight => {
                pairs.for_each(|(side, right)| *side = side.wrapping_add(*right))
            }
            Coupling::MidSide => pairs.for_each(|(mid, side)| {
                let right = mid.wrapping_sub(*side >> 1);
                (*mid, *side) = (right.wrapping_add(*side), right);
            }),
        }
        Ok(frame.len())
    }
}
