//! The first stage of a grouping, which finds each row's group by the codes of its keys.

use super::Expr;
use super::rows::Rows;
use crate::tables::scan::Values;
use arrow_array::{Array, ArrayRef, Int32DictionaryArray, UInt32Array};
use arrow_schema::SchemaRef;
use arrow_select::take::take;
use datafusion::common::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use datafusion::physical_plan::InputOrderMode;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use std::sync::Arc;

/// The most combinations of codes that a table is kept for.
const COMBINATIONS: usize = 1 << 16;
/// The group that takes the masked rows, so that no total has to test for them. It is never given.
const DISCARDED: usize = 0;
const UNSEEN: usize = usize::MAX;

pub struct Grouping {
    pub keys: Vec<Expr>,
    key_schema: SchemaRef,
    aggregates: Vec<Arc<AggregateFunctionExpr>>,
}

impl Grouping {
    /// `None` unless `step` is a first stage of plain aggregates.
    pub fn of(step: &AggregateExec) -> Option<Self> {
        let (by, aggregates) = (step.group_expr(), step.aggr_expr().to_vec());
        let is_plain = |it: &Arc<AggregateFunctionExpr>| {
            it.groups_accumulator_supported() && it.order_bys().is_empty()
        };
        let suits = *step.mode() == AggregateMode::Partial
            && *step.input_order_mode() == InputOrderMode::Linear
            && step.limit_options().is_none()
            && step.filter_expr().iter().all(Option::is_none)
            && by.is_single()
            && !by.is_empty()
            && aggregates.iter().all(is_plain);
        let key_schema = by.group_schema(&step.input_schema()).ok().filter(|_| suits)?;
        Some(Self { keys: by.input_exprs(), key_schema, aggregates })
    }
}

/// The groups that one partition has met.
pub struct Groups {
    keys: Box<dyn GroupValues>,
    totals: Vec<Box<dyn GroupsAccumulator>>,
    /// The dictionary of each key, and the group of each combination of their codes.
    dictionaries: Vec<ArrayRef>,
    of_codes: Vec<usize>,
    of_rows: Vec<usize>,
}

impl Groups {
    pub fn new(grouping: &Grouping) -> Result<Self> {
        let keys = new_group_values(grouping.key_schema.clone(), &GroupOrdering::None)?;
        let totals = grouping.aggregates.iter().map(|it| it.create_groups_accumulator());
        let (dictionaries, of_codes, of_rows) = Default::default();
        Ok(Self { keys, totals: totals.collect::<Result<_>>()?, dictionaries, of_codes, of_rows })
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn add(&mut self, grouping: &Grouping, mut rows: Rows) -> Result<()> {
        let arguments = grouping.aggregates.iter().flat_map(|it| it.expressions());
        let values = Vec::from_iter(grouping.keys.iter().cloned().chain(arguments));
        rows.columns = rows.evaluate_all(&values)?;
        let keys = ..grouping.keys.len();
        match coded(&rows.columns[keys]) {
            Some(coded) => self.find_by_codes(&coded, &rows)?,
            None => {
                rows.compact()?;
                self.keys.intern(&plain(&rows.columns[keys])?, &mut self.of_rows)?;
                self.of_rows.iter_mut().for_each(|group| *group += 1);
            }
        }
        let mut rest = &rows.columns[keys.end..];
        for (total, aggregate) in self.totals.iter_mut().zip(&grouping.aggregates) {
            let own;
            (own, rest) = rest.split_at(aggregate.expressions().len());
            total.update_batch(&plain(own)?, &self.of_rows, None, self.keys.len() + 1)?;
        }
        Ok(())
    }

    fn find_by_codes(&mut self, keys: &[&Int32DictionaryArray], rows: &Rows) -> Result<()> {
        let Self { dictionaries, of_codes, of_rows, .. } = self;
        let is_known = |(key, known): (&&Int32DictionaryArray, _)| Arc::ptr_eq(key.values(), known);
        if dictionaries.is_empty() || !keys.iter().zip(&*dictionaries).all(is_known) {
            *dictionaries = keys.iter().map(|key| key.values().clone()).collect();
            *of_codes = vec![UNSEEN; dictionaries.iter().map(|it| it.len()).product()];
            of_codes.push(DISCARDED);
        }
        of_rows.clear();
        of_rows.extend(keys[0].keys().values().iter().map(|&code| code as usize));
        for key in &keys[1..] {
            let (codes, count) = (key.keys().values(), key.values().len());
            of_rows
                .iter_mut()
                .zip(codes)
                .for_each(|(all, &code)| *all = *all * count + code as usize);
        }
        for masked in rows.mask.iter().map(|mask| !mask) {
            masked.set_indices().for_each(|row| of_rows[row] = of_codes.len() - 1);
        }
        // Only a combination that a row has becomes a group.
        let (mut unseen, groups) = (Vec::new(), &of_codes[..]);
        for (row, code) in of_rows.iter_mut().enumerate() {
            match groups[*code] {
                UNSEEN => unseen.push(row as u32),
                group => *code = group,
            }
        }
        let is_first = |row: &&u32| {
            std::mem::replace(&mut of_codes[of_rows[**row as usize]], DISCARDED) == UNSEEN
        };
        let firsts = UInt32Array::from(Vec::from_iter(unseen.iter().filter(is_first).copied()));
        if !firsts.is_empty() {
            let key = |key: &&Int32DictionaryArray| {
                Ok(take(key.values(), &take(key.keys(), &firsts, None)?, None)?)
            };
            let mut groups = Vec::new();
            self.keys.intern(&keys.iter().map(key).collect::<Result<Vec<_>>>()?, &mut groups)?;
            for (&row, group) in firsts.values().iter().zip(groups) {
                of_codes[of_rows[row as usize]] = group + 1;
            }
            unseen.iter().for_each(|&row| of_rows[row as usize] = of_codes[of_rows[row as usize]]);
        }
        Ok(())
    }

    /// The keys of each group, and then the state of each aggregate.
    pub fn finish(mut self) -> Result<Vec<ArrayRef>> {
        let (len, mut columns) = (self.len(), self.keys.emit(EmitTo::All)?);
        for total in &mut self.totals {
            columns.extend(total.state(EmitTo::All)?.iter().map(|state| state.slice(1, len)));
        }
        Ok(columns)
    }
}

/// `keys`, if all are coded and their combinations are few.
fn coded(keys: &[Values]) -> Option<Vec<&Int32DictionaryArray>> {
    let (mut all, mut combinations) = (Vec::new(), 1_usize);
    for key in keys {
        let Values::Coded(key) = key else { return None };
        combinations = combinations.saturating_mul(all.push_mut(key).values().len());
    }
    (combinations <= COMBINATIONS).then_some(all)
}

pub fn plain(columns: &[Values]) -> Result<Vec<ArrayRef>> {
    Ok(columns.iter().map(Values::plain).collect::<Result<_, _>>()?)
}
