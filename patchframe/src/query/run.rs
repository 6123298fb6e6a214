//! Runs a chain on its engine, after the rewrites that every engine shares.

use super::results::Plan;
use super::{Engine, Frames, native, pushdown, runner, sinking};
use crate::dataset::{Frame, Program, State};
use crate::error::Result;
use std::sync::Arc;

impl State {
    /// The rows. Unless it `shows_labels`, they may be labelled otherwise than the verbs say.
    pub(super) fn run(&self, shows_labels: bool) -> Result<Arc<Frame>> {
        let Some(step) = &self.step else { return Ok(self.frame.clone()) };
        if let Some(known) = step.memory.result() {
            return Ok(known);
        }
        let (engine, sunk) = (Engine::of(self), sinking::sunk(self, shows_labels).ok().flatten());
        // An error of the rewritten chain would name the wrong step, so the chain itself gives it.
        match sunk.and_then(|sunk| sunk.run_on(&engine).ok()) {
            Some(frame) if shows_labels => step.memory.keep(Arc::unwrap_or_clone(frame)),
            Some(frame) => Ok(frame),
            None => self.run_on(&engine),
        }
    }

    fn run_on(&self, engine: &Engine) -> Result<Arc<Frame>> {
        let program = Program::of(self, &[]);
        let plan = (!self.is_outline && !engine.is_remote()).then(|| Plan::of(&program)).flatten();
        let known = plan.as_ref().and_then(|plan| engine.results.find(plan));
        let frame = match known.zip(self.step.as_ref()) {
            Some((known, step)) => {
                let labels = known.labels.under(self.frame.identity());
                step.memory.keep(Frame { labels, ..Frame::clone(&known) })?
            }
            None => {
                let _held = scans(&program, engine)?;
                runner::collect(&program, engine)?
            }
        };
        plan.into_iter().for_each(|plan| engine.results.keep(plan, &frame));
        Ok(frame)
    }

    /// The same, `rows` rows at a time.
    pub(super) fn frames(&self, rows: usize, shows_labels: bool) -> Result<Frames> {
        let engine = Engine::of(self);
        if engine.is_native() {
            return Ok(native::cut(self.run(shows_labels)?, rows));
        }
        let sunk = sinking::sunk(self, shows_labels).ok().flatten();
        let stream = |chain: &Self| runner::stream(&Program::of(chain, &[]), &engine, rows);
        sunk.and_then(|sunk| stream(&sunk).ok()).map_or_else(|| stream(self), Ok)
    }
}

fn scans(program: &Program, engine: &Engine) -> Result<Vec<Arc<Frame>>> {
    if engine.is_native() { pushdown::run_scans(program, engine) } else { Ok(Vec::new()) }
}
