//! Text survives delimited files, and no row of one is lost.

use crate::array_files::Folder;
use crate::support::{fails, seeded};
use patchframe::ErrorKind::Format;
use patchframe::prelude::*;
use patchframe::schema::{Erased, Record};
use patchframe::store::Csv;
use proptest::collection::vec;
use proptest::prelude::*;
use std::fs;

#[derive(Schema, Debug, PartialEq, Clone)]
struct Note {
    #[patchframe(index)]
    id: String,
    note: Option<String>,
}

#[derive(Schema, Debug, PartialEq)]
struct Word {
    word: String,
}

#[derive(Schema, Debug, PartialEq)]
struct Score {
    id: String,
    score: f64,
}

fn note(id: &str, note: &str) -> Note {
    Note { id: id.into(), note: Some(note.into()) }
}

fn all<S: Record + Load>(file: impl Into<Csv>) -> Result<Vec<S>> {
    S::read_csv(file)?.rows()?.collect()
}

fn read_with<S: Record + Load>(text: &str, with: fn(Csv) -> Csv) -> Result<Vec<S>> {
    all(with(Csv::new(Folder::new().write("a.txt", text))))
}

fn read<S: Record + Load>(text: &str) -> Result<Vec<S>> {
    read_with(text, |csv| csv)
}

fn erased(text: &str) -> Result<Dataset<Erased>> {
    Erased::read_csv(Folder::new().write("a.txt", text))
}

#[test]
fn text_that_looks_like_a_formula_is_marked_and_reads_back() -> Result {
    let folder = Folder::new();
    let path = folder.write("a.csv", "");
    let notes = [note("--PJHxphWEs", "-6 dB"), note("'=1", "'tis"), note("-5'", "'-'")];
    Dataset::from_rows(notes.clone())?.write_csv(&path)?;
    assert_eq!(fs::read_to_string(&path)?, "id,note\n'--PJHxphWEs,'-6 dB\n''=1,'tis\n''-5','-'\n");
    assert_eq!(all::<Note>(&path)?, notes);
    let found = Note::scan_csv(&path)?.filter(|c| c.note.eq("-6 dB"))?.collect()?;
    assert_eq!(found.row(0)?, notes[0]);
    assert_eq!(all::<Note>(Csv::new(&path).raw_text(true))?[0].id, "'--PJHxphWEs");
    Ok(())
}

#[test]
fn other_programs_keep_their_apostrophes() -> Result {
    let words = ["'tis", "'-5", "'+'", "'007", "'", "''", "-6 dB", "=A1"];
    let found = read::<Word>(&format!("word\n{}\n", words.join("\n")))?;
    assert_eq!(found, words.map(|word| Word { word: word.into() }));
    Ok(())
}

#[test]
fn headers_and_labels_of_enums_read_back_too() -> Result {
    #[derive(Value, Clone, Copy, Debug, PartialEq)]
    enum Strand {
        #[patchframe(rename = "+")]
        Forward,
    }
    #[derive(Schema, Debug, PartialEq, Clone)]
    struct Gene {
        #[patchframe(rename = "#reads")]
        reads: u8,
        #[patchframe(rename = "@strand")]
        strand: Strand,
    }
    let (folder, genes) = (Folder::new(), [Gene { reads: 1, strand: Strand::Forward }]);
    let path = folder.write("a.csv", "");
    Dataset::from_rows(genes.clone())?.write_csv(&path)?;
    assert_eq!(all::<Gene>(&path)?, genes);
    let table = Erased::read_csv(&path)?;
    assert_eq!(Vec::from_iter(table.fields().iter().map(|it| it.name())), ["#reads", "@strand"]);
    Ok(())
}

#[test]
fn rows_that_resemble_a_fault_read_back() -> Result {
    let folder = Folder::new();
    let notes = [note("id", "note"), note("1", "x\n2,y"), note("3", "x\n4\ty"), note("5", "a\0b")];
    for name in ["a.csv", "a.tsv"] {
        let path = folder.write(name, "");
        Dataset::from_rows(notes.clone())?.write_csv(&path)?;
        assert_eq!(all::<Note>(&path)?, notes);
    }
    let path = folder.write("b.tsv", "id\tnote\na\told\n");
    Note::read_csv(&path)?.assign(|c| c.note.set("x\nb\ty"))?.upsert()?;
    assert_eq!(all::<Note>(&path)?, [note("a", "x\nb\ty")]);
    Ok(())
}

fn text() -> impl Strategy<Value = String> {
    let parts = [
        "a", "1", "0,5", " ", ",", ";", "|", "\t", "\n", "\r", "\"", "'", "'", "=", "-", "+", "@",
        "#", "\0", "\u{feff}", "NA",
    ];
    vec(proptest::sample::select(parts.to_vec()), 0..5).prop_map(|parts| parts.concat())
}

/// As a spreadsheet would see them.
fn assert_no_formula(path: &std::path::Path) -> Result {
    for Note { id, note } in all(Csv::new(path).raw_text(true))? {
        for cell in note.into_iter().chain([id]).filter(|cell| cell.parse::<f64>().is_err()) {
            assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell:?}");
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_text_survives_a_write_and_an_upsert(
        cells in proptest::collection::btree_map(text(), proptest::option::of(text()), 1..5),
        new in text(),
        name in proptest::sample::select(&["a.csv", "a.tsv"][..]),
    ) {
        let folder = Folder::new();
        let path = folder.write(name, "");
        let words = || cells.keys().map(|word| Word { word: word.clone() });
        Dataset::from_rows(words())?.write_csv(&path)?;
        prop_assert_eq!(all::<Word>(&path)?, Vec::from_iter(words()));

        let mut notes = Vec::from_iter(cells.clone().into_iter().map(|(id, note)| Note { id, note }));
        Dataset::from_rows(notes.clone())?.write_csv(&path)?;
        prop_assert_eq!(&all::<Note>(&path)?, &notes);

        notes.push(Note { id: format!("{new}z"), note: None });
        let added = Dataset::from_rows(notes.last().cloned())?;
        notes.iter_mut().for_each(|row| row.note = Some(new.clone()));
        Note::read_csv(&path)?.concat_rows([&added])?.assign(|c| c.note.set(new.clone()))?.upsert()?;
        prop_assert_eq!(&all::<Note>(&path)?, &notes);
        assert_no_formula(&path)?;

        // A last row of words keeps every column text.
        notes.push(note("zz", "zz"));
        Dataset::from_rows(notes.iter().rev().cloned())?.write_csv(&path)?;
        let written = fs::read_to_string(&path)?;
        Erased::read_csv(Csv::new(&path).unit_rows(0))?.write_csv(&path)?;
        prop_assert_eq!(fs::read_to_string(&path)?, written);
    }
}

#[test]
fn rows_above_the_header_are_an_error() -> Result {
    let sorted = "a,1\nb,2\nid,score\nx,3\ny,4\n";
    fails(read::<Score>(sorted), Format, &["line 1", "header in line 3", "`skip_lines` to 2"]);
    assert_eq!(read_with::<Score>(sorted, |csv| csv.skip_lines(2))?.len(), 2);
    fails(erased(sorted), Format, &["line 3", "may be the header"]);
    let folder = Folder::new();
    fails(Score::scan_csv(folder.write("a.csv", sorted))?.collect(), Format, &["fits the struct"]);
    for refused in [
        read::<Score>("1;0,5\n2;1,5\nid;score\n").err(),
        read::<Score>("Survey\n#f00,1\nid,score\n").err(),
        read::<Note>("a,windy\nid,note\nb,calm\n").err(),
        read::<Note>("a,\nid,note\nx,\ny,calm\n").err(),
        read::<Word>("apple\nword\nzebra\n").err(),
        read::<Word>("d\nz\nb\ny\nword\na\n").err(),
    ] {
        assert!(refused.unwrap().to_string().contains("fits the struct"));
    }
    Ok(())
}

#[test]
fn titles_above_the_header_are_still_passed_over() -> Result {
    for title in ["Survey,", "Survey,\nSpring,\n,", "# by hand, in May", "Survey"] {
        let notes = read::<Note>(&format!("{title}\nid,note\nb,\na,calm\n"))?;
        assert_eq!((notes.len(), &notes[1]), (2, &note("a", "calm")));
    }
    assert_eq!(read::<Score>("Survey,spring\nid,score\na,1\n")?.len(), 1);
    assert_eq!(read::<Word>("Words\nword\nzebra\napple\n")?.len(), 2);
    assert_eq!(read::<Word>("Text,Counts\nword,n\na,1\nb,2\nc,3\n")?.len(), 3);
    Ok(())
}

#[test]
fn a_first_row_that_starts_with_a_hash_is_not_a_comment() -> Result {
    let scores = |text| read_with::<Score>(text, |csv| csv.header(false));
    assert_eq!(scores("# by hand, 2024\n#f00,1\nblue,2\n")?[0].id, "#f00");
    assert_eq!(scores("#name,value\nblue,2\n")?[0].id, "blue");
    Ok(())
}

#[test]
fn a_file_without_quotes_is_written_without_them() -> Result {
    let folder = Folder::new();
    let file = Csv::new(folder.write("a.tsv", "")).quotes(false);
    let notes = [note("a", "\"Well, no"), note("b", "-1 dB")];
    Dataset::from_rows(notes.clone())?.write_csv(file.clone())?;
    let refused = Dataset::from_rows([note("a", "x\ty")])?.write_csv(file.clone());
    fails(refused, patchframe::ErrorKind::Unsupported, &["`note`", "`quotes`"]);
    assert_eq!(all::<Note>(file)?, notes);
    Ok(())
}

#[test]
fn a_header_that_repeats_is_not_a_row() -> Result {
    let joined = "id,note\na,calm\nid,note\nb,windy\n";
    fails(read::<Note>(joined), Format, &["line 3", "header repeats"]);
    assert_eq!(read_with::<Note>(joined, |csv| csv.header(true))?.len(), 3);
    Ok(())
}

#[test]
fn a_stray_quote_never_joins_rows() -> Result {
    for delimiter in ["\t", "|", ",", ";"] {
        let text = "id_note\na_\"Hello\nb_there\nc_bye\"\nd_end\n".replace('_', delimiter);
        fails(read::<Note>(&text), Format, &["line 2", "`quotes`"]);
        fails(erased(&text), Format, &["line 2", "`quotes`"]);
        let plain = read_with::<Note>(&text, |csv| csv.quotes(false))?;
        assert_eq!((plain.len(), &plain[2]), (4, &note("c", "bye\"")));
        assert_eq!(read_with::<Note>(&text, |csv| csv.quotes(true))?.len(), 2);
    }
    fails(read::<Note>("id,note\n1,\"\n2,\"\n"), Format, &["`quotes`"]);
    fails(read::<Note>("id\tnote\n\"a\tx\nb\ty\"\n"), Format, &["`quotes`"]);
    assert_eq!(read::<Note>("id\tnote\na\t\"one\ntwo\"\n")?, [note("a", "one\ntwo")]);
    let address = "1 High Street\nOslo, Norway";
    assert_eq!(read::<Note>(&format!("id,note\n1,\"{address}\"\n"))?, [note("1", address)]);
    Ok(())
}

#[test]
fn a_point_among_decimal_commas_is_in_doubt_under_any_delimiter() -> Result {
    for delimiter in [";", "\t", "|"] {
        let text = "id_score_gain\na_1.200_ 0,5\n".replace('_', delimiter);
        fails(read::<Score>(&text), Format, &["\"1.200\" may be 1200 or 1.2", "`decimal_comma`"]);
        fails(erased(&text), Format, &["`decimal_comma`"]);
        assert_eq!(read_with::<Score>(&text, |csv| csv.decimal_comma(true))?[0].score, 1200.0);
    }
    // Text is not a number, whatever it looks like.
    assert_eq!(read::<Score>("id\tscore\n3,14\t1.125\n")?[0].score, 1.125);
    Ok(())
}
