//! A dataset's columns as any table can hold them: references as labels, and slices as bounds.

use super::names::{BOUNDS, bound_name};
use super::table::{bound_kind, bound_ticks};
use crate::array::vector::vectorized;
use crate::column::{Data, Slices, Spans};
use crate::dims::{Position, Ticks};
use crate::error::{Result, bail, ensure, error};
use crate::schema::{Column, FieldInfo, Kind};
use crate::time::Timestamp;
use crate::util::parallel;
use arrow_array::{Array, Int64Array};
use hashbrown::HashSet;
use std::sync::Arc;

/// A plain column, under its name in files.
#[derive(Clone)]
pub struct Flat {
    pub name: String,
    pub nullable: bool,
    pub column: Column,
    /// Whether it says only what its absence would: a slice's step of 1, or padding of 0.
    pub is_implied: bool,
}

impl Flat {
    pub fn new(name: &str, nullable: bool, column: Column) -> Self {
        Self { name: name.into(), nullable, column, is_implied: false }
    }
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
    with_implied: bool,
) -> Result<Vec<Flat>> {
    let fields: Vec<_> =
        fields.into_iter().filter(|(field, _)| !field.shadowed && !field.is_composite()).collect();
    let own = |(field, column): (&FieldInfo, &Column)| match &column.data {
        Data::Slices(slices) => {
            bounds(field, slices, with_implied).map_err(|error| error.in_field(&field.name))
        }
        _ => Ok(vec![Flat::new(&field.column, field.nullable, column.dereferenced()?)]),
    };
    let flat = parallel::try_map(fields, own)?.concat();
    let mut seen = HashSet::new();
    if let Some(Flat { name, .. }) =
        flat.iter().find(|flat| !flat.is_implied && !seen.insert(flat.name.clone()))
    {
        bail!(Conflict, "two columns would be called {name:?}; rename one");
    }
    Ok(flat)
}

fn bounds(field: &FieldInfo, slices: &Slices, with_implied: bool) -> Result<Vec<Flat>> {
    let mut columns = Vec::new();
    for (axis, spans) in slices.axes.iter().zip(&slices.spans) {
        let Spans { start, stop, step, padding } = spans;
        let parts = [(Some(start), 0), (Some(stop), 0), (step.as_ref(), 1), (padding.as_ref(), 0)];
        for (((own, usual), ticks), bound) in parts.into_iter().zip(bound_ticks(axis)).zip(BOUNDS) {
            let implied = || with_implied.then(|| vec![usual; slices.len].into());
            let Some(values) = own.cloned().or_else(implied) else { continue };
            let values = Int64Array::new(values, slices.validity.clone());
            let column = positions(values, ticks)?;
            let name = bound_name(&field.column, &slices.axes, axis, bound);
            columns.push(Flat {
                is_implied: own.is_none(),
                ..Flat::new(&name, field.nullable, column)
            });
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
    let fits = |(row, &value): (usize, &i64)| survives(value) || values.is_null(row);
    // Counting does not stop early, so it runs on vectors.
    let has_open = |values: &[i64]| {
        let mut open = 0;
        vectorized(
            #[inline(always)]
            || open = values.iter().filter(|&&at| at == i64::MIN || at == i64::MAX).count(),
        );
        open > 0
    };
    let is_plain = ticks != Ticks::Billionths
        && !parallel::map(values.values().chunks(1 << 16), has_open).contains(&true);
    ensure!(
        is_plain || values.values().iter().enumerate().all(fits),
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
