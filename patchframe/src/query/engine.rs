//! What runs a chain, within which limits, and how much it has read.

#[cfg(feature = "cluster")]
use super::fusion::remote::Remote;
use super::results::Results;
use crate::dataset::{Deferred, State};
use parking_lot::Mutex;
use std::sync::{Arc, LazyLock};

/// Runs the chains that are put [`on`](Deferred::on) it. Clones share their counters, and
/// the results that it keeps: up to 64 MiB of the latest, and any that is still in use.
///
/// Every engine gives the same rows, index values and order, but that a total of floats may differ
/// in its last bits. One that reads fewer rows may miss a fault in the others.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Engine {
    #[cfg(feature = "query")]
    pub(crate) settings: Settings,
    counters: Arc<Mutex<EngineCounters>>,
    pub(super) results: Arc<Results>,
}

#[cfg(feature = "query")]
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Whether steps are lowered to DataFusion. If absent, those that follow a scan are.
    pub lowers: Option<bool>,
    pub memory_limit: Option<usize>,
    pub spill_folder: Option<std::path::PathBuf>,
    #[cfg(feature = "cluster")]
    pub remote: Option<Arc<dyn Remote>>,
}

impl Engine {
    /// The default: with the cargo feature `query`, DataFusion for the steps that follow a scan.
    /// All else runs natively.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs each step in memory, as on an eager dataset.
    pub fn native() -> Self {
        Self {
            #[cfg(feature = "query")]
            settings: Settings { lowers: Some(false), ..Settings::default() },
            counters: Arc::default(),
            results: Arc::default(),
        }
    }

    /// What its chains have read so far.
    pub fn counters(&self) -> EngineCounters {
        *self.counters.lock()
    }

    /// The one that a chain was put on.
    pub(super) fn of(chain: &State) -> Self {
        static RESULTS: LazyLock<Arc<Results>> = LazyLock::new(Arc::default);
        let own = chain.engine.as_deref().and_then(|it| it.downcast_ref()).cloned();
        own.unwrap_or_else(|| Self { results: RESULTS.clone(), ..Self::default() })
    }

    /// Whether it lowers nothing.
    pub(super) fn is_native(&self) -> bool {
        #[cfg(feature = "query")]
        return self.settings.lowers == Some(false);
        #[cfg(not(feature = "query"))]
        true
    }

    pub(crate) fn is_remote(&self) -> bool {
        #[cfg(feature = "cluster")]
        return self.settings.remote.is_some();
        #[cfg(not(feature = "cluster"))]
        false
    }

    pub(crate) fn count(&self, add: impl FnOnce(&mut EngineCounters)) {
        add(&mut self.counters.lock());
    }
}

#[cfg(feature = "query")]
impl Engine {
    /// Lowers every step that can be to DataFusion, even over rows in memory.
    pub fn datafusion() -> Self {
        let settings = Settings { lowers: Some(true), ..Settings::default() };
        Self { settings, ..Self::default() }
    }

    /// The bytes that the sorts, groups and joins of one query may hold before they spill to disk.
    /// The default is half the machine's memory. Rows that are collected do not count.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// Where to spill, in place of the system's folder for temporary files.
    pub fn spill_to(mut self, folder: impl AsRef<std::path::Path>) -> Self {
        self.settings.spill_folder = Some(folder.as_ref().to_owned());
        self
    }
}

impl<S> Deferred<S> {
    /// The same chain, to be run by `engine`, with the steps that follow. What another engine
    /// gave is not reused. Where chains meet, the receiver's engine runs both.
    pub fn on(&self, engine: &Engine) -> Self {
        Self::from_state(self.state.on(Arc::new(engine.clone())))
    }
}

/// How much an [`Engine`] has read from files and from datasets in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineCounters {
    /// The rows read, which leaves out those that an index or a file's statistics ruled out.
    pub rows_read: u64,
    /// The columns read, added up over the inputs.
    pub columns_read: u64,
}
