//! Sorts the terms of a join's conditions by how each can narrow the search.

use super::bounds::{Bound, Line};
use super::candidates::Candidates;
use super::scopes::{Eligible, Scopes};
use super::sides::{LEFT, OfPairs, RIGHT, Sides};
use crate::error::{Result, ensure};
use crate::expr::eval::truth;
use crate::expr::{Comparison, Func, Node};
use crate::schema::Column;

pub struct Terms<'a> {
    sides: Sides<'a>,
    /// The values that must be equal.
    pub keys: Vec<[Column; 2]>,
    /// Those keys that are fields of one name on both sides.
    pub key_names: Vec<&'a str>,
    pub eligible: [Eligible; 2],
    bounds: Vec<Bound>,
    /// What is left to test on each candidate pair.
    rest: Option<Node>,
}

impl<'a> Terms<'a> {
    pub fn new(sides: Sides<'a>, conditions: &[Node]) -> Result<Self> {
        let (keys, key_names, bounds) = Default::default();
        let eligible = sides.lens().map(Eligible::all);
        let mut terms = Self { sides, keys, key_names, eligible, bounds, rest: None };
        for term in conditions.iter().flat_map(Node::terms) {
            if !terms.narrow(term)? {
                let both = |rest| Node::new(Func::And, vec![rest, term.clone()]);
                terms.rest = Some(terms.rest.take().map_or(Ok(term.clone()), both)?);
            }
        }
        Ok(terms)
    }

    /// Whether the term could be made part of the search.
    fn narrow(&mut self, term: &Node) -> Result<bool> {
        if let Some(side) = self.sides.of(term) {
            self.eligible[side].keep(Some(truth(&self.sides.compute(side, term)?)?.into()));
            return Ok(true);
        }
        let Some((operands, swapped)) = self.sides.across(term.inputs()) else { return Ok(false) };
        match *term.func() {
            Func::Compare(Comparison::Ne) => return Ok(false),
            Func::Compare(Comparison::Eq) => {
                self.keys.push(self.sides.compute_both(operands)?);
                self.key_names.extend(self.sides.shared_name(operands));
            }
            Func::Compare(how) => return self.add_order(operands, how, swapped),
            Func::Overlaps => self.add_overlap(&self.sides.compute_both(operands)?)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_order(&mut self, operands: [&Node; 2], how: Comparison, swapped: bool) -> Result<bool> {
        let [left, right] = self.sides.compute_both(operands)?;
        let Some(line) = Line::of(&left.kind, &right.kind) else { return Ok(false) };
        let above = matches!(how, Comparison::Lt | Comparison::Le) != swapped;
        let strict = matches!(how, Comparison::Lt | Comparison::Gt);
        let bound = Bound::new([line.places(&left)?, line.places(&right)?], above, strict);
        self.keep_comparable([&left, &right])?;
        bound.restrict(&mut self.eligible[LEFT]);
        self.bounds.push(bound);
        Ok(true)
    }

    pub fn add_overlap(&mut self, slices: &[Column; 2]) -> Result {
        let (kind, other) = (&slices[LEFT].kind, &slices[RIGHT].kind);
        let slices = [slices[LEFT].as_slices()?, slices[RIGHT].as_slices()?];
        let fit = slices[LEFT].axes.len() == slices[RIGHT].axes.len();
        ensure!(fit, SchemaMismatch, "`{kind}` does not line up with `{other}`");
        for (slices, frame) in slices.iter().zip(self.sides.0) {
            slices.check_bounded().map_err(|error| frame.name_row(error, None))?;
        }
        self.bounds.append(&mut Bound::overlap(slices, &mut self.eligible)?);
        Ok(())
    }

    /// Leaves out the rows whose value is null or NaN.
    pub fn keep_comparable(&mut self, values: [&Column; 2]) -> Result {
        self.eligible.iter_mut().zip(values).try_for_each(|(rows, of)| rows.keep_comparable(of))
    }

    /// Whether each left row can match every row of its scope.
    pub fn only_scope(&self) -> bool {
        self.bounds.is_empty() && self.rest.is_none()
    }

    /// Whether nothing that relates the sides narrows the search.
    pub fn tests_every_pair(&self) -> bool {
        self.keys.is_empty() && self.bounds.is_empty()
    }

    pub fn scopes(&self) -> Result<Scopes> {
        Scopes::new(&self.keys, self.eligible.clone())
    }

    pub fn candidates(self, scopes: Scopes) -> Result<Candidates<'a>> {
        let test = self.rest.map(|rest| OfPairs::new(self.sides, &rest)).transpose()?;
        Ok(Candidates::new(scopes, self.bounds, test))
    }
}
