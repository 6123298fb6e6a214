//! Gives each row its matches in a cell.

use super::on::JoinOn;
use super::op::Matching;
use super::pairs::search_all;
use super::sides::{LEFT, RIGHT, Sides};
use super::verbs::matching;
use crate::dataset::cell::column_of_subsets;
use crate::dataset::{Dataset, Frame, Mode, Op, UsableIn};
use crate::error::{Result, ensure};
use crate::expr::{Cols, Lacks, SelfContained};
use crate::schema::{FieldInfo, Labels, Schema, With};
use crate::util::debug::clone_and_debug;
use patchframe_derive::Schema;
use serde::{Deserialize, Serialize};

const ATTACHED: &str = "attached";

/// What [`attach`](Dataset::attach) adds to each row.
#[derive(Schema)]
pub struct Attached<R: Schema> {
    /// The rows that match it, with their index values, identity and couplings.
    pub attached: Dataset<R>,
}
clone_and_debug!(Attached<R: Schema> { attached: Dataset<R> });

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Adds the field `attached`: a dataset of the rows of `right` that match, which is empty if
    /// none does. Every row stays once, with its order, index value and identity.
    ///
    /// It takes any condition that [`left_join`](Self::left_join) does, and the matches come in
    /// the order of that plan. They share the memory of `right`.
    ///
    /// What a way to match adds to a plan, such as `overlap`, is left out. To attach a second
    /// dataset, first `project` the field to another name.
    ///
    /// The field takes about 80 bytes for a row that has a match, and 4 for each further match. A
    /// saved dataset holds each attached row once, in its description, and `load` and `scan` read
    /// all of those into memory.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip { file: String }
    /// #[derive(Schema)]
    /// struct Call { file: String, class: u8 }
    ///
    /// let clips = Dataset::from_rows(["dawn", "noon"].map(|file| Clip { file: file.into() }))?;
    /// let calls = Dataset::from_rows([4, 7].map(|class| Call { file: "dawn".into(), class }))?;
    /// let heard = clips.attach(&calls, |clip, call| clip.file.eq(call.file))?.column(|c| c.attached)?;
    /// assert_eq!(heard[0].column(|call| call.class)?.to_vec(), [4, 7]);
    /// assert!(heard[1].is_empty());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`join`](Self::join), or if an erased dataset has a field `attached` already.
    pub fn attach<R: Schema, C: JoinOn<S::Index, R::Index>>(
        &self,
        right: &Dataset<R, impl UsableIn<M>>,
        on: impl FnOnce(Cols<S>, Cols<R>) -> C + SelfContained,
    ) -> Result<Dataset<With<S, Attached<R>>, M>>
    where
        S: Lacks<Attached<R>>,
    {
        let matching = matching::<S, R, C>(self.fields(), right.fields(), on)?;
        self.derive(Attach(matching), &[&right.state])
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Attach(Matching);

impl Op for Attach {
    fn describe(&self, inputs: &[&Frame]) -> String {
        let fields = [&inputs[LEFT].fields[..], &inputs[RIGHT].fields].concat();
        let conditions = self.0.conditions.iter().map(|node| node.describe(&fields));
        format!("attach({})", conditions.collect::<Vec<_>>().join(", "))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (left, right) = (inputs[LEFT], inputs[RIGHT]);
        let is_new = left.fields.iter().all(|field| field.name() != ATTACHED);
        ensure!(is_new, Conflict, "there is a field `{ATTACHED}` already; rename it first");
        let sides = Sides([left, right]);
        let pieces = search_all(&*self.0.search(sides)?, sides.lens())
            .map_err(|error| left.name_row(error, None))?;
        let rows: Vec<_> = pieces.iter().flat_map(|piece| &piece.right).copied().collect();
        Labels::check_count(rows.len())?;
        let counts = pieces.iter().flat_map(|piece| &piece.counts).copied();
        let cells = column_of_subsets(right.clone().into(), rows, counts);

        let mut frame = left.clone();
        let field = FieldInfo::new(ATTACHED, cells.kind.clone(), false);
        frame.fields.push(FieldInfo { starts_part: true, ..field });
        frame.columns.push(cells);
        frame.inherit(right);
        Ok(frame)
    }
}
