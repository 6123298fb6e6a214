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

impl Motion {
    pub fn moves(&self, along: &str) -> bool {
        match self {
            Self::Line { dim, .. } => dim == along,
            Self::Plane { dims, .. } => dims.iter().any(|dim| dim == along),
        }
    }
}

/// What an array shows of a box.
pub struct Seen {
    /// The smallest box that holds it.
    pub sides: Vec<[f64; 2]>,
    /// Of the box's volume.
    pub share: f64,
}

/// What is left of a box: a range along each dimension, and a convex outline in one plane.
struct Remains<'a> {
    ranges: Vec<(&'a str, [f64; 2])>,
    outline: Option<([&'a str; 2], Vec<[f64; 2]>)>,
    share: f64,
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
                    return cut_outline(corners, at, *len).map(|share| self.share *= share);
                }
                if self.ranges.iter().any(|(own, _)| own == dim) {
                    let [a, b] = self.range(dim).map(moved);
                    self.cut(dim, [a.min(b), a.max(b)], *len)?;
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
                self.share *= cut_outline(corners, 0, lens[0])? * cut_outline(corners, 1, lens[1])?;
            }
        }
        Some(())
    }

    fn cut(&mut self, dim: &'a str, range: [f64; 2], len: usize) -> Option<()> {
        let left = cut_range(range, len)?;
        self.share *= share_of(left[1] - left[0], range[1] - range[0]);
        *self.range(dim) = left;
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

/// What has no size is all there, or gone.
fn share_of(part: f64, whole: f64) -> f64 {
    if whole > SLACK { (part / whole).min(1.0) } else { 1.0 }
}

fn area(corners: &[[f64; 2]]) -> f64 {
    let from_first = |corner: &[f64; 2]| [0, 1].map(|at| corner[at] - corners[0][at]);
    let triangle = |pair: &[[f64; 2]]| {
        let ([a, b], [c, d]) = (from_first(&pair[0]), from_first(&pair[1]));
        (a * d - b * c) / 2.0
    };
    corners.windows(2).map(triangle).sum::<f64>().abs()
}

/// A range that only touches the array is gone, and a point on its border stays.
fn cut_range([start, stop]: [f64; 2], len: usize) -> Option<[f64; 2]> {
    let (len, least) = (len as f64, if stop - start > SLACK { SLACK } else { -SLACK });
    (stop >= least && start <= len - least).then(|| [start.clamp(0.0, len), stop.clamp(0.0, len)])
}

/// Sutherland and Hodgman's clipping, by the two borders along one dimension. Gives the share of
/// the area that is left.
fn cut_outline(corners: &mut Vec<[f64; 2]>, at: usize, len: usize) -> Option<f64> {
    cut_range(span_of(corners, at), len)?;
    let whole = area(corners);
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
    (!corners.is_empty()).then(|| share_of(area(corners), whole))
}

impl ArrayInfo {
    /// How a unit maps to the samples of the file that this array was made from.
    pub(crate) fn file_scale(&self, axis: &Axis) -> Result<&Scale> {
        let Some(placement) = &self.placement else { return self.scale(axis) };
        let found =
            placement.scales.iter().find(|(dim, it)| *dim == axis.dim && it.unit == axis.unit);
        Ok(&found.ok_or_else(|| error!(SchemaMismatch, "the array is not measured in `{axis}`"))?.1)
    }

    /// Where a position lies among the samples of the file that this array was made from.
    pub(crate) fn file_samples(&self, axis: &Axis, ticks: i64) -> Result<f64> {
        if ticks == i64::MIN || ticks == i64::MAX {
            return Ok(FAR.copysign(ticks as f64));
        }
        if axis.unit.is_samples() {
            return Ok(ticks as f64);
        }
        let scale = self.file_scale(axis)?;
        let apart = (scale.straightened(ticks) - scale.straightened(scale.origin)) as f64;
        Ok(apart * scale.rate.to_f64() / scale.unit.ticks.per_unit() as f64)
    }

    /// What this array shows of a box in its file's samples, or `None` if nothing. A point is a box
    /// of no size. Dimensions that this array lacks stay as they are.
    pub(crate) fn place_box(&self, sides: &[(&str, [f64; 2])]) -> Option<Seen> {
        let mut remains = Remains { ranges: sides.to_vec(), outline: None, share: 1.0 };
        for motion in self.placement.iter().flat_map(|placement| &placement.motions) {
            remains.follow(motion)?;
        }
        remains.flatten();
        for &(dim, _) in sides {
            if let Some(axis) = self.axis(dim) {
                let range = *remains.range(dim);
                remains.cut(dim, range, self.shape[axis])?;
            }
        }
        let sides = sides.iter().map(|&(dim, _)| *remains.range(dim)).collect();
        Some(Seen { sides, share: remains.share })
    }
}
