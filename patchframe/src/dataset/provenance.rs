//! Where a dataset's rows came from.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A record of one origin of a dataset, such as a table file or a folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Provenance {
    kind: String,
    location: String,
    /// What its reader needs to write rows back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) detail: Option<String>,
}

impl Provenance {
    /// A record of a kind of origin, such as `"csv"`, and its address.
    pub fn new(kind: impl Into<String>, location: impl Into<String>) -> Self {
        Self { kind: kind.into(), location: location.into(), detail: None }
    }

    /// The kind of origin.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Its address.
    pub fn location(&self) -> &str {
        &self.location
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.location)
    }
}
