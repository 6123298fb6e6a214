//! CSV and TSV, as people and spreadsheets save them.

mod guess;
mod header;
mod mark;
mod read;
mod records;
pub(crate) mod several;
mod stray_quotes;
mod titles;
mod write;

pub(crate) use read::{CsvCells, check_header, decode};
pub(crate) use records::{Record, Records, line_of, next_line};
pub(crate) use stray_quotes::{fully_quoted, may_be_rows};
pub(crate) use write::{Style, write};

use super::text::Spelling;
use crate::error::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A delimited text file, and how to read or write it. Any path converts into one.
///
/// With no options, the header is the first line that holds the struct's columns under a comma, a
/// tab, a semicolon or a bar. What a file leaves ambiguous is an error that names the option to set.
///
/// ```
/// use patchframe::prelude::*;
/// use patchframe::store::Csv;
///
/// #[derive(Schema)]
/// struct Event { start: f64, stop: f64, sound: String }
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("events.txt");
/// std::fs::write(&path, "0,5\t2,25\tdoor\n")?;
///
/// let events = Event::read_csv(Csv::new(&path).header(false))?;
/// assert_eq!(events.row(0)?.stop, 2.25);
/// # Ok::<(), patchframe::Error>(())
/// ```
///
#[doc = include_str!("README.md")]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Csv {
    pub(crate) path: PathBuf,
    pub(crate) options: Options,
    pub(crate) spelling: Spelling,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    pub delimiter: Option<u8>,
    pub comment: Option<u8>,
    pub header: Option<bool>,
    pub skip_lines: usize,
    pub unit_rows: Option<usize>,
    pub footer_rows: Option<usize>,
    pub no_quotes: bool,
    /// Whether the user has said that quotes are special.
    pub trusts_quotes: bool,
    pub encoding: Option<String>,
    pub raw_text: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_column: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
}

impl Options {
    fn dialect(&self, delimiter: u8) -> records::Dialect {
        let (quotes, marks) = (!self.no_quotes, !self.raw_text);
        records::Dialect { delimiter, padded: false, quotes, marks, comment: self.comment }
    }

    fn check(&self) -> Result {
        for byte in [self.delimiter, self.comment].into_iter().flatten() {
            let fit = byte.is_ascii() && !b"\"\r\n".contains(&byte);
            ensure!(
                fit,
                InvalidArgument,
                "{:?} cannot part cells or start comments",
                char::from(byte)
            );
        }
        Ok(())
    }
}

impl Csv {
    /// The file at `path`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = crate::util::url::redacted(path.as_ref()).into_owned();
        Self { path, options: Options::default(), spelling: Spelling::default() }
    }

    /// The ASCII character between cells. Files are written with a comma, or a tab if named `.tsv`.
    pub fn delimiter(mut self, byte: u8) -> Self {
        self.options.delimiter = Some(byte);
        self
    }

    /// Skips every line that starts with this ASCII character.
    pub fn comment(mut self, byte: u8) -> Self {
        self.options.comment = Some(byte);
        self
    }

    /// Whether the first line is a header. If not, the columns are the struct's fields in order,
    /// or with no struct `column_1`, `column_2` and so on.
    pub fn header(mut self, present: bool) -> Self {
        self.options.header = Some(present);
        self
    }

    /// Ignores this many lines at the top.
    pub fn skip_lines(mut self, lines: usize) -> Self {
        self.options.skip_lines = lines;
        self
    }

    /// Ignores this many rows below the header. Unless it is set, a row of units there is an error.
    pub fn unit_rows(mut self, rows: usize) -> Self {
        self.options.unit_rows = Some(rows);
        self
    }

    /// Ignores this many rows at the bottom. Unless it is set, a row of totals there is an error.
    pub fn footer_rows(mut self, rows: usize) -> Self {
        self.options.footer_rows = Some(rows);
        self
    }

    /// With `false`, a quote is plain text, and no cell is written in quotes. Unless it is set, a
    /// quoted cell whose lines may as well be rows is an error.
    pub fn quotes(mut self, special: bool) -> Self {
        (self.options.no_quotes, self.options.trusts_quotes) = (!special, special);
        self
    }

    /// The encoding of a file with no byte-order mark, such as `windows-1252`. The default is UTF-8.
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.options.encoding = Some(label.into());
        self
    }

    /// Whether `1,500` is one and a half. Otherwise each column must settle that itself.
    pub fn decimal_comma(mut self, comma: bool) -> Self {
        self.spelling.decimal_comma = Some(comma);
        self
    }

    /// Whether `03/04/2024` is in April. Otherwise each column must settle that itself.
    pub fn day_first(mut self, day_first: bool) -> Self {
        self.spelling.day_first = Some(day_first);
        self
    }

    /// The zone of times that give none: `UTC`, an offset such as `+01:00` or, with the cargo
    /// feature `time-zones`, a name such as `Europe/Oslo`.
    pub fn zone(mut self, zone: impl Into<String>) -> Self {
        self.spelling.zone = Some(zone.into());
        self
    }

    /// Adds a column of this name that says which file each row is from, as `discover` names files:
    /// by the path below the folder or the glob's first wildcard, without its suffix.
    pub fn file_column(mut self, name: impl Into<String>) -> Self {
        self.options.file_column = Some(name.into());
        self
    }

    /// Writes and reads text exactly. By default, text that a spreadsheet would run as a formula
    /// is written with a leading `'`, which reading takes off again.
    pub fn raw_text(mut self, raw: bool) -> Self {
        self.options.raw_text = raw;
        self
    }
}

impl<P: AsRef<Path>> From<P> for Csv {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}
