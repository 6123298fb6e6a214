//! The low-pass filter that changes a signal's rate, applied to its spectrum.

use crate::array::vector::vectorized;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

const BLACKMAN_HARRIS: [f64; 4] = [0.35875, -0.48829, 0.14128, -0.01168];
/// Half the main lobe of that window's square, in bins of the padded spectrum. The cutoff lies so
/// far below the lower rate's limit, so that the stop band begins at the limit.
const HALF_LOBE: f64 = 14.0;

/// Turns `taken` samples into `given`, through a windowed sinc that is `taken` long. Both are even.
pub struct RateFilter {
    forward: Arc<dyn Fft<f32>>,
    backward: Arc<dyn Fft<f32>>,
    /// Of the frequencies from zero up that both rates hold, and then of those below zero.
    gains: [Vec<f32>; 2],
    source: Vec<Complex32>,
    spectrum: Vec<Complex32>,
    kept: Vec<Complex32>,
    result: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

/// The taps around the first place of a circle of twice their number, so that they delay nothing.
fn taps(taken: usize, given: usize) -> Vec<Complex32> {
    let (len, lower) = (taken as f64, taken.min(given) as f64);
    let cutoff = lower / (lower + HALF_LOBE) * lower / len;
    let tap = |at: usize| {
        let distance = at.min(2 * taken - at) as f64;
        if distance >= len / 2.0 {
            return 0.0;
        }
        let terms = BLACKMAN_HARRIS.iter().zip([0.0, 1.0, 2.0, 3.0]);
        let window: f64 = terms.map(|(a, k)| a * (TAU * k * (distance / len + 0.5)).cos()).sum();
        let angle = PI * cutoff * distance;
        window * window * if at == 0 { 1.0 } else { angle.sin() / angle }
    };
    let taps: Vec<_> = (0..2 * taken).map(tap).collect();
    let scale = 2.0 * len * taps.iter().sum::<f64>();
    taps.iter().map(|tap| Complex32::from((tap / scale) as f32)).collect()
}

impl RateFilter {
    pub fn new(taken: usize, given: usize) -> Self {
        let mut planner = FftPlanner::new();
        let (forward, backward) =
            (planner.plan_fft_forward(2 * taken), planner.plan_fft_inverse(2 * given));
        let (mut response, held) = (taps(taken, given), taken.min(given));
        forward.process(&mut response);
        let gains = [0..held, 2 * taken - held + 1..2 * taken]
            .map(|bins| response[bins].iter().map(|it| it.re).collect());
        let scratch =
            forward.get_outofplace_scratch_len().max(backward.get_outofplace_scratch_len());
        let [source, spectrum, kept, result, scratch] =
            [2 * taken, 2 * taken, 2 * given, 2 * given, scratch]
                .map(|len| vec![Complex32::ZERO; len]);
        Self { forward, backward, gains, source, spectrum, kept, result, scratch }
    }

    /// Fills two blocks of `results` from two of `samples`, which have half a block more on each side.
    ///
    /// The filter is real, so the blocks pass through it as the two parts of one complex signal.
    pub fn apply(&mut self, samples: &[f32], results: &mut [f32]) {
        let Self { forward, backward, gains, source, spectrum, kept, result, scratch } = self;
        let (taken, given) = (source.len() / 2, result.len() / 2);
        vectorized(
            #[inline(always)]
            || {
                for ((pair, &re), &im) in source.iter_mut().zip(samples).zip(&samples[taken..]) {
                    *pair = Complex32 { re, im };
                }
                forward.process_outofplace_with_scratch(source, spectrum, scratch);
                let [above, below] = gains.each_ref().map(Vec::len);
                kept[above..2 * given - below].fill(Complex32::ZERO);
                for (gains, from, to) in
                    [(&gains[0], 0, 0), (&gains[1], 2 * taken - below, 2 * given - below)]
                {
                    for ((kept, bin), gain) in
                        kept[to..].iter_mut().zip(&spectrum[from..]).zip(gains)
                    {
                        *kept = bin * gain;
                    }
                }
                backward.process_outofplace_with_scratch(kept, result, scratch);
                let (firsts, seconds) = results.split_at_mut(given);
                for ((first, second), pair) in
                    firsts.iter_mut().zip(seconds).zip(&result[given / 2..])
                {
                    (*first, *second) = (pair.re, pair.im);
                }
            },
        );
    }
}
