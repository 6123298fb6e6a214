use super::*;
use patchframe::tiles::{Scan, TileArray};

#[derive(Schema, Debug, PartialEq)]
pub struct Label {
    #[patchframe(index)]
    id: i64,
    note: String,
}

pub fn labels(count: i64) -> Dataset<Label> {
    let note = |id: i64| format!("n{:x}", id.pow(2).wrapping_mul(0x1e37_79b9_7f4a_7c15));
    Dataset::from_rows((0..count).map(|id| Label { id, note: note(id).repeat(2) })).unwrap()
}

pub fn all(table: &Dataset<Label>) -> Vec<Label> {
    table.rows().unwrap().map(Result::unwrap).collect()
}

#[test]
fn tables_read_as_from_disk() {
    let (server, labels) = (Server::start(), labels(3000));
    let parquet = cfg!(feature = "parquet").then_some("a.parquet");
    for key in ["a.csv", "a.jsonl", "a.arrow"].into_iter().chain(parquet) {
        labels.write_table(server.path(key)).unwrap();
        for scheme in ["s3", "http"] {
            assert!(all(&Label::read_table(server.at(scheme, key)).unwrap()) == all(&labels));
            let scan = Label::scan_table(server.at(scheme, key)).unwrap();
            assert!(all(&scan.collect().unwrap()) == all(&labels));
        }
        fails(
            labels.write_table(server.at("http", key)),
            ErrorKind::Unsupported,
            &[key, "only be read"],
        );
    }
    let read = Label::read_csv(server.url("a.csv")).unwrap();
    fails(read.upsert(), ErrorKind::Unsupported, &["`write_table`"]);
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_costs_only_the_columns_that_are_read() {
    #[derive(Schema)]
    struct Id {
        id: i64,
    }
    let server = Server::start();
    std::fs::create_dir(server.path("t")).unwrap();
    for key in ["t/a.parquet", "t/b.parquet"] {
        labels(60_000).write_parquet(server.path(key)).unwrap();
    }
    assert_eq!(Id::read_parquet(server.url("t/*.parquet")).unwrap().len(), 120_000);
    let size = server.path("t/a.parquet").metadata().unwrap().len();
    assert!((server.traffic().1 as u64) < size * 3 / 2);

    server.fail(|request| request.headers.contains_key("if-match").then_some(Fault::Status(412)));
    server.connect("s3", |it| it);
    fails(Id::read_parquet(server.url("t/a.parquet")), ErrorKind::Changed, &["a.parquet"]);
}

#[test]
fn an_archive_is_scanned_saved_moved_and_verified_in_a_bucket() {
    let server = Server::start();
    (0..5).for_each(|at| server.put(&format!("parts/{at}.npy"), npy_bytes(grid(at * 2048, 2))));
    server.connect("s3", |it| it.recheck(Duration::ZERO));
    let scan =
        |folder: std::path::PathBuf| Scan::along("dim_0").files([folder]).unwrap().into_array();
    let moved = scan(server.path("parts")).with_root(server.at("http", "parts")).unwrap();
    assert_eq!(moved.load().unwrap(), grid(0, 10).into());

    scan(server.url("parts").into()).save(server.path("a.tiles")).unwrap();
    assert!(TileArray::is_archive(server.url("a.tiles")));
    let archive = TileArray::open(server.url("a.tiles")).unwrap();
    assert_eq!(archive.root().unwrap().unwrap().to_str(), Some(&*server.url("parts")));
    server.state().delay = Duration::from_millis(30);
    server.state().most_at_once = 0;
    assert_eq!(archive.load().unwrap(), grid(0, 10).into());
    assert!(std::mem::take(&mut server.state().most_at_once) > 1);
    assert!(archive.verify().unwrap().is_empty());
    archive.save(server.url("b.tiles")).unwrap();
    assert_eq!(TileArray::open(server.url("b.tiles")).unwrap().load().unwrap(), grid(0, 10).into());
    fails(TileArray::open(server.url("parts/0.npy")), ErrorKind::Format, &["not a tile archive"]);

    server.put("parts/3.npy", npy_bytes(grid(0, 2)));
    assert_eq!(archive.verify().unwrap().len(), 1);
    fails(archive.load(), ErrorKind::Changed, &[&server.url("parts/3.npy")]);
}

#[cfg(feature = "parquet")]
mod saved {
    use super::*;
    use patchframe::store::{File, Saved};

    type Row = File<Lazy<u32, (Y, X)>>;

    fn firsts(folder: impl AsRef<std::path::Path>) -> Vec<u32> {
        let rows = Dataset::<Row>::load(folder).unwrap();
        rows.rows().unwrap().map(|row| row.unwrap().data.load().unwrap()[[0, 0]]).collect()
    }

    fn server() -> Server {
        let server = Server::start();
        (0..3).for_each(|at| server.put(&format!("data/{at}.npy"), npy_bytes(grid(at, 1))));
        server
    }

    #[test]
    fn a_dataset_uploaded_with_its_files_finds_them_beside_it() {
        let server = server();
        Grids::discover(server.path("data")).unwrap().save(server.path("set")).unwrap();
        for scheme in ["s3", "http"] {
            let saved = Saved::open(server.at(scheme, "set")).unwrap();
            assert_eq!(saved.root().unwrap().to_str(), Some(&*server.at(scheme, "data")));
            assert!(saved.verify().unwrap().is_empty());
            assert_eq!(firsts(server.at(scheme, "set")), [0, 1, 2]);
        }
        let on_the_web = Saved::open(server.at("http", "set")).unwrap();
        fails(on_the_web.save(), ErrorKind::Unsupported, &["only be read"]);
        Saved::open(server.url("set")).unwrap().save().unwrap();
        assert_eq!(firsts(server.url("set")), [0, 1, 2]);
        fails(Saved::open(server.url("data")), ErrorKind::Format, &["not a saved dataset"]);
    }

    #[test]
    fn a_dataset_on_disk_keeps_the_urls_of_its_arrays() {
        let server = server();
        server.connect("s3", |it| it.recheck(Duration::ZERO));
        Grids::discover(server.url("data")).unwrap().save(server.path("set")).unwrap();
        assert_eq!(firsts(server.path("set")), [0, 1, 2]);
        server.put("data/1.npy", npy_bytes(grid(9, 1)));
        let faults = Saved::open(server.path("set")).unwrap().verify().unwrap();
        assert_eq!(
            Vec::from_iter(faults.iter().map(|it| it.file().unwrap())),
            [&server.url("data/1.npy")]
        );
    }

    #[test]
    fn a_dataset_may_span_stores_and_disks() {
        let (server, other) = (server(), server());
        let (near, far) = (server.url("data/0.npy").into(), other.url("data/1.npy").into());
        for paths in
            [[near, far], [server.path("data/0.npy"), server.at("http", "data/1.npy").into()]]
        {
            let row = |path: std::path::PathBuf| Row {
                name: path.display().to_string(),
                data: Grids::open(&path).unwrap(),
                path,
            };
            Dataset::from_rows(paths.map(row)).unwrap().save(server.path("set")).unwrap();
            assert_eq!(firsts(server.path("set")), [0, 1]);
            assert_eq!(firsts(server.url("set")), [0, 1]);
        }
    }
}
