//! Applies a join plan to its two datasets.

use super::collision::Paired;
use super::explode::uncoupled;
use super::pairing::{pair, side};
use super::plan::{JOIN_KEYS, JOIN_SIDES, JoinPlan};
use crate::dataset::{Dataset, Frame, Mode, Op, UsableIn};
use crate::error::Result;
use crate::schema::{Erased, Record, Schema, Side, With};
use crate::util::sealed::Seal;
use serde::{Deserialize, Serialize};

/// A plan that [`merge`](Dataset::merge) can apply to `L` and `R`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not join `{L}` on the left to `{R}` on the right",
    note = "call `left.merge(&right, &plan)` with the sides in the order given to `join`"
)]
pub trait MergePlan<L: Schema, R: Schema>: Schema {
    /// The pair, with the plan's further fields. An erased plan gives erased rows.
    type Merged: Schema;
    #[doc(hidden)]
    const ERASES: Option<Seal> = None;
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<A, B, L: Schema, R: Schema> MergePlan<L, R> for JoinPlan<A, B>
where
    A: Side<Schema = L::Root>,
    B: Side<Schema = R::Root>,
{
    type Merged = (A::Like<L>, B::Like<R>);
    const SEAL: Seal = Seal(());
}

#[diagnostic::do_not_recommend]
impl<P: MergePlan<L, R, Merged: Paired>, T: Record, L: Schema, R: Schema> MergePlan<L, R>
    for With<P, T>
{
    type Merged = With<P::Merged, T>;
    const SEAL: Seal = Seal(());
}

#[diagnostic::do_not_recommend]
impl<L: Schema, R: Schema> MergePlan<L, R> for Erased {
    type Merged = Self;
    const ERASES: Option<Seal> = Some(Seal(()));
    const SEAL: Seal = Seal(());
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// One pair of rows for each row of a join plan, in the plan's order and under its index. The
    /// plan's further fields come along, and no array is read.
    ///
    /// Rows are found by index value and never matched again, so either side may have been sorted,
    /// filtered or extended since. A name that both sides have needs
    /// [`on_collision`](Self::on_collision) before it can be selected.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { venue: String }
    /// #[derive(Schema)]
    /// struct Venue { code: String, fee: f64 }
    ///
    /// let ticks = Dataset::from_rows(["XPAR", "XLON"].map(|venue| Tick { venue: venue.into() }))?;
    /// let venues = Dataset::from_rows([Venue { code: "XLON".into(), fee: 0.5 }])?;
    /// let plan = ticks.left_join(&venues, |tick, venue| tick.venue.eq(venue.code))?;
    /// let merged = ticks.merge(&venues, &plan)?;
    /// assert_eq!(merged.column(|(_, venue)| venue.fee)?, [None, Some(0.5)]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the plan was made for other datasets, or names a row that is not there.
    pub fn merge<R: Schema, P: MergePlan<S, R>>(
        &self,
        right: &Dataset<R, impl UsableIn<M>>,
        plan: &Dataset<P, impl UsableIn<M>>,
    ) -> Result<Dataset<P::Merged, M>> {
        let merged = self.derive(Merge, &[&right.state, &plan.state])?;
        match P::ERASES {
            Some(_) => merged.erase().map(|erased| Dataset::from_state(erased.state)),
            None => Ok(merged),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Merge;

impl Op for Merge {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let plan = uncoupled(inputs[2])?;
        let mapping = [plan.position(JOIN_SIDES[0])?, plan.position(JOIN_SIDES[1])?];
        let picked = |at: usize| {
            let (rows, field) = (inputs[at], &plan.fields[mapping[at]]);
            let picked =
                plan.columns[mapping[at]].as_refs().and_then(|refs| rows.labels.resolve(refs));
            let picked =
                picked.map_err(|error| plan.name_row(error.in_field(&field.name), None))?;
            side(rows, &picked, &plan.labels, field.nullable)
        };
        let keys = plan.metadata.get(JOIN_KEYS).and_then(serde_json::Value::as_array);
        let keys: Vec<_> =
            keys.into_iter().flatten().filter_map(serde_json::Value::as_str).collect();
        let mut merged = pair(picked(0)?, &picked(1)?, &keys)?;
        for at in (0..plan.fields.len()).filter(|at| !mapping.contains(at)) {
            if plan.index == Some(at) {
                merged.index = Some(merged.fields.len());
            }
            merged.fields.push(plan.fields[at].clone());
            merged.columns.push(plan.columns[at].clone());
        }
        merged.inherit(&plan);
        merged.metadata.remove(JOIN_KEYS);
        Ok(merged)
    }
}
