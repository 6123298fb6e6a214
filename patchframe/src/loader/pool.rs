//! Threads that do numbered jobs, a bounded way ahead, and hand the results over in order.

use crate::error::Result;
use crate::util::process::Process;
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LockResult, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// A job that takes less than this has a small result, and is not worth waking a thread for.
const QUICK: Duration = Duration::from_micros(50);
/// The longest that a quick job's result waits for others to be handed over with.
const NAP: Duration = Duration::from_millis(1);

/// How many jobs may be begun and not yet taken.
#[derive(Clone, Copy)]
pub struct Ahead {
    pub usually: usize,
    pub while_quick: usize,
}

pub struct Pool<T> {
    shared: Arc<Shared<T>>,
    threads: Vec<JoinHandle<()>>,
    process: Process,
}

/// Its locks are the standard library's, which keep no table of waiting threads for a fork to spoil.
struct Shared<T> {
    queue: Mutex<Queue<T>>,
    room: Condvar,
    ready: Condvar,
    stop: Arc<AtomicBool>,
    ahead: Ahead,
}

struct Queue<T> {
    /// The jobs that no thread has begun.
    waiting: Range<usize>,
    /// The jobs just before those: each is running, or holds its result or its panic.
    begun: VecDeque<Option<thread::Result<T>>>,
    waker: Option<Waker>,
    last_was_quick: bool,
    /// Whether the taker will wake by itself.
    is_napping: bool,
}

impl<T: Send + 'static> Pool<T> {
    /// Each worker gets a thread. `stop` is set when the pool is dropped, so that a long job can
    /// end early.
    pub fn start(
        jobs: Range<usize>,
        ahead: Ahead,
        stop: Arc<AtomicBool>,
        workers: impl Iterator<Item: FnMut(usize) -> T + Send + 'static>,
    ) -> Result<Self> {
        let useful = jobs.len().min(ahead.usually);
        let queue = Mutex::new(Queue {
            waiting: jobs,
            begun: VecDeque::new(),
            waker: None,
            last_was_quick: false,
            is_napping: false,
        });
        let shared = Shared { queue, room: Condvar::new(), ready: Condvar::new(), stop, ahead };
        let mut pool =
            Self { shared: Arc::new(shared), threads: Vec::new(), process: Process::current() };
        for worker in workers.take(useful) {
            let (shared, thread) = (Arc::clone(&pool.shared), thread::Builder::new());
            pool.threads
                .push(thread.name("patchframe-load".into()).spawn(move || shared.work(worker))?);
        }
        Ok(pool)
    }

    /// The next result, of which there must be one. It is an error if the job panicked.
    pub fn take(&mut self) -> thread::Result<T> {
        let mut queue = guard(self.shared.queue.lock());
        if queue.last_was_quick && !queue.is_ready() {
            queue.is_napping = true;
            queue = guard(self.shared.ready.wait_timeout(queue, NAP)).0;
            queue.is_napping = false;
        }
        self.shared.hand_over(guard(self.shared.ready.wait_while(queue, |queue| !queue.is_ready())))
    }

    /// Like [`take`](Self::take), but never blocks. Nor does dropping the pool after this.
    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<thread::Result<T>> {
        self.threads.clear();
        let mut queue = guard(self.shared.queue.lock());
        if queue.is_ready() {
            return Poll::Ready(self.shared.hand_over(queue));
        }
        queue.waker = Some(context.waker().clone());
        Poll::Pending
    }
}

impl<T> Pool<T> {
    /// Whether its threads are in the process that this one was forked from.
    pub fn is_inherited(&self) -> bool {
        self.process != Process::current()
    }
}

/// No panic leaves a queue half changed.
fn guard<G>(locked: LockResult<G>) -> G {
    locked.unwrap_or_else(PoisonError::into_inner)
}

impl<T> Queue<T> {
    fn is_ready(&self) -> bool {
        matches!(self.begun.front(), Some(Some(_)))
    }

    fn room(&self, ahead: Ahead) -> usize {
        if self.last_was_quick { ahead.while_quick } else { ahead.usually }
    }
}

impl<T> Shared<T> {
    fn work(&self, mut worker: impl FnMut(usize) -> T) {
        while let Some(job) = self.begin() {
            let began = Instant::now();
            let result = catch_unwind(AssertUnwindSafe(|| worker(job)));
            let (took, mut queue) = (began.elapsed(), guard(self.queue.lock()));
            queue.last_was_quick = took < QUICK;
            let place = queue.begun.len() - (queue.waiting.start - job);
            queue.begun[place] = Some(result);
            let more_soon =
                !queue.waiting.is_empty() && queue.begun.len() < queue.room(self.ahead) / 2;
            if queue.is_ready() && !(queue.is_napping && more_soon) {
                let waker = queue.waker.take();
                drop(queue);
                self.ready.notify_one();
                waker.into_iter().for_each(Waker::wake);
            }
        }
    }

    fn begin(&self) -> Option<usize> {
        let mut queue = guard(self.room.wait_while(guard(self.queue.lock()), |queue| {
            queue.begun.len() >= queue.room(self.ahead)
                && !queue.waiting.is_empty()
                && !self.stop.load(Relaxed)
        }));
        let job = if self.stop.load(Relaxed) { None } else { queue.waiting.next() }?;
        queue.begun.push_back(None);
        Some(job)
    }

    fn hand_over(&self, mut queue: MutexGuard<'_, Queue<T>>) -> thread::Result<T> {
        let result = queue.begun.pop_front().flatten().expect("the first job is done");
        drop(queue);
        self.room.notify_one();
        result
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        if self.is_inherited() {
            return std::mem::forget(std::mem::take(&mut self.threads));
        }
        let queue = guard(self.shared.queue.lock());
        self.shared.stop.store(true, Relaxed);
        drop(queue);
        self.shared.room.notify_all();
        // Every job's panic was caught, so joining reports nothing.
        crate::io::remote::join_unless_held_up(std::mem::take(&mut self.threads));
    }
}
