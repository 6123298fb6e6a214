//! The joins, as methods of a dataset.

use super::on::JoinOn;
use super::op::{Join, Joined, Matching, SemiJoin};
use crate::dataset::{Dataset, Mode, UsableIn};
use crate::error::Result;
use crate::expr::arena::Scope;
use crate::expr::{Cols, PerRow, SelfContained};
use crate::ops::MergePlan;
use crate::schema::{FieldInfo, Schema};

macro_rules! joins {
    ($($(#[$doc:meta])* $name:ident $keeps:tt -> $left:ty, $right:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name<R: Schema, C: JoinOn<S::Index, R::Index>>(
            &self,
            right: &Dataset<R, impl UsableIn<M>>,
            on: impl FnOnce(Cols<S>, Cols<R>) -> C + SelfContained,
        ) -> Result<Dataset<C::Plan<$left, $right>, M>> {
            let matching = matching::<S, R, C>(self.fields(), right.fields(), on)?;
            self.derive(Join { matching, keeps: $keeps }, &[&right.state])
        }
    )*};
}

macro_rules! joins_in_one_step {
    ($($(#[$doc:meta])* $name:ident $keeps:tt -> $left:ty, $right:ty;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// As for [`join`](Self::join).
        pub fn $name<R: Schema, C: JoinOn<S::Index, R::Index>>(
            &self,
            right: &Dataset<R, impl UsableIn<M>>,
            on: impl FnOnce(Cols<S>, Cols<R>) -> C + SelfContained,
        ) -> Result<Dataset<<C::Plan<$left, $right> as MergePlan<S, R>>::Merged, M>>
        where
            C::Plan<$left, $right>: MergePlan<S, R>,
        {
            let matching = matching::<S, R, C>(self.fields(), right.fields(), on)?;
            self.derive(Joined(Join { matching, keeps: $keeps }), &[&right.state])
        }
    )*};
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    joins_in_one_step! {
        /// The pairs of rows for which `on` holds: [`join`](Self::join) and [`merge`](Self::merge)
        /// in one step, which a query engine can run on tables larger than memory.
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
        /// let pairs = ticks.joined(&venues, |tick, venue| tick.venue.eq(venue.code))?;
        /// assert_eq!(pairs.column(|(_, venue)| venue.fee)?.to_vec(), [0.5]);
        /// # Ok::<(), patchframe::Error>(())
        /// ```
        joined [false, false] -> S::Root, R::Root;
        /// [`left_join`](Self::left_join) and [`merge`](Self::merge) in one step.
        ///
        /// ```
        /// use patchframe::prelude::*;
        ///
        /// #[derive(Schema)]
        /// struct Call { site: String }
        /// #[derive(Schema)]
        /// struct Site { name: String, height: u32 }
        ///
        /// let calls = Dataset::from_rows(["fen", "oak"].map(|site| Call { site: site.into() }))?;
        /// let sites = Dataset::from_rows([Site { name: "oak".into(), height: 40 }])?;
        /// let pairs = calls.left_joined(&sites, |call, site| call.site.eq(site.name))?;
        /// assert_eq!(pairs.column(|(_, site)| site.height)?, [None, Some(40)]);
        /// # Ok::<(), patchframe::Error>(())
        /// ```
        left_joined [true, false] -> S::Root, Option<R::Root>;
        /// [`right_join`](Self::right_join) and [`merge`](Self::merge) in one step.
        right_joined [false, true] -> Option<S::Root>, R::Root;
        /// [`outer_join`](Self::outer_join) and [`merge`](Self::merge) in one step.
        outer_joined [true, true] -> Option<S::Root>, Option<R::Root>;
    }

    joins! {
        /// Plans the pairs of rows for which `on` holds, in this dataset's order and then that of
        /// `right`. [`merge`](Self::merge) applies the [`JoinPlan`](crate::JoinPlan).
        ///
        /// The terms of a condition, joined by `&`, drive the search where they can: `eq`,
        /// `overlaps` and the order comparisons between the two sides, and any test of one side.
        /// The other terms are tested on the pairs that those leave. The [`join`](crate::join)
        /// module has further ways to match.
        ///
        /// ```
        /// use patchframe::prelude::*;
        ///
        /// #[derive(Schema)]
        /// struct Clip { species: Option<String> }
        /// #[derive(Schema)]
        /// struct Taxon { name: String, class: u8 }
        ///
        /// let clips = Dataset::from_rows([None, Some("owl".into())].map(|species| Clip { species }))?;
        /// let taxa = Dataset::from_rows([Taxon { name: "owl".into(), class: 4 }])?;
        /// let plan = clips.join(&taxa, |clip, taxon| clip.species.eq(taxon.name))?;
        /// assert_eq!(clips.merge(&taxa, &plan)?.column(|(_, taxon)| taxon.class)?.to_vec(), [4]);
        /// # Ok::<(), patchframe::Error>(())
        /// ```
        ///
        /// # Errors
        /// If keys differ in type, a slice has no end, no term narrows the search, or the plan
        /// would pass [`limits::ROWS`](crate::limits::ROWS).
        join [false, false] -> S::Root, R::Root;
        /// Like [`join`](Self::join), with each unmatched row of `self` kept in its place.
        ///
        /// # Errors
        /// As for `join`.
        left_join [true, false] -> S::Root, Option<R::Root>;
        /// Like [`join`](Self::join), with the unmatched rows of `right` last, in their order.
        ///
        /// # Errors
        /// As for `join`.
        right_join [false, true] -> Option<S::Root>, R::Root;
        /// Both a [`left_join`](Self::left_join) and a [`right_join`](Self::right_join).
        ///
        /// # Errors
        /// As for [`join`](Self::join).
        outer_join [true, true] -> Option<S::Root>, Option<R::Root>;
    }

    /// The rows that have a match in `right`, each once. Their order and identity stay.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String }
    /// #[derive(Schema)]
    /// struct Site { name: String, height: u32 }
    ///
    /// let calls = Dataset::from_rows(["fen", "oak"].map(|site| Call { site: site.into() }))?;
    /// let sites = Dataset::from_rows([Site { name: "oak".into(), height: 40 }])?;
    /// let known = calls.semi_join(&sites, |call, site| call.site.eq(site.name))?;
    /// assert_eq!(known.column(|c| c.site)?, ["oak"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`join`](Self::join).
    pub fn semi_join<R: Schema, C: JoinOn<S::Index, R::Index>>(
        &self,
        right: &Dataset<R, impl UsableIn<M>>,
        on: impl FnOnce(Cols<S>, Cols<R>) -> C + SelfContained,
    ) -> Result<Self> {
        let matching = matching::<S, R, C>(self.fields(), right.fields(), on)?;
        self.derive(SemiJoin { matching, matched: true }, &[&right.state])
    }

    /// The rows that [`semi_join`](Self::semi_join) leaves out.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String }
    /// #[derive(Schema)]
    /// struct Site { name: String, height: u32 }
    ///
    /// let calls = Dataset::from_rows(["fen", "oak"].map(|site| Call { site: site.into() }))?;
    /// let sites = Dataset::from_rows([Site { name: "oak".into(), height: 40 }])?;
    /// let unknown = calls.anti_join(&sites, |call, site| call.site.eq(site.name))?;
    /// assert_eq!(unknown.column(|c| c.site)?, ["fen"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`join`](Self::join).
    pub fn anti_join<R: Schema, C: JoinOn<S::Index, R::Index>>(
        &self,
        right: &Dataset<R, impl UsableIn<M>>,
        on: impl FnOnce(Cols<S>, Cols<R>) -> C + SelfContained,
    ) -> Result<Self> {
        let matching = matching::<S, R, C>(self.fields(), right.fields(), on)?;
        self.derive(SemiJoin { matching, matched: false }, &[&right.state])
    }
}

pub(super) fn matching<L: Schema, R: Schema, C: JoinOn<L::Index, R::Index>>(
    left: &[FieldInfo],
    right: &[FieldInfo],
    on: impl FnOnce(Cols<L>, Cols<R>) -> C,
) -> Result<Matching> {
    let fields = [left, right].concat();
    let scope = Scope::open(&fields);
    let (left, right) =
        scope.handles(&fields, |at| (L::handles::<PerRow>(at), R::handles::<PerRow>(at)));
    on(left, right).matching()
}
