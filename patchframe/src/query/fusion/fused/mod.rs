//! Filters and groups the rows of Parquet files as they are read, in place of DataFusion's own steps.
//!
//! Text stays as the file's dictionary codes, so a test or a key costs one lookup a row. Rows that
//! fail a test are masked, and are copied out only once few are left.

mod groups;
mod reading;
mod rows;
mod run;

use super::reading::Reading;
use crate::query::Engine;
use crate::tables::scan::Blocks;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{PhysicalExpr, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use groups::Grouping;
use std::sync::Arc;

type Expr = Arc<dyn PhysicalExpr>;

/// The blocks that a plan reads, of a table that can [give codes](Blocks::coded).
pub struct Scanning {
    pub blocks: Arc<dyn Blocks>,
    pub numbers: Vec<usize>,
    pub columns: Vec<usize>,
    /// Whether a column of places follows those.
    pub has_places: bool,
}

enum Step {
    /// Keeps the rows for which this is true.
    Test(Expr),
    /// The columns from here on.
    Columns(Vec<Expr>),
}

/// A scan, and all that is done with each piece of it.
struct Pipeline {
    scanning: Arc<Scanning>,
    steps: Vec<Step>,
    grouping: Option<Grouping>,
    batch_rows: usize,
    counted: Option<Engine>,
}

impl Pipeline {
    /// `None` unless `plan` only filters and projects such a scan.
    fn of(plan: &dyn ExecutionPlan) -> Option<Self> {
        if let Some(source) = plan.downcast_ref::<DataSourceExec>() {
            let Reading { scanning, batch_rows, counted, .. } =
                source.data_source().downcast_ref()?;
            let (scanning, batch_rows, counted) = (scanning.clone()?, *batch_rows, counted.clone());
            return Some(Self { scanning, steps: Vec::new(), grouping: None, batch_rows, counted });
        }
        let mut steps = Vec::new();
        if let Some(filter) = plan.downcast_ref::<FilterExec>().filter(|it| it.fetch().is_none()) {
            steps
                .extend(split_conjunction(filter.predicate()).into_iter().cloned().map(Step::Test));
            let column = |&at: &usize| Arc::new(Column::new("", at)) as Expr;
            let kept = filter.projection().iter();
            steps.extend(kept.map(|kept| Step::Columns(kept.iter().map(column).collect())));
        } else if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
            steps.push(Step::Columns(projection.expr().iter().map(|it| it.expr.clone()).collect()));
        } else {
            plan.downcast_ref::<CooperativeExec>()?;
        }
        let mut pipeline = Self::of(&**plan.children()[0])?;
        pipeline.steps.append(&mut steps);
        Some(pipeline)
    }

    /// The same with the first stage of `aggregate`, if all its keys come as codes.
    fn grouped(aggregate: &AggregateExec) -> Option<Self> {
        let (grouping, pipeline) = (Grouping::of(aggregate)?, Self::of(&**aggregate.input())?);
        let is_coded = grouping.keys.iter().all(|key| pipeline.is_coded(key) == Some(true));
        is_coded.then_some(Self { grouping: Some(grouping), ..pipeline })
    }

    /// Whether `value` is a column of the scan that its first block holds as codes.
    fn is_coded(&self, value: &Expr) -> Option<bool> {
        let mut at = value.downcast_ref::<Column>()?.index();
        for step in self.steps.iter().rev() {
            if let Step::Columns(columns) = step {
                at = columns[at].downcast_ref::<Column>()?.index();
            }
        }
        let Scanning { blocks, numbers, columns, .. } = &*self.scanning;
        Some(blocks.coded()?.has_codes(*numbers.first()?, *columns.get(at)?))
    }
}

/// Puts one step in the place of each such pipeline. It comes after every other rule.
#[derive(Debug)]
pub struct FuseScans;

impl PhysicalOptimizerRule for FuseScans {
    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let fuse = |step: Arc<dyn ExecutionPlan>| {
            let pipeline = match step.downcast_ref::<AggregateExec>() {
                Some(aggregate) => Pipeline::grouped(aggregate),
                None => step.downcast_ref::<FilterExec>().and_then(|filter| Pipeline::of(filter)),
            };
            Ok(match pipeline {
                Some(it) => {
                    Transformed::yes(run::Fused::step(it.into(), step.properties().clone()))
                }
                None => Transformed::no(step),
            })
        };
        plan.transform_down(fuse).data()
    }

    fn name(&self) -> &str {
        "FuseScans"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
