//! Tables of text that are gzipped.

use crate::support::fails;
use flate2::write::GzEncoder;
use patchframe::ErrorKind;
use patchframe::prelude::*;
use patchframe::store::Csv;
use std::fs;
use std::io::Write;

#[derive(Schema, Clone, Debug, PartialEq)]
struct Label {
    #[patchframe(index)]
    id: String,
    gain: f64,
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    packed.finish().unwrap()
}

#[test]
fn they_are_read_scanned_and_written() -> Result {
    let folder = tempfile::tempdir()?;
    let at = |name: &str| folder.path().join(name);
    // Files that were joined end to end are one stream.
    let bytes = [gzipped("Survey\nID;Gain\n007;1,5\n"), gzipped("b;2\n")].concat();
    let expected = [Label { id: "007".into(), gain: 1.5 }, Label { id: "b".into(), gain: 2.0 }];
    let rows = |table: Dataset<Label>| table.rows()?.collect::<Result<Vec<_>>>();
    for name in ["a.CSV.gz", "misnamed.tsv"] {
        fs::write(at(name), &bytes)?;
        assert_eq!(rows(Label::read_csv(at(name))?)?, expected);
        assert_eq!(rows(Label::scan_table(at(name))?.collect()?)?, expected);
        fails(Label::read_csv(at(name))?.upsert(), ErrorKind::Unsupported, &[name, "gzipped"]);
    }
    for name in ["out.jsonl.gz", "out.tsv.gz"] {
        Dataset::from_rows(expected.clone())?.write_table(at(name))?;
        assert!(fs::read(at(name))?.starts_with(&[0x1f, 0x8b]));
        assert_eq!(rows(Label::read_table(at(name))?)?, expected);
    }
    let named = Erased::read_csv(Csv::new(at("a.*")).file_column("file"))?;
    assert_eq!(named.to_string().matches("┆ a  ").count(), 2, "{named}");

    fs::write(at("cut.csv.gz"), &bytes[..bytes.len() - 5])?;
    fails(Label::read_csv(at("cut.csv.gz")), ErrorKind::Format, &["cut.csv.gz", "gzip"]);
    Ok(())
}
