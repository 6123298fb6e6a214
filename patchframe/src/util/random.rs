//! Random numbers that are the same on every platform and in every release.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};
use sha2::{Digest, Sha256};
use std::ops::Range;

/// The random numbers of one draw of a row; see [`Batches::transform`](crate::loader::Batches::transform).
///
/// They depend only on the loader's seed, the epoch, the row's label and which draw of that row
/// in the epoch it is.
#[derive(Clone, Debug)]
pub struct Rng(ChaCha8Rng);

impl Rng {
    /// Each `purpose` has numbers of its own, so that one use never shifts another.
    pub(crate) fn new(seed: u64, epoch: u64, purpose: &str, subject: &[u8]) -> Self {
        let key = Sha256::new()
            .chain_update(seed.to_le_bytes())
            .chain_update(epoch.to_le_bytes())
            .chain_update(purpose)
            .chain_update([0])
            .chain_update(subject);
        Self(ChaCha8Rng::from_seed(key.finalize().into()))
    }

    /// 64 random bits, which can also seed a generator of your own.
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number in `0..count`, each as likely as the others.
    ///
    /// # Panics
    /// If `count` is zero.
    pub fn below(&mut self, count: usize) -> usize {
        self.below_u64(count as u64) as usize
    }

    pub(crate) fn below_u64(&mut self, count: u64) -> u64 {
        assert!(count > 0, "there is no number below zero");
        loop {
            let product = u128::from(self.bits()) * u128::from(count);
            // The few products that would favour some numbers are drawn again.
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }

    /// A number spread evenly over `range`.
    pub fn uniform(&mut self, range: Range<f64>) -> f64 {
        let fraction = (self.bits() >> 11) as f64 / (1_u64 << 53) as f64;
        range.start + fraction * (range.end - range.start)
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform(0.0..1.0) < probability
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// The numbers below `count`, shuffled.
    pub(crate) fn permutation(&mut self, count: usize) -> Vec<u32> {
        let mut numbers: Vec<_> = (0..count as u32).collect();
        self.shuffle(&mut numbers);
        numbers
    }
}
