//! Finds rows by one key whose values lie close together, as ids do, with no hashing.

use super::NO_ROW;
use crate::schema::keys::Keys;

/// How many slots a row may cost. A hashed table takes as much memory.
const SLOTS_PER_ROW: u64 = 4;

pub struct Dense {
    least: u64,
    /// The first row of each value from `least` on.
    first_rows: Vec<u32>,
    has_repeats: bool,
}

impl Dense {
    pub fn new(keys: &[Keys]) -> Option<Self> {
        let [keys] = keys else { return None };
        let words = keys.words().filter(|words| !words.is_empty() && !keys.has_nulls())?;
        let widen = |(least, most): (i64, i64), &word: &u64| {
            (least.min(word as i64), most.max(word as i64))
        };
        let (least, most) = words.iter().fold((i64::MAX, i64::MIN), widen);
        if most.abs_diff(least) >= SLOTS_PER_ROW * words.len() as u64 {
            return None;
        }
        let mut first_rows = vec![NO_ROW; most.abs_diff(least) as usize + 1];
        let (least, mut has_repeats) = (least as u64, false);
        for (row, word) in words.iter().enumerate().rev() {
            let first = &mut first_rows[word.wrapping_sub(least) as usize];
            has_repeats |= std::mem::replace(first, row as u32) != NO_ROW;
        }
        Some(Self { least, first_rows, has_repeats })
    }

    pub fn has_repeats(&self) -> bool {
        self.has_repeats
    }

    pub fn find(&self, keys: &Keys) -> Vec<u32> {
        let Some(words) = keys.words() else { return vec![NO_ROW; keys.len()] };
        let first_row = |(row, word): (usize, &u64)| {
            let slot = usize::try_from(word.wrapping_sub(self.least)).ok();
            let first = slot.and_then(|slot| self.first_rows.get(slot));
            first.filter(|_| !keys.is_null(row)).map_or(NO_ROW, |&first| first)
        };
        words.iter().enumerate().map(first_row).collect()
    }
}
