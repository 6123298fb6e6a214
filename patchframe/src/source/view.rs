//! Resolves the slices on a cell to samples of its item.

use super::{ArrayInfo, Role};
use crate::array::{Fill, Run, Runs, Shape};
use crate::dims::{AnySlice, Axis, Rate, Span};
use crate::error::{Result, bail, error};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// What happens to a slice that leaves its array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum OutOfBounds {
    /// Reading it is an error.
    #[default]
    Error,
    /// It is cut to the part inside.
    Clip,
    /// It keeps its shape, and the fill value stands outside.
    Pad,
}

/// A cell's answer to missing elements and to a missing slice, and what it is declared to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Padding {
    pub outside: OutOfBounds,
    /// Zero if absent, except in a gap, which is then an error.
    pub fill: Option<Fill>,
    /// Whether its row has a window that has not cut it yet. Its samples are then refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_window: bool,
    /// What the user has declared its values to be.
    #[serde(default, skip_serializing_if = "is_unstated")]
    pub role: Role,
    /// Whether augmentations pass it by.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unaugmented: bool,
}

fn is_unstated(role: &Role) -> bool {
    *role == Role::Unstated
}

/// Where a view's elements come from.
#[derive(Clone)]
pub struct Resolved {
    /// The bounded span of each dimension, in samples.
    pub spans: SmallVec<[Span; 4]>,
    /// The shape that is read, padding included.
    pub shape: Shape,
    /// The elements of the item.
    pub region: Runs,
    /// The padding before them.
    pub lead: Shape,
}

impl Resolved {
    pub fn new(view: &AnySlice, outside: OutOfBounds, info: &ArrayInfo) -> Result<Self> {
        let mut spans: SmallVec<[Span; 4]> = smallvec![Span::WHOLE; info.shape.len()];
        let cuts = view.iter().filter(|(_, span)| span.padding == 0);
        // A padded window goes last, so that it keeps its padding.
        for (axis, span) in cuts.chain(view.iter().filter(|(_, span)| span.padding > 0)) {
            let dim = info.dim(&axis.dim)?;
            if span != Span::WHOLE {
                spans[dim] = spans[dim].cut(in_samples(axis, span, info)?);
            }
        }
        let (mut shape, mut region, mut lead) = (Shape::new(), Runs::new(), Shape::new());
        for (dim, span) in spans.iter_mut().enumerate() {
            let len = info.shape[dim] as i64;
            let open_past_end = span.stop == i64::MAX && span.start > len;
            let open_before_start = span.start == i64::MIN && span.stop < 0;
            let asked = *span;
            span.start = if span.start == i64::MIN { span.stop.min(0) } else { span.start };
            span.stop = if span.stop == i64::MAX { span.start.max(len) } else { span.stop };
            let leaves =
                span.start < span.real_stop() && (span.start < 0 || span.real_stop() > len);
            match outside {
                OutOfBounds::Error if leaves || open_past_end || open_before_start => {
                    let asked = Axis::samples(info.dims[dim].clone()).describe(asked);
                    let given = if view.axes.iter().all(|axis| axis.unit.is_samples()) {
                        String::new()
                    } else {
                        format!(" (from {view})")
                    };
                    bail!(
                        OutOfBounds,
                        "the slice {asked}{given} leaves the extent 0..{len}; clip or pad to allow it"
                    );
                }
                OutOfBounds::Clip if leaves => {
                    let stop = if span.real_stop() > len { len } else { i64::MAX };
                    *span = span.cut(Span::new(0, stop));
                }
                _ => {}
            }
            let count = |limit| {
                usize::try_from(span.count_before(limit))
                    .map_err(|_| error!(Limit, "the slice {view} is too long"))
            };
            let before = count(0)?;
            let real = count(span.real_stop().min(len))?.saturating_sub(before);
            let first = i128::from(span.start) + before as i128 * i128::from(span.step);
            let start = if real > 0 { first as usize } else { 0 };
            region.push(Run {
                start,
                len: real,
                step: if real > 1 { span.step as usize } else { 1 },
            });
            shape.push(count(span.stop)?);
            lead.push(before);
        }
        Ok(Self { spans, shape, region, lead })
    }

    /// Where the item's elements lie in what is read.
    pub fn real(&self) -> impl Iterator<Item = Range<usize>> {
        self.lead.iter().zip(&self.region).map(|(&lead, run)| lead..lead + run.len)
    }

    /// Keeps `part` of what is read along one dimension.
    pub fn narrow(&mut self, dim: usize, part: Range<usize>) {
        let (run, lead, span) = (self.region[dim], self.lead[dim], &mut self.spans[dim]);
        let real = |at: usize| at.saturating_sub(lead).min(run.len);
        let (first, len) = (real(part.start), real(part.end) - real(part.start));
        self.region[dim] = Run { start: if len > 0 { run.at(first) } else { 0 }, len, ..run };
        self.lead[dim] = lead.saturating_sub(part.start).min(part.len());
        self.shape[dim] = part.len();
        let at = |index: usize| span.start.saturating_add((index as i64).saturating_mul(span.step));
        *span = span.cut(Span::new(at(part.start), at(part.end)));
    }

    /// A box of what is read. Its `spans` are not kept up.
    pub fn part(&self, runs: &[Run]) -> Self {
        let mut part = self.clone();
        for (dim, (wanted, real)) in runs.iter().zip(self.real()).enumerate() {
            let (place, inside) = wanted.within(real).unwrap_or((0..0, Run::whole(0)));
            let run = self.region[dim];
            let step = if inside.len > 1 { run.step * inside.step } else { 1 };
            part.region[dim] = Run { start: run.at(inside.start), len: inside.len, step };
            (part.lead[dim], part.shape[dim]) = (place.start, wanted.len);
        }
        part
    }

    /// The rate of what is read along a dimension whose own samples have the rate `whole`.
    pub fn rate(&self, dim: usize, whole: Rate) -> Result<Rate> {
        whole.every(self.spans[dim].step as usize)
    }

    pub fn is_padded(&self) -> bool {
        self.region.iter().zip(&self.shape).any(|(run, &len)| run.len != len)
    }
}

fn in_samples(axis: &Axis, span: Span, info: &ArrayInfo) -> Result<Span> {
    if axis.unit.is_samples() {
        return Ok(span);
    }
    info.scale(axis)?.to_samples(span, info.shape[info.dim(&axis.dim)?] as i64)
}

/// The part of the item in view along one axis, in that axis's unit.
pub fn extent(
    view: &AnySlice,
    outside: OutOfBounds,
    info: &ArrayInfo,
    axis: &Axis,
) -> Result<Span> {
    let dim = info.dim(&axis.dim)?;
    let samples = Resolved::new(view, outside, info)?.spans[dim];
    if axis.unit.is_samples() {
        return Ok(samples);
    }
    let scale = info.scale(axis)?;
    let mut cuts = view.iter().filter(|(cut, span)| cut.dim == axis.dim && *span != Span::WHOLE);
    // A view given in this very unit is not rounded to samples and back.
    if let (Some((cut, span)), None) = (cuts.next(), cuts.next())
        && cut == axis
        && span.is_bounded()
        && in_samples(cut, span, info)? == samples
    {
        return Ok(span);
    }
    let (start, stop) = (scale.position(samples.start)?, scale.position(samples.stop)?);
    Ok(Span { padding: stop - scale.position(samples.real_stop())?, ..Span::new(start, stop) })
}

/// The first cut of `view` that leaves out some of `window`. Across units, one sample is allowed
/// for rounding.
pub fn hiding<'a>(
    view: &'a AnySlice,
    window: &AnySlice,
    info: impl Fn() -> Result<&'a ArrayInfo>,
) -> Result<Option<(&'a Axis, Span)>> {
    for (axis, wanted) in window.iter() {
        for (own, cut) in
            view.iter().filter(|(own, cut)| own.dim == axis.dim && *cut != Span::WHOLE)
        {
            // The extent of a view with an open end is rounded to samples, and so are its windows.
            let is_inside = cut.start <= wanted.start && wanted.real_stop() <= cut.stop;
            let is_exact = is_inside || cut.is_bounded() || own.unit.is_samples();
            let (seen, wanted, slack) = match own == axis && is_exact {
                true => (cut, wanted, 0),
                false => (in_samples(own, cut, info()?)?, in_samples(axis, wanted, info()?)?, 1),
            };
            let (start, stop) = (wanted.start, wanted.real_stop());
            let leaves =
                start.saturating_add(slack) < seen.start || stop.saturating_sub(slack) > seen.stop;
            if start < stop && wanted.is_bounded() && leaves {
                return Ok(Some((own, cut)));
            }
        }
    }
    Ok(None)
}

/// `view`, cut by a slice that counts from the view's start and must stay inside it.
pub fn cut_relative(
    view: &AnySlice,
    outside: OutOfBounds,
    info: &ArrayInfo,
    relative: &AnySlice,
) -> Result<AnySlice> {
    let resolved = Resolved::new(view, outside, info)?;
    let mut absolute = view.clone();
    for (axis, asked) in relative.iter() {
        let dim = info.dim(&axis.dim)?;
        let (current, len) = (resolved.spans[dim], resolved.shape[dim] as i64);
        let mut span = asked;
        if !axis.unit.is_samples() {
            if axis.unit.ticks == crate::dims::Ticks::Instant {
                bail!(InvalidArgument, "an instant cannot count from the start of a view");
            }
            let mut scale = info.scale(axis)?.clone();
            (scale.origin, scale.rate) = (0, resolved.rate(dim, scale.rate)?);
            span = scale.to_samples(asked, len)?;
        }
        let start = if span.start == i64::MIN { 0 } else { span.start };
        let stop = if span.stop == i64::MAX { len } else { span.stop };
        let real_stop = stop - span.padding;
        if start < 0 || start > stop || real_stop > len {
            let asked = axis.describe(asked);
            bail!(OutOfBounds, "the relative slice {asked} leaves a view of {len} elements");
        }
        let at = |index: i64| current.start.saturating_add(index.saturating_mul(current.step));
        let real_stop = at(real_stop).min(current.stop);
        let stop = if span.padding > 0 { at(stop) } else { real_stop };
        let step = current.step.saturating_mul(span.step);
        let span = Span { start: at(start).min(stop), stop, step, padding: stop - real_stop };
        absolute = absolute.along(Axis::samples(axis.dim.clone()), span)?;
    }
    Ok(absolute)
}
