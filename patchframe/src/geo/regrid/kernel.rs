//! Writes the new pixels of a window from the old ones.

use super::Resampling;
use super::mapping::{Mapping, Window};
use super::resampling::Taps;
use crate::array::vector::vectorized;
use crate::error::Result;
use crate::geo::pixel::Pixel;
use crate::source::AnyLazy;
use crate::transform::{Input, Output};
use crate::{Dimension, X, Y};

/// Less of the weight than this is too little to divide by.
const LEAST_WEIGHT: f64 = 1e-6;
const CONTIGUOUS: &str = "a block is contiguous";

/// The elements before and after, with their type forgotten so that the rest is compiled once.
trait Elements {
    fn load(&self, at: usize, numbers: &mut [f64]);
    fn store(&mut self, at: usize, numbers: &[f64]);
    fn copy(&mut self, at: usize, from: usize);
    fn clear(&mut self);
}

struct Typed<'a, T> {
    old: &'a [T],
    new: &'a mut [T],
    blank: T,
}

impl<T: Pixel> Elements for Typed<'_, T> {
    fn load(&self, at: usize, numbers: &mut [f64]) {
        let pairs = numbers.iter_mut().zip(&self.old[at..]);
        vectorized(
            #[inline(always)]
            || pairs.for_each(|(number, it)| *number = it.number()),
        );
    }

    fn store(&mut self, at: usize, numbers: &[f64]) {
        let pairs = self.new[at..].iter_mut().zip(numbers);
        vectorized(
            #[inline(always)]
            || pairs.for_each(|(new, it)| *new = T::nearest(*it)),
        );
    }

    fn copy(&mut self, at: usize, from: usize) {
        self.new[at] = self.old[from];
    }

    fn clear(&mut self) {
        self.new.fill(self.blank);
    }
}

pub fn resample<T: Pixel>(
    input: &Input<'_, AnyLazy>,
    mapping: &Mapping,
    how: Resampling,
    output: &mut Output<'_, AnyLazy>,
) -> Result {
    let held = [input.range(X::NAME)?, input.range(Y::NAME)?];
    let (wanted, blank) =
        ([output.range(X::NAME)?, output.range(Y::NAME)?], T::blank(output.info()));
    let old = input.values_as::<T>()?.to_slice().expect(CONTIGUOUS);
    let new = output.values_as::<T>()?.into_slice().expect(CONTIGUOUS);
    let planes = new.len() / (wanted[0].len() * wanted[1].len());
    let shown = input.valid().map(|valid| valid.to_slice().expect(CONTIGUOUS));
    let (elements, numbers, valid) = (&mut Typed { old, new, blank }, Vec::new(), Vec::new());
    let kernel = Kernel { how, held, wanted, planes, elements, numbers, shown, valid };
    if let Some(valid) = kernel.run(mapping)? {
        output.valid()?.into_slice().expect(CONTIGUOUS).copy_from_slice(&valid);
    }
    Ok(())
}

struct Kernel<'a> {
    how: Resampling,
    held: Window,
    wanted: Window,
    planes: usize,
    elements: &'a mut dyn Elements,
    /// The old elements, unless they are only picked.
    numbers: Vec<f64>,
    /// Which old elements are valid, unless all are.
    shown: Option<&'a [bool]>,
    valid: Vec<bool>,
}

impl Kernel<'_> {
    /// Gives the new elements' validity, unless all are valid.
    fn run(mut self, mapping: &Mapping) -> Result<Option<Vec<bool>>> {
        let (how, wanted) = (self.how, self.wanted.clone());
        let lines = mapping.upright().map(|axes| {
            [0, 1].map(|axis| {
                let [step, start] = axes[axis];
                let mut taps = Vec::with_capacity(wanted[axis].len());
                // There, rounding is one instruction and not a call.
                vectorized(
                    #[inline(always)]
                    || {
                        for at in wanted[axis].clone() {
                            taps.push(how.taps(
                                start + (at as f64 + 0.5) * step,
                                step.abs(),
                                mapping.size[axis],
                            ));
                        }
                    },
                );
                taps
            })
        });
        if let Some([columns, rows]) = &lines
            && how.is_weighted()
            && self.shown.is_none()
            && !columns.iter().chain(rows).any(|taps| taps.weights.is_empty())
        {
            self.line_by_line(columns, rows);
            return Ok(None);
        }
        if how != Resampling::Nearest {
            self.numbers = vec![0.0; self.planes * self.held[0].len() * self.held[1].len()];
            self.elements.load(0, &mut self.numbers);
        }
        self.elements.clear();
        self.valid = vec![false; self.planes * wanted[0].len() * wanted[1].len()];
        match &lines {
            Some([columns, rows]) => {
                let pixels =
                    rows.iter().flat_map(|row| columns.iter().map(move |column| (column, row)));
                pixels.enumerate().for_each(|(at, (column, row))| self.pixel(at, column, row));
            }
            None => mapping.for_each_place(&wanted, |[x, y], place| {
                let [column, row] =
                    [0, 1].map(|it| how.taps(place.centre[it], place.widths[it], mapping.size[it]));
                self.pixel(
                    (y - wanted[1].start) * wanted[0].len() + x - wanted[0].start,
                    &column,
                    &row,
                );
            })?,
        }
        Ok(Some(self.valid))
    }

    /// Sums along rows and then along columns, to the very results of [`pixel`](Self::pixel).
    fn line_by_line(&mut self, columns: &[Taps], rows: &[Taps]) {
        let ([left, top], [width, height]) =
            (self.held.clone().map(|it| it.start), self.held.clone().map(|it| it.len()));
        let pair =
            |taps: &Taps| Some((taps.first - left, <[f64; 2]>::try_from(&taps.weights[..]).ok()?));
        let pairs: Option<Vec<_>> = columns.iter().map(pair).collect();
        let across = |line: &[f64], sums: &mut [f64]| match &pairs {
            Some(pairs) => sums.iter_mut().zip(pairs).for_each(|(sum, &(at, [a, b]))| {
                let pair = &line[at..at + 2];
                *sum = pair[0] * a + pair[1] * b;
            }),
            None => sums.iter_mut().zip(columns).for_each(|(sum, taps)| {
                let terms = line[taps.first - left..].iter().zip(&taps.weights);
                *sum = terms.fold(0.0, |sum, (it, weight)| sum + it * weight);
            }),
        };
        // Only the summed lines that one new row needs are held, each in the slot of its remainder.
        let (len, slots) =
            (columns.len(), rows.iter().map(|it| it.weights.len()).max().unwrap_or(1));
        let (mut summed, mut holds) = (vec![0.0; slots * len], vec![usize::MAX; slots]);
        let (mut line, mut sums) = (vec![0.0; width], vec![0.0; len]);
        for plane in 0..self.planes {
            for (row, taps) in rows.iter().enumerate() {
                let first = plane * height + taps.first - top;
                for old in first..first + taps.weights.len() {
                    let slot = old % slots;
                    if std::mem::replace(&mut holds[slot], old) != old {
                        self.elements.load(old * width, &mut line);
                        across(&line, &mut summed[slot * len..][..len]);
                    }
                }
                let held = |tap: usize| &summed[(first + tap) % slots * len..][..len];
                vectorized(
                    #[inline(always)]
                    || sum_down(&taps.weights, held, &mut sums),
                );
                self.elements.store((plane * rows.len() + row) * len, &sums);
            }
        }
    }

    /// Writes the pixel at `at` of the window, in every plane.
    fn pixel(&mut self, at: usize, column: &Taps, row: &Taps) {
        if column.weights.is_empty() || row.weights.is_empty() {
            return;
        }
        let ([across, down], area) = (&self.held, self.valid.len() / self.planes);
        let (left, top, width, height) = (across.start, down.start, across.len(), down.len());
        for plane in 0..self.planes {
            let index = |x: usize, y: usize| (plane * height + y - top) * width + x - left;
            let (at, centre, first) = (
                plane * area + at,
                index(column.centre, row.centre),
                index(column.first, row.first),
            );
            let is_centre_valid = self.is_shown(centre);
            self.valid[at] = match self.how {
                Resampling::Mode => {
                    let most = self.most_common(first, column, row);
                    self.elements.copy(at, most.unwrap_or(centre));
                    most.is_some()
                }
                how if how == Resampling::Average || (how.is_weighted() && is_centre_valid) => {
                    let mean = self.mean(first, column, row);
                    match mean {
                        Some(mean) => self.elements.store(at, &[mean]),
                        None => self.elements.copy(at, centre),
                    }
                    mean.is_some() || is_centre_valid
                }
                _ => {
                    self.elements.copy(at, centre);
                    is_centre_valid
                }
            };
        }
    }

    fn is_shown(&self, at: usize) -> bool {
        self.shown.is_none_or(|shown| shown[at])
    }

    fn mean(&self, first: usize, column: &Taps, row: &Taps) -> Option<f64> {
        let (mut sum, mut lost) = (0.0, None);
        for (start, down) in (first..).step_by(self.held[0].len()).zip(&row.weights) {
            let mut line = 0.0;
            for (at, across) in (start..).zip(&column.weights) {
                match self.is_shown(at) {
                    true => line += self.numbers[at] * across,
                    false => *lost.get_or_insert(0.0) += across * down,
                }
            }
            sum += line * down;
        }
        lost.map_or(Some(sum), |lost| (1.0 - lost > LEAST_WEIGHT).then(|| sum / (1.0 - lost)))
    }

    fn most_common(&self, first: usize, column: &Taps, row: &Taps) -> Option<usize> {
        let lines = (first..).step_by(self.held[0].len()).zip(&row.weights);
        let all = lines.flat_map(|(start, down)| {
            (start..).zip(&column.weights).map(move |(at, across)| (at, across * down))
        });
        let mut votes =
            smallvec::SmallVec::<[_; 16]>::from_iter(all.filter(|(at, _)| self.is_shown(*at)));
        votes.sort_by(|a, b| self.numbers[a.0].total_cmp(&self.numbers[b.0]));
        let values = votes.chunk_by(|a, b| self.numbers[a.0] == self.numbers[b.0]);
        let totals = values.map(|own| (own[0].0, own.iter().map(|vote| vote.1).sum::<f64>()));
        Some(
            totals.reduce(|best, next| if next.1 > best.1 + LEAST_WEIGHT { next } else { best })?.0,
        )
    }
}

/// The weighted sum of the lines that `line` gives, added in their order.
#[inline(always)]
fn sum_down<'a>(weights: &[f64], line: impl Fn(usize) -> &'a [f64], sums: &mut [f64]) {
    if let &[a, b] = weights {
        let terms = sums.iter_mut().zip(line(0)).zip(line(1));
        return terms.for_each(|((sum, upper), lower)| *sum = 0.0 + upper * a + lower * b);
    }
    sums.fill(0.0);
    for (tap, weight) in weights.iter().enumerate() {
        sums.iter_mut().zip(line(tap)).for_each(|(sum, it)| *sum += it * weight);
    }
}
