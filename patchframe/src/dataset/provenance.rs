//! Where a dataset's rows came from.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::hash::{Hash, Hasher};

/// A record of one origin of a dataset, such as a table file or a folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    kind: String,
    location: String,
    /// What its reader needs to write rows back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) detail: Option<String>,
    /// Whether this process read the origin itself. A record from a file may name any path.
    #[serde(skip)]
    pub(crate) is_first_hand: bool,
}

impl Provenance {
    /// A record of a kind of origin, such as `"csv"`, and its address.
    pub fn new(kind: impl Into<String>, location: impl Into<String>) -> Self {
        Self { kind: kind.into(), location: location.into(), detail: None, is_first_hand: false }
    }

    /// The kind of origin.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Its address.
    pub fn location(&self) -> &str {
        &self.location
    }

    fn key(&self) -> (&str, &str, Option<&str>) {
        (&self.kind, &self.location, self.detail.as_deref())
    }
}

impl PartialEq for Provenance {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Provenance {}

impl Hash for Provenance {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.location)
    }
}
