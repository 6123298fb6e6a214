//! Servers that answer in their own ways.

use super::tables::{Label, all, labels};
use super::*;
use patchframe::cloud::DiskCache;

#[test]
fn a_server_with_no_ranges_has_its_files_downloaded() {
    let (server, labels) = (Server::start(), labels(6000));
    let parquet = cfg!(feature = "parquet").then_some("a.parquet");
    let tables = Vec::from_iter(["a.csv", "a.arrow"].into_iter().chain(parquet));
    tables.iter().for_each(|key| labels.write_table(server.path(key)).unwrap());
    server.put("small.npy", npy_bytes(grid(0, 2)));
    server.put("large.npy", npy_bytes(grid(0, 1500)));
    for fault in [Fault::IgnoreRange, Fault::Streamed] {
        server.connect("http", |it| it);
        server.fail(move |_| Some(fault));
        assert_eq!(
            Grids::open(server.at("http", "small.npy")).unwrap().load().unwrap(),
            grid(0, 2)
        );
        for url in tables.iter().map(|key| server.at("http", key)) {
            assert!(all(&Label::read_table(&url).unwrap()) == all(&labels));
            assert!(all(&Label::scan_table(&url).unwrap().collect().unwrap()) == all(&labels));
        }
        // It takes two ranges, and they share one download.
        let large = Grids::open(server.at("http", "large.npy")).unwrap();
        server.traffic();
        assert!(large.load().unwrap() == grid(0, 1500));
        assert!(server.traffic().0 <= 1);

        let cache = DiskCache::new(std::env::temp_dir(), 8 << 20).unwrap();
        server.connect("http", |it| it.cache(&cache));
        let words = ["does not serve ranges", "PATCHFRAME_CACHE_BYTES"];
        fails(Grids::open(server.at("http", "large.npy")), ErrorKind::Io, &words);
    }
}

#[test]
fn a_download_is_of_the_version_that_was_opened() {
    let server = Server::start();
    server.put("a.npy", npy_bytes(grid(0, 40)));
    server.fail(|_| Some(Fault::IgnoreRange));
    let cell = Grids::open(server.at("http", "a.npy")).unwrap();
    server.put("a.npy", npy_bytes(grid(1, 40)));
    fails(cell.load(), ErrorKind::Changed, &["a.npy"]);
}

#[test]
fn a_real_folder_on_azure_is_a_folder() {
    let server = Server::start();
    server.connect("az", |it| it);
    (0..4).for_each(|at| server.put(&format!("set/{}/{at}.npy", at % 2), npy_bytes(grid(at, 1))));
    server.fail(|_| Some(Fault::Hierarchy));
    for pattern in ["set", "set/*/*.npy", "set/**/*.npy"] {
        server.connect("az", |it| it);
        assert_eq!(Grids::discover(server.at("az", pattern)).unwrap().len(), 4);
    }
    #[cfg(feature = "parquet")]
    {
        let url = server.at("az", "saved");
        (0..2).for_each(|_| super::tables::labels(3).save(&url).unwrap());
        server.connect("az", |it| it);
        assert_eq!(Dataset::<Label>::load(&url).unwrap().len(), 3);
    }
}
