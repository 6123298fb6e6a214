//! The settings under which DataFusion plans and runs.

use super::errors::caught;
use super::fused::FuseScans;
use super::memory::{DEFAULT_LIMIT, runtime, spill_settings};
use super::spilling::{Strategy, WholeSorts};
use crate::error::Result;
use crate::query::Engine;
use crate::util::parallel;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::SessionConfig;
use std::sync::Arc;

pub fn session(engine: &Engine, strategy: Strategy) -> Result<SessionState> {
    let memory = engine.settings.memory_limit.unwrap_or_else(|| *DEFAULT_LIMIT);
    let threads = parallel::threads();
    let runtime = runtime(memory, engine.settings.spill_folder.as_deref()).map_err(caught)?;
    let config = SessionConfig::new().with_target_partitions(threads);
    let mut config = spill_settings(config, memory / threads);
    let options = config.options_mut();
    // Dealing batches out would lose the order that a scan has.
    options.optimizer.enable_round_robin_repartition = false;
    options.optimizer.prefer_hash_join = strategy == Strategy::Fastest;
    // This one sets room aside for as many groups as a limit names, outside the memory pool.
    options.optimizer.enable_topk_aggregation = false;
    // One pass drops a count of rows that nothing shows, and only the next sinks a filter past it.
    options.optimizer.max_passes = 8;
    #[cfg(feature = "cluster")]
    if let Some(remote) = &engine.settings.remote {
        config = remote.planning(config).with_extension(Arc::new(remote.clone()));
    }
    // These would evaluate an expression that can fail on rows that a filter drops.
    let mut rules = PhysicalOptimizer::new().rules;
    rules.retain(|rule| {
        rule.name() != "ProjectionPushdown" && !rule.name().starts_with("FilterPushdown")
    });
    if strategy == Strategy::Spilling {
        rules.push(Arc::new(WholeSorts));
    }
    rules.push(Arc::new(FuseScans));
    let session =
        SessionStateBuilder::new().with_config(config).with_physical_optimizer_rules(rules);
    Ok(session.with_runtime_env(runtime).build())
}
