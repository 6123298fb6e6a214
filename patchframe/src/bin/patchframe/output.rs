//! What commands print.

use patchframe::Result;
use serde_json::Value;
use std::fmt::Display;
use std::io::{self, Write};

/// `text` with its control characters escaped, so that a name in a file cannot drive the terminal.
pub fn one_line(text: &str) -> String {
    let escaped =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(escaped).collect()
}

pub fn warn(warning: impl Display) {
    _ = writeln!(io::stderr(), "warning: {}", one_line(&warning.to_string()));
}

/// Named facts, in the order that a person reads them.
pub type Facts = Vec<(String, Value)>;

/// Prints facts as one JSON object, or else one to a line.
pub fn print_facts(facts: Facts, json: bool) -> Result {
    let mut out = io::stdout().lock();
    if json {
        return Ok(writeln!(out, "{}", Value::Object(facts.into_iter().collect()))?);
    }
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, value) in facts {
        writeln!(out, "{}", one_line(&format!("{name:width$}  {}", plain(&value))))?;
    }
    Ok(())
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        _ => value.to_string(),
    }
}
