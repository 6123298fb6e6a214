//! A dataset as a DataFusion plan.

use super::errors::caught;
use super::kernel::Place;
use super::names::Names;
use super::scope::Scope;
use crate::array::DType;
use crate::column::Wire;
use crate::dataset::Frame;
use crate::error::Result;
use crate::expr::{Func, Node};
use crate::schema::Kind;
use arrow_schema::DataType;
use datafusion::common::Column;
use datafusion::error::DataFusionError;
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::{
    Expr, ExprFunctionExt, LogicalPlan, LogicalPlanBuilder, SortExpr, cast, lit,
};
use hashbrown::HashSet;
use std::sync::Arc;

/// A column of a plan.
#[derive(Clone)]
pub struct Wired {
    pub name: String,
    pub wire: Wire,
}

impl Wired {
    pub fn expr(&self) -> Expr {
        named(&self.name)
    }
}

pub fn named(name: &str) -> Expr {
    Expr::Column(Column::new_unqualified(name))
}

/// A column to sort by, with nulls last.
#[derive(Clone)]
pub struct OrderKey {
    pub column: Wired,
    pub descends: bool,
}

#[derive(Clone)]
pub struct Relation {
    pub plan: LogicalPlan,
    /// All of the dataset but its rows.
    pub outline: Arc<Frame>,
    /// The stored column of each field.
    pub columns: Vec<Wired>,
    /// Absent while the labels count the rows in their order.
    pub labels: Option<Wired>,
    /// No two rows tie on these. Nothing is sorted until something needs it.
    pub order: Vec<OrderKey>,
    pub names: Names,
}

impl Relation {
    pub fn scope<'a>(&'a self, place: &'a Place) -> Scope<'a> {
        Scope { columns: &self.columns, labels: self.labels.as_ref(), place, names: &self.names }
    }

    /// Puts another node on top of the plan.
    pub fn then(
        &mut self,
        add: impl FnOnce(LogicalPlanBuilder) -> Result<LogicalPlanBuilder, DataFusionError>,
    ) -> Result {
        let plan = LogicalPlanBuilder::new(std::mem::take(&mut self.plan));
        self.plan = add(plan).and_then(LogicalPlanBuilder::build).map_err(caught)?;
        Ok(())
    }

    /// The columns of its fields, its labels and its order.
    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Wired> {
        let order = self.order.iter_mut().map(|key| &mut key.column);
        self.columns.iter_mut().chain(&mut self.labels).chain(order)
    }

    /// Adds columns, each with a hint for its name, and drops those that no longer stand for anything.
    pub fn add(&mut self, values: Vec<(&str, (Expr, Wire))>) -> Result<Vec<Wired>> {
        let mut kept: Vec<_> = self.all_mut().map(|column| column.name.clone()).collect();
        let (mut computed, mut added) = (Vec::new(), Vec::new());
        for (hint, (value, wire)) in values {
            let name = match value {
                Expr::Column(Column { name, .. }) => kept.push_mut(name).clone(),
                value => {
                    let name = self.names.fresh(hint);
                    computed.push(value.alias(&name));
                    name
                }
            };
            added.push(Wired { name, wire });
        }
        if !computed.is_empty() {
            let mut seen = HashSet::new();
            let kept = kept.iter().filter(|name| seen.insert(*name)).map(|name| named(name));
            self.then(|plan| plan.project(kept.chain(computed)))?;
        }
        Ok(added)
    }

    /// `nodes` over stored columns, or `None` if one looks at other rows, reads samples or runs
    /// the user's code.
    pub fn bind(&mut self, nodes: &[Node]) -> Result<Option<Vec<Node>>> {
        if !nodes.iter().all(Node::is_per_row) {
            return Ok(None);
        }
        let bound = self.outline.bind(nodes)?;
        if bound.nodes.iter().flat_map(Node::walk).any(|node| *node.func() == Func::Label) {
            self.number()?;
        }
        Ok((!bound.is_costly()).then_some(bound.nodes))
    }

    /// Adds a column for each bound node, under the name of its field. `None` if one gives arrays.
    pub fn compute(&mut self, nodes: &[(&str, Node)], place: &Place) -> Result<Option<Vec<Wired>>> {
        let scope = self.scope(place);
        let values =
            nodes.iter().map(|(field, node)| Ok(scope.value(node, field)?.map(|it| (*field, it))));
        let values = values.collect::<Result<Option<Vec<_>>>>()?;
        values.map(|values| self.add(values)).transpose()
    }

    /// Binds and computes `nodes`, which errors call by what they say.
    pub fn evaluate(&mut self, nodes: &[Node], place: &Place) -> Result<Option<Vec<Wired>>> {
        let Some(bound) = self.bind(nodes)? else { return Ok(None) };
        let names: Vec<_> = nodes.iter().map(|node| self.outline.describe([node])).collect();
        self.compute(&Vec::from_iter(names.iter().map(String::as_str).zip(bound)), place)
    }

    pub fn sorting(&self) -> Vec<SortExpr> {
        self.order.iter().map(|key| key.column.expr().sort(!key.descends, false)).collect()
    }

    /// Stores labels that count the rows, before rows are dropped or moved.
    pub fn number(&mut self) -> Result {
        if self.labels.is_none() {
            let name = self.names.fresh("place");
            let place = row_number().order_by(self.sorting()).build().map_err(caught)?;
            self.then(|plan| plan.window([place.alias(&name)]))?;
            let label = (
                cast(named(&name), DataType::UInt64) - lit(1_u64),
                Wire::plain(Kind::Number(DType::U64)),
            );
            self.labels = self.add(vec![("label", label)])?.pop();
        }
        Ok(())
    }
}
