//! Changes the rate along time, with no delay and with frequencies above the new limit removed.

use super::lanes::map_lanes;
use crate::array::Fill;
use crate::dims::{Axis, Dimension, Rate, Scale, Seconds, Span, Time};
use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::source::{AnyLazy, ArrayInfo, Role};
use crate::transform::convert::converted;
use crate::transform::definition::check_not_classes;
use crate::transform::lines::single;
use crate::transform::validity::unmarked;
use crate::transform::{Along, Input, Needs, Output, Transform};
use rubato::audioadapter_buffers::direct::SequentialSlice;
use rubato::{Fft, FixedSync, Resampler as _};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::ops::Range;

/// The fewest frames, at the lower of the two rates, that are filtered at once.
const BLOCK: u64 = 512;
const FILTERS_KEPT: usize = 48;

thread_local! {
    /// Filters are dear to make, so those of the latest ratios are kept.
    static FILTERS: RefCell<Vec<(Blocks, Fft<f32>)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resample {
    pub hertz: u32,
}

/// The frames that the filter takes and gives at once. Blocks count from the item's first sample,
/// so a part is filtered exactly as it is in the whole.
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
        // The delay is a whole number of frames if the block is even.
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
        let (Range { start, end }, taken) = (self.behind(&wanted), self.taken as i64);
        let same = wanted.start as i64..wanted.end as i64;
        needs.read(
            0,
            Time::NAME,
            if self.taken == self.given { same } else { start * taken..end * taken },
        )
    }

    pub fn run(self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (held, wanted) = (input.range(Time::NAME)?, output.range(Time::NAME)?);
        let (mut padded, mut given) = (vec![0.0; self.taken], vec![0.0; self.given]);
        // What is not data is zero in a lane, so it does not ring into the samples beside it.
        map_lanes::<f32>(&input.0[0], &mut output.0, |lane, results| {
            if self.taken == self.given {
                results.copy_from_slice(lane.samples);
                return Ok(());
            }
            self.with_filter(|filter| {
                filter.reset();
                for number in self.behind(&wanted) {
                    let start = number * self.taken as i64 - held.start as i64;
                    let inside = usize::try_from(start)
                        .ok()
                        .and_then(|start| lane.samples.get(start..start + self.taken));
                    let taken = inside.unwrap_or_else(|| {
                        padded.fill(0.0);
                        copy_shifted(lane.samples, &mut padded, -start);
                        &padded
                    });
                    let taken = SequentialSlice::new(taken, 1, self.taken).map_err(Error::other)?;
                    let mut room = SequentialSlice::new_mut(&mut given, 1, self.given)
                        .map_err(Error::other)?;
                    filter.process_into_buffer(&taken, &mut room, None).map_err(Error::other)?;
                    copy_shifted(
                        &given,
                        results,
                        number * self.given as i64 - (wanted.start + self.given / 2) as i64,
                    );
                }
                Ok(())
            })
        })
    }

    /// Those that go into the frames `wanted` of the result, which the filter delays by half a block.
    fn behind(self, wanted: &Range<usize>) -> Range<i64> {
        let block = |frame: usize| ((frame + self.given / 2) / self.given) as i64;
        block(wanted.start) - 1..block(wanted.end - 1) + 1
    }

    fn with_filter(self, work: impl FnOnce(&mut Fft<f32>) -> Result) -> Result {
        FILTERS.with_borrow_mut(|filters| {
            if !filters.iter().any(|(known, _)| *known == self) {
                let filter = Fft::new(self.taken, self.given, self.taken, 1, FixedSync::Both);
                filters.truncate(FILTERS_KEPT - 1);
                filters.insert(0, (self, filter.map_err(Error::other)?));
            }
            filters
                .iter_mut()
                .find(|(known, _)| *known == self)
                .map_or(Ok(()), |(_, filter)| work(filter))
        })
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
