//! Runs a verb, or records it as a step of a chain.

use super::{Dataset, Deferred, Frame, Mode, Op, Program};
use crate::error::{Result, WarningKind, ensure};
use crate::schema::{Column, Identity, Kind};
use parking_lot::Mutex;
use std::any::Any;
use std::sync::{Arc, OnceLock, Weak};

/// A dataset without its types.
#[derive(Clone)]
pub struct State {
    /// The rows or, if there is a step, what it rehearsed to.
    pub frame: Arc<Frame>,
    pub step: Option<Arc<Step>>,
    /// What a saved chain calls these rows, as its input.
    pub name: Option<Arc<str>>,
    /// Whether a step that cannot be saved is refused.
    pub is_strict: bool,
    /// Whether `frame` is sure only of its fields: identities and couplings may turn out otherwise.
    pub is_outline: bool,
    /// What runs the chain, which only `query` looks into. If absent, the default.
    pub engine: Option<Arc<dyn Any + Send + Sync>>,
}

pub struct Step {
    pub op: Arc<dyn Op>,
    pub inputs: Vec<State>,
    pub memory: Arc<Memory>,
}

/// What makes every run of one step give the same dataset.
pub struct Memory {
    /// Stands in for any identity that the step mints.
    pub identity: Identity,
    /// The last result, for as long as something else keeps it.
    result: Mutex<Weak<Frame>>,
    /// That result, if the step itself was collected.
    held: OnceLock<Arc<Frame>>,
    rows: Arc<OnceLock<usize>>,
}

impl Memory {
    fn new(identity: Identity) -> Self {
        Self { identity, result: Mutex::default(), held: OnceLock::new(), rows: Arc::default() }
    }

    /// Keeps the result for as long as the step lives.
    pub fn hold(&self, result: &Arc<Frame>) {
        self.held.get_or_init(|| result.clone());
    }

    pub fn result(&self) -> Option<Arc<Frame>> {
        self.result.lock().upgrade()
    }

    pub fn stamp(&self, mut frame: Frame, inputs: &[&Frame]) -> Frame {
        if !inputs.iter().any(|input| input.holds(frame.identity())) {
            frame.labels = frame.labels.under(self.identity);
        }
        frame
    }

    pub fn keep(&self, stamped: Frame) -> Result<Arc<Frame>> {
        let frame = Arc::new(stamped);
        if frame.identity() == self.identity {
            // Plans over the earlier rows would be taken for plans over these.
            let (before, now) = (*self.rows.get_or_init(|| frame.len()), frame.len());
            ensure!(
                before == now,
                Changed,
                "this gave {before} rows when it was first collected, and gives {now} now"
            );
        }
        *self.result.lock() = Arc::downgrade(&frame);
        Ok(frame)
    }
}

/// Unlinks a chain step by step, since dropping it link within link could overflow the stack.
impl Drop for Step {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.inputs);
        while let Some(input) = pending.pop() {
            if let Some(mut step) = input.step.and_then(Arc::into_inner) {
                pending.append(&mut step.inputs);
            }
        }
    }
}

impl State {
    pub fn of(frame: Arc<Frame>) -> Self {
        Self { frame, step: None, name: None, is_strict: false, is_outline: false, engine: None }
    }

    pub fn derive(op: Arc<dyn Op>, inputs: &[&Self], defers: bool) -> Result<Self> {
        if !defers {
            let frames: Vec<_> = inputs.iter().map(|input| &*input.frame).collect();
            return Ok(Self::of(op.run(&frames)?.into()));
        }
        let obstacle = op.check_saveable().err();
        let mut state = Self::record(op, inputs, Identity::mint()?)?;
        match obstacle {
            Some(obstacle) if state.is_strict => return Err(obstacle),
            Some(obstacle) => {
                let (frame, message) = (Arc::make_mut(&mut state.frame), obstacle.to_string());
                if !frame.warnings.iter().any(|known| known.to_string() == message) {
                    frame.warn(WarningKind::Unsaveable, message);
                }
            }
            None => {}
        }
        Ok(state)
    }

    /// Rehearses `op`, and adds it to the chain. Whatever it mints will be `identity`.
    pub fn record(op: Arc<dyn Op>, inputs: &[&Self], identity: Identity) -> Result<Self> {
        let is_outline = inputs.iter().any(|input| input.is_outline);
        let empty = inputs.iter().map(|input| input.for_rehearsal(is_outline && inputs.len() > 1));
        let empty = empty.collect::<Result<Vec<_>>>()?;
        let empty: Vec<_> = empty.iter().collect();
        op.check(&empty)?;
        let memory = Memory::new(identity);
        Ok(Self {
            frame: memory.stamp(op.rehearse(&empty)?, &empty).into(),
            name: None,
            is_strict: inputs.iter().any(|input| input.is_strict),
            is_outline: is_outline || op.rehearses_outline(),
            engine: inputs.iter().find_map(|input| input.engine.clone()),
            step: Some(Arc::new(Step {
                op,
                inputs: inputs.iter().map(|&input| input.clone()).collect(),
                memory: memory.into(),
            })),
        })
    }

    /// The same chain on `engine`, with its last result forgotten.
    pub fn on(&self, engine: Arc<dyn Any + Send + Sync>) -> Self {
        let mut state = Self { engine: Some(engine), ..self.clone() };
        if let Some(Step { op, inputs, memory }) = self.step.as_deref() {
            let memory = Memory { rows: memory.rows.clone(), ..Memory::new(memory.identity) };
            let step = Step { op: op.clone(), inputs: inputs.clone(), memory: memory.into() };
            (state.frame, state.step) = (Arc::new(Frame::clone(&self.frame)), Some(step.into()));
        }
        state
    }

    /// Beside an outline, whether plans and couplings fit has to wait for the data.
    fn for_rehearsal(&self, is_outline: bool) -> Result<Frame> {
        let mut frame = self.frame.for_rehearsal()?;
        if is_outline {
            frame.couplings.0.clear();
            for column in frame.columns.iter_mut().filter(|it| matches!(it.kind, Kind::Ref(_))) {
                *column = Column::nulls(&column.kind, 0);
            }
        }
        Ok(frame)
    }
}

impl<S, M: Mode> Dataset<S, M> {
    /// Runs or records `op` on this dataset, and then `others`.
    pub(crate) fn derive<T>(&self, op: impl Op, others: &[&State]) -> Result<Dataset<T, M>> {
        let inputs = [&[&self.state], others].concat();
        State::derive(Arc::new(op), &inputs, M::DEFERS).map(Dataset::from_state)
    }

    /// Records the verbs that follow instead of running them. Each is checked as it is recorded.
    ///
    /// A step that could not be saved, such as one with a closure, adds a
    /// [warning](Self::warnings) that gives its line.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { price: f64 }
    ///
    /// let ticks = Dataset::from_rows([2.0, 9.0, 7.0].map(|price| Tick { price }))?;
    /// let dearest = ticks.defer().sort_by(|c| c.price.desc())?.head(1)?;
    /// assert_eq!(dearest.collect()?.row(0)?.price, 9.0);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn defer(&self) -> Deferred<S> {
        Dataset::from_state(self.state.clone())
    }

    /// Like [`defer`](Self::defer), but a step that could not be saved is an error.
    ///
    /// # Errors
    /// If such a step is recorded already.
    pub fn defer_strict(&self) -> Result<Deferred<S>> {
        let program = Program::of(&self.state, &[]);
        program.calls.iter().try_for_each(|call| call.op.check_saveable())?;
        Ok(Dataset::from_state(State { is_strict: true, ..self.state.clone() }))
    }
}

impl<S> Dataset<S> {
    /// Like [`defer`](Self::defer), and names these rows as an input of a [`Chain`](crate::Chain).
    pub fn defer_as(&self, name: &str) -> Deferred<S> {
        Dataset::from_state(State { name: Some(name.into()), ..self.state.clone() })
    }
}
