//! The Arrow values of a column, which may be rows of another's that are not gathered yet.
//!
//! `explode` and `merge` repeat every column of their input, and a loader then reads a few of those,
//! a batch at a time. So a column is gathered only when all of it is first read.

use super::gather;
use crate::error::Result;
use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

/// Fewer rows are soon gathered.
const LEAST_ROWS: usize = 1 << 12;

#[derive(Clone)]
pub enum Plain {
    Gathered(ArrayRef),
    Picked(Arc<Picked>),
}

pub struct Picked {
    /// Of a type that [`gather::take_fixed`] takes.
    source: ArrayRef,
    rows: UInt32Array,
    gathered: OnceLock<ArrayRef>,
}

/// Positions to pick from several columns.
pub struct Picking<'a> {
    rows: &'a UInt32Array,
    /// The positions of columns that were picked before, and what they become. Most share theirs.
    composed: Vec<(UInt32Array, UInt32Array)>,
}

impl<'a> Picking<'a> {
    pub fn new(rows: &'a UInt32Array) -> Self {
        Self { rows, composed: Vec::new() }
    }

    fn after(&mut self, earlier: &UInt32Array) -> UInt32Array {
        let is_same = |known: &UInt32Array| {
            known.values().ptr_eq(earlier.values()) && known.nulls() == earlier.nulls()
        };
        if let Some((_, composed)) = self.composed.iter().find(|(known, _)| is_same(known)) {
            return composed.clone();
        }
        let composed = gather::take_numbers(earlier, self.rows);
        self.composed.push((earlier.clone(), composed.clone()));
        composed
    }
}

impl Picked {
    fn gather(&self, rows: &UInt32Array) -> ArrayRef {
        gather::take_fixed(&self.source, rows).expect("only such a source is picked from")
    }
}

impl Plain {
    /// The values, if they are gathered.
    fn state(&self) -> Result<&ArrayRef, &Picked> {
        match self {
            Self::Gathered(array) => Ok(array),
            Self::Picked(picked) => picked.gathered.get().ok_or(picked),
        }
    }

    /// Those rows, to be gathered later. `None` if it is better to do so now.
    pub fn picked(&self, picking: &mut Picking<'_>) -> Option<Self> {
        let source = self.state().unwrap_or_else(|picked| &picked.source);
        // The source is kept alive, so it must not be much the larger.
        let pays = picking.rows.len() >= LEAST_ROWS.max(source.len() / 2);
        (pays && !source.is_empty() && gather::is_fixed(source.data_type())).then(|| {
            let rows = match self.state() {
                Ok(_) => picking.rows.clone(),
                Err(own) => picking.after(&own.rows),
            };
            Self::Picked(Arc::new(Picked {
                source: source.clone(),
                rows,
                gathered: OnceLock::new(),
            }))
        })
    }

    pub fn take(&self, rows: &UInt32Array) -> Result<ArrayRef> {
        match self.state() {
            Ok(array) => gather::take(array, rows),
            Err(picked) => Ok(picked.gather(&gather::take_numbers(&picked.rows, rows))),
        }
    }

    /// The values, for one pass. What that gathers is not kept.
    pub fn once(&self) -> ArrayRef {
        self.state().map_or_else(|picked| picked.gather(&picked.rows), Arc::clone)
    }

    pub fn len(&self) -> usize {
        self.state().map_or_else(|picked| picked.rows.len(), |array| array.len())
    }

    pub fn data_type(&self) -> &DataType {
        self.state().unwrap_or_else(|picked| &picked.source).data_type()
    }

    pub fn validity(&self) -> Option<NullBuffer> {
        match self.state() {
            Ok(array) => array.logical_nulls(),
            Err(Picked { source, rows, .. }) => gather::take_validity(source.nulls(), rows),
        }
    }

    pub fn is_null(&self, row: usize) -> bool {
        match self.state() {
            Ok(array) => array.is_null(row) || array.data_type().is_null(),
            Err(Picked { source, rows, .. }) => {
                rows.is_null(row) || source.is_null(rows.value(row) as usize)
            }
        }
    }
}

impl Deref for Plain {
    type Target = ArrayRef;

    fn deref(&self) -> &ArrayRef {
        self.state().unwrap_or_else(|picked| {
            // Not inside the lock: while it waits for the pool, this thread may be given work that reads it.
            let gathered = picked.gather(&picked.rows);
            picked.gathered.get_or_init(|| gathered)
        })
    }
}
