//! Moves a filter on the keys of a grouping before it, so that only the wanted groups are made.

use super::pushdown::{nodes, reads_labels};
use crate::dataset::{Call, Program, State};
use crate::error::Result;
use crate::expr::{Aggregate, Func, Node};
use crate::ops::aggregate::Aggregation;
use crate::ops::rows::ChooseRows;
use std::sync::Arc;

/// `chain` with such a filter added, if it has one.
///
/// Groups with no index are labelled by their number among all groups. So for them this needs a
/// later step, or else the terminal, to be one that shows no labels.
pub fn sunk(chain: &State, mut shows_labels: bool) -> Result<Option<State>> {
    let program = Program::of(chain, &[]);
    let (mut state, mut above, mut value) = (chain, Vec::<&Call>::new(), program.result);
    while let Some(step) = state.step.as_deref().filter(|step| step.memory.result().is_none()) {
        let call = &program.calls[value - program.inputs.len()];
        if nodes(call).is_none_or(|nodes| nodes.into_iter().any(reads_labels)) {
            break;
        }
        let is_indexed = call.rehearsed.index.is_some();
        if let Some(grouping) = call.op.get::<Aggregation>() {
            let tests = if is_indexed || !shows_labels {
                on_keys(grouping, call, &above)
            } else {
                Vec::new()
            };
            if !tests.is_empty() {
                let mut rows = step.inputs[0].clone();
                for test in tests {
                    rows = State::record(
                        Arc::new(ChooseRows::Filter(test)),
                        &[&rows],
                        rows.frame.identity(),
                    )?;
                }
                let again = |rows: State, call: &Call| {
                    State::record(call.op.clone(), &[&rows], call.rehearsed.identity())
                };
                return [call]
                    .into_iter()
                    .chain(above.into_iter().rev())
                    .try_fold(rows, again)
                    .map(Some);
            }
            shows_labels = false;
        }
        shows_labels &= !is_indexed;
        above.push(call);
        (state, value) = (&step.inputs[0], call.inputs[0]);
    }
    Ok(None)
}

/// The terms of the filters straight after a grouping that read only its keys, as tests of its rows.
fn on_keys(grouping: &Aggregation, call: &Call, above: &[&Call]) -> Vec<Node> {
    let key = |field: usize| match (grouping.values[field].func(), grouping.values[field].inputs())
    {
        // The floats of one group may differ, as the two zeros do.
        (Func::Aggregate(Aggregate::First), [key])
            if !call.rehearsed.fields[field].kind.is_float() =>
        {
            Some(key.clone()).filter(|key| grouping.keys.contains(key) && !key.is_costly())
        }
        _ => None,
    };
    let mut tests = Vec::new();
    if grouping.keys.is_empty()
        || !grouping.keys.iter().chain(&grouping.values).all(Node::is_per_row)
    {
        return tests;
    }
    for call in above.iter().rev() {
        match call.op.get() {
            Some(ChooseRows::Filter(test)) if test.is_per_row() => {
                let is_on_keys =
                    |term: &&Node| !term.is_costly() && term.fields().all(|at| key(at).is_some());
                let of_rows =
                    |term: &Node| term.rewrite(&mut |node| Ok(node.as_field().and_then(key))).ok();
                tests.extend(test.terms().into_iter().filter(is_on_keys).filter_map(of_rows));
            }
            Some(ChooseRows::Sort(keys)) if keys.iter().all(|key| key.0.is_per_row()) => {}
            _ => break,
        }
    }
    tests
}
