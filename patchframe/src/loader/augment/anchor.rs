//! Where a slice of a file falls in an array that is delivered, counted from that array's corner.

use crate::dims::{AnySlice, Axis, Hertz, Rate, Scale, Span, Unit};
use crate::error::{Result, bail};
use crate::source::{AnyLazy, ArrayInfo, Motion};

/// The array that some slices of a row move with.
pub struct Anchor {
    /// Before augmentation.
    cell: AnyLazy,
    /// After it.
    delivered: ArrayInfo,
}

fn motions(info: &ArrayInfo) -> &[Motion] {
    info.placement.as_ref().map_or(&[], |placement| &placement.motions)
}

/// The samples in one of an axis's units, after the first `count` motions of an array.
fn rate_after(info: &ArrayInfo, count: usize, axis: &Axis) -> Result<Rate> {
    let mut rate = info.file_scale(axis)?.rate;
    for motion in motions(info)[..count].iter().filter(|motion| motion.moves(&axis.dim)) {
        let Motion::Line { more, fewer, .. } = motion else {
            bail!(
                Unsupported,
                "after a turn or a warp, the array is not measured in `{axis}`; give the slice in samples"
            );
        };
        rate = rate.times(Rate::new(more.unsigned_abs(), *fewer)?)?;
    }
    Ok(rate)
}

impl Anchor {
    pub fn new(cell: AnyLazy, augmented: &AnyLazy) -> Result<Self> {
        Ok(Self { cell, delivered: augmented.view_info()? })
    }

    /// The spans of `slice` along the array's dimensions.
    fn shared<'a>(&self, slice: &'a AnySlice) -> impl Iterator<Item = (&'a Axis, Span)> {
        slice.iter().filter(|(axis, _)| self.delivered.axis(&axis.dim).is_some())
    }

    /// `slice` with each of those replaced in turn.
    fn with(&self, slice: &AnySlice, spans: impl IntoIterator<Item = Span>) -> AnySlice {
        let mut moved = slice.clone();
        let own = slice.axes.iter().zip(&mut moved.spans);
        let own = own.filter(|(axis, _)| self.delivered.axis(&axis.dim).is_some());
        own.zip(spans).for_each(|((_, own), span)| *own = span);
        moved
    }

    /// Whether `slice` is what the array was cut by. It may then count the samples of a step's
    /// result, and not the file's.
    pub fn is_view(&self, slice: &AnySlice, is_planned: bool) -> Result<bool> {
        let is_own = |cut: (&Axis, Span)| self.cell.view.iter().any(|own| own == cut);
        let is_own = self.shared(slice).all(is_own);
        if is_own || !is_planned {
            return Ok(is_own);
        }
        // Steps that follow a window hide its cut among the motions.
        let info = self.cell.view_info()?;
        let is_all =
            |(axis, span): (&Axis, Span)| self.cell.extent_along(axis).is_ok_and(|all| all == span);
        let cuts_step = |(axis, span): (&Axis, Span)| {
            let mut after_first =
                motions(&info).iter().enumerate().filter(|(_, it)| it.moves(&axis.dim)).skip(1);
            after_first.any(|(at, motion)| {
                let &Motion::Line { start, more: 1, len, .. } = motion else { return false };
                let in_samples = match &axis.unit {
                    unit if unit.is_samples() => Some(span),
                    unit if *unit == Unit::SECONDS => rate_after(&info, at, axis)
                        .and_then(|rate| Scale::new(unit.clone(), rate, 0).to_samples(span, 0))
                        .ok(),
                    _ => None,
                };
                in_samples
                    .is_some_and(|it| it.start == start && it.count_before(it.stop) == len as u64)
            })
        };
        Ok(self.shared(slice).all(is_all) || self.shared(slice).any(cuts_step))
    }

    /// Samples of the delivered array, in the unit of `axis`.
    fn in_unit(&self, axis: &Axis, start: i64, stop: i64) -> Result<Span> {
        if axis.unit.is_samples() {
            return Ok(Span::new(start, stop));
        }
        let rate = match self.delivered.scale(axis) {
            // A pitch is the same wherever the array begins.
            Ok(scale) if *axis == Axis::of::<Hertz>() => {
                return Ok(Span::new(scale.position(start)?, scale.position(stop)?));
            }
            Ok(scale) => scale.rate,
            Err(_) => rate_after(&self.delivered, motions(&self.delivered).len(), axis)?,
        };
        let scale = Scale::new(axis.unit.clone(), rate, 0);
        Ok(Span::new(scale.position(start)?, scale.position(stop)?))
    }

    /// All of the delivered array, over the axes of `slice`.
    pub fn extent(&self, slice: &AnySlice) -> Result<AnySlice> {
        let all =
            |(axis, _): (&Axis, _)| self.in_unit(axis, 0, self.delivered.length(&axis.dim)? as i64);
        Ok(self.with(slice, self.shared(slice).map(all).collect::<Result<Vec<_>>>()?))
    }

    /// A slice over the same axes that overlaps nothing.
    pub fn nothing(&self, slice: &AnySlice) -> AnySlice {
        self.with(slice, std::iter::repeat(Span::new(0, 0).no_instant()))
    }

    /// The whole samples that show anything of `slice`, or `None` if none does.
    pub fn follow(&self, slice: &AnySlice) -> Result<Option<AnySlice>> {
        let (info, mut sides) = (&self.delivered, Vec::new());
        for (axis, span) in self.shared(slice) {
            if span.start >= span.reach() {
                return Ok(None);
            }
            let at = |ticks| {
                info.file_samples(axis, ticks).map_err(|error| self.cell.item.with_context(error))
            };
            let (start, stop) = (at(span.start)?, at(span.real_stop())?);
            // A position in a unit stands for a whole tick, so it may be off a sample's border by that.
            let slack =
                if axis.unit.is_samples() { 0.0 } else { (at(1)? - at(0)?).clamp(1e-6, 0.25) };
            sides.push((
                &*axis.dim,
                match span.is_instant() {
                    // An instant lies inside its sample, on whichever side of it a flip puts the border.
                    true if axis.unit.is_samples() => [start + 0.5; 2],
                    true => [start + slack; 2],
                    false if stop - start <= 2.0 * slack => [start, stop],
                    false => [start + slack, stop - slack],
                },
            ));
        }
        let Some(seen) = info.place_box(&sides) else { return Ok(None) };
        let mut spans = Vec::new();
        for ((axis, span), [low, high]) in self.shared(slice).zip(seen.sides) {
            let last = info.length(&axis.dim)? as i64 - 1;
            if last < 0 {
                return Ok(None);
            }
            let start = ((low + 1e-7).floor() as i64).min(last);
            let stop = if span.is_instant() {
                start
            } else {
                ((high - 1e-7).ceil() as i64).max(start + 1)
            };
            spans.push(self.in_unit(axis, start, stop)?);
        }
        Ok(Some(self.with(slice, spans)))
    }
}
