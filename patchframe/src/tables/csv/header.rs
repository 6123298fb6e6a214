//! Finds the delimiter and the header, by a struct's columns if there is one.

use super::Options;
use super::records::{Cell, Dialect, Record, Records, next_line};
use crate::error::{Result, ensure};
use crate::limits;
use crate::tables::names::{self, Want};
use crate::tables::text::{Look, look};
use hashbrown::HashMap;
use std::cmp::Reverse;
use std::ops::Range;

/// A later one wins a tie, since commas are also found in text and in numbers.
const DELIMITERS: [u8; 4] = *b",|;\t";

/// Where a file's rows begin, and what its columns are called.
pub struct Header {
    pub dialect: Dialect,
    /// Empty for a column that the header leaves unnamed.
    pub names: Vec<String>,
    /// Where the header line begins, and where the rows do.
    pub start: usize,
    pub body: usize,
    /// The lines that were passed over in search of a struct's columns.
    pub above: Vec<Record>,
    /// Whether the file has a header line.
    pub is_written: bool,
    /// What was assumed, if the user should know.
    pub note: Option<String>,
}

/// The first records under one delimiter, without the blank ones.
pub struct Sample<'a> {
    pub text: &'a str,
    dialect: Dialect,
    pub records: Vec<Record>,
}

pub fn find(text: &str, options: &Options, wants: Option<&[Want]>) -> Result<Header> {
    let start = (0..options.skip_lines.min(text.len())).fold(0, |at, _| next_line(text, at));
    let delimiters = options.delimiter.map_or(DELIMITERS.into(), |only| vec![only]);
    let sample = |delimiter| {
        let dialect = Dialect { padded: true, ..options.dialect(delimiter) };
        // Empty text in quotes can be a row, though not a header.
        let records = Records::new(text, start, dialect).filter(|record| match options.header {
            Some(false) => !record.is_blank(),
            _ => record.filled() > 0,
        });
        Sample { text, dialect, records: records.take(limits::HEADER_LINES).collect() }
    };
    let samples: Vec<_> = delimiters.into_iter().map(sample).collect();
    ensure!(!samples[0].records.is_empty(), Format, "the file is empty");
    let likeliest = samples.iter().map(|sample| (sample, sample.usual_width()));
    let likeliest = likeliest
        .filter(|(_, (width, _))| *width > 1)
        .max_by_key(|(sample, (_, count))| (sample.is_regular(), *count));
    let sample = likeliest.map_or(&samples[0], |likeliest| likeliest.0);

    let Some(wants) = wants else {
        return match options.header {
            Some(true) => Ok(sample.header(0)),
            Some(false) => Ok(sample.headerless(0)),
            None => super::guess::header(sample),
        };
    };
    if options.header == Some(false) {
        return sample.by_position(wants);
    }
    let searched = if options.header == Some(true) { 1 } else { usize::MAX };
    match best_match(&samples, wants, searched) {
        Some(header) => Ok(header),
        // The columns are numbered ones, or else an error will list the headers that are there.
        None if options.header.is_none() => {
            Ok(super::guess::header(sample).unwrap_or_else(|_| sample.header(0)))
        }
        None => Ok(sample.header(0)),
    }
}

/// The first line that holds the most of the struct's columns, if any holds one.
fn best_match(samples: &[Sample<'_>], wants: &[Want], searched: usize) -> Option<Header> {
    let is_all_optional = wants.iter().all(|want| !want.required);
    let counts = |want: &Want| want.required || is_all_optional;
    let needed = wants.iter().filter(|want| counts(want)).count();
    let mut best = None;
    for (order, sample) in samples.iter().enumerate() {
        for (at, record) in sample.records.iter().enumerate().take(searched) {
            let found = names::candidates(&names_in(record, wants), wants);
            let held =
                wants.iter().zip(found).filter(|(w, found)| counts(w) && !found.is_empty()).count();
            best = best
                .max(Some((held, Reverse((record.span.start, order, at)))).filter(|_| held > 0));
            if held == needed {
                break;
            }
        }
    }
    let (_, Reverse((_, order, at))) = best?;
    let names = names_in(&samples[order].records[at], wants);
    Some(Header {
        names,
        above: samples[order].records[..at].to_vec(),
        ..samples[order].header(at)
    })
}

/// A header may be written as a comment, unless a field has that very name or quotes show it.
fn names_in(record: &Record, wants: &[Want]) -> Vec<String> {
    let mut names: Vec<_> = record.texts().map(|text| text.trim().to_owned()).collect();
    let bare = names[0].trim_start_matches('#').trim_start();
    let is_name = match wants {
        [] => record.cells[0].quoted,
        _ => wants.iter().any(|want| want.names[0] == names[0]),
    };
    if !bare.is_empty() && !is_name {
        names[0] = bare.to_owned();
    }
    names
}

/// Whether a line begins as only a comment does. Colours and tags begin with `#` too.
pub fn is_remark(line: &str) -> bool {
    line.starts_with("# ") || line.starts_with("##")
}

impl Sample<'_> {
    pub fn is_comment(&self, record: &Record) -> bool {
        self.text[record.span.start..].starts_with('#')
    }

    /// The commonest number of cells, and how many records have it.
    pub fn usual_width(&self) -> (usize, usize) {
        let comments = self.records.iter().take_while(|record| self.is_comment(record)).count();
        let mut counts = HashMap::new();
        // The last comment may be the header.
        for record in &self.records[comments.saturating_sub(1)..] {
            *counts.entry(record.len()).or_insert(0) += 1;
        }
        counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or((1, 0))
    }

    /// Whether its records are of one width, with quotes around whole cells only. Another delimiter
    /// may find more records, in the lines of those cells.
    fn is_regular(&self) -> bool {
        self.records.iter().all(|record| {
            let is_stray = |cell: &Cell| !cell.quoted && self.text[cell.raw.clone()].ends_with('"');
            record.len() == self.records[0].len()
                && record.misquoted.is_none()
                && !(self.dialect.quotes && record.cells.iter().any(is_stray))
        })
    }

    fn dialect_of(&self, record: &Record) -> Dialect {
        let spaced = |cell: &Cell| self.text[..cell.raw.start].ends_with(' ');
        Dialect { padded: record.len() > 1 && record.cells[1..].iter().all(spaced), ..self.dialect }
    }

    pub fn header(&self, at: usize) -> Header {
        let record = &self.records[at];
        let (dialect, names) = (self.dialect_of(record), names_in(record, &[]));
        let Range { start, end: body } = record.span;
        Header { dialect, names, start, body, above: Vec::new(), is_written: true, note: None }
    }

    pub fn headerless(&self, at: usize) -> Header {
        let record = &self.records[at];
        let names = (0..record.len()).map(names::numbered).collect();
        Header {
            dialect: self.dialect_of(record),
            names,
            start: record.span.start,
            body: record.span.start,
            above: Vec::new(),
            is_written: false,
            note: None,
        }
    }

    /// With no header, the columns are the struct's in order, unless it names them by number.
    fn by_position(&self, wants: &[Want]) -> Result<Header> {
        let first = self.records.iter().position(|record| !self.is_comment(record));
        let (comments, rest) = self.records.split_at(first.unwrap_or(0));
        let is_row = |record: &&Record| {
            let is_alike = |(own, below)| look(own) != Look::Text || !look(below).is_typed();
            record.len() == rest[0].len()
                && !is_remark(&self.text[record.span.clone()])
                && record.texts().zip(rest[0].texts()).all(is_alike)
                && !names::find(&names_in(record, wants), wants).1.is_empty()
        };
        let header =
            self.headerless(comments.len() - comments.iter().rev().take_while(is_row).count());
        let (found, faults) = names::find(&header.names, wants);
        if faults.is_empty() && found.iter().any(Option::is_some) {
            return Ok(header);
        }
        let named = |with_defaults: bool| -> Vec<_> {
            let has_default = |want: &Want| want.field.as_ref().is_some_and(|it| it.has_default());
            let there = wants.iter().filter(|it| it.required || (with_defaults && has_default(it)));
            there.map(|want| want.names[0].clone()).collect()
        };
        let names = named(named(false).len() != header.names.len());
        let (wanted, found) = (names.len(), header.names.len());
        ensure!(
            wanted == found,
            SchemaMismatch,
            "the file has {found} columns and no header, but the struct has {wanted}"
        );
        Ok(Header { names, ..header })
    }
}
