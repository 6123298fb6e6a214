//! Runs chains on DataFusion.
//!
//! DataFusion plans, streams and spills, while the native kernels still say what each expression
//! means. It keeps neither order nor labels, so both travel as columns of their own, which its
//! optimiser drops where the result does not show them.

mod aggregate;
pub mod errors;
mod execute;
mod fused;
mod inputs;
mod join;
pub mod kernel;
pub mod memory;
mod names;
mod order;
pub mod places;
mod reading;
mod relation;
#[cfg(feature = "cluster")]
pub mod remote;
pub mod runtime;
mod scope;
mod session;
pub mod source;
mod spilling;
mod sql;
mod steps;
pub mod work;

use super::{Engine, Frames, native};
use crate::dataset::{Frame, Program};
use crate::error::Result;
use crate::tables::scan::Scan;
use names::Names;
use relation::Relation;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// The most steps in one plan, counting a shared one at each use. The optimiser's time grows
/// faster than its plan, so a longer chain is run in parts.
const PLAN_STEPS: usize = 128;

#[derive(Clone)]
enum Value {
    Rows(Arc<Frame>),
    Planned(Rc<Planned>),
}

impl From<Arc<Frame>> for Value {
    fn from(rows: Arc<Frame>) -> Self {
        Self::Rows(rows)
    }
}

struct Planned {
    relation: Relation,
    /// The call that gives it.
    call: usize,
    steps: usize,
    rows: OnceCell<Arc<Frame>>,
}

struct Execution<'a> {
    program: &'a Program,
    engine: &'a Engine,
    names: Names,
    /// If present, plans are written here and nothing is run.
    explained: Option<Vec<String>>,
}

pub fn collect(program: &Program, engine: &Engine) -> Result<Arc<Frame>> {
    let mut run = Execution::new(program, engine);
    run.result().and_then(|result| run.rows(result))
}

pub fn stream(program: &Program, engine: &Engine, rows: usize) -> Result<Frames> {
    match Execution::new(program, engine).result()? {
        Value::Rows(frame) => Ok(native::cut(frame, rows)),
        Value::Planned(planned) => execute::frames(&planned.relation, engine, rows),
    }
}

pub fn explain(program: &Program, engine: &Engine) -> Result<Vec<String>> {
    let mut run = Execution { explained: Some(Vec::new()), ..Execution::new(program, engine) };
    run.result().and_then(|result| run.rows(result))?;
    Ok(run.explained.unwrap_or_default())
}

impl<'a> Execution<'a> {
    fn new(program: &'a Program, engine: &'a Engine) -> Self {
        Self { program, engine, names: Names::default(), explained: None }
    }

    fn result(&mut self) -> Result<Value> {
        self.program.fold(&[], |at, inputs| self.call(at, inputs))
    }

    fn call(&mut self, at: usize, mut inputs: Vec<Value>) -> Result<Value> {
        let call = &self.program.calls[at];
        let is_planned =
            |input: &Value| matches!(input, Value::Planned(it) if it.rows.get().is_none());
        let follows_scan = call.op.get::<Scan>().is_some() || inputs.iter().any(is_planned);
        if self.engine.settings.lowers.unwrap_or(follows_scan) {
            if steps(&inputs) >= PLAN_STEPS {
                inputs = inputs
                    .into_iter()
                    .map(|it| self.rows(it).map(Value::Rows))
                    .collect::<Result<_>>()?;
            }
            let lowered =
                self.lower(at, &inputs).map_err(|error| self.program.with_context(at, error))?;
            let can_run = |it: &Relation| !self.engine.is_remote() || kernel::can_travel(&it.plan);
            if let Some(relation) = lowered.filter(can_run) {
                let planned = Planned {
                    relation,
                    call: at,
                    steps: 1 + steps(&inputs),
                    rows: OnceCell::new(),
                };
                return Ok(Value::Planned(planned.into()));
            }
        }
        let inputs =
            inputs.into_iter().map(|input| self.rows(input)).collect::<Result<Vec<_>>>()?;
        Ok(Value::Rows(match self.explained {
            Some(_) => call.rehearsed.clone(),
            None => native::call(self.program, at, &inputs, self.engine)?,
        }))
    }

    /// `None` if the step must run natively.
    fn lower(&self, at: usize, inputs: &[Value]) -> Result<Option<Relation>> {
        let call = &self.program.calls[at];
        let Some(memory) = call.memory.as_ref().filter(|_| steps::is_known(&*call.op)) else {
            return Ok(None);
        };
        let relation = |(input, &value): (&Value, &usize)| {
            let rows = match input {
                Value::Rows(rows) => rows,
                Value::Planned(planned) => match planned.rows.get() {
                    Some(rows) => rows,
                    None => return Ok(planned.relation.clone()),
                },
            };
            // What a step gave was counted when it was read.
            let counted = (value < self.program.inputs.len()).then(|| self.engine.clone());
            inputs::rows(
                rows,
                &self.program.name(value),
                self.engine.is_remote(),
                counted,
                &self.names,
            )
        };
        let inputs = inputs.iter().zip(&call.inputs).map(relation).collect::<Result<Vec<_>>>()?;
        let outlines: Vec<_> = inputs.iter().map(|input| &*input.outline).collect();
        self.program.check_inputs(call, &outlines)?;
        let outline = Arc::new(memory.stamp(call.op.rehearse(&outlines)?, &outlines));
        match call.op.get::<Scan>() {
            Some(scan) => inputs::scan(scan, outline, self.engine.clone(), &self.names).map(Some),
            None => steps::lower(&*call.op, inputs, outline, &self.program.place(at).into()),
        }
    }

    fn rows(&mut self, value: Value) -> Result<Arc<Frame>> {
        let planned = match value {
            Value::Rows(rows) => return Ok(rows),
            Value::Planned(planned) => planned,
        };
        let Planned { relation, call, rows, .. } = &*planned;
        if let Some(rows) = rows.get() {
            return Ok(rows.clone());
        }
        let frame = match &mut self.explained {
            Some(plans) => {
                plans.push(format!(
                    "DataFusion gives #{}:\n{}",
                    call + 1,
                    execute::explain(relation, self.engine)?
                ));
                relation.outline.clone()
            }
            None => {
                let with_context = |error| self.program.with_context(*call, error);
                let frame = execute::collect(relation, self.engine)?.map_err(with_context)?;
                let memory = self.program.calls[*call].memory.as_ref();
                memory.expect("only such calls are lowered").keep(frame).map_err(with_context)?
            }
        };
        Ok(rows.get_or_init(|| frame).clone())
    }
}

fn steps(inputs: &[Value]) -> usize {
    inputs
        .iter()
        .map(|input| if let Value::Planned(planned) = input { planned.steps } else { 0 })
        .sum()
}
