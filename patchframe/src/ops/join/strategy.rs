//! Joins by a search that the user writes.

use super::pairs::{Matches, Search};
use super::scopes::Scopes;
use super::sides::{LEFT, RIGHT, Sides};
use crate::error::{Result, ensure};
use crate::schema::internal::RowReader;
use crate::schema::{Column, Present};
use std::fmt;
use std::ops::Range;

/// Your own way to match rows, for [`using`](super::using).
///
/// The library splits the rows into scopes, runs the search on all cores, orders the plan and adds
/// any unmatched rows.
///
/// `tests/it/joins/polygons.rs` in the repository joins points to polygons in this way.
///
/// ```
/// use patchframe::join::{Strategy, using};
/// use patchframe::prelude::*;
///
/// /// Matches a word with each stem that it begins with. The score is the stem's length.
/// struct Stems;
///
/// impl Strategy for Stems {
///     type Left = String;
///     type Right = String;
///     type Index = Vec<String>;
///     type Score = u64;
///
///     fn index(&self, stems: Vec<String>) -> Result<Vec<String>> {
///         Ok(stems)
///     }
///
///     fn matches(&self, stems: &Vec<String>, word: String) -> Result<Vec<(usize, u64)>> {
///         let found = stems.iter().enumerate().filter(|(_, stem)| word.starts_with(*stem));
///         Ok(found.map(|(at, stem)| (at, stem.len() as u64)).collect())
///     }
/// }
///
/// #[derive(Schema)]
/// struct Word { text: String }
///
/// let words = Dataset::from_rows(["owl", "owlet"].map(|text| Word { text: text.into() }))?;
/// let plan = words.join(&words, |word, stem| using(Stems, word.text, stem.text))?;
/// assert_eq!(plan.column(|p| p.score)?.to_vec(), [3, 3, 5]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait Strategy: Send + Sync + 'static {
    /// What is read from a left row.
    type Left;
    /// What is read from a right row.
    type Right;
    /// The right rows of one scope, ready to be searched.
    type Index: Send + Sync;
    /// What the plan records of each match, in its `score` field.
    type Score: Present;

    /// Prepares the right rows of one scope, given in order.
    ///
    /// # Errors
    /// An error of yours fails the join.
    fn index(&self, right: Vec<Self::Right>) -> Result<Self::Index>;

    /// The matches of one left row, in any order: each one's position among the rows that
    /// [`index`](Self::index) was given, and its score.
    ///
    /// # Errors
    /// An error of yours fails the join, and names the left row.
    fn matches(&self, index: &Self::Index, left: Self::Left) -> Result<Vec<(usize, Self::Score)>>;
}

/// A [`Strategy`] without its types.
pub trait AnyStrategy: fmt::Debug + Send + Sync {
    fn search<'a>(
        &'a self,
        sides: Sides<'a>,
        values: [Vec<Column>; 2],
        scopes: Scopes,
    ) -> Result<Box<dyn Search + 'a>>;
}

pub struct Adapter<T: Strategy> {
    pub strategy: T,
    pub read_left: fn(&mut RowReader<'_>) -> Result<T::Left>,
    pub read_right: fn(&mut RowReader<'_>) -> Result<T::Right>,
}

impl<T: Strategy> fmt::Debug for Adapter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<T>())
    }
}

impl<T: Strategy> AnyStrategy for Adapter<T> {
    fn search<'a>(
        &'a self,
        sides: Sides<'a>,
        values: [Vec<Column>; 2],
        scopes: Scopes,
    ) -> Result<Box<dyn Search + 'a>> {
        let search = OwnSearch { adapter: self, sides, values, scopes, indexes: Vec::new() };
        let indexes =
            crate::util::parallel::try_map(search.scopes.shared(), |rows| search.index(rows))?;
        Ok(Box::new(OwnSearch { indexes, ..search }))
    }
}

struct OwnSearch<'a, T: Strategy> {
    adapter: &'a Adapter<T>,
    sides: Sides<'a>,
    values: [Vec<Column>; 2],
    scopes: Scopes,
    /// For each shared scope.
    indexes: Vec<T::Index>,
}

impl<T: Strategy> OwnSearch<'_, T> {
    fn index(&self, rows: &[u32]) -> Result<T::Index> {
        let read = |&row: &u32| {
            (self.adapter.read_right)(&mut RowReader::new(&[], &self.values[RIGHT], row as usize))
                .map_err(|error| self.sides.0[RIGHT].name_row(error, None))
        };
        self.adapter.strategy.index(rows.iter().map(read).collect::<Result<_>>()?)
    }

    fn find(&self, left: usize, found: &mut Vec<u32>, scores: &mut Vec<T::Score>) -> Result {
        let rows = self.scopes.rows_for(left);
        let index = match self.scopes.shared_by(left) {
            _ if rows.is_empty() => return Ok(()),
            Some(scope) => &self.indexes[scope],
            None => &self.index(rows)?,
        };
        let value = (self.adapter.read_left)(&mut RowReader::new(&[], &self.values[LEFT], left))?;
        let mut matches = self.adapter.strategy.matches(index, value)?;
        matches.sort_by_key(|found| found.0);
        let (adapter, len, mut previous) = (self.adapter, rows.len(), None);
        for (at, score) in matches {
            ensure!(at < len, InvalidArgument, "`{adapter:?}` gave position {at} of {len} rows");
            let is_new = previous.replace(at) != Some(at);
            ensure!(is_new, InvalidArgument, "`{adapter:?}` gave position {at} twice");
            found.push(rows[at]);
            scores.push(score);
        }
        Ok(())
    }
}

impl<T: Strategy> Search for OwnSearch<'_, T> {
    fn next(&self, rows: &mut Range<usize>) -> Result<Matches> {
        let mut scores = Vec::new();
        let matches = Matches::gather(rows, |left, found| {
            self.find(left, found, &mut scores).map_err(|error| error.at_position(left))
        })?;
        Ok(Matches { measures: vec![Column::of(scores)?], ..matches })
    }
}
