//! Whether two arrays cover the same ground, which everything that treats them alike checks.

use super::ArrayInfo;
use crate::dims::{Axis, Dimension, X, Y};
use crate::error::Result;
use std::fmt;

/// How far two grids may lie apart, in elements.
const TOLERANCE: f64 = 0.01;
/// Arrays at two rates may end this many of the coarser elements apart.
const SPARE_ELEMENTS: f64 = 4.0;

/// Why two arrays are not on one grid, with the cure.
pub struct GridDifference {
    how: String,
    cure: &'static str,
    /// Whether their rates or geotransforms show that they cover the same ground.
    pub is_only_resolution: bool,
}

impl fmt::Display for GridDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.how, self.cure)
    }
}

impl ArrayInfo {
    /// How this array and `other` differ along `dims`, which both have.
    pub(crate) fn grid_difference(
        &self,
        other: &Self,
        dims: &[&str],
    ) -> Result<Option<GridDifference>> {
        let differ = |how, cure| Ok(Some(GridDifference { how, cure, is_only_resolution: false }));
        let apart = |how| {
            differ(
                how,
                "slice each to the ground that they share, and regrid one if they still differ",
            )
        };
        let elsewhere =
            |how| differ(how, "regrid one onto the other, with `regrid_like` of the feature `geo`");
        let is_plane = |dim: &str| [Y::NAME, X::NAME].contains(&dim);
        let grounds = self.geotransform.zip(other.geotransform);
        if dims.iter().any(|dim| is_plane(dim)) {
            if let Some((own, theirs)) = self.reference_system().zip(other.reference_system())
                && own != theirs
            {
                return elsewhere(format!("they are in {own} and {theirs}"));
            }
            if let Some((own, theirs)) = grounds.filter(|_| !self.has_corners_of(other)) {
                return elsewhere(format!("their geotransforms are {own:?} and {theirs:?}"));
            }
        }
        let mut difference = None;
        for &dim in dims {
            let (own, theirs) = (self.dim(dim)?, other.dim(dim)?);
            let (len, other_len) = (self.shape[own], other.shape[theirs]);
            let mut is_placed = is_plane(dim) && grounds.is_some();
            for (_, scale) in self.scales.iter().filter(|(at, _)| *at == own) {
                let axis = Axis { dim: dim.to_owned().into(), unit: scale.unit.clone() };
                let Ok(other_scale) = other.scale(&axis) else { continue };
                let slowest = scale.rate.to_f64().min(other_scale.rate.to_f64());
                let element = scale.unit.ticks.per_unit() as f64 / slowest;
                let starts = scale.position(0)?.abs_diff(other_scale.position(0)?);
                let ends =
                    scale.position(len as i64)?.abs_diff(other_scale.position(other_len as i64)?);
                // At another rate, a length is rounded to whole elements, or to the frames that fit.
                let is_rounded = len != other_len && scale.rate != other_scale.rate;
                // Along a curve, an element is no fixed number of ticks.
                let element = if scale.curve.is_straight() { element } else { 1e9 };
                if starts as f64 > element * TOLERANCE
                    || scale.curve != other_scale.curve
                    || ends as f64 > element * if is_rounded { SPARE_ELEMENTS } else { TOLERANCE }
                {
                    return apart(match len == other_len {
                        true => format!("their rates or origins differ along `{dim}`"),
                        false => format!("they have {len} and {other_len} elements along `{dim}`"),
                    });
                }
                is_placed = true;
            }
            if len != other_len {
                let how = format!("they have {len} and {other_len} elements along `{dim}`");
                if !is_placed {
                    return apart(how);
                }
                let cure = "regrid one onto the other, with `resize_like` for rasters or `resample` for sound";
                difference =
                    difference.or(Some(GridDifference { how, cure, is_only_resolution: true }));
            }
        }
        Ok(difference)
    }

    fn has_corners_of(&self, other: &Self) -> bool {
        let corner = |info: &Self, [right, down]: [f64; 2]| {
            let len = |dim| info.length(dim).map_or(0.0, |len| len as f64);
            let (t, x, y) =
                (info.geotransform.unwrap_or_default(), right * len(X::NAME), down * len(Y::NAME));
            (t[0] + x * t[1] + y * t[2], t[3] + x * t[4] + y * t[5])
        };
        let t = self.geotransform.unwrap_or_default();
        let pixel = t[1].hypot(t[4]).min(t[2].hypot(t[5]));
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].into_iter().all(|at| {
            let (a, b) = (corner(self, at), corner(other, at));
            (a.0 - b.0).hypot(a.1 - b.1) <= pixel * TOLERANCE
        })
    }
}
