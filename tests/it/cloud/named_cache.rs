//! A disk cache that processes share, and that outlives them.

use super::*;
use crate::writes::child::{self, Child};
use patchframe::cloud::{Connection, DiskCache};
use patchframe::ndarray::s;
use std::fs;

#[test]
fn a_later_run_fetches_only_what_has_changed_or_is_spoilt() {
    let (server, path) = (Server::start(), tempfile::NamedTempFile::new().unwrap());
    let fetched = |first: u32| {
        let cache = DiskCache::named(&path, 4 << 20).unwrap();
        server.connect("s3", |it| it.cache(&cache));
        assert!(Grids::open(server.url("a.npy")).unwrap().load().unwrap() == grid(first, 200));
        server.traffic().1
    };
    server.put("a.npy", npy_bytes(grid(0, 200)));
    assert!(fetched(0) > 200 << 12);
    assert_eq!(fetched(0), 1);
    assert_eq!(DiskCache::named(&path, 4 << 20).unwrap().held(), 13 << 16);

    for step in [70_001, 997] {
        let mut bytes = fs::read(&path).unwrap();
        bytes.iter_mut().skip(40).step_by(step).for_each(|byte| *byte ^= 0x10);
        fs::write(&path, bytes).unwrap();
        assert!(fetched(0) > 1);
        assert_eq!(fetched(0), 1);
    }
    server.put("a.npy", npy_bytes(grid(1, 200)));
    assert!(fetched(1) > 200 << 12);

    // Another size empties the cache.
    assert_eq!(DiskCache::named(&path, 2 << 20).unwrap().held(), 0);
    assert!(path.as_file().metadata().unwrap().len() <= 2 << 20);
    fails(DiskCache::named(server.path("a.npy"), 1 << 20), ErrorKind::InvalidArgument, &["a.npy"]);
    assert!(fs::read(server.path("a.npy")).unwrap() == npy_bytes(grid(1, 200)));
}

#[test]
fn ranks_share_a_small_cache_within_its_budget_while_some_are_killed() {
    let array = grid(0, 768);
    if let Some((role, path)) = child::role() {
        let (rank, url) = role.split_once(' ').unwrap();
        let (rank, origin) = (rank.parse::<usize>().unwrap(), url.split("/web/").next().unwrap());
        Connection::to(origin).cache(&DiskCache::named(path, 1 << 20).unwrap()).install().unwrap();
        let cell = Grids::open(url).unwrap();
        for from in (0..60).map(|turn| (turn * 397 + rank * 31) % 720) {
            let expected = array.slice(s![from..from + 40, ..]);
            assert!(rows(&cell, from as i64, from as i64 + 40).unwrap() == expected);
            child::tell("read");
        }
        return;
    }
    let server = Server::start();
    server.put("a.npy", npy_bytes(array));
    let (url, path) = (server.at("http", "a.npy"), server.path("cache"));
    let [mut killed, ranks @ ..] =
        [0, 1, 2, 3].map(|rank| Child::start(&format!("{rank} {url}"), &path));
    killed.nth(10).unwrap();
    killed.kill();
    ranks.into_iter().for_each(|rank| assert_eq!(rank.finish().len(), 60));
    assert!(path.metadata().unwrap().len() <= 1 << 20);
    assert!(DiskCache::named(&path, 1 << 20).unwrap().held() > 0);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}
