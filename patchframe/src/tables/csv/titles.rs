//! Tells titles above a header from rows, which land there when a file is sorted or shuffled.

use super::header::is_remark;
use super::read::CsvCells;
use super::records::{Record, line_of};
use crate::error::{ErrorKind, Result, error};
use crate::schema::{FieldInfo, Kind};
use crate::tables::names::{self, Want};
use crate::tables::text::{Commas, Look, Parser, look, quote};
use arrow_array::{Array, StringViewArray};

/// How many rows show what a column holds that the struct does not have.
const ROWS_CONSULTED: std::ops::RangeInclusive<usize> = 3..=50;
/// More lines than this above the header of a single column are taken for rows.
const MOST_TITLES: usize = 3;

/// Refuses a file in which a line above the header fits the struct.
pub fn refuse_rows_above(cells: &CsvCells<'_>, wants: &[Want]) -> Result {
    let header = &cells.header;
    let mut fields = vec![None; header.names.len()];
    for (want, at) in wants.iter().zip(names::find(&header.names, wants).0) {
        let Some(field) = &want.field else { return Ok(()) };
        at.into_iter().for_each(|at| fields[at] = Some(field));
    }
    let table = Table { cells, fields };
    let fitting: Vec<_> = header.above.iter().filter(|line| table.fits(line)).collect();
    let found = fitting.iter().find(|line| table.is_unlike_a_title(line));
    let Some(row) = found.or_else(|| fitting.first().filter(|_| table.continues(&fitting))) else {
        return Ok(());
    };
    let (shown, line) = (quote(table.raw(row)), line_of(cells.text, header.start));
    let error = error!(
        Format,
        "{shown} fits the struct, but lies above the header in line {line}; move the header to \
         the top or, if no row is above it, set `skip_lines` to {}",
        line - 1
    );
    Err(error.at_line(line_of(cells.text, row.span.start)))
}

struct Table<'a> {
    cells: &'a CsvCells<'a>,
    /// For each column, the field that reads it.
    fields: Vec<Option<&'a FieldInfo>>,
}

impl Table<'_> {
    fn raw(&self, line: &Record) -> &str {
        self.cells.text[line.span.clone()].trim_end()
    }

    fn fits(&self, line: &Record) -> bool {
        let mut parser = self.cells.parser;
        parser.commas = Commas::Unknown;
        let fits = |(at, field): (usize, &Option<&FieldInfo>)| match (field, line.value(at)) {
            (Some(field), Some(text)) => may_be(text, &field.kind, &parser),
            (Some(field), None) => field.nullable,
            (None, _) => look(line.text(at)) != Look::Text || !self.is_typed(at),
        };
        line.len() == self.fields.len()
            && !is_remark(self.raw(line))
            && self.fields.iter().enumerate().all(fits)
    }

    /// Whether the first rows have nothing but numbers or the like in a column.
    fn is_typed(&self, at: usize) -> bool {
        let column = &self.cells.columns[at];
        let mut first = column.iter().take(*ROWS_CONSULTED.end());
        column.len() >= *ROWS_CONSULTED.start()
            && first.all(|cell| cell.is_some_and(|text| look(text).is_typed()))
    }

    /// A title is a few words, which a spreadsheet pads with empty cells.
    fn is_unlike_a_title(&self, line: &Record) -> bool {
        let has_value =
            |(text, field): (&str, &Option<&FieldInfo>)| match field.map(|field| &field.kind) {
                None | Some(Kind::Text) => false,
                Some(Kind::List { .. } | Kind::Ref(_) | Kind::Any) => look(text).is_typed(),
                Some(_) => look(text) != Look::Empty,
            };
        let is_full = line.filled() > (line.len() / 2).max(1);
        is_full || line.texts().zip(&self.fields).any(has_value)
    }

    /// Whether `lines`, which may each be a title, go on below the header as rows of their shape.
    fn continues(&self, lines: &[&Record]) -> bool {
        let (columns, last) = (&self.cells.columns, lines[lines.len() - 1]);
        let rows = columns[0].len();
        let is_alike = |row| columns.iter().filter(|it| it.is_valid(row)).count() <= last.filled();
        let above = lines.iter().map(|line| line.text(0));
        let firsts = above.chain([&*self.cells.header.names[0]]).chain(columns[0].iter().flatten());
        let is_sorted = firsts.clone().is_sorted() || firsts.map(str::to_lowercase).is_sorted();
        match rows {
            _ if self.raw(last).starts_with('#') => false,
            0 => lines.len() > 1,
            _ if columns.len() == 1 => is_sorted || lines.len() > MOST_TITLES,
            _ => is_sorted && (0..rows).any(is_alike),
        }
    }
}

/// Whether some option of the file would make a value of `kind` of this cell.
fn may_be(text: &str, kind: &Kind, parser: &Parser) -> bool {
    match (kind, look(text)) {
        (Kind::Any, _) | (Kind::Date | Kind::Timestamp, Look::Time) => true,
        (Kind::Slice(_), look) => look != Look::Text,
        (Kind::Ref(key), _) => may_be(text, key, parser),
        _ => {
            let fault = parser.parse(&StringViewArray::from_iter_values([text]), kind).err();
            fault.is_none_or(|fault| fault.kind() == ErrorKind::Format)
        }
    }
}
