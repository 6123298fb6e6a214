//! What commands print, and the files that they write.

use patchframe::{Error, Result};
use serde_json::Value;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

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

/// Puts what `write` writes at `path`, or else leaves `path` as it was.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result) -> Result {
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        // As for any new file; a temporary one would be private to its owner.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let folder = path.parent().unwrap_or(Path::new(""));
        // The error's own text would name the temporary file.
        let file = builder.tempfile_in(folder).map_err(|cause| io::Error::from(cause.kind()))?;
        let mut out = BufWriter::new(file.as_file());
        write(&mut out)?;
        out.into_inner().map_err(io::Error::from)?.sync_all()?;
        file.persist(path).map_err(io::Error::from)?;
        Ok(())
    };
    attempt().map_err(|error: Error| error.in_file(path))
}
