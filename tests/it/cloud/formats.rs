use super::*;
use crate::array_files::WavKind;
use crate::rasters::tiff_writer::{DEFLATE, NONE, Page, Writer};
use patchframe::cloud::ObjectReader;
use patchframe::dims::AnySlice;
use patchframe::ndarray::{ArrayD, s};
use patchframe::store::Discover;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

fn noise(shape: &[usize], bits: u32) -> ArrayD<u64> {
    let values = (0..shape.iter().product::<usize>() as u64)
        .map(|at| at.pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits));
    ArrayD::from_shape_vec(shape, values.collect()).unwrap()
}

/// A part first, while nothing is cached, and then the whole.
#[track_caller]
fn assert_same(server: &Server, key: &str) {
    let local = Formats::new().open(server.path(key)).unwrap();
    let info = local.info().unwrap();
    let inner = |slice: AnySlice, (dim, &len): (&str, &usize)| {
        slice.samples(dim, Some(len as i64 / 2), None).unwrap().step(dim, 3).unwrap()
    };
    let part = info.dims().zip(info.shape()).fold(AnySlice::new(), inner);
    for scheme in ["s3", "http"] {
        let remote = Formats::new().open(server.at(scheme, key)).unwrap();
        assert_eq!(remote.info().unwrap(), info, "{key}");
        assert!(
            remote.slice(&part).unwrap().load().unwrap()
                == local.slice(&part).unwrap().load().unwrap(),
            "{key}"
        );
        assert!(remote.load().unwrap() == local.load().unwrap(), "{key}");
    }
}

#[test]
fn arrays_read_as_from_disk() {
    let server = Server::start();
    server.put("a b/grid é.npy", npy_bytes(grid(0, 100)));
    server.put("a.wav", WavKind::mono(8000, 3).file(0..70_000));
    for (key, compression, bits) in
        [("raw.tif", NONE, 8), ("narrow.tif", NONE, 4), ("zip.tif", DEFLATE, 8)]
    {
        let page =
            Page { compression, bits, block_rows: 64, tile_columns: Some(64), ..Page::default() };
        server.put(key, Writer::default().write(&[(&page, &noise(&[3, 200, 300], bits as u32))]));
    }
    for key in ["a b/grid é.npy", "a.wav", "raw.tif", "narrow.tif", "zip.tif"] {
        assert_same(&server, key);
    }
    for key in ["pattern.flac", "stereo.mp3", "stereo.ogg"] {
        server.put(
            key,
            std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("data/arrays").join(key))
                .unwrap(),
        );
        if Formats::new().knows_suffix(key) {
            assert_same(&server, key);
        }
    }
}

#[test]
fn the_files_beside_a_tiff_cost_a_request_only_when_they_are_needed() -> Result {
    use crate::rasters::tiff_writer::{Values::Doubles, tagged};
    let (server, pixels) = (Server::start(), noise(&[1, 4, 4], 1));
    let place = [(33550, Doubles(vec![1.0, 1.0])), (33922, Doubles(vec![0.0; 6]))];
    server.put("placed.tif", tagged(&pixels, place));
    for key in ["bare.tif", "a.tif", "a.tif.msk"] {
        server.put(key, tagged(&pixels, []));
    }
    server.put("a.tif.ovr", tagged(&noise(&[1, 2, 2], 8), []));
    server.put("a.tfw", "2 0 0 -2 101 199");
    let open = |key| patchframe::formats::GeoTiff::<u8>::open(server.url(key));
    for (key, requests) in [("placed.tif", 1), ("bare.tif", 2)] {
        open(key)?.load()?;
        assert_eq!(server.traffic().0, requests, "{key}");
    }
    assert_eq!(open("a.tif")?.valid()?.load()?.into_dyn(), pixels.mapv(|it| it > 0));
    let options = patchframe::formats::OpenOptions::new().overview(1);
    let half = Formats::new().open_with(server.at("http", "a.tif"), &options)?;
    assert_eq!(half.info()?.geotransform(), Some([100.0, 4.0, 0.0, 200.0, 0.0, -4.0]));

    // A bucket that may not be listed refuses the names that it lacks.
    server.put("closed.tif", tagged(&pixels, []));
    server.fail(|request| (!request.target.ends_with(".tif")).then_some(Fault::Status(403)));
    assert!(open("closed.tif")?.valid()?.load()?.iter().all(|it| *it));
    Ok(())
}

#[test]
fn stacks_and_other_pictures_read_as_from_disk() {
    let (server, page, plane) = (Server::start(), Page::default(), noise(&[2, 30, 40], 8));
    server.put("stack.tif", Writer::default().write(&[(&page, &plane), (&page, &(&plane / 2))]));
    assert_same(&server, "stack.tif");
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/images");
    for key in ["gml.jp2", "shifted.j2k", "turned.webp"] {
        server.put(key, std::fs::read(data.join(key)).unwrap());
        if Formats::new().knows_suffix(key) {
            assert_same(&server, key);
        }
    }
}

#[cfg(feature = "npz")]
#[test]
fn npz_members_read_as_from_disk() {
    let server = Server::start();
    for key in ["stored.npz", "compressed.npz"] {
        server.put(key, std::fs::read(crate::array_files::fixture(key)).unwrap());
        let names = Formats::new().variables(server.url(key)).unwrap();
        assert_eq!(names, Formats::new().variables(server.path(key)).unwrap());
        let options = patchframe::formats::OpenOptions::new().variable(&names[0]);
        let load = |path: &Path| Formats::new().open_with(path, &options).unwrap().load().unwrap();
        assert_eq!(load(server.url(key).as_ref()), load(&server.path(key)));
    }
}

#[cfg(feature = "zarr")]
#[test]
fn zarr_stores_read_as_from_disk() {
    use crate::rasters::zarr_writer::{FILL, Store};
    let (server, mut array) = (Server::start(), noise(&[40, 50], 16));
    array.slice_mut(s![20.., 30..]).fill(FILL);
    let plain = Store::new(&[10, 10], &["zstd"]);
    plain.write(&server.path("all/plain.zarr"), &array);
    Store { version: 2, separator: ".", ..plain.clone() }.write(&server.path("all/old"), &array);
    Store { shard: Some((2, "end")), ..plain.clone() }
        .write(&server.path("all/in/shards.zarr"), &array);
    for key in ["all/plain.zarr", "all/old", "all/in/shards.zarr"] {
        assert_same(&server, key);
    }
    server.put("all/zarr.json", r#"{"zarr_format": 3, "node_type": "group"}"#);
    assert_eq!(
        Formats::new().variables(server.url("all")).unwrap(),
        ["in/shards.zarr", "old", "plain.zarr"]
    );
    assert_eq!(Discover::new(server.url("all")).run().unwrap().complete().unwrap().len(), 2);

    // A chunk that cannot be had is not one that was never written.
    let open = || Formats::new().open(server.url("all/plain.zarr")).unwrap();
    server.connect("s3", |it| it.recheck(Duration::ZERO));
    let cell = open();
    cell.load().unwrap();
    std::fs::remove_file(server.path("all/plain.zarr/c/0/0")).unwrap();
    fails(cell.load(), ErrorKind::Changed, &["plain.zarr/c/0/0"]);
    server.fail(|request| request.target.contains("/c/").then_some(Fault::Status(403)));
    fails(open().load(), ErrorKind::Io, &["plain.zarr/c/0/0", "403"]);
}

#[cfg(feature = "zarr")]
#[test]
fn a_zarr_store_that_is_opened_again_has_no_stale_chunks() {
    let (server, store) = (Server::start(), crate::rasters::zarr_writer::Store::new(&[4, 4], &[]));
    store.write(&server.path("a.zarr"), &noise(&[8, 8], 16));
    assert_same(&server, "a.zarr");
    store.write(&server.path("a.zarr"), &noise(&[8, 8], 15));
    // An opening takes any answer of the last second.
    std::thread::sleep(Duration::from_millis(1050));
    assert_same(&server, "a.zarr");
}

#[test]
fn a_part_costs_only_its_range_and_only_once() {
    let (server, array) = (Server::start(), grid(0, 1024));
    server.put("a.npy", npy_bytes(array.clone()));
    let cell = Grids::open(server.url("a.npy")).unwrap();
    assert_eq!(server.traffic(), (1, 64 << 10));
    for traffic in [(1, 128 << 10), (0, 0)] {
        assert_eq!(rows(&cell, 520, 540).unwrap(), array.slice(s![520..540, ..]));
        assert_eq!(server.traffic(), traffic);
    }
}

#[test]
fn every_store_lists_through_all_its_pages_as_a_disk_does() {
    let server = Server::start();
    let keys = (0..8).map(|at| format!("set/{at}.npy")).chain(
        ["set/in/x.NPY", "set/in/deep/y.npy", "set/.hidden.npy", "settle.npy"].map(String::from),
    );
    (0..).zip(keys).for_each(|(at, key)| server.put(&key, npy_bytes(grid(at, 1))));
    server.put("set/notes.txt", "");
    let found = |pattern: &Path| {
        let files = Grids::discover(pattern).unwrap();
        let each = files.rows().unwrap().map(Result::unwrap);
        each.map(|file| (file.name, file.data.load().unwrap())).collect::<Vec<_>>()
    };
    for scheme in ["s3", "gs", "az"] {
        server.connect(scheme, |it| it);
        for pattern in ["", "set", "set/", "set/?.npy", "set/**/*.npy", "s*/in/*.npy", "set/3.npy"]
        {
            assert_eq!(
                found(server.at(scheme, pattern).as_ref()),
                found(&server.path(pattern)),
                "{scheme} {pattern}"
            );
        }
    }
    assert_eq!(found(server.url("set").as_ref()).len(), 10);
    fails(Grids::discover(server.url("set/*.tif")), ErrorKind::Io, &["no file matches"]);
    fails(Grids::discover(server.url("lost")), ErrorKind::Io, &["/lost", "no such object"]);
    fails(
        Grids::discover(server.at("http", "set/*.npy")),
        ErrorKind::Unsupported,
        &["cannot list"],
    );
}

#[test]
fn an_object_reads_as_a_stream() {
    let (server, bytes) = (Server::start(), npy_bytes(grid(0, 1024)));
    server.put("a", &bytes);
    server.put("empty", "");
    assert_eq!(ObjectReader::open(server.url("empty")).unwrap().size(), 0);
    server.traffic();

    let (mut object, mut read) = (ObjectReader::open(server.url("a")).unwrap(), Vec::new());
    let mut piece = [0; 1000];
    while let count @ 1.. = object.read(&mut piece).unwrap() {
        read.extend_from_slice(&piece[..count]);
    }
    assert!(read == bytes);
    // Each request is twice as long as the last.
    assert_eq!(server.traffic(), (7, bytes.len()));
    object.seek(SeekFrom::End(-3)).unwrap();
    assert_eq!(object.read(&mut piece).unwrap(), 3);
}
