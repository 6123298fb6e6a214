//! Splits text into records, and keeps what the parser forgets: each cell's place and quoting.

use super::mark::unmarked;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use std::ops::Range;

/// How the records of one file are written.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether spaces after a delimiter are layout rather than text.
    pub padded: bool,
    pub quotes: bool,
    /// Whether a `'` before a formula is a mark rather than text.
    pub marks: bool,
    pub comment: Option<u8>,
}

#[derive(Clone)]
pub struct Cell {
    value: Range<usize>,
    /// Its place in the file, quotes included.
    pub raw: Range<usize>,
    pub quoted: bool,
}

/// One row. A blank line is a record of one empty cell.
#[derive(Clone, Default)]
pub struct Record {
    /// Its place in the file, line end included.
    pub span: Range<usize>,
    pub cells: Vec<Cell>,
    /// The first cell whose quotes do not close at its end.
    pub misquoted: Option<usize>,
    values: String,
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn text(&self, at: usize) -> &str {
        &self.values[self.cells[at].value.clone()]
    }

    /// `None` for an empty cell, which `""` is not.
    pub fn value(&self, at: usize) -> Option<&str> {
        Some(self.text(at)).filter(|text| self.cells[at].quoted || !text.is_empty())
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|at| self.text(at))
    }

    /// How many cells hold more than spaces.
    pub fn filled(&self) -> usize {
        self.texts().filter(|text| !text.trim().is_empty()).count()
    }

    pub fn is_blank(&self) -> bool {
        (0..self.len()).all(|at| !self.cells[at].quoted && self.text(at).trim().is_empty())
    }
}

pub struct Records<'a> {
    text: &'a str,
    at: usize,
    dialect: Dialect,
    parser: Reader,
    /// Room for a piece of a cell, and the pieces so far.
    piece: [u8; 512],
    cell: Vec<u8>,
}

impl<'a> Records<'a> {
    /// The records from the byte `at` on.
    pub fn new(text: &'a str, at: usize, dialect: Dialect) -> Self {
        let parser =
            ReaderBuilder::new().delimiter(dialect.delimiter).quoting(dialect.quotes).build();
        Self { text, at, dialect, parser, piece: [0; _], cell: Vec::new() }
    }

    /// Fills `record`, or gives `false` at the end.
    pub fn read(&mut self, record: &mut Record) -> bool {
        while self.peek().is_some() && self.peek() == self.dialect.comment {
            self.at = next_line(self.text, self.at);
        }
        let (Some(first), start) = (self.peek(), self.at) else { return false };
        record.cells.clear();
        record.values.clear();
        record.misquoted = None;
        if matches!(first, b'\r' | b'\n') {
            record.cells.push(Cell { value: 0..0, raw: start..start, quoted: false });
            self.at = next_line(self.text, start);
        } else {
            while self.read_cell(record) {}
            self.at +=
                usize::from(self.text[..self.at].ends_with('\r') && self.peek() == Some(b'\n'));
        }
        record.span = start..self.at;
        true
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Whether the record goes on after this cell.
    fn read_cell(&mut self, record: &mut Record) -> bool {
        while self.dialect.padded && !record.cells.is_empty() && self.peek() == Some(b' ') {
            self.at += 1;
        }
        let (start, quoted) = (self.at, self.dialect.quotes && self.peek() == Some(b'"'));
        self.cell.clear();
        let (last, end) = loop {
            let rest = &self.text.as_bytes()[self.at..];
            let (result, read, written) = self.parser.read_field(rest, &mut self.piece);
            self.cell.extend_from_slice(&self.piece[..written]);
            self.at += read;
            match result {
                ReadFieldResult::Field { record_end } => break (record_end, self.at - read.min(1)),
                ReadFieldResult::End => break (true, self.at),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        };
        let raw = &self.text[start..end];
        let value = String::from_utf8_lossy(&self.cell);
        // The parser forgives an open quote, and keeps whatever follows a closing one.
        let spaces = if quoted { raw.len() - raw.trim_end_matches(' ').len() } else { 0 };
        let value = &value[..value.len() - spaces];
        if quoted {
            let written = value.len() + value.matches('"').count() + 2;
            if raw.len() - spaces != written || !raw[..written].ends_with('"') {
                record.misquoted = record.misquoted.or(Some(record.len()));
            }
        }
        let from = record.values.len();
        record.values.push_str(if self.dialect.marks { unmarked(value) } else { value });
        record.cells.push(Cell { value: from..record.values.len(), raw: start..end, quoted });
        !last
    }
}

impl Iterator for Records<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let mut record = Record::default();
        self.read(&mut record).then_some(record)
    }
}

/// Where the line after the one that holds the byte `at` begins.
pub fn next_line(text: &str, at: usize) -> usize {
    let Some(end) = text[at..].find(['\r', '\n']).map(|length| at + length) else {
        return text.len();
    };
    end + if text[end..].starts_with("\r\n") { 2 } else { 1 }
}

/// The line that holds the byte `at`, counted from 1.
pub fn line_of(text: &str, at: usize) -> u64 {
    let before = &text[..at];
    (before.matches(['\r', '\n']).count() - before.matches("\r\n").count()) as u64 + 1
}
