//! Hashing and equality of the values in a column, whatever their type.

use super::{Column, Kind};
use crate::array::DType;
use crate::error::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, BinaryViewArray};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use std::hash::BuildHasher;
use std::hint::black_box;
use std::sync::LazyLock;

/// A column's values in a form that hashes. All NaNs are one key, and so are both zeros.
/// Only keys made from columns of one kind may be compared.
#[derive(Clone)]
pub struct Keys {
    values: Values,
    validity: Option<NullBuffer>,
}

#[derive(Clone)]
enum Values {
    Words(ScalarBuffer<u64>),
    Bytes(BinaryViewArray),
}

impl Keys {
    pub fn new(column: &Column) -> Result<Self> {
        if !column.kind.is_scalar() {
            return column.mismatch("values that can be compared");
        }
        let column = column.dereferenced()?;
        let array = column.array()?;
        let values = match column.kind {
            Kind::Text => Values::Bytes(array.as_string_view().clone().to_binary_view()),
            Kind::Bytes => Values::Bytes(array.as_binary_view().clone()),
            Kind::Number(DType::U64) => {
                Values::Words(array.as_primitive::<UInt64Type>().values().clone())
            }
            _ if column.kind.is_float() => {
                let floats = crate::column::arrow::floats(array)?;
                let bits =
                    |&value: &f64| if value.is_nan() { f64::NAN } else { value + 0.0 }.to_bits();
                Values::Words(floats.values().iter().map(bits).collect())
            }
            _ => {
                let integers = crate::column::arrow::signed(array)?;
                Values::Words(integers.values().inner().clone().into())
            }
        };
        Ok(Self { values, validity: column.validity() })
    }

    pub fn len(&self) -> usize {
        match &self.values {
            Values::Words(words) => words.len(),
            Values::Bytes(bytes) => bytes.len(),
        }
    }

    /// Each row's value, unless the keys are text or bytes.
    pub fn words(&self) -> Option<&[u64]> {
        match &self.values {
            Values::Words(words) => Some(words),
            Values::Bytes(_) => None,
        }
    }

    pub fn has_nulls(&self) -> bool {
        self.validity.as_ref().is_some_and(|validity| validity.null_count() > 0)
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.validity.as_ref().is_some_and(|validity| validity.is_null(row))
    }

    #[inline]
    pub fn hash(&self, row: usize) -> u64 {
        static SEED: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);
        match &self.values {
            _ if self.is_null(row) => 0,
            Values::Words(words) => SEED.hash_one(words[row]),
            Values::Bytes(bytes) => SEED.hash_one(bytes.value(row)),
        }
    }

    /// Brings the keys of `rows` into the cache. With no branch on what is read, the reads overlap.
    pub fn warm(&self, rows: impl Iterator<Item = usize> + Clone) {
        match &self.values {
            Values::Words(words) => {
                black_box(rows.fold(0, |all, row| all ^ words[row]));
            }
            Values::Bytes(bytes) => {
                black_box(rows.clone().fold(0, |all, row| all ^ bytes.views()[row] as u32));
                black_box(rows.fold(0, |all, row| all ^ bytes.value(row).first().unwrap_or(&0)));
            }
        }
    }

    /// Null equals null.
    #[inline]
    pub fn equal(&self, row: usize, other: &Self, other_row: usize) -> bool {
        match (&self.values, &other.values) {
            _ if self.is_null(row) || other.is_null(other_row) => {
                self.is_null(row) && other.is_null(other_row)
            }
            (Values::Words(a), Values::Words(b)) => a[row] == b[other_row],
            (Values::Bytes(a), Values::Bytes(b)) => a.value(row) == b.value(other_row),
            _ => false,
        }
    }
}

/// The hash of one row's combination of keys.
#[inline]
pub fn hash_row(keys: &[Keys], row: usize) -> u64 {
    keys.iter().fold(0, |hash, keys| hash.rotate_left(5) ^ keys.hash(row))
}

/// Rows numbered by their combination of keys, in order of first appearance.
pub struct Groups {
    /// Each row's group.
    pub of_row: Vec<u32>,
    /// Each group's first row.
    pub first_rows: Vec<u32>,
}

impl Groups {
    /// With no columns, all `len` rows are one group.
    pub fn new(columns: &[Column], len: usize) -> Result<Self> {
        let keys = columns.iter().map(Keys::new).collect::<Result<Vec<_>>>()?;
        let hash = |row: usize| hash_row(&keys, row);
        let (mut table, mut first_rows) = (HashTable::<u32>::new(), Vec::new());
        let group_of = |row: usize| {
            let first = |group: &u32| first_rows[*group as usize] as usize;
            let same = |group: &u32| keys.iter().all(|keys| keys.equal(row, keys, first(group)));
            match table.entry(hash(row), same, |group| hash(first(group))) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    first_rows.push(row as u32);
                    *entry.insert(first_rows.len() as u32 - 1).get()
                }
            }
        };
        Ok(Self { of_row: (0..len).map(group_of).collect(), first_rows })
    }
}
