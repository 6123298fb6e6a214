//! Verbs that follow a field of references to its dataset.

use super::couple::SetFields;
use crate::column::Pooled;
use crate::dataset::{Dataset, Frame, Mode, Op, UsableIn};
use crate::error::{Result, error};
use crate::expr::{Cols, Expr, Node, SelfContained, arena, with_cols};
use crate::schema::{Column, Labels, Ref, Schema};
use crate::util::sealed::Seal;
use serde::{Deserialize, Serialize};

/// A [`Ref`] to `S`, or an `Option` of one. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` does not refer to rows of `{S}`")]
pub trait RefTo<S> {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<S: Schema> RefTo<S> for Ref<S> {
    const SEAL: Seal = Seal(());
}

#[diagnostic::do_not_recommend]
impl<S: Schema> RefTo<S> for Option<Ref<S>> {
    const SEAL: Seal = Seal(());
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// The rows that a field of `plan` points at, each once. Their order and identity stay.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tag { scene: u8 }
    ///
    /// let scenes = Dataset::from_rows([1, 2].map(|scene| Tag { scene }))?;
    /// let boxes = Dataset::from_rows([1, 2, 2].map(|scene| Tag { scene }))?;
    /// let hits = scenes.join(&boxes, |a, b| a.scene.eq(b.scene))?;
    /// let crowded = hits.filter(|hit| count().over(hit.left).ge(2))?;
    /// assert_eq!(scenes.referenced_by(&crowded, |hit| hit.left)?.row(0)?.scene, 2);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the plan was made for another dataset, or names a row that is not here.
    pub fn referenced_by<P: Schema, T: RefTo<S::Root>>(
        &self,
        plan: &Dataset<P, impl UsableIn<M>>,
        field: impl FnOnce(Cols<P>) -> Expr<T> + SelfContained,
    ) -> Result<Self> {
        let refs = with_cols::<P, _, _>(plan.fields(), field, |refs| arena::node(refs.0))?;
        self.derive(ReferencedBy(refs), &[&plan.state])
    }

    /// This plan, with one field of references pointing at the rows of `target` that have the same
    /// index values. It is how a plan moves to a dataset that was read again.
    ///
    /// # Errors
    /// If `target` lacks one of the index values, or the closure gives more than a field.
    pub fn rebind<R: Schema, T: RefTo<R::Root>>(
        &self,
        field: impl FnOnce(Cols<S>) -> Expr<T> + SelfContained,
        target: &Dataset<R, impl UsableIn<M>>,
    ) -> Result<Self> {
        let field = with_cols::<S, _, _>(self.fields(), field, |refs| arena::node(refs.0))?;
        let field = field.as_handle().ok_or_else(|| {
            error!(InvalidArgument, "only a field can be rebound, not an expression made from one")
        })?;
        self.derive(Rebind(field), &[&target.state])
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReferencedBy(Node);

impl Op for ReferencedBy {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (frame, plan) = (inputs[0], inputs[1]);
        let named = frame.labels.resolve(plan.compute_one(&self.0)?.as_refs()?);
        let named =
            named.map_err(|e| plan.name_row(e.in_field(&self.0.describe(&plan.fields)), None))?;
        let mut is_named = vec![false; frame.len()];
        named.iter().flatten().for_each(|row| is_named[row as usize] = true);
        let kept: Vec<_> = (0..frame.len() as u32).filter(|&row| is_named[row as usize]).collect();
        frame.take(&kept.into())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rebind(pub usize);

impl Op for Rebind {
    fn check(&self, inputs: &[&Frame]) -> Result {
        crate::dataset::check_positions([self.0], inputs[0].fields.len())
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (field, target) = (self.0, &inputs[1].labels);
        let mut plan =
            SetFields::Consume { fields: vec![field], reads: false }.run(&inputs[..1])?;
        let Pooled { at, pool } = plan.columns[field].as_refs()?;
        let unbound = Pooled { at: at.clone(), pool: Labels::new(None, pool.column().clone()) };
        let rows = target.resolve(&unbound);
        let rows =
            rows.map_err(|error| plan.name_row(error.in_field(&plan.fields[field].name), None))?;
        let refs = Column::refs(rows, target.clone());
        if plan.index == Some(field) {
            plan.labels = Labels::new(plan.labels.identity(), refs.clone());
        }
        (plan.fields[field].kind, plan.columns[field]) = (refs.kind.clone(), refs);
        plan.inherit(inputs[1]);
        Ok(plan)
    }
}
