//! How an array lies in the file that it was made from, so that labels can follow it.

use super::ArrayInfo;
use crate::dims::{Axis, Scale};
use crate::error::{Result, error};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

type Name = Cow<'static, str>;

/// One change of geometry. Positions count the edges of elements, so element 0 spans `0.0..1.0`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Motion {
    /// `(old - start) * more / fewer`, within `0..len`. A negative `more` reverses.
    Line { dim: Name, start: i64, more: i64, fewer: u64, len: usize },
    /// Each new position is a row of `matrix` times the two old ones and 1, within `0..len`.
    Plane { dims: [Name; 2], matrix: [[f64; 3]; 2], lens: [usize; 2] },
}

/// The motions from a file's own samples to an array's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// The file's.
    pub scales: Vec<(Name, Scale)>,
    pub motions: Vec<Motion>,
    /// Whether a step has done more than cut it.
    pub is_moved: bool,
}

/// What is left of a box: a range along each dimension, and a convex outline in one plane.
struct Remains<'a> {
    ranges: Vec<(&'a str, [f64; 2])>,
    outline: Option<([&'a str; 2], Vec<[f64; 2]>)>,
}

/// Stands for a bound that was left out, and stays finite through any motion.
const FAR: f64 = 1e15;
/// Less than this share of an element is rounding.
const SLACK: f64 = 1e-9;

impl<'a> Remains<'a> {
    fn range(&mut self, dim: &'a str) -> &mut [f64; 2] {
        let at = self.ranges.iter().position(|(own, _)| *own == dim).unwrap_or_else(|| {
            self.ranges.push((dim, [-FAR, FAR]));
            self.ranges.len() - 1
        });
        &mut self.ranges[at].1
    }

    fn follow(&mut self, motion: &'a Motion) -> Option<()> {
        match motion {
            Motion::Line { dim, start, more, fewer, len } => {
                let moved = |old: f64| (old - *start as f64) * *more as f64 / *fewer as f64;
                if let Some((dims, corners)) = &mut self.outline
                    && let Some(at) = dims.iter().position(|own| own == dim)
                {
                    corners.iter_mut().for_each(|corner| corner[at] = moved(corner[at]));
                    return cut_outline(corners, at, *len);
                }
                if self.ranges.iter().any(|(own, _)| own == dim) {
                    let [a, b] = self.range(dim).map(moved);
                    *self.range(dim) = cut_range([a.min(b), a.max(b)], *len)?;
                }
            }
            Motion::Plane { dims: [first, second], matrix, lens } => {
                let dims = [&**first, &**second];
                if !self.ranges.iter().any(|(own, _)| dims.contains(own)) {
                    return Some(());
                }
                if self.outline.as_ref().is_none_or(|(own, _)| *own != dims) {
                    self.flatten();
                    let [[a, b], [c, d]] = dims.map(|dim| *self.range(dim));
                    self.outline = Some((dims, vec![[a, c], [a, d], [b, d], [b, c]]));
                }
                let (_, corners) = self.outline.as_mut()?;
                for corner in corners.iter_mut() {
                    *corner = matrix.map(|[p, q, r]| p * corner[0] + q * corner[1] + r);
                }
                cut_outline(corners, 0, lens[0])?;
                cut_outline(corners, 1, lens[1])?;
            }
        }
        Some(())
    }

    fn flatten(&mut self) {
        let Some((dims, corners)) = self.outline.take() else { return };
        for (at, dim) in dims.into_iter().enumerate() {
            *self.range(dim) = span_of(&corners, at);
        }
    }
}

fn span_of(corners: &[[f64; 2]], at: usize) -> [f64; 2] {
    corners.iter().fold([f64::MAX, f64::MIN], |[low, high], it| [low.min(it[at]), high.max(it[at])])
}

/// A range that only touches the array is gone, and a point on its border stays.
fn cut_range([start, stop]: [f64; 2], len: usize) -> Option<[f64; 2]> {
    let (len, least) = (len as f64, if stop - start > SLACK { SLACK } else { -SLACK });
    (stop >= least && start <= len - least).then(|| [start.clamp(0.0, len), stop.clamp(0.0, len)])
}

/// Sutherland and Hodgman's clipping, by the two borders along one dimension.
fn cut_outline(corners: &mut Vec<[f64; 2]>, at: usize, len: usize) -> Option<()> {
    cut_range(span_of(corners, at), len)?;
    for (border, inward) in [(0.0, 1.0), (len as f64, -1.0)] {
        let depth = |corner: [f64; 2]| (corner[at] - border) * inward + 2.0 * SLACK;
        let mut kept = Vec::with_capacity(corners.len() + 1);
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            kept.extend((depth(from) >= 0.0).then_some(from));
            if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                let share = ((border - from[at]) / (to[at] - from[at])).clamp(0.0, 1.0);
                let mut crossing = [0, 1].map(|dim| from[dim] + share * (to[dim] - from[dim]));
                crossing[at] = border;
                kept.push(crossing);
            }
        }
        *corners = kept;
    }
    (!corners.is_empty()).then_some(())
}

impl ArrayInfo {
    /// Where a position lies among the samples of the file that this array was made from.
    pub(crate) fn file_samples(&self, axis: &Axis, ticks: i64) -> Result<f64> {
        if ticks == i64::MIN || ticks == i64::MAX {
            return Ok(FAR.copysign(ticks as f64));
        }
        if axis.unit.is_samples() {
            return Ok(ticks as f64);
        }
        let scale = match &self.placement {
            None => self.scale(axis)?,
            Some(placement) => {
                let mut scales = placement.scales.iter();
                let found = scales.find(|(dim, it)| *dim == axis.dim && it.unit == axis.unit);
                &found
                    .ok_or_else(|| error!(SchemaMismatch, "the array is not measured in `{axis}`"))?
                    .1
            }
        };
        let apart = (i128::from(ticks) - i128::from(scale.origin)) as f64;
        Ok(apart * scale.rate.to_f64() / scale.unit.ticks.per_unit() as f64)
    }

    /// The smallest box of this array that holds what it shows of a box in its file's samples, or
    /// `None` if it shows nothing of it. A point is a box of no size. Dimensions that this array
    /// lacks stay as they are.
    pub(crate) fn place_box(&self, sides: &[(&str, [f64; 2])]) -> Option<Vec<[f64; 2]>> {
        let mut remains = Remains { ranges: sides.to_vec(), outline: None };
        for motion in self.placement.iter().flat_map(|placement| &placement.motions) {
            remains.follow(motion)?;
        }
        remains.flatten();
        let side = |&(dim, _): &(_, _)| {
            let range = *remains.range(dim);
            self.axis(dim).map_or(Some(range), |axis| cut_range(range, self.shape[axis]))
        };
        sides.iter().map(side).collect()
    }
}
