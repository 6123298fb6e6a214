//! One crop of arrays that cover the same ground, each at its own rate or resolution.

use super::Row;
use super::row::Member;
use crate::batch::Shortfall;
use crate::dims::{Axis, Bounds, Dimension, Dims, Slice, Span, X, Y};
use crate::error::{Result, ensure, error};
use crate::source::ArrayInfo;

/// No crop is moved further than this to begin on an element of every array.
const LONGEST_PERIOD: usize = 1024;

/// The arrays along one dimension. Positions count the elements of the first.
pub struct Ruler {
    dim: String,
    /// Each with its elements in one of the first's.
    members: Vec<(Member, f64)>,
    pub len: usize,
    /// Every multiple of this is a border between elements in all the arrays.
    pub period: usize,
}

fn is_whole(elements: f64) -> bool {
    (elements - elements.round()).abs() < 1e-6
}

impl Ruler {
    fn ratio(dim: &str, first: &ArrayInfo, other: &ArrayInfo) -> Result<f64> {
        let mut units = first.scales.iter().filter(|(axis, _)| first.dims[*axis] == dim);
        let by_rate = units.find_map(|(_, scale)| {
            let theirs =
                other.scale(&Axis { dim: dim.to_owned().into(), unit: scale.unit.clone() }).ok()?;
            Some(theirs.rate.to_f64() / scale.rate.to_f64())
        });
        Ok(by_rate.unwrap_or(other.length(dim)?.max(1) as f64 / first.length(dim)?.max(1) as f64))
    }

    /// How many elements of one array a size spans.
    fn elements(&self, member: usize, axis: &Axis, ticks: i64) -> Result<usize> {
        let ((_, info), ratio) = &self.members[member];
        let in_unit = |info: &ArrayInfo| {
            let scale = info.scale(axis)?;
            Ok(scale
                .to_samples(Span::new(scale.origin, scale.origin.saturating_add(ticks)), 0)?
                .stop as usize)
        };
        match axis.unit.is_samples() {
            false if member == 0 || info.scale(axis).is_ok() => in_unit(info),
            false => Ok((in_unit(&self.members[0].0.1)? as f64 * ratio).round() as usize),
            true if *ratio == 1.0 => Ok(ticks as usize),
            true => {
                let (elements, period) = (ticks as f64 * ratio, self.period);
                ensure!(
                    is_whole(elements) || ![Y::NAME, X::NAME].contains(&&*self.dim),
                    Shape,
                    "a crop of {ticks} along `{}` is {elements} of this array's pixels; make it a multiple of {period}, or regrid the array with `resize_like`",
                    self.dim
                );
                Ok(elements.round() as usize)
            }
        }
    }
}

impl Row<'_> {
    /// Cuts every array that has the dimensions to the same ground. `bounds` count the elements of
    /// the first, from the start of its view. Labels follow.
    ///
    /// # Errors
    /// As for [`move_along`](Self::move_along), or if `bounds` leave the view.
    pub fn crop(&mut self, bounds: impl Bounds<Axes: Dims>) -> Result {
        for (axis, span) in Slice::new(bounds)?.erase().iter() {
            let Some(ruler) = self.ruler(&axis.dim)? else { continue };
            let (len, start) =
                (ruler.len as i64, if span.start == i64::MIN { 0 } else { span.start });
            let stop = if span.stop == i64::MAX { len } else { span.stop };
            let is_inside = (0..=stop).contains(&start) && stop <= len && span.step == 1;
            ensure!(
                is_inside,
                OutOfBounds,
                "the crop {} is not a range within 0..{len}",
                axis.describe(span)
            );
            self.cut(&ruler, start as usize, axis, stop - start)?;
        }
        Ok(())
    }

    pub(super) fn ruler(&mut self, dim: &str) -> Result<Option<Ruler>> {
        let members = self.members(&[dim])?;
        let Some((_, first)) = members.first() else { return Ok(None) };
        let ratios = members
            .iter()
            .map(|(_, other)| Ruler::ratio(dim, first, other))
            .collect::<Result<Vec<_>>>()?;
        let period = (1..=LONGEST_PERIOD)
            .find(|&period| ratios.iter().all(|ratio| is_whole(period as f64 * ratio)));
        // A crop must lie inside the array that ends first.
        let reach = |((_, info), ratio): (&Member, &f64)| {
            Ok((info.length(dim)? as f64 / ratio).round() as usize)
        };
        let len = members
            .iter()
            .zip(&ratios)
            .map(reach)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .min()
            .unwrap_or(0);
        let members = members.into_iter().zip(ratios).collect();
        Ok(Some(Ruler { dim: dim.to_owned(), members, len, period: period.unwrap_or(1) }))
    }

    /// Pads the end of each array that is shorter than `ticks`, as a window's edge is padded.
    fn pad_to(&mut self, ruler: &Ruler, axis: &Axis, ticks: i64) -> Result {
        for (member, ((column, info), _)) in ruler.members.iter().enumerate() {
            let size = ruler
                .elements(member, axis, ticks)
                .map_err(|error| self.in_column(error, *column))?;
            let dim = info.dim(&ruler.dim)?;
            if size <= info.shape[dim] {
                continue;
            }
            self.change(*column, |cell| {
                let mut view = cell.resolve()?;
                let span = view.spans[dim];
                let stop = span.start.saturating_add((size as i64).saturating_mul(span.step));
                view.spans[dim] = Span { stop, padding: stop - span.real_stop(), ..span };
                cell.with_view(&view)
            })?;
        }
        Ok(())
    }

    /// `place` is a fraction of 2⁶⁴ of the way to the far end.
    pub(super) fn crop_at(&mut self, axis: &Axis, ticks: i64, place: u64, pads: bool) -> Result {
        let Some(ruler) = self.ruler(&axis.dim)? else { return Ok(()) };
        let size = ruler
            .elements(0, axis, ticks)
            .map_err(|error| self.in_column(error, ruler.members[0].0.0))?;
        let places = (ruler.len.saturating_sub(size) / ruler.period) as u128 + 1;
        let start = ((u128::from(place) * places) >> 64) as usize * ruler.period;
        self.note("crop start", start as f64);
        let known = self.shortfalls.len();
        self.cut(&ruler, start, axis, ticks)?;
        if pads {
            self.shortfalls.truncate(known);
            self.pad_to(&ruler, axis, ticks)?;
        }
        Ok(())
    }

    /// An array that is shorter than the crop stays whole.
    pub(super) fn cut(&mut self, ruler: &Ruler, start: usize, axis: &Axis, ticks: i64) -> Result {
        for (member, ((column, info), ratio)) in ruler.members.iter().enumerate() {
            let size = ruler
                .elements(member, axis, ticks)
                .map_err(|error| self.in_column(error, *column))?;
            let (dim, len) = (info.dim(&ruler.dim)?, info.length(&ruler.dim)?);
            if size > len {
                let error =
                    error!(Shape, "a crop of {size} does not fit {len} along `{}`", ruler.dim);
                self.shortfalls
                    .push(Shortfall { column: *column, error: self.in_column(error, *column) });
                continue;
            }
            let start = ((start as f64 * ratio).round() as usize).min(len - size);
            self.change(*column, |cell| {
                let mut view = cell.resolve()?;
                view.narrow(dim, start..start + size);
                cell.with_view(&view)
            })?;
        }
        Ok(())
    }
}
