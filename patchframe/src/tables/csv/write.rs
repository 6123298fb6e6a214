//! Writes delimited text that reads back, and that no spreadsheet runs.

use super::Csv;
use super::mark::mark_for;
use super::records::Dialect;
use super::stray_quotes::{fully_quoted, in_quotes, splits_into_rows};
use crate::error::{Result, ensure};
use crate::schema::Kind;
use crate::tables::flat::Flat;
use crate::tables::text::Printer;
use std::io::Write;

/// How cells are written.
#[derive(Clone, Copy)]
pub struct Style {
    pub dialect: Dialect,
    pub decimal_comma: bool,
}

impl Style {
    /// Appends a cell, which is empty for a null.
    pub fn cell(self, printer: &Printer<'_>, row: usize, out: &mut String) -> Result {
        let column = printer.column();
        if column.is_null(row) {
            return Ok(());
        }
        let start = out.len();
        printer.text(row, out)?;
        let is_number = printer.is_number();
        if !is_number {
            self.guard(start, out);
        } else if let Some(point) = out[start..].find('.').filter(|_| self.decimal_comma) {
            // One more zero keeps `1,500` from being taken for a thousand and a half.
            let decimals = out.len() - start - point - 1;
            out.replace_range(start + point..=start + point, ",");
            out.push_str(if decimals == 3 && !out[start..].contains('e') { "0" } else { "" });
        }
        self.quote(start, is_number, out)
    }

    pub fn text(self, text: &str, out: &mut String) -> Result {
        let start = out.len();
        out.push_str(text);
        self.guard(start, out);
        self.quote(start, false, out)
    }

    fn guard(self, start: usize, out: &mut String) {
        if self.dialect.marks {
            out.insert_str(start, mark_for(&out[start..]));
        }
    }

    /// Other delimiters are quoted too, since a spreadsheet or a reader may split at them.
    fn quote(self, start: usize, is_number: bool, out: &mut String) -> Result {
        let (Dialect { delimiter, quotes, comment, .. }, text) = (self.dialect, &out[start..]);
        if !quotes {
            let breaks = text.contains([char::from(delimiter), '\r', '\n', '\0']);
            ensure!(
                !breaks && !text.trim().is_empty(),
                Unsupported,
                "{} cannot be written without quotes; set `quotes` to true",
                crate::tables::text::quote(text)
            );
            return Ok(());
        }
        let bare_edges = !text.is_empty()
            && text.trim().len() == text.len()
            && !text.starts_with(['#', '\u{feff}', comment.map_or('#', char::from)]);
        let splits = |byte: u8| match byte {
            b'"' | b'\r' | b'\n' | b';' | b'\t' | b'|' | 0 => true,
            _ => byte == delimiter || (byte == b',' && !is_number),
        };
        if !bare_edges || text.bytes().any(splits) {
            let quoted = in_quotes(text);
            out.replace_range(start.., &quoted);
        }
        Ok(())
    }
}

pub fn write(out: &mut dyn Write, file: &Csv, columns: &[Flat], rows: usize) -> Result {
    let options = &file.options;
    options.check()?;
    let is_utf8 = |label: &String| {
        encoding_rs::Encoding::for_label(label.as_bytes()) == Some(encoding_rs::UTF_8)
    };
    ensure!(
        options.encoding.as_ref().is_none_or(is_utf8),
        Unsupported,
        "tables are written in UTF-8 only"
    );
    let decimal_comma = file.spelling.decimal_comma == Some(true);
    let usual = match crate::formats::has_suffix(&file.path, &["tsv", "tab", "tsv.gz", "tab.gz"]) {
        true => b'\t',
        false if decimal_comma => b';',
        false => b',',
    };
    let dialect = options.dialect(options.delimiter.unwrap_or(usual));
    let (style, delimiter) = (Style { dialect, decimal_comma }, char::from(dialect.delimiter));
    let (mut header, mut line) = (String::new(), String::new());
    for (at, flat) in columns.iter().enumerate() {
        header.extend((at > 0).then_some(delimiter));
        style.text(&flat.name, &mut header)?;
    }
    if options.header != Some(false) {
        writeln!(out, "{header}")?;
    }
    let printers =
        columns.iter().map(|flat| Printer::new(&flat.column)).collect::<Result<Vec<_>>>()?;
    for row in 0..rows {
        line.clear();
        for (at, (printer, flat)) in printers.iter().zip(columns).enumerate() {
            line.extend((at > 0).then_some(delimiter));
            style
                .cell(printer, row, &mut line)
                .map_err(|error| error.at_position(row).in_field(&flat.name))?;
        }
        // A row of empty cells would be skipped when the file is read.
        if columns.len() > 1 && line.len() < columns.len() {
            let spelt_out = columns.iter().position(|flat| flat.column.kind != Kind::Text);
            let refusal = || {
                crate::error::error!(
                    Unsupported,
                    "CSV cannot hold a row of null text alone; add a column, or write JSON Lines or Parquet"
                )
            };
            line.insert_str(spelt_out.ok_or_else(|| refusal().at_position(row))?, "NA");
        }
        // Either would be refused when the file is read.
        if (dialect.quotes && line == header)
            || (line.contains('"') && splits_into_rows(&line, dialect.delimiter, columns.len()))
        {
            line = fully_quoted(&line, dialect);
        }
        line.push('\n');
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}
