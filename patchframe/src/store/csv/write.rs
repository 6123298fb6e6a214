//! Writes delimited text that reads back, and that no spreadsheet runs.

use super::Csv;
use crate::error::{Result, ensure};
use crate::schema::Kind;
use crate::store::flat::Flat;
use crate::store::text::Printer;
use std::io::Write;

/// How cells are written.
#[derive(Clone, Copy)]
pub struct Style {
    pub delimiter: char,
    pub decimal_comma: bool,
    pub raw_text: bool,
    /// False only for a file that is read with quotes as plain text.
    pub quotes: bool,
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
        let is_number = match &column.kind {
            Kind::Other(other) => other.is_numeric(),
            kind => matches!(kind, Kind::Number(_) | Kind::Duration),
        };
        if !is_number {
            self.guard(start, out);
        } else if let Some(point) = out[start..].find('.').filter(|_| self.decimal_comma) {
            // One more zero keeps `1,500` from being taken for a thousand and a half.
            let decimals = out.len() - start - point - 1;
            out.replace_range(start + point..=start + point, ",");
            out.push_str(if decimals == 3 && !out[start..].contains('e') { "0" } else { "" });
        }
        self.quote(start, out);
        Ok(())
    }

    pub fn text(self, text: &str, out: &mut String) {
        let start = out.len();
        out.push_str(text);
        self.guard(start, out);
        self.quote(start, out);
    }

    fn guard(self, start: usize, out: &mut String) {
        let text = &out[start..];
        let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
        let runs =
            text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        if runs && !is_number && !self.raw_text {
            out.insert(start, '\'');
        }
    }

    /// Other delimiters are quoted too, since a spreadsheet may split at them.
    fn quote(self, start: usize, out: &mut String) {
        if !self.quotes {
            return;
        }
        let text = &out[start..];
        let bare_edges =
            !text.is_empty() && text.trim().len() == text.len() && !text.starts_with('#');
        let splits = text.contains(',') && !crate::store::text::has_decimal_comma(text);
        if !bare_edges || splits || text.contains([self.delimiter, '"', '\r', '\n', ';', '\t']) {
            let quoted = format!("\"{}\"", text.replace('"', "\"\""));
            out.replace_range(start.., &quoted);
        }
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
    let usual = match crate::formats::has_suffix(&file.path, &["tsv", "tab"]) {
        true => '\t',
        false if decimal_comma => ';',
        false => ',',
    };
    let delimiter = options.delimiter.map_or(usual, char::from);
    let style = Style { delimiter, decimal_comma, raw_text: options.raw_text, quotes: true };
    let mut line = String::new();
    if options.header != Some(false) {
        for (at, flat) in columns.iter().enumerate() {
            line.extend((at > 0).then_some(delimiter));
            style.text(&flat.name, &mut line);
        }
        writeln!(out, "{line}")?;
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
        line.push('\n');
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}
