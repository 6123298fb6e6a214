//! Finds rows by their keys.

mod dense;
mod hashed;

use super::Column;
use super::keys::Keys;
use crate::error::Result;
use arrow_array::UInt32Array;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use dense::Dense;
use hashed::Hashed;

/// Stands for no row. No dataset is long enough to have this position.
pub const NO_ROW: u32 = u32::MAX;

/// Positions in which [`NO_ROW`] has become null.
pub fn positions(mut rows: Vec<u32>) -> UInt32Array {
    if !rows.contains(&NO_ROW) {
        return rows.into();
    }
    let valid = BooleanBuffer::collect_bool(rows.len(), |at| rows[at] != NO_ROW);
    rows.iter_mut().for_each(|row| *row = if *row == NO_ROW { 0 } else { *row });
    UInt32Array::new(rows.into(), Some(NullBuffer::new(valid)))
}

/// The first row that holds each combination of keys. Null equals null.
pub struct KeyTable {
    keys: Vec<Keys>,
    table: Table,
}

enum Table {
    Dense(Dense),
    Hashed(Hashed),
}

impl KeyTable {
    /// There is at least one column.
    pub fn new(columns: &[Column]) -> Result<Self> {
        let keys = keys_of(columns)?;
        let table = match Dense::new(&keys) {
            Some(dense) => Table::Dense(dense),
            None => Table::Hashed(Hashed::new(keys.clone())),
        };
        Ok(Self { keys, table })
    }

    /// For each row, the first row with the same keys. `None` if no keys repeat.
    pub fn first_rows(&self) -> Option<Vec<u32>> {
        let has_repeats = match &self.table {
            Table::Dense(table) => table.has_repeats(),
            Table::Hashed(table) => table.has_repeats(),
        };
        has_repeats.then(|| self.find_keys(&self.keys))
    }

    /// The first row whose keys an earlier row has.
    pub fn first_repeat(&self) -> Option<usize> {
        self.first_rows()?.iter().enumerate().position(|(row, &first)| first as usize != row)
    }

    /// For each row of `columns`, the first row here with the same keys, or [`NO_ROW`].
    pub fn find(&self, columns: &[Column]) -> Result<Vec<u32>> {
        Ok(self.find_keys(&keys_of(columns)?))
    }

    fn find_keys(&self, keys: &[Keys]) -> Vec<u32> {
        match &self.table {
            Table::Dense(table) => table.find(&keys[0]),
            Table::Hashed(table) => table.find(keys),
        }
    }
}

fn keys_of(columns: &[Column]) -> Result<Vec<Keys>> {
    columns.iter().map(Keys::new).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_however_far_apart_they_lie() -> Result {
        let held = [
            vec![Some(3), Some(-1), Some(3), Some(0)],
            vec![Some(i64::MAX), Some(i64::MAX - 1)],
            vec![Some(i64::MIN), Some(i64::MIN + 2)],
            vec![Some(i64::MIN), Some(i64::MAX), Some(0)],
            vec![Some(1), None, Some(0), None],
            vec![],
        ];
        let sought = [held.concat(), vec![Some(4), Some(-2), Some(i64::MIN + 1)]].concat();
        for held in held {
            let table = KeyTable::new(&[Column::of(held.clone())?])?;
            let first = |key| held.iter().position(|own| own == key).map_or(NO_ROW, |at| at as u32);
            let found = table.find(&[Column::of(sought.clone())?])?;
            assert_eq!(found, sought.iter().map(first).collect::<Vec<_>>(), "{held:?}");
            let repeat = (0..held.len()).find(|&row| first(&held[row]) != row as u32);
            assert_eq!(table.first_repeat(), repeat, "{held:?}");
        }
        Ok(())
    }
}
