//! Labels as class numbers.

use super::compare::positions;
use super::flattened_items;
use crate::error::{Result, error};
use crate::schema::{Column, Value};

pub fn class_in(column: &Column, labels: &Column) -> Result<Column> {
    let Some((items, rows)) = flattened_items(column)? else {
        return Column::of(classes(column, labels, |at| at)?);
    };
    let mut lists: Vec<_> =
        (0..column.len()).map(|row| (!column.is_null(row)).then(Vec::new)).collect();
    let row = |at| rows.value(at) as usize;
    for (at, class) in classes(&items, labels, row)?.into_iter().enumerate() {
        lists[row(at)].get_or_insert_default().extend(class);
    }
    Vec::<i64>::collect(lists.into_iter())
}

fn classes(
    items: &Column,
    labels: &Column,
    row: impl Fn(usize) -> usize,
) -> Result<Vec<Option<i64>>> {
    let classes = positions(items, labels)?;
    match (0..items.len()).find(|&at| classes[at].is_none() && !items.is_null(at)) {
        Some(at) => {
            let label = items.quoted(at);
            let unknown = error!(InvalidArgument, "the label {label} is not in the vocabulary");
            Err(unknown.at_position(row(at)))
        }
        None => Ok(classes),
    }
}
