//! The derives' options, the types that fields can have, and the code that is generated.

mod generic;
mod guest;
mod options;
mod slips;
mod types;

use patchframe::prelude::*;
use std::fmt::Debug;
use std::path::PathBuf;

/// A file of this name and text, for as long as the folder is held.
fn file(name: &str, text: &str) -> Result<(tempfile::TempDir, PathBuf)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(name);
    std::fs::write(&path, text)?;
    Ok((folder, path))
}

fn all<S: Schema>(rows: &Dataset<S>) -> Result<Vec<S>> {
    rows.rows()?.collect()
}

fn read<S: Load>(name: &str, text: &str) -> Result<Vec<S>> {
    let (_folder, path) = file(name, text)?;
    all(&S::read_table(path)?)
}

/// Checks that `rows` come back from memory, erasure, every table format, every engine and a save.
fn round_trip<S: Load + patchframe::schema::Record + Clone + Debug + PartialEq>(
    rows: &[S],
) -> Result {
    let (dataset, folder) = (Dataset::from_rows(rows.to_vec())?, tempfile::tempdir()?);
    assert_eq!(all(&dataset)?, rows);
    assert_eq!(all(&dataset.erase()?.defer().narrow::<S>()?.collect()?)?, rows);
    assert_eq!(all(&dataset.tail(1)?)?, rows[rows.len() - 1..]);
    assert!(!dataset.to_string().contains("error"), "{dataset}");
    let suffixes =
        ["csv", "jsonl", "arrow"].into_iter().chain(cfg!(feature = "parquet").then_some("parquet"));
    for suffix in suffixes {
        let path = folder.path().join("rows").with_extension(suffix);
        dataset.write_table(&path)?;
        assert_eq!(all(&S::read_table(&path)?)?, rows, "{suffix}");
        for engine in crate::query::engines() {
            let scan = S::scan_table(&path)?.on(&engine);
            assert_eq!(scan.count_rows()?, rows.len() as u64, "{suffix}");
            assert_eq!(all(&scan.head(1)?.collect()?)?, rows[..1], "{suffix}");
        }
        dataset.head(0)?.write_table(&path)?;
        assert!(S::read_table(&path)?.is_empty(), "{suffix}");
    }
    #[cfg(feature = "parquet")]
    {
        dataset.save(folder.path().join("saved"))?;
        assert_eq!(all(&Dataset::<S>::load(folder.path().join("saved"))?)?, rows);
    }
    Ok(())
}
