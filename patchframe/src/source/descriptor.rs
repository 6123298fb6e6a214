//! What names a source, and reopens it.

use super::{Capability, Reach, Source};
use crate::error::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

/// Identifies a source. Equal portable sources have the same one in every process; any other
/// source has its own for as long as the process runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId(u64);

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// The name and the options of a source: plain data, from which a portable one reopens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descriptor {
    id: SourceId,
    name: String,
    reach: Reach,
    /// Null unless the source is portable, and for a portable one that has no options.
    recipe: Value,
}

impl Descriptor {
    pub(crate) fn of<S: Source>(source: &S) -> Result<Self> {
        Ok(Self::new(S::NAME, S::Capability::REACH, S::Capability::recipe(source)?))
    }

    /// The step that it describes, made again.
    pub(crate) fn remake<T, C: Capability<T>>(&self) -> Result<T> {
        C::from_recipe(self.recipe()?)
    }

    pub(crate) fn new(name: &str, reach: Reach, mut recipe: Option<Value>) -> Self {
        static LIVE_SOURCES: AtomicU64 = AtomicU64::new(0);
        let distinction = match &mut recipe {
            Some(recipe) => {
                recipe.sort_all_objects();
                recipe.to_string()
            }
            None => format!("#{}", LIVE_SOURCES.fetch_add(1, Ordering::Relaxed)),
        };
        let hash = Sha256::digest(format!("{name}\0{distinction}"));
        let id = SourceId(hash[..8].iter().fold(0, |id, &byte| id << 8 | u64::from(byte)));
        Self { id, name: name.to_owned(), reach, recipe: recipe.unwrap_or_default() }
    }

    /// The source's id.
    pub fn id(&self) -> SourceId {
        self.id
    }

    /// The source's [`NAME`](Source::NAME).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How far the source can travel.
    pub fn reach(&self) -> Reach {
        self.reach
    }

    /// What a portable source serialises to.
    pub(crate) fn recipe(&self) -> Result<&Value> {
        let Self { name, reach, recipe, .. } = self;
        ensure!(
            *reach == Reach::Portable,
            Unsaveable,
            "`{name}` declares `{reach:?}`, and only a `Portable` source or step can be saved or sent"
        );
        Ok(recipe)
    }

    /// Makes the source again.
    ///
    /// # Errors
    /// If it is not portable, or is not an `S`.
    pub fn reopen<S: Source>(&self) -> Result<S> {
        let (found, wanted) = (&self.name, S::NAME);
        ensure!(found == wanted, SchemaMismatch, "this describes `{found}`, not `{wanted}`");
        S::Capability::from_recipe(self.recipe()?)
    }
}
