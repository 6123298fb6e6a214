use super::probe::{expected, hooked, items};
use std::pin::pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

struct Signal(mpsc::Sender<()>);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.0.send(()).ok();
    }
}

/// Runs a future whose reads wait for `gate`, which opens only once a poll has returned.
fn finish<T>(future: impl Future<Output = T>, gate: mpsc::Sender<()>) -> T {
    let ((wake, woken), mut future) = (mpsc::channel(), pin!(future));
    let waker = Waker::from(Arc::new(Signal(wake)));
    let mut poll = || future.as_mut().poll(&mut Context::from_waker(&waker));
    assert!(poll().is_pending());
    drop(gate);
    loop {
        woken.recv_timeout(Duration::from_secs(60)).expect("the task is woken");
        if let Poll::Ready(value) = poll() {
            return value;
        }
    }
}

fn gated() -> (patchframe::Dataset<super::probe::Patch>, mpsc::Sender<()>) {
    let (gate, opened) = mpsc::channel();
    let opened = Mutex::new(opened);
    let source = hooked(2, None, move |_| {
        opened.lock().unwrap().recv().ok();
        Ok(())
    });
    (items(&source, 0..5), gate)
}

fn sendable<F: Send>(future: F) -> F {
    future
}

#[test]
fn batches_can_be_awaited_without_blocking() {
    let (rows, gate) = gated();
    let mut epoch = rows.batches(2, |c| (c.n, c.image)).epoch(0);
    let all = sendable(async move {
        let mut all = Vec::new();
        while let Some(batch) = epoch.next_async().await {
            all.extend(batch.unwrap().0);
        }
        all
    });
    assert_eq!(finish(all, gate), [0, 1, 2, 3, 4]);
}

#[test]
fn dropping_an_awaited_epoch_does_not_wait_for_a_read() {
    let (rows, _closed_gate) = gated();
    let mut epoch = rows.batches(2, |c| c.image).epoch(0);
    assert!(epoch.poll_next(&mut Context::from_waker(Waker::noop())).is_pending());
    drop(epoch);
}

#[test]
fn rows_and_cells_can_be_awaited_without_blocking() {
    let (rows, gate) = gated();
    let row = sendable(rows.load_async(3, |c| (c.n, c.image)));
    assert_eq!(finish(row, gate).unwrap(), (3, expected((3, 0, 0), 2)));
    let (rows, gate) = gated();
    assert_eq!(
        finish(rows.row(1).unwrap().image.load_async(), gate).unwrap(),
        expected((1, 0, 0), 2)
    );
}
