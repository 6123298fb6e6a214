//! A dataset's columns as any table can hold them: references as labels, and slices as bounds.

use super::names::{BOUNDS, bound_name};
use super::table::{bound_kind, bound_ticks};
use crate::dims::{Position, Ticks};
use crate::error::{Result, bail, ensure, error};
use crate::schema::column::{Data, Slices, Spans};
use crate::schema::{Column, FieldInfo, Kind};
use crate::time::Timestamp;
use arrow_array::{Array, Int64Array};
use hashbrown::HashSet;
use std::sync::Arc;

/// A plain column, under its name in files.
#[derive(Clone)]
pub struct Flat {
    pub name: String,
    pub nullable: bool,
    pub column: Column,
}

/// Refuses a field that no table can hold.
pub fn refuse_cells(FieldInfo { name, kind, .. }: &FieldInfo) -> Result {
    let refusal = || {
        error!(Unsupported, "a table cannot hold `{kind}`; drop the field, or `save` the dataset")
    };
    if matches!(kind, Kind::Array(_) | Kind::Dataset(_)) {
        Err(refusal().in_field(name))
    } else {
        Ok(())
    }
}

pub fn flatten<'a>(
    fields: impl IntoIterator<Item = (&'a FieldInfo, &'a Column)>,
) -> Result<Vec<Flat>> {
    let mut flat = Vec::new();
    for (field, column) in fields.into_iter().filter(|(field, _)| !field.shadowed) {
        let columns = match &column.data {
            Data::Slices(slices) => bounds(&field.column, slices),
            _ => Ok(vec![(field.column.to_string(), column.dereferenced()?)]),
        };
        let columns = columns.map_err(|error| error.in_field(&field.name))?;
        flat.extend(columns.into_iter().map(|(name, column)| Flat {
            name,
            nullable: field.nullable,
            column,
        }));
    }
    let mut seen = HashSet::new();
    if let Some(Flat { name, .. }) = flat.iter().find(|flat| !seen.insert(flat.name.clone())) {
        bail!(Conflict, "two columns would be called {name:?}; rename one");
    }
    Ok(flat)
}

fn bounds(column: &str, slices: &Slices) -> Result<Vec<(String, Column)>> {
    let mut columns = Vec::new();
    for (axis, spans) in slices.axes.iter().zip(&slices.spans) {
        let Spans { start, stop, step, padding } = spans;
        let parts = [Some(start), Some(stop), step.as_ref(), padding.as_ref()];
        for ((values, ticks), bound) in parts.into_iter().zip(bound_ticks(axis)).zip(BOUNDS) {
            let Some(values) = values else { continue };
            let values = Int64Array::new(values.clone(), slices.validity.clone());
            columns
                .push((bound_name(column, &slices.axes, axis, bound), positions(values, ticks)?));
        }
    }
    Ok(columns)
}

fn positions(values: Int64Array, ticks: Ticks) -> Result<Column> {
    let survives = |value: i64| match ticks {
        _ if value == i64::MIN || value == i64::MAX => false,
        Ticks::Billionths => f64::from_ticks(value).to_ticks().is_ok_and(|back| back == value),
        Ticks::Whole | Ticks::Instant => true,
    };
    ensure!(
        values
            .values()
            .iter()
            .enumerate()
            .all(|(row, &value)| survives(value) || values.is_null(row)),
        Unsupported,
        "a slice has an open bound, or one that `{}` cannot hold; `save` the dataset instead",
        bound_kind(ticks)
    );
    match ticks {
        Ticks::Whole => Ok(Column::plain(bound_kind(ticks), Arc::new(values))),
        Ticks::Billionths => Column::of(values.iter().map(|value| value.map(f64::from_ticks))),
        Ticks::Instant => Column::of(values.iter().map(|value| value.map(Timestamp::from_ticks))),
    }
}
