//! Draws each row's partner, weight and box.

use super::Mixed;
use crate::error::{Result, ensure};
use crate::loader::Rng;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct MixSettings {
    /// The `alpha` of MixUp, if that may be drawn.
    pub(super) blend: Option<f64>,
    /// The same for CutMix.
    pub(super) cut: Option<f64>,
    pub(super) chance: f64,
}

impl MixSettings {
    pub(super) fn check(self) -> Result {
        for alpha in self.blend.into_iter().chain(self.cut) {
            let is_usable = alpha.is_normal() && alpha > 0.0;
            ensure!(is_usable, InvalidArgument, "`alpha` must be positive and finite, not {alpha}");
        }
        let chance = self.chance;
        ensure!(
            (0.0..=1.0).contains(&chance),
            InvalidArgument,
            "a chance is from 0 to 1, not {chance}"
        );
        Ok(())
    }
}

pub struct Plan {
    pub(super) rows: Vec<Row>,
    /// Each of these rows takes from the next, and the last from the first.
    pub(super) ring: Vec<usize>,
    /// How many of a row's first axes a box spans whole.
    whole_axes: usize,
    /// The lengths of the others.
    pub(super) cut_shape: Vec<usize>,
}

pub(super) struct Row {
    /// The share that stays its own.
    pub weight: f64,
    /// The box that it takes, unless it is blended.
    pub cut: Option<Vec<Range<usize>>>,
    rng: Rng,
}

impl Plan {
    pub(super) fn draw(
        settings: MixSettings,
        rngs: impl ExactSizeIterator<Item = Rng>,
        whole_axes: usize,
    ) -> Self {
        let (has_partners, mut keys) = (rngs.len() > 1, Vec::new());
        let row = |mut rng: Rng| {
            keys.push(rng.bits());
            let (is_mixed, prefers_cut) = (rng.chance(settings.chance), rng.chance(0.5));
            let cut = settings.cut.filter(|_| prefers_cut || settings.blend.is_none());
            let alpha = cut.or(settings.blend).filter(|_| is_mixed && has_partners);
            let weight = alpha.map_or(1.0, |alpha| beta(alpha, &mut rng));
            Row { weight, cut: cut.map(|_| Vec::new()), rng }
        };
        let rows: Vec<_> = rngs.map(row).collect();
        let mut ring: Vec<_> = (0..rows.len()).collect();
        ring.sort_by_key(|&row| keys[row]);
        Self { rows, ring, whole_axes, cut_shape: Vec::new() }
    }

    /// Places each box in a batch of this shape, and makes its row's weight the share outside it.
    pub(super) fn place_boxes(&mut self, batch: &[usize]) {
        // A row of one dimension has no bands.
        let first = (1 + self.whole_axes).min(batch.len().max(2) - 1);
        self.cut_shape = batch.get(first..).unwrap_or_default().to_vec();
        for Row { weight, cut, rng } in &mut self.rows {
            let Some(cut) = cut else { continue };
            let side = (1.0 - *weight).powf((self.cut_shape.len() as f64).recip());
            let mut inside = 1.0;
            for &len in &self.cut_shape {
                let (centre, half) = (rng.uniform(0.0..len as f64), side * len as f64 / 2.0);
                let [start, end] =
                    [centre - half, centre + half].map(|at| len.min(at.round() as usize));
                inside *= (end - start) as f64 / len.max(1) as f64;
                cut.push(start..end);
            }
            *weight = if cut.is_empty() { 1.0 } else { 1.0 - inside };
        }
    }

    pub(super) fn finish<A, T>(&self, inputs: A, targets: T) -> Mixed<A, T> {
        let mut partners: Vec<_> = (0..self.rows.len()).collect();
        for (&row, &next) in self.ring.iter().zip(self.ring.iter().cycle().skip(1)) {
            if self.rows[row].weight < 1.0 {
                partners[row] = next;
            }
        }
        let weights = self.rows.iter().map(|row| row.weight as f32).collect();
        Mixed { inputs, targets, partners: partners.into(), weights }
    }
}

/// A draw from Beta(`alpha`, `alpha`), which is one gamma draw's share of two.
fn beta(alpha: f64, rng: &mut Rng) -> f64 {
    // With a small `alpha` the draws themselves would both round to zero.
    let (own, other) = (log_gamma_draw(alpha, rng), log_gamma_draw(alpha, rng));
    let share = (1.0 + (other - own).exp()).recip();
    if share.is_nan() { 1.0 } else { share }
}

/// Marsaglia and Tsang's method for a shape of `alpha + 1`, scaled down to one of `alpha`.
fn log_gamma_draw(alpha: f64, rng: &mut Rng) -> f64 {
    let log_uniform = |rng: &mut Rng| (1.0 - rng.uniform(0.0..1.0)).ln();
    let mode = alpha + 2.0 / 3.0;
    loop {
        let normal = rng.normal();
        let cube = (1.0 + normal / (3.0 * mode.sqrt())).powi(3);
        if cube > 0.0 && log_uniform(rng) < normal * normal / 2.0 + mode * (1.0 - cube + cube.ln())
        {
            return mode.ln() + cube.ln() + log_uniform(rng) / alpha;
        }
    }
}
