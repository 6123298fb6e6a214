//! Marks the arrays that a plan's windows are meant to cut, so that none is read whole by accident.

use crate::column::{Arrays, Data, Entry, Pooled};
use crate::dataset::{Coupling, Frame};
use crate::dims::Axis;
use crate::error::Result;
use crate::expr::{Func, Node};
use crate::ops::plan::WINDOW;
use crate::schema::{FieldInfo, Kind, Windowing};
use crate::source::Padding;
use std::sync::Arc;

/// Those of `axes` that the field's arrays have: all of them, if its type does not tell.
pub fn shared_axes(field: &FieldInfo, axes: &[Axis]) -> Vec<Axis> {
    let has = |axis: &&Axis| match &field.kind {
        Kind::Array(Some(array)) => array.dims.iter().any(|own| own.dim == axis.dim),
        kind => matches!(kind, Kind::Array(None)),
    };
    axes.iter().filter(has).cloned().collect()
}

/// The array fields that windows along `axes` concern.
pub fn concerned(rows: &Frame, axes: &[Axis]) -> Vec<usize> {
    let is_concerned =
        |field: &FieldInfo| !field.is_uncut() && !shared_axes(field, axes).is_empty();
    (0..rows.fields.len()).filter(|&at| is_concerned(&rows.fields[at])).collect()
}

/// `rows`, with each array that the windows of `plan` concern waiting for them.
pub fn awaiting_windows(rows: &Frame, plan: &mut Frame) -> Result<Frame> {
    let mut axes = Vec::new();
    for field in plan.fields.iter_mut().filter(|field| !field.shadowed) {
        // A plan that was written by hand or read from a table has only the name to show.
        if let Kind::Slice(own) = &field.kind
            && (field.is_planned() || field.name() == WINDOW)
        {
            axes.extend_from_slice(own);
            field.windowing = Some(Windowing::Planned);
        }
    }
    let mut marked = rows.clone();
    if axes.is_empty() {
        return Ok(marked);
    }
    let concerned = concerned(rows, &axes);
    for (at, field) in marked.fields.iter_mut().enumerate() {
        // The windows of an earlier plan cannot stand in for these, and are no longer waited for.
        field.windowing.take_if(|it| *it == Windowing::Planned);
        let origins = || rows.couplings.origins(at);
        let Data::Arrays(arrays) = &mut marked.columns[at].data else { continue };
        if !concerned.contains(&at) {
            if origins().any(|from| rows.fields[from].is_planned()) {
                *arrays = awaiting(arrays, |_| false);
            }
        } else if !rows.couplings.replaces(at) {
            let is_typed = matches!(field.kind, Kind::Array(Some(_)));
            *arrays = awaiting(arrays, |entry| is_typed || may_have(entry, &axes));
        } else if !origins().any(|from| concerned.contains(&from)) {
            let rule = Node::field(at).then(Func::AwaitWindow)?;
            marked.couplings.0.push(Coupling { output: at, rule });
        }
    }
    Ok(marked)
}

fn may_have(entry: &Entry, axes: &[Axis]) -> bool {
    entry.item.info().map_or(true, |info| axes.iter().any(|axis| info.dim(&axis.dim).is_ok()))
}

fn awaiting(arrays: &Arrays, awaits: impl Fn(&Entry) -> bool) -> Arrays {
    let marked = |entry: &Entry| Entry {
        item: entry.item.clone(),
        padding: Padding { awaits_window: awaits(entry), ..entry.padding },
    };
    let Pooled { at, pool } = &arrays.items;
    let items = Pooled { at: at.clone(), pool: Arc::new(pool.iter().map(marked).collect()) };
    Arrays { items, view: arrays.view.clone() }
}
