//! JSON Lines: one object a line.

use super::csv::{line_of, next_line};
use super::flat::Flat;
use super::names::Want;
use super::table::Cells;
use super::text::{self, Parser, Printer};
use crate::array::DType;
use crate::error::{Error, Result, ensure, error};
use crate::limits;
use crate::schema::{Column, Kind};
use arrow_array::StringViewArray;
use arrow_array::builder::{ArrayBuilder, StringViewBuilder};
use hashbrown::HashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::io::Write;
use std::ops::Range;

/// How many cells a byte of the file may stand for. Every key is a cell of every row.
const CELLS_PER_BYTE: usize = 16;

/// What Python writes for the floats that JSON lacks.
const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// The members of the object in `line`, in order, with their values as they are written.
pub fn members(line: &str) -> Result<Vec<(String, &str)>> {
    let parse = |json: &str| {
        let Members(members) = serde_json::from_str(json)?;
        let in_line = |(name, value): (String, &RawValue)| {
            let start = value.get().as_ptr().addr() - json.as_ptr().addr();
            (name, &line[start..start + value.get().len()])
        };
        Ok(members.into_iter().map(in_line).collect())
    };
    parse(line).or_else(|_| parse(&as_json(line))).map_err(|cause| malformed(line, &cause))
}

/// `line` with an empty list of the same length in place of each word of [`NOT_FINITE`].
fn as_json(line: &str) -> String {
    let (mut json, mut in_string, mut escaped) = (line.to_owned(), false, false);
    for (at, character) in line.char_indices() {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        if !in_string && let Some(word) = NOT_FINITE.iter().find(|it| json[at..].starts_with(**it))
        {
            json.replace_range(at..at + word.len(), &format!("[{}]", " ".repeat(word.len() - 2)));
        }
    }
    json
}

struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("one object on each line")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some(member) = object.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

pub struct JsonCells<'a> {
    pub text: &'a str,
    names: Vec<String>,
    /// Each row's place in the text, line end included.
    pub spans: Vec<Range<usize>>,
    /// The JSON of each cell.
    columns: Vec<StringViewArray>,
    parser: Parser,
}

impl<'a> JsonCells<'a> {
    /// A file with no rows has no keys either, so it is taken to have those in `wants`.
    pub fn new(text: &'a str, wants: Option<&[Want]>, parser: Parser) -> Result<Self> {
        let (mut names, mut spans) = (Vec::new(), Vec::new());
        let (mut positions, mut columns) = (HashMap::new(), Vec::<StringViewBuilder>::new());
        let mut add = |line: &str, row: usize| {
            for (name, value) in members(line)? {
                let at = *positions.entry(name.clone()).or_insert(columns.len());
                if at == columns.len() {
                    columns.push(StringViewBuilder::with_capacity(0));
                    names.push(if name.is_empty() {
                        super::names::numbered(at)
                    } else {
                        name.clone()
                    });
                }
                let room = (text.len() * CELLS_PER_BYTE).max(1 << 20);
                ensure!(
                    columns.len() <= limits::COLUMNS && columns.len() * row <= room,
                    Limit,
                    "the lines share too few keys to be a table"
                );
                let column = &mut columns[at];
                ensure!(column.len() <= row, Format, "the key {} repeats", text::quote(&name));
                column.extend(std::iter::repeat_n(None::<&str>, row - column.len()));
                column.try_append_value(value)?;
            }
            Ok(())
        };
        let mut start = 0;
        while start < text.len() {
            let end = next_line(text, start);
            let line = text[start..end].trim();
            if !line.is_empty() {
                add(line, spans.len())
                    .map_err(|error: Error| error.at_line(line_of(text, start)))?;
                spans.push(start..end);
            }
            start = end;
        }
        if spans.is_empty() {
            names.extend(wants.into_iter().flatten().map(|want| want.names[0].clone()));
            columns.resize_with(names.len(), StringViewBuilder::new);
        }
        let finish = |column: &mut StringViewBuilder| {
            column.extend(std::iter::repeat_n(None::<&str>, spans.len() - column.len()));
            column.finish()
        };
        let columns = columns.iter_mut().map(finish).collect();
        Ok(Self { text, names, spans, columns, parser: parser.with_decimal_point() })
    }

    /// Reads JSON values as the type that they all have, and anything else as text.
    fn infer_values(&self, json: &StringViewArray, depth: usize) -> Result<Column> {
        ensure!(
            depth <= limits::LIST_DEPTH,
            Limit,
            "lists are nested more than {} deep",
            limits::LIST_DEPTH
        );
        let mut values =
            json.iter().flatten().filter(|it| !["null", "NaN"].contains(it)).peekable();
        let is_bare = |value: &str| {
            !value.starts_with(['"', '[', '{'])
                || ["\"NaN\"", "\"inf\"", "\"-inf\""].contains(&value)
        };
        if values.peek().is_some() && values.clone().all(|value| value.starts_with('[')) {
            let cells = unquoted(json, false)?;
            return text::lists::parse_json(&cells, |items| self.infer_values(items, depth + 1));
        }
        let is_truth = |value: &str| ["true", "false"].contains(&value);
        if values.clone().all(is_bare) {
            let cells = unquoted(json, !values.clone().any(is_truth))?;
            // With no digit among them, these words would pass for text.
            let has_word = json.iter().flatten().any(|value| NOT_FINITE.contains(&value));
            return match has_word
                && values.all(|it| it.starts_with('"') || NOT_FINITE.contains(&it))
            {
                true => self.parser.parse(&cells, &Kind::Number(DType::F64)),
                false => Ok(self.parser.infer(&cells)?.0),
            };
        }
        let cells = unquoted(json, false)?;
        // JSON has no dates, so those are strings.
        let times = values.all(|value| {
            value.starts_with('"') && text::look(value.trim_matches('"')) == text::Look::Time
        });
        let inferred = times.then(|| self.parser.infer(&cells).ok()).flatten();
        inferred.map_or_else(|| self.parser.parse(&cells, &Kind::Text), |inferred| Ok(inferred.0))
    }
}

/// The parser saw one line only, so its own line number would mislead.
fn malformed(line: &str, cause: &serde_json::Error) -> Error {
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0);
    let rest = &line[line.floor_char_boundary(cause.column().saturating_sub(1))..];
    error!(Format, "not JSON Lines at {}: {message}", text::quote(rest))
}

/// Strings lose their quotes, `null` is null, and the rest stays JSON. Among values that are not
/// numbers, a bare `NaN` is how pandas says null.
pub fn unquoted(json: &StringViewArray, are_numbers: bool) -> Result<StringViewArray> {
    let mut cells = StringViewBuilder::with_capacity(arrow_array::Array::len(json));
    for (row, value) in json.iter().enumerate() {
        match value.filter(|value| *value != "null" && (are_numbers || *value != "NaN")) {
            Some(value) if value.starts_with('"') => {
                let text = serde_json::from_str::<String>(value);
                cells.append_value(
                    text.map_err(|_| error!(Format, "{value} is not valid text").at_position(row))?,
                );
            }
            value => cells.append_option(value),
        }
    }
    Ok(cells.finish())
}

impl Cells for JsonCells<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn rows(&self) -> usize {
        self.spans.len()
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        self.parser.parse(&unquoted(&self.columns[at], matches!(kind, Kind::Number(_)))?, kind)
    }

    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        Ok((self.infer_values(&self.columns[at], 0)?, None))
    }

    fn line(&self, row: usize) -> Option<u64> {
        Some(line_of(self.text, self.spans[row].start))
    }
}

pub fn write(out: &mut dyn Write, columns: &[Flat], rows: usize) -> Result {
    let printers =
        columns.iter().map(|flat| Printer::new(&flat.column)).collect::<Result<Vec<_>>>()?;
    let mut line = String::new();
    for row in 0..rows {
        line.replace_range(.., "{");
        for (at, (flat, printer)) in columns.iter().zip(&printers).enumerate() {
            line.push_str(if at > 0 { "," } else { "" });
            Printer::json_string(&flat.name, &mut line);
            line.push(':');
            printer
                .json(row, &mut line)
                .map_err(|error| error.at_position(row).in_field(&flat.name))?;
        }
        line.push_str("}\n");
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}
