//! Rows in the order of their keys.

use crate::dataset::{Index, IndexKeys, Lookup};
use crate::error::Result;
use crate::util::parallel;
use std::ops::{Range, RangeInclusive};

/// An [`Index`] of one field that finds just the rows in a range, however they are scattered.
#[derive(Clone, Debug, Default)]
pub struct Ordered {
    rows: Vec<(u64, u32)>,
}

impl Ordered {
    /// One to hand to [`indexed`](crate::Dataset::indexed).
    pub fn new() -> Self {
        Self::default()
    }
}

impl Index for Ordered {
    fn lookup(&self) -> Lookup {
        Lookup::Range
    }

    fn build(&mut self, fields: &[IndexKeys]) -> Result {
        let [keys] = super::exactly("Ordered", fields)?;
        self.rows = keys.iter().map(|(row, key)| (key, row as u32)).collect();
        parallel::sort_unstable(&mut self.rows);
        Ok(())
    }

    fn find(&self, wanted: &[RangeInclusive<u64>]) -> Vec<Range<usize>> {
        let [wanted] = wanted else { return Vec::new() };
        let first = self.rows.partition_point(|(key, _)| key < wanted.start());
        let found = self.rows[first..].iter().take_while(|(key, _)| key <= wanted.end());
        found.map(|&(_, row)| super::single(row)).collect()
    }
}
