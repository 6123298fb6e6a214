//! A delimited file as columns of text.

use super::header::{self, Header};
use super::records::{Record, Records, line_of};
use super::{Csv, Options, stray_quotes, titles};
use crate::error::{Error, Result, ensure, error};
use crate::io::file::DataFile;
use crate::limits;
use crate::schema::{Column, Kind};
use crate::tables::names::{self, Want};
use crate::tables::table::Cells;
use crate::tables::text::{self, Commas, Look, Parser};
use arrow_array::builder::StringViewBuilder;
use arrow_array::{Array, StringViewArray};
use encoding_rs::Encoding;
use std::borrow::Cow;

/// How much of a file a scan searches for the header.
const HEAD_BYTES: u64 = 4 << 20;

/// The text of a file, and the encoding that it was in.
pub fn decode<'a>(
    bytes: &'a [u8],
    label: Option<&str>,
) -> Result<(Cow<'a, str>, &'static Encoding)> {
    let label = label.unwrap_or("utf-8");
    let named = Encoding::for_label(label.as_bytes());
    let named =
        named.ok_or_else(|| error!(InvalidArgument, "{label:?} is not a known encoding"))?;
    let (text, encoding, malformed) = named.decode(bytes);
    match if malformed { text.find('\u{fffd}') } else { unquoted_nul(&text) } {
        None => Ok((text, encoding)),
        Some(at) => {
            let fault = match malformed {
                true => format!("this is not valid {} text", encoding.name()),
                false => "this has a NUL character, which text does not".into(),
            };
            let advice =
                "if it is in another encoding, such as windows-1252 or utf-16le, set `encoding`";
            Err(error!(Format, "{fault}; {advice}").at_line(line_of(&text, at)))
        }
    }
}

/// A cell in quotes may hold a NUL. Any other shows a wrong encoding, or a file that is not text.
fn unquoted_nul(text: &str) -> Option<usize> {
    text.find('\0')?;
    let mut is_quoted = false;
    text.bytes().position(|byte| {
        is_quoted ^= byte == b'"';
        byte == 0 && !is_quoted
    })
}

/// Refuses a file whose header lacks a column, reading little more than that.
pub fn check_header(data: &DataFile, file: &Csv, wants: &[Want]) -> Result {
    file.options.check()?;
    let (open, mut read) = (data.acquire()?, Vec::new());
    let head = open.bytes(0..data.len().min(HEAD_BYTES), &mut read)?;
    if head.starts_with(&crate::tables::gzip::SIGNATURE) {
        return Ok(());
    }
    let check = || {
        let text = decode(head, file.options.encoding.as_deref())?.0;
        let header = header::find(&text, &file.options, Some(wants))?;
        let name =
            |(at, name): (usize, String)| if name.is_empty() { names::numbered(at) } else { name };
        let headers: Vec<_> = header.names.into_iter().enumerate().map(name).collect();
        crate::tables::table::all_of(names::find(&headers, wants).1)
    };
    // The cut may fall inside a character, which only reading the rest would show to be sound.
    check().or_else(|error| match error.kind() {
        crate::ErrorKind::Format if data.len() > HEAD_BYTES => Ok(()),
        _ => Err(error),
    })
}

pub struct CsvCells<'a> {
    pub text: &'a str,
    pub header: Header,
    /// Where each row begins.
    pub starts: Vec<usize>,
    pub columns: Vec<StringViewArray>,
    pub parser: Parser,
}

impl<'a> CsvCells<'a> {
    pub fn new(text: &'a str, file: &Csv, wants: Option<&[Want]>) -> Result<Self> {
        file.options.check()?;
        let header = header::find(text, &file.options, wants)?;
        let (width, most) = (header.names.len(), limits::COLUMNS);
        ensure!(width <= most, Limit, "{width} columns pass the limit of {most}");
        let parser = Parser::new(&file.spelling)?;
        let mut cells = Self { text, header, starts: Vec::new(), columns: Vec::new(), parser };
        cells.name_the_unnamed(wants);
        if let Some(wants) = wants {
            // Rows that are split wrongly would hide the real fault.
            let faults = names::find(&cells.header.names, wants).1;
            crate::tables::table::all_of(faults)?;
        }
        cells.split(&file.options)?;
        if file.options.unit_rows.is_none() {
            cells.refuse_units()?;
        }
        if file.options.footer_rows.is_none() {
            cells.refuse_totals()?;
        }
        cells.parser.commas = cells.commas(wants.unwrap_or_default());
        match wants {
            Some(wants) => titles::refuse_rows_above(&cells, wants)?,
            None => cells.name_the_unnamed(None),
        }
        Ok(cells)
    }

    /// What the file's other cells say about a number such as `1.200`.
    fn commas(&self, wants: &[Want]) -> Commas {
        let mut columns: Vec<_> = self.columns.iter().map(Some).collect();
        match self.header.dialect.delimiter {
            b',' => return Commas::Delimit,
            // Semicolons themselves suggest decimal commas, so there any cell counts.
            b';' => {}
            _ => {
                for (want, at) in wants.iter().zip(names::find(&self.header.names, wants).0) {
                    let kind = want.field.as_ref().map(|field| &field.kind);
                    if let (Some(Kind::Text | Kind::List { .. }), Some(at)) = (kind, at) {
                        columns[at] = None;
                    }
                }
            }
        }
        let mut cells = columns.into_iter().flatten().flat_map(|column| column.iter().flatten());
        if cells.any(text::has_decimal_comma) { Commas::Decimal } else { Commas::Unknown }
    }

    /// Without a struct, a column that has neither a name nor a value stays unnamed, and is left out.
    fn name_the_unnamed(&mut self, wants: Option<&[Want]>) {
        for (at, name) in self.header.names.iter_mut().enumerate() {
            let has_value = |column: &StringViewArray| {
                column.iter().flatten().any(|text| !text.trim().is_empty())
            };
            if name.is_empty() && (wants.is_some() || self.columns.get(at).is_some_and(has_value)) {
                *name = names::numbered(at);
            }
        }
    }

    fn split(&mut self, options: &Options) -> Result {
        let [unit_rows, footer_rows] =
            [options.unit_rows, options.footer_rows].map(Option::unwrap_or_default);
        let Header { dialect, names, body, .. } = &self.header;
        let is_row =
            |record: &Record| !record.is_blank() || (names.len() == 1 && record.len() == 1);
        let rows = match footer_rows {
            0 => usize::MAX,
            _ => Records::new(self.text, *body, *dialect)
                .filter(is_row)
                .count()
                .saturating_sub(footer_rows.saturating_add(unit_rows)),
        };
        let mut columns: Vec<_> =
            names.iter().map(|_| StringViewBuilder::with_capacity(0)).collect();
        let (mut records, mut record) =
            (Records::new(self.text, *body, *dialect), Record::default());
        records.by_ref().filter(|record| !record.is_blank()).take(unit_rows).for_each(drop);
        while self.starts.len() < rows && records.read(&mut record) {
            if !is_row(&record) {
                continue;
            }
            self.check(&record, options)
                .map_err(|error| error.at_line(line_of(self.text, record.span.start)))?;
            for (at, column) in columns.iter_mut().enumerate() {
                column.append_option(record.value(at));
            }
            self.starts.push(record.span.start);
        }
        self.columns = columns.iter_mut().map(StringViewBuilder::finish).collect();
        Ok(())
    }

    fn check(&self, record: &Record, options: &Options) -> Result {
        let names = &self.header.names;
        if let Some(at) = record.misquoted {
            let error = error!(
                Format,
                "a quote opens this cell and does not close at its end; if quotes are plain text here, set `quotes` to false"
            );
            return Err(
                error.in_field(&names.get(at).cloned().unwrap_or_else(|| names::numbered(at)))
            );
        }
        let (wanted, found) = (names.len(), record.len());
        let raw = self.text[record.span.clone()].trim_end_matches(['\r', '\n']);
        let line = || text::quote(raw.trim_end());
        let advice = || match raw.contains(['\r', '\n']) {
            true => "; if quotes are plain text here, set `quotes` to false",
            false => "",
        };
        ensure!(
            wanted == found,
            Format,
            "expected {wanted} cells, found {found} in {}{}",
            line(),
            advice()
        );
        let Header { dialect, start, body, .. } = self.header;
        ensure!(
            options.trusts_quotes
                || !stray_quotes::may_be_rows(self.text, record, dialect.delimiter),
            Format,
            "a quote opens in this line and closes in a later one, so {} may be one row or \
             several; set `quotes` to false if quotes are plain text here, or else to true",
            line()
        );
        // As when files are joined end to end, each perhaps with its byte-order mark.
        let header = self.text[start..body].trim_end_matches(['\r', '\n']);
        ensure!(
            raw.trim_start_matches('\u{feff}') != header || found == 1 || options.header.is_some(),
            Format,
            "the header repeats here; delete the line or, if it is a row, set `header` to true"
        );
        let most = limits::ROW_BYTES;
        ensure!(record.span.len() <= most, Limit, "the row passes the limit of {most} bytes");
        Ok(())
    }

    /// A first row with words above every column of numbers, and no value of any type but text.
    fn refuse_units(&self) -> Result {
        let look = |column: &StringViewArray, row| {
            text::look(if column.is_null(row) { "" } else { column.value(row) })
        };
        let below = 1..self.starts.len().min(6);
        let all_below = |column: &StringViewArray, kinds: &[Look]| {
            below.clone().all(|row| kinds.contains(&look(column, row)))
        };
        let typed = || {
            self.columns.iter().filter(|it| all_below(it, &[Look::Number, Look::Time, Look::Truth]))
        };
        let is_units = below.len() >= 2
            && typed().count() >= 2
            && self.columns.iter().all(|it| matches!(look(it, 0), Look::Text | Look::Empty))
            && typed().any(|it| look(it, 0) == Look::Text);
        let advice = "set `unit_rows` to 1 to leave it out, or to 0 to keep it";
        match is_units {
            true => Err(self
                .locate(error!(Format, "this looks like a row of units; {advice}").at_position(0))),
            false => Ok(()),
        }
    }

    /// A spreadsheet's totals would otherwise become a sample.
    fn refuse_totals(&self) -> Result {
        let Some(last) = self.starts.len().checked_sub(1).filter(|last| *last >= 2) else {
            return Ok(());
        };
        let says_total = |column: &StringViewArray| {
            let word = names::loosely(column.value(last).trim_end_matches(':'));
            column.is_valid(last) && ["total", "totals", "grandtotal", "sum"].contains(&&*word)
        };
        let adds_up = |column: &StringViewArray| {
            let sum: f64 = column.iter().take(last).flatten().filter_map(text::number).sum();
            let total = text::number(column.value(last)).filter(|_| column.is_valid(last));
            total.is_some_and(|total| total != 0.0 && (total - sum).abs() <= sum.abs() * 1e-4)
        };
        if self.columns.iter().any(says_total) && self.columns.iter().any(adds_up) {
            let error = error!(
                Format,
                "this looks like a row of totals; set `footer_rows` to 1 to leave it out, or to 0 to keep it"
            );
            return Err(self.locate(error.at_position(last)));
        }
        Ok(())
    }
}

impl Cells for CsvCells<'_> {
    fn names(&self) -> &[String] {
        &self.header.names
    }

    fn rows(&self) -> usize {
        self.starts.len()
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        self.parser.parse(&self.columns[at], kind)
    }

    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        self.parser.infer(&self.columns[at])
    }

    fn describe_null(&self, at: usize, row: usize) -> String {
        match self.columns[at].is_null(row) {
            true => "an empty cell".into(),
            false => text::quote(self.columns[at].value(row)),
        }
    }

    fn line(&self, row: usize) -> Option<u64> {
        Some(line_of(self.text, self.starts[row]))
    }

    fn note(&self) -> Option<&str> {
        self.header.note.as_deref()
    }
}
