//! Lowers joins that have a key. The left order and then the right is the order of the pairs.

use super::kernel::Place;
use super::order::{dereferenced, key};
use super::relation::{Relation, Wired, named};
use super::scope::Scope;
use crate::dataset::Frame;
use crate::error::Result;
use crate::expr::{Comparison, Func, Node};
use crate::ops::join::op::{Join, Joined, Matching, Method, SemiJoin};
use crate::ops::join::sides::{LEFT, RIGHT, Sides};
use datafusion::logical_expr::{Expr, JoinType};
use hashbrown::HashMap;

/// A join on more runs natively, since DataFusion walks the chain of its terms by recursion.
const MOST_TERMS: usize = 64;

pub fn joined(
    Joined(Join { matching, keeps }): &Joined,
    sides: [Relation; 2],
    outline: &Frame,
    place: &Place,
) -> Result<Option<Relation>> {
    // A side that may be missing can need its couplings stored first.
    if outline.couplings.0.len()
        != sides.iter().map(|side| side.outline.couplings.0.len()).sum::<usize>()
    {
        return Ok(None);
    }
    let kind = match keeps {
        [false, false] => JoinType::Inner,
        [true, false] => JoinType::Left,
        [false, true] => JoinType::Right,
        [true, true] => JoinType::Full,
    };
    let Some([mut pairs, right]) = join(matching, sides, kind, place)? else { return Ok(None) };
    pairs.columns.extend(right.columns);
    pairs.order.extend(right.order);
    pairs.labels = None;
    pairs.distrust_order().map(|()| Some(pairs))
}

pub fn semi_joined(
    op: &SemiJoin,
    mut sides: [Relation; 2],
    place: &Place,
) -> Result<Option<Relation>> {
    sides[LEFT].number()?;
    let kind = if op.matched { JoinType::LeftSemi } else { JoinType::LeftAnti };
    let Some([mut left, _]) = join(&op.matching, sides, kind, place)? else { return Ok(None) };
    left.distrust_order().map(|()| Some(left))
}

/// The sides, with the join as the plan of the left one.
fn join(
    matching: &Matching,
    mut sides: [Relation; 2],
    kind: JoinType,
    place: &Place,
) -> Result<Option<[Relation; 2]>> {
    if !matches!(matching.method, Method::Conditions) {
        return Ok(None);
    }
    sides[RIGHT].rename()?;
    let outlines = sides.each_ref().map(|side| side.outline.clone());
    let (of, split) = (Sides(outlines.each_ref().map(|it| &**it)), outlines[LEFT].fields.len());

    // What reads one side is computed for each of its rows. A term reads those parts by number.
    let (mut parts, mut places): ([Vec<Node>; 2], Vec<(usize, usize)>) = Default::default();
    let mut part = |node: &Node| {
        let Some(side) = of.of(node).filter(|_| node.fields().next().is_some()) else {
            return Ok(None);
        };
        places.push((side, parts[side].len()));
        parts[side].push(node.renumber(|at| Ok(at - side * split))?);
        Ok(Some(Node::leaf(Func::Stored(places.len() - 1))))
    };
    let terms: Vec<_> = matching.conditions.iter().flat_map(Node::terms).collect();
    if terms.len() > MOST_TERMS {
        return Ok(None);
    }
    // A branch must not be evaluated for the pairs that do not take it.
    if terms
        .iter()
        .flat_map(|term| term.walk())
        .any(|node| *node.func() == Func::When && of.of(node).is_none())
    {
        return Ok(None);
    }
    let terms =
        terms.into_iter().map(|term| term.rewrite(&mut part)).collect::<Result<Vec<_>>>()?;
    let (mut computed, names) = (Vec::new(), sides[LEFT].names.clone());
    for (side, parts) in sides.iter_mut().zip(&parts) {
        let Some(columns) = side.evaluate(parts, place)? else { return Ok(None) };
        let plain =
            |column: &Wired| match column.wire.kind.is_scalar() && !column.wire.kind.is_float() {
                true => ("key", key(column, 0, &names)),
                false => ("part", (column.expr(), column.wire.clone())),
            };
        let both = columns
            .iter()
            .map(|it| ("part", (it.expr(), it.wire.clone())))
            .chain(columns.iter().map(plain));
        computed.push(side.add(both.collect())?);
    }
    let columns: Vec<_> = places.iter().map(|&(side, at)| computed[side][at].clone()).collect();
    let plain = |part: &Node| match part.func() {
        Func::Stored(at) => {
            Some(places[*at]).map(|(side, at)| &computed[side][parts[side].len() + at])
        }
        _ => None,
    };

    let scope = Scope { columns: &columns, labels: None, place, names: &names };
    let (mut on, mut has_key) = (Vec::<Expr>::new(), false);
    for term in &terms {
        if let (Func::Compare(Comparison::Eq), [a, b]) = (term.func(), term.inputs())
            && let Some((a, b)) = plain(a).zip(plain(b))
        {
            // Floats and integers of two types have rules of their own.
            if a.wire.kind.is_float() || dereferenced(&a.wire.kind) != dereferenced(&b.wire.kind) {
                return Ok(None);
            }
            on.push(a.expr().eq(b.expr()));
            has_key = true;
        } else if scope.can_fail(term)
            || term.is_costly()
            || term.walk().any(|it| *it.func() == Func::Overlaps)
        {
            return Ok(None);
        } else {
            on.extend(scope.value(term, "condition")?.map(|value| value.0));
        }
    }
    if !has_key {
        return Ok(None);
    }
    let right = std::mem::take(&mut sides[RIGHT].plan);
    sides[LEFT].then(|left| left.join_on(right, kind, on))?;
    Ok(Some(sides))
}

impl Relation {
    /// Gives each column a new name, since both sides may come from one relation.
    fn rename(&mut self) -> Result {
        let (names, mut renamed, mut columns) = (self.names.clone(), HashMap::new(), Vec::new());
        for Wired { name, .. } in self.all_mut() {
            let fresh = renamed.entry(name.clone()).or_insert_with(|| {
                let fresh = names.fresh(name);
                columns.push(named(name).alias(&fresh));
                fresh
            });
            name.clone_from(fresh);
        }
        self.then(|plan| plan.project(columns))
    }
}
