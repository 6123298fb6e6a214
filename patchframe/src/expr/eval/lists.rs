//! Functions of lists. Null items are skipped, as an aggregate skips null rows.

use super::aggregate::reduce;
use super::text::texts;
use super::{bools, both, holds, malformed, map_values};
use crate::error::{Result, ensure};
use crate::expr::{Aggregate, Comparison};
use crate::limits;
use crate::schema::{Column, Kind};
use arrow_array::{Array, BooleanArray, Int64Array, LargeListArray, StringViewArray, UInt32Array};
use arrow_buffer::NullBuffer;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ListFunc {
    Len,
    Get,
    Contains,
    Join(String),
    Reduce(Aggregate),
}

impl ListFunc {
    pub(super) fn apply(&self, inputs: &[Column]) -> Result<Column> {
        let (lists, others) = inputs.split_first().ok_or_else(|| malformed(self))?;
        let Kind::List { item, .. } = &lists.kind else { return lists.mismatch("lists") };
        let lists = lists.downcast::<LargeListArray>()?;
        let items = items(lists, item)?;
        match (self, others) {
            (Self::Len, []) => map_values(ranges(lists), |range| Ok(range.len() as u64)),
            (Self::Get, [positions]) => {
                let item = |(range, at): (Range<u32>, i64)| {
                    let at = at.checked_add(if at < 0 { range.end } else { range.start }.into())?;
                    u32::try_from(at).ok().filter(|at| range.contains(at))
                };
                let wanted = both(ranges(lists), positions.downcast::<Int64Array>()?);
                items.take(&wanted.map(|wanted| item(wanted?)).collect())
            }
            (Self::Contains, [wanted]) => {
                let (items, rows) = flattened(lists, &items)?;
                let mut found = vec![false; lists.len()];
                for at in holds(Comparison::Eq, &items, &wanted.take(&rows)?)?.set_indices() {
                    found[rows.value(at) as usize] = true;
                }
                let present = NullBuffer::union(lists.nulls(), wanted.validity().as_ref());
                Ok(bools(BooleanArray::new(found.into(), present)))
            }
            (Self::Join(separator), []) => {
                let items = items.downcast::<StringViewArray>()?;
                let part = |at: u32| items.is_valid(at as usize).then(|| items.value(at as usize));
                texts(ranges(lists), |range| {
                    Ok(range.filter_map(part).collect::<Vec<_>>().join(separator))
                })
            }
            (Self::Reduce(which), []) => {
                let (items, rows) = flattened(lists, &items)?;
                reduce(*which, Some(&items), rows.values(), lists.len())
            }
            _ => Err(malformed(self)),
        }
    }
}

/// Where each list's items stand.
fn ranges(lists: &LargeListArray) -> impl Iterator<Item = Option<Range<u32>>> {
    let ends = lists.value_offsets().windows(2).enumerate();
    ends.map(|(row, ends)| lists.is_valid(row).then(|| ends[0] as u32..ends[1] as u32))
}

/// The items that are in a list, and the row of each.
fn flattened(lists: &LargeListArray, items: &Column) -> Result<(Column, UInt32Array)> {
    let members = ranges(lists)
        .zip(0_u32..)
        .flat_map(|(range, row)| range.into_iter().flatten().map(move |item| (item, row)));
    let (positions, rows): (Vec<_>, Vec<_>) = members.unzip();
    Ok((items.take(&positions.into())?, rows.into()))
}

/// The items of a column of lists, and the row of each. `None` for any other column.
pub fn flattened_items(column: &Column) -> Result<Option<(Column, UInt32Array)>> {
    let Kind::List { item, .. } = &column.kind else { return Ok(None) };
    let lists = column.downcast::<LargeListArray>()?;
    flattened(lists, &items(lists, item)?).map(Some)
}

fn items(lists: &LargeListArray, kind: &Kind) -> Result<Column> {
    let (items, most) = (Column::plain(kind.clone(), lists.values().clone()), limits::ROWS);
    ensure!(items.len() <= most, Limit, "a column's lists hold more than {most} items");
    Ok(items)
}
