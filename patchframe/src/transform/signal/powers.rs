//! The power spectra of many frames side by side, one in each lane of a few vectors.

use super::frames::Stft;
use super::mel::Triangle;
use crate::array::vector::{transpose, vectorized};
use crate::array::{DType, ScratchArray};
use crate::error::Result;
use bytemuck::cast_slice_mut;
use num_complex::{Complex32, Complex64};
use rustfft::{Fft, FftPlanner};
use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

const TILE: usize = 16;

/// What is worked out once for frames of one kind.
pub struct Powers {
    frames: Stft,
    weights: Vec<f32>,
    /// Empty, if the bins themselves are wanted.
    triangles: Vec<Triangle>,
    /// A frame of even size is transformed as half as many complex numbers.
    fft: Arc<dyn Fft<f32>>,
    /// For each bin, the turn that parts the even samples from the odd ones again.
    turns: Vec<Complex32>,
}

impl Powers {
    pub fn new(frames: Stft, triangles: Vec<Triangle>) -> Self {
        let turn = |bin: usize| Complex64::cis(-TAU * bin as f64 / frames.size as f64);
        let turns = (0..frames.bins())
            .map(turn)
            .map(|it| Complex32::new(it.re as f32, it.im as f32))
            .collect();
        let fft = FftPlanner::new().plan_fft_forward(if frames.size.is_multiple_of(2) {
            frames.size / 2
        } else {
            frames.size
        });
        Self { frames, weights: frames.weights(), triangles, fft, turns }
    }

    /// Fills `results` with a line for each of `rows`, along the frames that are `wanted`.
    pub fn write(
        &self,
        signal: (&[f32], usize),
        wanted: Range<usize>,
        rows: Range<usize>,
        results: &mut [f32],
    ) -> Result {
        let (size, floats) = (self.frames.size, 2 * self.fft.len());
        // Parting the even samples from the odd ones doubles each bin.
        let scale = if floats == size { 0.25 } else { 1.0 };
        let mut work = ScratchArray::new(&[3, TILE, floats], DType::F32)?;
        let (tile, rest) = cast_slice_mut::<_, f32>(work.bytes_mut()).split_at_mut(TILE * floats);
        let (turned, powers) = rest.split_at_mut(TILE * floats);
        let (powers, mut scratch) =
            (powers.as_chunks_mut().0, vec![Complex32::ZERO; self.fft.get_inplace_scratch_len()]);
        for done in (0..wanted.len()).step_by(TILE) {
            let count = TILE.min(wanted.len() - done);
            for (frame, number) in
                tile.chunks_exact_mut(floats).zip(wanted.start + done..wanted.end)
            {
                self.frames.write_frame(&self.weights, signal, number, &mut frame[..size]);
                for at in (0..floats - size).rev() {
                    (frame[2 * at], frame[2 * at + 1]) = (frame[at], 0.0);
                }
            }
            let (held, spare) = tile.split_at_mut(count * floats);
            spare.fill(0.0);
            self.fft.process_with_scratch(cast_slice_mut(held), &mut scratch);
            transpose(tile, floats, turned, TILE, [TILE, floats]);
            vectorized(
                #[inline(always)]
                || {
                    self.square(turned.as_chunks().0.as_chunks().0, powers);
                    for (row, to) in rows.clone().zip(results[done..].chunks_mut(wanted.len())) {
                        let sums = self.row(powers, row);
                        match to.first_chunk_mut().filter(|_| count == TILE) {
                            Some(to) => *to = lanes(|at| sums[at] * scale),
                            None => to[..count]
                                .iter_mut()
                                .zip(sums)
                                .for_each(|(to, sum)| *to = sum * scale),
                        }
                    }
                },
            );
        }
        Ok(())
    }

    #[inline(always)]
    fn square(&self, spectra: &[[[f32; TILE]; 2]], powers: &mut [[f32; TILE]]) {
        let half = spectra.len();
        for (bin, (power, turn)) in powers.iter_mut().zip(&self.turns).enumerate() {
            let [re, im] = &spectra[if bin == half { 0 } else { bin }];
            if half == self.frames.size {
                *power = lanes(|at| re[at] * re[at] + im[at] * im[at]);
                continue;
            }
            let [mirror_re, mirror_im] = &spectra[if bin == 0 { 0 } else { half - bin }];
            *power = lanes(
                #[inline(always)]
                |at| {
                    let even = Complex32::new(re[at] + mirror_re[at], im[at] - mirror_im[at]);
                    let odd = Complex32::new(im[at] + mirror_im[at], mirror_re[at] - re[at]);
                    (even + turn * odd).norm_sqr()
                },
            );
        }
    }

    #[inline(always)]
    fn row(&self, powers: &[[f32; TILE]], row: usize) -> [f32; TILE] {
        let Some((first, weights)) = self.triangles.get(row) else { return powers[row] };
        let mut sums = [0.0; TILE];
        for (powers, weight) in powers[*first..].iter().zip(weights) {
            sums = lanes(|at| sums[at] + powers[at] * weight);
        }
        sums
    }
}

/// Like `array::from_fn`, which the compiler may leave outside the code that is built for vectors.
#[inline(always)]
fn lanes(value: impl Fn(usize) -> f32) -> [f32; TILE] {
    let mut lanes = [0.0; TILE];
    for (at, lane) in lanes.iter_mut().enumerate() {
        *lane = value(at);
    }
    lanes
}
