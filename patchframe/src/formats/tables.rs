//! The formats of tables, and how to tell them apart.

use super::has_suffix;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;

/// The format of a table file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TableFormat {
    /// Text with a comma, tab, semicolon or bar between cells: `.csv`, `.tsv`, `.tab` and `.txt`.
    /// It may be gzipped, with `.gz` after those.
    Csv,
    /// One JSON object a line: `.jsonl` and `.ndjson`. It may be gzipped too.
    JsonLines,
    /// Parquet, with the cargo feature `parquet`: `.parquet` and `.pq`.
    Parquet,
    /// The Arrow IPC file and stream formats: `.arrow`, `.feather` and `.ipc`.
    Ipc,
    /// A sheet of an Excel workbook, with the cargo feature `xlsx`: `.xlsx` and `.xlsm`. It is read
    /// as CSV is, so it may have a title above its header, and it cannot be written.
    Workbook,
    /// A format of your own, added with [`Formats::with_table`](super::Formats::with_table).
    Registered,
}

const SUFFIXES: [(TableFormat, &[&str]); 5] = [
    (TableFormat::Csv, &["csv", "tsv", "tab", "txt", "csv.gz", "tsv.gz", "tab.gz", "txt.gz"]),
    (TableFormat::JsonLines, &["jsonl", "ndjson", "jsonl.gz", "ndjson.gz", "json.gz"]),
    (TableFormat::Parquet, &["parquet", "pq"]),
    (TableFormat::Ipc, &["arrow", "feather", "ipc"]),
    (TableFormat::Workbook, &["xlsx", "xlsm"]),
];

impl TableFormat {
    pub(crate) fn by_suffix(path: &Path) -> Option<Self> {
        SUFFIXES.iter().find(|(_, suffixes)| has_suffix(path, suffixes)).map(|known| known.0)
    }

    pub(super) fn by_signature(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Self::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
                Some(Self::Ipc)
            }
            _ if head
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(head)
                .trim_ascii_start()
                .starts_with(b"{\"") =>
            {
                Some(Self::JsonLines)
            }
            _ => None,
        }
    }

    /// Any other text may be delimited.
    pub(super) fn of_text(head: &[u8]) -> Option<Self> {
        let is_text = encoding_rs::Encoding::for_bom(head).is_some() || !head.contains(&0);
        let is_json = matches!(head.trim_ascii_start(), [b'{' | b'[', ..]);
        is_text.then_some(if is_json { Self::JsonLines } else { Self::Csv })
    }
}

impl fmt::Display for TableFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Csv => "csv",
            Self::JsonLines => "jsonl",
            Self::Parquet => "parquet",
            Self::Ipc => "arrow",
            Self::Workbook => "xlsx",
            Self::Registered => "registered",
        })
    }
}
