//! Indexes over a dataset's columns, and which of them answers a condition.

use super::Frame;
use crate::error::{Result, ensure};
use crate::expr::eval::ordinals;
use crate::expr::{Comparison, Restriction};
use crate::schema::{Column, Kind};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, UInt64Array};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

const EVERY_KEY: RangeInclusive<u64> = 0..=u64::MAX;

/// Finds the rows that a filter need look at. The filter still tests each of them, so an index may
/// give too many rows, but never too few.
///
/// Whatever a field's type, an index sees its values as [`IndexKeys`].
///
/// ```
/// use patchframe::prelude::*;
/// use patchframe::query::{Index, IndexKeys, Lookup};
/// use std::collections::HashMap;
/// use std::ops::{Range, RangeInclusive};
///
/// #[derive(Default)]
/// struct Hashed(HashMap<u64, Vec<Range<usize>>>);
///
/// impl Index for Hashed {
///     fn lookup(&self) -> Lookup {
///         Lookup::Point
///     }
///
///     fn build(&mut self, fields: &[IndexKeys]) -> Result {
///         for (row, key) in fields[0].iter() {
///             self.0.entry(key).or_default().push(row..row + 1);
///         }
///         Ok(())
///     }
///
///     fn find(&self, wanted: &[RangeInclusive<u64>]) -> Vec<Range<usize>> {
///         self.0.get(wanted[0].start()).cloned().unwrap_or_default()
///     }
/// }
///
/// #[derive(Schema)]
/// struct Call { species: String }
///
/// let calls = Dataset::from_rows(["owl", "wren", "owl"].map(|it| Call { species: it.into() }))?;
/// let calls = calls.indexed(|c| c.species, Hashed::default())?;
/// assert_eq!(calls.filter(|c| c.species.eq("owl"))?.len(), 2);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait Index: Send + Sync + 'static {
    /// The questions that it can answer.
    fn lookup(&self) -> Lookup;

    /// Takes in the keys of each field that is indexed. Called once, before any `find`.
    ///
    /// # Errors
    /// If it cannot index so many fields, or so few.
    fn build(&mut self, fields: &[IndexKeys]) -> Result;

    /// At least the rows whose keys are in `wanted`, which has a range for each field, in any order.
    /// A field that the filter leaves free has the range of all keys, and may then be null.
    fn find(&self, wanted: &[RangeInclusive<u64>]) -> Vec<Range<usize>>;
}

/// What an [`Index`] can be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup {
    /// Ranges of keys, answered with whole runs of rows. Used only if no finer index applies.
    SkipChunks,
    /// Ranges of keys.
    Range,
    /// One key of every field.
    Point,
}

/// A field's values as integers of the same order. Null and NaN have no key.
#[derive(Clone, Debug)]
pub struct IndexKeys(UInt64Array);

impl IndexKeys {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.len()
    }

    /// A row's key.
    pub fn get(&self, row: usize) -> Option<u64> {
        (row < self.rows() && self.0.is_valid(row)).then(|| self.0.value(row))
    }

    /// Each row that has a key, with it.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().enumerate().filter_map(|(row, key)| Some((row, key?)))
    }
}

/// An index with the columns that it was built on. It serves any frame that has those very columns.
pub struct Built {
    index: Box<dyn Index>,
    fields: Vec<Keyed>,
}

struct Keyed {
    array: ArrayRef,
    kind: Kind,
    /// For text, its distinct values in order. A key is a position among them.
    words: Option<BinaryViewArray>,
}

fn words_of(column: &Column) -> Result<Option<BinaryViewArray>> {
    Ok(match column.kind {
        Kind::Text => Some(column.array()?.as_string_view().clone().to_binary_view()),
        Kind::Bytes => Some(column.array()?.as_binary_view().clone()),
        _ => None,
    })
}

impl Keyed {
    fn new(column: &Column) -> Result<Self> {
        if !column.kind.is_scalar() {
            return column.mismatch("values that can be sorted");
        }
        let words = words_of(column)?.map(|all| {
            let mut words: Vec<_> = all.iter().flatten().collect();
            words.sort_unstable();
            words.dedup();
            BinaryViewArray::from_iter_values(words)
        });
        Ok(Self { array: column.array()?.clone(), kind: column.kind.clone(), words })
    }

    /// Text that the field lacks takes the key of the next that it has.
    fn keys(&self, column: &Column) -> Result<IndexKeys> {
        let (Some(known), Some(words)) = (&self.words, words_of(column)?) else {
            let keys = ordinals(column, 0)?;
            let is_number = |key| (key != 0 || !self.kind.is_float()).then_some(key);
            return Ok(IndexKeys(keys.unary_opt(is_number)));
        };
        let key = |word: &[u8]| {
            let mut range = 0..known.len();
            while !range.is_empty() {
                let middle = range.start.midpoint(range.end);
                range = match known.value(middle) < word {
                    true => middle + 1..range.end,
                    false => range.start..middle,
                };
            }
            range.start as u64
        };
        Ok(IndexKeys(words.iter().map(|word| word.map(key)).collect()))
    }

    fn is(&self, column: &Column) -> bool {
        column.kind == self.kind && column.array().is_ok_and(|own| Arc::ptr_eq(own, &self.array))
    }

    /// The ranges of keys that `restrictions` leave.
    fn wanted(
        &self,
        frame: &Frame,
        restrictions: &[Restriction],
    ) -> Result<Vec<RangeInclusive<u64>>> {
        let (mut floor, mut ceiling, mut points) = (0, u64::MAX, None);
        let is_own =
            |it: &&Restriction| self.is(&frame.columns[it.field]) && it.values.kind == self.kind;
        for restriction in restrictions.iter().filter(is_own) {
            let keys: Vec<_> = self.keys(&restriction.values)?.iter().map(|key| key.1).collect();
            match (restriction.how, &keys[..]) {
                (Comparison::Eq, _) | (_, []) => points = Some(keys),
                (_, [key, ..]) if restriction.sets_floor() => floor = floor.max(*key),
                (_, [key, ..]) if restriction.sets_ceiling() => ceiling = ceiling.min(*key),
                _ => {}
            }
        }
        let range = floor..=ceiling;
        Ok(match points {
            Some(keys) => {
                keys.into_iter().filter(|key| range.contains(key)).map(|key| key..=key).collect()
            }
            None => Vec::from_iter((!range.is_empty()).then_some(range)),
        })
    }
}

impl Built {
    pub fn new(mut index: Box<dyn Index>, columns: &[&Column]) -> Result<Self> {
        let fields = columns.iter().map(|column| Keyed::new(column)).collect::<Result<Vec<_>>>()?;
        let keys = fields.iter().zip(columns).map(|(field, column)| field.keys(column));
        index.build(&keys.collect::<Result<Vec<_>>>()?)?;
        Ok(Self { index, fields })
    }

    pub fn serves(&self, frame: &Frame) -> bool {
        self.fields.iter().all(|field| frame.columns.iter().any(|column| field.is(column)))
    }

    /// In order, or `None` if the index cannot help.
    fn find(&self, frame: &Frame, restrictions: &[Restriction]) -> Result<Option<Vec<u32>>> {
        let wanted = self.fields.iter().map(|field| field.wanted(frame, restrictions));
        let wanted = wanted.collect::<Result<Vec<_>>>()?;
        let Some(widest) = (0..wanted.len()).max_by_key(|&at| wanted[at].len()) else {
            return Ok(None);
        };
        let hull = |ranges: &Vec<RangeInclusive<u64>>| {
            Some(
                *ranges.iter().map(|it| it.start()).min()?
                    ..=*ranges.iter().map(|it| it.end()).max()?,
            )
        };
        let Some(mut question) = wanted.iter().map(hull).collect::<Option<Vec<_>>>() else {
            return Ok(Some(Vec::new()));
        };
        let mut runs = Vec::new();
        for range in &wanted[widest] {
            question[widest] = range.clone();
            let can_answer = match self.index.lookup() {
                Lookup::Point => question.iter().all(|range| range.start() == range.end()),
                _ => question.iter().any(|range| *range != EVERY_KEY),
            };
            if !can_answer {
                return Ok(None);
            }
            runs.extend(self.index.find(&question));
        }
        runs.sort_unstable_by_key(|run| run.start);
        let (mut rows, mut next, len) = (Vec::new(), 0, frame.len());
        for Range { start, end } in runs {
            ensure!(end <= len, Other, "an index gave the rows {start}..{end} of only {len}");
            rows.extend((start.max(next)..end).map(|row| row as u32));
            next = next.max(end);
        }
        Ok(Some(rows))
    }
}

impl Frame {
    /// The fewest rows that an index leaves of those that may meet `restrictions`, in order.
    pub fn candidates(&self, restrictions: &[Restriction]) -> Result<Option<Vec<u32>>> {
        for is_coarse in [false, true] {
            let asked = self.indexes.iter().filter(|built| {
                built.serves(self) && (built.index.lookup() == Lookup::SkipChunks) == is_coarse
            });
            let found = asked.map(|built| built.find(self, restrictions));
            let found = found.collect::<Result<Vec<_>>>()?.into_iter().flatten();
            if let Some(fewest) = found.min_by_key(Vec::len) {
                return Ok(Some(fewest));
            }
        }
        Ok(None)
    }

    /// Like [`candidates`](Self::candidates), for the rows that may pass `test`.
    pub fn candidates_for(&self, test: &crate::expr::Node) -> Result<Option<Vec<u32>>> {
        if self.indexes.is_empty() || !test.is_per_row() {
            return Ok(None);
        }
        self.candidates(&self.bind(std::slice::from_ref(test))?.nodes[0].restrictions())
    }
}
