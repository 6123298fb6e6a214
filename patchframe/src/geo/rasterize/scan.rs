//! Finds the pixels of a window that a polygon or a line marks, as GDAL does.

use crate::geo::plane::Point;
use std::ops::Range;

/// A line's ends are taken to be no further off, so that its arithmetic cannot overflow.
const FAR: f64 = 1e15;

/// The positions that a window shows along one axis.
#[derive(Clone, Copy)]
struct Axis {
    start: f64,
    step: f64,
    len: usize,
}

impl Axis {
    /// How many of them lie before `position`.
    fn before(self, position: f64) -> usize {
        (((position - self.start) / self.step).ceil() as usize).min(self.len)
    }

    fn at(self, index: usize) -> f64 {
        self.start + index as f64 * self.step
    }
}

pub struct Canvas {
    /// Columns, and rows.
    axes: [Axis; 2],
    /// For each place where an edge crosses a row, that row and the columns before it.
    crossings: Vec<(usize, usize)>,
}

impl Canvas {
    /// `lens` positions are spread evenly over each of `bounds`.
    pub fn new(bounds: [Range<usize>; 2], lens: [usize; 2]) -> Self {
        let axis = |at: usize| {
            let step = ((bounds[at].len() - 1) / (lens[at] - 1).max(1)).max(1);
            Axis { start: bounds[at].start as f64, step: step as f64, len: lens[at] }
        };
        Self { axes: [axis(0), axis(1)], crossings: Vec::new() }
    }

    /// Marks the elements whose centres lie inside an odd number of these closed rings.
    pub fn polygon(&mut self, rings: &[Vec<Point>], mark: &mut dyn FnMut(Range<usize>)) {
        let [columns, rows] = self.axes;
        self.crossings.clear();
        for &[a, b] in rings.iter().flat_map(|ring| ring.array_windows()) {
            let (top, bottom) = if a[1] < b[1] { (a, b) } else { (b, a) };
            for row in rows.before(top[1] - 0.5)..rows.before(bottom[1] - 0.5) {
                let x = top[0]
                    + (rows.at(row) + 0.5 - top[1]) * (bottom[0] - top[0]) / (bottom[1] - top[1]);
                self.crossings.push((row, columns.before((x + 0.5).floor())));
            }
        }
        self.crossings.sort_unstable();
        for &[(row, left), (_, right)] in self.crossings.as_chunks().0 {
            mark(row * columns.len + left..row * columns.len + right.max(left));
        }
    }

    /// Marks Bresenham's line between the pixels that hold two points.
    pub fn line(&self, from: Point, to: Point, mark: &mut dyn FnMut(Range<usize>)) {
        // GDAL walks a line from its end, which decides ties.
        let [from, to] = [to, from].map(|at| at.map(|it| it.clamp(-FAR, FAR).floor()));
        let lens = [0, 1].map(|axis| (to[axis] - from[axis]).abs() as i128);
        let (long, short) = if lens[0] >= lens[1] { (0, 1) } else { (1, 0) };
        let (along, across) = (self.axes[long], self.axes[short]);
        for index in
            along.before(from[long].min(to[long]))..along.before(from[long].max(to[long]) + 1.0)
        {
            let gone = (along.at(index) - from[long]).abs() as i128;
            let aside = (2 * gone * lens[short] + lens[long] - 1).max(0) / (2 * lens[long]).max(1);
            let position = from[short] + (aside as f64).copysign(to[short] - from[short]);
            let other = across.before(position);
            if other < across.len && across.at(other) == position {
                let [column, row] = if long == 0 { [index, other] } else { [other, index] };
                let at = row * self.axes[0].len + column;
                mark(at..at + 1);
            }
        }
    }
}
