//! Folders and globs of CSV files as one table.

use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::prelude::*;
use patchframe::store::Csv;
use proptest::prelude::*;
use std::fs;
use tempfile::TempDir;

#[derive(Schema, Debug, PartialEq)]
struct Label {
    file: String,
    start: f64,
    sound: String,
}

fn folder(files: &[(&str, &str)]) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, text)?;
    }
    Ok(folder)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn rows_are_those_of_each_file(files in prop::collection::vec(prop::collection::vec((0..99_u8, "x[a-z]{0,3}"), 0..4), 1..5), header: bool) {
        let (folder, mut expected) = (tempfile::tempdir()?, Vec::new());
        for (number, rows) in files.iter().enumerate() {
            let mut text = String::from(if header && number + rows.len() > 0 { "Start\tSound\n" } else { "" });
            for (start, sound) in rows {
                text += &format!("{start}.5\t{sound}\n");
                expected.push(Label { file: format!("f{number}"), start: f64::from(*start) + 0.5, sound: sound.clone() });
            }
            fs::write(folder.path().join(format!("f{number}.txt")), text)?;
        }
        for path in [folder.path().to_owned(), folder.path().join("*.txt")] {
            let labels = Label::read_csv(Csv::new(path).header(header).file_column("file"))?;
            prop_assert_eq!(&labels.rows()?.collect::<Result<Vec<_>>>()?, &expected);
        }
    }
}

#[test]
fn a_fault_names_its_own_file_and_line() -> Result {
    let folder =
        folder(&[("a.csv", "start,sound\n1,x\n"), ("b/c.csv", "sound;start\nx;1\ny;abc\n")])?;
    let files = Csv::new(&folder);
    let error = Label::read_csv(files.clone().file_column("file")).unwrap_err().to_string();
    assert!(error.contains("c.csv, line 3") && error.contains("abc"), "{error}");
    fails(Erased::read_csv(files.clone()), ErrorKind::SchemaMismatch, &["c.csv", "a.csv"]);
    fails(Erased::read_csv(files.file_column("sound")), ErrorKind::Conflict, &["file_column"]);
    fails(Erased::read_csv(folder.path().join("*.tsv")), ErrorKind::Io, &["no file matches"]);
    Ok(())
}

#[test]
fn erased_columns_take_one_type_from_all_files() -> Result {
    let files = [
        ("split=a/1.csv", "id,gain\n7,1\n"),
        ("split=a/2.csv", ""),
        ("split=b/3.csv", "gain,id\n1.5,007\n"),
    ];
    let (folder, out) = (folder(&files)?, tempfile::NamedTempFile::with_suffix(".jsonl")?);
    Erased::read_csv(Csv::new(&folder).file_column("file"))?.write_table(out.path())?;
    assert_eq!(
        fs::read_to_string(out.path())?,
        "{\"id\":\"7\",\"gain\":1.0,\"split\":\"a\",\"file\":\"split=a/1\"}\n\
         {\"id\":\"007\",\"gain\":1.5,\"split\":\"b\",\"file\":\"split=b/3\"}\n"
    );
    Ok(())
}

#[test]
fn one_file_and_a_scan_name_their_files_too() -> Result {
    let folder = folder(&[("take [1].csv", "start,sound\n1,x\n")])?;
    let file = Csv::new(folder.path().join("take [1].csv"));
    assert_eq!(Erased::read_csv(file.clone())?.len(), 1);
    assert_eq!(Label::read_csv(file.clone().file_column("file"))?.row(0)?.file, "take [1]");
    assert_eq!(Label::scan_csv(file.file_column("file"))?.collect()?.row(0)?.file, "take [1]");
    Ok(())
}

#[test]
fn rows_of_several_files_are_not_written_back() -> Result {
    #[derive(Schema)]
    struct Row {
        #[patchframe(index)]
        id: String,
        file: String,
    }
    let folder = folder(&[("a.csv", "id,n\nx,1\n")])?;
    for path in ["*.csv", "a.csv"] {
        let rows = Row::read_csv(Csv::new(folder.path().join(path)).file_column("file"))?;
        assert!(rows.upsert().is_err());
    }
    assert_eq!(fs::read_to_string(folder.path().join("a.csv"))?, "id,n\nx,1\n");
    Ok(())
}
