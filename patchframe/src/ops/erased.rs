//! Leaving static types, working by field name, and coming back.

use super::project::Project;
use crate::dataset::{Dataset, Frame, Mode, Op, check_positions};
use crate::error::{Result, ensure};
use crate::expr::{Cols, Expr, FieldSet, SelfContained, arena, with_cols};
use crate::schema::internal::Layout;
use crate::schema::{Erased, FieldInfo, Record, Schema, Value};
use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Forgets the schema's type. The same verbs then take fields by name, and check them at each
    /// call. The index, identity and couplings stay.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { price: f64 }
    /// #[derive(Schema)]
    /// struct Cost { cost: f64 }
    ///
    /// let ticks = Dataset::from_rows([Tick { price: 2.0 }, Tick { price: 9.0 }])?.erase()?;
    /// let dear = ticks.filter(|c| c.col::<f64>("price").gt(5.0))?.rename([("price", "cost")])?;
    /// assert_eq!(dear.narrow::<Cost>()?.row(0)?.cost, 9.0);
    /// assert!(dear.narrow::<Tick>().is_err());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If both sides of a pair have a name, and no collision policy has settled it.
    pub fn erase(&self) -> Result<Dataset<Erased, M>> {
        let settled = self.with_one_of_each_key()?;
        let frame = settled.frame();
        let visible = (0..frame.fields.len()).filter(|&at| !frame.fields[at].shadowed);
        let kept: Vec<_> =
            visible.map(|at| frame.position(&frame.fields[at].name)).collect::<Result<_>>()?;
        settled.derive(keeping(frame, &kept), &[])
    }
}

/// The fields at these positions, as one part.
pub(super) fn keeping(frame: &Frame, kept: &[usize]) -> Project {
    let all = Project::all(frame).outputs;
    let output =
        |&at: &usize| (FieldInfo { starts_part: false, ..all[at].0.clone() }, all[at].1.clone());
    let index = kept.iter().position(|&at| Some(at) == frame.index);
    Project { outputs: kept.iter().map(output).collect(), index, sliced: Vec::new() }
}

impl<M: Mode> Dataset<Erased, M> {
    /// The fields of `T`, with their names and types checked now.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    ///
    /// #[derive(Schema)]
    /// struct Rating { chance: f64 }
    ///
    /// let ratings = calls.erase()?.rename([("score", "chance")])?.narrow::<Rating>()?;
    /// assert_eq!(ratings.row(1)?.chance, 0.9);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// Lists every field that is missing or of another type. A null in a field that is not an
    /// `Option` is an error that names its row, and so is an array whose header, if that has been
    /// read, gives another type or other dimensions. Of a source with none read, one is read now.
    pub fn narrow<T: Record>(&self) -> Result<Dataset<T, M>> {
        self.derive(Project::by_name(Layout::of::<T>()?, self.fields())?, &[])
    }

    /// Only these fields: a list of names in its order, or a [`Selector`](crate::Selector). The
    /// index stays, first if it is not among them.
    ///
    /// # Errors
    /// If a name is unknown or repeated, or a field is kept without an input of its coupling.
    pub fn keep(&self, fields: impl FieldSet) -> Result<Self> {
        let mut kept = fields.positions(self.fields(), None)?;
        if let Some(index) = self.frame().index.filter(|index| !kept.contains(index)) {
            kept.insert(0, index);
        }
        self.derive(keeping(self.frame(), &kept), &[])
    }

    /// Without these fields, and the couplings that produce them. A [`Selector`](crate::Selector)
    /// passes over the index.
    ///
    /// # Errors
    /// If a name is unknown, is the index, or is an input of a coupling that remains.
    pub fn drop(&self, fields: impl FieldSet) -> Result<Self> {
        let frame = self.frame();
        let dropped = fields.positions(&frame.fields, frame.index)?;
        if let Some(FieldInfo { name, .. }) = self.index_field() {
            let kept = !dropped.iter().any(|&at| Some(at) == frame.index);
            ensure!(kept, InvalidArgument, "the index `{name}` cannot be dropped");
        }
        let kept: Vec<_> = (0..frame.fields.len()).filter(|at| !dropped.contains(at)).collect();
        self.derive(keeping(frame, &kept), &[])
    }

    /// Renames fields, all at once, so that two can swap names. Couplings follow.
    ///
    /// # Errors
    /// If an old name is unknown, or a new one is taken.
    pub fn rename(
        &self,
        names: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let (old, new): (Vec<_>, Vec<_>) = names.into_iter().unzip();
        let mut renamed = Project::all(self.frame());
        for (at, name) in old.positions(self.fields(), None)?.into_iter().zip(new) {
            let rename = |field: &mut FieldInfo| {
                (field.name, field.column) = (name.as_ref().into(), name.as_ref().into());
                field.reading.aliases.clear();
            };
            rename(&mut renamed.outputs[at].0);
            for (before, (after, _)) in self.fields().iter().zip(&mut renamed.outputs) {
                let parts = before.parts.iter().zip(&mut after.parts);
                parts.filter(|it| it.0.name == self.fields()[at].name).for_each(|it| rename(it.1));
            }
        }
        let mut seen = HashSet::new();
        for (FieldInfo { name, .. }, _) in &renamed.outputs {
            ensure!(seen.insert(name), Conflict, "there is a field `{name}` already");
        }
        drop(seen);
        self.derive(renamed, &[])
    }

    /// Makes a field the index, under a new identity. The old index stays as an ordinary field.
    ///
    /// # Errors
    /// If the field is unknown or cannot be a key, or an index value is null or repeats.
    pub fn set_index(&self, name: &str) -> Result<Self> {
        self.derive(SetIndex(self.frame().position(name)?), &[])
    }

    /// Adds a field, from an expression or from [`column`](crate::expr::column) of values.
    ///
    /// # Errors
    /// If the name is taken, or the expression fails on a row.
    pub fn add_column<T: Value>(
        &self,
        name: &str,
        value: impl FnOnce(Cols<Erased>) -> Expr<T> + SelfContained,
    ) -> Result<Self> {
        let value = with_cols::<Erased, _, _>(self.fields(), value, |value| arena::node(value.0))?;
        let added = Project {
            outputs: vec![(FieldInfo::of::<T>(name), value)],
            index: None,
            sliced: Vec::new(),
        };
        self.derive(Project::all(self.frame()).then(added)?, &[])
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SetIndex(usize);

impl Op for SetIndex {
    fn check(&self, inputs: &[&Frame]) -> Result {
        check_positions([self.0], inputs[0].fields.len())
    }

    fn describe(&self, inputs: &[&Frame]) -> String {
        format!("set_index({})", inputs[0].fields[self.0].name)
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let mut frame = Project { index: Some(self.0), ..Project::all(inputs[0]) }.run(inputs)?;
        if frame.identity() == inputs[0].identity() {
            frame.reindex(Some(self.0))?;
        }
        Ok(frame)
    }
}
