//! The codes of fax machines, for pictures of one bit: ITU-T T.4 and T.6.

use super::output::damaged;
use super::{Codec, Id, Setup};
use crate::error::{Result, bail, ensure};
use hayro_ccitt::{DecodeSettings, Decoder, EncodingMode};

const BITS: u16 = 258;
const GROUP_3_OPTIONS: u16 = 292;
const TWO_DIMENSIONS: u64 = 1;

pub struct Fax {
    rows: u32,
    columns: u32,
    encoding: EncodingMode,
    /// Whether each row begins a byte, and has no mark at its end.
    is_bare: bool,
}

impl Codec for Fax {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        let (&[rows, columns, 1], [] | [1]) = (setup.shape(), &setup.tag(BITS)?[..]) else {
            bail!(Format, "a fax must have one band of one bit");
        };
        let options = setup.tag(GROUP_3_OPTIONS)?.first().copied().unwrap_or(0);
        let encoding = match setup.id() {
            Id::Tiff(4) => EncodingMode::Group4,
            Id::Tiff(3) if options & TWO_DIMENSIONS != 0 => EncodingMode::Group3_2D,
            _ => EncodingMode::Group3_1D,
        };
        let is_bare = setup.id() == Id::Tiff(2);
        Ok(Self { rows: rows as u32, columns: columns as u32, encoding, is_bare })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let settings = DecodeSettings {
            columns: self.columns,
            rows: self.rows,
            end_of_block: true,
            end_of_line: false,
            rows_are_byte_aligned: self.is_bare,
            encoding: self.encoding,
            strict: true,
            cancel: None,
        };
        let mut picture = Picture { to, columns: self.columns as usize, len: 0 };
        // The last strip may end early, in padding that is no code. Its reader counts the rows.
        if let Err(cause) = hayro_ccitt::decode(from, &mut picture, &settings)
            && picture.len == 0
        {
            return Err(damaged("fax", cause));
        }
        ensure!(picture.len <= picture.to.len(), Format, "the fax has too many rows");
        Ok(picture.len)
    }

    fn expansion(&self) -> u64 {
        // A row takes a bit at least.
        u64::from(self.columns) + 8
    }
}

/// Rows of bits, in which black is 1.
struct Picture<'a> {
    to: &'a mut [u8],
    columns: usize,
    len: usize,
}

impl Decoder for Picture<'_> {
    fn push_row(&mut self, changes: &[u32]) {
        let place = self.len..self.len + self.columns.div_ceil(8);
        self.len = place.end;
        let Some(row) = self.to.get_mut(place) else { return };
        row.fill(0);
        for black in changes.chunks(2) {
            let end = black.get(1).map_or(self.columns, |&end| self.columns.min(end as usize));
            (black[0] as usize..end).for_each(|at| row[at / 8] |= 0x80 >> (at % 8));
        }
    }
}
