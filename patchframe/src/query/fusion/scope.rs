//! Lowers an expression over the columns of a plan to one kernel.

use super::kernel::{Kernel, Naming, Place};
use super::names::Names;
use super::relation::Wired;
use super::work::Work;
use crate::column::Wire;
use crate::error::{Result, error};
use crate::expr::eval::Evaluator;
use crate::expr::{Arithmetic, Func, Node};
use crate::schema::{FieldInfo, Kind};
use datafusion::logical_expr::Expr;

/// The columns that an expression's fields stand for.
pub struct Scope<'a> {
    pub columns: &'a [Wired],
    pub labels: Option<&'a Wired>,
    pub place: &'a Place,
    pub names: &'a Names,
}

impl Scope<'_> {
    /// Whether `node` may raise an error on some row.
    pub fn can_fail(&self, node: &Node) -> bool {
        node.walk().any(|node| node.func().can_fail() && !self.is_float_arithmetic(node))
    }

    fn is_float_arithmetic(&self, node: &Node) -> bool {
        use Arithmetic::*;
        let is_arithmetic = |node: &Node| {
            matches!(
                node.func(),
                Func::Arithmetic(Add | Sub | Mul | Div | Rem) | Func::Negate | Func::Abs
            )
        };
        let mut operand = node;
        while let (true, [first, ..]) = (is_arithmetic(operand), operand.inputs()) {
            operand = first;
        }
        is_arithmetic(node)
            && match operand.func() {
                Func::Stored(at) => self.columns[*at].wire.kind.is_float(),
                Func::Literal(value) => value.kind.is_float(),
                Func::Cast(dtype) => Kind::Number(*dtype).is_float(),
                _ => false,
            }
    }

    /// `node`, which reads stored columns only, as the value of `field`. `None` if it gives arrays.
    pub fn value(&self, node: &Node, field: &str) -> Result<Option<(Expr, Wire)>> {
        let mut used: Vec<&Wired> = Vec::new();
        let over_arguments = node.rewrite(&mut |node| {
            let column = match node.func() {
                Func::Stored(at) => self.columns.get(*at),
                Func::Label => self.labels,
                _ => return Ok(None),
            };
            let column = column.ok_or_else(|| error!(Format, "an expression names no field"))?;
            let at = used.iter().position(|known| known.name == column.name).unwrap_or(used.len());
            used.extend((at == used.len()).then_some(column));
            Ok(Some(Node::leaf(Func::Stored(at))))
        })?;
        if let Func::Stored(at) = over_arguments.func() {
            return Ok(Some((used[*at].expr(), used[*at].wire.clone())));
        }
        let wires: Vec<_> = used.iter().map(|column| column.wire.clone()).collect();
        let empty = wires.iter().map(|wire| wire.join(&[])).collect::<Result<Vec<_>>>()?;
        let Some(wire) = Wire::like(&Evaluator::new(&empty, None, 0).evaluate(&over_arguments)?)
        else {
            return Ok(None);
        };

        // The optimiser puts other expressions in place of the arguments, so they go by number.
        let numbered =
            (1..=used.len()).map(|at| FieldInfo::new(&format!("${at}"), Kind::Any, true));
        let description = over_arguments.describe(&numbered.collect::<Vec<_>>());
        let (can_fail, restrictions) = (self.can_fail(node), over_arguments.restrictions());
        let labels = self.labels.filter(|_| can_fail);
        let arguments = used.into_iter().chain(labels).map(Wired::expr).collect();
        let (field, place) = (field.to_owned(), self.place.clone());
        let work = Work::Expression { node: over_arguments, wires, field, place };
        let mut kernel = Kernel::new(self.names, &description, wire.data_type.clone(), work);
        kernel.restrictions = restrictions;
        kernel.naming = Naming::Here(labels.map(|it| it.wire.clone()));
        Ok(Some((if can_fail { kernel.fallible() } else { kernel }.call(arguments), wire)))
    }
}
