//! Writes to a bucket: cut off at every request, raced, and with answers that are lost.

use super::tables::{Label, all, labels};
use super::*;
use patchframe::Job;
use patchframe::formats::{with_write_lock, write_atomically};
use patchframe::store::{ArrayStore, NpyStore};
use std::fs;

const BUCKETS: [&str; 3] = ["s3", "gs", "az"];

fn write(url: &str, bytes: &[u8]) -> Result {
    write_atomically(url, |out| Ok(out.write_all(bytes)?))
}

/// The files at any depth below `key`.
fn count(server: &Server, key: &str) -> usize {
    let paths = server.path(key).read_dir().into_iter().flatten().map(|it| it.unwrap().path());
    paths.map(|path| if path.is_dir() { count(server, path.to_str().unwrap()) } else { 1 }).sum()
}

#[test]
fn a_table_is_replaced_and_read_back_at_once() {
    let server = Server::start();
    let parquet = cfg!(feature = "parquet").then_some("a.parquet");
    for scheme in BUCKETS {
        server.connect(scheme, |it| it);
        for key in ["new/a b.csv", "a.arrow"].into_iter().chain(parquet) {
            for labels in [labels(30), labels(20)] {
                labels.write_table(server.at(scheme, key)).unwrap();
                assert_eq!(all(&Label::read_table(server.at(scheme, key)).unwrap()), all(&labels));
            }
        }
    }
    fails(write(&server.url(""), b"a"), ErrorKind::InvalidArgument, &["names a bucket"]);
    let failing = write_atomically(server.url("a.arrow"), |_| Err(patchframe::Error::other("no")));
    fails(failing, ErrorKind::Other, &["a.arrow"]);
    assert_eq!(Label::read_table(server.path("a.arrow")).unwrap().len(), 20);
}

#[test]
fn a_large_file_goes_in_parts_or_not_at_all() {
    let (server, bytes) = (Server::start(), npy_bytes(grid(0, 4200)));
    for scheme in BUCKETS {
        server.connect(scheme, |it| it);
        let mut seen = 0;
        server.fail(move |request| {
            seen += 1;
            let faults = [(request.body.len() > 8 << 20, 413), (seen == 2, 503)];
            faults.into_iter().find(|it| it.0).map(|it| Fault::Status(it.1))
        });
        write(&server.at(scheme, scheme), &bytes).unwrap();
        assert!(fs::read(server.path(scheme)).unwrap() == bytes);
    }
    server.put("kept", "old");
    server.fail(|request| request.target.contains("partNumber=2").then_some(Fault::Status(403)));
    fails(write(&server.url("kept"), &bytes), ErrorKind::Io, &["kept", "403"]);
    assert_eq!(fs::read(server.path("kept")).unwrap(), b"old");
    assert!(server.state().uploads.open.is_empty());
}

#[test]
fn a_change_under_the_write_lock_never_loses_another() {
    let server = Server::start();
    for scheme in BUCKETS {
        server.connect(scheme, |it| it);
        let url = server.at(scheme, scheme);
        for round in ["made", "replaced"] {
            let late = with_write_lock(&url, || {
                server.put(scheme, round);
                write(&url, b"mine")
            });
            fails(late, ErrorKind::Changed, &[&url, "another writer"]);
            assert_eq!(fs::read_to_string(server.path(scheme)).unwrap(), round);
        }
        with_write_lock(&url, || write(&url, b"one").and_then(|()| write(&url, b"two"))).unwrap();
        assert_eq!(fs::read(server.path(scheme)).unwrap(), b"two");
    }
}

#[derive(Schema)]
struct Scene {
    data: Lazy<u32, (Y, X)>,
}

fn scenes(first: u32) -> Dataset<Scene> {
    Dataset::from_rows((first..first + 3).map(|at| Scene { data: Lazy::from_array(grid(at, 2)) }))
        .unwrap()
}

fn firsts(scenes: &Dataset<Scene>) -> Vec<u32> {
    scenes.rows().unwrap().map(|row| row.unwrap().data.load().unwrap()[[0, 0]]).collect()
}

#[test]
fn arrays_are_offloaded_whole_or_taken_back() {
    let server = Server::start();
    let stores: [Box<dyn ArrayStore>; _] = [
        Box::new(NpyStore::new(server.url("arrays"))),
        #[cfg(feature = "zarr")]
        Box::new(patchframe::store::ZarrStore::new(server.url("arrays"))),
    ];
    for store in stores {
        let before = count(&server, "arrays");
        let is_last =
            |target: &str| target.contains("-2.npy") || target.contains("-2.zarr/zarr.json");
        server.fail(move |it| {
            (it.method == "PUT" && is_last(&it.target)).then_some(Fault::Status(403))
        });
        fails(scenes(0).offload(|c| c.data, &*store), ErrorKind::Io, &["arrays/data", "403"]);
        assert_eq!(count(&server, "arrays"), before);

        server.fail(|_| None);
        let stored = scenes(5).offload(|c| c.data, &*store).unwrap();
        assert_eq!(firsts(&stored), [5, 6, 7]);
        #[cfg(feature = "parquet")]
        {
            stored.save(server.url("set")).unwrap();
            assert_eq!(firsts(&Dataset::load(server.url("set")).unwrap()), [5, 6, 7]);
            assert!(
                patchframe::store::Saved::open(server.url("set"))
                    .unwrap()
                    .verify()
                    .unwrap()
                    .is_empty()
            );
        }
        let array = Lazy::<u32, (Y, X)>::from_array(grid(0, 1)).erase();
        store.put("named", &array).unwrap();
        fails(store.put("named", &array), ErrorKind::Io, &["exists"]);
    }
}

#[test]
fn a_job_resumes_from_a_bucket() {
    let server = Server::start();
    let local = scenes(0).offload(|c| c.data, &NpyStore::new(server.path("local"))).unwrap();
    let (job, store) =
        (Job::new().rows(2).resume_in(server.url("progress")), NpyStore::new(server.url("arrays")));
    for _ in 0..2 {
        assert_eq!(firsts(&local.offload_with(|c| c.data, &store, &job).unwrap()), [0, 1, 2]);
        assert_eq!((count(&server, "progress"), count(&server, "arrays")), (2, 3));
    }
}

#[cfg(feature = "geo")]
#[test]
fn predictions_are_written_and_never_over_their_scene() -> Result {
    use patchframe::formats::GeoTiff;
    use patchframe::geo::{Crs, Prediction, write_geotiff};
    use patchframe::ndarray::{Array3, Array4};
    let (server, image) =
        (Server::start(), Array3::from_shape_fn((1, 5, 7), |(_, y, x)| (y * 7 + x) as f32));
    let scene = Lazy::<f32, (Band, Y, X)>::from_array(image.clone());
    let scene = scene.with_geotransform([5e5, 10.0, 0.0, 5e6, 0.0, -10.0])?;
    write_geotiff(server.url("scenes/a.tif"), &scene.with_crs(&Crs::new("EPSG:32632")?)?)?;
    let scenes = GeoTiff::<f32>::discover(server.url("scenes"))?;
    let (how, model) = (Prediction::new((Y(4), X(4))), |batch: Array4<f32>| Ok(batch * 2.0));
    how.write_geotiffs(&scenes, |c| c.data, model, server.url("out"))?;
    assert_eq!(GeoTiff::<f32>::open(server.path("out/a.tif"))?.load()?, &image * 2.0);
    let over = how.write_geotiffs(&scenes, |c| c.data, model, server.url("scenes"));
    fails(over, ErrorKind::Conflict, &["would replace"]);
    Ok(())
}

#[cfg(feature = "parquet")]
mod saves {
    use super::*;
    use std::sync::mpsc;

    fn loaded(url: &str) -> usize {
        let rows = Dataset::<Label>::load(url).unwrap();
        assert_eq!(all(&rows), all(&labels(rows.len() as i64)));
        rows.len()
    }

    #[test]
    fn one_that_is_cut_off_at_any_request_leaves_the_old_dataset_or_the_new() {
        let server = Server::start();
        server.connect("s3", |it| it.retries(0));
        server.put("set/notes.txt", "mine");
        let (url, mut outcomes) = (server.url("set"), Vec::new());
        for last in 0..12 {
            labels(1).save(&url).unwrap();
            assert_eq!(count(&server, "set"), 3);
            let mut seen = 0;
            server.fail(move |_| {
                seen += 1;
                (seen > last).then_some(if seen == last + 1 {
                    Fault::Hang
                } else {
                    Fault::Status(403)
                })
            });
            let is_saved = labels(2).save(&url).is_ok();
            server.fail(|_| None);
            server.connect("s3", |it| it.retries(0));
            outcomes.push((is_saved, loaded(&url)));
        }
        outcomes.dedup();
        assert_eq!(outcomes, [(false, 1), (false, 2), (true, 2)]);
    }

    #[test]
    fn a_repeated_request_does_not_undo_a_later_save() {
        for (scheme, is_overtaken) in BUCKETS.into_iter().zip([true, false, true]) {
            let server = Server::start();
            server.connect(scheme, |it| it);
            let (url, (lost, was_lost)) = (server.at(scheme, "set"), mpsc::channel());
            labels(1).save(&url).unwrap();
            let (mut first, (go_on, may_go_on)) = (None, mpsc::channel());
            // The first description arrives, but its answer is lost, and then its writer is kept waiting.
            server.fail(move |request| match &first {
                _ if request.method != "PUT" || !request.target.ends_with("json") => None,
                None => (first.replace(request.body.clone()), Some(Fault::Hang)).1,
                Some(first) if *first == request.body && may_go_on.try_recv().is_err() => {
                    (lost.send(()), Some(Fault::Status(503))).1
                }
                Some(_) => None,
            });
            std::thread::scope(|scope| {
                scope.spawn(|| labels(2).save(&url).unwrap());
                was_lost.recv().unwrap();
                if is_overtaken {
                    labels(3).save(&url).unwrap();
                }
                go_on.send(()).unwrap();
            });
            assert_eq!(loaded(&url), if is_overtaken { 3 } else { 2 });
        }
    }

    #[test]
    fn racing_saves_and_loads_see_whole_datasets() {
        let server = Server::start();
        let url = &server.url("set");
        labels(1).save(url).unwrap();
        std::thread::scope(|scope| {
            for rows in 2..5 {
                scope.spawn(move || (0..8).for_each(|_| labels(rows).save(url).unwrap()));
            }
            (0..20).for_each(|_| assert!(loaded(url) < 5));
        });
        assert!(loaded(url) > 1);
        assert_eq!(count(&server, "set"), 2);
    }

    #[test]
    fn a_store_that_takes_no_conditions_is_saved_to() {
        let server = Server::start();
        server.fail(|it| {
            let has_condition = it.headers.keys().any(|name| name.starts_with("if-"));
            (it.method == "PUT" && has_condition).then_some(Fault::Status(501))
        });
        (1..3).for_each(|rows| labels(rows).save(server.url("set")).unwrap());
        assert_eq!((loaded(&server.url("set")), count(&server, "set")), (2, 2));
    }
}
