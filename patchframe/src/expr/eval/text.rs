//! Functions of text. Positions and lengths count Unicode scalar values.

use super::{bools, both, convert, malformed, map_values};
use crate::error::{Error, Result, ensure, error};
use crate::schema::{Column, Kind, Value};
use arrow_array::builder::StringViewBuilder;
use arrow_array::{Array, BooleanArray, LargeListArray, StringViewArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::Field;
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// How much of a value a message shows.
const CHARS_SHOWN: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum TextFunc {
    Len,
    Contains,
    EndsWith(String),
    Matches(Pattern),
    /// This group of the first match.
    Extract(Pattern, usize),
    Replace(String, String),
    ReplaceMatches(Pattern, String),
    Split(String),
    ToLowercase,
    ToUppercase,
    Trim,
    TrimStart,
    TrimEnd,
    Concat,
    /// From a position, which counts from the end if negative, at most so many characters.
    Substring(i64, usize),
    ToText,
    Parse(Kind),
    TryParse(Kind),
}

impl TextFunc {
    /// Text that grows can pass the 4 GiB that a cell holds.
    #[cfg(feature = "query")]
    pub fn can_fail(&self) -> bool {
        use TextFunc::*;
        let searches = matches!(self, Contains | EndsWith(_) | Matches(_) | Extract(..));
        let cuts = matches!(self, Split(_) | Trim | TrimStart | TrimEnd | Substring(..));
        !(searches || cuts || matches!(self, Len | TryParse(_)))
    }

    pub(super) fn apply(&self, inputs: &[Column]) -> Result<Column> {
        if let (Self::ToText, [values]) = (self, inputs) {
            return convert::to_text(values);
        }
        let inputs = inputs.iter().map(Column::downcast).collect::<Result<Vec<_>>>()?;
        let inputs: &[&StringViewArray] = &inputs;
        match (self, inputs) {
            (Self::Len, &[a]) => map_values(a, |text| Ok(text.chars().count() as u64)),
            (Self::Contains, &[a, b]) => {
                Ok(bools(BooleanArray::from_binary(a, b, |text, part| text.contains(part))))
            }
            (Self::EndsWith(suffix), &[a]) => {
                Ok(bools(BooleanArray::from_unary(a, |text| text.ends_with(suffix))))
            }
            (Self::Matches(pattern), &[a]) => {
                let regex = pattern.own();
                Ok(bools(BooleanArray::from_unary(a, |text| regex.is_match(text))))
            }
            (Self::Extract(pattern, group), &[a]) => {
                let (regex, exists) = (pattern.own(), *group < pattern.0.captures_len());
                ensure!(exists, InvalidArgument, "the pattern {pattern:?} has no group {group}");
                texts(a.iter().map(|text| Some(regex.captures(text?)?.get(*group)?.as_str())), Ok)
            }
            (Self::Replace(from, to), &[a]) => texts(a, |text| Ok(text.replace(from, to))),
            (Self::ReplaceMatches(pattern, to), &[a]) => {
                let regex = pattern.own();
                texts(a, |text| Ok(regex.replace_all(text, to)))
            }
            (Self::Split(separator), &[a]) => split(a, separator),
            (Self::ToLowercase, &[a]) => texts(a, |text| Ok(text.to_lowercase())),
            (Self::ToUppercase, &[a]) => texts(a, |text| Ok(text.to_uppercase())),
            (Self::Trim, &[a]) => texts(a, |text| Ok(text.trim())),
            (Self::TrimStart, &[a]) => texts(a, |text| Ok(text.trim_start())),
            (Self::TrimEnd, &[a]) => texts(a, |text| Ok(text.trim_end())),
            (Self::Concat, &[a, b]) => texts(both(a, b), |(a, b)| Ok([a, b].concat())),
            (Self::Substring(start, len), &[a]) => {
                texts(a, |text| Ok(substring(text, *start, *len)))
            }
            (Self::Parse(kind), &[a]) => convert::parse(a, kind),
            (Self::TryParse(kind), &[a]) => convert::try_parse(a, kind),
            _ => Err(malformed(self)),
        }
    }
}

/// Like `map_values`, for text that may be borrowed.
pub fn texts<T, Text: AsRef<str>>(
    values: impl IntoIterator<Item = Option<T>>,
    mut make: impl FnMut(T) -> Result<Text>,
) -> Result<Column> {
    let values = values.into_iter();
    let mut column = StringViewBuilder::with_capacity(values.size_hint().0);
    for (row, value) in values.enumerate() {
        match value {
            Some(value) => make(value)
                .and_then(|text| Ok(column.try_append_value(text.as_ref())?))
                .map_err(|error| error.at_position(row))?,
            None => column.append_null(),
        }
    }
    Ok(Column::plain(Kind::Text, Arc::new(column.finish())))
}

pub fn quote(text: &str) -> String {
    let shown = substring(text, 0, CHARS_SHOWN);
    format!("{shown:?}{}", if shown.len() < text.len() { "…" } else { "" })
}

fn substring(text: &str, start: i64, len: usize) -> &str {
    let start = i128::from(start) + if start < 0 { text.chars().count() as i128 } else { 0 };
    let offset = |chars: i128| {
        let chars = usize::try_from(chars.max(0)).unwrap_or(usize::MAX);
        text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at)
    };
    &text[offset(start)..offset(start + len as i128)]
}

fn split(text: &StringViewArray, separator: &str) -> Result<Column> {
    ensure!(!separator.is_empty(), InvalidArgument, "text cannot be split at an empty separator");
    let parts = text.iter().flatten().flat_map(|text| text.split(separator));
    let lengths = text.iter().map(|text| text.map_or(0, |text| text.split(separator).count()));
    let lists = LargeListArray::try_new(
        Arc::new(Field::new_list_field(Kind::Text.data_type(), true)),
        OffsetBuffer::from_lengths(lengths),
        texts(parts.map(Some), Ok)?.array()?.clone(),
        text.nulls().cloned(),
    )?;
    Ok(Column::plain(Vec::<String>::kind(), Arc::new(lists)))
}

/// A regular expression, which is saved and compared as its text.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Pattern(Regex);

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self> {
        Regex::new(pattern).map(Self).map_err(|cause| match cause {
            regex::Error::CompiledTooBig(_) => error!(Limit, "{}: {cause}", quote(pattern)),
            _ => error!(InvalidArgument, "{cause}"),
        })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// A clone has scratch space of its own, which no other thread contends for.
    fn own(&self) -> Regex {
        self.0.clone()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_str().fmt(f)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().into()
    }
}

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self> {
        Self::new(&pattern)
    }
}
