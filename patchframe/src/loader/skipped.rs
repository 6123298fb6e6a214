//! The record of a row that was left out.

use crate::Schema;
use crate::error::Error;
use std::path::PathBuf;

/// A row that [`Batches::skip_bad_rows`](super::Batches::skip_bad_rows) left out.
#[derive(Schema, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Skipped {
    /// Its position in the dataset. Mixed datasets are counted end to end.
    #[patchframe(index)]
    pub position: u64,
    /// Its index value, as text.
    pub label: String,
    /// The latest epoch in which it failed.
    pub epoch: u64,
    /// The field at fault.
    pub field: Option<String>,
    /// The file at fault.
    pub file: Option<PathBuf>,
    /// What went wrong.
    pub cause: String,
}

impl Skipped {
    pub(super) fn new(position: u32, label: String, epoch: u64, error: &Error) -> Self {
        Self {
            position: position.into(),
            label,
            epoch,
            field: error.field().map(String::from),
            // A text column holds only UTF-8, and a strange name must not lose the whole list.
            file: error.file().map(|file| file.to_string_lossy().into_owned().into()),
            cause: error.message().to_owned(),
        }
    }
}
