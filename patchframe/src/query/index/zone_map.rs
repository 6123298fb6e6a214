//! The smallest and the largest key of each run of rows.

use crate::dataset::{Index, IndexKeys, Lookup};
use crate::error::{Result, ensure};
use std::ops::{Range, RangeInclusive};

/// An [`Index`] that skips whole chunks of rows. It is tiny, and suits any number of fields that
/// are roughly in order, such as times.
#[derive(Clone, Debug)]
pub struct ZoneMap {
    chunk_rows: usize,
    rows: usize,
    /// For each field, the extremes of each chunk that has a key.
    zones: Vec<Vec<Option<(u64, u64)>>>,
}

impl ZoneMap {
    /// With chunks of this many rows.
    pub fn new(chunk_rows: usize) -> Self {
        Self { chunk_rows, rows: 0, zones: Vec::new() }
    }
}

impl Index for ZoneMap {
    fn lookup(&self) -> Lookup {
        Lookup::SkipChunks
    }

    fn build(&mut self, fields: &[IndexKeys]) -> Result {
        ensure!(self.chunk_rows > 0, InvalidArgument, "a chunk needs at least one row");
        self.rows = fields.first().map_or(0, IndexKeys::rows);
        self.zones = vec![vec![None; self.rows.div_ceil(self.chunk_rows)]; fields.len()];
        for (zones, keys) in self.zones.iter_mut().zip(fields) {
            for (row, key) in keys.iter() {
                let (least, most) = zones[row / self.chunk_rows].get_or_insert((key, key));
                (*least, *most) = (key.min(*least), key.max(*most));
            }
        }
        Ok(())
    }

    fn find(&self, wanted: &[RangeInclusive<u64>]) -> Vec<Range<usize>> {
        let may_match = |&start: &usize| {
            self.zones.iter().zip(wanted).all(|(zones, wanted)| {
                match zones[start / self.chunk_rows] {
                    Some((least, most)) => least <= *wanted.end() && *wanted.start() <= most,
                    None => *wanted == (0..=u64::MAX),
                }
            })
        };
        let starts = (0..self.rows).step_by(self.chunk_rows.max(1)).filter(may_match);
        starts.map(|start| start..self.rows.min(start.saturating_add(self.chunk_rows))).collect()
    }
}
