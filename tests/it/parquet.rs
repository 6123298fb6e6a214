//! Parquet as other programs write it. `tests/data/parquet/make.py` wrote the fixtures.

use crate::query::engines;
use crate::support::fails;
use patchframe::prelude::*;
use patchframe::schema::{AnyValue, Erased, Record};
use patchframe::store::Parquet;
use patchframe::{ErrorKind, Timestamp};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Schema, Debug, PartialEq)]
struct Count {
    n: i64,
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("data/parquet/{name}.parquet"))
}

/// A folder with a file of one row at each path, counting from 0.
fn folder_of(paths: &[&str]) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for (path, n) in paths.iter().map(|path| folder.path().join(path)).zip(0..) {
        fs::create_dir_all(path.parent().unwrap())?;
        let rows = Dataset::from_rows([Count { n }])?;
        match path.extension().is_some_and(|it| it == "csv") {
            true => rows.write_csv(&path)?,
            false => rows.write_parquet(&path)?,
        }
    }
    Ok(folder)
}

/// The table as it is read at once, and as each engine scans it.
fn each_way<S: Load>(file: impl Into<Parquet>) -> Vec<Result<Dataset<S>>> {
    let file = file.into();
    let scanned = engines().into_iter().map(|it| S::scan_parquet(file.clone())?.on(&it).collect());
    scanned.chain([S::read_parquet(file.clone())]).collect()
}

#[track_caller]
fn assert_rows<S: Record + Load + std::fmt::Debug + PartialEq>(
    file: impl Into<Parquet>,
    rows: &[S],
) {
    for found in each_way::<S>(file) {
        assert_eq!(found.unwrap().rows().unwrap().collect::<Result<Vec<_>>>().unwrap(), rows);
    }
}

fn json(table: Dataset<Erased>) -> Result<String> {
    let mut out = Vec::new();
    table.print_json(&mut out)?;
    Ok(String::from_utf8_lossy(&out).replace(['"', '\n'], ""))
}

#[test]
fn what_a_job_sets_aside_is_not_part_of_its_table() -> Result {
    let folder =
        folder_of(&["a.parquet", "_temporary/0/a.parquet", "_old.parquet", "b.pq", "c_0"])?;
    fs::write(folder.path().join("_SUCCESS"), "")?;
    fs::write(folder.path().join("README"), "Counts")?;
    let counts = |all: &[i64]| Vec::from_iter(all.iter().map(|&n| Count { n }));
    assert_rows(folder.path(), &counts(&[0, 3, 4]));
    assert_rows(folder.path().join("**/a.parquet"), &counts(&[0]));
    assert_rows(folder.path().join("_temporary"), &counts(&[1]));
    assert_rows(folder.path().join("_*/*/*.parquet"), &counts(&[1]));
    Ok(())
}

#[test]
fn folders_named_for_a_value_give_a_column() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Sample {
        split: Option<String>,
        year: u16,
        n: i64,
    }
    let paths = [
        "split=__HIVE_DEFAULT_PARTITION__/year=2023/a",
        "split=held%20out/year=2023/a",
        "split=train/year=2024/a",
    ];
    let sample = |split: Option<&str>, year, n| Sample { split: split.map(Into::into), year, n };
    let samples =
        [sample(None, 2023, 0), sample(Some("held out"), 2023, 1), sample(Some("train"), 2024, 2)];
    let expected =
        "{n:0,split:null,year:2023}{n:1,split:held out,year:2023}{n:2,split:train,year:2024}";
    let folder = folder_of(&paths)?;
    assert_rows(folder.path(), &samples);
    assert_eq!(json(Erased::read_table(folder.path())?)?, expected);
    for table in each_way::<Erased>(folder.path()) {
        let table = table?;
        assert_eq!(table.fields()[2].type_name(), "i32");
        assert_eq!(json(table)?, expected);
    }
    for engine in engines() {
        let scan = Sample::scan_parquet(folder.path())?.on(&engine);
        assert_eq!(scan.filter(|c| c.year.gt(2023))?.collect()?.row(0)?, samples[2]);
        assert_eq!(scan.filter(|c| c.year.eq(2023))?.collect()?.len(), 2);
        assert_eq!(scan.filter(|c| c.split.eq("held out"))?.collect()?.row(0)?, samples[1]);
    }

    let paths = paths.map(|path| format!("{path}.csv"));
    let folder = folder_of(&paths.each_ref().map(|path| &**path))?;
    assert_eq!(Sample::scan_csv(folder.path())?.collect()?.row(1)?, samples[1]);
    assert_eq!(json(Erased::scan_csv(folder.path())?.collect()?)?, expected);

    let folder = folder_of(&["id=007/n=5/a.parquet"])?;
    for table in each_way::<Erased>(folder.path()) {
        assert_eq!(json(table?)?, "{n:0,id:007}");
    }
    Ok(())
}

#[test]
fn the_files_of_a_folder_may_store_their_columns_differently() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Named {
        name: String,
        n: i64,
    }
    let folder = tempfile::tempdir()?;
    for name in ["narrow", "wide"] {
        fs::copy(fixture(name), folder.path().join(format!("{name}.parquet")))?;
    }
    let rows = [("a", 1), ("b", 1 << 40)].map(|(name, n)| Named { name: name.into(), n });
    assert_rows(folder.path(), &rows);
    assert_eq!(json(Erased::read_parquet(folder.path())?)?, "{name:a,n:1}{name:b,n:1099511627776}");

    fs::copy(fixture("checksums"), folder.path().join("a.parquet"))?;
    for table in each_way::<Named>(folder.path()) {
        fails(table, ErrorKind::SchemaMismatch, &["a.parquet", "no column \"name\""]);
    }
    for table in each_way::<Erased>(folder.path()) {
        fails(table, ErrorKind::SchemaMismatch, &["narrow.parquet", "not in the first file"]);
    }
    Ok(())
}

#[test]
fn a_time_past_the_range_of_nanoseconds_never_wraps() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Since {
        from: Timestamp,
    }
    #[derive(Schema)]
    struct Nested {
        all: Option<AnyValue>,
    }
    let file = Parquet::new(fixture("int96")).zone("UTC");
    let times = ["2020-01-01T00:00:00Z", "1969-12-31T23:59:59.5Z"];
    assert_rows(file.clone(), &times.map(|time| Since { from: time.parse().unwrap() }));
    for table in each_way::<Erased>(file.clone()) {
        fails(table, ErrorKind::Overflow, &["int96.parquet", "`to`", "9999-12-31"]);
    }
    fails(Nested::read_parquet(file), ErrorKind::Overflow, &["`all`", "0001-01-01"]);
    Ok(())
}

/// The fixture with checksums, with `old` replaced where it first occurs.
fn edited(folder: &Path, old: &[u8], new: &[u8]) -> Result<PathBuf> {
    let (mut bytes, path) = (fs::read(fixture("checksums"))?, folder.join("edited.parquet"));
    let at = bytes.windows(old.len()).position(|found| found == old).unwrap();
    bytes[at..at + new.len()].copy_from_slice(new);
    fs::write(&path, bytes)?;
    Ok(path)
}

#[test]
fn a_page_that_fails_its_checksum_is_an_error() -> Result {
    assert_rows(fixture("checksums"), &[0x1111, 0x2222, 0x3333].map(|n| Count { n }));
    let folder = tempfile::tempdir()?;
    for table in each_way::<Count>(edited(folder.path(), b"\x22\x22\0\0", b"\x23")?) {
        fails(table, ErrorKind::Format, &["edited.parquet", "`n`", "checksum"]);
    }
    Ok(())
}

#[test]
fn a_footer_that_claims_billions_of_row_groups_or_columns_is_an_error() -> Result {
    let folder = tempfile::tempdir()?;
    // Three rows and then a list of one row group; the schema's root and then its one child.
    let claims: [(&[u8], &[u8]); 2] = [
        (b"\x16\x06\x19\x1c", b"\x16\x06\x19\xfc\xff\xff\xff\xff\x07"),
        (b"\x06schema\x15\x02", b"\x02ab\x15\xfe\xff\xff\xff\x0f"),
    ];
    for (old, new) in claims {
        for table in each_way::<Count>(edited(folder.path(), old, new)?) {
            fails(table, ErrorKind::Format, &["edited.parquet", "claims more than it holds"]);
        }
    }
    Ok(())
}
