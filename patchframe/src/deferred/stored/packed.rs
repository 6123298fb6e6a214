//! A dataset or a chain, ready to be written to files or sent.

use super::frame::Parts;
use super::program::StoredProgram;
use super::session::{self, Relocate, Session};
use crate::dataset::{Frame, Program, State};
use crate::deferred::Registry;
use crate::error::{Result, catching, ensure};
use crate::formats::references::References;
use crate::limits;
use crate::schema::Signature;
use crate::source::{Descriptor, Item};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::Path;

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
    /// Those of the arrays among a chain's own values. A saved dataset lists its files apart.
    #[serde(default, skip_serializing_if = "References::is_empty")]
    files: References,
}

#[cfg(feature = "parquet")]
pub struct Packed {
    pub description: Description,
    /// The rows of each dataset that the chain starts from: one, for a dataset that is not deferred.
    pub tables: Vec<arrow_array::RecordBatch>,
    /// Those of all its arrays.
    pub items: Vec<Item>,
}

#[cfg(feature = "parquet")]
impl Packed {
    /// All five parts of a dataset and, if it is deferred, its steps. Refuses a closure, and an
    /// operator or a source that is not portable.
    pub fn new(state: &State, relocate: Option<Relocate>) -> Result<Self> {
        let (program, mut tables) = (Program::of(state, &[]), Vec::new());
        let (description, items) =
            write(relocate, || StoredProgram::tabled(&program, &mut tables))?;
        Ok(Self { description, tables, items })
    }
}

/// Makes a table into an input. The session is one in which its cells can be read later.
pub type ReadTable<'a> = dyn FnMut(Parts, Session) -> Result<State> + 'a;

impl Description {
    /// The result, with its steps recorded and not run, and a stand-in for each input that has no
    /// rows. Opens no array.
    pub fn open(
        self,
        registry: &Registry,
        relocate: Option<Relocate>,
        table: &mut ReadTable<'_>,
    ) -> Result<(State, Vec<State>)> {
        let Self { version, sources, chain, files } = self;
        ensure!(
            version == VERSION,
            Unsupported,
            "this was saved in version {version} of the format, and this release reads {VERSION}"
        );
        check_depth(&chain)?;
        let registry = match files.is_empty() {
            true => registry.clone(),
            false => registry.clone().guarded(files.guard(&Path::to_owned)),
        };
        let mut session = Session { registry, relocate, sources, ..Session::default() };
        let fresh = session.clone();
        let read = || {
            let stand_in = |signature: &Signature| {
                Ok(State { is_outline: true, ..State::of(Frame::empty(signature)?.into()) })
            };
            let program = session::from_value::<StoredProgram>(&chain)?;
            program.read(&mut |parts| table(parts, fresh.clone()), stand_in)
        };
        session.enter(|| catching("the description is damaged", read))
    }
}

/// A chain without the rows of its inputs.
pub fn describe(program: &Program) -> Result<Description> {
    let (description, items) = write(None, || StoredProgram::slots(program))?;
    let files = References::now(&items, &|path| path.to_string_lossy().into_owned());
    Ok(Description { files, ..description })
}

fn write(
    relocate: Option<Relocate>,
    program: impl FnOnce() -> Result<StoredProgram>,
) -> Result<(Description, Vec<Item>)> {
    let session = Session { relocate, ..Session::default() };
    let (chain, Session { sources, written, .. }) =
        session.run(|| session::to_value(&program()?))?;
    check_depth(&chain)?;
    Ok((Description { version: VERSION, sources, chain, files: References::default() }, written))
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
