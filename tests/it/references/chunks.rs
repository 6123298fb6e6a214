use super::*;
use crate::rasters::zarr_writer::{FILL, Store};
use patchframe::WarningKind;
use patchframe::formats::{Formats, OpenOptions, Zarr};
use patchframe::ndarray::ArrayD;
use patchframe::store::ZarrStore;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Arrays = Zarr<u16, Time>;
type Samples = Lazy<u16, Time>;

#[derive(Schema)]
struct Patch {
    window: Slice<Time>,
    #[patchframe(slice_by = window)]
    data: Samples,
}

/// Each layout, in files of four values, with the name of its second file.
fn stores() -> [(Store, &'static str); 4] {
    let plain = Store::new(&[4], &[]);
    [
        (Store { version: 2, separator: ".", ..plain.clone() }, "1"),
        (Store { separator: ".", ..plain.clone() }, "c.1"),
        (Store { shard: Some((2, "end")), ..Store::new(&[2], &[]) }, "c/1"),
        (plain, "c/1"),
    ]
}

/// Four files' worth, each of one value. A file of `FILL` is not written.
fn array(files: [u64; 4]) -> ArrayD<u64> {
    ArrayD::from_shape_fn(&[16][..], |at| files[at[0] / 4])
}

/// Writes these files, and leaves the array's description and its other files alone.
fn add(store: &Store, folder: &Path, files: [u64; 4]) -> Result {
    let apart = tempfile::tempdir()?;
    store.write(apart.path(), &array(files));
    _ = ["zarr.json", ".zarray"].map(|name| fs::remove_file(apart.path().join(name)));
    copy(apart.path(), folder)
}

/// The first value of each file. Parts of chunks are read, so that the cache keeps them.
fn firsts(cell: &Samples) -> Result<Vec<u64>> {
    (0..4)
        .map(|file| Ok(cell.slice(Time(4 * file)..Time(4 * file + 1))?.load()?[0].into()))
        .collect()
}

fn patches(data: Samples) -> Result<Dataset<Patch>> {
    let patch = |file: i64| Patch {
        window: Slice::new(Time(4 * file)..Time(4 * file + 3)).unwrap(),
        data: data.clone(),
    };
    Dataset::from_rows((0..4).map(patch))
}

fn loses_and_gains(folder: &Path, address: &Path, store: &Store, second: &str) -> Result {
    store.write(folder, &array([1, 2, 3, FILL]));
    let [read, unread] = [Arrays::open(address)?, Arrays::open(address)?];
    assert_eq!((firsts(&read)?, read.info()?.absent_chunks()), (vec![1, 2, 3, FILL], Some(1)));

    add(store, folder, [FILL, FILL, FILL, 4])?;
    fs::remove_file(folder.join(second))?;
    for cell in [read, unread] {
        let error = firsts(&cell).unwrap_err();
        assert!(error.file().is_some_and(|file| file.ends_with(second)), "{error}");
        assert_eq!(cell.slice(Time(13)..Time(14))?.load()?[0], 4);
    }
    let again = Arrays::open(address)?;
    assert_eq!((firsts(&again)?, again.info()?.absent_chunks()), (vec![1, FILL, 3, 4], Some(1)));
    Ok(())
}

#[test]
fn a_chunk_that_is_deleted_is_an_error_and_one_that_arrives_is_read() -> Result {
    for (store, second) in stores() {
        let top = Top::new();
        loses_and_gains(&top.at("a.zarr"), &top.at("a.zarr"), &store, second)?;
    }
    Ok(())
}

#[test]
fn a_chunk_that_is_deleted_or_rewritten_between_epochs_is_an_error() -> Result {
    for ((store, second), is_deleted) in
        stores().into_iter().flat_map(|it| [(it.clone(), true), (it, false)])
    {
        let top = Top::new();
        store.write(&top.0, &array([1, 2, FILL, 4]));
        let batches = patches(Arrays::open(&top.0)?)?.batches(4, |c| c.data);
        let epoch = |number| batches.epoch(number).collect::<Result<Vec<_>>>();
        assert_eq!(epoch(0)?[0].column(0).to_vec(), [1, 2, FILL as u16, 4]);
        match is_deleted {
            true => fs::remove_file(top.at(second))?,
            false => fs::File::open(top.at(second))?.set_modified(SystemTime::UNIX_EPOCH)?,
        }
        assert_eq!(epoch(1).unwrap_err().file(), Some(&*top.at(second)));
    }
    Ok(())
}

#[test]
fn absent_chunks_are_counted_and_shown() -> Result {
    for (store, _) in stores() {
        let top = Top::new();
        store.write(&top.at("sparse.zarr"), &array([FILL, 2, FILL, FILL]));
        store.write(&top.at("whole.zarr"), &array([1, 2, 3, 4]));
        let files = Arrays::discover(&top.0)?;
        assert_eq!(files.get("whole")?.data.info()?.absent_chunks(), Some(0));
        assert_eq!(firsts(&files.get("sparse")?.data)?, [FILL, 2, FILL, FILL]);
        let kinds = Vec::from_iter(files.warnings().iter().map(|it| it.kind()));
        assert_eq!(kinds, [WarningKind::AbsentChunks]);
        assert!(files.to_string().contains("sparse.zarr: 3 of 4 "), "{files}");
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn what_is_saved_notices_chunks_that_went_came_or_changed() -> Result {
    type Change = fn(&Store, &Path, &str);
    let changes: [Change; 3] = [
        |_, folder, second| fs::remove_file(folder.join(second)).unwrap(),
        |store, folder, _| add(store, folder, [FILL, FILL, FILL, 4]).unwrap(),
        |store, folder, _| add(store, folder, [FILL, 9, FILL, FILL]).unwrap(),
    ];
    for ((store, second), change) in
        stores().into_iter().flat_map(|it| changes.map(|change| (it.clone(), change)))
    {
        let top = Top::new();
        store.write(&top.at("old/g.zarr/a"), &array([1, 2, 3, FILL]));
        let options = OpenOptions::new().variable("a");
        let cell = Formats::new().open_with(top.at("old/g.zarr"), &options)?;
        let scanned = Scan::along("dim_0").options(options).files([top.at("old/g.zarr")])?;
        scanned.array().save(top.at("old/all.tiles"))?;
        let row = File { name: "a".into(), path: "a".into(), data: cell };
        Dataset::from_rows([row])?.save(top.at("old/set"))?;

        // Neither a copy, nor its litter, nor another array of the group is a change.
        top.copy("old", "new")?;
        fs::remove_dir_all(top.at("old"))?;
        fs::write(top.at("new/g.zarr/a/.DS_Store"), "")?;
        store.write(&top.at("new/g.zarr/b"), &array([5; 4]));
        let outcomes = || {
            let set = Dataset::<File<patchframe::source::AnyLazy>>::load(top.at("new/set"))?;
            let archive = || TileArray::open(top.at("new/all.tiles"));
            let faults = [Saved::open(top.at("new/set"))?.verify()?, archive()?.verify()?];
            Result::<_>::Ok((
                faults.map(|it| it.len()),
                [set.row(0)?.data.load(), archive()?.load()],
            ))
        };
        let (faults, reads) = outcomes()?;
        assert_eq!(faults, [0, 0]);
        for read in reads {
            assert_eq!(read?.to_array::<u16>()?.mapv(u64::from), array([1, 2, 3, FILL]));
        }
        change(&store, &top.at("new/g.zarr/a"), second);
        let (faults, reads) = outcomes()?;
        assert_eq!(faults, [1, 1]);
        reads
            .into_iter()
            .for_each(|read| _ = fails(read, ErrorKind::Changed, &["g.zarr/a", "chunks"]));
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn verify_sees_one_rewritten_chunk_among_many() -> Result {
    let top = Top::new();
    Store::new(&[1], &[]).write(&top.at("a.zarr"), &ArrayD::from_elem(&[200][..], 1));
    Arrays::discover(top.at("a.zarr"))?.save(top.at("set"))?;
    assert!(Saved::open(top.at("set"))?.verify()?.is_empty());
    fs::write(top.at("a.zarr/c/1"), [2, 0])?;
    fs::File::open(top.at("a.zarr/c/1"))?.set_modified(SystemTime::UNIX_EPOCH)?;
    assert_eq!(Saved::open(top.at("set"))?.verify()?.len(), 1);
    Ok(())
}

fn redoes_what_changed(
    folder: &Path,
    address: &Path,
    store: &Store,
    calls: &AtomicUsize,
    first: Function<Samples, i32>,
) -> Result {
    let progress = tempfile::tempdir()?;
    let run = |patches: &Dataset<Patch>| {
        let job = Job::new().rows(1).resume_in(progress.path());
        let found = patches.map_field(|c| Cols::<Sum> { sum: c.data.call(first) }, &job)?;
        Result::<_>::Ok((found.column(|c| c.sum)?.to_vec(), calls.swap(0, Relaxed)))
    };
    store.write(folder, &array([1, 2, 3, FILL]));
    let early = patches(Arrays::open(address)?)?;
    assert_eq!(run(&early)?, (vec![1, 2, 3, FILL as i32], 4));
    assert_eq!(run(&early)?.1, 0);
    add(store, folder, [FILL, FILL, FILL, 4])?;
    assert_eq!(run(&early)?, (vec![1, 2, 3, 4], 1));
    add(store, folder, [FILL, 9, FILL, FILL])?;
    assert_eq!(run(&patches(Arrays::open(address)?)?)?, (vec![1, 9, 3, 4], 1));
    Ok(())
}

/// A function that gives an array's first value, and counts its calls in `$calls`.
macro_rules! counted {
    ($calls:ident) => {
        Function::new("test.first", |it: Array1<u16>| {
            $calls.fetch_add(1, Relaxed);
            i32::from(it[0])
        })
    };
}

#[test]
fn a_job_does_again_the_partitions_whose_chunks_arrived_or_changed() -> Result {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    for (store, _) in stores() {
        let top = Top::new();
        redoes_what_changed(&top.0, &top.0, &store, &CALLS, counted!(CALLS))?;
    }
    Ok(())
}

#[test]
fn an_offloaded_array_that_lost_a_chunk_is_written_again() -> Result {
    let top = Top::new();
    top.put("data/0.npy", 0..3)?;
    let offloaded = || {
        let (job, store) =
            (Job::new().resume_in(top.at("progress")), ZarrStore::new(top.at("out")));
        Traces::discover(top.at("data"))?.offload_with(|c| c.data, &store, &job)?.row(0)
    };
    let first = offloaded()?.data;
    fs::remove_file(top.at("out").read_dir()?.next().unwrap()?.path().join("c.0"))?;
    fails(first.load(), ErrorKind::Changed, &["c.0"]);
    assert_eq!(values([offloaded()?.data])?, [0, 1, 2]);
    Ok(())
}

#[cfg(feature = "cloud")]
#[test]
fn chunks_in_a_bucket_or_on_a_web_server_are_held_to_the_same_rules() -> Result {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    for scheme in ["s3", "http"] {
        for (store, second) in stores() {
            let server = crate::cloud::server::Server::start();
            server.connect(scheme, |it| it.recheck(Duration::ZERO));
            let at = |key: &str| PathBuf::from(server.at(scheme, key));
            loses_and_gains(&server.path("a.zarr"), &at("a.zarr"), &store, second)?;
            redoes_what_changed(
                &server.path("b.zarr"),
                &at("b.zarr"),
                &store,
                &CALLS,
                counted!(CALLS),
            )?;

            #[cfg(feature = "parquet")]
            {
                patches(Arrays::open(server.path("b.zarr"))?)?.save(server.path("uploaded"))?;
                patches(Arrays::open(at("b.zarr"))?)?.save(server.path("local"))?;
                let sets = [at("uploaded"), server.path("local")];
                for set in &sets {
                    assert!(Saved::open(set)?.verify()?.is_empty());
                    assert_eq!(Dataset::<Patch>::load(set)?.row(1)?.data.load()?[0], 9);
                }
                fs::remove_file(server.path("b.zarr").join(second))?;
                for set in &sets {
                    assert_eq!(Saved::open(set)?.verify()?.len(), 1);
                    fails(
                        Dataset::<Patch>::load(set)?.row(1)?.data.load(),
                        ErrorKind::Changed,
                        &[],
                    );
                }
            }
        }
    }
    Ok(())
}
