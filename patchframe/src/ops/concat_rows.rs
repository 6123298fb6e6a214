//! Stacks the rows of several datasets.

use super::concat_columns::common_identity;
use super::plan::JOIN_KEYS;
use super::widen::{widen, wider};
use crate::dataset::{Coupling, CouplingInfo, Couplings, Dataset, Frame, Mode, Op, UsableIn};
use crate::error::{Result, bail, ensure};
use crate::schema::{AnyValue, Column, FieldInfo, Labels, RowId, Schema};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

#[diagnostic::on_unimplemented(
    message = "cannot stack `{Self}` rows under `{S}` rows",
    note = "`select` or `project` both to one schema first, or `erase` both"
)]
pub trait SameSchema<S> {}
impl<S> SameSchema<S> for S {}

#[diagnostic::on_unimplemented(
    message = "rows whose index is a `{Self}` field cannot be numbered afresh",
    note = "`select` a schema that declares no index first, or `erase`"
)]
pub trait Renumbered {}
impl Renumbered for RowId {}
impl Renumbered for AnyValue {}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// These rows, then those of each of `others`. Index values stay, and so does an identity that
    /// all share.
    ///
    /// Erased datasets are matched by field name. A field that one lacks is null there, and
    /// numbers of different types are widened if that changes no value.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { pitch: u32 }
    ///
    /// let calls = Dataset::from_rows([440, 880].map(|pitch| Call { pitch }))?;
    /// let turned = calls.tail(1)?.concat_rows([&calls.head(1)?])?;
    /// assert_eq!(turned.identity(), calls.identity());
    ///
    /// assert!(calls.concat_rows([&calls]).is_err());
    /// assert_eq!(calls.concat_rows_renumbered([&calls])?.len(), 4);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an index value repeats, the couplings differ, fields of one name cannot be stacked, or
    /// references point into different datasets.
    #[doc(alias = "vstack")]
    pub fn concat_rows<'a, T: SameSchema<S> + 'a, N: UsableIn<M>>(
        &self,
        others: impl IntoIterator<Item = &'a Dataset<T, N>>,
    ) -> Result<Self> {
        let others: Vec<_> = others.into_iter().map(|other| &other.state).collect();
        self.derive(ConcatRows { renumbers: false }, &others)
    }

    /// Like [`concat_rows`](Self::concat_rows), with the rows numbered from 0 under a new
    /// identity. The index of an erased dataset stays as an ordinary field.
    ///
    /// # Errors
    /// As for `concat_rows`, except that index values may repeat.
    pub fn concat_rows_renumbered<'a, T: SameSchema<S> + 'a, N: UsableIn<M>>(
        &self,
        others: impl IntoIterator<Item = &'a Dataset<T, N>>,
    ) -> Result<Self>
    where
        S::Index: Renumbered,
    {
        let others: Vec<_> = others.into_iter().map(|other| &other.state).collect();
        self.derive(ConcatRows { renumbers: true }, &others)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConcatRows {
    pub renumbers: bool,
}

impl Op for ConcatRows {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        ensure!(!inputs.is_empty(), InvalidArgument, "there are no datasets to stack");
        let stack = Stack::new(inputs);
        let couplings = stack.couplings()?;
        let index = if self.renumbers { None } else { stack.index()? };
        let is_fixed = |at: usize| {
            let uses = |c: &Coupling| c.output == at || c.rule.fields().any(|input| input == at);
            index == Some(at) || couplings.0.iter().any(uses)
        };
        let stacked = (0..stack.fields.len()).map(|at| stack.field(at, !is_fixed(at)));
        let (fields, columns): (Vec<_>, Vec<_>) = stacked.collect::<Result<_>>()?;

        let labels = match index {
            _ if self.renumbers => Labels::counting(inputs.iter().map(|input| input.len()).sum())?,
            Some(at) => Labels::unique(common_identity(inputs)?, columns[at].clone())
                .map_err(|error| error.in_field(&fields[at].name))?,
            None => {
                let labels: Vec<_> = inputs.iter().map(|input| input.labels.column()).collect();
                Labels::unique(common_identity(inputs)?, Column::concat(&labels)?).map_err(
                    |error| {
                        let hint = "`concat_rows_renumbered` numbers the rows afresh";
                        crate::Error::new(error.kind(), format!("{}; {hint}", error.message()))
                    },
                )?
            }
        };
        let mut frame = Frame::unchecked(fields, columns, labels);
        for (at, field) in frame.fields.iter_mut().enumerate().skip(1) {
            field.starts_part = stack.fields[at].0 != stack.fields[at - 1].0;
        }
        (frame.index, frame.couplings) = (index, couplings);
        inputs.iter().for_each(|input| frame.inherit(input));
        if inputs.iter().any(|input| input.metadata.get(JOIN_KEYS) != frame.metadata.get(JOIN_KEYS))
        {
            frame.metadata.remove(JOIN_KEYS);
        }
        Ok(frame)
    }
}

/// The fields of all inputs, matched by the part of the schema that they are in and by name.
struct Stack<'a> {
    inputs: &'a [&'a Frame],
    /// Each field's part, and its first appearance.
    fields: Vec<(usize, &'a FieldInfo)>,
    /// Where each field of each input goes.
    places: Vec<Vec<usize>>,
}

impl<'a> Stack<'a> {
    fn new(inputs: &'a [&'a Frame]) -> Self {
        let in_parts = |input: &&'a Frame| {
            input.fields.iter().scan(0, |part, field| {
                *part += usize::from(field.starts_part);
                Some((*part, field))
            })
        };
        let mut fields: Vec<_> = inputs.iter().flat_map(in_parts).collect();
        fields.sort_by_key(|&(part, _)| part);
        let mut places = HashMap::new();
        fields.retain(|&(part, field)| {
            let next = places.len();
            places.try_insert((part, field.name()), next).is_ok()
        });
        let place = |(part, field): (usize, &FieldInfo)| places[&(part, field.name())];
        let places = inputs.iter().map(|input| in_parts(input).map(place).collect()).collect();
        Self { inputs, fields, places }
    }

    fn index(&self) -> Result<Option<usize>> {
        let index = |at: usize| self.inputs[at].index.map(|index| self.places[at][index]);
        if let Some(other) = (1..self.inputs.len()).find(|&at| index(at) != index(0)) {
            let name = |at| {
                index(at).map_or("row number".into(), |at| format!("`{}`", self.fields[at].1.name))
            };
            bail!(
                SchemaMismatch,
                "cannot stack rows indexed by {} under rows indexed by {}",
                name(other),
                name(0)
            );
        }
        Ok(index(0))
    }

    /// The couplings that every input must have.
    fn couplings(&self) -> Result<Couplings> {
        let of = |at: usize| {
            let moved = |Coupling { output, rule }: &Coupling| {
                let rule = rule.renumber(|field| Ok(self.places[at][field]))?;
                Ok(Coupling { output: self.places[at][*output], rule })
            };
            self.inputs[at].couplings.0.iter().map(moved).collect::<Result<_>>().map(Couplings)
        };
        let first = of(0)?;
        for at in 1..self.inputs.len() {
            let other = of(at)?;
            // Only the couplings of one field have an order.
            let differs = |c: &&Coupling| !first.of(c.output).eq(other.of(c.output));
            if let Some(coupling) = first.0.iter().chain(&other.0).find(differs) {
                let fields: Vec<_> = self.fields.iter().map(|&(_, field)| field.clone()).collect();
                let coupling = CouplingInfo::new(coupling, &fields);
                bail!(
                    Coupling,
                    "the rows do not all have the coupling `{coupling}`; `consume` it first"
                );
            }
        }
        Ok(first)
    }

    fn field(&self, at: usize, may_widen: bool) -> Result<(FieldInfo, Column)> {
        let own = self.places.iter().map(|places| places.iter().position(|&place| place == at));
        let own: Vec<_> = self.inputs.iter().zip(own).collect();
        let mut field = self.fields[at].1.clone();
        for &(input, own) in &own {
            let Some(own) = own.map(|own| &input.fields[own]) else {
                field.nullable = true;
                continue;
            };
            let (name, settled_alike) = (&own.name, own.shadowed == field.shadowed);
            ensure!(
                settled_alike,
                Conflict,
                "the rows settle the collision of `{name}` differently"
            );
            field.nullable |= own.nullable;
            field.is_join_key &= own.is_join_key;
            field.kind = wider(&field.kind, &own.kind).filter(|_| may_widen).unwrap_or(field.kind);
        }
        let part =
            |&(input, own): &(&&Frame, Option<usize>)| match own.map(|own| &input.columns[own]) {
                None => Ok(Column::nulls(&field.kind, input.len())),
                Some(column) if may_widen && wider(&field.kind, &column.kind).is_some() => {
                    widen(column, &field.kind).map_err(|error| input.name_row(error, None))
                }
                Some(column) => Ok(column.clone()),
            };
        let parts = own.iter().map(part).collect::<Result<Vec<_>>>();
        let column = parts.and_then(|parts| Column::concat(&parts.iter().collect::<Vec<_>>()));
        let column = column.map_err(|error| error.in_field(&field.name))?;
        Ok((field, column))
    }
}
