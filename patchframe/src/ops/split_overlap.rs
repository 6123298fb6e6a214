//! Refuses a split that would put the same samples in two parts.

use super::join::op::{Join, Matching, Method, SemiJoin};
use super::plan::SOURCE;
use super::windows::awaiting::concerned;
use crate::column::{Arrays, Entry, Slices};
use crate::dataset::{Frame, Op};
use crate::dims::Span;
use crate::error::{Result, bail};
use crate::expr::{Comparison, Func, Node};
use crate::schema::{Column, FieldInfo, Kind};
use crate::source::ItemKey;
use arrow_array::UInt32Array;
use hashbrown::HashMap;

/// Planned windows are always compared. Other slices of arrays are compared only where the rows
/// are `dealt_singly`, since a key such as the speaker may part two of them on purpose.
pub fn refuse_overlap(rows: &Frame, parts: &[UInt32Array; 2], dealt_singly: bool) -> Result {
    let Some(places) = places(rows, dealt_singly)? else { return Ok(()) };
    let (count, [inside, outside]) = (places.fields.len(), parts);
    let term = |at: usize| {
        let func = if at == 0 { Func::Overlaps } else { Func::Compare(Comparison::Eq) };
        Node::new(func, vec![Node::field(at), Node::field(count + at)])
    };
    let conditions = (0..count).map(term).collect::<Result<_>>()?;
    let matching = Matching { conditions, method: Method::Conditions };
    let (inside, outside) = (places.take(inside)?, places.take(outside)?);
    let overlapping = SemiJoin { matching: matching.clone(), matched: true };
    let overlapping = overlapping.run(&[&inside, &outside])?;
    if overlapping.len() == 0 {
        return Ok(());
    }
    let first = overlapping.take(&vec![0].into())?;
    let pairs = Join { matching, keeps: [false; 2] }.run(&[&first, &outside])?;
    bail!(
        InvalidArgument,
        "the split would put overlapping windows in different parts, such as rows {} and {}; \
         split the sources before you cut them, or keep each source's windows together with \
         `split_grouped` or `split_by` on a field that names the source",
        first.labels.quoted(0),
        outside.labels.quoted(pairs.columns[1].as_refs()?.at.value(0) as usize)
    )
}

/// Where each row lies, and then the keys of what it lies in, if the rows show both.
fn places(rows: &Frame, any_slice: bool) -> Result<Option<Frame>> {
    let Some(slices) = windows(rows, any_slice)? else { return Ok(None) };
    let mut arrays = concerned(rows, &slices.axes);
    arrays.retain(|&at| !rows.couplings.replaces(at));
    // A null would hide an overlap that the other arrays show.
    let is_full = |&at: &usize| rows.columns[at].require().is_ok();
    if arrays.iter().any(is_full) {
        arrays.retain(is_full);
    }
    let mut columns = vec![bounded(slices).into()];
    for &at in &arrays {
        columns.push(item_numbers(rows.columns[at].as_arrays()?)?);
    }
    if arrays.is_empty() {
        let is_source =
            |field: &FieldInfo| field.name() == SOURCE && matches!(field.kind, Kind::Ref(_));
        let Some(at) = rows.fields.iter().rposition(is_source) else { return Ok(None) };
        columns.push(rows.compute_one(&Node::field(at))?);
    }
    let field = |at: usize| FieldInfo::new(&at.to_string(), Kind::Any, true);
    let fields = (0..columns.len()).map(field).collect();
    Ok(Some(Frame::unchecked(fields, columns, rows.labels.clone())))
}

/// The planned windows or, failing those, the part in view of the first array that is sliced.
fn windows(rows: &Frame, any_slice: bool) -> Result<Option<Slices>> {
    let is_window = |field: &FieldInfo| field.is_planned() && matches!(field.kind, Kind::Slice(_));
    if let Some(at) = rows.fields.iter().position(is_window) {
        return Ok(Some(rows.compute_one(&Node::field(at))?.as_slices()?.clone()));
    }
    for (at, field) in rows.fields.iter().enumerate().filter(|_| any_slice) {
        if matches!(field.kind, Kind::Array(_)) && !rows.is_costly(&Node::field(at))? {
            let view = rows.compute_one(&Node::field(at))?.as_arrays()?.view.clone();
            if !view.axes.is_empty() {
                return Ok(Some(view));
            }
        }
    }
    Ok(None)
}

/// A join refuses an open end, so those are drawn in by one position.
fn bounded(mut slices: Slices) -> Slices {
    let closed = |span: Span| {
        let [start, stop] = [span.start, span.stop].map(|at| at.clamp(i64::MIN + 1, i64::MAX - 1));
        Span { start, stop, ..span }
    };
    if slices.check_bounded().is_err() {
        for spans in &mut slices.spans {
            *spans = (0..slices.len).map(|row| closed(spans.get(row))).collect();
        }
    }
    slices
}

/// A number for each row's item. A file that was opened twice is one item.
fn item_numbers(arrays: &Arrays) -> Result<Column> {
    let mut files = HashMap::new();
    let number = |Entry { item, .. }: &'_ Entry| match item.key() {
        ItemKey::Path(path) => *files.entry(path.clone()).or_insert(item.address()),
        _ => item.address(),
    };
    let numbers: Vec<_> = arrays.items.pool.iter().map(number).collect();
    let of_row = |row| arrays.items.get(row).map(|at| numbers[at] as u64);
    Column::of((0..arrays.view.len).map(of_row))
}
