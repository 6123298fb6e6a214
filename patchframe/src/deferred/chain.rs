//! A chain of verbs, apart from its data.

use super::Registry;
use super::stored::{self, Description};
use crate::dataset::{Dataset, Deferred, Frame, Input, Program, State};
use crate::error::{Error, ErrorKind, Result, bail, ensure};
use crate::schema::Schema;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// The verbs that make rows of `S`, with a named slot for each dataset that they start from.
///
/// It is saved without data, and replayed on any datasets that have the same fields.
///
/// ```
/// use patchframe::prelude::*;
/// use patchframe::{Chain, Registry};
///
/// #[derive(Schema)]
/// struct Tick { price: f64 }
///
/// let monday = Dataset::from_rows([Tick { price: 1.0 }])?;
/// let saved = monday.defer_as("ticks").filter(|c| c.price.gt(5.0))?.chain()?.to_json()?;
///
/// let tuesday = Dataset::from_rows([Tick { price: 2.0 }, Tick { price: 9.0 }])?;
/// let chain = Chain::<Tick>::from_json(&saved, &Registry::new())?;
/// assert_eq!(chain.bind("ticks", &tuesday)?.replay()?.collect()?.len(), 1);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[must_use]
pub struct Chain<S> {
    program: Program,
    rows: PhantomData<fn() -> S>,
}

impl<S: Schema> Deferred<S> {
    /// The recorded verbs, without the datasets that they start from.
    ///
    /// Each of those is an input, under the name that [`defer_as`](Dataset::defer_as) gave it, or
    /// else `input1`, `input2` and so on by its place among them. Values that were handed to a
    /// verb, such as a [`column`](crate::expr::column), are part of the chain.
    ///
    /// # Errors
    /// If two datasets have one name.
    pub fn chain(&self) -> Result<Chain<S>> {
        let mut program = Program::of(&self.state, &[]).forgetful();
        for input in &mut program.inputs {
            (input.frame, input.is_bound) = (Frame::empty(&input.frame.signature())?.into(), false);
        }
        for call in &mut program.calls {
            call.rehearsed = Frame::empty(&call.rehearsed.signature())?.into();
        }
        Chain::new(program)
    }
}

impl<S: Schema> Chain<S> {
    fn new(program: Program) -> Result<Self> {
        let mut seen = hashbrown::HashSet::new();
        for Input { name, .. } in &program.inputs {
            ensure!(seen.insert(name), Conflict, "two inputs of the chain are called `{name}`");
        }
        drop(seen);
        Ok(Self { program, rows: PhantomData })
    }

    /// The names of its inputs.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.program.inputs.iter().map(|input| &*input.name)
    }

    /// The steps, and the fields of the inputs. No input's rows are written.
    ///
    /// # Errors
    /// If a step holds a closure, or an operator or a source that is not portable.
    pub fn to_json(&self) -> Result<String> {
        let description = stored::describe(&self.program)?;
        serde_json::to_string(&description).map_err(Error::other)
    }

    /// Reads what [`to_json`](Self::to_json) wrote, and checks each step. None of them runs on
    /// data.
    ///
    /// # Errors
    /// If the text is damaged or of a newer version, names code that `registry` lacks, or does not
    /// give rows of `S`.
    pub fn from_json(text: &str, registry: &Registry) -> Result<Self> {
        let description: Description =
            serde_json::from_str(text).map_err(|cause| Error::caused(ErrorKind::Format, cause))?;
        let (result, inputs) =
            description.open(registry, None, &mut |parts, _| stored::no_table(parts))?;
        result.frame.signature().check::<S>()?;
        Self::new(Program::of(&result, &inputs).forgetful())
    }

    /// The chain with `rows` as the input called `name`.
    ///
    /// # Errors
    /// If there is no such input, or the rows have other fields or another index than it had.
    pub fn bind<T: Schema>(&self, name: &str, rows: &Dataset<T>) -> Result<Self> {
        let mut bound = self.clone();
        let Some(input) = bound.program.inputs.iter_mut().find(|input| input.name == name) else {
            let known = self.inputs().collect::<Vec<_>>().join(", ");
            bail!(InvalidArgument, "the chain has no input `{name}` among {known}");
        };
        let fits = input.frame.signature().require(&rows.frame().signature());
        fits.map_err(|error| error.about(format_args!("input `{name}`")))?;
        for (at, field) in input.frame.fields.iter().enumerate() {
            rows.frame().check_arrays(at, &field.kind)?;
        }
        (input.frame, input.is_bound) = (Arc::clone(&rows.state.frame), true);
        Ok(bound)
    }

    /// The steps, recorded anew on the datasets that are bound.
    ///
    /// # Errors
    /// If an input is not bound, or a step does not suit its inputs.
    pub fn replay(&self) -> Result<Deferred<S>> {
        let Program { inputs, calls, result } = &self.program;
        let state = |(at, Input { name, frame, is_bound }): (usize, &Input)| {
            ensure!(*is_bound, InvalidArgument, "the input `{name}` is not bound");
            // A copy, so that one dataset can stand for two inputs under both names.
            let frame = Arc::new(Frame::clone(frame));
            Ok(Input::named(State::of(frame), name, at))
        };
        let inputs = inputs.iter().enumerate().map(state).collect::<Result<_>>()?;
        let calls = calls.iter().map(|call| (call.op.clone(), call.inputs.clone(), None));
        Program::replay(inputs, calls, |op, _| Ok(op), *result).map(Dataset::from_state)
    }
}

impl<S> Clone for Chain<S> {
    fn clone(&self) -> Self {
        Self { program: self.program.clone(), rows: PhantomData }
    }
}

/// One line for each input and each step.
impl<S> fmt::Display for Chain<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.program.fmt(f)
    }
}

impl<S> fmt::Debug for Chain<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
