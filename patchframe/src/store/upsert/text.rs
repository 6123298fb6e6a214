//! Patches CSV and JSON Lines, and leaves the rest of their text as it is.

use super::patch::{Edit, Patch};
use crate::error::{Result, ensure};
use crate::schema::Kind;
use crate::tables::Csv;
use crate::tables::csv::{CsvCells, Record, Records, Style, fully_quoted, may_be_rows};
use crate::tables::json_lines::{JsonCells, members};
use crate::tables::table::Cells;
use crate::tables::text::Printer;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use std::io::{Read, Write};
use std::ops::Range;

/// A text that is being copied with some parts replaced, from its start to its end.
struct Splice<'a> {
    old: &'a str,
    copied: usize,
    new: String,
}

impl<'a> Splice<'a> {
    fn new(old: &'a str) -> Self {
        Self { old, copied: 0, new: String::with_capacity(old.len()) }
    }

    /// Where to append what takes the place of `part`.
    fn replace(&mut self, part: Range<usize>) -> &mut String {
        self.new.push_str(&self.old[self.copied..part.start]);
        self.copied = part.end;
        &mut self.new
    }

    /// Where to append to the line that ends, line end included, at `end`.
    fn extend_line(&mut self, end: usize) -> &mut String {
        let line = &self.old[..end];
        let line = line.strip_suffix('\n').unwrap_or(line);
        let end = line.strip_suffix('\r').unwrap_or(line).len();
        self.replace(end..end)
    }

    /// Puts `lines` at `at`, which is where a line begins or the text ends.
    fn finish(mut self, at: usize, lines: &[String]) -> String {
        let first_end = self.old.find(['\r', '\n']).map_or("", |at| &self.old[at..]);
        let line_end =
            ["\r\n", "\r"].into_iter().find(|end| first_end.starts_with(end)).unwrap_or("\n");
        let out = self.replace(at..at);
        for line in lines {
            out.push_str(if out.is_empty() || out.ends_with(['\r', '\n']) { "" } else { line_end });
            out.extend([line, line_end]);
        }
        self.replace(self.old.len()..self.old.len());
        self.new
    }
}

/// Writes one column's cells as its others are written.
struct CsvColumn<'a> {
    edit: &'a Edit,
    printer: Printer<'a>,
    style: Style,
}

pub fn csv(table: &CsvCells<'_>, file: &Csv, patch: &Patch) -> Result<String> {
    let dialect = table.header.dialect;
    let delimiter = char::from(dialect.delimiter);
    let between = format!("{delimiter}{}", if dialect.padded { " " } else { "" });
    let mut columns = Vec::new();
    for edit in &patch.edits {
        let (old, kind) = (edit.at.map(|at| &table.columns[at]), &edit.new.column.kind);
        let decimal_comma = table.parser.writes_decimal_comma(old);
        let dates = old.filter(|_| matches!(kind, Kind::Date | Kind::Timestamp));
        let dates = dates.map(|old| table.parser.date_spelling(old)).transpose()?;
        let style = Style { dialect, decimal_comma };
        columns.push(CsvColumn {
            edit,
            printer: Printer::new(&edit.new.column)?.with_dates(dates),
            style,
        });
    }
    columns.sort_by_key(|column| column.edit.at.unwrap_or(usize::MAX));
    let (known, fresh) =
        columns.split_at(columns.partition_point(|column| column.edit.at.is_some()));

    let (mut text, mut end) = (Splice::new(table.text), table.header.body);
    for CsvColumn { edit, style, .. } in fresh {
        ensure!(
            table.header.is_written,
            Unsupported,
            "the file has no header in which to name the column {:?}",
            edit.new.name
        );
        let out = text.extend_line(end);
        out.push_str(&between);
        style.text(&edit.new.name, out)?;
    }
    let (mut records, mut record) = (Records::new(table.text, end, dialect), Record::default());
    for (&start, &row) in table.starts.iter().zip(&patch.replacing) {
        while records.read(&mut record) && record.span.start < start {}
        for CsvColumn { edit, printer, style } in known {
            if let (Some(at), Some(row)) = (edit.at, row.filter(|&row| edit.differs[row])) {
                style.cell(printer, row, text.replace(record.cells[at].raw.clone()))?;
            }
        }
        end = record.span.end;
        for CsvColumn { printer, style, .. } in fresh {
            let out = text.extend_line(end);
            out.push_str(&between);
            row.map_or(Ok(()), |row| style.cell(printer, row, out))?;
        }
    }
    let line = |&row: &usize| {
        let mut cells = vec![String::new(); table.names().len() + fresh.len()];
        let places = known.iter().filter_map(|column| column.edit.at).chain(table.names().len()..);
        for (CsvColumn { printer, style, .. }, at) in columns.iter().zip(places) {
            style.cell(printer, row, &mut cells[at])?;
        }
        Ok(cells.join(&between))
    };
    let text = text.finish(end, &patch.added.iter().map(line).collect::<Result<Vec<_>>>()?);
    if file.options.trusts_quotes {
        return Ok(text);
    }
    // New text of several lines must not be taken for several rows.
    let mut clear = Splice::new(&text);
    let mut records = Records::new(&text, table.header.start, dialect);
    while records.read(&mut record) {
        if may_be_rows(&text, &record, dialect.delimiter) {
            *clear.replace(record.span.clone()) +=
                &fully_quoted(&text[record.span.clone()], dialect);
        }
    }
    Ok(clear.finish(text.len(), &[]))
}

pub fn json_lines(table: &JsonCells<'_>, patch: &Patch) -> Result<String> {
    let printers = patch
        .edits
        .iter()
        .map(|edit| Printer::new(&edit.new.column))
        .collect::<Result<Vec<_>>>()?;
    let object = |old: &str, row: usize| {
        let mut members: Vec<_> =
            members(old)?.into_iter().map(|(name, value)| (name, value.to_owned())).collect();
        for (edit, printer) in
            patch.edits.iter().zip(&printers).filter(|(edit, _)| edit.differs[row])
        {
            let (name, mut value) =
                (edit.at.map_or(&edit.new.name, |at| &table.names()[at]), String::new());
            printer.json(row, &mut value)?;
            match members.iter_mut().find(|member| member.0 == *name) {
                Some(member) => member.1 = value,
                None => members.push((name.clone(), value)),
            }
        }
        let member =
            |(name, value): (String, String)| format!("{}:{value}", serde_json::Value::from(name));
        Ok(format!("{{{}}}", members.into_iter().map(member).collect::<Vec<_>>().join(",")))
    };
    let mut text = Splice::new(table.text);
    for (span, row) in table.spans.iter().zip(&patch.replacing) {
        if let Some(row) = row.filter(|&row| patch.alters(row)) {
            let line = table.text[span.clone()].trim_end();
            *text.replace(span.start..span.start + line.len()) += &object(line.trim_start(), row)?;
        }
    }
    let added = patch.added.iter().map(|&row| object("{}", row)).collect::<Result<Vec<_>>>()?;
    Ok(text.finish(table.text.len(), &added))
}

/// Writes `text` in the encoding of `file`, with its byte-order mark if it has one.
pub fn write(out: &mut dyn Write, text: &str, file: &Csv) -> Result {
    let mut head = Vec::new();
    std::fs::File::open(&file.path)?.take(3).read_to_end(&mut head)?;
    let named =
        file.options.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
    let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((named.unwrap_or(UTF_8), 0));
    out.write_all(&head[..mark])?;
    // encoding_rs does not write UTF-16.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(out.write_all(&text.encode_utf16().flat_map(bytes).collect::<Vec<_>>())?);
    }
    let (bytes, _, lossy) = encoding.encode(text);
    ensure!(!lossy, Unsupported, "some of the new text cannot be written in {}", encoding.name());
    Ok(out.write_all(&bytes)?)
}
