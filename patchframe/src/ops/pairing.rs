//! Puts the rows of two frames side by side.

use super::couple::SetFields;
use crate::dataset::{Coupling, Frame, Op};
use crate::error::Result;
use crate::expr::{Func, Node};
use crate::schema::{Column, FieldInfo, Labels};
use arrow_array::UInt32Array;
use std::sync::Arc;

/// The rows of `frame` at these positions, under `labels`. If it `may_miss` rows, its fields become
/// nullable and are all null at a null position.
pub fn side(
    frame: &Frame,
    rows: &UInt32Array,
    labels: &Arc<Labels>,
    may_miss: bool,
) -> Result<Frame> {
    if !may_miss {
        return frame.picked(rows, labels);
    }
    let mut side = null_when_missing(frame)?.picked(rows, labels)?;
    side.fields.iter_mut().for_each(|field| field.nullable = true);
    Ok(side)
}

/// The frame with couplings that make nothing out of a missing row, as `gain.or(1.0)` would.
fn null_when_missing(frame: &Frame) -> Result<Frame> {
    let mut guarded = frame.clone();
    for coupling in guarded.couplings.0.iter_mut().filter(|coupling| !keeps_null(&coupling.rule)) {
        let Some(witness) = witness(frame, coupling) else {
            let consume = SetFields::Consume { fields: vec![coupling.output], reads: false };
            return null_when_missing(&consume.run(&[frame])?);
        };
        let null = Node::leaf(Func::Literal(Column::nulls(&frame.fields[coupling.output].kind, 1)));
        let missing = Node::field(witness).then(Func::IsNull)?;
        coupling.rule = Node::new(Func::When, vec![missing, null, coupling.rule.clone()])?;
    }
    Ok(guarded)
}

/// Whether the rule surely gives null when every field is null.
fn keeps_null(rule: &Node) -> bool {
    use Func::*;
    let makes_values = |node: &Node| {
        matches!(node.func(), Coalesce | IsNull | When | And | Or | Required(_) | Computed(_))
    };
    rule.fields().next().is_some() && !rule.walk().any(makes_values)
}

/// A field that is null only in a missing row: one of the coupling's inputs if that can be.
fn witness(frame: &Frame, coupling: &Coupling) -> Option<usize> {
    let couplings = &frame.couplings;
    let is_plain = |&field: &usize| {
        let mut rules = couplings.upstream([field]).into_iter().flat_map(|at| couplings.of(at));
        !frame.fields[field].nullable && rules.all(|coupling| keeps_null(&coupling.rule))
    };
    coupling.rule.fields().chain(0..frame.fields.len()).find(is_plain)
}

/// Two sides as one frame. The fields named in `keys` were matched with each other.
pub fn pair(left: Frame, right: &Frame, keys: &[&str]) -> Result<Frame> {
    let split = left.fields.len();
    let mut pair = left.beside(right)?;
    for own in &right.fields {
        let named = |at: &usize| pair.fields[*at].name == own.name && !pair.fields[*at].shadowed;
        let all: Vec<_> = (0..pair.fields.len()).filter(named).collect();
        let (left, right) = all.split_at(all.partition_point(|&at| at < split));
        if left.is_empty() || right.is_empty() {
            continue;
        }
        let is_one =
            |side: &[usize]| side.len() == 1 || side.iter().all(|&at| pair.fields[at].is_join_key);
        let fits = |other: &FieldInfo| {
            other.kind == own.kind || (other.kind.is_integer() && own.kind.is_integer())
        };
        let is_key = keys.contains(&own.name())
            && is_one(left)
            && is_one(right)
            && all.iter().all(|&at| fits(&pair.fields[at]));
        all.iter().for_each(|&at| pair.fields[at].is_join_key = is_key);
    }
    Ok(pair)
}
