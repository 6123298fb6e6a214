//! A chain as its inputs and its steps. A dataset alone is a chain of no steps.

use super::frame::Parts;
use crate::dataset::{Call, Frame, Input, Program, State};
use crate::deferred::built_in;
use crate::error::{Result, bail};
use crate::schema::{Identity, Signature};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;

/// Steps and `result` count the inputs first, then the steps, from 0.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredProgram {
    inputs: Vec<StoredInput>,
    steps: Vec<StoredStep>,
    result: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredInput {
    name: String,
    rows: Rows,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Rows {
    /// To be bound later.
    Slot(Signature),
    /// In the next of the tables.
    Table(Box<Parts>),
    Inline(Arc<Frame>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredStep {
    verb: String,
    inputs: Vec<usize>,
    arguments: Value,
    /// What the step mints, if it is saved with the rows that it was recorded on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
}

impl StoredProgram {
    /// With every input as a slot.
    pub fn slots(program: &Program) -> Result<Self> {
        Self::write(program, |input| Ok(slot(input)))
    }

    /// With the rows of the bound inputs in the description.
    pub fn inline(program: &Program) -> Result<Self> {
        let rows =
            |it: &Input| Ok(if it.is_bound { Rows::Inline(it.frame.clone()) } else { slot(it) });
        Self::write(program, rows)
    }

    /// With the rows of each input added to `tables`.
    #[cfg(feature = "parquet")]
    pub fn tabled(program: &Program, tables: &mut Vec<arrow_array::RecordBatch>) -> Result<Self> {
        Self::write(program, |input| {
            let (table, parts) = Parts::write(&input.frame)?;
            tables.push(table);
            Ok(Rows::Table(parts.into()))
        })
    }

    fn write(program: &Program, mut rows: impl FnMut(&Input) -> Result<Rows>) -> Result<Self> {
        let input = |it: &Input| Ok(StoredInput { name: it.name.clone(), rows: rows(it)? });
        let step = |(at, call): (usize, &Call)| {
            Ok(StoredStep {
                verb: call.op.name().into(),
                inputs: call.inputs.clone(),
                arguments: call.op.arguments().map_err(|error| program.with_context(at, error))?,
                identity: call.memory.as_ref().map(|memory| memory.identity),
            })
        };
        Ok(Self {
            inputs: program.inputs.iter().map(input).collect::<Result<_>>()?,
            steps: program.calls.iter().enumerate().map(step).collect::<Result<_>>()?,
            result: program.result,
        })
    }

    /// The chain, recorded anew on what `table` made of each table, and what `stand_in` made of each slot.
    pub fn read(
        self,
        table: &mut dyn FnMut(Parts) -> Result<State>,
        stand_in: impl Fn(&Signature) -> Result<State>,
    ) -> Result<(State, Vec<State>)> {
        let (mut values, mut slots) = (Vec::new(), Vec::new());
        for (at, StoredInput { name, rows }) in self.inputs.into_iter().enumerate() {
            let named = |state| Input::named(state, &name, at);
            values.push(match rows {
                Rows::Slot(signature) => {
                    let slot = named(stand_in(&signature)?);
                    slots.push(slot.clone());
                    slot
                }
                Rows::Table(parts) => named(table(*parts)?),
                Rows::Inline(frame) => named(State::of(frame)),
            });
        }
        let steps =
            self.steps.into_iter().map(|it| ((it.verb, it.arguments), it.inputs, it.identity));
        let op = |(verb, arguments): (String, Value), inputs: &[&Frame]| {
            built_in::read(&verb, &arguments, inputs)
        };
        Ok((Program::replay(values, steps, op, self.result)?, slots))
    }
}

fn slot(input: &Input) -> Rows {
    Rows::Slot(input.frame.signature())
}

pub fn no_table(_: Parts) -> Result<State> {
    bail!(Format, "the table of an input is missing")
}
