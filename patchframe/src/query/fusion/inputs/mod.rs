//! Scans and rows in memory, as batches with a last column that gives each row's place.

mod in_memory;
mod scanned;

pub use in_memory::rows;
pub use scanned::scan;

use super::errors::caught;
use super::names::Names;
use super::relation::{OrderKey, Relation, Wired};
use super::source::{RowSource, Table};
use crate::column::Wire;
use crate::dataset::Frame;
use crate::error::Result;
use crate::query::Engine;
use arrow_schema::{Field, Schema};
use datafusion::common::TableReference;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::LogicalPlanBuilder;
use std::sync::Arc;

/// `wires` has one for each field, one for any labels that are stored apart, and one for places.
fn relation(
    (name, outline): (&str, Arc<Frame>),
    wires: Vec<Wire>,
    source: impl RowSource,
    counted: Option<Engine>,
    names: &Names,
) -> Result<Relation> {
    let fields = outline.fields.len();
    let hint = |at: usize| outline.fields.get(at).map_or("row", |field| field.name());
    let wired = |(at, wire)| Wired { name: names.fresh(hint(at)), wire };
    let mut columns: Vec<_> = wires.into_iter().enumerate().map(wired).collect();
    let field = |column: &Wired| Field::new(&column.name, column.wire.data_type.clone(), true);
    let table = Table::new(Schema::new(Vec::from_iter(columns.iter().map(field))), source, counted);
    let plan = LogicalPlanBuilder::scan(
        TableReference::bare(name),
        provider_as_source(Arc::new(table)),
        None,
    );
    let labels = Some(columns[outline.index.unwrap_or(fields)].clone());
    let order = Vec::from_iter(columns.pop().map(|column| OrderKey { column, descends: false }));
    columns.truncate(fields);
    Ok(Relation {
        plan: plan.and_then(|it| it.build()).map_err(caught)?,
        outline,
        columns,
        labels,
        order,
        names: names.clone(),
    })
}
