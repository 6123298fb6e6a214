//! The one way to work on several threads.
//!
//! Rayon's global pool belongs to the program, and has no threads in a forked child. So work runs in
//! the caller's pool if the caller is in one, and else in a pool that each process starts for itself.

use super::process::PerProcess;
use rayon::iter::plumbing::{
    Consumer, Folder, Producer, ProducerCallback, UnindexedConsumer, bridge_producer_consumer,
};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cmp::Ordering;
use std::sync::OnceLock;

/// Says whether work that is under way is no longer wanted.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// Fewer values are sorted in less time than it takes to wake a thread.
const SORTED_ALONE: usize = 2048;

/// `None` if the system grants no threads. Work then stays on its caller's.
fn own_pool() -> Option<&'static ThreadPool> {
    static POOL: PerProcess<OnceLock<Option<ThreadPool>>> = PerProcess::new();
    let start = || ThreadPoolBuilder::new().thread_name(|_| "patchframe-work".into()).build().ok();
    POOL.get_or_init(start).as_ref()
}

/// Whether this thread belongs to a pool, ours or the program's.
pub fn is_worker() -> bool {
    rayon::current_thread_index().is_some()
}

/// This thread's place in its pool, or 0 outside of one.
pub fn thread_number() -> usize {
    rayon::current_thread_index().unwrap_or(0)
}

/// How many threads share the work that this thread starts.
pub fn threads() -> usize {
    match is_worker() {
        true => rayon::current_num_threads(),
        false => own_pool().map_or(1, ThreadPool::current_num_threads),
    }
}

/// Runs `work`, which is told whether it is in a pool and so may call on rayon.
fn run<T: Send>(is_large: bool, work: impl FnOnce(bool) -> T + Send) -> T {
    match (is_large && !is_worker()).then(own_pool).flatten() {
        Some(pool) => pool.install(|| work(true)),
        None => work(is_large && is_worker()),
    }
}

pub fn join<A: Send, B: Send>(
    one: impl FnOnce() -> A + Send,
    other: impl FnOnce() -> B + Send,
) -> (A, B) {
    run(true, |pooled| if pooled { rayon::join(one, other) } else { (one(), other()) })
}

/// Starts `work`, and does not wait for it.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    if is_worker() {
        return rayon::spawn(work);
    }
    match own_pool() {
        Some(pool) => pool.spawn(work),
        None => work(),
    }
}

/// Visits each number below `count`, and begins them in order.
pub fn in_turn(count: usize, visit: impl Fn(usize) + Send + Sync) {
    run(true, |pooled| match pooled {
        true => (0..count).par_bridge().for_each(visit),
        false => (0..count).for_each(visit),
    });
}

/// Keeps equal values in their order.
pub fn sort_by<T: Send>(values: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    run(values.len() > SORTED_ALONE, |pooled| match pooled {
        true => values.par_sort_by(&order),
        false => values.sort_by(&order),
    });
}

pub fn sort_unstable_by<T: Send>(values: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    run(values.len() > SORTED_ALONE, |pooled| match pooled {
        true => values.par_sort_unstable_by(&order),
        false => values.sort_unstable_by(&order),
    });
}

pub fn sort_unstable<T: Ord + Send>(values: &mut [T]) {
    sort_unstable_by(values, T::cmp);
}

pub trait Pooled: IndexedParallelIterator {
    /// Every parallel iterator must pass through this. What needs positions, such as `zip`,
    /// `enumerate` and `step_by`, goes before it.
    fn pooled(self) -> InPool<Self> {
        InPool(self)
    }
}

impl<I: IndexedParallelIterator> Pooled for I {}

pub struct InPool<I>(I);

impl<I: IndexedParallelIterator> ParallelIterator for InPool<I> {
    type Item = I::Item;

    fn drive_unindexed<C: UnindexedConsumer<I::Item>>(self, consumer: C) -> C::Result {
        let len = self.0.len();
        self.0.with_producer(Drive { len, consumer })
    }

    fn opt_len(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Drive<C> {
    len: usize,
    consumer: C,
}

impl<T, C: Consumer<T>> ProducerCallback<T> for Drive<C> {
    type Output = C::Result;

    fn callback<P: Producer<Item = T>>(self, producer: P) -> C::Result {
        let Self { len, consumer } = self;
        run(len / 2 >= producer.min_len().max(1), |pooled| match pooled {
            true => bridge_producer_consumer(len, producer, consumer),
            false => producer.fold_with(consumer.into_folder()).complete(),
        })
    }
}
