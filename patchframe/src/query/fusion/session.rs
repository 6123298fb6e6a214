//! The settings under which DataFusion plans and runs.

use super::errors::caught;
use super::memory::{DEFAULT_LIMIT, Shares};
use crate::array::keep_freed_blocks;
use crate::error::Result;
use crate::parallel;
use crate::query::Engine;
use crate::store::scan::PIECE_ROWS;
use datafusion::execution::disk_manager::DiskManagerBuilder;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::SessionConfig;
use std::sync::Arc;

/// The bytes of a thread's memory for each row of a batch.
const ROOM_FOR_A_ROW: usize = 16 << 10;

pub fn session(engine: &Engine, hashes_joins: bool) -> Result<SessionState> {
    let memory = engine.settings.memory_limit.unwrap_or_else(|| *DEFAULT_LIMIT);
    let threads = parallel::threads();
    keep_freed_blocks();
    let mut runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(Shares::new(memory)))
        .with_disk_manager_builder(
            DiskManagerBuilder::default().with_max_temp_directory_size(u64::MAX),
        );
    if let Some(folder) = &engine.settings.spill_folder {
        runtime = runtime.with_temp_file_path(folder);
    }
    // A merge of spills holds a batch of each, so little memory calls for small batches.
    let batch_rows = (memory / threads / ROOM_FOR_A_ROW).clamp(64, PIECE_ROWS);
    let mut config =
        SessionConfig::new().with_target_partitions(threads).with_batch_size(batch_rows);
    // An exchange between partitions that has two spill files open can wait for ever on the first.
    // With this, each is closed after one batch.
    config = config.set_usize("datafusion.execution.max_spill_file_size_bytes", 1);
    let options = config.options_mut();
    // A merge has a share of its own.
    options.execution.sort_spill_reservation_bytes = 0;
    // Dealing batches out would lose the order that a scan has.
    options.optimizer.enable_round_robin_repartition = false;
    options.optimizer.prefer_hash_join = hashes_joins;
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
    let session =
        SessionStateBuilder::new().with_config(config).with_physical_optimizer_rules(rules);
    Ok(session.with_runtime_env(runtime.build_arc().map_err(caught)?).build())
}
