//! The arguments that say how to read a table.

use crate::output::{self, Facts};
use clap::Args;
use patchframe::formats::{Formats, TableFormat};
use patchframe::prelude::*;
use patchframe::store::{Csv, Saved, TableFile};
use patchframe::{ErrorKind, Registry};
use serde_json::json;
use std::path::Path;

/// What a table leaves ambiguous.
#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// The character between cells, or "tab"
    #[arg(long, value_name = "CHARACTER", value_parser = ascii)]
    delimiter: Option<u8>,
    /// Skip lines that start with this character
    #[arg(long, value_name = "CHARACTER", value_parser = ascii)]
    comment: Option<u8>,
    /// Whether the first line is a header
    #[arg(long, value_name = "BOOL")]
    header: Option<bool>,
    /// Ignore this many lines at the top
    #[arg(long, value_name = "N")]
    skip_lines: Option<usize>,
    /// Ignore this many rows below the header
    #[arg(long, value_name = "N")]
    unit_rows: Option<usize>,
    /// Ignore this many rows at the bottom
    #[arg(long, value_name = "N")]
    footer_rows: Option<usize>,
    /// With false, a quote is plain text
    #[arg(long, value_name = "BOOL")]
    quotes: Option<bool>,
    /// With true, keep the ' before text that looks like a formula
    #[arg(long, value_name = "BOOL")]
    raw_text: Option<bool>,
    /// The encoding of a file with no byte-order mark, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// Whether 1,500 is one and a half
    #[arg(long, value_name = "BOOL")]
    decimal_comma: Option<bool>,
    /// Whether 03/04/2024 is in April
    #[arg(long, value_name = "BOOL")]
    day_first: Option<bool>,
    /// The zone of times that give none: UTC, +01:00 or Europe/Oslo
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    zone: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

fn ascii(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character"),
    }
}

fn set<T>(csv: Csv, setter: fn(Csv, T) -> Csv, value: Option<T>) -> Csv {
    value.into_iter().fold(csv, setter)
}

impl TableOptions {
    /// Like [`read`](Self::read), or the rows of a saved dataset.
    pub fn read_or_load(&self, path: &Path) -> Result<Dataset<Erased>> {
        if !Saved::is_saved(path) {
            return self.read(path);
        }
        let saved = Saved::open(path)?;
        match (saved.load(&Registry::new()), saved.rows().and(saved.tables().next())) {
            // It needs its author's own code, or is a pair that has a name twice.
            (Err(error), Some(table))
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Conflict) =>
            {
                output::warn(format_args!(
                    "{error}; these are the stored columns, without couplings"
                ));
                Erased::read_parquet(path.join(table))
            }
            (loaded, _) => loaded,
        }
    }

    /// Reads the table, and prints what was assumed about it.
    pub fn read(&self, path: &Path) -> Result<Dataset<Erased>> {
        hide_decoder_panics();
        let mut csv = Csv::new(path);
        csv = set(csv, Csv::delimiter, self.delimiter);
        csv = set(csv, Csv::comment, self.comment);
        csv = set(csv, Csv::header, self.header);
        csv = set(csv, Csv::skip_lines, self.skip_lines);
        csv = set(csv, Csv::unit_rows, self.unit_rows);
        csv = set(csv, Csv::footer_rows, self.footer_rows);
        csv = set(csv, Csv::quotes, self.quotes);
        csv = set(csv, Csv::raw_text, self.raw_text);
        csv = set(csv, Csv::encoding, self.encoding.as_deref());
        csv = set(csv, Csv::decimal_comma, self.decimal_comma);
        csv = set(csv, Csv::day_first, self.day_first);
        csv = set(csv, Csv::zone, self.zone.as_deref());
        let file = self.sheet.iter().fold(TableFile::with_options(csv), TableFile::sheet);
        let table = Erased::read_table(file).map_err(with_flags)?;
        table.warnings().iter().for_each(|warning| output::warn(flags(&warning.to_string())));
        Ok(table)
    }
}

/// Arrow's decoders panic on some damaged files, and the library turns that into an error.
pub fn hide_decoder_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |location| location.file());
        if !["arrow-", "parquet-", "flatbuffers-"].iter().any(|name| file.contains(name)) {
            usual(panic);
        }
    }));
}

/// The format of the table at `path`, if it is one.
pub fn format_of(path: &Path) -> Option<TableFormat> {
    Formats::new().table_format(path).ok().flatten()
}

pub fn table_facts(table: &Dataset<Erased>, format: TableFormat, json: bool) -> Facts {
    let columns = table.fields().iter().zip(table.null_counts());
    let columns = columns.map(|(field, nulls)| (field.name(), field.type_name(), nulls));
    facts(&format.to_string(), Some(table.len()), columns, json)
}

pub fn saved_facts(saved: &Saved, json: bool) -> Facts {
    let columns = saved.fields().iter().map(|it| (it.name(), it.type_name().into(), it.nulls()));
    let mut facts = facts("dataset", saved.rows(), columns, json);
    facts.push(("tables".into(), saved.tables().collect()));
    facts.extend(saved.root().map(|root| ("root".into(), json!(root.display().to_string()))));
    facts
}

/// Each column is its name, type and count of nulls. For a person, each has a line of its own.
fn facts<'a>(
    format: &str,
    rows: Option<usize>,
    columns: impl Iterator<Item = (&'a str, String, Option<usize>)>,
    json: bool,
) -> Facts {
    let mut facts: Facts = vec![("format".into(), json!(format)), ("rows".into(), json!(rows))];
    let mut objects = Vec::new();
    for (name, full, nulls) in columns {
        let bare =
            full.strip_prefix("Option<").and_then(|rest| rest.strip_suffix('>')).unwrap_or(&full);
        objects.push(json!({"name": name, "type": bare, "nulls": nulls}));
        let nulls = nulls.filter(|nulls| *nulls > 0).map(|nulls| format!(", {nulls} null"));
        let line = format!("{name}: {bare}{}", nulls.unwrap_or_default());
        facts.extend((!json).then(|| ("column".into(), line.into())));
    }
    facts.extend(json.then(|| ("columns".into(), objects.into())));
    facts
}

/// The library names options as its methods, such as `day_first`.
fn flags(message: &str) -> String {
    let names = [
        "header",
        "skip_lines",
        "unit_rows",
        "footer_rows",
        "quotes",
        "encoding",
        "decimal_comma",
        "day_first",
        "zone",
        "sheet",
    ];
    let flag = |message: String, name: &str| {
        message.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-")))
    };
    names.into_iter().fold(message.replace(" option of a `TableFile`", " option"), flag)
}

fn with_flags(error: patchframe::Error) -> patchframe::Error {
    patchframe::Error::new(error.kind(), flags(&error.to_string()))
}
