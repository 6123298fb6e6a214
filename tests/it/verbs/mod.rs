//! Window functions, functions by type, pivots and selectors.

mod erased;
mod functions;
mod pivots;
mod time;
mod windows;

use crate::support::{fails, seeded};
use patchframe::ErrorKind::*;
use patchframe::prelude::*;
use patchframe::schema::Record;
use patchframe::{Chain, Registry};
use proptest::prelude::*;
use std::fmt::Debug;

#[derive(Schema, Clone, Debug, PartialEq)]
struct One<T: Value> {
    v: T,
}

fn one<T: Value>(values: impl IntoIterator<Item = T>) -> Dataset<One<T>> {
    Dataset::from_rows(values.into_iter().map(|v| One { v })).unwrap()
}

fn rows<S: Schema>(dataset: &Dataset<S>) -> Result<Vec<S>> {
    dataset.rows()?.collect()
}

/// What `verbs` make of `input` once they have been recorded, saved and read back.
fn replayed<S: Schema, T: Schema>(
    input: &Dataset<S>,
    verbs: impl FnOnce(Deferred<S>) -> Result<Deferred<T>>,
) -> Result<Dataset<T>> {
    let json = verbs(input.defer_as("input"))?.chain()?.to_json()?;
    Chain::<T>::from_json(&json, &Registry::new())?.bind("input", input)?.replay()?.collect()
}

/// An expression's values, which must be the same at once and from a saved chain.
fn values<S: Record, T: Value + Debug>(
    input: &Dataset<S>,
    value: impl Fn(Cols<S>) -> Expr<T> + Sync,
) -> Result<Vec<T>> {
    let build = |c| Cols::<One<T>> { v: value(c) };
    let eager = rows(&input.project(build)?)?;
    assert_eq!(shown(&eager), shown(&rows(&replayed(input, |it| it.project(build))?)?));
    Ok(eager.into_iter().map(|row| row.v).collect())
}

/// For comparing values among which NaN must equal NaN.
fn shown(value: &impl Debug) -> String {
    format!("{value:?}").replace("-0.0", "0.0")
}

fn names<S: Schema>(dataset: &Dataset<S>) -> Vec<&str> {
    dataset.fields().iter().map(|field| field.name()).collect()
}
