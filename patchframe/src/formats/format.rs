//! What every built-in format provides.

use super::OpenOptions;
use super::registry::listed_suffixes;
use crate::error::Result;
use crate::source::Reader;
use crate::util::sealed::Sealed;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;

/// The option of every format that has an orientation.
pub(super) const IGNORE_ORIENTATION: &str = "ignore_orientation";

/// A built-in file format. Sealed: a format of your own is a [`Source`](crate::Source).
pub trait Format: Sealed + Send + Sync + 'static {
    /// Its name in saved files and on the command line.
    const NAME: &'static str;
    /// The endings of its files' names, in lower case and without the dot.
    const SUFFIXES: &'static [&'static str] = listed_suffixes(Self::NAME);
    /// Which of the [`OpenOptions`] that formats share it takes, by the names of their setters.
    #[doc(hidden)]
    const OPTIONS: &'static [&'static str] = &[];
    /// The options that are its own, or `()`. Each field has a setter on [`OpenOptions`].
    #[doc(hidden)]
    type Options: Default + Serialize + DeserializeOwned;

    /// Whether a file that begins with `head` is of this format.
    #[doc(hidden)]
    fn recognises(head: &[u8]) -> bool;

    /// Whether this folder is of this format.
    #[doc(hidden)]
    fn recognises_folder(_path: &Path) -> bool {
        false
    }

    /// The names of the arrays in a container.
    #[doc(hidden)]
    fn variables(_path: &Path) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Parses the header.
    #[doc(hidden)]
    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>>;
}
