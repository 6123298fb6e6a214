//! Finds the header of a file that no struct describes, by how its rows look.

use super::header::{Header, Sample};
use super::records::{Record, line_of};
use crate::error::{Error, Result, error};
use crate::tables::text::{Look, look};

/// How many rows decide what a column looks like.
const ROWS_CONSULTED: usize = 50;

struct Guess<'a> {
    sample: &'a Sample<'a>,
    /// What most of each column looks like.
    looks: Vec<Look>,
}

pub fn header(sample: &Sample<'_>) -> Result<Header> {
    let (width, _) = sample.usual_width();
    let rows: Vec<_> = sample.records.iter().filter(|record| record.len() == width).collect();
    let below_the_first = &rows[usize::from(rows.len() > 1)..];
    let usual = |at| {
        let looks = below_the_first.iter().rev().take(ROWS_CONSULTED).map(|row| look(row.text(at)));
        let looks: Vec<_> = looks.filter(|look| *look != Look::Empty).collect();
        let mostly =
            |kind: &Look| looks.iter().filter(|look| *look == kind).count() * 2 >= looks.len();
        let typed = [Look::Number, Look::Time, Look::Truth].into_iter().find(mostly);
        if looks.is_empty() { Look::Empty } else { typed.unwrap_or(Look::Text) }
    };
    let guess = Guess { sample, looks: (0..width).map(usual).collect() };
    match sample.records.iter().position(|record| !guess.is_title(record)) {
        None => Ok(sample.header(0)),
        Some(at) if guess.is_row(&sample.records[at]) => guess.above_row(at),
        Some(at) => guess.at_words(at),
    }
}

impl Guess<'_> {
    /// The record's cells in the columns that are not text: each one, its look and the column's.
    fn typed<'r>(&self, record: &'r Record) -> impl Iterator<Item = (&'r str, Look, Look)> {
        let cells = record.texts().zip(&self.looks).filter(|(_, usual)| usual.is_typed());
        cells.map(|(text, usual)| (text, look(text), *usual)).filter(|cell| cell.1 != Look::Empty)
    }

    fn is_row(&self, record: &Record) -> bool {
        let mut cells = self.typed(record).peekable();
        record.len() == self.looks.len()
            && cells.peek().is_some()
            && cells.all(|(_, own, usual)| own == usual)
    }

    /// The first column of a header often has no name.
    fn is_title(&self, record: &Record) -> bool {
        let width = self.looks.len();
        let unnamed = |&at: &usize| at >= record.len() || record.text(at).trim().is_empty();
        let lacks = (1..width).filter(unnamed).any(|at| self.looks[at] != Look::Empty);
        self.sample.is_comment(record) || (lacks && record.filled() <= width.div_ceil(2).max(2))
    }

    /// The first line above `at` that is not a comment.
    fn first_title(&self, at: usize) -> Option<usize> {
        self.sample.records[..at].iter().position(|record| !self.sample.is_comment(record))
    }

    /// The first full line is words, so it is the header.
    fn at_words(&self, at: usize) -> Result<Header> {
        let (records, width) = (&self.sample.records, self.looks.len());
        let (first, above, is_last) = (&records[at], records[..at].last(), at + 1 == records.len());
        let fits_above = above.is_some_and(|above| above.len() == width);
        let Some(title) = self.first_title(at) else {
            let all_text = !self.looks.iter().copied().any(Look::is_typed);
            return match fits_above && width > 1 && all_text && !is_last {
                true => Err(self.doubt(first, "this line or the comment above it may be the header; set `skip_lines` and `header`")),
                false => self.checked(at),
            };
        };
        // With no rows to go by, a short line straight above is the header of a faulty row.
        if is_last && !fits_above && above.is_some_and(|above| above.span.end == first.span.start) {
            return self.checked(title);
        }
        let line = line_of(self.sample.text, first.span.start);
        let note = format!("line {line} is taken as the header, and what is above it is skipped");
        Ok(Header { note: Some(note), ..self.checked(at)? })
    }

    /// The first full line is a row, so the header is a comment, has gaps or is absent.
    fn above_row(&self, at: usize) -> Result<Header> {
        let (records, width) = (&self.sample.records, self.looks.len());
        let has_titles = self.first_title(at).is_some();
        if let Some(above) = records[..at].last() {
            let names_columns =
                (above.len() == width || has_titles) && (above.filled() > 1 || width <= 2);
            match self.is_row(above) {
                true if has_titles => {
                    return Err(
                        self.doubt(above, "no header was found; set `skip_lines` and `header`")
                    );
                }
                false if names_columns => return self.checked(at - 1),
                _ => {}
            }
        }
        if counts_up(&records[at]) {
            return Err(self.doubt(
                &records[at],
                "this may be a header of numbers or a row; set `header` to true or false",
            ));
        }
        let is_words = |record: &&Record| {
            let mut cells = record.texts().zip(&self.looks);
            record.len() == width
                && cells.all(|(text, usual)| look(text) == Look::Text || *usual == Look::Empty)
        };
        if let [only] = records[at..].iter().filter(is_words).collect::<Vec<_>>()[..] {
            return Err(self.doubt(
                only,
                "this may be the header, with rows above it; move it to the top or, if it is a row, set `header` to false",
            ));
        }
        // Rows may begin with `#` too, as colours do.
        let at = records[..at].iter().position(|record| self.is_row(record)).unwrap_or(at);
        let line = line_of(self.sample.text, records[at].span.start);
        let note = format!(
            "line {line} is taken as the first row, and the columns are numbered; if it is the header, set `header`"
        );
        let mut header = Header { note: Some(note), ..self.sample.headerless(at) };
        if self.looks[width - 1] == Look::Empty {
            header.names[width - 1].clear();
        }
        Ok(header)
    }

    /// Refuses a header that may be a row with a faulty cell.
    fn checked(&self, at: usize) -> Result<Header> {
        let record = &self.sample.records[at];
        let measures = |(text, own, usual): (&str, _, _)| {
            own == usual && own == Look::Number && text.contains(['.', ','])
        };
        match record.len() == self.looks.len() && self.typed(record).any(measures) {
            true => Err(self.doubt(
                record,
                "this may be the header or a row with a faulty cell; set `header` to true or false",
            )),
            false => Ok(self.sample.header(at)),
        }
    }

    fn doubt(&self, record: &Record, message: &str) -> Error {
        error!(Format, "{message}").at_line(line_of(self.sample.text, record.span.start))
    }
}

/// Whether its numbers go up by one, as years and column numbers do.
fn counts_up(record: &Record) -> bool {
    let numbers = record.texts().filter(|text| look(text) == Look::Number);
    let numbers: Option<Vec<i32>> = numbers.map(|text| text.trim().parse().ok()).collect();
    numbers.is_some_and(|n| {
        n.len() > 1 && n.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
    })
}
