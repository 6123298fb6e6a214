//! Runs steps in memory, one after the other.

use super::{Engine, Frames};
use crate::dataset::{Frame, Program};
use crate::error::Result;
use crate::ops::rows::ChooseRows;
use crate::tables::scan::Scan;
use std::sync::Arc;

/// Runs one call, and counts what it reads.
pub fn call(
    program: &Program,
    at: usize,
    inputs: &[Arc<Frame>],
    engine: &Engine,
) -> Result<Arc<Frame>> {
    let (call, result) = (&program.calls[at], program.call(at, inputs)?);
    let count = |frame: &Frame, rows: usize| {
        engine.count(|read| {
            read.rows_read += rows as u64;
            read.columns_read += frame.fields.len() as u64;
        })
    };
    if call.op.get::<Scan>().is_some() {
        count(&result, result.len());
    }
    for (_, input) in call.inputs.iter().zip(inputs).filter(|(at, _)| **at < program.inputs.len()) {
        let candidates = match call.op.get() {
            Some(ChooseRows::Filter(test)) => input.candidates_for(test)?,
            _ => None,
        };
        count(input, candidates.map_or(input.len(), |rows| rows.len()));
    }
    Ok(result)
}

/// `frame`, `rows` rows at a time.
pub fn cut(frame: Arc<Frame>, rows: usize) -> Frames {
    let len = frame.len();
    Box::new((0..len.max(1)).step_by(rows).map(move |start| {
        let end = len.min(start.saturating_add(rows));
        frame.take(&(start as u32..end as u32).collect::<Vec<_>>().into())
    }))
}

#[cfg(not(feature = "query"))]
pub fn collect(program: &Program, engine: &Engine) -> Result<Arc<Frame>> {
    program.fold(&[], |at, inputs: Vec<_>| call(program, at, &inputs, engine))
}

#[cfg(not(feature = "query"))]
pub fn stream(program: &Program, engine: &Engine, rows: usize) -> Result<Frames> {
    Ok(cut(collect(program, engine)?, rows))
}

#[cfg(not(feature = "query"))]
pub fn explain(_: &Program, _: &Engine) -> Result<Vec<String>> {
    Ok(Vec::new())
}
