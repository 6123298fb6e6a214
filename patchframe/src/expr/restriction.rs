//! What a condition says of single fields, so that rows can be ruled out without reading them.

use super::{Comparison, Func, Node};
use crate::schema::Column;

/// The condition can hold only where the field compares so with one of `values`.
#[derive(Clone, Debug)]
pub struct Restriction {
    pub field: usize,
    /// Never `Ne`.
    pub how: Comparison,
    pub values: Column,
}

impl Restriction {
    pub fn sets_floor(&self) -> bool {
        !matches!(self.how, Comparison::Lt | Comparison::Le)
    }

    pub fn sets_ceiling(&self) -> bool {
        !matches!(self.how, Comparison::Gt | Comparison::Ge)
    }
}

impl Node {
    /// The terms that `&` joins, in order.
    pub fn terms(&self) -> Vec<&Self> {
        let (mut pending, mut terms) = (vec![self], Vec::new());
        while let Some(term) = pending.pop() {
            match term.func() {
                Func::And => pending.extend(term.inputs().iter().rev()),
                _ => terms.push(term),
            }
        }
        terms
    }

    /// Those of a condition that reads stored columns only.
    pub fn restrictions(&self) -> Vec<Restriction> {
        self.terms().into_iter().filter_map(restriction).collect()
    }
}

fn restriction(term: &Node) -> Option<Restriction> {
    use Comparison::*;
    let (field, how, values) = match (term.func(), term.inputs()) {
        (Func::IsIn(values), [field]) => (field, Eq, values),
        (Func::Compare(how), [left, right]) if *how != Ne => match (left.func(), right.func()) {
            (_, Func::Literal(value)) => (left, *how, value),
            (Func::Literal(value), _) => (right, [Eq, Ne, Gt, Ge, Lt, Le][*how as usize], value),
            _ => return None,
        },
        _ => return None,
    };
    let field = match (field.func(), field.inputs()) {
        (Func::Required(_), [field]) => field,
        _ => field,
    };
    match field.func() {
        Func::Stored(field) => Some(Restriction { field: *field, how, values: values.clone() }),
        _ => None,
    }
}
