//! Counts of any number of values, in bounded memory and whatever their order.
//!
//! A bin is a float with its last bits cleared: the fewest that leave at most [`BINS`] in use. Only
//! bins in use count, so values that lie close together get narrow ones, whatever the outliers.

use hashbrown::HashMap;

/// One for each integer of 16 bits.
pub const BINS: usize = 1 << 16;

pub struct Histogram {
    counts: HashMap<u64, u64>,
    /// How many bits are cleared.
    cleared: u32,
    /// The least and the greatest value.
    range: [f64; 2],
}

impl Default for Histogram {
    fn default() -> Self {
        Self { counts: HashMap::new(), cleared: 0, range: [f64::INFINITY, f64::NEG_INFINITY] }
    }
}

impl Histogram {
    /// Counts those that are not NaN.
    pub fn extend(&mut self, values: impl Iterator<Item = f64>) {
        // Masks and flat ground repeat a value, which is then looked up once.
        let (mut last, mut count) = (f64::NAN, 0);
        values.filter(|value| !value.is_nan()).chain([f64::NAN]).for_each(|value| {
            if value != last {
                if count > 0 {
                    self.range = [self.range[0].min(last), self.range[1].max(last)];
                    // Adding zero makes −0.0 the same bits as 0.0.
                    self.add((last + 0.0).to_bits(), count);
                }
                (last, count) = (value, 0);
            }
            count += 1;
        });
    }

    #[inline]
    fn add(&mut self, bits: u64, count: u64) {
        *self.counts.entry(bits & u64::MAX << self.cleared).or_default() += count;
        if self.counts.len() > BINS {
            self.widen(self.bits_to_clear());
        }
    }

    /// The fewest that join two bins.
    #[cold]
    fn bits_to_clear(&self) -> u32 {
        let mut bins: Vec<_> = self.counts.keys().copied().collect();
        bins.sort_unstable();
        let joining = bins.windows(2).map(|pair| u64::BITS - (pair[0] ^ pair[1]).leading_zeros());
        joining.min().expect("there are many bins")
    }

    fn widen(&mut self, cleared: u32) {
        self.cleared = cleared;
        let bins: Vec<_> = self.counts.drain().collect();
        bins.into_iter().for_each(|(bits, count)| self.add(bits, count));
    }

    pub fn merge(&mut self, other: Self) {
        self.range = [self.range[0].min(other.range[0]), self.range[1].max(other.range[1])];
        if other.cleared > self.cleared {
            self.widen(other.cleared);
        }
        other.counts.into_iter().for_each(|(bits, count)| self.add(bits, count));
    }

    /// Whether each bin holds one value.
    pub fn is_exact(&self) -> bool {
        self.cleared == 0
    }

    /// Each bin's value nearest to zero, with its count, in rising order.
    pub fn bins(&self) -> Vec<(f64, u64)> {
        let bins = self.counts.iter().map(|(&bits, &count)| (f64::from_bits(bits), count));
        let mut bins: Vec<_> = bins.collect();
        bins.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        bins
    }

    /// The value at each share of the ranks, on the line between two ranks. NaN if there are none.
    pub fn quantiles(&self, shares: &[f64]) -> Vec<f64> {
        let (mut bins, mut total, [least, greatest]) = (self.bins(), 0, self.range);
        for (_, count) in &mut bins {
            total += *count;
            *count = total;
        }
        let at_rank = |rank: u64| match rank {
            0 => least,
            _ if rank + 1 >= total => greatest,
            _ => bins[bins.partition_point(|bin| bin.1 <= rank)].0.clamp(least, greatest),
        };
        let quantile = |share: &f64| {
            let place = share * total.checked_sub(1)? as f64;
            let (below, above) = (at_rank(place as u64), at_rank(place.ceil() as u64));
            let part = place.fract();
            Some(if below == above { below } else { below * (1.0 - part) + above * part })
        };
        shares.iter().map(|share| quantile(share).unwrap_or(f64::NAN)).collect()
    }
}
