//! `patchframe show`

use crate::table::TableOptions;
use clap::Args;
use patchframe::Result;
use std::io::{self, Write};
use std::path::PathBuf;

const ROWS_SHOWN: usize = 10;

/// Prints the rows of a table or a saved dataset
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe show labels.csv
  patchframe show events.parquet --rows 50
  patchframe show survey.csv --day-first true --json")]
pub struct Show {
    /// A CSV, TSV, JSON Lines, Parquet or Arrow file, or a saved dataset
    table: PathBuf,
    /// How many rows to print [default: 10, or all with --json]
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// Print one JSON object a row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TableOptions,
}

impl Show {
    pub fn run(self) -> Result {
        let (table, mut out) = (self.options.read_or_load(&self.table)?, io::stdout().lock());
        if self.json {
            return table.head(self.rows.unwrap_or(table.len()))?.print_json(out);
        }
        let rows = self.rows.unwrap_or(ROWS_SHOWN).min(u16::MAX.into());
        let preview = format!("{table:.rows$}");
        // Those have gone to standard error.
        let without_warnings = preview.split("\nwarning: ").next().unwrap_or_default();
        Ok(writeln!(out, "{without_warnings}")?)
    }
}
