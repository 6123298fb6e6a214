//! Points, boxes and affine maps in a plane.

use crate::error::{Result, ensure};

/// East and north, or a column and a row.
pub type Point = [f64; 2];

/// Each new coordinate is a row times the two old ones and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine(pub [[f64; 3]; 2]);

impl Affine {
    pub fn of_geotransform([x, a, b, y, c, d]: [f64; 6]) -> Self {
        Self([[a, b, x], [c, d, y]])
    }

    pub fn geotransform(self) -> [f64; 6] {
        let [[a, b, x], [c, d, y]] = self.0;
        [x, a, b, y, c, d]
    }

    pub fn shift([x, y]: Point) -> Self {
        Self([[1.0, 0.0, x], [0.0, 1.0, y]])
    }

    pub fn apply(self, [x, y]: Point) -> Point {
        self.0.map(|[a, b, c]| a * x + b * y + c)
    }

    pub fn then(self, next: Self) -> Self {
        let mix = |[p, q, r]: [f64; 3]| {
            let part = |at: usize| p * self.0[0][at] + q * self.0[1][at];
            [part(0), part(1), part(2) + r]
        };
        Self(next.0.map(mix))
    }

    pub fn inverse(self) -> Result<Self> {
        let [[a, b, x], [c, d, y]] = self.0;
        let area = a * d - b * c;
        let turn = Self([[d / area, -b / area, 0.0], [-c / area, a / area, 0.0]]);
        let inverse = Self::shift([-x, -y]).then(turn);
        ensure!(
            area.is_finite() && inverse.0.as_flattened().iter().all(|it| it.is_finite()),
            InvalidArgument,
            "the geotransform {:?} gives a pixel no area, or is not finite",
            self.geotransform()
        );
        Ok(inverse)
    }
}

/// A box, with its borders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    pub const NOTHING: Self = Self { low: [f64::MAX; 2], high: [f64::MIN; 2] };
    pub const EVERYTHING: Self = Self { low: [f64::MIN; 2], high: [f64::MAX; 2] };

    pub fn around(points: impl IntoIterator<Item = Point>) -> Self {
        points.into_iter().fold(Self::NOTHING, |all, at| all.with(Self { low: at, high: at }))
    }

    pub fn with(self, other: Self) -> Self {
        let low = [0, 1].map(|axis| self.low[axis].min(other.low[axis]));
        Self { low, high: [0, 1].map(|axis| self.high[axis].max(other.high[axis])) }
    }

    /// What it shares with `other`, which is reversed where they are apart.
    pub fn within(self, other: Self) -> Self {
        let low = [0, 1].map(|axis| self.low[axis].max(other.low[axis]));
        Self { low, high: [0, 1].map(|axis| self.high[axis].min(other.high[axis])) }
    }

    pub fn is_empty(self) -> bool {
        self.low[0] > self.high[0] || self.low[1] > self.high[1]
    }

    pub fn meets(self, other: Self) -> bool {
        !self.within(other).is_empty()
    }

    pub fn size(self) -> Point {
        [0, 1].map(|axis| self.high[axis] - self.low[axis])
    }

    pub fn grown(self, by: Point) -> Self {
        let low = [0, 1].map(|axis| self.low[axis] - by[axis]);
        Self { low, high: [0, 1].map(|axis| self.high[axis] + by[axis]) }
    }

    /// The point at these shares of its sides.
    pub fn at(self, shares: Point) -> Point {
        [0, 1].map(|axis| self.low[axis] + shares[axis] * self.size()[axis])
    }

    pub fn corners(self) -> [Point; 4] {
        let Self { low, high } = self;
        [low, [high[0], low[1]], high, [low[0], high[1]]]
    }

    /// Its border, with each side in so many pieces.
    pub fn outline(self, pieces: [usize; 2]) -> impl Iterator<Item = Point> {
        let corners = self.corners();
        (0..4).flat_map(move |side| {
            let (line, count) =
                (Self { low: corners[side], high: corners[(side + 1) % 4] }, pieces[side % 2]);
            (0..count).map(move |at| line.at([at as f64 / count as f64; 2]))
        })
    }
}

impl std::fmt::Display for Bounds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [[a, c], [b, d]] =
            [self.low, self.high].map(|at| at.map(|it| (it * 1e4).round() / 1e4));
        write!(f, "x={a}..{b}, y={c}..{d}")
    }
}
