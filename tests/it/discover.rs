//! Datasets from folders.

use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Npy, write_npy};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::schema::Value;
use patchframe::source::{ItemInfo, Runtime};
use patchframe::store::{Discover, File};
use std::path::{Path, PathBuf};

type Traces = Npy<i16, Time>;

fn put(folder: &Path, names: &[&str]) -> Result {
    for name in names {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap())?;
        write_npy(std::fs::File::create(path)?, &array![name.len() as i16].into())?;
    }
    Ok(())
}

fn names<T: Value>(files: &Dataset<File<T>>) -> Vec<String> {
    files.rows().unwrap().map(|file| file.unwrap().name).collect()
}

#[test]
fn a_folder_or_a_glob_gives_its_files_by_name() -> Result {
    let top = tempfile::tempdir()?;
    let folder = top.path().join("take [1] *");
    put(&folder, &["b.npy", "A.NPY", "sub/c.v2.npy", "._b.npy", ".cache/d.npy", "notes.txt"])?;
    put(top.path(), &["take 1 x/e.npy"])?;

    assert_eq!(names(&Traces::discover(&folder)?), ["A", "b", "sub/c.v2"]);
    assert_eq!(names(&Traces::discover(folder.join("*.npy"))?), ["A", "b"]);
    assert_eq!(names(&Traces::discover(folder.join("**/c*"))?), ["sub/c.v2"]);
    let one = Traces::discover(folder.join("b.npy"))?.get("b")?;
    assert_eq!((one.path, one.data.load()?), (folder.join("b.npy"), array![5]));
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_is_walked_once() -> Result {
    let folder = tempfile::tempdir()?;
    put(folder.path(), &["sub/a.npy"])?;
    std::os::unix::fs::symlink(folder.path(), folder.path().join("sub/up"))?;
    assert_eq!(names(&Traces::discover(folder.path())?), ["sub/a"]);
    Ok(())
}

#[test]
fn finding_nothing_or_an_unreadable_file_is_an_error() -> Result {
    let folder = tempfile::tempdir()?;
    let failure =
        |pattern: &str| Traces::discover(folder.path().join(pattern)).unwrap_err().to_string();
    assert!(failure("").contains("holds no file"));
    assert!(failure("gone/*.npy").ends_with("gone/*.npy: no file matches"));
    put(folder.path(), &["a.npy"])?;
    std::fs::write(folder.path().join("b.npy"), "x")?;
    std::fs::write(folder.path().join("c.npy"), "x")?;
    assert!(failure("").contains("b.npy: ") && failure("").contains("2 files cannot be read"));
    assert_eq!(
        Npy::<f32, Time>::discover(folder.path().join("a*")).unwrap_err().kind(),
        ErrorKind::SchemaMismatch
    );
    Ok(())
}

struct Raw;

impl Source for Raw {
    const NAME: &str = "test.raw";
    type Capability = Runtime;
    type Item = PathBuf;
    type Element = u8;
    type Dims = Time;

    fn info(&self, path: &PathBuf) -> Result<ItemInfo<Time>> {
        Ok(ItemInfo::new(path.metadata()?.len() as usize))
    }

    fn read_full(&self, path: &PathBuf) -> Result<Array1<u8>> {
        Ok(std::fs::read(path)?.into())
    }
}

#[test]
fn formats_mix_and_unreadable_files_are_listed() -> Result {
    let folder = tempfile::tempdir()?;
    put(folder.path(), &["a.npy"])?;
    std::fs::write(folder.path().join("a.raw"), [1, 2, 3])?;
    std::fs::write(folder.path().join("b.wav"), "not a sound")?;
    let discover = Discover::new(folder.path()).formats(Formats::new().with(Raw, &["raw"])?);
    assert_eq!(discover.run().unwrap_err().kind(), ErrorKind::DuplicateIndex);

    let found = discover.clone().keep_suffixes(true).run()?;
    assert_eq!(names(found.files()), ["a.npy", "a.raw"]);
    assert_eq!(found.files().get("a.raw")?.data.shape()?, [3]);
    assert_eq!(found.unreadable().row(0)?.path, folder.path().join("b.wav"));

    let typed = discover.suffixes(&[".RAW"]).run_with(Raw)?.complete()?;
    assert_eq!(typed.get("a")?.data.load()?, array![1, 2, 3]);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_that_is_gone_is_listed() -> Result {
    let folder = tempfile::tempdir()?;
    put(folder.path(), &["here/a.npy"])?;
    for link in ["night.2024", "README.md", ".hidden"] {
        std::os::unix::fs::symlink("/unmounted/disk", folder.path().join(link))?;
    }
    for pattern in ["", "*/*.npy", "**/*.npy"] {
        let pattern = folder.path().join(pattern);
        let found = Discover::new(&pattern).run()?;
        assert_eq!((names(found.files()), found.unreadable().len()), (vec!["here/a".into()], 1));
        assert_eq!(found.unreadable().row(0)?.path, folder.path().join("night.2024"));
        fails(Traces::discover(pattern), ErrorKind::Io, &["night.2024", "/unmounted/disk"]);
    }
    assert_eq!(names(&Traces::discover(folder.path().join("h*/*.npy"))?), ["here/a"]);
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_is_listed_and_harms_no_other() -> Result {
    use std::os::unix::ffi::OsStrExt;
    let folder = tempfile::tempdir()?;
    put(folder.path(), &["a.npy"])?;
    for name in [b"caf\xe8.npy", b"caf\xe9.npy"] {
        let name = std::ffi::OsStr::from_bytes(name);
        std::fs::copy(folder.path().join("a.npy"), folder.path().join(name))?;
    }
    let found = Discover::new(folder.path()).run()?;
    assert_eq!((names(found.files()), found.unreadable().len()), (vec!["a".into()], 2));
    assert_eq!(found.unreadable().row(1)?.path, folder.path().join(r"caf\xE9.npy"));
    fails(Traces::discover(folder.path()), ErrorKind::Unsupported, &["caf", "rename"]);
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_decomposed_name_is_given_and_matched_as_it_is_typed() -> Result {
    let folder = tempfile::tempdir()?;
    put(folder.path(), &["fore\u{302}t/cafe\u{301}.npy"])?;
    let files = Traces::discover(folder.path())?;
    assert_eq!(files.get("for\u{ea}t/caf\u{e9}")?.data.load()?.len(), 1);
    let typed = folder.path().join("for\u{ea}t/caf\u{e9}*");
    assert_eq!(names(&Traces::discover(typed)?), ["caf\u{e9}"]);

    put(folder.path(), &["for\u{ea}t/caf\u{e9}.npy"])?;
    fails(Traces::discover(folder.path()), ErrorKind::DuplicateIndex, &["keep_spelling"]);
    assert_eq!(Discover::new(folder.path()).keep_spelling(true).run()?.files().len(), 2);
    Ok(())
}

#[cfg(all(unix, feature = "parquet"))]
#[test]
fn a_folder_of_tables_is_not_read_without_the_parts_behind_a_dangling_link() -> Result {
    #[derive(Schema)]
    struct Row {
        value: i64,
    }
    for link in ["b.parquet", "day2"] {
        let folder = tempfile::tempdir()?;
        Dataset::from_rows([Row { value: 1 }])?.write_parquet(folder.path().join("a.parquet"))?;
        std::os::unix::fs::symlink("/unmounted/disk", folder.path().join(link))?;
        fails(Row::read_parquet(folder.path()), ErrorKind::Io, &[link]);
    }
    Ok(())
}

#[cfg(feature = "zarr")]
#[test]
fn a_glob_names_arrays_inside_zarr_stores() -> Result {
    let folder = tempfile::tempdir()?;
    for (store, value) in [("a", 3), ("b", 4)] {
        let array = folder.path().join(format!("{store}.zarr/scan/raw"));
        std::fs::create_dir_all(&array)?;
        let metadata = serde_json::json!({
            "zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "|u1", "order": "C",
            "compressor": null, "filters": null, "fill_value": 0,
        });
        std::fs::write(array.join(".zarray"), metadata.to_string())?;
        std::fs::write(array.join("0"), [value])?;
    }
    for (pattern, values) in
        [("*.zarr/scan/raw", &[3, 4][..]), ("b.zarr/*/r*", &[4]), ("a.zarr/scan/raw", &[3])]
    {
        let found = patchframe::formats::Zarr::<u8, X>::discover(folder.path().join(pattern))?;
        assert_eq!(found.column(|c| c.data)?.as_slice(), Some(values));
    }
    Ok(())
}
