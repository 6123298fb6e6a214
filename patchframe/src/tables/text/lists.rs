//! Lists in one cell: `[1, 2]`, `["a", "b"]`, `['a', 'b']` or plain `a,b`.

use super::{filled, refuse};
use crate::error::{Result, error};
use crate::schema::{Column, Kind};
use arrow_array::builder::StringViewBuilder;
use arrow_array::{LargeListArray, StringViewArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use std::borrow::Cow;
use std::sync::Arc;

type Items<'a> = Vec<Option<Cow<'a, str>>>;

/// Splits every cell, and has `read` turn the items of all into one column.
pub fn parse(
    cells: &StringViewArray,
    nullable: bool,
    read: impl FnOnce(&StringViewArray) -> Result<Column>,
) -> Result<Column> {
    let (offsets, validity, items) = split_all(cells, split)?;
    Column::lists(offsets, validity, read(&items), nullable)
}

/// Like [`parse`], for JSON arrays. `read` is given each item's JSON.
pub fn parse_json(
    cells: &StringViewArray,
    read: impl FnOnce(&StringViewArray) -> Result<Column>,
) -> Result<Column> {
    let (offsets, validity, items) = split_all(cells, |text| {
        Some(items_of(text)?.into_iter().map(|item| Some(item.into())).collect())
    })?;
    let items = read(&items);
    let nullable = items.as_ref().is_ok_and(|items| items.validity().is_some());
    Column::lists(offsets, validity, items, nullable)
}

fn split_all(
    cells: &StringViewArray,
    split: fn(&str) -> Option<Items<'_>>,
) -> Result<(OffsetBuffer<i64>, Option<NullBuffer>, StringViewArray)> {
    let (mut items, mut lengths) = (StringViewBuilder::new(), Vec::new());
    for (row, cell) in cells.iter().enumerate() {
        let list = filled(cell).map_or(Ok(Vec::new()), |text| {
            let kind = || Kind::List { item: Box::new(Kind::Any), nullable: true };
            split(text).ok_or_else(|| refuse(&kind(), text, None).at_position(row))
        })?;
        lengths.push(list.len());
        items.extend(list);
    }
    let validity = cells.iter().map(|cell| filled(cell).is_some()).collect();
    Ok((OffsetBuffer::from_lengths(lengths), Some(validity), items.finish()))
}

impl Column {
    /// Lists of `items`. An error at an item is placed at its list.
    pub(crate) fn lists(
        offsets: OffsetBuffer<i64>,
        validity: Option<NullBuffer>,
        items: Result<Self>,
        nullable: bool,
    ) -> Result<Self> {
        let row_of = |item: usize| offsets.partition_point(|&start| start <= item as i64) - 1;
        let items = items.map_err(|error| match error.position() {
            Some(item) => error.at_position(row_of(item)),
            None => error,
        })?;
        if let Some(present) = items.validity().filter(|_| !nullable) {
            let holes = (0..present.len()).filter(|&item| present.is_null(item));
            let mut rows = holes.map(row_of);
            if let Some(row) = rows.find(|&row| validity.as_ref().is_none_or(|v| v.is_valid(row))) {
                return Err(error!(Null, "the list has an empty item").at_position(row));
            }
        }
        let field = Arc::new(Field::new_list_field(items.kind.data_type(), true));
        let array = LargeListArray::try_new(field, offsets, items.array()?.clone(), validity)?;
        Ok(Self::plain(Kind::List { item: Box::new(items.kind), nullable }, Arc::new(array)))
    }
}

fn split(text: &str) -> Option<Items<'_>> {
    match text.starts_with('[') {
        true => items_of(text)?.into_iter().map(unquote).collect(),
        false => Some(text.split(',').map(|item| Some(item.trim().into())).collect()),
    }
}

/// The parts of `[…]`, between the commas that are outside quotes and further brackets.
fn items_of(list: &str) -> Option<Vec<&str>> {
    let inside = list.strip_prefix('[')?.strip_suffix(']')?;
    if inside.trim().is_empty() {
        return Some(Vec::new());
    }
    let (mut items, mut start) = (Vec::new(), 0);
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    for (at, byte) in inside.bytes().enumerate() {
        match (quote, byte) {
            _ if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'[' | b'{') => depth += 1,
            (None, b']' | b'}') => depth = depth.checked_sub(1)?,
            (None, b',') if depth == 0 => {
                items.push(inside[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(inside[start..].trim());
    (depth == 0 && quote.is_none()).then_some(items)
}

/// `None` if the item is malformed, and `Some(None)` if it is null.
fn unquote(item: &str) -> Option<Option<Cow<'_, str>>> {
    let json =
        |quoted: &str| serde_json::from_str::<String>(quoted).ok().map(|text| Some(text.into()));
    match item.strip_prefix('\'') {
        Some(rest) => {
            let inside = rest.strip_suffix('\'')?.replace("\\'", "'").replace('"', "\\\"");
            json(&format!("\"{inside}\""))
        }
        None if item.starts_with('"') => json(item),
        None => Some((!matches!(item, "null" | "None")).then_some(item.into())),
    }
}
