//! Labels, each with the number that a model knows it by.

use crate::dataset::Dataset;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::expr::eval::flattened_items;
use crate::expr::{Cols, Expr, Func, SelfContained, arena};
use crate::io::atomic::write_atomically;
use crate::io::place;
use crate::schema::{Column, Like, Present, Schema, Value};
use crate::util::sealed::Seal;
use arrow_array::StringViewArray;
use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Different labels in a fixed order. A label's position is its class.
///
/// ```
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Clip { tags: String }
///
/// let clips = Dataset::from_rows(["rain,dog", "wind"].map(|tags| Clip { tags: tags.into() }))?;
/// let tags = clips.vocabulary(|c| c.tags.split(","))?;
/// assert_eq!(tags.labels(), ["dog", "rain", "wind"]);
/// let targets = clips.column(|c| c.tags.split(",").class_in(&tags).multi_hot(tags.len()))?;
/// assert_eq!(targets, array![[1.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Vocabulary(Vec<String>);

/// A label or a list of them: `String` or `Vec<String>`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not text or a list of text",
    note = "`to_text()` makes text of a number or an enum"
)]
pub trait TextLabels: Present {
    /// The same, as class numbers.
    type Classes: Present;
    #[doc(hidden)]
    const SEAL: Seal;
}

impl TextLabels for String {
    type Classes = i64;
    const SEAL: Seal = Seal(());
}

impl TextLabels for Vec<String> {
    type Classes = Vec<i64>;
    const SEAL: Seal = Seal(());
}

impl Vocabulary {
    /// These labels, in this order. [`Dataset::vocabulary`] learns them from a column.
    ///
    /// # Errors
    /// If a label comes twice.
    pub fn new(labels: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let labels: Vec<String> = labels.into_iter().map(Into::into).collect();
        let mut seen = HashSet::new();
        for label in &labels {
            ensure!(seen.insert(label), Conflict, "the label {label:?} is given twice");
        }
        drop(seen);
        Ok(Self(labels))
    }

    /// The label of each class.
    pub fn labels(&self) -> &[String] {
        &self.0
    }

    /// The number of classes.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no label.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes the labels as a JSON list, and replaces the file in one step.
    ///
    /// Serde gives the same list.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        let json = serde_json::to_vec_pretty(self).map_err(Error::other)?;
        write_atomically(path.as_ref(), |file| Ok(file.write_all(&json)?))
    }

    /// Reads a JSON list of labels.
    ///
    /// # Errors
    /// If the file cannot be read, is no such list, or has a label twice.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let read = || -> Result<Self> {
            let json = place::read(path.as_ref())?;
            serde_json::from_slice(&json).map_err(|cause| Error::caused(ErrorKind::Format, cause))
        };
        read().map_err(|error| error.in_file(path.as_ref()))
    }
}

impl TryFrom<Vec<String>> for Vocabulary {
    type Error = Error;

    fn try_from(labels: Vec<String>) -> Result<Self> {
        Self::new(labels)
    }
}

impl From<Vocabulary> for Vec<String> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.0
    }
}

impl<S: Schema> Dataset<S> {
    /// The different labels in a column of text or of lists, sorted by their bytes, so the order of
    /// the rows does not matter. Null is no label.
    ///
    /// # Errors
    /// If the expression fails.
    pub fn vocabulary<T: Value<Present: TextLabels>>(
        &self,
        labels: impl FnOnce(Cols<S>) -> Expr<T> + SelfContained,
    ) -> Result<Vocabulary> {
        let column = self.frame().evaluate_all(&self.bind(labels)?)?.remove(0);
        let items = flattened_items(&column)?.map_or(column, |(items, _)| items);
        let labels: HashSet<_> = items.downcast::<StringViewArray>()?.iter().flatten().collect();
        let mut labels: Vec<_> = labels.into_iter().map(str::to_owned).collect();
        labels.sort_unstable();
        Ok(Vocabulary(labels))
    }
}

impl<T: Value<Present: TextLabels>> Expr<T> {
    /// The class of a label, or of each in a list. A label that the vocabulary lacks is an error
    /// that names it, and null stays null.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let sites = calls.vocabulary(|c| c.site)?;
    /// assert_eq!(calls.column(|c| c.site.class_in(&sites))?.to_vec(), [0, 1, 0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn class_in(
        self,
        vocabulary: &Vocabulary,
    ) -> Expr<Like<T, <T::Present as TextLabels>::Classes>> {
        let labels = Column::of(vocabulary.0.iter().cloned());
        Expr::at(arena::call(labels.map(Func::ClassIn), &[self.0]))
    }
}
