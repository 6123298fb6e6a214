use super::columns::{Row, file};
use super::*;
use crate::cloud::Server;
use parquet::file::properties::WriterProperties;
use patchframe::cloud::DiskCache;

#[test]
fn an_epoch_fetches_each_shard_about_once_and_a_saved_dataset_starts_at_once() -> Result {
    let (server, saved, mut size) = (Server::start(), tempfile::tempdir()?, 0);
    for number in 0..4 {
        let bytes = shard(number * 200..number * 200 + 200);
        size += bytes.len();
        server.put(&format!("{number}.tar"), bytes);
    }
    Dataset::<Sample>::from_shards(server.url("{0..3}.tar"))?.save(&saved)?;
    let (requests, bytes) = server.traffic();
    assert!(
        bytes < size * 11 / 10 && requests < 100,
        "{bytes} of {size} bytes in {requests} requests"
    );

    // Under another name nothing is known of them, and the cache holds less than half.
    for number in 0..4 {
        server
            .put(&format!("moved/{number}.tar"), fs::read(server.path(&format!("{number}.tar")))?);
    }
    let cache = DiskCache::new(std::env::temp_dir(), 16 << 20)?;
    server.connect("s3", |it| it.cache(&cache));
    let saved = patchframe::store::Saved::open(&saved)?.with_root(server.url("moved"))?;
    let samples: Dataset<Sample> = saved.load(&patchframe::deferred::Registry::new())?;
    assert_eq!(samples.get("0399")?.data.load()?, grid(399));
    let (_, bytes) = server.traffic();
    assert!(bytes < 1 << 20, "{bytes} bytes");

    let loader = samples.batches(8, |c| (c.data, c.cls)).shuffle_by_chunk(0, 4 << 20).workers(2);
    assert_eq!(numbers(loader.epoch(0)).len(), 800);
    let (_, bytes) = server.traffic();
    assert!(bytes < size * 13 / 10, "{bytes} of {size} bytes");
    Ok(())
}

#[test]
fn zip_and_parquet_members_are_read_from_a_bucket_and_a_web_server() -> Result {
    let server = Server::start();
    let members = Vec::from_iter((0..100).map(|at| (format!("{at}.npy"), npy(at))));
    server.put("a.zip", zip_of(&members, CompressionMethod::Stored));
    server.put("a.parquet", file(100, 5, None, WriterProperties::builder()));
    for scheme in ["s3", "http"] {
        server.traffic();
        assert_eq!(Grids::open(server.at(scheme, "a.zip/50.npy"))?.load()?, grid(50));
        let rows = Dataset::<Row>::from_shards(server.at(scheme, "a.parquet"));
        assert_eq!(rows?.row(77)?.data.load()?, grid(77));
        let (_, bytes) = server.traffic();
        assert!(bytes < 4 << 20, "{bytes} bytes");
        assert_eq!(Grids::discover(server.at(scheme, "a.zip"))?.len(), 100);
    }
    Ok(())
}
