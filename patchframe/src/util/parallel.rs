//! The one way to work on several threads.
//!
//! Rayon's global pool belongs to the program, and has no threads in a forked child. So work runs in
//! the caller's pool if the caller is in one, and else in a pool that each process starts for itself.
//! Rayon is given closures without their types, since its code is large and is built anew for each.

use super::process::PerProcess;
use parking_lot::Mutex;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Says whether work that is under way is no longer wanted.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// Fewer values are sorted in less time than it takes to wake a thread.
const SORTED_ALONE: usize = 2048;

/// Work is cut into at least this many tasks for each thread, so that a slow one holds up little.
const TASKS_EACH: usize = 64;
/// The rows in one task of [`map_rows`].
const TASK_ROWS: usize = 1024;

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
fn run(is_large: bool, work: &mut (dyn FnMut(bool) + Send)) {
    match (is_large && !is_worker()).then(own_pool).flatten() {
        Some(pool) => pool.install(|| work(true)),
        None => work(is_large && is_worker()),
    }
}

fn visit_all(count: usize, visit: &(dyn Fn(usize) + Sync)) {
    run(count > 1, &mut |pooled| match pooled {
        true => {
            let longest = (count / (TASKS_EACH * threads())).max(1);
            (0..count).into_par_iter().with_max_len(longest).for_each(visit);
        }
        false => (0..count).for_each(visit),
    });
}

/// An item, and then what was made of it.
enum Task<T, U> {
    Waiting(T),
    Begun,
    Done(U),
}

/// What `make` gives for each item, in their order.
pub fn map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    make: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    map_until(items, &make, |_| false)
}

/// Like [`map`], or the error of the first item to have one. Later items may be passed over.
pub fn try_map<T: Send, U: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    make: impl Fn(T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    let results = map_until(items, &make, Result::is_err);
    let mut values = Vec::with_capacity(results.len());
    for result in results {
        values.push(result?);
    }
    Ok(values)
}

/// The results up to the first that `is_last`, and any later ones that were begun.
fn map_until<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    make: &(dyn Fn(T) -> U + Sync),
    is_last: fn(&U) -> bool,
) -> Vec<U> {
    let (mut tasks, last) = (Vec::new(), AtomicUsize::new(usize::MAX));
    for item in items {
        tasks.push(Mutex::new(Task::Waiting(item)));
    }
    visit_all(tasks.len(), &|at| {
        let task = &mut *tasks[at].lock();
        if at < last.load(Relaxed)
            && let Task::Waiting(item) = std::mem::replace(task, Task::Begun)
        {
            let result = make(item);
            if is_last(&result) {
                last.fetch_min(at, Relaxed);
            }
            *task = Task::Done(result);
        }
    });
    let mut results = Vec::with_capacity(tasks.len());
    for task in tasks {
        if let Task::Done(result) = task.into_inner() {
            results.push(result);
        }
    }
    results
}

/// Like [`try_map`] over the numbers below `count`, where each is too little work for a task.
pub fn map_rows<U: Send, E: Send>(
    count: usize,
    make: impl Fn(usize) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    let task = |rows: Range<usize>| rows.map(&make).collect::<Result<Vec<_>, E>>();
    let mut values = Vec::with_capacity(count);
    for mut some in try_map(ranges(count, TASK_ROWS), task)? {
        values.append(&mut some);
    }
    Ok(values)
}

/// The numbers below `count`, so many at a time.
pub fn ranges(count: usize, each: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(each).map(move |first| first..count.min(first + each))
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
pub fn in_turn(count: usize, visit: &(dyn Fn(usize) + Sync)) {
    run(true, &mut |pooled| match pooled {
        true => (0..count).par_bridge().for_each(visit),
        false => (0..count).for_each(visit),
    });
}

/// Keeps equal values in their order.
pub fn sort_by<T: Send>(values: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    run(values.len() > SORTED_ALONE, &mut |pooled| match pooled {
        true => values.par_sort_by(&order),
        false => values.sort_by(&order),
    });
}

pub fn sort_unstable_by<T: Send>(values: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    run(values.len() > SORTED_ALONE, &mut |pooled| match pooled {
        true => values.par_sort_unstable_by(&order),
        false => values.sort_unstable_by(&order),
    });
}

pub fn sort_unstable<T: Ord + Send>(values: &mut [T]) {
    sort_unstable_by(values, T::cmp);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_the_first_error_wins() {
        assert_eq!(map(0..5000, |at| at * 2), Vec::from_iter((0..10_000).step_by(2)));
        assert_eq!(map_rows(5000, Ok::<_, ()>), Ok(Vec::from_iter(0..5000)));
        let fail = |at: usize| if at % 1700 == 1699 { Err(at) } else { Ok(at) };
        assert_eq!((try_map(0..5000, fail), map_rows(5000, fail)), (Err(1699), Err(1699)));
    }
}
