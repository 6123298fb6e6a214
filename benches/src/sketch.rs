//! Sixteen floats that stand for one output of an epoch, as `peers/sketch.py` defines them.

const SUMS: usize = 16;

#[derive(Default)]
pub struct Sketch {
    sums: [f64; SUMS],
    rows: usize,
    values: usize,
}

/// By the top bit of SplitMix64's first output.
fn sign(seed: usize) -> f64 {
    let z = (seed as u64).wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    1.0 - 2.0 * (z >> 63) as f64
}

impl Sketch {
    /// Rows come in the table's order.
    pub fn add_row(&mut self, values: impl IntoIterator<Item = f64>) {
        let signs: [_; SUMS] = std::array::from_fn(|sum| sign((1 << 32) + SUMS * self.rows + sum));
        for (at, value) in values.into_iter().enumerate() {
            self.sums[at % SUMS] += value * sign(at) * signs[at % SUMS];
            self.values += 1;
        }
        self.rows += 1;
    }

    pub fn finish(&self) -> [f64; SUMS] {
        self.sums.map(|sum| sum / (self.values as f64).sqrt())
    }
}
