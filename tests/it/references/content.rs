use super::*;
use patchframe::{Chain, Registry};

#[cfg(feature = "parquet")]
#[test]
fn a_dataset_beside_other_files_of_the_same_names_and_sizes_refuses_them() -> Result {
    for is_archive in [false, true] {
        let top = Top::new();
        top.put_pair("a/data", 0)?;
        top.put_pair("b/data", 50)?;
        match is_archive {
            true => Dataset::from_rows([Whole { data: top.scan("a/data")?.lazy()? }])?
                .save(top.at("a/set"))?,
            false => Traces::discover(top.at("a/data"))?.save(top.at("a/set"))?,
        }
        top.copy("a/set", "b/set")?;
        fails(loaded(top.at("b/set")), ErrorKind::Changed, &["b/data/0.npy", "with_root"]);
        let saved = Saved::open(top.at("b/set"))?;
        assert_eq!(saved.verify()?.len(), 2);
        assert_eq!(saved.with_root(top.at("b/data"))?.verify()?.len(), 2);

        // No way of saving it again makes them the right ones.
        saved.with_root(top.at("b/data"))?.save()?;
        Dataset::<Erased>::load(top.at("b/set"))?.save(top.at("b/again"))?;
        for set in ["b/set", "b/again"] {
            fails(loaded(top.at(set)), ErrorKind::Changed, &["b/data/0.npy"]);
        }

        top.copy("a", "c")?;
        Saved::open(top.at("b/set"))?.with_root(top.at("c/data"))?.save()?;
        fs::remove_dir_all(top.at("a"))?;
        for set in ["b/set", "c/set"] {
            assert_eq!(loaded(top.at(set))?, [0, 1, 2, 3]);
            assert!(Saved::open(top.at(set))?.verify()?.is_empty());
        }
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn any_value_of_a_small_file_and_any_long_stretch_of_a_large_one_is_noticed() -> Result {
    for (len, stretch) in [(40_000, 1), (400_000, 30_000)] {
        let top = Top::new();
        top.put("data/0.npy", (0..len).map(|_| 0))?;
        Traces::discover(top.at("data"))?.save(top.at("set"))?;
        for start in [0, len / 7, len / 2, len - stretch] {
            let changed = start..start + stretch;
            top.put("data/0.npy", (0..len).map(|at| changed.contains(&at).into()))?;
            fails(loaded(top.at("set")), ErrorKind::Changed, &["content"]);
            assert_eq!(Saved::open(top.at("set"))?.verify()?.len(), 1);
        }
    }
    Ok(())
}

/// Saved files hold fingerprints, so the sum must never change.
#[cfg(feature = "parquet")]
#[test]
fn fingerprints_stay_as_they_were_first_written() -> Result {
    let top = Top::new();
    top.put("data/large.npy", 0..300_000)?;
    top.put("data/small.npy", 0..3)?;
    Traces::discover(top.at("data"))?.save(top.at("set"))?;
    let lines = Erased::read_table(
        top.at("set").read_dir()?.flatten().map(|it| it.path()).min().expect("the list of files"),
    )?;
    assert_eq!(
        lines.column(|c| c.col::<i64>("fingerprint"))?.to_vec(),
        [3_417_921_019, 568_022_579]
    );
    Ok(())
}

#[test]
fn an_archive_refuses_other_files_of_the_same_names_and_sizes() -> Result {
    let top = Top::new();
    top.put_pair("data", 0)?;
    top.put_pair("other", 50)?;
    top.copy("data", "copy")?;
    top.scan("data")?.save(top.at("all.tiles"))?;
    let archive = TileArray::open(top.at("all.tiles"))?;

    let (wrong, right) = (archive.with_root(top.at("other"))?, archive.with_root(top.at("copy"))?);
    fails(wrong.load(), ErrorKind::Changed, &["other/0.npy"]);
    fails(wrong.slice(Time(2)..)?.flip("time")?.load(), ErrorKind::Changed, &["other/1.npy"]);
    assert_eq!((wrong.verify()?.len(), right.verify()?.len()), (2, 0));
    assert_eq!(values([wrong.with_root(top.at("copy"))?.lazy()?])?, [0, 1, 2, 3]);

    top.put("data/1.npy", 8..10)?;
    fails(opened(top.at("all.tiles")), ErrorKind::Changed, &["data/1.npy"]);
    assert_eq!(archive.verify()?.len(), 1);
    Ok(())
}

#[test]
fn a_chain_refuses_other_files_than_those_among_its_values() -> Result {
    let top = Top::new();
    top.put("a.npy", 0..2)?;
    let (one, data) = (Dataset::from_rows([Sum { sum: 0 }])?, Traces::open(top.at("a.npy"))?);
    let chain = one.defer_as("one").project(move |_| Cols::<Whole> { data: column([data]) })?;
    let saved = chain.chain()?.to_json()?;
    let replayed = || {
        let chain = Chain::<Whole>::from_json(&saved, &Registry::new())?;
        values([chain.bind("one", &one)?.replay()?.collect()?.row(0)?.data])
    };
    assert_eq!(replayed()?, [0, 1]);
    top.put("a.npy", 5..7)?;
    fails(replayed(), ErrorKind::Changed, &["a.npy"]);
    Ok(())
}

const SUM: Function<Trace, i32> = Function::new("test.sum", |it: Array1<i32>| it.sum());

#[test]
fn a_kept_partition_is_done_again_when_what_it_read_or_wrote_is_another_file() -> Result {
    let top = Top::new();
    let job = Job::new().resume_in(top.at("progress"));
    let sums = |files: Dataset<File<Trace>>| {
        let summed = files.map_field(|c| Cols::<Sum> { sum: c.data.call(SUM) }, &job)?;
        Result::<_>::Ok(summed.column(|c| c.sum)?.to_vec())
    };
    for (first, expected) in [(0, [1, 5]), (10, [21, 25])] {
        top.put_pair("data", first)?;
        assert_eq!(sums(Traces::discover(top.at("data"))?)?, expected);
    }

    let offloaded = || {
        let (files, store) = (Traces::discover(top.at("data"))?, NpyStore::new(top.at("out")));
        let rows = files.offload_with(|c| c.data, &store, &job)?.rows()?;
        values(rows.map(|row| row.unwrap().data))
    };
    let written = || Vec::from_iter(top.at("out").read_dir().unwrap().flatten());
    assert_eq!((offloaded()?, offloaded()?), (vec![10, 11, 12, 13], vec![10, 11, 12, 13]));
    assert_eq!(written().len(), 2);
    top.put(&format!("out/{}", written()[0].file_name().display()), 0..2)?;
    assert_eq!(offloaded()?, [10, 11, 12, 13]);
    Ok(())
}

#[test]
fn a_kept_partition_does_not_outlive_the_tiles_that_it_read() -> Result {
    let top = Top::new();
    top.put_pair("data", 0)?;
    top.scan("data")?.save(top.at("all.tiles"))?;
    let sum = |archive: TileArray| {
        let job = Job::new().resume_in(top.at("progress"));
        let whole = Dataset::from_rows([Whole { data: archive.lazy()? }])?;
        let summed = whole.map_field(|c| Cols::<Sum> { sum: c.data.call(SUM) }, &job)?;
        Result::<_>::Ok(summed.column(|c| c.sum)?[0])
    };
    assert_eq!(sum(TileArray::open(top.at("all.tiles"))?)?, 6);
    top.put("data/1.npy", 10..12)?;
    fails(sum(TileArray::open(top.at("all.tiles"))?), ErrorKind::Changed, &["1.npy"]);
    assert_eq!(sum(top.scan("data")?)?, 22);
    Ok(())
}

#[cfg(feature = "cluster")]
#[test]
fn a_cluster_is_not_given_files_that_a_loaded_dataset_refuses() -> Result {
    let top = Top::new();
    top.put_pair("data", 0)?;
    Traces::discover(top.at("data"))?.save(top.at("set"))?;
    top.put_pair("data", 50)?;
    let (files, job) = (
        Dataset::<File<Trace>>::load(top.at("set"))?,
        Job::new().on(crate::jobs::cluster::shared()),
    );
    let stored = files.offload_with(|c| c.data, &NpyStore::new(top.at("out")), &job);
    fails(stored, ErrorKind::Changed, &["0.npy"]);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_program_that_was_built_again_starts_afresh_unless_it_names_its_version() -> Result {
    use std::process::Command;
    const FOLDER: &str = "PATCHFRAME_TEST_PROGRESS";
    if let Some(top) = std::env::var_os(FOLDER).map(PathBuf::from) {
        let files = Traces::discover(top.join("data"))?;
        for (job, folder) in [(Job::new(), "plain"), (Job::new().code_version("1"), "named")] {
            let job = job.resume_in(top.join(folder));
            _ = files.map_field(|c| Cols::<Sum> { sum: c.data.call(SUM) }, &job)?;
        }
        return Ok(());
    }
    let (top, test) = (Top::new(), std::thread::current().name().unwrap().to_owned());
    top.put_pair("data", 0)?;
    // Another process copies it, so that no child of another test inherits it open for writing.
    let program = top.at("program");
    assert!(Command::new("cp").arg(std::env::current_exe()?).arg(&program).status()?.success());
    let kept = |built_at| {
        fs::File::open(&program)?
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(built_at))?;
        assert!(
            Command::new(&program)
                .args(["--exact", &test])
                .env(FOLDER, &top.0)
                .output()?
                .status
                .success()
        );
        Result::<_>::Ok(["plain", "named"].map(|it| top.at(it).read_dir().unwrap().count()))
    };
    assert_eq!([kept(1)?, kept(1)?, kept(2)?], [[1, 1], [1, 1], [2, 1]]);
    Ok(())
}
