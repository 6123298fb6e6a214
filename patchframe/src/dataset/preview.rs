//! Prints the first rows of a dataset, reading no array and running no closure.

use super::{Bound, CouplingInfo, Dataset, Frame};
use crate::error::WarningKind;
use crate::expr::Node;
use comfy_table::{Table, presets};
use std::fmt;

const ROWS_SHOWN: usize = 10;
const CHARACTERS_SHOWN: usize = 48;

/// Shows ten rows, or as many as the precision says: `{dataset:.30}`.
impl<S> fmt::Display for Dataset<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frame().preview(f, true)
    }
}

impl Frame {
    pub fn rows_to_show(f: &fmt::Formatter<'_>) -> usize {
        f.precision().unwrap_or(ROWS_SHOWN)
    }

    /// Unless it `is_whole`, more rows may follow its own.
    pub fn preview(&self, f: &mut fmt::Formatter<'_>, is_whole: bool) -> fmt::Result {
        let (frame, shown) = (self, Self::rows_to_show(f).min(self.len()));
        let mut table = Table::new();
        table.load_style(presets::UTF8_FULL_CONDENSED);
        let row_ids = frame.index.is_none();
        let heading = |at: usize| {
            let (field, role) =
                (&frame.fields[at], if frame.index == Some(at) { " (index)" } else { "" });
            format!("{}{role}\n{}", tidy(&field.name), tidy(&field.type_name()))
        };
        table.set_header(
            row_ids.then(String::new).into_iter().chain((0..frame.fields.len()).map(heading)),
        );
        let fields: Vec<_> =
            (0..frame.fields.len()).map(|at| frame.bind(&[Node::field(at)]).ok()).collect();
        for row in 0..shown {
            let cells = fields.iter().map(|field| tidy(&cell(frame, field.as_ref(), row)));
            table.add_row(row_ids.then(|| frame.labels.text(row)).into_iter().chain(cells));
        }
        match frame.len() {
            _ if !is_whole => write!(f, "{table}\nmore than {shown} rows")?,
            1 => write!(f, "{table}\n1 row")?,
            rows => write!(f, "{table}\n{rows} rows")?,
        }
        if shown < frame.len() {
            write!(f, ", the first {shown} shown")?;
        }
        for coupling in &frame.couplings.0 {
            write!(f, "\ncoupled: {}", CouplingInfo::new(coupling, &frame.fields))?;
        }
        let warnings = frame.with_file_warnings();
        // Those of many files must not bury the rest.
        let (mut of_files, mut hidden) = (0, 0);
        for warning in &warnings {
            let is_of_file =
                matches!(warning.kind(), WarningKind::Header | WarningKind::AbsentChunks);
            of_files += usize::from(is_of_file);
            match is_of_file && of_files > Self::rows_to_show(f).max(ROWS_SHOWN) {
                true => hidden += 1,
                false => write!(f, "\nwarning: {warning}")?,
            }
        }
        if hidden > 0 {
            write!(f, "\nwarning: and {hidden} more about files, which `warnings()` lists")?;
        }
        Ok(())
    }
}

fn cell(frame: &Frame, field: Option<&Bound>, row: usize) -> String {
    match field {
        Some(field) if field.is_costly() => "(computed on read)".into(),
        _ => {
            let columns = field.and_then(|field| frame.evaluate(field, Some(&[row as u32])).ok());
            columns.map_or_else(|| "(error on read)".into(), |columns| columns[0].text(0))
        }
    }
}

/// One short line, with nothing in it that a terminal would obey.
fn tidy(text: &str) -> String {
    let mut line = String::new();
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == CHARACTERS_SHOWN => return line + "…",
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}

impl<S, M> fmt::Debug for Dataset<S, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields: Vec<_> = self.frame().fields.iter().map(ToString::to_string).collect();
        match self.state.step {
            Some(_) => write!(f, "Deferred({})", fields.join(", ")),
            None => write!(f, "Dataset({} rows of {})", self.frame().len(), fields.join(", ")),
        }
    }
}
