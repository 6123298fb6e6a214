//! Turns several fields of a row into as many rows.

use super::erased::keeping;
use super::project::Project;
use super::widen::{widen, wider};
use crate::array::check_room;
use crate::dataset::{Dataset, Frame, Mode, Op, check_positions};
use crate::error::{Result, ensure, error};
use crate::expr::{Cols, Expr, FieldSet, Handles, Node, PerRow, SelfContained, arena, with_cols};
use crate::schema::internal::Layout;
use crate::schema::{Column, Erased, FieldInfo, Kind, Labels, Schema, Value};
use arrow_array::UInt32Array;
use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// One row for each row and each of `fields`, in that order and under a new identity. `build`
    /// makes it of the field's name, its value, and the row: `|name, value, c| Cols::<T> { .. }`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Wide { site: u8, jan: f64, feb: f64 }
    /// #[derive(Schema)]
    /// struct Long { site: u8, month: String, rain: f64 }
    ///
    /// let long = Dataset::from_rows([Wide { site: 7, jan: 3.0, feb: 5.0 }])?.pivot_longer(
    ///     |c| [c.jan, c.feb],
    ///     |month, rain, c| Cols::<Long> { site: c.site, month, rain },
    /// )?;
    /// assert_eq!(long.column(|c| c.month)?, ["jan", "feb"]);
    /// assert_eq!(long.row(1)?.rain, 5.0);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `fields` is empty or holds anything but fields, or as for [`project`](Self::project).
    #[doc(alias = "melt", alias = "unpivot")]
    pub fn pivot_longer<T: Value, F: IntoIterator<Item = Expr<T>>, C: Handles<PerRow>>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
        build: impl FnOnce(Expr<String>, Expr<T>, Cols<S>) -> C + SelfContained,
    ) -> Result<Dataset<C::Schema, M>> {
        let fields = with_cols::<S, _, _>(self.fields(), fields, |fields| {
            let not_a_field =
                || error!(InvalidArgument, "only fields can be pivoted, not expressions");
            let position =
                |field: Expr<T>| arena::node(field.0)?.as_handle().ok_or_else(not_a_field);
            fields.into_iter().map(position).collect()
        })?;
        let added = |at: usize| arena::store(Ok(Node::field(self.fields().len() + at)));
        let build = |cols| build(Expr::at(added(0)), Expr::at(added(1)), cols);
        let nodes = with_cols::<S, _, _>(self.fields(), build, C::nodes)?;
        self.derive::<Erased>(PivotLonger(fields), &[])?
            .derive(Project::new(Layout::of::<C::Schema>()?, nodes), &[])
    }
}

impl<M: Mode> Dataset<Erased, M> {
    /// Like [`pivot_longer`](Self::pivot_longer): the other fields stay, and are followed by two new
    /// ones for the name and the value. A [`Selector`](crate::Selector) passes over the index.
    ///
    /// Numbers of different types widen, as in [`concat_rows`](Self::concat_rows).
    ///
    /// # Errors
    /// If there are no such fields, their types differ, or a new name is taken.
    pub fn pivot_longer_columns(
        &self,
        fields: impl FieldSet,
        names_to: &str,
        values_to: &str,
    ) -> Result<Self> {
        let (len, fields) =
            (self.fields().len(), fields.positions(self.fields(), self.frame().index)?);
        let pivoted: HashSet<_> = fields.iter().copied().collect();
        let kept: Vec<_> = (0..len).filter(|at| !pivoted.contains(at)).collect();
        let long = self.derive::<Erased>(PivotLonger(fields), &[])?;
        let mut project = keeping(long.frame(), &kept);
        for (at, name) in (len..).zip([names_to, values_to]) {
            let FieldInfo { kind, nullable, .. } = &long.fields()[at];
            let outputs = vec![(FieldInfo::new(name, kind.clone(), *nullable), Node::field(at))];
            project = project.then(Project { outputs, index: None, sliced: Vec::new() })?;
        }
        long.derive(project, &[])
    }
}

/// Repeats each row for each of these fields, and adds that field's name and its value.
#[derive(Debug, Serialize, Deserialize)]
pub struct PivotLonger(Vec<usize>);

impl PivotLonger {
    fn nodes(&self) -> Vec<Node> {
        self.0.iter().copied().map(Node::field).collect()
    }

    /// The fields' values, one field after another.
    fn stacked(&self, input: &Frame) -> Result<Column> {
        let columns = input.compute(&self.nodes())?;
        let mut kind = columns[0].kind.clone();
        for (column, &at) in columns.iter().zip(&self.0) {
            let (name, found) = (&input.fields[at].name, &column.kind);
            kind = wider(&kind, found).unwrap_or(kind);
            let fits = wider(&kind, found).is_some() || kind.accepts(found) || found.accepts(&kind);
            ensure!(
                fits,
                SchemaMismatch,
                "field `{name}` is `{found}`, and those before it `{kind}`"
            );
        }
        let widened = columns.into_iter().zip(&self.0).map(|(column, &at)| match kind {
            Kind::Number(_) => widen(&column, &kind)
                .map_err(|error| input.name_row(error.in_field(&input.fields[at].name), None)),
            _ => Ok(column),
        });
        Column::concat(&widened.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())
    }
}

impl Op for PivotLonger {
    fn check(&self, inputs: &[&Frame]) -> Result {
        check_positions(self.0.iter().copied(), inputs[0].fields.len())
    }

    fn describe(&self, inputs: &[&Frame]) -> String {
        format!("pivot_longer({})", inputs[0].describe(&self.nodes()))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (input, len, width) = (inputs[0], inputs[0].len(), self.0.len());
        ensure!(width > 0, InvalidArgument, "there is no field to pivot");
        let labels = Labels::counting(len.saturating_mul(width))?;
        let positions = |pick: &dyn Fn(usize, usize) -> usize| {
            UInt32Array::from_iter_values(
                (0..len * width).map(|at| pick(at / width, at % width) as u32),
            )
        };
        let fields = || self.0.iter().map(|&at| &input.fields[at]);
        let names = Column::of(fields().map(|field| field.name().to_owned()))?;
        // The values are held twice: field by field, and then row by row.
        let added_bytes = names.row_bytes() + 2 * input.columns[self.0[0]].row_bytes();
        check_room(labels.len(), input.row_bytes() + added_bytes, "rows")?;
        let columns = vec![
            names.take(&positions(&|_, field| field))?,
            self.stacked(input)?.take(&positions(&|row, field| field * len + row))?,
        ];
        let added = vec![
            FieldInfo::of::<String>("name"),
            FieldInfo::new("value", Kind::Any, fields().any(|field| field.nullable)),
        ];
        let repeated = input.picked(&positions(&|row, _| row), &labels)?;
        repeated.beside(&Frame::unchecked(added, columns, labels))
    }
}
