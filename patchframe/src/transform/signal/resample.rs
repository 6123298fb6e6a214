//! Changes the rate along time, with no delay and with frequencies above the new limit removed.

use super::lanes::map_lanes;
use super::rate_filter::RateFilter;
use crate::array::Fill;
use crate::dims::{Axis, Dimension, Rate, Scale, Seconds, Span, Time};
use crate::error::{Result, ensure};
use crate::limits;
use crate::source::{AnyLazy, ArrayInfo, Role};
use crate::transform::convert::converted;
use crate::transform::definition::check_not_classes;
use crate::transform::lines::single;
use crate::transform::validity::unmarked;
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::ops::Range;

/// The fewest frames, at the lower of the two rates, that are filtered at once.
const BLOCK: u64 = 512;
const FILTERS_KEPT: usize = 48;

thread_local! {
    /// Filters are dear to make, so those of the latest ratios are kept.
    static FILTERS: RefCell<Vec<(Blocks, RateFilter)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resample {
    pub hertz: u32,
}

/// The frames of a block, before and after. The filter takes them in pairs, which count from the
/// item's first sample, so a part is filtered exactly as it is in the whole.
#[derive(Clone, Copy, PartialEq)]
pub struct Blocks {
    taken: usize,
    given: usize,
}

/// Copies what falls inside `to`, if `from` begins at `place` in it.
fn copy_shifted(from: &[f32], to: &mut [f32], place: i64) {
    let from = from.get((-place).max(0) as usize..).unwrap_or_default();
    let to = to.get_mut(place.max(0) as usize..).unwrap_or_default();
    let count = from.len().min(to.len());
    to[..count].copy_from_slice(&from[..count]);
}

impl Blocks {
    /// For this ratio of the old rate to the new.
    pub fn of(ratio: Rate) -> Result<Self> {
        let (taken, given) = (ratio.samples(), ratio.units());
        // The filter reaches half a block to each side, so a block is even.
        let periods = BLOCK.div_ceil(taken.min(given)).next_multiple_of(2);
        ensure!(
            taken.max(given).saturating_mul(periods) <= limits::RESAMPLING_BLOCK,
            Limit,
            "they are in too awkward a ratio to resample"
        );
        Ok(Self { taken: (taken * periods) as usize, given: (given * periods) as usize })
    }

    pub fn needs(self, needs: &mut Needs<'_>) -> Result {
        let wanted = needs.wanted(Time::NAME)?;
        let Range { start, end } = self.pairs(&wanted);
        let same = wanted.start as i64..wanted.end as i64;
        let reach = self.reach(start).start..self.reach(end - 1).end;
        needs.read(0, Time::NAME, if self.taken == self.given { same } else { reach })
    }

    pub fn run(self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (held, wanted) = (input.range(Time::NAME)?, output.range(Time::NAME)?);
        let (mut padded, mut given) = (vec![0.0; 3 * self.taken], vec![0.0; 2 * self.given]);
        // What is not data is zero in a lane, so it does not ring into the samples beside it.
        map_lanes::<f32>(&input.0[0], &mut output.0, |lane, results| {
            if self.taken == self.given {
                results.copy_from_slice(lane.samples);
                return Ok(());
            }
            self.with_filter(|filter| {
                for pair in self.pairs(&wanted) {
                    let start = self.reach(pair).start - held.start as i64;
                    let inside = usize::try_from(start)
                        .ok()
                        .and_then(|start| lane.samples.get(start..start + padded.len()));
                    let taken = inside.unwrap_or_else(|| {
                        padded.fill(0.0);
                        copy_shifted(lane.samples, &mut padded, -start);
                        &padded
                    });
                    filter.apply(taken, &mut given);
                    copy_shifted(&given, results, pair * given.len() as i64 - wanted.start as i64);
                }
            });
            Ok(())
        })
    }

    /// Those that hold the frames `wanted` of the result.
    fn pairs(self, wanted: &Range<usize>) -> Range<i64> {
        (wanted.start / (2 * self.given)) as i64..wanted.end.div_ceil(2 * self.given) as i64
    }

    /// The frames that go into a pair.
    fn reach(self, pair: i64) -> Range<i64> {
        let half = self.taken as i64 / 2;
        (4 * pair - 1) * half..(4 * pair + 5) * half
    }

    fn with_filter(self, work: impl FnOnce(&mut RateFilter)) {
        FILTERS.with_borrow_mut(|filters| {
            let at = filters.iter().position(|(known, _)| *known == self).unwrap_or_else(|| {
                filters.truncate(FILTERS_KEPT - 1);
                filters.insert(0, (self, RateFilter::new(self.taken, self.given)));
                0
            });
            work(&mut filters[at].1);
        });
    }
}

impl Resample {
    fn blocks(&self, input: &ArrayInfo) -> Result<Blocks> {
        let (from, to) = (input.scale(&Axis::of::<Seconds>())?.rate, self.hertz);
        let ratio = Rate::new(from.samples(), from.units().saturating_mul(to.into()))?;
        Blocks::of(ratio).map_err(|error| error.about(format_args!("the rates {from} and {to}")))
    }
}

impl Transform for Resample {
    built_in!("resample", AnyLazy);

    fn check(&self) -> Result {
        Rate::try_from(self.hertz).map(drop)
    }

    fn along(&self, dim: &str) -> Along {
        if dim == Time::NAME { Along::Stretched } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        check_not_classes(input, "resample")?;
        let (Blocks { taken, given }, clock) =
            (self.blocks(input)?, input.scale(&Axis::of::<Seconds>())?);
        let duration = Span::new(clock.origin, clock.position(input.length(Time::NAME)? as i64)?);
        let len = Scale { rate: self.hertz.try_into()?, ..clock.clone() }
            .to_samples(duration, 0)?
            .stop as usize;
        let mut info = unmarked(&converted(input, single(input.dtype)));
        info.meaning_mut().role = Role::Quantities;
        // Labels in seconds stay where they are, so this is no move.
        info.follow(crate::source::Motion::Line {
            dim: Time::NAME.into(),
            start: 0,
            more: given as i64,
            fewer: taken as u64,
            len,
        })?;
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        self.blocks(&needs.inputs()[0])?.needs(needs)
    }

    fn run(&self, input: Input<'_, AnyLazy>, output: Output<'_, AnyLazy>) -> Result {
        self.blocks(input.info())?.run(input, output)
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        inputs[0].dtype == result.dtype
            && inputs[0].sample_rate() == result.sample_rate()
            && inputs[0].shape == result.shape
    }
}
