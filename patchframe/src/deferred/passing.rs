//! Carries what an operator leaves undeclared from its inputs to its result.

use super::{Family, Transitions};
use crate::column::Data;
use crate::dataset::{CouplingInfo, Frame};
use crate::error::{Result, ensure};
use crate::ops::plan::{JOIN_SIDES, SOURCE};
use crate::schema::{Column, Labels};
use arrow_array::Array;

pub fn pass_through(mut output: Frame, inputs: &[&Frame], declared: Transitions) -> Result<Frame> {
    let Some(&first) = inputs.first() else { return Ok(output) };
    if declared.sources.is_none() {
        inputs.iter().for_each(|input| output.inherit(input));
    }
    if declared.couplings.is_none() {
        require_couplings(first, &output)?;
    }
    if declared.identity.is_none() && output.identity() != first.identity() {
        ensure!(
            has_rows_of(&output, first, declared)?,
            Conflict,
            "it gives rows that are not known to be its input's; declare `identity(Effect::Mint)`"
        );
        output.labels = match output.index {
            Some(_) => output.labels.under(first.identity()),
            None => first.labels.clone(),
        };
    }
    if declared.family() == Family::Plan {
        for (name, input) in [(SOURCE, 0), (JOIN_SIDES[0], 0), (JOIN_SIDES[1], 1)] {
            if let (Ok(field), Some(input)) = (output.position(name), inputs.get(input)) {
                tie(&mut output, field, input)?;
            }
        }
    }
    Ok(output)
}

pub fn couplings(frame: &Frame) -> Vec<String> {
    frame.couplings.0.iter().map(|it| CouplingInfo::new(it, &frame.fields).to_string()).collect()
}

/// A lost coupling is not put back, since the values that were read have been through it already.
fn require_couplings(input: &Frame, output: &Frame) -> Result {
    let kept = couplings(output);
    for coupling in couplings(input) {
        ensure!(
            kept.contains(&coupling),
            Coupling,
            "it loses the coupling `{coupling}`; keep it, or declare `couplings(Effect::Drop)`"
        );
    }
    Ok(())
}

fn has_rows_of(output: &Frame, input: &Frame, declared: Transitions) -> Result<bool> {
    let index =
        |frame: &Frame| frame.index.map(|at| (frame.fields[at].name.clone(), frame.labels.kind()));
    if index(output) != index(input) {
        return Ok(false);
    }
    if output.index.is_some() {
        return Ok(input.labels.positions(output.labels.column())?.null_count() == 0);
    }
    // Only their order says which rows these are, so plain values must bear it out.
    let agrees = |(own, field): (usize, &crate::schema::FieldInfo)| {
        let Ok(at) = input.position(&field.name) else { return true };
        let is_stored = !input.couplings.produces(at) && !output.couplings.produces(own);
        !(is_stored && field.kind.is_scalar()) || output.columns[own] == input.columns[at]
    };
    let is_preserved = matches!(declared.table, None | Some(super::Effect::Preserve));
    Ok(is_preserved && output.len() == input.len() && output.fields.iter().enumerate().all(agrees))
}

/// Makes references that were written down point into `target`.
fn tie(plan: &mut Frame, field: usize, target: &Frame) -> Result {
    let Data::Refs(refs) = &plan.columns[field].data else { return Ok(()) };
    if refs.pool.identity().is_some() {
        return Ok(());
    }
    let rows = target.labels.resolve(refs);
    let rows =
        rows.map_err(|error| plan.name_row(error.in_field(&plan.fields[field].name), None))?;
    plan.columns[field] = Column::refs(rows, target.labels.clone());
    if plan.index == Some(field) {
        plan.labels = Labels::new(plan.labels.identity(), plan.columns[field].clone());
    }
    Ok(())
}
