//! Where the data of a padded window lies, once steps have taken its padding in.

use super::Along;
use crate::error::Result;
use crate::source::{AnyLazy, ArrayInfo, Item, Motion, Resolved};
use std::ops::Range;

/// A border this near to an element's is taken to be on it.
const SLACK: f64 = 1e-6;

impl AnyLazy {
    /// The part of `view` along an axis that is no window's padding.
    pub(crate) fn data_along(&self, view: &Resolved, axis: usize) -> Result<Range<usize>> {
        let is_outside =
            view.region.iter().zip(&view.shape).any(|(run, &len)| run.len == 0 && len > 0);
        let real = view.real().nth(axis).filter(|_| !is_outside).unwrap_or(0..0);
        let Some(data) = self.item.data_along(&self.info()?.dims[axis])? else { return Ok(real) };
        let span = view.spans[axis];
        let in_view = |at: f64| {
            (((at - span.start as f64) / span.step as f64).ceil() as usize)
                .clamp(real.start, real.end)
        };
        Ok(in_view(data[0])..in_view(data[1]))
    }
}

fn motions(info: &ArrayInfo) -> &[Motion] {
    info.placement.as_ref().map_or(&[], |placement| &placement.motions)
}

impl Item {
    /// The borders of the data in a step's result, or `None` if no padding went into it.
    fn data_along(&self, dim: &str) -> Result<Option<[f64; 2]>> {
        let Some(derived) = self.derived() else { return Ok(None) };
        let Some(input) = derived.inputs.first() else { return Ok(None) };
        let (step, view) = (&derived.step, input.resolve()?);
        let follows_first = derived.inputs.len() == 1
            || step.habits().has_guides
            || matches!(step.along(dim), Along::Near(_));
        let Some(axis) = input.info()?.axis(dim).filter(|_| follows_first) else { return Ok(None) };
        let data = input.data_along(&view, axis)?;
        if data.len() == view.shape[axis] {
            return Ok(None);
        }
        let (mut borders, known) =
            ([data.start as f64, data.end as f64], motions(&input.info_of(&view)?).len());
        for motion in motions(self.info()?).iter().skip(known).filter(|motion| motion.moves(dim)) {
            let &Motion::Line { start, more, fewer, .. } = motion else { return Ok(None) };
            let [a, b] = borders.map(|old| (old - start as f64) * more as f64 / fewer as f64);
            borders = [(a.min(b) + SLACK).floor(), (a.max(b) - SLACK).ceil()];
        }
        Ok(Some(borders))
    }
}
