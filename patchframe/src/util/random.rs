//! Random numbers that are the same on every platform and in every release.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Infallible, Rng as _, SeedableRng, TryRng};
use sha2::{Digest, Sha256};
use std::ops::Range;

/// The random numbers of one draw of a row; see [`Batches::transform`](crate::loader::Batches::transform).
///
/// They depend only on the loader's seed, the epoch, the row's label and which draw of that row
/// in the epoch it is. It implements [`rand_core::Rng`](crate::rand_core::Rng), so the distributions of
/// `rand` 0.10 can draw from it.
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

    /// A number from the normal distribution of mean 0 and deviation 1.
    pub fn normal(&mut self) -> f64 {
        // Kinderman and Monahan's ratio of uniforms. The result is a plain quotient, so it does not
        // depend on how a platform rounds its logarithm.
        let reach = (2.0 / std::f64::consts::E).sqrt();
        loop {
            let height = 1.0 - self.uniform(0.0..1.0);
            let value = self.uniform(-reach..reach) / height;
            if value * value <= -4.0 * height.ln() {
                return value;
            }
        }
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform(0.0..1.0) < probability
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        // Drawn ahead of their swaps, so that many waits for memory overlap.
        let (mut others, mut end) = ([0; 128], items.len());
        while end > 1 {
            let lasts = (end.saturating_sub(others.len()).max(1)..end).rev();
            lasts.clone().zip(&mut others).for_each(|(last, other)| *other = self.below(last + 1));
            end -= lasts.len();
            lasts.zip(&others).for_each(|(last, &other)| items.swap(last, other));
        }
    }

    /// The numbers below `count`, shuffled.
    pub(crate) fn permutation(&mut self, count: usize) -> Vec<u32> {
        let mut numbers: Vec<_> = (0..count as u32).collect();
        self.shuffle(&mut numbers);
        numbers
    }
}

impl TryRng for Rng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}
