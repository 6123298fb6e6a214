//! Leaves one visible field for each name that both sides of a pair have.

use super::widen::{widen, wider};
use crate::dataset::{Frame, Op};
use crate::error::{Result, ensure, error};
use crate::expr::Node;
use crate::expr::eval::coalesce;
use crate::schema::keys::Keys;
use crate::schema::{Column, FieldInfo};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What becomes of the field that loses its name.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Resolution {
    Keep,
    Fill { must_agree: bool },
    Prefix(String),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettleNames {
    /// The fields of the side that keeps the names.
    pub winners: Range<usize>,
    pub losers: Range<usize>,
    pub resolution: Resolution,
}

impl Op for SettleNames {
    fn check(&self, inputs: &[&Frame]) -> Result {
        let is_inside = |side: &Range<usize>| inputs[0].fields.get(side.clone()).is_some();
        ensure!(
            is_inside(&self.winners) && is_inside(&self.losers),
            Format,
            "a side has no fields"
        );
        Ok(())
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let mut frame = inputs[0].clone();
        self.unite_keys(&mut frame)?;
        let fields = frame.fields.clone();
        let only = |side: &Range<usize>, name: &str| {
            FieldInfo::find(&fields[side.clone()], name).ok().map(|at| side.start + at)
        };
        let collisions = self.losers.clone().filter_map(|loser| {
            let name = fields[loser].name();
            only(&self.winners, name).zip(only(&self.losers, name).filter(|&only| only == loser))
        });
        let collisions: Vec<_> = collisions.collect();
        for &(winner, loser) in &collisions {
            match &self.resolution {
                Resolution::Keep => frame.fields[loser].shadowed = true,
                Resolution::Fill { must_agree } => {
                    fill(&mut frame, inputs[0], [winner, loser], *must_agree)?;
                }
                Resolution::Prefix(prefix) => {
                    let name = format!("{prefix}{}", fields[loser].name);
                    let is_free = fields.iter().all(|field| field.shadowed || field.name() != name);
                    ensure!(is_free, Conflict, "there is a field `{name}` already");
                    frame.fields[loser].name = name.into();
                    frame.fields[loser].column = frame.fields[loser].name.clone();
                }
            }
        }
        Ok(frame)
    }
}

impl SettleNames {
    fn unite_keys(&self, frame: &mut Frame) -> Result {
        while let Some(first) = frame.fields.iter().find(|field| field.is_join_key) {
            let same =
                |&at: &usize| frame.fields[at].is_join_key && frame.fields[at].name == first.name;
            let mut keys: Vec<_> = (0..frame.fields.len()).filter(same).collect();
            keys.iter().for_each(|&at| frame.fields[at].is_join_key = false);
            keys.retain(|&at| !frame.fields[at].shadowed);
            keys.sort_by_key(|&at| (frame.index != Some(at), !self.winners.contains(&at)));
            let Some((&winner, losers)) = keys.split_first() else { continue };
            for &loser in losers {
                let input = frame.clone();
                fill(frame, &input, [winner, loser], false)?;
                if [winner, loser].iter().all(|&at| !input.fields[at].nullable) {
                    redirect(frame, loser, winner)?;
                }
            }
        }
        Ok(())
    }
}

/// Lets the couplings that read one field read another, which is its equal in every row.
fn redirect(frame: &mut Frame, from: usize, to: usize) -> Result {
    if frame.fields[from].kind == frame.fields[to].kind {
        for coupling in frame.couplings.0.iter_mut().filter(|coupling| coupling.output != from) {
            coupling.rule = coupling.rule.renumber(|at| Ok(if at == from { to } else { at }))?;
        }
    }
    Ok(())
}

/// Fills the winner's nulls from the loser, with the values that both have in `input`.
fn fill(frame: &mut Frame, input: &Frame, fields: [usize; 2], must_agree: bool) -> Result {
    let [winner, loser] = fields;
    frame.fields[loser].shadowed = true;
    let (own, other) = (&input.fields[winner], &input.fields[loser]);
    let located = |error: crate::Error| input.name_row(error.in_field(&own.name), None);
    let common = wider(&own.kind, &other.kind);
    if common.is_none() && !own.kind.accepts(&other.kind) && !other.kind.accepts(&own.kind) {
        let (own, other) = (&own.kind, &other.kind);
        return Err(located(error!(
            SchemaMismatch,
            "cannot fill `{own}` values from `{other}` values"
        )));
    }
    if !must_agree && !own.nullable {
        return Ok(());
    }
    let mut values = input.compute(&fields.map(Node::field))?;
    if let Some(kind) = common {
        values =
            values.iter().map(|of| widen(of, &kind)).collect::<Result<_>>().map_err(located)?;
    }
    if must_agree {
        check_agreement(&values[0], &values[1]).map_err(located)?;
    }
    if own.nullable {
        let filled = coalesce(&values[0], &values[1]).map_err(located)?;
        let field = &mut frame.fields[winner];
        (field.kind, field.nullable) = (filled.kind.clone(), other.nullable);
        frame.columns[winner] = filled;
        frame.couplings.0.retain(|coupling| coupling.output != winner);
    }
    Ok(())
}

fn check_agreement(a: &Column, b: &Column) -> Result {
    let keys = if a.kind.is_scalar() { Some((Keys::new(a)?, Keys::new(b)?)) } else { None };
    for row in (0..a.len()).filter(|&row| !a.is_null(row) && !b.is_null(row)) {
        let agree = match (&keys, a.cell(row).zip(b.cell(row))) {
            (Some((a, b)), _) => a.equal(row, b, row),
            (_, Some((a, b))) => {
                (a.item.address(), a.view, a.padding) == (b.item.address(), b.view, b.padding)
            }
            _ => a.take_range(row..row + 1)? == b.take_range(row..row + 1)?,
        };
        if !agree {
            let (a, b) = (a.quoted(row), b.quoted(row));
            let conflict =
                error!(Conflict, "the sides hold {a} and {b}; `keep_chosen` would keep the first");
            return Err(conflict.at_position(row));
        }
    }
    Ok(())
}
