//! Queries: scans, terminals, indexes, and the same answers on every engine.

#[cfg(feature = "query")]
mod codes;
#[cfg(feature = "query")]
mod fusion;
mod indexes;
#[cfg(feature = "query")]
mod memory;
mod plans;
mod pushdown;
mod scans;
mod terminals;
#[cfg(feature = "query")]
mod twins;

use patchframe::query::Engine;

/// A new one of each.
pub fn engines() -> Vec<Engine> {
    vec![
        Engine::native(),
        #[cfg(feature = "query")]
        Engine::datafusion(),
        #[cfg(feature = "cluster")]
        Engine::cluster(crate::jobs::cluster::shared()),
    ]
}
