//! The type of a column that no struct declares.

use super::numbers::Mark;
use super::times::Moment;
use super::{Commas, Parser, boolean, filled, number, quote, values};
use crate::array::DType;
use crate::error::{Error, Result, error};
use crate::schema::{Column, Kind};
use arrow_array::StringViewArray;

/// Every whole number up to this one is an `f64`.
const EXACT_IN_FLOAT: u128 = 1 << 53;

/// What a cell seems to hold, on its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Empty,
    Number,
    Truth,
    Time,
    Text,
}

impl Look {
    pub fn is_typed(self) -> bool {
        !matches!(self, Self::Empty | Self::Text)
    }
}

pub fn look(cell: &str) -> Look {
    match filled(Some(cell)) {
        None => Look::Empty,
        Some(text) if number(text).is_some() => Look::Number,
        Some(text) if boolean(text).is_some() => Look::Truth,
        Some(text) if Moment::glance(text).is_some() => Look::Time,
        Some(_) => Look::Text,
    }
}

impl Parser {
    /// The narrowest type that loses nothing. If a column that is mostly something else had to stay
    /// text, the second value says why.
    pub fn infer(&self, cells: &StringViewArray) -> Result<(Column, Option<Error>)> {
        let text = |doubt| Ok((self.parse(cells, &Kind::Text)?, doubt));
        let looks = || values(cells).map(|(row, text)| (row, text, look(text)));
        // Three cells are enough to tell what most of a column is.
        let first: Vec<_> = looks().take(3).map(|cell| cell.2).collect();
        let usual = match first[..] {
            [] => Look::Text,
            [_, second, third] if second == third => second,
            [first, ..] => first,
        };
        if usual == Look::Text {
            return text(None);
        }
        let mut odd = looks().filter(|cell| cell.2 != usual);
        if let Some((row, cell, _)) = odd.next() {
            let mostly = (odd.count() + 1) * 2 < values(cells).count();
            let doubt = error!(Format, "{} is unlike the rest, so the column is text", quote(cell));
            return text(mostly.then(|| doubt.at_position(row)));
        }
        let read = match usual {
            Look::Truth => self.parse(cells, &Kind::Bool),
            Look::Time => self.infer_times(cells),
            _ => match self.number_type(cells) {
                Ok(Some(dtype)) => self.numbers(cells, dtype),
                Ok(None) => return text(None),
                // In a comma-separated file, `1,500` is as likely a list.
                Err(doubt) if self.commas == Commas::Delimit => return text(Some(doubt)),
                Err(ambiguity) => return Err(ambiguity),
            },
        };
        match read {
            Ok(column) => Ok((column, None)),
            Err(ambiguity) if ambiguity.kind() == crate::ErrorKind::Format => Err(ambiguity),
            Err(refusal) => {
                let doubt = error!(Format, "the column is text: {}", refusal.message());
                text(Some(doubt.at_position(refusal.position().unwrap_or(0))))
            }
        }
    }

    fn infer_times(&self, cells: &StringViewArray) -> Result<Column> {
        let timed = |(_, text)| Moment::glance(text).is_some_and(|moment| moment.time.is_some());
        if values(cells).any(timed) { self.timestamps(cells) } else { self.dates(cells) }
    }

    /// `None` if a number would lose what the text says, as in `007` or an id of thirty digits.
    fn number_type(&self, cells: &StringViewArray) -> Result<Option<DType>> {
        let mark = self.mark(cells)?;
        let (mut least, mut most, mut whole, mut digits) = (0_i128, 0_i128, true, false);
        let mut grouped = false;
        for (_, text) in values(cells) {
            let Some(plain) = mark.plain(text) else { return Ok(Some(DType::F64)) };
            let unsigned = plain.trim_start_matches(['+', '-']).as_bytes();
            if matches!(unsigned, [b'0', b'0'..=b'9', ..]) {
                return Ok(None);
            }
            digits |= unsigned.iter().any(u8::is_ascii_digit);
            grouped |= mark == Mark::Point && text.contains(',');
            match plain.parse::<i128>() {
                Ok(number) => (least, most) = (least.min(number), most.max(number)),
                Err(_) if unsigned.iter().all(u8::is_ascii_digit) => return Ok(None),
                Err(_) => whole = false,
            }
        }
        // `100,200,300` may be a list, and `Nan` a name.
        Ok(match whole {
            _ if !digits || (grouped && whole && self.decimal_comma.is_none()) => None,
            true if least >= i64::MIN.into() && most <= i64::MAX.into() => Some(DType::I64),
            true => (least >= 0 && most <= u64::MAX.into()).then_some(DType::U64),
            false => (least.unsigned_abs().max(most.unsigned_abs()) <= EXACT_IN_FLOAT)
                .then_some(DType::F64),
        })
    }
}
