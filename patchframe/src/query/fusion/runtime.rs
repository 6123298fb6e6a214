//! The threads that queries run on.

use crate::error::{Error, Result, bail};
use crate::util::parallel;
use crate::util::process::PerProcess;
use std::sync::OnceLock;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};

/// How long a caller sleeps between looks at rayon's work.
const PATIENCE: Duration = Duration::from_millis(5);
/// Plans are walked by recursion, with large frames in a debug build.
const STACK_BYTES: usize = 16 << 20;

/// The library's own, so that a query can be run from any thread, or from inside another runtime.
static RUNTIME: PerProcess<OnceLock<Result<Runtime>>> = PerProcess::new();

pub fn builder(name: &str) -> Builder {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(parallel::threads()).thread_stack_size(STACK_BYTES);
    builder.thread_name(name).enable_all();
    builder
}

pub fn wait<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (done, result) = std::sync::mpsc::channel();
    let runtime = RUNTIME.get_or_init(|| Ok(builder("patchframe-query").build()?));
    runtime.as_ref().map_err(Error::clone)?.spawn(async move { done.send(work.await).ok() });
    loop {
        match result.recv_timeout(PATIENCE) {
            Ok(outcome) => return outcome,
            // Kernels use rayon, whose every thread may be waiting here for a query.
            Err(RecvTimeoutError::Timeout) => _ = rayon::yield_now(),
            Err(RecvTimeoutError::Disconnected) => bail!(Other, "the query engine panicked"),
        }
    }
}
