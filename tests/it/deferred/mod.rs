//! Deferred chains, their saved form, bundles, operators and the context.

mod bundles;
mod chains;
mod context;
mod contract;
mod operators;
mod random;
mod saved;

use patchframe::prelude::*;
use patchframe::{Chain, Error, ErrorKind, Function, Registry};

#[derive(Schema, Clone, Debug, PartialEq)]
struct Call {
    #[patchframe(index)]
    id: u32,
    site: String,
    score: i64,
    end: f64,
}

const DOUBLE: Function<i64, i64> = Function::new("test.double", |score| 2 * score);

fn calls() -> Dataset<Call> {
    let call =
        |(id, site, score): (u32, &str, i64)| Call { id, site: site.into(), score, end: 2.0 };
    let rows = [(1, "fen", 5), (2, "oak", 9), (3, "fen", 7), (4, "oak", 0), (5, "tor", 3)];
    Dataset::from_rows(rows.map(call)).unwrap()
}

fn rows<S: Schema>(dataset: &Dataset<S>) -> Vec<S> {
    dataset.rows().unwrap().collect::<Result<_>>().unwrap()
}

/// The chain through JSON and back, run on `input`.
fn replayed<S: Schema, T: Schema>(chain: &Deferred<T>, input: &Dataset<S>) -> Result<Dataset<T>> {
    let chain =
        Chain::<T>::from_json(&chain.chain()?.to_json()?, &Registry::new().function(DOUBLE))?;
    let name = chain.inputs().next().unwrap();
    chain.bind(name, input)?.replay()?.collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &str) -> Error {
    crate::support::fails(result, kind, &[words])
}
