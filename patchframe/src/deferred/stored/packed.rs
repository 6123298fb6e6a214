//! A dataset or a chain, ready to be written to files or sent.

use super::program::StoredProgram;
use super::session::{self, Relocate, Session};
use crate::dataset::{Frame, Program, State};
use crate::deferred::Registry;
use crate::error::{Result, catching, ensure};
use crate::limits;
use crate::schema::Signature;
use crate::source::Descriptor;
use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const VERSION: u32 = 1;

/// Plain data, which any serde format can hold and which needs no session.
#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    pub version: u32,
    /// Every source of an array, once.
    #[serde(default)]
    pub sources: Vec<Descriptor>,
    #[serde(default)]
    pub chain: Value,
}

pub struct Packed {
    pub description: Description,
    /// The rows of each dataset that the chain starts from: one, for a dataset that is not deferred.
    pub tables: Vec<RecordBatch>,
}

#[cfg_attr(not(feature = "parquet"), allow(dead_code, reason = "only saved datasets hold rows"))]
impl Packed {
    /// All five parts of a dataset and, if it is deferred, its steps. Refuses a closure, and an
    /// operator or a source that is not portable.
    pub fn new(state: &State, relocate: Option<Relocate>) -> Result<Self> {
        let (program, mut tables) = (Program::of(state, &[]), Vec::new());
        let description = write(relocate, || StoredProgram::tabled(&program, &mut tables))?;
        Ok(Self { description, tables })
    }

    /// The dataset, with its steps recorded and not run. Opens no array.
    ///
    /// `Dataset::checked` gives it a type.
    pub fn unpack(self, registry: &Registry, relocate: Option<Relocate>) -> Result<State> {
        let (state, slots) = self.open(registry, relocate)?;
        ensure!(slots.is_empty(), Format, "this is a chain that was saved without its data");
        Ok(state)
    }

    /// The result, and a stand-in for each input that has no rows.
    pub fn open(
        self,
        registry: &Registry,
        relocate: Option<Relocate>,
    ) -> Result<(State, Vec<State>)> {
        let Self { description: Description { version, sources, chain }, tables } = self;
        ensure!(
            version == VERSION,
            Unsupported,
            "this was saved in version {version} of the format, and this release reads {VERSION}"
        );
        check_depth(&chain)?;
        let read = || {
            let stand_in = |signature: &Signature| {
                Ok(State { is_outline: true, ..State::of(Frame::empty(signature)?.into()) })
            };
            session::from_value::<StoredProgram>(&chain)?.read(&tables, stand_in)
        };
        let session =
            Session { registry: registry.clone(), relocate, sources, ..Session::default() };
        Ok(session.run(|| catching("the description is damaged", read))?.0)
    }
}

/// A chain without the rows of its inputs.
pub fn describe(program: &Program) -> Result<Description> {
    write(None, || StoredProgram::slots(program))
}

fn write(
    relocate: Option<Relocate>,
    program: impl FnOnce() -> Result<StoredProgram>,
) -> Result<Description> {
    let session = Session { relocate, ..Session::default() };
    let (chain, sources) = session.run(|| session::to_value(&program()?))?;
    check_depth(&chain)?;
    Ok(Description { version: VERSION, sources, chain })
}

/// What is written must be shallow enough for a parser to read it back.
fn check_depth(value: &Value) -> Result {
    let (mut pending, most) = (vec![(value, 0)], limits::DESCRIPTION_DEPTH);
    while let Some((value, depth)) = pending.pop() {
        ensure!(depth <= most, Limit, "a saved description is nested more than {most} deep");
        match value {
            Value::Array(items) => pending.extend(items.iter().map(|item| (item, depth + 1))),
            Value::Object(items) => pending.extend(items.values().map(|item| (item, depth + 1))),
            _ => {}
        }
    }
    Ok(())
}
