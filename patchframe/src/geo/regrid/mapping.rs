//! Where each new pixel lies among the old ones.

use super::Resampling;
use super::resampling::SLACK;
use crate::error::Result;
use crate::geo::crs::Projection;
use crate::geo::ground::Ground;
use crate::geo::plane::{Affine, Bounds, Point};
use std::ops::Range;
use std::rc::Rc;

/// Between two systems, places are projected at the corners of cells of so many pixels a side, and
/// interpolated inside. The cells count from the array's corner, so that all windows agree.
const CELL: usize = 16;
/// A cell in which that is further off than this share of an old pixel has each pixel projected.
const TOLERANCE: f64 = 0.005;
/// The share of a pixel over which a slope is then measured.
const NUDGE: f64 = 1e-3;

/// The columns and the rows.
pub type Window = [Range<usize>; 2];

/// A new pixel's centre among the old ones, and how many of those it spans along each of their axes.
#[derive(Clone, Copy)]
pub struct Place {
    pub centre: Point,
    pub widths: Point,
}

pub struct Mapping {
    route: Route,
    /// The old columns and rows.
    pub size: [usize; 2],
}

enum Route {
    Straight(Affine),
    Bent {
        to_map: Affine,
        projection: Option<Rc<Projection>>,
        /// For a source in degrees, the longitude from which its 360 count.
        west: Option<f64>,
        to_pixels: Affine,
    },
}

/// Places are `origin + x * across + y * down + x * y * twist`, in pixels from the cell's `corner`.
struct Cell {
    corner: Point,
    terms: [[f64; 4]; 2],
    widths: Point,
}

impl Cell {
    fn place(&self, [x, y]: Point) -> Place {
        let [x, y] = [x - self.corner[0], y - self.corner[1]];
        let centre = self
            .terms
            .map(|[origin, across, down, twist]| origin + x * across + y * down + x * y * twist);
        Place { centre, widths: self.widths }
    }
}

fn centre_of(pixel: [usize; 2]) -> Point {
    pixel.map(|at| at as f64 + 0.5)
}

fn pixels_of([columns, rows]: &Window) -> impl Iterator<Item = [usize; 2]> {
    rows.clone().flat_map(move |row| columns.clone().map(move |column| [column, row]))
}

impl Mapping {
    pub fn new(source: &Ground, result: &Ground) -> Result<Self> {
        let (to_map, to_pixels) = (result.to_map, source.to_map.inverse()?);
        // Two rasters that name no system are taken to share one.
        let projection = match (&source.crs, &result.crs) {
            (None, None) => None,
            _ => Some(Projection::between(result.crs()?, source.crs()?)?)
                .filter(|it| !it.is_identity()),
        };
        let (own, theirs) = (source.bounds(), result.bounds());
        let meets_a_turn_later = |turn: f64| {
            theirs.low[0] + turn < own.high[0] - SLACK && theirs.high[0] + turn > own.low[0] + SLACK
        };
        let may_wrap = projection.is_some() || [-360.0, 360.0].into_iter().any(meets_a_turn_later);
        let wraps = may_wrap && source.crs.as_ref().is_some_and(|crs| crs.is_geographic());
        let route = match (projection, wraps.then(|| own.at([0.5; 2])[0] - 180.0)) {
            (None, None) => Route::Straight(to_map.then(to_pixels)),
            (projection, west) => Route::Bent { to_map, projection, west, to_pixels },
        };
        Ok(Self { route, size: source.size })
    }

    /// For each axis, the old pixels in a new one and where the first begins, if neither axis turns.
    pub fn upright(&self) -> Option<[[f64; 2]; 2]> {
        let Route::Straight(Affine([[a, b, x], [c, d, y]])) = self.route else { return None };
        (b == 0.0 && c == 0.0).then_some([[a, x], [d, y]])
    }

    pub fn is_identity(&self) -> bool {
        let stays = |([step, start], len): ([f64; 2], usize)| {
            start.abs() + (step - 1.0).abs() * (len as f64) < 10.0 * SLACK
        };
        self.upright().is_some_and(|axes| axes.into_iter().zip(self.size).all(stays))
    }

    fn point(&self, at: Point) -> Result<Option<Point>> {
        Ok(match &self.route {
            Route::Straight(affine) => Some(affine.apply(at)),
            Route::Bent { to_map, projection, west, to_pixels } => {
                let at = to_map.apply(at);
                let at = projection.as_ref().map_or(Ok(Some(at)), |it| it.point(at))?;
                at.map(|[x, y]| {
                    to_pixels.apply([west.map_or(x, |west| west + (x - west).rem_euclid(360.0)), y])
                })
            }
        })
    }

    fn exact(&self, [x, y]: Point) -> Result<Option<Place>> {
        let Some(centre) = self.point([x, y])? else { return Ok(None) };
        let slopes = |sign: f64| {
            let [right, below] =
                [self.point([x + sign * NUDGE, y])?, self.point([x, y + sign * NUDGE])?];
            let slope = |(right, below): (Point, Point)| {
                [0, 1].map(|it| (right[it] - centre[it]).hypot(below[it] - centre[it]) / NUDGE)
            };
            Ok::<_, crate::Error>(right.zip(below).map(slope))
        };
        // A step over a seam or off the map is no slope.
        let is_slope =
            |widths: &Point| (0..2).all(|axis| widths[axis] * NUDGE < self.size[axis] as f64 / 4.0);
        let widths = match slopes(1.0)?.filter(is_slope) {
            None => slopes(-1.0)?.filter(is_slope),
            ahead => ahead,
        };
        Ok(Some(Place { centre, widths: widths.unwrap_or([1.0; 2]) }))
    }

    fn cell(&self, corner: Point) -> Result<Option<Cell>> {
        let side = CELL as f64;
        let point = |[x, y]: Point| self.point([corner[0] + x * side, corner[1] + y * side]);
        let corners =
            [point([0.0, 0.0])?, point([1.0, 0.0])?, point([0.0, 1.0])?, point([1.0, 1.0])?];
        let [Some(a), Some(b), Some(c), Some(d)] = corners else { return Ok(None) };
        let terms = [0, 1].map(|it| {
            [
                a[it],
                (b[it] - a[it]) / side,
                (c[it] - a[it]) / side,
                (d[it] - c[it] - b[it] + a[it]) / (side * side),
            ]
        });
        let widths = terms.map(|[_, across, down, twist]| {
            (across + twist * side / 2.0).hypot(down + twist * side / 2.0)
        });
        let cell = Cell { corner, terms, widths };
        // The middle alone would not do: there the errors of a conformal map cancel.
        for share @ [x, y] in [[0.5, 0.0], [0.0, 0.5], [0.5, 0.5]] {
            let guess = cell.place([corner[0] + x * side, corner[1] + y * side]).centre;
            if point(share)?.is_none_or(|at| (at[0] - guess[0]).hypot(at[1] - guess[1]) > TOLERANCE)
            {
                return Ok(None);
            }
        }
        Ok(Some(cell))
    }

    /// Calls `visit` with parts that make up the window, each with its cell unless it bends too much.
    fn for_each_cell(
        &self,
        window: &Window,
        mut visit: impl FnMut(Window, Option<Cell>) -> Result,
    ) -> Result {
        if let Route::Straight(Affine(rows)) = self.route {
            let (terms, widths) =
                (rows.map(|[a, b, c]| [c, a, b, 0.0]), rows.map(|[a, b, _]| a.hypot(b)));
            return visit(window.clone(), Some(Cell { corner: [0.0; 2], terms, widths }));
        }
        pixels_of(&window.clone().map(|it| it.start / CELL..it.end.div_ceil(CELL))).try_for_each(
            |cell| {
                let part = [0, 1].map(|it| {
                    window[it].start.max(cell[it] * CELL)..window[it].end.min((cell[it] + 1) * CELL)
                });
                visit(part, self.cell(cell.map(|it| (it * CELL) as f64))?)
            },
        )
    }

    /// Calls `visit` with each pixel of the window that has a place.
    pub fn for_each_place(
        &self,
        window: &Window,
        mut visit: impl FnMut([usize; 2], Place),
    ) -> Result {
        self.for_each_cell(window, |part, cell| {
            for pixel in pixels_of(&part) {
                match &cell {
                    Some(cell) => visit(pixel, cell.place(centre_of(pixel))),
                    None => {
                        self.exact(centre_of(pixel))?.into_iter().for_each(|it| visit(pixel, it))
                    }
                }
            }
            Ok(())
        })
    }

    /// The old pixels that a window is made from.
    pub fn spans(&self, window: &Window, how: Resampling) -> Result<Window> {
        let mut all: Option<Window> = None;
        let mut add = |centres: Bounds, widths: Point| {
            // Rounding may put a centre just outside the corners of its cell.
            let centres = centres.grown([SLACK / 4.0; 2]);
            let own = [0, 1]
                .map(|it| how.span([centres.low[it], centres.high[it]], widths[it], self.size[it]));
            if !own.iter().any(Range::is_empty) {
                let old = all.take().unwrap_or_else(|| own.clone());
                all = Some(
                    [0, 1].map(|it| old[it].start.min(own[it].start)..old[it].end.max(own[it].end)),
                );
            }
        };
        self.for_each_cell(window, |part, cell| {
            let Some(cell) = cell else {
                for pixel in pixels_of(&part) {
                    self.exact(centre_of(pixel))?
                        .into_iter()
                        .for_each(|it| add(Bounds::around([it.centre]), it.widths));
                }
                return Ok(());
            };
            let ends = Bounds {
                low: centre_of(part.clone().map(|it| it.start)),
                high: centre_of(part.map(|it| it.end - 1)),
            };
            add(Bounds::around(ends.corners().map(|at| cell.place(at).centre)), cell.widths);
            Ok(())
        })?;
        Ok(all.unwrap_or_default())
    }

    /// The fewest old pixels that a new one spans, among some across the array.
    pub fn finest(&self, pixels: Bounds) -> Result<f64> {
        let mut widths = Vec::new();
        for at in pixels_of(&[0..3, 0..3]) {
            widths.extend(
                self.exact(pixels.at(at.map(|it| it as f64 / 2.0)))?
                    .iter()
                    .flat_map(|it| it.widths),
            );
        }
        Ok(widths.into_iter().reduce(f64::min).unwrap_or(1.0))
    }

    pub fn meets(&self, source: &Ground, result: &Ground) -> Result<bool> {
        let overlap = |a: Bounds, b: Bounds| a.within(b).size().iter().all(|side| *side > 0.0);
        let (to_map, projection, west) = match &self.route {
            Route::Straight(affine) => {
                let own = Bounds::around(result.pixels().corners().map(|at| affine.apply(at)));
                return Ok(overlap(own.grown([-SLACK; 2]), source.pixels()));
            }
            Route::Bent { to_map, projection, west, .. } => (*to_map, projection, west),
        };
        let own = projection
            .as_ref()
            .map_or(Ok(result.bounds()), |it| it.reach(result.pixels(), to_map))?;
        let turns = if west.is_some() { &[-360.0, 0.0, 360.0][..] } else { &[0.0] };
        let turned = |turn: &f64| Bounds {
            low: [own.low[0] + turn, own.low[1]],
            high: [own.high[0] + turn, own.high[1]],
        };
        Ok(turns.iter().any(|turn| overlap(turned(turn), source.bounds())))
    }
}
