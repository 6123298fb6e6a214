//! A recursive filter, as sections of the second order.

/// A filter's memory counts as gone when it has faded to this share.
const FADED: f64 = 1e-10;

/// The samples in which what shrinks by `factor` at each is gone.
pub fn fading(factor: f64) -> usize {
    if factor < 1.0 { (FADED.ln() / factor.max(0.5).ln()).ceil() as usize } else { usize::MAX }
}

/// The coefficients of the input, and of the two earlier results.
#[derive(Clone, Copy)]
pub struct Section {
    pub forward: [f64; 3],
    pub back: [f64; 2],
}

impl Section {
    /// `level` is what the signal is taken to have been for ever. Gives that of the result.
    fn apply<'a>(&self, samples: impl Iterator<Item = &'a mut f64>, level: f64) -> f64 {
        let ([b0, b1, b2], [a1, a2]) = (self.forward, self.back);
        let settled = if level == 0.0 { 0.0 } else { level * (b0 + b1 + b2) / (1.0 + a1 + a2) };
        let mut state = [settled - b0 * level, b2 * level - a2 * settled];
        for sample in samples {
            let result = b0 * *sample + state[0];
            state = [b1 * *sample + state[1] - a1 * result, b2 * *sample - a2 * result];
            *sample = result;
        }
        settled
    }
}

/// From rest, as SciPy's `sosfilt`.
pub fn filter(sections: &[Section], samples: &mut [f64]) {
    for section in sections {
        section.apply(samples.iter_mut(), 0.0);
    }
}

/// Forward and then backward, as SciPy's `sosfiltfilt`: each end goes on as its own point reflection.
pub fn filter_both_ways(sections: &[Section], samples: &mut [f64]) {
    let Some(last) = samples.len().checked_sub(1) else { return };
    let first_order =
        sections.iter().filter(|it| it.forward[2] == 0.0 && it.back[1] == 0.0).count();
    let edge = (3 * (2 * sections.len() + 1 - first_order)).min(last);
    let before = (1..=edge).rev().map(|at| 2.0 * samples[0] - samples[at]);
    let after = (1..=edge).map(|at| 2.0 * samples[last] - samples[last - at]);
    let mut longer: Vec<_> = before.chain(samples.iter().copied()).chain(after).collect();
    let (start, end) = (0, longer.len() - 1);
    sections.iter().fold(longer[start], |level, section| section.apply(longer.iter_mut(), level));
    sections
        .iter()
        .fold(longer[end], |level, section| section.apply(longer.iter_mut().rev(), level));
    samples.copy_from_slice(&longer[edge..][..=last]);
}
