//! A write changes the file that the user named, and no file that a stored one names.

use super::contents;
use super::kinds::{KINDS, Row, generation_of, rows};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::loader::Stitch;
use patchframe::ndarray::array;
use patchframe::prelude::*;
use patchframe::store::{ArrayStore, NpyStore};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

#[test]
fn no_link_in_a_folder_of_ours_is_written_through() -> Result {
    let has_folder = |name: &str| name.starts_with("job") || !name.contains('.');
    for kind in KINDS.iter().filter(|kind| has_folder(kind.name)) {
        let (top, outside) = (kind.begin()?, tempfile::tempdir()?);
        let out = top.path().join("out");
        for (at, path) in contents(&out).keys().filter(|it| it.parent() != Some(&out)).enumerate() {
            let target = outside.path().join(at.to_string());
            fs::write(&target, "kept")?;
            fs::remove_file(path)?;
            symlink(target, path)?;
            let lock = format!(".patchframe-{}.lock", path.file_name().unwrap().display());
            symlink(outside.path().join("absent"), path.with_file_name(lock))?;
        }
        let before = contents(outside.path());
        kind.write(top.path(), 0)?;
        assert_eq!(
            (kind.read(top.path())?, contents(outside.path())),
            (0, before),
            "{}",
            kind.name
        );
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_description_cannot_name_a_file_to_replace_or_remove() -> Result {
    let top = tempfile::tempdir()?;
    let (set, name) = (top.path().join("set"), "table-0-0123456789ab.parquet");
    let outside = top.path().join(name);
    let names = [
        format!("../{name}"),
        format!(r"..\{name}"),
        format!("C:{name}"),
        format!("table-0-0123456789ab.parquet/../../{name}"),
        outside.display().to_string(),
    ];
    for crafted in names {
        rows(1)?.save(&set)?;
        let mut description: serde_json::Value =
            serde_json::from_slice(&fs::read(set.join("patchframe.json"))?).unwrap();
        let table = &mut description["tables"][0]["name"];
        fs::copy(set.join(table.as_str().unwrap()), &outside)?;
        *table = crafted.into();
        fs::write(set.join("patchframe.json"), description.to_string())?;

        let again = patchframe::store::Saved::open(&set).and_then(|saved| saved.save());
        fails(again, ErrorKind::Format, &["patchframe.json", "not the name of a file"]);
        rows(2)?.save(&set)?;
        assert_eq!(generation_of(Row::read_parquet(&outside)?)?, 1);
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_loaded_dataset_is_upserted_only_to_tables_that_the_caller_names() -> Result {
    let top = tempfile::tempdir()?;
    let (table, set) = (top.path().join("table.csv"), top.path().join("set"));
    rows(1)?.write_table(&table)?;
    let edited = Row::read_csv(&table)?.assign(|c| c.generation.set(2))?;
    edited.save(&set)?;
    let loaded = Dataset::<Row>::load(&set)?;
    assert_eq!(loaded.provenance(), edited.provenance());
    fails(loaded.upsert(), ErrorKind::InvalidArgument, &["table.csv", "Upsert::only"]);
    assert_eq!(generation_of(Row::read_csv(&table)?)?, 1);

    loaded.upsert_with(patchframe::store::Upsert::new().only([&table]))?;
    assert_eq!(generation_of(Row::read_csv(&table)?)?, 2);
    Ok(())
}

#[test]
fn a_store_refuses_a_name_that_is_a_path() -> Result {
    let top = tempfile::tempdir()?;
    let store = NpyStore::new(top.path().join("store"));
    let array = Lazy::<u8, Time>::from_array(array![1]).erase();
    store.put("plain", &array)?;
    fs::write(top.path().join("a.npy"), "kept")?;
    for name in ["../a", r"..\a", "C:a", top.path().join("a").to_str().unwrap()] {
        fails(store.put(name, &array), ErrorKind::InvalidArgument, &["ASCII"]);
        fails(store.remove(name), ErrorKind::InvalidArgument, &["ASCII"]);
    }
    assert_eq!(fs::read(top.path().join("a.npy"))?, b"kept");
    Ok(())
}

#[test]
fn a_link_that_the_user_names_stays_and_its_file_keeps_its_permissions() -> Result {
    let writes: [fn(&Path) -> Result; 2] = [
        |path| rows(1)?.write_csv(path),
        |path| {
            let window = Slice::new(Time(0)..Time(1))?;
            Stitch::<Time>::new(1).to_npy(path, [Ok((window, array![1.0]))])
        },
    ];
    for write in writes {
        let folder = tempfile::tempdir()?;
        let (link, file) = (folder.path().join("link"), folder.path().join("file"));
        symlink("file", &link)?;
        write(&link)?;
        let written = fs::read(&file)?;

        fs::write(&file, "old")?;
        fs::set_permissions(&file, Permissions::from_mode(0o440))?;
        fails(write(&link), ErrorKind::Io, &["link", "read-only"]);
        assert_eq!(fs::read(&file)?, b"old");

        fs::set_permissions(&file, Permissions::from_mode(0o640))?;
        write(&link)?;
        assert!(link.is_symlink() && fs::read(&file)? == written);
        assert_eq!(file.metadata()?.permissions().mode() & 0o777, 0o640);
    }
    Ok(())
}

#[test]
fn what_is_not_a_file_is_not_replaced() -> Result {
    let folder = tempfile::tempdir()?;
    let pipe = folder.path().join("pipe.csv");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status()?.success());
    fails(rows(1)?.write_csv(&pipe), ErrorKind::Io, &["pipe.csv", "device"]);
    assert!(!pipe.is_file());
    Ok(())
}

#[test]
fn a_file_may_have_the_longest_name() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(format!("a{}.csv", "é".repeat(125)));
    rows(1)?.write_table(&path)?;
    Row::read_csv(&path)?.assign(|c| c.generation.set(2))?.upsert()?;
    assert_eq!((generation_of(Row::read_csv(&path)?)?, contents(folder.path()).len()), (2, 1));
    Ok(())
}
