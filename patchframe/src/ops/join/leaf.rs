//! A leaf of a [`Tree`](super::tree::Tree): bit sets narrow its rows to a few, which are then tested.

use std::array::from_fn;

/// The most rows in a leaf.
pub const LEAF: usize = 64 * WORDS;
const WORDS: usize = 32;
/// How many more rows each bit set of a leaf holds than the one before.
const STEP: usize = 32;
/// How many values of a row are compared at once.
const LANES: usize = 4;
/// How many words of a bit set are combined at once.
const BLOCK: usize = 8;

/// The least and the greatest.
pub fn range(values: impl Iterator<Item = i64>) -> (i64, i64) {
    values.fold((i64::MAX, i64::MIN), |(low, high), at| (low.min(at), high.max(at)))
}

pub struct Leaf {
    /// In order, so that bits read from low to high give rows in order.
    rows: Vec<u32>,
    /// For each group of values, those of every row. Spare lanes are within any limit.
    groups: Vec<Vec<[i64; LANES]>>,
    ladders: Vec<Ladder>,
}

/// The rows of a leaf sorted by one value, as ever larger sets of the lowest.
struct Ladder {
    /// The least value that each set adds.
    rungs: Vec<i64>,
    sets: Vec<[u64; BLOCK]>,
}

impl Ladder {
    fn new(values: &[i64]) -> Self {
        let sorted = order(values);
        let mut set = vec![[0_u64; BLOCK]; values.len().div_ceil(64 * BLOCK)];
        let mut sets = Vec::with_capacity(set.len() * values.len().div_ceil(STEP));
        for added in sorted.chunks(STEP) {
            let words = set.as_flattened_mut();
            added.iter().for_each(|&bit| words[usize::from(bit) / 64] |= 1 << (bit % 64));
            sets.extend_from_slice(&set);
        }
        let rungs = sorted.iter().step_by(STEP).map(|&bit| values[usize::from(bit)]).collect();
        Self { rungs, sets }
    }
}

/// The positions of `values` from least to greatest, sorted a byte at a time.
fn order(values: &[i64]) -> Vec<u16> {
    let (least, most) = range(values.iter().copied());
    let mut sorted: Vec<_> = (0..values.len() as u16).collect();
    let mut next = sorted.clone();
    for shift in (0..u64::BITS - most.abs_diff(least).leading_zeros()).step_by(8) {
        let digit = |value: i64| usize::from((value.wrapping_sub(least) >> shift) as u8);
        let (mut places, mut total) = ([0_u16; 256], 0);
        values.iter().for_each(|&value| places[digit(value)] += 1);
        for place in &mut places {
            total += std::mem::replace(place, total);
        }
        for &at in &sorted {
            let place = &mut places[digit(values[usize::from(at)])];
            next[usize::from(*place)] = at;
            *place += 1;
        }
        std::mem::swap(&mut sorted, &mut next);
    }
    sorted
}

impl Leaf {
    /// Each of `columns` has a value for each of `rows`.
    pub fn new(rows: &[u32], columns: &[Vec<i64>]) -> Self {
        let group = |columns: &[Vec<i64>]| {
            let mut group = vec![[i64::MIN; LANES]; rows.len()];
            for (lane, values) in columns.iter().enumerate() {
                group.iter_mut().zip(values).for_each(|(lanes, &value)| lanes[lane] = value);
            }
            group
        };
        Self {
            rows: rows.to_vec(),
            groups: columns.chunks(LANES).map(group).collect(),
            ladders: columns.iter().map(|values| Ladder::new(values)).collect(),
        }
    }

    /// Appends the rows within `limits`, in order, and may stop once `found` is `full`. Each limit
    /// is at least the least of its value.
    #[inline(always)]
    pub fn collect(&self, limits: &[i64], full: usize, found: &mut Vec<u32>) {
        let blocks = self.rows.len().div_ceil(64 * BLOCK);
        let mut likely = [[u64::MAX; BLOCK]; WORDS / BLOCK];
        for (Ladder { rungs, sets }, &limit) in self.ladders.iter().zip(limits) {
            let rung = rungs.partition_point(|&least| least <= limit) - 1;
            for (all, set) in likely.iter_mut().zip(&sets[rung * blocks..][..blocks]) {
                *all = from_fn(|word| all[word] & set[word]);
            }
        }
        let likely = likely.as_flattened_mut();
        let mut busy = (0..WORDS).fold(0, |busy, word| busy | u32::from(likely[word] != 0) << word);
        busy &= u32::MAX >> (WORDS - blocks * BLOCK);

        let lanes =
            |group: usize| from_fn(|at| *limits.get(group * LANES + at).unwrap_or(&i64::MAX));
        let (rows, first_lanes) = (&self.rows[..], lanes(0));
        let (first_group, more_groups) = (&self.groups[0][..rows.len()], &self.groups[1..]);
        while busy != 0 && found.len() < full {
            let (mut kept, mut len) = ([0; STEP], 0);
            // One loop with no branch inside, as the number of bits in a word cannot be predicted.
            while busy != 0 && len < STEP {
                let word = busy.trailing_zeros() as usize;
                let bit = word * 64 + likely[word].trailing_zeros() as usize;
                likely[word] &= likely[word] - 1;
                busy ^= u32::from(likely[word] == 0) << word;
                kept[len] = rows[bit];
                let mut is_within = within(&first_group[bit], first_lanes);
                for (group, values) in (1..).zip(more_groups) {
                    is_within &= within(&values[bit], lanes(group));
                }
                len += usize::from(is_within);
            }
            // Copying a fixed length is quicker than copying less.
            found.extend_from_slice(&kept);
            found.truncate(found.len() - (STEP - len));
        }
    }
}

#[inline(always)]
fn within(values: &[i64; LANES], limits: [i64; LANES]) -> bool {
    values.iter().zip(limits).fold(true, |all, (&value, limit)| all & (value <= limit))
}
