//! Shapes in expressions, and the way between a map and a raster's pixels.

use super::Shape;
use crate::error::{Result, ensure, error};
use crate::expr::{Selection, lit};
use crate::geo::Crs;
use crate::geo::ground::Ground;
use crate::geo::plane::Affine;
use crate::schema::Unread;
use crate::transform::{Has, LazyArray};
use crate::{Expr, Function, Registry, Slice, X, Y};
use geo::Centroid;
use std::ops::Range;

/// A border this share of a pixel past another lies on it.
const SLACK: f64 = 1e-6;

fn crs_of(text: &str, is_approximate: bool) -> Crs {
    if is_approximate { Crs::named(text).approximate() } else { Crs::named(text) }
}

/// The map from the pixels of a raster's file.
fn file_ground(raster: &Unread) -> Result<Ground> {
    let info = raster.0.info()?;
    let ground = Ground::of(info)?;
    Ok(Ground { to_map: Affine(info.motion_from_file()).then(ground.to_map), ..ground })
}

const POINT: Function<(f64, f64, String), Shape> =
    Function::fallible("patchframe.point", |(x, y, crs): (f64, f64, String)| {
        Shape::new(geo::Point::new(x, y), &Crs::named(&crs))
    });
const FOOTPRINT: Function<Unread, Shape> =
    Function::fallible("patchframe.footprint", |raster: Unread| {
        Shape::footprint(&raster.0.view_info()?)
    });
const TO_CRS: Function<(Shape, String, bool), Shape> =
    Function::fallible("patchframe.to_crs", |(shape, crs, flag): (Shape, String, bool)| {
        shape.to_crs(&crs_of(&crs, flag))
    });
const AREA: Function<Shape, f64> =
    Function::fallible("patchframe.area", |shape: Shape| shape.area());
const CENTRE: Function<(Shape, u8), f64> =
    Function::fallible("patchframe.centre", |(shape, axis): (Shape, u8)| {
        let centre =
            shape.geometry.centroid().ok_or_else(|| error!(Null, "the shape has no centre"))?;
        Ok(if axis == 0 { centre.x() } else { centre.y() })
    });
const SIDE: Function<(Shape, u8), f64> =
    Function::new("patchframe.side", |(shape, side): (Shape, u8)| {
        let bounds = shape.bounds();
        [bounds.low, bounds.high].as_flattened()[usize::from(side % 4)]
    });
const TO_PIXELS: Function<(Shape, Unread), Shape> =
    Function::fallible("patchframe.to_pixels", |(shape, raster): (Shape, Unread)| {
        if shape.crs.is_pixels() { Ok(shape) } else { shape.on(&file_ground(&raster)?) }
    });
const TO_MAP: Function<(Shape, Unread), Shape> =
    Function::fallible("patchframe.to_map", |(shape, raster): (Shape, Unread)| {
        ensure!(
            shape.crs.is_pixels(),
            SchemaMismatch,
            "the shape is on a map already; `to_crs` moves it to another"
        );
        let ground = file_ground(&raster)?;
        Ok(shape.moved(ground.to_map, ground.crs()?.clone()))
    });
const WINDOW: Function<(Shape, Unread), Slice<(Y, X)>> =
    Function::fallible("patchframe.window_on", |(shape, raster): (Shape, Unread)| {
        let bounds = shape.on(&Ground::for_shapes_in(&shape.crs, raster.0.info()?)?)?.bounds();
        let [left, top] = bounds.low.map(|it| (it + SLACK).floor() as i64);
        let [right, bottom] = bounds.high.map(|it| (it - SLACK).ceil() as i64);
        Slice::new((
            Y(top)..Y(bottom.max(top.saturating_add(1))),
            X(left)..X(right.max(left.saturating_add(1))),
        ))
    });

pub fn register(registry: Registry) -> Registry {
    let registry = registry
        .function(POINT)
        .function(FOOTPRINT)
        .function(TO_CRS)
        .function(AREA)
        .function(CENTRE);
    registry.function(SIDE).function(TO_PIXELS).function(TO_MAP).function(WINDOW)
}

impl Crs {
    /// A point of this system in each row: `Crs::epsg(4326).point(c.longitude, c.latitude)`.
    pub fn point(&self, x: Expr<f64>, y: Expr<f64>) -> Expr<Shape> {
        (x, y, lit::<String, _>(self.to_string())).call(POINT)
    }
}

/// The ground that a raster covers.
pub trait Footprint<A> {
    /// The outline of the part in view, in the raster's own system. Only its header is read.
    fn footprint(self) -> Expr<Shape>
    where
        A: Has<(Y, X)>;
}

impl<A: LazyArray> Footprint<A> for Expr<A> {
    fn footprint(self) -> Expr<Shape> {
        self.unread().call(FOOTPRINT)
    }
}

/// What an expression can do with a [`Shape`]. Of a raster, only the header is read.
///
/// ```
/// use patchframe::formats::Raster;
/// use patchframe::geo::Crs;
/// use patchframe::ndarray::Array3;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Plot { east: f64, north: f64, image: Raster<u8> }
///
/// let (utm, image) = (Crs::epsg(32632), Raster::from_array(Array3::zeros((3, 9, 9))));
/// let image = image.with_geotransform([1000.0, 10.0, 0.0, 2000.0, 0.0, -10.0])?.with_crs(&utm)?;
/// let plots = Dataset::from_rows([Plot { east: 1025.0, north: 1990.0, image }])?;
/// let (rows, columns) = plots.column(|c| {
///     let pixel = utm.point(c.east, c.north).to_pixels(c.image);
///     (pixel.y(), pixel.x())
/// })?;
/// assert_eq!((rows[0], columns[0]), (1.0, 2.5));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait ShapeExprs {
    /// See [`Shape::to_crs`].
    fn to_crs(self, crs: &Crs) -> Expr<Shape>;
    /// See [`Shape::area`].
    fn area(self) -> Expr<f64>;
    /// The easting, longitude or column of its centroid.
    fn x(self) -> Expr<f64>;
    /// The northing, latitude or row of its centroid.
    fn y(self) -> Expr<f64>;
    /// Its least and greatest `y`, and then `x`. In pixels, [`boxes`](Expr::boxes) takes that.
    fn bounds(self) -> (Range<Expr<f64>>, Range<Expr<f64>>);
    /// In the pixels of the raster's file, which labels count.
    fn to_pixels<A: LazyArray + Has<(Y, X)>>(self, raster: Expr<A>) -> Expr<Shape>;
    /// The reverse of [`to_pixels`](Self::to_pixels), in the raster's own system.
    fn to_map<A: LazyArray + Has<(Y, X)>>(self, raster: Expr<A>) -> Expr<Shape>;
    /// The smallest window of the raster that holds it, to slice by. It may leave the raster.
    fn window_on<A: LazyArray + Has<(Y, X)>>(self, raster: Expr<A>) -> Expr<Slice<(Y, X)>>;
}

impl ShapeExprs for Expr<Shape> {
    fn to_crs(self, crs: &Crs) -> Expr<Shape> {
        (self, lit::<String, _>(crs.to_string()), lit::<bool, _>(*crs != crs.exact())).call(TO_CRS)
    }

    fn area(self) -> Expr<f64> {
        self.call(AREA)
    }

    fn x(self) -> Expr<f64> {
        (self, lit::<u8, _>(0)).call(CENTRE)
    }

    fn y(self) -> Expr<f64> {
        (self, lit::<u8, _>(1)).call(CENTRE)
    }

    fn bounds(self) -> (Range<Expr<f64>>, Range<Expr<f64>>) {
        let [left, top, right, bottom] =
            [0, 1, 2, 3].map(|side: u8| (self, lit::<u8, _>(side)).call(SIDE));
        (top..bottom, left..right)
    }

    fn to_pixels<A: LazyArray + Has<(Y, X)>>(self, raster: Expr<A>) -> Expr<Shape> {
        (self, raster.unread()).call(TO_PIXELS)
    }

    fn to_map<A: LazyArray + Has<(Y, X)>>(self, raster: Expr<A>) -> Expr<Shape> {
        (self, raster.unread()).call(TO_MAP)
    }

    fn window_on<A: LazyArray + Has<(Y, X)>>(self, raster: Expr<A>) -> Expr<Slice<(Y, X)>> {
        (self, raster.unread()).call(WINDOW)
    }
}
