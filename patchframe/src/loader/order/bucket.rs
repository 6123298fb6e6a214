//! Puts rows of like length together.

use super::{Order, Uneven};
use crate::loader::Rng;

/// How many steps' rows are sorted by length together. More means less padding and less mixing.
const STEPS_IN_A_POOL: usize = 64;

/// Regroups whole steps of `step` rows so that each holds rows of like length.
pub fn bucket(rows: &mut [u32], lengths: &[f64], step: usize, rng: &mut Rng) {
    for pool in rows.chunks_mut(step.saturating_mul(STEPS_IN_A_POOL)) {
        let mut sorted = pool.to_vec();
        sort(&mut sorted, lengths);
        let mut steps: Vec<_> = sorted.chunks(step).collect();
        rng.shuffle(&mut steps);
        pool.copy_from_slice(&steps.concat());
    }
}

/// Regroups the rows of all ranks before they are dealt, so that a step of every rank comes from
/// one bucket. The rows that are left out stay those that the shuffle put last.
pub fn bucket_for_ranks(all: &mut [u32], lengths: &[f64], order: &Order, rng: &mut Rng) {
    let (ranks, step) = (order.ranks, order.batch_size.saturating_mul(order.ranks));
    let dealt = if order.uneven == Uneven::Drop { all.len() / ranks * ranks } else { all.len() };
    let used = dealt.min(order.steps().count.saturating_mul(step));
    let mut whole = used / step * step;
    if used > whole {
        if order.uneven == Uneven::Keep && used - whole < ranks {
            // Some ranks make their last two batches of the rows of one.
            whole = whole.saturating_sub(step);
        }
        // The steps that are not whole come last, and get a bucket of the last pool.
        let pool = step.saturating_mul(STEPS_IN_A_POOL);
        let start = whole.saturating_sub(1) / pool * pool;
        sort(&mut all[start..used], lengths);
        let taken = start + rng.below((whole - start) / step + 1) * step;
        all[taken..used].rotate_left(used - whole);
    }
    bucket(&mut all[..whole], lengths, step, rng);
}

fn sort(rows: &mut [u32], lengths: &[f64]) {
    rows.sort_by(|&a, &b| lengths[a as usize].total_cmp(&lengths[b as usize]));
}
