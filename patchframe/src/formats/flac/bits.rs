//! Reads bits, the highest first.

/// Past the end it reads ones, which end any unary code; [`Bits::position`] then tells.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    /// The first byte that `count` does not include.
    next: usize,
    /// Its highest `count` bits are the next to read.
    buffer: u64,
    count: u32,
}

/// The least that the buffer holds after a refill.
const REFILLED: u32 = 56;

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, next: start, buffer: 0, count: 0 }
    }

    /// The first byte of which no bit has been read.
    pub fn position(&self) -> usize {
        self.next - self.count as usize / 8
    }

    /// Takes no branch on how much is missing, since that cannot be predicted.
    #[inline(always)]
    fn refill(&mut self) {
        let word = match self.bytes.get(self.next..self.next + 8) {
            Some(word) => u64::from_be_bytes(word.try_into().expect("there are eight bytes")),
            None => last_word(self.bytes, self.next),
        };
        self.buffer |= word >> self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= REFILLED;
    }

    #[inline(always)]
    fn skip(&mut self, width: u32) {
        self.buffer <<= width;
        self.count -= width;
    }

    /// Up to 56 bits.
    #[inline(always)]
    pub fn unsigned(&mut self, width: u32) -> u64 {
        self.refill();
        let value = self.buffer >> 1 >> (63 - width);
        self.skip(width);
        value
    }

    /// Up to 56 bits, in two's complement.
    #[inline(always)]
    pub fn signed(&mut self, width: u32) -> i64 {
        (self.unsigned(width) as i64).unbounded_shl(64 - width).unbounded_shr(64 - width)
    }

    /// The number of zeros before the next one.
    #[inline(always)]
    pub fn unary(&mut self) -> u64 {
        let mut total = 0;
        loop {
            self.refill();
            let zeros = self.buffer.leading_zeros();
            if zeros < REFILLED {
                self.skip(zeros + 1);
                return total + u64::from(zeros);
            }
            self.skip(REFILLED);
            total += u64::from(REFILLED);
        }
    }

    /// A signed number as a unary quotient and `width` more bits, at most 30.
    #[inline(always)]
    pub fn rice(&mut self, width: u32) -> i64 {
        self.refill();
        let zeros = self.buffer.leading_zeros();
        let len = zeros + (width + 1);
        let folded = if len <= REFILLED {
            // The code's own value includes the one that ends the quotient, so that is taken off.
            let code = self.buffer >> (64 - len);
            self.skip(len);
            code.wrapping_add(u64::from(zeros).wrapping_sub(1) << width)
        } else {
            self.unary() << width | self.unsigned(width)
        };
        (folded >> 1) as i64 ^ -((folded & 1) as i64)
    }
}

#[cold]
fn last_word(bytes: &[u8], next: usize) -> u64 {
    let (mut word, rest) = ([0xFF; 8], bytes.get(next..).unwrap_or_default());
    word[..rest.len()].copy_from_slice(rest);
    u64::from_be_bytes(word)
}
