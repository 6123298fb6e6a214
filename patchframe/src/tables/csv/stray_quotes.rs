//! A quote that is plain text can open in one row and close in a later one, which joins the rows.

use super::records::{Dialect, Record, Records};
use crate::tables::text::{Look, look};

fn lines(raw: &str) -> impl Iterator<Item = &str> {
    raw.split(['\r', '\n']).filter(|line| !line.is_empty())
}

/// Whether `raw` is several lines, of which each has `width` cells if quotes are plain text.
pub fn splits_into_rows(raw: &str, delimiter: u8, width: usize) -> bool {
    let is_row = |line: &str| line.split(char::from(delimiter)).count() == width;
    lines(raw).nth(1).is_some() && lines(raw).all(is_row)
}

/// Whether a record of `text` may as well be several rows. One that quotes every cell is not.
pub fn may_be_rows(text: &str, record: &Record, delimiter: u8) -> bool {
    let (raw, mut cells) = (&text[record.span.clone()], record.cells.iter());
    let is_doubtful = cells.clone().any(|cell| cell.quoted)
        && cells.any(|cell| !cell.quoted && !cell.raw.is_empty())
        && splits_into_rows(raw, delimiter, record.len());
    // Prose has commas and semicolons, so with those the number of cells is not enough to go by.
    is_doubtful && (!b",;".contains(&delimiter) || reads_as_rows(raw, delimiter.into()))
}

/// Whether the lines share a column of numbers or the like, or are many and not spaced as prose is.
fn reads_as_rows(raw: &str, delimiter: char) -> bool {
    let looks = |line: &str| Vec::from_iter(line.split(delimiter).map(look));
    let rows: Vec<_> = lines(raw).map(looks).collect();
    let is_shared =
        |(at, first): (usize, &Look)| first.is_typed() && rows.iter().all(|row| row[at] == *first);
    rows[0].iter().enumerate().any(is_shared)
        || (rows.len() > 2 && !raw.contains(&format!("{delimiter} ")))
}

/// One record with every cell that has a value in quotes, which leaves no doubt about it.
pub fn fully_quoted(raw: &str, dialect: Dialect) -> String {
    let cells = Records::new(raw, 0, dialect).take(1).flat_map(|record| record.cells);
    let (mut out, mut copied) = (String::new(), 0);
    for cell in cells.filter(|cell| !cell.quoted && !cell.raw.is_empty()) {
        out += &raw[copied..cell.raw.start];
        copied = cell.raw.end;
        out += &in_quotes(&raw[cell.raw]);
    }
    out + &raw[copied..]
}

pub fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
