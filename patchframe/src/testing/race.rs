//! Runs a check on several threads at once.

use std::sync::Barrier;
use std::time::{Duration, Instant};

pub const THREADS: usize = 4;
const LEAST_ROUNDS: usize = 8;
/// A race may need many tries to show, and small items allow them.
const TIME: Duration = Duration::from_millis(100);

/// Calls `check` with a thread's number and a round's, until it fails or has had its time.
pub fn race<E: Send>(check: impl Fn(usize, usize) -> Result<(), E> + Sync) -> Result<(), E> {
    let start = Barrier::new(THREADS);
    let work = |thread| {
        start.wait();
        let began = Instant::now();
        let mut rounds = (0..).take_while(|&round| round < LEAST_ROUNDS || began.elapsed() < TIME);
        rounds.try_for_each(|round| check(thread, round))
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|at| scope.spawn(move || work(at))).collect();
        let join = |thread: std::thread::ScopedJoinHandle<'_, _>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(join).collect::<Vec<_>>().into_iter().collect()
    })
}
