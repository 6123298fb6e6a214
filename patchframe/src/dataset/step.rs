//! When a verb runs: at once, or at `collect`.

use super::{Dataset, Deferred, Frame};
use crate::error::Result;
use crate::sealed::Sealed;
use hashbrown::HashMap;
use std::fmt::Debug;
use std::sync::Arc;

/// Whether verbs run at once ([`Eager`]) or are recorded ([`Defer`]). Sealed.
pub trait Mode: Sealed + Send + Sync + 'static {
    #[doc(hidden)]
    const DEFERS: bool;
}

/// Verbs run at once.
pub enum Eager {}
/// Verbs are checked at once, and run at [`collect`](Dataset::collect).
pub enum Defer {}

impl Sealed for Eager {}
impl Mode for Eager {
    const DEFERS: bool = false;
}

impl Sealed for Defer {}
impl Mode for Defer {
    const DEFERS: bool = true;
}

/// The mode of a second dataset that a verb in mode `M` accepts. Sealed.
#[diagnostic::on_unimplemented(
    message = "an eager verb cannot take a deferred dataset",
    note = "`collect()` the argument, or `defer()` the receiver"
)]
pub trait UsableIn<M: Mode>: Mode {}

impl<M: Mode> UsableIn<M> for Eager {}
#[diagnostic::do_not_recommend]
impl UsableIn<Defer> for Defer {}

/// One verb with its arguments, written once for every mode.
pub trait Op: Debug + Send + Sync + 'static {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame>;

    /// The output with no rows, given the inputs with none. It checks all that data is not
    /// needed for.
    fn rehearse(&self, inputs: &[&Frame]) -> Result<Frame> {
        self.run(inputs)
    }
}

/// A dataset without its types.
#[derive(Clone)]
pub struct State {
    /// The rows or, if there is a step, what it rehearsed to.
    pub frame: Arc<Frame>,
    pub step: Option<Arc<Step>>,
}

pub struct Step {
    pub op: Arc<dyn Op>,
    pub inputs: Vec<State>,
}

impl State {
    fn derive(op: Arc<dyn Op>, inputs: &[&Self], defers: bool) -> Result<Self> {
        if !defers {
            let frames: Vec<_> = inputs.iter().map(|input| &*input.frame).collect();
            return Ok(Self { frame: op.run(&frames)?.into(), step: None });
        }
        let empty =
            inputs.iter().map(|input| input.frame.for_rehearsal()).collect::<Result<Vec<_>>>()?;
        let frame = op.rehearse(&empty.iter().collect::<Vec<_>>())?.into();
        let inputs = inputs.iter().map(|&input| input.clone()).collect();
        Ok(Self { frame, step: Some(Arc::new(Step { op, inputs })) })
    }

    /// A step that two others use runs once, so both see one identity.
    fn run(&self, done: &mut HashMap<*const Step, Arc<Frame>>) -> Result<Arc<Frame>> {
        let Some(step) = &self.step else { return Ok(self.frame.clone()) };
        if let Some(frame) = done.get(&Arc::as_ptr(step)) {
            return Ok(frame.clone());
        }
        let inputs = step.inputs.iter().map(|input| input.run(done)).collect::<Result<Vec<_>>>()?;
        let frame =
            Arc::new(step.op.run(&inputs.iter().map(|frame| &**frame).collect::<Vec<_>>())?);
        done.insert(Arc::as_ptr(step), frame.clone());
        Ok(frame)
    }
}

impl<S, M: Mode> Dataset<S, M> {
    /// Runs or records `op` on this dataset, and then `others`.
    pub(crate) fn derive<T>(&self, op: impl Op, others: &[&State]) -> Result<Dataset<T, M>> {
        let inputs = [&[&self.state], others].concat();
        State::derive(Arc::new(op), &inputs, M::DEFERS).map(Dataset::from_state)
    }

    /// Records the verbs that follow instead of running them.
    pub fn defer(&self) -> Deferred<S> {
        Dataset::from_state(self.state.clone())
    }

    /// Runs whatever is recorded.
    ///
    /// # Errors
    /// If a verb fails on the data.
    pub fn collect(&self) -> Result<Dataset<S>> {
        Ok(Dataset::from_state(State { frame: self.state.run(&mut HashMap::new())?, step: None }))
    }
}
