//! How long a request is repeated, and who waits for that.

use super::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Instant;

/// Fails from the next request on, for this long.
fn go_down(server: &Server, fault: Fault, time: Duration) {
    let mut first = None;
    server
        .fail(move |_| (first.get_or_insert_with(Instant::now).elapsed() < time).then_some(fault));
}

#[test]
fn a_server_that_has_answered_is_waited_for_and_another_is_not() {
    let (server, array) = (Server::start(), grid(0, 40));
    server.put("a.npy", npy_bytes(array.clone()));
    server.fail(|_| Some(Fault::Hang));
    fails(Grids::open(server.url("b.npy")), ErrorKind::Io, &["no answer"]);
    assert!(server.traffic().0 <= 9);

    server.fail(|_| None);
    let cell = Grids::open(server.url("a.npy")).unwrap();
    go_down(&server, Fault::Hang, Duration::from_millis(1500));
    assert_eq!(cell.load().unwrap(), array);

    server.connect("s3", |it| it.patience(Duration::from_millis(100)));
    server.fail(|_| Some(Fault::Status(503)));
    fails(Grids::open(server.url("a.npy")), ErrorKind::Io, &["503"]);
}

#[test]
fn a_pause_that_the_server_asks_for_is_kept() {
    let server = Server::start();
    server.put("a.npy", npy_bytes(grid(0, 1)));
    for pause in ["1", "Mon, 01 Jan 2024 00:00:01 GMT"] {
        server.connect("s3", |it| it);
        go_down(&server, Fault::Busy(pause), Duration::from_secs(1));
        Grids::open(server.url("a.npy")).unwrap();
        assert_eq!(server.traffic().0, 2);
    }
    for pause in ["3600", "18446744073709551615"] {
        server.fail(move |_| Some(Fault::Busy(pause)));
        fails(Grids::open(server.url(pause)), ErrorKind::Io, &["503"]);
        assert_eq!(server.traffic().0, 1);
    }
}

#[test]
fn an_epoch_is_dropped_while_its_server_is_still_down() {
    let server = Server::start();
    (0..4).for_each(|at| server.put(&format!("{at}.npy"), npy_bytes(grid(at, 40))));
    let files = Grids::discover(server.url("")).unwrap();
    let (is_down, (refused, has_refused)) = (Arc::new(AtomicBool::new(true)), mpsc::channel());
    server.fail({
        let is_down = Arc::clone(&is_down);
        move |_| is_down.load(Relaxed).then(|| (refused.send(()), Fault::Busy("2")).1)
    });
    let loader = files.batches(1, |c| c.data).workers(2);
    let epoch = loader.epoch(0);
    has_refused.recv().unwrap();
    drop(epoch);
    // Each file has had its request, at most, where waiting would have seen them all repeated.
    assert!(has_refused.try_iter().count() < 8);
    is_down.store(false, Relaxed);
    assert_eq!(loader.epoch(0).map(Result::unwrap).count(), 4);
}
