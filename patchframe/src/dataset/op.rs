//! What every verb implements.

use super::Frame;
use crate::error::{Result, bail};
use serde_json::Value;
use std::any::Any;
use std::fmt::Debug;

/// One verb with its arguments, written once for every mode.
pub trait Op: Recordable + Any + Debug + Send + Sync {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame>;

    /// The output with no rows, given the inputs with none. It checks all that data is not
    /// needed for.
    fn rehearse(&self, inputs: &[&Frame]) -> Result<Frame> {
        self.run(inputs)
    }

    /// Refuses arguments that only a damaged file could hold, such as a field past the last.
    fn check(&self, _inputs: &[&Frame]) -> Result {
        Ok(())
    }

    /// The call, in about the words that made it.
    fn describe(&self, _inputs: &[&Frame]) -> String {
        self.name().into()
    }

    /// Whether the output's identity and couplings can be known only from the data.
    fn rehearses_outline(&self) -> bool {
        false
    }
}

impl dyn Op {
    pub fn get<O: Op>(&self) -> Option<&O> {
        (self as &dyn Any).downcast_ref()
    }
}

/// How a verb is written down.
#[diagnostic::on_unimplemented(
    note = "derive `Serialize` and `Deserialize` for `{Self}`, and list it in `deferred/built_in.rs`"
)]
pub trait Recordable {
    /// Its name in a saved chain.
    fn name(&self) -> &'static str;
    fn arguments(&self) -> Result<Value>;
    /// Fails as saving it would, without writing any values.
    fn check_saveable(&self) -> Result;
}

pub fn check_positions(positions: impl IntoIterator<Item = usize>, fields: usize) -> Result {
    match positions.into_iter().find(|&at| at >= fields) {
        Some(at) => bail!(Format, "there is no field number {at} among {fields}"),
        None => Ok(()),
    }
}
