//! Cells as text, and text as columns: what CSV and JSON Lines share.

mod infer;
pub(crate) mod lists;
mod numbers;
mod print;
mod times;

pub(crate) use crate::time::Zone;
pub(crate) use infer::{Look, look};
pub(crate) use numbers::{has_decimal_comma, number};
pub(crate) use print::Printer;

use crate::error::{Error, Result, bail, error};
use crate::schema::{Bytes, Categories, Column, Kind};
use arrow_array::{StringViewArray, UInt32Array};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// How much of a cell a message shows.
const CHARS_SHOWN: usize = 60;

/// What the user has said about how values are written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spelling {
    pub decimal_comma: Option<bool>,
    pub day_first: Option<bool>,
    pub zone: Option<String>,
}

/// What the rest of a file says about a comma in a number.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Commas {
    /// They part cells or items, so they are not decimal marks.
    #[default]
    Delimit,
    Unknown,
    /// Some column has a decimal comma.
    Decimal,
}

/// Turns a column of text into a column of values.
#[derive(Clone, Copy, Default)]
pub struct Parser {
    decimal_comma: Option<bool>,
    day_first: Option<bool>,
    pub zone: Option<Zone>,
    pub commas: Commas,
}

impl Parser {
    pub fn new(spelling: &Spelling) -> Result<Self> {
        let Spelling { decimal_comma, day_first, ref zone } = *spelling;
        let zone = zone.as_deref().map(Zone::named).transpose()?;
        Ok(Self { decimal_comma, day_first, zone, commas: Commas::Delimit })
    }

    /// For numbers that are written as in JSON.
    pub fn with_decimal_point(self) -> Self {
        Self { decimal_comma: Some(false), ..self }
    }

    /// An error gives the position of the first cell that is not of `kind`.
    pub fn parse(&self, cells: &StringViewArray, kind: &Kind) -> Result<Column> {
        match kind {
            Kind::Text => Ok(Column::plain(Kind::Text, Arc::new(cells.clone()))),
            Kind::Bool => Column::of(each(cells, |text| boolean(text).ok_or(None), kind)?),
            Kind::Number(dtype) => self.numbers(cells, *dtype),
            Kind::Bytes => Column::of(each(cells, |text| hexadecimal(text).ok_or(None), kind)?),
            Kind::Date => self.dates(cells),
            Kind::Timestamp => self.timestamps(cells),
            Kind::Duration => self.durations(cells),
            Kind::Category(labels) => categories(cells, labels),
            Kind::List { item, nullable } => {
                lists::parse(cells, *nullable, |cells| self.with_decimal_point().parse(cells, item))
            }
            Kind::Struct(fields) => super::nested::parse(cells, fields, &self.with_decimal_point()),
            _ => bail!(Unsupported, "text cannot be read as `{kind}`"),
        }
    }
}

/// The cell without the spaces around it, unless it stands for no value.
pub fn filled(cell: Option<&str>) -> Option<&str> {
    let stands_for_null =
        |text: &str| ["", "NA", "N/A", "null"].iter().any(|word| text.eq_ignore_ascii_case(word));
    cell.map(str::trim).filter(|text| !stands_for_null(text))
}

/// The position and text of each cell that has a value.
fn values(cells: &StringViewArray) -> impl Iterator<Item = (usize, &str)> + Clone {
    cells.iter().enumerate().filter_map(|(row, cell)| Some((row, filled(cell)?)))
}

/// Reads every cell. A refusal may come with advice.
fn each<T>(
    cells: &StringViewArray,
    read: impl Fn(&str) -> Result<T, Option<&'static str>>,
    kind: &Kind,
) -> Result<Vec<Option<T>>> {
    let cell = |(row, cell)| {
        let value = |text| read(text).map_err(|advice| refuse(kind, text, advice).at_position(row));
        filled(cell).map(value).transpose()
    };
    cells.iter().enumerate().map(cell).collect()
}

fn refuse(kind: &Kind, text: &str, advice: Option<&str>) -> Error {
    let advice = advice.map_or_else(String::new, |advice| format!("; {advice}"));
    error!(SchemaMismatch, "expected {}, found {}{advice}", expected(kind), quote(text))
}

/// A cell as a message shows it.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(CHARS_SHOWN) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A kind in the words of someone who is looking at the file.
pub fn expected(kind: &Kind) -> String {
    match kind {
        Kind::Bool => "true or false".into(),
        Kind::Number(_) if kind.is_float() => "a number".into(),
        Kind::Number(_) => format!("a whole number that fits `{kind}`"),
        Kind::Text => "text".into(),
        Kind::Bytes => "bytes such as 0x1f8b".into(),
        Kind::Date => "a date".into(),
        Kind::Timestamp => "a date and time".into(),
        Kind::Duration => "a duration such as 1.5s or 0:01:30".into(),
        Kind::Category(labels) if (1..=12).contains(&labels.codes().len()) => {
            format!("one of {:?} or their codes {:?}", &labels[..], labels.codes())
        }
        Kind::Category(labels) if labels.len() <= 12 => format!("one of {:?}", &labels[..]),
        Kind::Category(labels) => format!("one of the enum's {} labels", labels.len()),
        Kind::List { .. } => "a list".into(),
        Kind::Ref(key) => expected(key),
        _ => format!("`{kind}`"),
    }
}

fn boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let (yes, no) = (among(["true", "yes", "1"]), among(["false", "no", "0"]));
    (yes || no).then_some(yes)
}

fn hexadecimal(text: &str) -> Option<Bytes> {
    let (pairs, []) = text.strip_prefix("0x")?.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let bytes = pairs.iter().map(|&[high, low]| Some((digit(high)? * 16 + digit(low)?) as u8));
    bytes.collect::<Option<Vec<_>>>().map(Bytes::from)
}

/// A label matches exactly, or else as a header does if only one label is spelt that way.
fn categories(cells: &StringViewArray, labels: &Categories) -> Result<Column> {
    let (exact, mut loose) = (labels.finder(), HashMap::new());
    for (label, code) in labels.spellings() {
        let known = loose.entry(super::names::loosely(label)).or_insert(Some(code));
        known.take_if(|known| *known != code);
    }
    let kind = Kind::Category(labels.clone());
    let code = |(row, cell): (usize, Option<&str>)| {
        if let Some(code) = cell.and_then(&exact) {
            return Ok(Some(code));
        }
        let find = |text| {
            let code =
                loose.get(&super::names::loosely(text)).copied().flatten().or(labels.other());
            code.ok_or_else(|| refuse(&kind, text, None).at_position(row))
        };
        filled(cell).map(find).transpose()
    };
    let codes = cells.iter().enumerate().map(code).collect::<Result<UInt32Array>>()?;
    Ok(Column::plain(kind, Arc::new(codes)))
}
