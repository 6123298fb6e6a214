//! Points, lines and polygons with their reference system, as the value of a field.

mod builder;
mod expressions;
mod index;
mod joins;
mod stored;

pub use builder::Builder;
pub use expressions::{Footprint, ShapeExprs, register};
pub use index::Index;
pub use joins::{contains, inside, intersects};

use super::Crs;
use super::crs::Projection;
use super::ground::Ground;
use super::plane::{Affine, Bounds, Point};
use crate::error::{Result, ensure};
use crate::limits;
use crate::source::ArrayInfo;
use geo::{Area, CoordsIter, GeodesicArea, Geometry, LineString, MapCoords, Orient, Polygon};

/// A footprint has a corner after about so many pixels, so that it bends with a projection.
const PIXELS_IN_AN_EDGE: usize = 256;
const MOST_EDGES: usize = 32;

/// Points, lines or polygons, in a reference system or in a picture's pixels.
///
/// ```
/// use patchframe::geo::geometry::Rect;
/// use patchframe::geo::{Crs, Shape};
///
/// let hectare = Shape::new(Rect::new((500_000.0, 0.0), (500_100.0, 100.0)), &Crs::epsg(32632))?;
/// assert_eq!(hectare.area()?.round(), 10_008.0); // The map's scale is 0.9996 there.
/// assert_eq!(hectare.to_crs(&Crs::epsg(4326))?.crs(), &Crs::epsg(4326));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// It is not empty, and holds no `Line`, `Rect`, `Triangle` or collection in a collection.
    geometry: Geometry,
    crs: Crs,
}

/// One piece of a shape.
#[derive(Clone, Copy)]
pub enum Primitive<'a> {
    Point(Point),
    Line(&'a LineString),
    Polygon(&'a Polygon),
}

fn for_each_part<'a>(geometry: &'a Geometry, visit: &mut dyn FnMut(Primitive<'a>)) {
    match geometry {
        Geometry::Point(point) => visit(Primitive::Point(point.0.into())),
        Geometry::LineString(line) => visit(Primitive::Line(line)),
        Geometry::Polygon(polygon) => visit(Primitive::Polygon(polygon)),
        Geometry::MultiPoint(all) => {
            all.iter().map(|it| Primitive::Point(it.0.into())).for_each(visit)
        }
        Geometry::MultiLineString(all) => all.iter().map(Primitive::Line).for_each(visit),
        Geometry::MultiPolygon(all) => all.iter().map(Primitive::Polygon).for_each(visit),
        Geometry::GeometryCollection(all) => all.iter().for_each(|it| for_each_part(it, visit)),
        Geometry::Line(_) | Geometry::Rect(_) | Geometry::Triangle(_) => {}
    }
}

pub fn rings(polygon: &Polygon) -> impl Iterator<Item = &LineString> {
    std::iter::once(polygon.exterior()).chain(polygon.interiors())
}

fn flatten(geometry: Geometry, depth: usize, members: &mut Vec<Geometry>) -> Result {
    let most = limits::LIST_DEPTH;
    ensure!(depth <= most, Limit, "collections are nested more than {most} deep");
    match geometry {
        Geometry::GeometryCollection(all) => {
            return all.into_iter().try_for_each(|it| flatten(it, depth + 1, members));
        }
        Geometry::Line(line) => members.push(LineString::from(line).into()),
        Geometry::Rect(rect) => members.push(rect.to_polygon().into()),
        Geometry::Triangle(triangle) => members.push(triangle.to_polygon().into()),
        other => members.extend((other.coords_count() > 0).then_some(other)),
    }
    Ok(())
}

impl Shape {
    /// A [`geometry`](super::geometry) whose `x` is east or a column, and whose `y` is north or a row.
    ///
    /// # Errors
    /// If it is empty, a coordinate is not finite, a line or a ring has too few points, or longitude
    /// and latitude are out of range.
    pub fn new(geometry: impl Into<Geometry>, crs: &Crs) -> Result<Self> {
        let mut members = Vec::with_capacity(1);
        flatten(geometry.into(), 0, &mut members)?;
        ensure!(!members.is_empty(), InvalidArgument, "the shape has no points");
        let geometry = if members.len() == 1 {
            members.remove(0)
        } else {
            Geometry::GeometryCollection(members.into())
        };
        let is_finite = geometry.coords_iter().all(|at| at.x.is_finite() && at.y.is_finite());
        ensure!(is_finite, InvalidArgument, "a coordinate is not finite");
        let (shape, mut has_enough) = (Self { geometry, crs: crs.exact() }, [true; 2]);
        shape.for_each_part(|part| match part {
            Primitive::Point(_) => {}
            Primitive::Line(line) => has_enough[0] &= line.0.len() >= 2,
            Primitive::Polygon(polygon) => {
                has_enough[1] &= rings(polygon).all(|ring| ring.0.len() >= 4)
            }
        });
        ensure!(has_enough[0], InvalidArgument, "a line has fewer than two points");
        ensure!(has_enough[1], InvalidArgument, "a ring has fewer than three corners");
        let (bounds, degrees) =
            (shape.bounds(), Bounds { low: [-360.0, -90.0], high: [360.0, 90.0] });
        ensure!(
            degrees.grown([1e-6; 2]).within(bounds) == bounds
                || crs.is_pixels()
                || !crs.is_geographic(),
            OutOfBounds,
            "{bounds} is not longitude and latitude, as {} is; name the system that it is in",
            crs.name()
        );
        Ok(shape)
    }

    /// Its coordinates. The crate `geo` has many algorithms for them.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The system that they are in.
    pub fn crs(&self) -> &Crs {
        &self.crs
    }

    /// With each corner moved into another system. The edges between them stay straight.
    ///
    /// # Errors
    /// As for [`Crs::project`].
    pub fn to_crs(&self, crs: &Crs) -> Result<Self> {
        let projection = Projection::between(&self.crs, crs)?;
        let geometry =
            self.geometry.try_map_coords(|at| projection.required(at.into()).map(Into::into))?;
        Ok(Self { geometry, crs: crs.exact() })
    }

    /// In square metres on the ground, or in pixels.
    ///
    /// # Errors
    /// If it cannot be put in longitude and latitude.
    pub fn area(&self) -> Result<f64> {
        if self.crs.is_pixels() {
            return Ok(self.geometry.unsigned_area());
        }
        let mut area = 0.0;
        self.to_crs(&Crs::epsg(4326).approximate())?.for_each_part(|part| {
            if let Primitive::Polygon(polygon) = part {
                let ring = |ring: &LineString| {
                    Polygon::new(ring.clone(), Vec::new()).geodesic_area_signed().abs()
                };
                area +=
                    ring(polygon.exterior()) - polygon.interiors().iter().map(ring).sum::<f64>();
            }
        });
        Ok(area)
    }

    pub(super) fn footprint(raster: &ArrayInfo) -> Result<Self> {
        let ground = Ground::of(raster)?;
        let pieces = ground.size.map(|len| len.div_ceil(PIXELS_IN_AN_EDGE).clamp(1, MOST_EDGES));
        let outline = ground.pixels().outline(pieces).map(|at| ground.to_map.apply(at));
        let polygon =
            Polygon::new(outline.collect(), Vec::new()).orient(geo::orient::Direction::Default);
        Ok(Self { geometry: polygon.into(), crs: ground.crs()?.clone() })
    }

    /// In the pixels that `ground` counts.
    pub(super) fn on(&self, ground: &Ground) -> Result<Self> {
        Ok(self.to_crs(ground.crs()?)?.moved(ground.to_map.inverse()?, Crs::pixels()))
    }

    pub(super) fn moved(&self, by: Affine, crs: Crs) -> Self {
        Self { geometry: self.geometry.map_coords(|at| by.apply(at.into()).into()), crs }
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds::around(self.geometry.coords_iter().map(Into::into))
    }

    pub(super) fn for_each_part<'a>(&'a self, mut visit: impl FnMut(Primitive<'a>)) {
        for_each_part(&self.geometry, &mut visit);
    }
}
