//! Plans of which every step can spill, for a query whose fastest plan does not fit in memory.

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    /// Joins by hashing, and keeps the first rows of a sort in a heap. Neither can spill.
    Fastest,
    /// Joins by merging sorted sides, and sorts all rows to find the first.
    Spilling,
}

/// Whether the strategies differ on `plan`.
pub fn has_choice(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Join(_) => true,
        LogicalPlan::Limit(limit) if matches!(*limit.input, LogicalPlan::Sort(_)) => true,
        _ => plan.inputs().into_iter().any(has_choice),
    }
}

/// Takes its limit out of each sort, and puts it after.
#[derive(Debug)]
pub struct WholeSorts;

impl PhysicalOptimizerRule for WholeSorts {
    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let split = |step: Arc<dyn ExecutionPlan>| {
            let Some((sort, rows)) = step.downcast_ref::<SortExec>().zip(step.fetch()) else {
                return Ok(Transformed::no(step));
            };
            let whole = SortExec::new(sort.expr().clone(), sort.input().clone())
                .with_preserve_partitioning(sort.preserve_partitioning());
            Ok(Transformed::yes(Arc::new(LocalLimitExec::new(Arc::new(whole), rows)) as _))
        };
        plan.transform_up(split).data()
    }

    fn name(&self) -> &str {
        "WholeSorts"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
