//! What other programs do to a table's file, during a read and after it.

use crate::query::engines;
use crate::tables::SUFFIXES;
use patchframe::prelude::*;
use std::fs;
use std::path::Path;

#[derive(Schema, Debug, PartialEq)]
struct Line {
    text: String,
}

fn lines(word: &str, count: usize) -> Result<Dataset<Line>> {
    Dataset::from_rows(
        (0..count).map(|at| Line { text: format!("{word} is the word of line {at}") }),
    )
}

fn all(lines: &Dataset<Line>) -> Result<Vec<Line>> {
    lines.rows()?.collect()
}

/// Overwrites the file where it lies and then empties it, and has `check` look after each.
fn spoil(path: &Path, check: impl Fn() -> Result) -> Result {
    let (mut file, len) = (fs::File::options().write(true).open(path)?, path.metadata()?.len());
    std::io::Write::write_all(&mut file, &vec![b'x'; len as usize])?;
    check()?;
    file.set_len(0)?;
    check()
}

#[test]
fn a_dataset_owns_its_rows() -> Result {
    let (folder, expected) = (tempfile::tempdir()?, lines("old", 50)?);
    for suffix in SUFFIXES {
        let path = folder.path().join(format!("a.{suffix}"));
        expected.write_table(&path)?;
        if *suffix == "parquet" {
            // Text that is not compressed could be used where it lies.
            fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/data/parquet/lines.parquet"), &path)?;
        }
        let (scan, mut held) = (Line::scan_table(&path)?, vec![Line::read_table(&path)?]);
        for engine in engines() {
            held.push(scan.on(&engine).collect()?);
        }
        spoil(&path, || {
            for found in &held {
                assert_eq!(all(found)?, all(&expected)?, "{suffix}");
            }
            assert!(scan.collect().is_err());
            Ok(())
        })?;
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_saved_dataset_owns_its_rows_once_it_is_read() -> Result {
    let (folder, expected) = (tempfile::tempdir()?, lines("old", 50)?);
    expected.save(folder.path())?;
    let saved = patchframe::store::Saved::open(folder.path())?;
    let scan = || saved.scan::<Line>(&patchframe::Registry::new());
    let (held, waiting) = ([scan()?.collect()?, Dataset::load(folder.path())?], scan()?);
    let table = folder.path().join(saved.tables().next().unwrap());
    spoil(&table, || {
        assert_eq!([all(&held[0])?, all(&held[1])?], [all(&expected)?, all(&expected)?]);
        assert!(waiting.collect().is_err());
        Ok(())
    })
}

#[test]
fn a_table_that_is_replaced_during_a_read_gives_the_old_rows_or_the_new() -> Result {
    let (folder, versions) = (tempfile::tempdir()?, [lines("old", 1)?, lines("new", 2)?]);
    let expected = [all(&versions[0])?, all(&versions[1])?];
    for suffix in SUFFIXES {
        let at = |name: &str| folder.path().join(format!("{name}.{suffix}"));
        versions[0].write_table(at("table"))?;
        versions[0].write_table(at("0"))?;
        versions[1].write_table(at("1"))?;
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| -> Result {
                for _ in 0..300 {
                    assert!(expected.contains(&all(&Line::read_table(at("table"))?)?));
                }
                Ok(())
            });
            for version in ["0", "1"].into_iter().cycle().take_while(|_| !reader.is_finished()) {
                fs::hard_link(at(version), at("next"))?;
                fs::rename(at("next"), at("table"))?;
            }
            reader.join().unwrap()
        })?;
    }
    Ok(())
}
