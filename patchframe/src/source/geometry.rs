//! How an array's description changes when the array is cut, stretched, warped or rearranged.

use super::meaning::attribute;
use super::{AnyLazy, ArrayInfo, Discontinuity, Meaning, Motion, Placement, Resolved, Role};
use crate::array::{DType, Shape};
use crate::dims::{Channel, Dimension, Rate, Scale, Unit, X, Y};
use crate::error::{Result, ensure};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

impl AnyLazy {
    /// The header of the part in view, as if that were an array of its own: its shape, rates,
    /// start time and geotransform.
    ///
    /// # Errors
    /// As for [`shape`](Self::shape).
    pub fn view_info(&self) -> Result<ArrayInfo> {
        self.info_of(&self.resolve()?)
    }

    pub(crate) fn info_of(&self, view: &Resolved) -> Result<ArrayInfo> {
        let mut info = self.info()?.clone();
        if self.padding.role != Role::Unstated {
            info.meaning_mut().role = self.padding.role;
        }
        for (axis, (span, &len)) in view.spans.iter().zip(&view.shape).enumerate() {
            let step = if len > 1 { span.step as u64 } else { span.step.min(1 << 20) as u64 };
            if (span.start, step, len) != (0, 1, info.shape[axis]) {
                let dim = info.dims[axis].clone();
                let cut = Motion::Line { dim, start: span.start, more: 1, fewer: step, len };
                info.follow(cut).map_err(|error| self.item.with_context(error))?;
            }
        }
        Ok(info)
    }
}

impl ArrayInfo {
    /// The position of a dimension among its [`dims`](Self::dims).
    pub fn axis(&self, dim: &str) -> Option<usize> {
        self.dims.iter().position(|own| own == dim)
    }

    /// Its length along a dimension.
    ///
    /// # Errors
    /// If it has no such dimension.
    pub fn length(&self, dim: &str) -> Result<usize> {
        Ok(self.shape[self.dim(dim)?])
    }

    /// An array in the same place, of new values: nothing is said of what they mean.
    #[must_use]
    pub fn computed(&self, dtype: DType) -> Self {
        let mut info = Self { dtype, nodata: None, ..self.clone() };
        let Meaning { band_names, .. } = self.meaning().clone();
        info.meaning = Meaning { band_names, is_altered: true, ..Meaning::default() }.into();
        info
    }

    /// The same ground, in `len` elements along one dimension.
    ///
    /// # Errors
    /// If it has no such dimension, or is empty along it.
    pub fn resized(&self, dim: &str, len: usize) -> Result<Self> {
        let old = self.length(dim)?;
        ensure!(
            old > 0 && len > 0,
            Shape,
            "{old} elements along `{dim}` cannot be resized to {len}"
        );
        self.moved_along(dim, 0, (len as i64, old as u64), len)
    }

    /// `len` elements from `start` on, along one dimension. They may reach outside.
    ///
    /// # Errors
    /// If it has no such dimension.
    pub fn shifted(&self, dim: &str, start: i64, len: usize) -> Result<Self> {
        self.moved_along(dim, start, (1, 1), len)
    }

    /// The array of `shape` to which `matrix` moves this one, in the plane of two dimensions. Each
    /// new position is a row of the matrix times the two old ones and 1. Element 0 spans 0 to 1.
    ///
    /// # Errors
    /// If it lacks one of the dimensions, or the matrix has no inverse.
    pub fn warped(
        &self,
        dims: [&str; 2],
        matrix: [[f64; 3]; 2],
        shape: [usize; 2],
    ) -> Result<Self> {
        let name = |dim| Ok(self.dims[self.dim(dim)?].clone());
        let dims: [Result<_>; 2] = dims.map(name);
        let [first, second] = dims;
        self.moved(Motion::Plane { dims: [first?, second?], matrix, lens: shape })
    }

    pub(crate) fn moved_along(
        &self,
        dim: &str,
        start: i64,
        (more, fewer): (i64, u64),
        len: usize,
    ) -> Result<Self> {
        let dim = self.dims[self.dim(dim)?].clone();
        self.moved(Motion::Line { dim, start, more, fewer, len })
    }

    fn moved(&self, motion: Motion) -> Result<Self> {
        let mut info = self.clone();
        info.follow(motion)?.is_moved = true;
        Ok(info)
    }

    /// The same values along these dimensions, of these lengths. What it knows of a dimension
    /// stays with that name, if the length does.
    #[must_use]
    pub fn along<'a>(&self, dims: impl IntoIterator<Item = (&'a str, usize)>) -> Self {
        let name = |dim: &str| {
            self.axis(dim).map_or_else(|| dim.to_owned().into(), |at| self.dims[at].clone())
        };
        let (dims, shape): (Vec<Cow<_>>, Shape) =
            dims.into_iter().map(|(dim, len)| (name(dim), len)).unzip();
        let kept = |old: usize| {
            dims.iter()
                .position(|dim| *dim == self.dims[old])
                .filter(|&at| shape[at] == self.shape[old])
        };
        let keeps = |dim| self.axis(dim).and_then(kept).is_some();
        let flaws = |flaws: &[Discontinuity]| {
            let channel = |flaw: &Discontinuity| flaw.channel.filter(|_| keeps(Channel::NAME));
            let moved = |it: &Discontinuity| {
                Some(Discontinuity { dim: kept(it.dim)?, channel: channel(it), ..it.clone() })
            };
            flaws.iter().filter_map(moved).collect()
        };
        let mut info = Self {
            scales: self
                .scales
                .iter()
                .filter_map(|(at, it)| Some((kept(*at)?, it.clone())))
                .collect(),
            dates: Vec::new(),
            gaps: flaws(&self.gaps),
            overlaps: flaws(&self.overlaps),
            geotransform: self.geotransform.filter(|_| keeps(Y::NAME) && keeps(X::NAME)),
            chunks: None,
            named: true,
            ..self.clone()
        };
        if self.band_axis().is_some_and(|bands| kept(bands).is_none()) {
            let meaning = info.meaning_mut();
            (meaning.band_names, meaning.alpha_band) = (Vec::new(), None);
            meaning.levels.dedup();
            if meaning.levels.len() > 1 {
                meaning.levels.clear();
            }
        }
        (info.dims, info.shape) = (dims, shape);
        info
    }

    /// What a derived array keeps of a file's header.
    pub(crate) fn without_storage(mut self) -> Self {
        self.meaning();
        self.attributes
            .retain(|name, _| name == attribute::CRS || name == attribute::UNSUPPORTED_SCALE);
        Self { chunks: None, dates: Vec::new(), ..self }
    }

    /// A window that touches a gap of `before` is rounded at this array's rate, and must not fall into
    /// it. So a gap keeps only the elements that lie wholly inside it, if there are any.
    pub(crate) fn narrow_gaps(&mut self, axis: usize, before: &Self) {
        let Some((old, new)) = before.sample_rate().zip(self.sample_rate()) else { return };
        let more = u128::from(new.samples()) * u128::from(old.units());
        let fewer = u128::from(new.units()) * u128::from(old.samples());
        let borders = |old: usize| {
            let exact = more.saturating_mul(old as u128);
            [exact / fewer, exact.div_ceil(fewer)].map(|it| it as usize)
        };
        let narrowed = |gap: &Discontinuity| {
            let ([below, first], [end, above]) =
                (borders(gap.samples.start), borders(gap.samples.end));
            (before.dims[gap.dim] == self.dims[axis] && first < end)
                .then_some(((below, above), first..end))
        };
        let narrowed: HashMap<_, _> = before.gaps.iter().filter_map(narrowed).collect();
        for gap in self.gaps.iter_mut().filter(|gap| gap.dim == axis) {
            if let Some(samples) = narrowed.get(&(gap.samples.start, gap.samples.end)) {
                gap.samples = samples.clone();
            }
        }
    }

    /// Applies a motion, and gives the placement that it has joined.
    pub(crate) fn follow(&mut self, motion: Motion) -> Result<&mut Placement> {
        let file_scales =
            || self.scales.iter().map(|(at, it)| (self.dims[*at].clone(), it.clone()));
        let fresh =
            || Arc::new(Placement { scales: file_scales().collect(), ..Placement::default() });
        let placement = self.placement.clone().unwrap_or_else(fresh);
        match &motion {
            Motion::Line { dim, start, more, fewer, len } => {
                self.follow_line(self.dim(dim)?, *start, (*more, *fewer), *len)?;
            }
            Motion::Plane { dims, matrix, lens } => {
                let axes = [self.dim(&dims[0])?, self.dim(&dims[1])?];
                self.remap_ground([&dims[0], &dims[1]], invert(*matrix)?);
                self.scales.retain(|(at, _)| !axes.contains(at));
                self.gaps.retain(|gap| !axes.contains(&gap.dim));
                self.overlaps.retain(|overlap| !axes.contains(&overlap.dim));
                (self.shape[axes[0]], self.shape[axes[1]]) = (lens[0], lens[1]);
            }
        }
        self.chunks = None;
        let placement = Arc::make_mut(self.placement.insert(placement));
        placement.motions.push(motion);
        Ok(placement)
    }

    fn follow_line(
        &mut self,
        axis: usize,
        start: i64,
        (more, fewer): (i64, u64),
        len: usize,
    ) -> Result {
        self.dates.retain(|(at, _)| *at != axis || (start, more, fewer) == (0, 1, 1));
        // Only seconds, which count from an array's own first sample, can run backward.
        self.scales.retain(|(at, scale)| *at != axis || more > 0 || scale.unit == Unit::SECONDS);
        for (_, scale) in self.scales.iter_mut().filter(|(at, _)| *at == axis) {
            let origin =
                if scale.unit == Unit::SECONDS { scale.origin } else { scale.position(start)? };
            let ratio = Rate::new(more.unsigned_abs(), fewer)?;
            *scale = Scale { origin, rate: scale.rate.times(ratio)?, ..scale.clone() };
        }
        let (dim, size) = (self.dims[axis].clone(), fewer as f64 / more as f64);
        self.remap_ground([&dim, ""], [[size, 0.0, start as f64], [0.0, 1.0, 0.0]]);

        let old_len = std::mem::replace(&mut self.shape[axis], len);
        let old_index = |new: usize| {
            let old = start as f64 + (new as f64 + if more < 0 { 1.0 } else { 0.0 }) * size;
            Some(old as usize).filter(|&index| old >= 0.0 && index < old_len)
        };
        for flaws in [&mut self.gaps, &mut self.overlaps] {
            flaws.retain_mut(|flaw| {
                if flaw.dim == axis {
                    return move_flaw(flaw, start, (more, fewer), len);
                }
                let Some(old) = flaw.channel.filter(|_| dim == Channel::NAME) else { return true };
                flaw.channel = (0..len).find(|&new| old_index(new) == Some(old));
                flaw.channel.is_some()
            });
        }
        if self.band_axis() == Some(axis) && *self.meaning() != Meaning::default() {
            crate::array::byte_size(&[len], DType::C128)?;
            let bands: Vec<_> = (0..len).map(old_index).collect();
            self.meaning = self.meaning().of_bands(&bands).into();
        }
        Ok(())
    }

    /// Each old position along `dims` is a row of `back` times the two new ones and 1.
    fn remap_ground(&mut self, dims: [&str; 2], back: [[f64; 3]; 2]) {
        let slot = |dim| [X::NAME, Y::NAME].iter().position(|own| *own == dim).map(|at| at + 1);
        let slots = dims.map(slot);
        if slots.contains(&None) && !dims[1].is_empty() && slots != [None, None] {
            self.geotransform = None;
        }
        for ground in self.geotransform.iter_mut().flat_map(|it| it.as_chunks_mut::<3>().0) {
            let per = slots.map(|slot| slot.map_or(0.0, |slot| ground[slot]));
            ground[0] += per[0] * back[0][2] + per[1] * back[1][2];
            for (column, slot) in slots.into_iter().enumerate() {
                slot.into_iter().for_each(|slot| {
                    ground[slot] = per[0] * back[0][column] + per[1] * back[1][column]
                });
            }
        }
    }
}

/// Widens a gap to whole elements, and tells whether it is still inside.
fn move_flaw(flaw: &mut Discontinuity, start: i64, (more, fewer): (i64, u64), len: usize) -> bool {
    let moved = |old: usize| (old as i128 - i128::from(start)) * i128::from(more);
    let (a, b, fewer) = (moved(flaw.samples.start), moved(flaw.samples.end), i128::from(fewer));
    let [first, end] = [a.min(b).div_euclid(fewer), -(-a.max(b)).div_euclid(fewer)];
    let end = if a == b { first } else { end };
    flaw.samples = first.clamp(0, len as i128) as usize..end.clamp(0, len as i128) as usize;
    first < len as i128 && end > 0
}

/// The motion that undoes one.
pub fn invert([[a, b, p], [c, d, q]]: [[f64; 3]; 2]) -> Result<[[f64; 3]; 2]> {
    let area = a * d - b * c;
    let inverse =
        [[d, -b, b * q - d * p], [-c, a, c * p - a * q]].map(|row| row.map(|it| it / area));
    let is_usable = inverse.as_flattened().iter().all(|it| it.is_finite()) && area.is_finite();
    ensure!(is_usable, InvalidArgument, "the matrix flattens the plane, or is not finite");
    Ok(inverse)
}
