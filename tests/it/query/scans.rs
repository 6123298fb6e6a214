//! Scans check at once, read later, and give what the readers give.

use super::engines;
use crate::support::fails;
use crate::tables::SUFFIXES;
use patchframe::prelude::*;
use patchframe::store::Csv;
use patchframe::{ErrorKind, Timestamp};
use std::fs::write;

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Sound {
    Wren,
    Owl,
}

#[derive(Schema, Debug, PartialEq)]
struct Recording {
    #[patchframe(index)]
    name: String,
}

#[derive(Schema, Debug, PartialEq)]
struct Call {
    #[patchframe(index)]
    id: u32,
    recording: Ref<Recording>,
    span: Option<Slice<Time>>,
    sound: Sound,
    at: Timestamp,
    tags: Vec<String>,
}

fn calls(ids: std::ops::Range<u32>) -> Result<Dataset<Call>> {
    let call = |id: u32| {
        Ok(Call {
            id,
            recording: Ref::new(format!("r{}", id % 3)),
            span: (!id.is_multiple_of(4))
                .then(|| Slice::new(Time(id.into())..Time(99)))
                .transpose()?,
            sound: [Sound::Wren, Sound::Owl][id as usize % 2],
            at: Timestamp::from_unix_nanos(i64::from(id) * 1_000_000_000),
            tags: vec!["x".into(); id as usize % 3],
        })
    };
    Dataset::from_rows(ids.map(call).collect::<Result<Vec<_>>>()?)
}

fn all<S: Schema>(rows: &Dataset<S>) -> Result<Vec<S>> {
    rows.rows()?.collect()
}

#[test]
fn every_format_is_scanned_and_written_with_every_kind_of_field() -> Result {
    let query = |calls: &Deferred<Call>| {
        calls
            .filter(|c| c.sound.eq(Sound::Owl) | c.span.start(Time).lt(5))?
            .sort_by(|c| (c.recording, c.at.desc()))
    };
    let expected = all(&query(&calls(0..20)?.defer().on(&engines()[0]))?.collect()?)?;
    for suffix in SUFFIXES {
        let (folder, out) = (tempfile::tempdir()?, tempfile::tempdir()?);
        calls(0..12)?.write_table(folder.path().join(format!("a.{suffix}")))?;
        calls(12..20)?.write_table(folder.path().join(format!("b.{suffix}")))?;
        for engine in engines() {
            for files in [folder.path().to_owned(), folder.path().join(format!("*.{suffix}"))] {
                let query = query(&Call::scan_table(files)?.on(&engine))?;
                let written = out.path().join(format!("out.{suffix}"));
                query.write_table(&written)?;
                assert_eq!(all(&Call::read_table(&written)?)?, expected, "{suffix}");
                assert_eq!(all(&query.collect()?)?, expected, "{suffix}");
            }
        }
    }
    Ok(())
}

#[derive(Schema, Debug, PartialEq)]
struct Reading {
    depth: f64,
    site: String,
}

#[test]
fn rows_are_numbered_through_files_that_are_saved_in_different_ways() -> Result {
    let folder = tempfile::tempdir()?;
    write(folder.path().join("1.csv"), "depth,site\n1.5,a\n2.5,b\n")?;
    write(folder.path().join("2.CSV"), "Survey\nSite;Depth\n\nc;3,5\nd;0,25\n")?;
    for engine in engines() {
        let deep =
            Reading::scan_csv(folder.path())?.on(&engine).filter(|c| c.depth.gt(2.0))?.collect()?;
        assert_eq!(deep.labels()?, [1, 2]);
        assert_eq!(deep.column(|c| c.site)?, ["b", "c"]);
    }
    Ok(())
}

#[test]
fn erased_scans_take_their_types_from_the_first_file() -> Result {
    for suffix in SUFFIXES {
        let folder = tempfile::tempdir()?;
        for (name, depth) in [("a", 1.5), ("b", 2.5)] {
            let rows = Dataset::from_rows([Reading { depth, site: name.into() }])?;
            rows.write_table(folder.path().join(format!("{name}.{suffix}")))?;
        }
        for engine in engines() {
            let readings = Erased::scan_table(folder.path())?.on(&engine);
            fails(
                readings.filter(|c| c.col::<f64>("height").gt(2.0)),
                ErrorKind::SchemaMismatch,
                &["height"],
            );
            let deep = readings.filter(|c| c.col::<f64>("depth").gt(2.0))?.narrow::<Reading>()?;
            assert_eq!(all(&deep.collect()?)?, [Reading { depth: 2.5, site: "b".into() }]);
        }
        let wider = Dataset::from_rows([Reading { depth: 1.0, site: "c".into() }])?.erase()?;
        let wider = wider.add_column("tide", |_| lit(1_u8))?;
        wider.write_table(folder.path().join(format!("c.{suffix}")))?;
        let all = Erased::scan_table(folder.path()).and_then(|rows| rows.collect());
        fails(all, ErrorKind::SchemaMismatch, &["c.", "tide"]);
    }
    Ok(())
}

#[test]
fn a_header_is_checked_at_once_and_a_value_when_it_is_read() -> Result {
    let folder = tempfile::tempdir()?;
    let (first, second) = (folder.path().join("1.csv"), folder.path().join("2.csv"));
    write(&first, "depth,site\n1,a\n")?;
    write(&second, "height,site\n1,a\n")?;
    fails(Reading::scan_csv(folder.path()), ErrorKind::SchemaMismatch, &["2.csv", "\"depth\""]);
    fails(Reading::scan_csv(folder.path().join("*.tsv")), ErrorKind::Io, &["no file matches"]);

    write(&second, "depth,site\n1,a\ndeep,b\n")?;
    for engine in engines() {
        let error = Reading::scan_csv(Csv::new(folder.path()))?.on(&engine).collect().unwrap_err();
        assert!(error.to_string().contains("2.csv, line 3"), "{error}");
    }
    Ok(())
}

#[test]
fn a_changed_file_is_an_error_unless_the_result_was_kept() -> Result {
    for (suffix, engine) in
        SUFFIXES.iter().flat_map(|it| engines().into_iter().map(move |on| (it, on)))
    {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(format!("calls.{suffix}"));
        calls(0..5)?.write_table(&path)?;
        let scan = || Call::scan_table(&path).map(|it| it.on(&engine));
        let (unread, collected, snapshot) = (scan()?, scan()?, scan()?.persist()?);
        drop(collected.collect()?);
        let read = engine.counters();
        calls(0..9)?.write_table(&path)?;

        fails(unread.collect(), ErrorKind::Changed, &["calls."]);
        assert_eq!(collected.collect()?.len(), 5);
        assert_eq!(collected.count_rows()?, 5);
        assert_eq!(engine.counters().rows_read, read.rows_read);
        assert_eq!(snapshot.count_rows()?, 5);
    }
    Ok(())
}

#[test]
fn a_label_that_repeats_across_files_is_refused() -> Result {
    let folder = tempfile::tempdir()?;
    calls(0..3)?.write_table(folder.path().join("a.arrow"))?;
    calls(2..4)?.write_table(folder.path().join("b.arrow"))?;
    for engine in engines() {
        fails(
            Call::scan_table(folder.path())?.on(&engine).collect(),
            ErrorKind::DuplicateIndex,
            &["2"],
        );
    }
    Ok(())
}

#[test]
fn a_file_cut_anywhere_is_an_error_that_names_it() -> Result {
    for suffix in &SUFFIXES[2..] {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(format!("calls.{suffix}"));
        calls(0..5)?.write_table(&path)?;
        let bytes = std::fs::read(&path)?;
        for len in (0..bytes.len()).step_by(97) {
            write(&path, &bytes[..len])?;
            let error = Call::scan_table(&path).and_then(|it| it.collect()).unwrap_err();
            assert_eq!(error.file(), Some(&*path), "{error}");
        }
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_saved_dataset_keeps_its_arrays_couplings_and_identity() -> Result {
    use patchframe::formats::{Npy, write_npy};
    use patchframe::ndarray::Array1;
    use patchframe::store::Saved;

    #[derive(Schema)]
    struct Patch {
        window: Slice<Time>,
        #[patchframe(slice_by = window)]
        data: Lazy<i32, Time>,
    }
    let folder = tempfile::tempdir()?;
    write_npy(
        std::fs::File::create(folder.path().join("a.npy"))?,
        &Array1::from_iter(0..12).into(),
    )?;
    let files = Npy::<i32, Time>::discover(folder.path())?;
    let patches =
        files.explode(&files.windows(|c| c.data, Grid::new(Time(2)))?)?.select::<Patch>()?;
    let (patches, saved) = (patches.tail(5)?, folder.path().join("saved"));
    patches.save(&saved)?;

    let scan = || Saved::open(&saved)?.scan::<Patch>(&patchframe::Registry::new());
    for engine in engines() {
        let late = scan()?.on(&engine).filter(|c| c.window.start(Time).ge(8))?.collect()?;
        assert_eq!(late.column(|c| c.data)?.into_raw_vec_and_offset().0, [8, 9, 10, 11]);
        assert_eq!(
            (late.identity(), late.labels()?),
            (patches.identity(), patches.tail(2)?.labels()?)
        );
        assert_eq!(late.couplings(), patches.couplings());
    }

    let table = saved.join(Saved::open(&saved)?.tables().next().unwrap());
    let mut bytes = std::fs::read(&table)?;
    bytes[20] ^= 1;
    write(&table, bytes)?;
    fails(scan()?.collect(), ErrorKind::Format, &["damaged"]);
    Ok(())
}
