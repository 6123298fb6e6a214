//! Writing rows back to their tables.

use patchframe::arrow_array::{ArrayRef, Float32Array, Int16Array, RecordBatch, StringArray};
use patchframe::prelude::*;
use patchframe::store::{Upsert, WriteBack};
use patchframe::{Date, ErrorKind};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Schema, Debug, PartialEq, Clone)]
struct Label {
    #[patchframe(index)]
    clip: String,
    score: f64,
}

fn put(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

fn with_new(labels: &Dataset<Label>, clip: &str) -> Result<Dataset<Label>> {
    labels.concat_rows([&Dataset::from_rows([Label { clip: clip.into(), score: 7.5 }])?])
}

fn doubled(labels: &Dataset<Label>, clip: &'static str) -> Result<Dataset<Label>> {
    labels.assign(move |c| c.score.set(when(c.clip.eq(clip), c.score * 2.0).otherwise(c.score)))
}

#[test]
fn rows_go_back_to_their_own_files_after_a_concat() -> Result {
    let folder = tempfile::tempdir()?;
    let csv = put(
        folder.path(),
        "a.csv",
        "Survey\r\nNote;Clip;Score\r\n\"x;y\";a;0,50\r\n;;\r\nz;b;1,25",
    );
    let json = put(
        folder.path(),
        "b.jsonl",
        "{ \"clip\": \"c\", \"score\": 1e0 }\n{\"by\": {\"k\": 1}, \"clip\":\"d\",\"score\":2}\n",
    );
    let labels = Label::read_table(&csv)?.concat_rows([&Label::read_table(&json)?])?;
    let edited = with_new(&doubled(&doubled(&labels, "b")?, "d")?, "e")?;
    assert!(edited.upsert().unwrap_err().to_string().contains("the row \"e\" is new"));

    let done = edited.upsert_with(Upsert::new().new_rows_to(&csv))?;
    assert_eq!((done.changed(), done.added()), (2, 1));
    assert_eq!(
        fs::read_to_string(&csv)?,
        "Survey\r\nNote;Clip;Score\r\n\"x;y\";a;0,50\r\n;;\r\nz;b;2,5\r\n;e;7,5\r\n"
    );
    assert_eq!(
        fs::read_to_string(&json)?,
        "{ \"clip\": \"c\", \"score\": 1e0 }\n{\"by\":{\"k\": 1},\"clip\":\"d\",\"score\":4.0}\n"
    );

    assert_eq!(edited.upsert().unwrap_err().kind(), ErrorKind::Changed);
    assert_eq!(doubled(&done.into_dataset(), "e")?.upsert()?.changed(), 1);
    assert_eq!(Label::read_csv(&csv)?.get("e")?.score, 15.0);
    Ok(())
}

#[test]
fn a_file_that_changed_stops_every_write() -> Result {
    let folder = tempfile::tempdir()?;
    let (a, b) = (
        put(folder.path(), "a.csv", "clip,score\na,1\n"),
        put(folder.path(), "b.csv", "clip,score\nb,1\n"),
    );
    let labels =
        Label::read_csv(&a)?.concat_rows([&Label::read_csv(&b)?])?.assign(|c| c.score.set(2.0))?;
    fs::write(&b, "clip,score\nb,9\n")?;
    let error = labels.upsert().unwrap_err();
    assert_eq!(
        (error.kind(), error.file().unwrap().ends_with("b.csv")),
        (ErrorKind::Changed, true)
    );
    assert_eq!(
        (fs::read_to_string(&a)?, folder.path().read_dir()?.count()),
        ("clip,score\na,1\n".into(), 2)
    );
    Ok(())
}

#[test]
fn a_label_in_two_files_needs_a_choice() -> Result {
    let folder = tempfile::tempdir()?;
    let (a, b) = (
        put(folder.path(), "a.csv", "clip,score\nx,1\n"),
        put(folder.path(), "b.csv", "clip,score\nx,3\n"),
    );
    let labels =
        doubled(&Label::read_csv(&a)?.head(0)?.concat_rows([&Label::read_csv(&b)?])?, "x")?;
    assert_eq!(labels.upsert().unwrap_err().kind(), ErrorKind::Conflict);
    labels.upsert_with(Upsert::new().only([&b]))?;
    assert_eq!(
        [fs::read_to_string(&a)?, fs::read_to_string(&b)?],
        ["clip,score\nx,1\n", "clip,score\nx,6.0\n"]
    );
    Ok(())
}

#[test]
fn a_file_keeps_its_encoding_and_its_dates() -> Result {
    #[derive(Schema)]
    struct Visit {
        #[patchframe(index)]
        site: String,
        day: Date,
    }
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let folder = tempfile::tempdir()?;
    let path =
        put(folder.path(), "a.txt", utf16("\u{feff}site\tday\né\t25/04/2024\nb\t03/04/2024\n"));
    let move_to = |site: &'static str, day: Date| {
        Visit::read_csv(&path)?
            .filter(move |c| c.site.eq(site))?
            .assign(move |c| c.day.set(day))?
            .upsert()
    };
    move_to("b", Date::new(2024, 5, 6)?)?;
    let expected = utf16("\u{feff}site\tday\né\t25/04/2024\nb\t06/05/2024\n");
    assert_eq!(fs::read(&path)?, expected);
    // No date would be left to say that the day comes first.
    assert!(
        move_to("é", Date::new(2024, 1, 2)?).err().unwrap().to_string().contains("`day_first`")
    );
    assert_eq!(fs::read(&path)?, expected);
    Ok(())
}

#[test]
fn a_new_field_becomes_a_column_and_never_a_formula() -> Result {
    let folder = tempfile::tempdir()?;
    let path = put(folder.path(), "a.csv", "clip,score\na,1\nb,2\n");
    let first = Label::read_csv(&path)?.head(1)?.erase()?;
    first.add_column("note", |_| lit("=1+1"))?.upsert()?;
    assert_eq!(fs::read_to_string(&path)?, "clip,score,note\na,1,'=1+1\nb,2,\n");

    with_new(&Label::read_csv(&path)?, "-x")?.upsert()?;
    assert_eq!(fs::read_to_string(&path)?, "clip,score,note\na,1,'=1+1\nb,2,\n'-x,7.5,\n");
    assert_eq!(Label::read_csv(&path)?.get("-x")?.score, 7.5);
    Ok(())
}

#[test]
fn arrow_tables_keep_their_types_and_other_columns() -> Result {
    let folder = tempfile::tempdir()?;
    for name in ["a.arrow"].into_iter().chain(cfg!(feature = "parquet").then_some("a.parquet")) {
        let path = folder.path().join(name);
        let columns: [(_, ArrayRef); 3] = [
            ("take", Arc::new(Int16Array::from(vec![4, 5]))),
            ("clip", Arc::new(StringArray::from(vec!["a", "b"]))),
            ("score", Arc::new(Float32Array::from(vec![0.5, 1.5]))),
        ];
        Dataset::<Erased>::from_record_batch(RecordBatch::try_from_iter(columns)?)?
            .write_table(&path)?;
        let labels = Label::read_table(&path)?;
        assert!(
            labels
                .assign(|c| c.score.set(0.1))?
                .upsert()
                .unwrap_err()
                .to_string()
                .contains("0.1 would change")
        );

        with_new(&doubled(&labels, "b")?, "c")?.upsert()?;
        let read = |row: Result<Erased>| {
            row.and_then(|row| Ok((row.get::<Option<i16>>("take")?, row.get::<f32>("score")?)))
        };
        let rows = Erased::read_table(&path)?.rows()?.map(read).collect::<Result<Vec<_>>>()?;
        assert_eq!(rows, [(Some(4), 0.5), (Some(5), 3.0), (None, 7.5)]);
    }
    Ok(())
}

#[derive(Default)]
struct Ledger {
    scores: BTreeMap<String, f64>,
    staged: Vec<Label>,
}

impl WriteBack for Ledger {
    fn name(&self) -> String {
        "ledger".into()
    }

    fn holds(&mut self, rows: &Dataset<Erased>) -> Result<Vec<bool>> {
        rows.narrow::<Label>()?
            .rows()?
            .map(|row| Ok(self.scores.contains_key(&row?.clip)))
            .collect()
    }

    fn stage(&mut self, rows: &Dataset<Erased>) -> Result<usize> {
        self.staged = rows.narrow::<Label>()?.rows()?.collect::<Result<_>>()?;
        Ok(self
            .staged
            .iter()
            .filter(|row| self.scores.get(&row.clip).is_some_and(|old| *old != row.score))
            .count())
    }

    fn commit(&mut self) -> Result {
        self.scores.extend(self.staged.drain(..).map(|row| (row.clip, row.score)));
        Ok(())
    }
}

#[test]
fn an_adapter_of_your_own_takes_its_share() -> Result {
    let folder = tempfile::tempdir()?;
    let path = put(folder.path(), "a.csv", "clip,score\na,1\n");
    let mut ledger = Ledger::default();
    let labels = with_new(&doubled(&Label::read_csv(&path)?, "a")?, "b")?;
    labels.upsert_with(Upsert::new().adapter(&mut ledger).new_rows_to("ledger"))?;
    assert_eq!(
        (fs::read_to_string(&path)?, ledger.scores),
        ("clip,score\na,2.0\n".into(), [("b".into(), 7.5)].into())
    );
    Ok(())
}
