//! `patchframe schema`

use crate::table::TableOptions;
use clap::Args;
use patchframe::Result;
use patchframe::schema::FieldInfo;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

pub const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// The most digits of a decimal that an `f64` always keeps.
const FLOAT_DIGITS: u8 = 15;

/// Prints a struct that reads a table
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe schema labels.csv
  patchframe schema events.parquet --name Event >> src/rows.rs")]
pub struct Schema {
    /// A CSV, TSV, JSON Lines, Parquet or Arrow file
    table: PathBuf,
    /// The struct's name
    #[arg(long, default_value = "Row", value_parser = type_name)]
    name: String,
    #[command(flatten)]
    options: TableOptions,
}

fn type_name(text: &str) -> Result<String, &'static str> {
    let fit = text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !["Self", "Option", "String", "Vec"].contains(&text);
    fit.then(|| text.into()).ok_or("give a new type name, such as Label")
}

impl Schema {
    pub fn run(self) -> Result {
        let table = self.options.read(&self.table)?;
        if table.fields().is_empty() {
            return Err(patchframe::Error::other("the table has no columns").in_file(&self.table));
        }
        let code = structure(&self.name, table.fields());
        Ok(write!(io::stdout(), "use patchframe::prelude::*;\n\n{code}")?)
    }
}

/// The struct that reads these columns.
pub fn structure(name: &str, fields: &[FieldInfo]) -> String {
    let (mut code, mut taken) =
        (format!("#[derive(Schema)]\npub struct {name} {{\n"), HashSet::new());
    for field in fields {
        let name = unique(identifier(field.name()), &mut taken);
        let (declared, remark) = declaration(field);
        if let Some(remark) = remark {
            code += &format!("    /// {}\n", crate::output::one_line(&remark));
        }
        if name != field.name() {
            code += &format!("    #[patchframe(rename = {:?})]\n", field.name());
        }
        code += &format!("    pub {name}: {declared},\n");
    }
    code + "}\n"
}

/// `stem`, with a number if it is taken.
pub fn unique(stem: String, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|count| format!("{}_{count}", stem.trim_end_matches('_')));
    let mut names = [stem.clone()].into_iter().chain(numbered);
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// A header in snake case.
pub fn identifier(header: &str) -> String {
    let mut name = String::new();
    for (before, letter) in [' '].into_iter().chain(header.chars()).zip(header.chars()) {
        let starts_word = !before.is_ascii_alphanumeric()
            || (before.is_ascii_lowercase() && letter.is_ascii_uppercase());
        if letter.is_ascii_alphanumeric() {
            name.extend((starts_word && !name.is_empty()).then_some('_'));
            name.push(letter.to_ascii_lowercase());
        }
    }
    match name.chars().next() {
        None => "column".into(),
        Some('0'..='9') => format!("column_{name}"),
        _ if KEYWORDS.split_whitespace().any(|keyword| keyword == name) => name + "_",
        _ => name,
    }
}

/// The field's type as code, and a remark if Rust has no such type.
fn declaration(field: &FieldInfo) -> (String, Option<String>) {
    let full = field.type_name();
    let mut inner = &*full;
    while let Some(rest) = inner.strip_prefix("Option<").or(inner.strip_prefix("Vec<")) {
        inner = rest.strip_suffix('>').unwrap_or(rest);
    }
    let digits = inner
        .strip_prefix("Decimal")
        .and_then(|rest| rest.split(['(', ',']).nth(1)?.parse::<u8>().ok());
    let path = match inner {
        "bool" | "String" | "f32" | "f64" => inner,
        "i8" | "i16" | "i32" | "i64" | "u8" | "u16" | "u32" | "u64" => inner,
        "f16" => "patchframe::half::f16",
        "Bytes" => "patchframe::schema::Bytes",
        "Date" => "patchframe::Date",
        "Timestamp" => "patchframe::Timestamp",
        "Duration" => "std::time::Duration",
        _ if digits.is_some_and(|digits| digits <= FLOAT_DIGITS) => "f64",
        _ => {
            let remark = match inner.starts_with("Timestamp") {
                true => {
                    "Times with no zone. To declare a `Timestamp`, name the `zone` when reading."
                        .into()
                }
                false => format!("`{inner}` in the file."),
            };
            let any = "patchframe::schema::AnyValue";
            return (
                if field.is_nullable() { format!("Option<{any}>") } else { any.into() },
                Some(remark),
            );
        }
    };
    (full.replacen(inner, path, 1), None)
}
