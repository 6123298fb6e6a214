//! The table formats.

use crate::harness::{Input, blaming};
use patchframe::prelude::*;
use patchframe::schema::Bytes;
use patchframe::store::{Csv, TableFile};
use patchframe::{Date, Timestamp};

#[derive(Value, Clone, Copy)]
enum Bird {
    Owl,
    Wren,
}

/// A field for each way of parsing a cell.
#[derive(Schema)]
struct Typed {
    #[patchframe(index)]
    id: String,
    count: Option<u8>,
    ratio: Option<f32>,
    flag: Option<bool>,
    day: Option<Date>,
    at: Option<Timestamp>,
    bird: Option<Bird>,
    lists: Option<Vec<Vec<Option<i64>>>>,
    raw: Option<Bytes>,
    span: Option<Slice<Seconds>>,
}

/// Reads a file with this suffix, with its own types and as a struct.
pub fn table(suffix: &str, bytes: &[u8]) {
    let input = Input::new(bytes);
    let path = input.write(&format!("table.{suffix}"), bytes);
    let csv = Csv::new(&path);
    let file = TableFile::with_options(match bytes.len() % 4 {
        1 if suffix == "csv" => csv.day_first(true).decimal_comma(true).zone("Europe/Oslo"),
        2 if suffix == "csv" => csv.comment(b'#').unit_rows(1).footer_rows(1).zone("-03:30"),
        _ => csv,
    });
    if let Some(rows) = blaming(&path, Erased::read_table(file.clone())) {
        use_rows(&rows);
    }
    if let Some(rows) = blaming(&path, Typed::read_table(file)) {
        // What was read can be written, and is then the same.
        let copy = input.path("copy.jsonl");
        rows.write_table(&copy).unwrap();
        assert_eq!(json(&Typed::read_table(&copy).unwrap()), json(&rows));
    }
}

fn json(rows: &Dataset<Typed>) -> String {
    let mut text = Vec::new();
    rows.print_json(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

pub fn use_rows(rows: &Dataset<Erased>) {
    _ = (rows.to_string(), rows.null_counts());
    _ = rows.head(1000).map(|rows| (rows.print_json(std::io::sink()), rows.to_record_batch()));
}
