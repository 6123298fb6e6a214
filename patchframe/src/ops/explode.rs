//! Applies a plan to the dataset that it points at.

use super::plan::{PlanFor, SOURCE};
use super::windows::awaiting::awaiting_windows;
use crate::dataset::{Couplings, Dataset, Frame, Mode, Op, UsableIn};
use crate::error::{Result, WarningKind, ensure};
use crate::expr::Node;
use crate::schema::{Exploded, Schema};
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Each row of `plan` beside the row that it points at, in the plan's order and under its
    /// index. No array is read.
    ///
    /// A field of the plan replaces one of the same name here, so this dataset's couplings follow
    /// it. The plan's own couplings are left behind, with a warning.
    ///
    /// If the plan has a window, each array on its dimensions must be sliced by it, or be declared
    /// [`uncut`](crate::Expr::uncut), before it is read. [`cut`](Self::cut) does all three steps.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let plan = traces.windows(|c| c.samples, Grid::new(Time(3)))?;
    /// let halves = traces.explode(&plan)?.column(|(trace, plan)| trace.samples.slice(plan.window))?;
    /// assert_eq!(halves, array![[1, 2, 3], [4, 5, 6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the plan was made for another dataset, or names a row that is not here.
    pub fn explode<P: PlanFor<S::Root>>(
        &self,
        plan: &Dataset<P, impl UsableIn<M>>,
    ) -> Result<Dataset<Exploded<S, P>, M>> {
        self.derive(Explode, &[&plan.state])
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Explode;

impl Op for Explode {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (rows, mut plan) = (inputs[0], uncoupled(inputs[1])?);
        let source = plan.position(SOURCE)?;
        let refs = &plan.columns[source];
        let picked = refs.require().and_then(|()| rows.labels.resolve(refs.as_refs()?));
        let picked = picked.map_err(|error| plan.name_row(error.in_field(SOURCE), None))?;
        let mut frame = awaiting_windows(rows, &mut plan)?.picked(&picked, &plan.labels)?;
        for (at, field) in inputs[1].fields.iter().enumerate().filter(|(_, field)| !field.shadowed)
        {
            let shared =
                |own: &usize| rows.fields[*own].name == field.name && !rows.fields[*own].shadowed;
            for own in (0..rows.fields.len()).filter(shared) {
                // A plan's own keys mean nothing to the rows, so they only hide the rows' fields.
                if at == source || Some(at) == plan.index || Some(own) == rows.index {
                    frame.fields[own].shadowed = true;
                    continue;
                }
                let (name, kind) = (&field.name, &rows.fields[own].kind);
                let fits = *kind == field.kind;
                ensure!(
                    fits,
                    SchemaMismatch,
                    "`{name}` is `{kind}` here, but `{}` in the plan",
                    field.kind
                );
                // The rows' own field keeps the name, since their couplings refer to it.
                (frame.columns[own], plan.fields[at].shadowed) = (plan.columns[at].clone(), true);
                frame.fields[own].windowing =
                    plan.fields[at].windowing.or(frame.fields[own].windowing);
                frame.couplings.0.retain(|coupling| coupling.output != own);
                frame.forget_cuts(own);
            }
        }
        frame.check_required()?;
        frame.index = plan.index.map(|index| rows.fields.len() + index);
        frame.beside(&plan)
    }
}

/// The plan with the values that its couplings give, and without the couplings.
pub fn uncoupled(plan: &Frame) -> Result<Frame> {
    let mut plain = Frame { couplings: Couplings::default(), ..plan.clone() };
    let coupled = plan.couplings.upstream(0..plan.fields.len());
    let values = plan.compute(&coupled.iter().copied().map(Node::field).collect::<Vec<_>>())?;
    for (&field, values) in coupled.iter().zip(values) {
        plain.columns[field] = values;
    }
    if !coupled.is_empty() {
        let message = "the plan's couplings were run once and left behind";
        plain.warn(WarningKind::PlanCouplings, message.into());
    }
    Ok(plain)
}
