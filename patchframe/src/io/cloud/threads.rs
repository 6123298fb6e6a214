//! The threads that make requests, and those that wait for them.
//!
//! Callers wait on plain locks and never enter the runtime, so they may be inside one of their own.

use crate::error::{Result, error};
use crate::util::process::PerProcess;
use futures_util::FutureExt;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Runtime};

const NETWORK_THREADS: usize = 4;
const WAITING_THREADS: usize = 32;

static RUNTIME: PerProcess<OnceLock<Result<Runtime>>> = PerProcess::new();
/// How many are in flight, to all stores.
static REQUESTS: PerProcess<AtomicUsize> = PerProcess::new();

fn start_runtime() -> Result<Runtime> {
    let threads = std::thread::available_parallelism()?.get().min(NETWORK_THREADS);
    let mut builder = Builder::new_multi_thread();
    Ok(builder.worker_threads(threads).thread_name("patchframe-net").enable_all().build()?)
}

/// Runs a request in the background, and gives its outcome to `done` however it ends.
pub fn spawn<T: Send + 'static>(
    request: impl Future<Output = Result<T>> + Send + 'static,
    done: impl FnOnce(Result<T>) + Send + 'static,
) {
    let panicked = |_| Err(error!(Io, "the request cannot be made; check the store's settings"));
    let outcome = AssertUnwindSafe(request).catch_unwind();
    match RUNTIME.get_or_init(start_runtime) {
        Ok(runtime) => {
            drop(runtime.spawn(outcome.map(move |it| done(it.unwrap_or_else(panicked)))))
        }
        Err(error) => done(Err(error.clone())),
    }
}

pub fn wait<T: Send + 'static>(
    request: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    spawn(request, move |outcome| drop(sender.send(outcome)));
    receiver.recv().expect("`spawn` always gives an outcome")
}

/// Waits for threads that have been told to stop, unless a request may be holding them up. They
/// then end by themselves, once that does.
pub fn join_unless_held_up(threads: Vec<JoinHandle<()>>) {
    const GRACE: Duration = Duration::from_millis(100);
    let began = Instant::now();
    while !threads.iter().all(JoinHandle::is_finished) {
        if began.elapsed() > GRACE && REQUESTS.load(Relaxed) > 0 {
            return;
        }
        thread::sleep((began.elapsed() / 8).min(GRACE));
    }
    threads.into_iter().for_each(|thread| drop(thread.join()));
}

/// Runs `work` in a pool of many threads, for parallel iterators that wait on requests.
pub fn on_io_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: PerProcess<OnceLock<Option<ThreadPool>>> = PerProcess::new();
    let pool = POOL.get_or_init(|| {
        let builder = ThreadPoolBuilder::new().num_threads(WAITING_THREADS);
        builder.thread_name(|_| "patchframe-wait".into()).build().ok()
    });
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Bounds the requests in flight. Callers wait for room, so no backlog outlives them.
pub struct Permits {
    count: usize,
    /// The standard library's locks keep no table of waiting threads, which a fork would spoil.
    taken: PerProcess<(Mutex<usize>, Condvar)>,
}

pub struct Permit(Arc<Permits>);

impl Permits {
    pub fn new(count: usize) -> Arc<Self> {
        Arc::new(Self { count, taken: PerProcess::new() })
    }

    pub fn take(self: &Arc<Self>) -> Permit {
        let (taken, freed) = &*self.taken;
        let taken = taken.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = freed.wait_while(taken, |taken| *taken == self.count);
        *taken.unwrap_or_else(PoisonError::into_inner) += 1;
        REQUESTS.fetch_add(1, Relaxed);
        Permit(Arc::clone(self))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let (taken, freed) = &*self.0.taken;
        *taken.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        REQUESTS.fetch_sub(1, Relaxed);
        freed.notify_one();
    }
}
