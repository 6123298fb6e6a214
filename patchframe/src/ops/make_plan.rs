//! Plans that are written down, label by label.

use super::plan::{RowPlan, SOURCE};
use super::references::Rebind;
use crate::dataset::{Dataset, Frame, Mode};
use crate::error::Result;
use crate::expr::Lacks;
use crate::schema::{Column, FieldInfo, Kind, Record, Schema, With};

/// A plan that picks rows of `S`, each with a `T`.
type Picks<S, T> = With<RowPlan<<S as Schema>::Root>, T>;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// A plan for [`explode`](Self::explode) with one row for each index value, which carries the
    /// fields of its `T`. Index values may repeat, and come in any order.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Recording { #[patchframe(index)] name: String, rate: u32 }
    /// #[derive(Schema)]
    /// struct Call { span: Slice<Seconds> }
    ///
    /// let recordings = Dataset::from_rows([Recording { name: "dawn".into(), rate: 8000 }])?;
    /// let span = Slice::new(Seconds(1.0)..Seconds(2.5))?;
    /// let plan = recordings.make_plan([("dawn", Call { span }), ("dawn", Call { span })])?;
    /// assert_eq!(recordings.explode(&plan)?.column(|(r, _)| r.rate)?.to_vec(), [8000, 8000]);
    /// assert!(recordings.make_plan([("dusk", Call { span })]).is_err());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no row has one of the index values.
    pub fn make_plan<T: Record>(
        &self,
        rows: impl IntoIterator<Item = (impl Into<S::Index>, T)>,
    ) -> Result<Dataset<Picks<S, T>, M>>
    where
        RowPlan<S::Root>: Lacks<T>,
    {
        let (labels, payload): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        self.bound(Self::unbound(labels)?.beside(Dataset::from_rows(payload)?.frame())?)
    }

    /// Like [`make_plan`](Self::make_plan), with nothing but the index values.
    ///
    /// # Errors
    /// If no row has one of the index values.
    pub fn plan_rows(
        &self,
        labels: impl IntoIterator<Item: Into<S::Index>>,
    ) -> Result<Dataset<RowPlan<S::Root>, M>> {
        self.bound(Self::unbound(labels)?)
    }

    fn unbound(labels: impl IntoIterator<Item: Into<S::Index>>) -> Result<Frame> {
        let source = Column::of::<S::Index>(labels.into_iter().map(Into::into))?.referring(None);
        let len = source.len();
        Frame::new(vec![FieldInfo::new(SOURCE, Kind::Any, false)], vec![source], len, None)
    }

    fn bound<P>(&self, plan: Frame) -> Result<Dataset<P, M>> {
        let plan = Dataset::<P, M>::from_state(Dataset::<P>::from_frame(plan).state);
        plan.derive(Rebind(0), &[&self.state])
    }
}
