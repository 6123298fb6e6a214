//! Enough of Thrift's compact protocol to look at a footer or a page header before it is decoded.

/// How deep structs and lists may nest. Parquet's own go about ten deep.
const DEPTH: usize = 32;

pub const I32: u8 = 5;
pub const BINARY: u8 = 8;
pub const LIST: u8 = 9;
pub const STRUCT: u8 = 12;

/// What is left to read. Each method gives `None` if that is malformed.
pub struct Thrift<'a>(pub &'a [u8]);

impl Thrift<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    pub fn integer(&mut self) -> Option<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// The length of a list, and the type of its items. Each takes a byte at least.
    pub fn list(&mut self) -> Option<(u64, u8)> {
        let head = self.byte()?;
        let len = if head >> 4 == 15 { self.unsigned()? } else { (head >> 4).into() };
        (len <= self.0.len() as u64).then_some((len, head & 15))
    }

    /// Has `read` take each field of a struct, by its number and type.
    pub fn fields(&mut self, mut read: impl FnMut(&mut Self, i16, u8) -> Option<()>) -> Option<()> {
        let mut number = 0_i16;
        loop {
            let head = self.byte()?;
            number = match (head >> 4, head & 15) {
                (_, 0) => return Some(()),
                (0, _) => self.integer()?.try_into().ok()?,
                (step, _) => number.checked_add(step.into())?,
            };
            read(self, number, head & 15)?;
        }
    }

    /// Passes over a field of this type.
    pub fn skip(&mut self, kind: u8) -> Option<()> {
        self.skip_within(kind, DEPTH)
    }

    fn skip_within(&mut self, kind: u8, depth: usize) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        // A boolean field is all in its type, but a boolean item is a byte.
        let item = |rest: &mut Self, kind| rest.skip_within(if kind < 3 { 3 } else { kind }, depth);
        let bytes = match kind {
            1 | 2 => 0,
            3 => 1,
            4..=6 => return self.unsigned().map(drop),
            7 => 8,
            BINARY => self.unsigned()?.try_into().ok()?,
            LIST | 10 => {
                let (len, kind) = self.list()?;
                return (0..len).try_for_each(|_| item(self, kind));
            }
            11 => {
                let len = self.unsigned()?;
                let kinds = if len > 0 { self.byte()? } else { 0 };
                let mut entry = |_| item(self, kinds >> 4).and_then(|()| item(self, kinds & 15));
                return (0..len).try_for_each(&mut entry);
            }
            STRUCT => return self.fields(|rest, _, kind| rest.skip_within(kind, depth)),
            13 => 16,
            _ => return None,
        };
        self.0.split_off(..bytes).map(drop)
    }
}
