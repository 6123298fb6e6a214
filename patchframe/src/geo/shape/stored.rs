//! A shape in a column: its WKB, and then the text of its system.

use super::{Builder, Shape, rings};
use crate::error::{Result, error};
use crate::geo::Crs;
use crate::schema::{Bytes, CustomValue};
use geo::{Coord, Geometry, LineString, Polygon};

struct Wkb(Vec<u8>);

impl Wkb {
    fn count(&mut self, count: usize) {
        self.0.extend((count as u32).to_le_bytes());
    }

    fn begin(&mut self, kind: usize) -> &mut Self {
        self.0.push(1);
        self.count(kind);
        self
    }

    fn point(&mut self, at: Coord) {
        self.0.extend([at.x, at.y].map(f64::to_le_bytes).as_flattened());
    }

    fn line(&mut self, line: &LineString) {
        self.count(line.0.len());
        line.coords().for_each(|at| self.point(*at));
    }

    fn polygon(&mut self, polygon: &Polygon) {
        self.count(1 + polygon.interiors().len());
        rings(polygon).for_each(|ring| self.line(ring));
    }

    fn several<T>(&mut self, kind: usize, all: &[T], write: impl Fn(&mut Self, &T)) {
        self.begin(kind).count(all.len());
        all.iter().for_each(|each| write(self, each));
    }

    fn geometry(&mut self, geometry: &Geometry) {
        match geometry {
            Geometry::Point(point) => self.begin(1).point(point.0),
            Geometry::LineString(line) => self.begin(2).line(line),
            Geometry::Polygon(polygon) => self.begin(3).polygon(polygon),
            Geometry::MultiPoint(all) => {
                self.several(4, &all.0, |out, it| out.begin(1).point(it.0))
            }
            Geometry::MultiLineString(all) => {
                self.several(5, &all.0, |out, it| out.begin(2).line(it))
            }
            Geometry::MultiPolygon(all) => {
                self.several(6, &all.0, |out, it| out.begin(3).polygon(it))
            }
            Geometry::GeometryCollection(all) => self.several(7, &all.0, Self::geometry),
            Geometry::Line(_) | Geometry::Rect(_) | Geometry::Triangle(_) => {
                unreachable!("a shape holds none of these")
            }
        }
    }
}

impl Shape {
    pub(in crate::geo) fn to_bytes(&self) -> Vec<u8> {
        let mut out = Wkb(Vec::with_capacity(128));
        out.geometry(&self.geometry);
        out.0.extend(self.crs.text().as_bytes());
        out.0
    }

    pub(in crate::geo) fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let geometry =
            Builder::read(|builder| geozero::wkb::process_wkb_geom(&mut bytes, builder))?;
        let crs = str::from_utf8(bytes).ok().filter(|text| !text.is_empty());
        let crs = crs.ok_or_else(|| {
            error!(Format, "the shape names no reference system; read its file with `read_shapes`")
        })?;
        Self::new(
            geometry.ok_or_else(|| error!(Format, "the shape has no points"))?,
            &Crs::named(crs),
        )
    }
}

impl CustomValue for Shape {
    type Stored = Bytes;

    fn store(self) -> Bytes {
        self.to_bytes().into()
    }

    fn restore(stored: Bytes) -> Result<Self> {
        Self::from_bytes(&stored)
    }
}
