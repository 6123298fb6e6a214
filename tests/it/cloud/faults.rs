use super::*;
use patchframe::cloud::{Connection, DiskCache};
use patchframe::ndarray::s;

#[test]
fn each_passing_failure_is_retried() {
    let (server, array) = (Server::start(), grid(0, 40));
    server.put("set/a.npy", npy_bytes(array.clone()));
    for fault in [Fault::Status(503), Fault::Status(429), Fault::Hang, Fault::Cut, Fault::Stall] {
        server.connect("s3", |it| it.timeout(Duration::from_millis(300)));
        let mut fails = false;
        server.fail(move |_| {
            fails = !fails;
            fails.then_some(fault)
        });
        let files = Grids::discover(server.url("set")).unwrap();
        assert_eq!(files.get("a").unwrap().data.load().unwrap(), array);
    }
}

#[test]
fn a_lasting_failure_is_an_error_and_is_not_remembered() {
    let (server, array) = (Server::start(), grid(0, 40));
    server.put("a.npy", npy_bytes(array.clone()));
    server.connect("s3", |it| it.retries(2));
    let (url, cell) = (server.url("a.npy"), Grids::open(server.url("a.npy")).unwrap());
    server.fail(|_| Some(Fault::Status(500)));
    fails(cell.load(), ErrorKind::Io, &[&url, "500", "NotToday"]);
    server.traffic();
    fails(Grids::open(server.url("b.npy")), ErrorKind::Io, &["500"]);
    assert_eq!(server.traffic().0, 3);
    server.fail(|_| Some(Fault::Status(403)));
    fails(Grids::open(server.url("b.npy")), ErrorKind::Io, &["403"]);
    assert_eq!(server.traffic().0, 1);

    server.fail(|_| None);
    assert_eq!(cell.load().unwrap(), array);
    fails(Grids::open(server.url("b.npy")), ErrorKind::Io, &["b.npy", "no such object"]);

    server.connect("s3", |it| it.retries(0).timeout(Duration::from_millis(50)));
    server.fail(|_| Some(Fault::Stall));
    fails(Grids::open(&url), ErrorKind::Io, &["silent for 50ms"]);
    server.connect("s3", |it| it.retries(0));
    server.fail(|_| Some(Fault::Hang));
    fails(Grids::open(&url), ErrorKind::Io, &["no answer from 127.0.0.1"]);
}

#[test]
fn a_missing_bucket_or_a_wrong_region_is_not_a_missing_object() {
    let server = Server::start();
    server.connect("s3", |it| it.retries(0));
    server.fail(|_| Some(Fault::NoBucket));
    fails(Grids::open(server.url("a.npy")), ErrorKind::Io, &["a.npy", "NoSuchBucket"]);
    server.fail(|_| Some(Fault::OtherRegion));
    fails(Grids::open(server.url("b.npy")), ErrorKind::Io, &["AWS_REGION", "eu-west-3"]);
}

#[test]
fn two_versions_of_an_object_are_never_mixed() {
    for scheme in ["s3", "http"] {
        let (server, old) = (Server::start(), grid(0, 100));
        server.put("a.npy", npy_bytes(old.clone()));
        let url = server.at(scheme, "a.npy");
        let cell = Grids::open(&url).unwrap();
        server.put("a.npy", npy_bytes(grid(1, 100)));
        assert_eq!(rows(&cell, 0, 2).unwrap(), old.slice(s![..2, ..]));
        fails(rows(&cell, 90, 92), ErrorKind::Changed, &[&url, "replaced"]);
        fails(rows(&cell, 0, 2), ErrorKind::Changed, &[&url]);
        assert_eq!(Grids::open(&url).unwrap().load().unwrap(), grid(1, 100));
    }
}

#[test]
fn a_change_shows_without_an_etag_and_in_cached_bytes() {
    let server = Server::start();
    server.put("a.npy", npy_bytes(grid(0, 100)));
    server.connect("s3", |it| it.recheck(Duration::ZERO));
    let cached = Grids::open(server.url("a.npy")).unwrap();
    cached.load().unwrap();
    server.put("a.npy", npy_bytes(grid(1, 100)));
    fails(cached.load(), ErrorKind::Changed, &["a.npy"]);

    server.fail(|_| Some(Fault::NoEtag));
    let untagged = Grids::open(server.at("http", "a.npy")).unwrap();
    server.put("a.npy", npy_bytes(grid(1, 101)));
    fails(rows(&untagged, 50, 51), ErrorKind::Changed, &["a.npy"]);
}

#[test]
fn a_cache_far_smaller_than_the_data_stays_in_bounds_and_reads_right() {
    let (server, array) = (Server::start(), grid(0, 1024));
    let cache = DiskCache::new(std::env::temp_dir(), 1 << 20).unwrap();
    server.put("a.npy", npy_bytes(array.clone()));
    server.connect("s3", |it| it.cache(&cache));
    let cell = Grids::open(server.url("a.npy")).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (cell, array) = (&cell, &array);
            scope.spawn(move || {
                for from in (0..25).map(|turn| (turn * 397 + thread * 31) % 960) {
                    let expected = array.slice(s![from..from + 40, ..]);
                    assert!(rows(cell, from as i64, from as i64 + 40).unwrap() == expected);
                }
            });
        }
    });
    assert!(cell.load().unwrap() == array);
    assert_eq!(cache.held(), 1 << 20);
}

#[cfg(unix)]
#[test]
fn a_cache_on_a_full_disk_still_reads_right() {
    use crate::writes::child::{self, Child};
    let (server, array) = (Server::start(), grid(0, 256));
    if let Some((url, folder)) = child::role() {
        let (cache, origin) = (DiskCache::new(folder, 1 << 30).unwrap(), url.split("/web/").next());
        Connection::to(origin.unwrap()).cache(&cache).install().unwrap();
        let cell = Grids::open(url).unwrap();
        return (0..3).for_each(|_| assert!(cell.load().unwrap() == array));
    }
    server.put("a.npy", npy_bytes(array));
    // No room, room for part of a block, and for a few.
    for blocks in [0, 50, 300] {
        Child::limited_to(blocks, &server.at("http", "a.npy"), &server.path("")).finish();
    }
}

#[test]
fn bad_settings_are_refused() {
    let web = || Connection::to("http://127.0.0.1:1");
    let wrong = ErrorKind::InvalidArgument;
    fails(web().option("colour", "red").install(), wrong, &["`colour`"]);
    fails(web().requests(0).install(), wrong, &["`requests`"]);
    fails(Connection::to("http://127.0.0.1:1/a").install(), wrong, &["all of"]);
    fails(DiskCache::new(std::env::temp_dir(), 1000), wrong, &["1 MiB"]);
    fails(Grids::open("http:///a.npy"), wrong, &["expected a URL"]);
}
