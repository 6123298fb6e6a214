//! Numbers and durations, with a decimal point or a decimal comma.

use super::{Commas, Parser, each, quote, values};
use crate::array::DType;
use crate::error::{Result, bail, error};
use crate::schema::{Column, Kind, Number};
use arrow_array::{DurationNanosecondArray, StringViewArray};
use half::f16;
use std::borrow::Cow;
use std::sync::Arc;

/// What parts thousands whatever the decimal mark is.
const GROUP_MARKS: [char; 4] = ['\u{a0}', '\u{202f}', '\'', '’'];

/// The decimal mark. The other one may part thousands.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The number as Rust spells it, if its marks are where they can be.
    pub fn plain(self, text: &str) -> Option<Cow<'_, str>> {
        let (decimal, group) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        if self == Self::Point && text.is_ascii() && !text.contains([',', '\'']) {
            return Some(text.into());
        }
        let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
        let (whole, fraction) = unsigned.split_at(unsigned.find(decimal).unwrap_or(unsigned.len()));
        let groups: Vec<_> = whole.split(|c| c == group || GROUP_MARKS.contains(&c)).collect();
        let grouped = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3)
            && groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
        let fraction = fraction.replacen(decimal, ".", 1);
        (groups.len() == 1 || grouped)
            .then(|| format!("{sign}{}{fraction}", groups.concat()).into())
    }

    pub fn float(self, text: &str) -> Option<f64> {
        self.plain(text)?.parse().ok()
    }
}

/// The value of a cell under whichever mark reads it.
pub fn number(text: &str) -> Option<f64> {
    Mark::Point.float(text.trim()).or_else(|| Mark::Comma.float(text.trim()))
}

/// Whether only a decimal comma explains this cell.
pub fn has_decimal_comma(text: &str) -> bool {
    let text = text.trim();
    text.contains(',') && Mark::Point.float(text).is_none() && Mark::Comma.float(text).is_some()
}

/// The decimal number `text` times 10^`shift`, exactly, if that is whole. No float is involved.
fn scaled(text: &str, shift: i64) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if !digits.ends_with(|c: char| c.is_ascii_digit()) || fraction.starts_with(['+', '-']) {
        return None;
    }
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-" | "+") {
        return exponent.parse::<i32>().ok().map(|_| 0);
    }
    let zeros = (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    let power = u32::try_from(i64::from(exponent.parse::<i32>().ok()?) + zeros + shift).ok()?;
    significant.parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(power)?)
}

/// Nanoseconds in `1.5`, `1.5s`, `01:30` or `0:01:30.5`.
fn nanoseconds(text: &str, mark: Mark) -> Option<i64> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let mut parts = unsigned.strip_suffix('s').unwrap_or(unsigned).trim_end().rsplit(':');
    let seconds = mark.plain(parts.next()?)?;
    let rounded =
        || seconds.parse::<f64>().ok().filter(|s| s.is_finite()).map(|s| (s * 1e9).round() as i128);
    let mut nanos = scaled(&seconds, 9).or_else(rounded).filter(|nanos| *nanos >= 0)?;
    for unit in [60_000_000_000, 3_600_000_000_000] {
        let Some(part) = parts.next() else { break };
        nanos = Some(nanos).filter(|nanos| *nanos < unit)?
            + i128::from(part.parse::<u32>().ok()?) * unit;
    }
    let nanos = if unsigned.len() < text.len() { -nanos } else { nanos };
    parts.next().is_none().then(|| nanos.try_into().ok())?
}

impl Parser {
    /// The first cell that only one mark explains settles the column.
    pub(crate) fn mark(&self, cells: &StringViewArray) -> Result<Mark> {
        if let Some(comma) = self.decimal_comma {
            return Ok(if comma { Mark::Comma } else { Mark::Point });
        }
        let mut doubt = None;
        for (row, text) in values(cells).filter(|(_, text)| text.contains(['.', ','])) {
            match (Mark::Point.float(text), Mark::Comma.float(text)) {
                (Some(_), None) => return Ok(Mark::Point),
                (None, Some(_)) if self.commas == Commas::Delimit => return Ok(Mark::Point),
                (None, Some(_)) if text.contains(',') => return Ok(Mark::Comma),
                (Some(point), Some(comma))
                    if text.contains(',') || self.commas == Commas::Decimal =>
                {
                    doubt = doubt.or(Some((row, text, point, comma)));
                }
                _ => {}
            }
        }
        let Some((row, text, point, comma)) = doubt else { return Ok(Mark::Point) };
        let text = quote(text);
        Err(error!(
            Format,
            "{text} may be {comma} or {point}; set `decimal_comma` to true or false"
        )
        .at_position(row))
    }

    /// Whether a new number among `cells`, or in a new column, takes a decimal comma.
    pub fn writes_decimal_comma(&self, cells: Option<&StringViewArray>) -> bool {
        let marked = cells.filter(|cells| values(cells).any(|(_, text)| text.contains(['.', ','])));
        let own = marked.and_then(|cells| self.mark(cells).ok()).map(|mark| mark == Mark::Comma);
        self.decimal_comma.or(own).unwrap_or(self.commas == Commas::Decimal)
    }

    pub(crate) fn numbers(&self, cells: &StringViewArray, dtype: DType) -> Result<Column> {
        let mark = self.mark(cells)?;
        match dtype {
            DType::I8 => integers::<i8>(cells, mark),
            DType::I16 => integers::<i16>(cells, mark),
            DType::I32 => integers::<i32>(cells, mark),
            DType::I64 => integers::<i64>(cells, mark),
            DType::U8 => integers::<u8>(cells, mark),
            DType::U16 => integers::<u16>(cells, mark),
            DType::U32 => integers::<u32>(cells, mark),
            DType::U64 => integers::<u64>(cells, mark),
            DType::F16 => floats(cells, mark, f16::is_infinite),
            DType::F32 => floats(cells, mark, f32::is_infinite),
            DType::F64 => floats(cells, mark, f64::is_infinite),
            _ => bail!(Unsupported, "text cannot be read as {dtype}"),
        }
    }

    pub(crate) fn durations(&self, cells: &StringViewArray) -> Result<Column> {
        let mark = self.mark(cells)?;
        let nanos = each(cells, |text| nanoseconds(text, mark).ok_or(None), &Kind::Duration)?;
        Ok(Column::plain(Kind::Duration, Arc::new(DurationNanosecondArray::from(nanos))))
    }
}

fn advice(text: &str, mark: Mark) -> Option<&'static str> {
    match mark {
        Mark::Point => {
            has_decimal_comma(text).then_some("if that is a decimal comma, set `decimal_comma`")
        }
        Mark::Comma => text.contains('.').then_some("this column has a decimal comma"),
    }
}

fn integers<T: Number + TryFrom<i128>>(cells: &StringViewArray, mark: Mark) -> Result<Column> {
    let read = |text: &str| {
        let exact = || scaled(&mark.plain(text)?, 0);
        let number = text.parse::<i64>().ok().map(i128::from).or_else(exact);
        number.and_then(|number| T::try_from(number).ok()).ok_or_else(|| advice(text, mark))
    };
    T::collect(each(cells, read, &T::kind())?.into_iter())
}

fn floats<T: Number + std::str::FromStr>(
    cells: &StringViewArray,
    mark: Mark,
    is_infinite: fn(T) -> bool,
) -> Result<Column> {
    let read = |text: &str| {
        let number: Option<T> = mark.plain(text).and_then(|plain| plain.parse().ok());
        let number = number.ok_or_else(|| advice(text, mark))?;
        match is_infinite(number) && text.contains(|c: char| c.is_ascii_digit()) {
            true => Err(Some("it is too large for its type")),
            false => Ok(number),
        }
    };
    T::collect(each(cells, read, &T::kind())?.into_iter())
}
