//! Two writers at once, and a reader beside them.

use super::child::{self, Child};
use super::kinds::{KINDS, Kind, Row, generation_of, rows};
use super::{leftovers, rounds};
use patchframe::prelude::*;
use patchframe::{Error, ErrorKind};
use std::fs;
use std::sync::Barrier;
use std::thread::scope;

/// Repeats `attempt` for as long as it finds that someone else has changed the file.
fn until_unchanged<T>(attempt: impl Fn() -> Result<T>) -> Result<T> {
    let is_stale = |error: &Error| error.kind() == ErrorKind::Changed;
    std::iter::repeat_with(attempt).find(|it| !it.as_ref().is_err_and(is_stale)).unwrap()
}

#[test]
fn a_reader_beside_two_writers_sees_only_whole_writes() -> Result {
    let each = rounds(3) as i64;
    if let Some((role, top)) = child::role() {
        let (first, name) = role.split_once(' ').unwrap();
        let (first, kind) = (first.parse::<i64>().unwrap(), Kind::named(name));
        let write = |next| until_unchanged(|| kind.write(&top, next));
        return (first..first + each).try_for_each(write);
    }
    for kind in KINDS {
        let top = kind.begin()?;
        let writers =
            [1, 1 + each].map(|it| Child::start(&format!("{it} {}", kind.name), top.path()));
        let mut reads = 0;
        scope(|scope| {
            let writing = scope.spawn(|| writers.map(Child::finish));
            while !writing.is_finished() {
                let found = match kind.name.starts_with("table") {
                    true => kind.read(top.path()).unwrap(),
                    false => until_unchanged(|| kind.read(top.path())).unwrap(),
                };
                assert!((0..=2 * each).contains(&found), "{}: {found}", kind.name);
                reads += 1;
            }
        });
        assert!([each, 2 * each].contains(&kind.read(top.path())?), "{}", kind.name);
        assert!(leftovers(top.path()).is_empty(), "{}", kind.name);
        println!("{}: {reads} reads beside {} writes", kind.name, 2 * each);
    }
    Ok(())
}

#[test]
fn no_upsert_of_two_processes_is_lost() -> Result {
    let add_one = |path: &_| {
        Row::read_table(path)?.assign(|c| c.generation.set(c.generation + 1))?.upsert().map(drop)
    };
    if let Some((_, path)) = child::role() {
        return (0..rounds(30)).try_for_each(|_| until_unchanged(|| add_one(&path)));
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("count.csv");
    fs::write(&path, "id,generation\n1,0\n")?;
    for writer in [(); 2].map(|()| Child::start("", &path)) {
        writer.finish();
    }
    assert_eq!(Row::read_csv(&path)?.row(0)?.generation, 2 * rounds(30) as i64);
    Ok(())
}

#[test]
fn of_two_upserts_to_two_tables_one_is_refused_whole() -> Result {
    let folder = tempfile::tempdir()?;
    let (a, b) = (folder.path().join("a.csv"), folder.path().join("b.csv"));
    for _ in 0..rounds(20) {
        fs::write(&a, "id,generation\n1,0\n")?;
        fs::write(&b, "id,generation\n2,0\n")?;
        let (a_rows, b_rows, start) = (Row::read_csv(&a)?, Row::read_csv(&b)?, Barrier::new(2));
        let edits = [
            a_rows.concat_rows([&b_rows])?.assign(|c| c.generation.set(1))?,
            b_rows.concat_rows([&a_rows])?.assign(|c| c.generation.set(2))?,
        ];
        let upsert = |edit: &Dataset<Row>| {
            start.wait();
            edit.upsert().err().map(|error| error.kind())
        };
        let refusals = scope(|scope| {
            edits.each_ref().map(|it| scope.spawn(|| upsert(it))).map(|it| it.join().unwrap())
        });
        let winner = match refusals {
            [None, Some(ErrorKind::Changed)] => 1,
            [Some(ErrorKind::Changed), None] => 2,
            _ => panic!("{refusals:?}"),
        };
        for path in [&a, &b] {
            assert_eq!(Row::read_csv(path)?.row(0)?.generation, winner);
        }
    }
    Ok(())
}

#[test]
fn a_large_table_gets_a_later_time_however_slow_the_clock() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large.csv");
    fs::write(&path, format!("id,generation,note\n1,0,{}\n", "x".repeat(1 << 20)))?;
    let ahead = path.metadata()?.modified()? + std::time::Duration::from_secs(3600);
    fs::File::options().write(true).open(&path)?.set_modified(ahead)?;
    let done = Row::read_csv(&path)?.assign(|c| c.generation.set(1))?.upsert()?;
    assert!(path.metadata()?.modified()? > ahead);
    assert_eq!(done.into_dataset().assign(|c| c.generation.set(2))?.upsert()?.changed(), 1);
    Ok(())
}

#[test]
fn a_query_can_replace_the_table_that_it_reads() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("table.arrow");
    rows(1)?.write_table(&path)?;
    Row::scan_table(&path)?.assign(|c| c.generation.set(c.generation + 1))?.write_table(&path)?;
    assert_eq!(generation_of(Row::read_table(&path)?)?, 2);
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn saving_an_opened_dataset_again_does_not_undo_a_later_save() -> Result {
    let folder = tempfile::tempdir()?;
    rows(1)?.save(&folder)?;
    let opened = patchframe::store::Saved::open(&folder)?;
    rows(2)?.save(&folder)?;
    crate::support::fails(opened.save(), ErrorKind::Changed, &["saved again"]);
    assert_eq!(generation_of(Dataset::load(&folder)?)?, 2);
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_save_spares_the_unfinished_file_of_another_write() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("notes.txt");
    patchframe::formats::write_atomically(&path, |out| {
        rows(1)?.save(&folder)?;
        Ok(out.write_all(b"kept")?)
    })?;
    assert_eq!(fs::read(path)?, b"kept");
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn two_saves_that_cannot_lock_spare_each_other() -> Result {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join(".patchframe-patchframe.json.lock"))?;
    rows(0)?.save(&folder)?;
    rows(0)?.save(&folder)?;
    assert_eq!(super::contents(folder.path()).len(), 2);
    for round in 1..=rounds(10) as i64 {
        let (path, start) = (folder.path(), &Barrier::new(2));
        scope(|scope| {
            for rows in [rows(round).unwrap(), rows(-round).unwrap()] {
                scope.spawn(move || {
                    start.wait();
                    rows.save(path).unwrap();
                });
            }
        });
        assert_eq!(generation_of(Dataset::load(&folder)?)?.abs(), round);
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_job_offloads_again_what_was_removed_from_its_store() -> Result {
    let kind = Kind::named("offloaded-by-job");
    let top = kind.begin()?;
    fs::remove_dir_all(top.path().join("out").join(kind.name))?;
    kind.write(top.path(), 0)?;
    assert_eq!(kind.read(top.path())?, 0);
    Ok(())
}
