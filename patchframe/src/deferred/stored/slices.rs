//! Slices as the integer members of a struct, in each axis's ticks.

use super::values::unexpected;
use crate::column::{Slices, Spans};
use crate::dims::{Axis, Span};
use crate::error::{Result, ensure, error};
use crate::limits;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Int64Array, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::Field;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The members along one axis: its `start` and `stop`, and perhaps a `step` and a `padding`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    axis: Axis,
    stepped: bool,
    padded: bool,
}

pub type Members = Vec<(String, ArrayRef)>;

pub fn write(slices: &Slices, members: &mut Members) -> Vec<Bounds> {
    let bounds = |(axis, spans): (&Axis, &Spans)| {
        let Spans { start, stop, step, padding } = spans;
        let (step, padding) = (step.as_ref(), padding.as_ref());
        for (name, values) in
            [("start", Some(start)), ("stop", Some(stop)), ("step", step), ("padding", padding)]
        {
            let array = values.map(|values| Int64Array::new(values.clone(), None));
            members.extend(array.map(|array| (format!("{axis}_{name}"), Arc::new(array) as _)));
        }
        Bounds { axis: axis.clone(), stepped: step.is_some(), padded: padding.is_some() }
    };
    slices.axes.iter().zip(&slices.spans).map(bounds).collect()
}

/// A null row has the span `absent`, whatever the file holds for it.
pub fn read(bounds: &[Bounds], array: &StructArray, absent: Span) -> Result<Slices> {
    // One dimension may be cut in several units.
    ensure!(bounds.len() <= 8 * limits::DIMENSIONS, Limit, "a slice has too many axes");
    let (mut axes, mut spans) = (Vec::new(), Vec::new());
    for Bounds { axis, stepped, padded } in bounds {
        ensure!(!axes.contains(axis), Format, "a slice has the axis `{axis}` twice");
        let part = |name| member::<Int64Array>(array, &format!("{axis}_{name}"));
        let (start, stop) = (part("start")?, part("stop")?);
        let step = stepped.then(|| part("step")).transpose()?;
        let padding = padded.then(|| part("padding")).transpose()?;
        let span = |row| match array.is_null(row) {
            true => absent,
            false => Span {
                start: start.value(row),
                stop: stop.value(row),
                step: step.map_or(1, |step| step.value(row)),
                padding: padding.map_or(0, |padding| padding.value(row)),
            },
        };
        axes.push(axis.clone());
        spans.push((0..array.len()).map(span).collect());
    }
    let slices = Slices { axes: axes.into(), spans, validity: None, len: array.len() };
    slices.check()?;
    Ok(slices)
}

pub fn gather(members: Members, validity: Option<NullBuffer>) -> Result<ArrayRef> {
    let field =
        |(name, array): (_, ArrayRef)| (Field::new(name, array.data_type().clone(), true), array);
    let (fields, arrays): (Vec<_>, _) = members.into_iter().map(field).unzip();
    Ok(Arc::new(StructArray::try_new(fields.into(), arrays, validity)?))
}

pub fn as_struct(array: &ArrayRef) -> Result<&StructArray> {
    array.as_struct_opt().ok_or_else(|| unexpected(array, "a struct"))
}

/// A member that has a value wherever its struct does.
pub fn member<'a, A: Array + 'static>(array: &'a StructArray, name: &str) -> Result<&'a A> {
    let found = array.column_by_name(name).and_then(|found| found.as_any().downcast_ref::<A>());
    let is_whole = |found: &&A| match (found.nulls(), array.nulls()) {
        (Some(own), Some(outer)) => outer.contains(own),
        _ => found.null_count() == 0,
    };
    found.filter(is_whole).ok_or_else(|| error!(Format, "its `{name}` is missing or damaged"))
}
