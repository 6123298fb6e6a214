//! Which of the inputs' slices pass over a step, to become the view of its result.
//!
//! Where a slice passes over, the step sees the whole item. So it can read a margin, its result
//! keeps the item's coordinates, and all the windows of one item share one derived item.

use super::{Along, AnyStep, Derived};
use crate::dims::{AnySlice, Axis, Span, Unit};
use crate::error::Result;
use crate::source::{AnyLazy, Item, OutOfBounds, Padding};
use smallvec::SmallVec;
use std::borrow::Cow;

type Cuts = SmallVec<[(Axis, Span); 2]>;

/// A step's inputs as it will see them, and the view of its result.
pub struct Application {
    pub inputs: Vec<AnyLazy>,
    pub shared_cuts: Vec<Cow<'static, str>>,
    view: AnySlice,
    padding: Padding,
}

fn cuts_along<'a>(cell: &'a AnyLazy, dim: &'a str) -> impl Iterator<Item = (&'a Axis, Span)> {
    cell.view.iter().filter(move |(axis, span)| axis.dim == dim && *span != Span::WHOLE)
}

impl Application {
    pub fn new(step: &AnyStep, mut inputs: Vec<AnyLazy>) -> Result<Self> {
        let leaders = if step.habits().has_guides { 1 } else { inputs.len() };
        let arrays: SmallVec<[_; 2]> =
            (0..leaders.min(inputs.len())).filter(|&at| !inputs[at].item.is_constant()).collect();
        let fills: SmallVec<[_; 2]> = inputs.iter().map(|input| input.padding.fill).collect();
        let mut padding = Padding { fill: step.fill(&fills), ..Padding::default() };
        for input in &mut inputs {
            padding.awaits_window |= std::mem::take(&mut input.padding.awaits_window);
        }
        let (mut view, mut shared_cuts) = (AnySlice::new(), Vec::new());
        let Some(first) = arrays.first().map(|&at| inputs[at].clone()) else {
            return Ok(Self { inputs, shared_cuts, view, padding });
        };
        (padding.outside, padding.is_unaugmented) =
            (first.padding.outside, first.padding.is_unaugmented);

        let mut dims: SmallVec<[_; 4]> = SmallVec::new();
        for (Axis { dim, .. }, _) in first.view.iter().filter(|(_, span)| *span != Span::WHOLE) {
            dims.extend((!dims.contains(&dim)).then_some(dim));
        }
        let mut passed: SmallVec<[(&Cow<'static, str>, Option<_>); 4]> = SmallVec::new();
        for dim in dims {
            let is_shared = |&at: &usize| {
                let other = &inputs[at];
                // Equal instants or places may be different samples of two items.
                let counts_from_start =
                    |axis: &Axis| axis.unit.is_samples() || axis.unit == Unit::SECONDS;
                cuts_along(other, dim).eq(cuts_along(&first, dim))
                    && cuts_along(other, dim).all(|(axis, _)| counts_from_start(axis))
                    && other.padding.outside == first.padding.outside
            };
            let along = step.along(dim);
            if !arrays[1..].iter().all(is_shared) {
                continue;
            }
            let Some(cuts) = passing(&first, dim, along)? else { continue };
            if arrays.len() > 1 && cuts.iter().any(|(_, span)| span.stop != i64::MAX) {
                shared_cuts.push(dim.clone());
            }
            // No margin crosses a padded edge, although the item may go on.
            let padded = cuts.iter().find(|(_, span)| span.padding > 0 && along != Along::Near(0));
            passed.push((dim, padded.cloned()));
            view = cuts.into_iter().try_fold(view, |view, (axis, span)| view.along(axis, span))?;
        }
        for &at in arrays.iter().filter(|_| !passed.is_empty()) {
            let input = &mut inputs[at];
            let mut ends = Vec::new();
            for (axis, span) in passed.iter().filter_map(|(_, padded)| padded.as_ref()) {
                let window = AnySlice::new().along(axis.clone(), *span)?;
                let padding = Padding { outside: OutOfBounds::Pad, ..input.padding };
                let seen = AnyLazy { item: input.item.clone(), view: window, padding }.resolve()?;
                let dim = input.info()?.dim(&axis.dim)?;
                let end = seen.spans[dim].real_stop().clamp(0, input.info()?.shape[dim] as i64);
                ends.push((Axis::samples(axis.dim.clone()), Span::new(0, end)));
            }
            let stays = |(axis, _): &(&Axis, Span)| passed.iter().all(|(dim, _)| **dim != axis.dim);
            let staying = input.view.iter().filter(stays).map(|(axis, span)| (axis.clone(), span));
            input.view = staying.chain(ends).collect::<Vec<_>>().try_into()?;
        }
        Ok(Self { inputs, shared_cuts, view, padding })
    }

    /// Whether both make the same derived item of one step.
    pub fn has_inputs_of(&self, other: &Self) -> bool {
        let same = |(a, b): (&AnyLazy, &AnyLazy)| {
            a.item.address() == b.item.address() && a.padding == b.padding && a.view == b.view
        };
        self.shared_cuts == other.shared_cuts && self.inputs.iter().zip(&other.inputs).all(same)
    }

    pub fn item(&self, step: &AnyStep) -> Result<Item> {
        Derived::item(step.clone(), self.inputs.clone(), self.shared_cuts.clone())
    }

    pub fn cell(&self, item: Item) -> AnyLazy {
        AnyLazy { item, view: self.view.clone(), padding: self.padding }
    }
}

/// The slices of the result along `dim`, if those of `cell` pass over the step.
fn passing(cell: &AnyLazy, dim: &str, along: Along) -> Result<Option<Cuts>> {
    let cuts: SmallVec<[_; 2]> =
        cuts_along(cell, dim).map(|(axis, span)| (axis.clone(), span)).collect();
    let is_dense = cuts.iter().all(|(_, span)| span.step == 1 || span.start == span.stop);
    Ok(match along {
        Along::Near(0) => Some(cuts),
        Along::Whole | Along::Mapped => None,
        // With a step, an element's neighbours in the view are not those in the item.
        _ if !is_dense => None,
        Along::Stretched if cuts.iter().any(|(axis, _)| axis.unit.is_samples()) => {
            let seconds = Axis { unit: Unit::SECONDS, ..cuts[0].0.clone() };
            match cell.info()?.scale(&seconds).is_ok() {
                true => {
                    Some([(seconds.clone(), cell.extent_along(&seconds)?)].into_iter().collect())
                }
                false => None,
            }
        }
        Along::Near(_) | Along::Stretched => Some(cuts),
    })
}

impl AnyStep {
    /// The result of this step on `inputs`. Reads no sample.
    pub fn apply(&self, inputs: Vec<AnyLazy>) -> Result<AnyLazy> {
        let application = Application::new(self, inputs)?;
        Ok(application.cell(application.item(self)?))
    }
}
