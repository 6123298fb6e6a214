//! Verbs that add notes to a dataset, and leave its rows alone.

use crate::dataset::{Dataset, Frame, Mode, Op, Provenance};
use crate::error::Result;
use crate::schema::Schema;
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Sets one entry of the [`metadata`](Self::metadata).
    ///
    /// # Errors
    /// Never on its own; like every verb, it returns a `Result`.
    pub fn with_metadata(&self, key: &str, value: impl Into<serde_json::Value>) -> Result<Self> {
        self.derive(Annotate::Metadata(key.to_owned(), value.into()), &[])
    }

    /// Whether later verbs that read arrays or run your code, such as [`consume`](Self::consume),
    /// show a bar on standard error, if that is a terminal.
    ///
    /// # Errors
    /// Never on its own; like every verb, it returns a `Result`.
    pub fn with_progress(&self, shown: bool) -> Result<Self> {
        self.derive(Annotate::Progress(shown), &[])
    }

    /// Adds a record to the [`provenance`](Self::provenance).
    ///
    /// # Errors
    /// Never on its own; like every verb, it returns a `Result`.
    pub fn with_provenance(&self, record: Provenance) -> Result<Self> {
        self.derive(Annotate::Provenance(record), &[])
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Annotate {
    Metadata(String, serde_json::Value),
    Progress(bool),
    Provenance(Provenance),
}

impl Op for Annotate {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let mut frame = inputs[0].clone();
        match self {
            Self::Metadata(key, value) => drop(frame.metadata.insert(key.clone(), value.clone())),
            Self::Progress(shown) => frame.shows_progress = *shown,
            Self::Provenance(record) if frame.provenance.contains(record) => {}
            Self::Provenance(record) => frame.provenance.push(record.clone()),
        }
        Ok(frame)
    }
}
