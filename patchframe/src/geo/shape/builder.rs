//! Collects the geometry that a decoder reports. It sets no memory aside on a file's word.

use crate::error::{Result, error};
use crate::limits;
use geo::{Coord, Geometry, LineString, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon};
use geozero::GeomProcessor;
use geozero::error::GeozeroError;
use std::mem::take;

type Reported = geozero::error::Result<()>;

#[derive(Default)]
pub struct Builder {
    points: Vec<Coord>,
    lines: Vec<LineString>,
    polygons: Vec<Polygon>,
    whole: Vec<Geometry>,
    depth: usize,
}

impl Builder {
    /// `None` if it is empty.
    pub fn read(decode: impl FnOnce(&mut Self) -> Reported) -> Result<Option<Geometry>> {
        let mut builder = Self::default();
        decode(&mut builder).map_err(|cause| match cause {
            GeozeroError::Geometry(cause) => error!(Unsupported, "{cause}"),
            GeozeroError::IoError(_) => error!(Format, "its geometry is cut short"),
            cause => error!(Format, "its geometry cannot be read: {cause}"),
        })?;
        Ok(match builder.whole.len() {
            0 | 1 => builder.whole.pop(),
            _ => Some(Geometry::GeometryCollection(builder.whole.into())),
        })
    }

    fn finish<T>(&mut self, members: Vec<T>, make: impl FnOnce(Vec<T>) -> Geometry) -> Reported {
        self.whole.extend((!members.is_empty()).then(|| make(members)));
        Ok(())
    }
}

fn unsupported() -> Reported {
    Err(GeozeroError::Geometry("it has curves or surfaces; save it with straight edges".into()))
}

macro_rules! refuse {
    ($($begin:ident)*) => {$(
        fn $begin(&mut self, _: usize, _: usize) -> Reported {
            unsupported()
        }
    )*};
}

impl GeomProcessor for Builder {
    fn xy(&mut self, x: f64, y: f64, _: usize) -> Reported {
        self.points.push(Coord { x, y });
        Ok(())
    }

    fn empty_point(&mut self, _: usize) -> Reported {
        Ok(())
    }

    fn point_end(&mut self, _: usize) -> Reported {
        self.whole.extend(self.points.pop().map(|at| Point(at).into()));
        Ok(())
    }

    fn multipoint_end(&mut self, _: usize) -> Reported {
        let points = take(&mut self.points);
        self.finish(points, |all| MultiPoint::from(all).into())
    }

    fn linestring_end(&mut self, is_alone: bool, _: usize) -> Reported {
        let points = take(&mut self.points);
        if is_alone {
            return self.finish(points, |all| LineString(all).into());
        }
        self.lines.extend((!points.is_empty()).then_some(LineString(points)));
        Ok(())
    }

    fn multilinestring_end(&mut self, _: usize) -> Reported {
        let lines = take(&mut self.lines);
        self.finish(lines, |all| MultiLineString(all).into())
    }

    fn polygon_end(&mut self, is_alone: bool, _: usize) -> Reported {
        let mut rings = self.lines.drain(..);
        let polygon = rings.next().map(|outer| Polygon::new(outer, rings.collect()));
        match is_alone {
            true => self.whole.extend(polygon.map(Into::into)),
            false => self.polygons.extend(polygon),
        }
        Ok(())
    }

    fn multipolygon_end(&mut self, _: usize) -> Reported {
        let polygons = take(&mut self.polygons);
        self.finish(polygons, |all| MultiPolygon(all).into())
    }

    fn geometrycollection_begin(&mut self, _: usize, _: usize) -> Reported {
        self.depth += 1;
        let too_deep = || {
            GeozeroError::Geometry(format!(
                "collections are nested more than {} deep",
                limits::LIST_DEPTH
            ))
        };
        (self.depth <= limits::LIST_DEPTH).then_some(()).ok_or_else(too_deep)
    }

    fn geometrycollection_end(&mut self, _: usize) -> Reported {
        self.depth -= 1;
        Ok(())
    }

    fn triangle_begin(&mut self, _: bool, _: usize, _: usize) -> Reported {
        unsupported()
    }

    refuse!(circularstring_begin compoundcurve_begin curvepolygon_begin multicurve_begin multisurface_begin polyhedralsurface_begin tin_begin);
}
