use super::*;
use patchframe::ndarray::Array3;
use std::path::PathBuf;

const FILES: u32 = 6;
const ROWS: usize = 512;

#[derive(Schema)]
struct Scene {
    data: Lazy<u32, (Y, X)>,
}

#[derive(Schema)]
struct Patch {
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    data: Lazy<u32, (Y, X)>,
}

fn scenes() -> Server {
    let server = Server::start();
    (0..FILES).for_each(|at| server.put(&format!("{at}.npy"), npy_bytes(grid(at << 20, ROWS))));
    server
}

fn patches(folder: impl Into<PathBuf>) -> Dataset<Patch> {
    let scenes = Grids::discover(folder.into()).unwrap().select::<Scene>().unwrap();
    let plan = scenes.windows(|c| c.data, Grid::new((Y(16), X(512)))).unwrap();
    scenes.explode(&plan).unwrap().select().unwrap()
}

fn epoch(patches: &Dataset<Patch>) -> Result<Vec<Array3<u32>>> {
    patches.batches(8, |c| c.data).shuffle(3).workers(2).epoch(0).collect()
}

#[test]
fn an_epoch_merges_ranges_keeps_many_in_flight_and_fetches_each_byte_once() {
    let server = scenes();
    server.connect("s3", |it| it.requests(8));
    let (remote, expected) = (patches(server.url("")), epoch(&patches(server.path(""))).unwrap());
    server.traffic();
    server.state().delay = Duration::from_millis(30);
    server.state().most_at_once = 0;

    assert!(epoch(&remote).unwrap() == expected);
    let ((requests, bytes), blocks) = (server.traffic(), FILES as usize * ROWS / 16);
    assert!(bytes <= blocks << 16, "{bytes} bytes");
    assert!(requests < blocks * 3 / 4, "{requests} requests for {blocks} blocks");
    assert!((4..=8).contains(&server.state().most_at_once));

    assert!(epoch(&remote).unwrap() == expected);
    assert_eq!(server.traffic(), (0, 0));
}

#[test]
fn an_epoch_has_the_same_bytes_through_failures_and_cuts() {
    let (server, mut count) = (scenes(), 0);
    server.fail(move |_| {
        count += 1;
        [Fault::Status(503), Fault::Cut, Fault::Hang].get(count % 13).copied()
    });
    assert!(epoch(&patches(server.url(""))).unwrap() == epoch(&patches(server.path(""))).unwrap());
}

#[test]
fn an_object_that_changes_in_mid_epoch_is_an_error_and_never_a_sample() {
    let server = scenes();
    let cache = patchframe::cloud::DiskCache::new(std::env::temp_dir(), 1 << 20).unwrap();
    server.connect("s3", |it| it.cache(&cache));
    let expected = epoch(&patches(server.path(""))).unwrap();
    let loader = patches(server.url("")).batches(8, |c| c.data).shuffle(3).workers(2);
    let mut failures = 0;
    for (at, batch) in loader.epoch(0).enumerate() {
        match batch {
            Ok(batch) => assert!(batch == expected[at]),
            failed => {
                fails(failed, ErrorKind::Changed, &[&server.url("2.npy"), "row"]);
                failures += 1;
            }
        }
        if at == 2 {
            server.put("2.npy", npy_bytes(grid(7, ROWS)));
        }
    }
    assert!(failures > 0);
}

#[test]
fn unopened_objects_are_opened_many_at_once() {
    let (server, files) =
        (Server::start(), patchframe::source::Handle::new(Grids::default()).unwrap());
    let scene = |at: u32| {
        server.put(&format!("{at}.npy"), npy_bytes(grid(at, 1)));
        Scene { data: files.item(server.url(&format!("{at}.npy"))) }
    };
    let scenes = Dataset::from_rows((0..64).map(scene)).unwrap();
    server.state().delay = Duration::from_millis(30);
    let batches = scenes.batches(16, |c| c.data).workers(1).epoch(0);
    let firsts = batches.flat_map(|batch| batch.unwrap().into_iter().step_by(1024));
    assert!(firsts.eq(0..64));
    assert!(server.state().most_at_once > 4);
}
