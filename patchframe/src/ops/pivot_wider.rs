//! Turns the rows of a group into the fields of one row.

use super::Grouped;
use super::aggregate::Aggregation;
use crate::array::check_room;
use crate::dataset::{Dataset, Eager, Frame, Mode, Op};
use crate::error::{Result, bail, ensure, error};
use crate::expr::arena::{self, Scope};
use crate::expr::eval::to_text;
use crate::expr::{Agg, Aggregate, Cols, Expr, Func, GroupKey, Handles, Node, Operand};
use crate::expr::{PerGroup, PerRow, SelfContained, with_cols};
use crate::limits;
use crate::schema::internal::Layout;
use crate::schema::keys::Groups;
use crate::schema::{Erased, FieldInfo, Key, Kind, Schema, Value};
use crate::util::debug::opaque_debug;
use arrow_array::{StringViewArray, UInt32Array};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::slice::from_ref;

/// The values of type `T` in a group, by their names of type `N`. See [`Grouped::pivot_wider`].
pub struct Cells<N, T> {
    keys: usize,
    names: RefCell<Vec<String>>,
    types: PhantomData<fn() -> (N, T)>,
}
opaque_debug!(Cells<N, T>);

impl<N: Key, T: Value> Cells<N, T> {
    /// The value in the group's row with this name, or null if there is no such row.
    pub fn of(&self, name: impl Operand<N, PerRow>) -> Agg<Option<T::Present>> {
        let field = arena::node(name.slot()).and_then(|name| {
            let Func::Literal(name) = name.func() else {
                bail!(InvalidArgument, "a cell's name is a constant, not an expression");
            };
            let (name, mut names) = (to_text(name)?.get::<String>(0)?, self.names.borrow_mut());
            let at = names.iter().position(|known| *known == name).unwrap_or_else(|| {
                names.push(name);
                names.len() - 1
            });
            Node::field(self.keys + at).then(Func::Aggregate(Aggregate::First))
        });
        Expr::at(arena::store(field))
    }
}

impl<S: Schema, K: GroupKey, M: Mode> Grouped<S, K, M> {
    /// One row for each group, under a new identity. `cell` gives each row's name and value, and
    /// `build` puts the values into fields: `|key, cells| Aggs::<T> { .. }`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Long { site: u8, month: String, rain: f64 }
    /// #[derive(Schema)]
    /// struct Wide { site: u8, jan: Option<f64>, feb: Option<f64> }
    ///
    /// let row = |site, month: &str, rain| Long { site, month: month.into(), rain };
    /// let long = Dataset::from_rows([row(7, "jan", 3.0), row(8, "jan", 1.0), row(7, "feb", 5.0)])?;
    /// let wide = long.group_by(|c| c.site)?.pivot_wider(
    ///     |c| (c.month, c.rain),
    ///     |site, rain| Aggs::<Wide> { site, jan: rain.of("jan"), feb: rain.of("feb") },
    /// )?;
    /// assert_eq!(wide.column(|c| c.feb)?, [Some(5.0), None]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row's name is null, is not asked for, or is that of another row of its group.
    #[doc(alias = "pivot")]
    pub fn pivot_wider<N: Value<Present: Key>, T: Value, A: Handles<PerGroup>>(
        &self,
        cell: impl FnOnce(Cols<S>) -> (Expr<N>, Expr<T>) + SelfContained,
        build: impl FnOnce(K::PerGroup, &Cells<N::Present, T>) -> A + SelfContained,
    ) -> Result<Dataset<A::Schema, M>> {
        let cell = self.cell(cell)?;
        let keys: Vec<_> = (0..self.keys.len()).map(Node::field).collect();
        let cells = Cells { keys: keys.len(), names: RefCell::default(), types: PhantomData };
        let values = {
            let (_scope, mut keys) = (Scope::open(&[]), keys.iter().cloned());
            let mut next_key = || arena::store(Ok(keys.next().expect("`K` listed these keys")));
            build(K::per_group(&mut next_key), &cells).nodes()?
        };
        let key_fields =
            (1..=keys.len()).map(|at| FieldInfo::new(&format!("key{at}"), Kind::Any, true));
        self.widened(key_fields.collect(), cell, cells.names.take())?
            .derive(Aggregation::new(Layout::of::<A::Schema>()?, keys, values), &[])
    }

    /// Like [`pivot_wider`](Self::pivot_wider), with a field for each key, named as by
    /// [`agg_columns`](Self::agg_columns), and then one for each of `names`. A row's name is
    /// compared [as text](Expr::to_text).
    ///
    /// # Errors
    /// If two fields would have one name, or as for `pivot_wider`.
    pub fn pivot_wider_columns<N: Value<Present: Key>, T: Value>(
        &self,
        cell: impl FnOnce(Cols<S>) -> (Expr<N>, Expr<T>) + SelfContained,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Dataset<Erased, M>> {
        let names: Vec<_> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        self.widened(self.key_fields(names.iter().map(String::as_str))?, self.cell(cell)?, names)
    }

    fn cell<N, T>(&self, cell: impl FnOnce(Cols<S>) -> (Expr<N>, Expr<T>)) -> Result<[Node; 2]> {
        with_cols::<S, _, _>(self.rows.fields(), cell, |(name, value)| {
            Ok([
                arena::node(name.0)?.within(&self.keys)?,
                arena::node(value.0)?.within(&self.keys)?,
            ])
        })
    }

    fn widened(
        &self,
        key_fields: Vec<FieldInfo>,
        [name, value]: [Node; 2],
        names: Vec<String>,
    ) -> Result<Dataset<Erased, M>> {
        let keys = key_fields.into_iter().zip(self.keys.clone()).collect();
        self.rows.derive(PivotWider { keys, name, value, names }, &[])
    }
}

impl<S: Schema, K: GroupKey> Grouped<S, K, Eager> {
    /// Like [`pivot_wider_columns`](Self::pivot_wider_columns), with every name that the rows have,
    /// in order of first appearance. A deferred dataset lacks this verb, since its fields must be
    /// known before its rows.
    ///
    /// # Errors
    /// As for `pivot_wider_columns`.
    pub fn pivot_wider_all<N: Value<Present: Key>, T: Value>(
        &self,
        cell: impl FnOnce(Cols<S>) -> (Expr<N>, Expr<T>) + SelfContained,
    ) -> Result<Dataset<Erased>> {
        let cell = self.cell(cell)?;
        let names = self.rows.frame().compute_one(&cell[0])?;
        let first_rows = Groups::new(from_ref(&names), names.len())?.first_rows;
        let names = to_text(&names.take(&first_rows.into())?)?;
        let names = names.downcast::<StringViewArray>()?.iter().flatten();
        self.widened(self.key_fields(names.clone())?, cell, names.map(Into::into).collect())
    }
}

/// Gives each group's keys, and then its value under each of `names`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PivotWider {
    keys: Vec<(FieldInfo, Node)>,
    name: Node,
    value: Node,
    names: Vec<String>,
}

impl PivotWider {
    /// For each name, the row that has it in each group.
    fn place(
        &self,
        input: &Frame,
        groups: &Groups,
        cell_bytes: usize,
    ) -> Result<Vec<Vec<Option<u32>>>> {
        let (width, len) = (self.names.len(), groups.first_rows.len());
        let (widest, most) = (limits::COLUMNS, limits::ROWS);
        ensure!(width <= widest, Limit, "a pivot gives {width} fields, and the limit is {widest}");
        ensure!(width * len <= most, Limit, "{len} rows of {width} fields pass {most} cells");
        check_room(width * len, size_of::<Option<u32>>() + cell_bytes, "cells")?;
        let mut fields = HashMap::new();
        for (at, name) in self.names.iter().enumerate() {
            let is_new = fields.insert(name.as_str(), at).is_none();
            ensure!(is_new, Conflict, "two results are named `{name}`");
        }
        let names = to_text(&input.compute_one(&self.name)?)?;
        let mut cells = vec![vec![None; len]; width];
        for (row, name) in names.downcast::<StringViewArray>()?.iter().enumerate() {
            let fault = match name.map(|name| (name, fields.get(name))) {
                None => error!(Null, "the name to pivot by is null"),
                Some((name, None)) => {
                    error!(SchemaMismatch, "no field takes the name {name:?}; add one, or `filter`")
                }
                Some((name, Some(&field))) => {
                    let cell = &mut cells[field][groups.of_row[row] as usize];
                    let Some(other) = cell.replace(row as u32) else { continue };
                    let other = input.labels.quoted(other as usize);
                    error!(
                        Conflict,
                        "row {other} has the same key and the name {name:?}; aggregate first"
                    )
                }
            };
            return Err(input.name_row(fault.at_position(row), None));
        }
        Ok(cells)
    }
}

impl Op for PivotWider {
    fn describe(&self, inputs: &[&Frame]) -> String {
        let keys = inputs[0].describe(self.keys.iter().map(|(_, key)| key));
        format!("group_by({keys}).pivot_wider({})", inputs[0].describe([&self.name, &self.value]))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let input = inputs[0];
        ensure!(!self.keys.is_empty(), Format, "a pivot has no key");
        let (mut fields, keys): (Vec<_>, Vec<_>) = self.keys.iter().cloned().unzip();
        let keys = input.compute(&keys)?;
        let groups = Groups::new(&keys, input.len())?;
        let values = input.compute_one(&self.value)?;
        let cells = self.place(input, &groups, values.row_bytes())?;

        let first_rows = UInt32Array::from(groups.first_rows);
        let keys = keys.iter().map(|key| key.take(&first_rows));
        let cells = cells.into_iter().map(|rows| values.take(&rows.into()));
        let columns = keys.chain(cells).collect::<Result<_>>()?;
        fields.extend(self.names.iter().map(|name| FieldInfo::new(name, Kind::Any, true)));
        let mut frame = Frame::new(fields, columns, first_rows.len(), None)?;
        frame.inherit(input);
        Ok(frame)
    }
}
