//! Where rasters lie on the ground, and whether they are parts of one grid.

use super::manifest::Header;
use crate::dims::{Dimension, X, Y};
use crate::error::{Result, bail};
use crate::source::ArrayInfo;
use crate::source::meaning::attribute::CRS;

/// How far two grids may lie apart, in pixels.
const TOLERANCE: f64 = 0.01;

pub const APART: &str =
    "an archive is one grid, so keep them as rows of a dataset, which `discover` makes";

/// A geotransform.
#[derive(Clone, Copy)]
pub struct Ground(pub [f64; 6]);

/// Which of a geotransform's two steps a dimension takes.
#[derive(Clone, Copy)]
pub enum Step {
    Column = 1,
    Row = 2,
}

impl Header {
    pub fn ground_step(&self, dim: usize) -> Option<Step> {
        let steps = [(X::NAME, Step::Column), (Y::NAME, Step::Row)];
        steps.into_iter().find(|(name, _)| self.axis(name) == Some(dim)).map(|(_, step)| step)
    }
}

impl Ground {
    /// The grid that begins `start` pixels further on, and whose pixels are `size` times as long.
    pub fn moved(mut self, step: Step, start: f64, size: f64) -> Self {
        for coordinate in self.0.as_chunks_mut::<3>().0 {
            coordinate[0] += start * coordinate[step as usize];
            coordinate[step as usize] *= size;
        }
        self
    }

    /// The column and row here of a place in `other`.
    fn place(self, other: Self, [column, row]: [f64; 2]) -> [f64; 2] {
        let ([x0, a, b, y0, c, d], t) = (self.0, other.0);
        let (x, y) =
            (t[0] - x0 + column * t[1] + row * t[2], t[3] - y0 + column * t[4] + row * t[5]);
        [d * x - b * y, a * y - c * x].map(|it| it / (a * d - b * c))
    }

    /// The whole pixels from this grid's corner to that of `other`, which has `size` columns and
    /// rows. `None` unless it lies on this grid, and is moved along `step` alone.
    pub fn offset(self, other: Self, size: [usize; 2], step: Option<Step>) -> Option<i64> {
        // A grid of no area is no grid, but it is its own equal.
        if self.0 == other.0 {
            return Some(0);
        }
        let mut offset = [0.0; 2];
        if let Some(at) = step.map(|step| step as usize - 1) {
            offset[at] = self.place(other, [0.0; 2])[at].round();
        }
        let [columns, rows] = size.map(|len| len as f64);
        let fits = |corner: [f64; 2]| {
            let found = self.place(other, corner);
            (0..2).all(|at| (found[at] - offset[at] - corner[at]).abs() <= TOLERANCE)
        };
        let corners = [[0.0, 0.0], [columns, 0.0], [0.0, rows], [columns, rows]];
        let pixels = offset[0] + offset[1];
        (corners.into_iter().all(fits) && pixels.abs() < 1e15).then_some(pixels as i64)
    }
}

/// Its columns and rows.
pub fn size(info: &ArrayInfo) -> [usize; 2] {
    [X::NAME, Y::NAME].map(|dim| info.length(dim).unwrap_or(1))
}

/// Its reference system, in words that are equal for equal ones.
pub fn system(info: &ArrayInfo) -> Option<String> {
    let own = || info.attributes.get(CRS)?.as_str().map(|text| format!("{text:?}"));
    info.epsg.map(|code| format!("EPSG:{code}")).or_else(own)
}

pub fn check_system(systems: [&str; 2], names: impl FnOnce() -> [String; 2]) -> Result {
    if systems[0] == systems[1] {
        return Ok(());
    }
    let ([one, other], [ours, theirs]) = (names(), systems);
    bail!(
        Conflict,
        "{one} is in {ours} and {other} in {theirs}, and nothing is reprojected; {APART}"
    )
}
