//! Writes GeoJSON.

use super::in_shape;
use crate::error::{Error, Result};
use crate::formats::write_atomically;
use crate::geo::shape::rings;
use crate::geo::{Crs, Shape, plumbing};
use crate::{Dataset, Schema};
use geo::orient::Direction;
use geo::{Geometry, LineString, Orient, Polygon};
use serde_json::{Value, json};
use std::path::Path;

fn line(line: &LineString) -> Value {
    line.coords().map(|at| json!([at.x, at.y])).collect()
}

/// The RFC asks for outer rings that run against the clock.
fn polygon(polygon: &Polygon) -> Value {
    rings(&polygon.orient(Direction::Default)).map(line).collect()
}

fn geometry(own: &Geometry) -> Value {
    let (kind, coordinates) = match own {
        Geometry::Point(at) => ("Point", json!([at.x(), at.y()])),
        Geometry::LineString(own) => ("LineString", line(own)),
        Geometry::Polygon(own) => ("Polygon", polygon(own)),
        Geometry::MultiPoint(all) => ("MultiPoint", line(&all.iter().copied().collect())),
        Geometry::MultiLineString(all) => ("MultiLineString", all.iter().map(line).collect()),
        Geometry::MultiPolygon(all) => ("MultiPolygon", all.iter().map(polygon).collect()),
        Geometry::GeometryCollection(all) => {
            return json!({"type": "GeometryCollection", "geometries": Value::from_iter(all.iter().map(geometry))});
        }
        Geometry::Line(_) | Geometry::Rect(_) | Geometry::Triangle(_) => {
            unreachable!("a shape holds none of these")
        }
    };
    json!({"type": kind, "coordinates": coordinates})
}

pub fn write_geojson<S: Schema>(rows: &Dataset<S>, path: &Path) -> Result {
    let (shapes, properties) = plumbing::features(rows).map_err(|error| error.in_file(path))?;
    let degrees = Crs::epsg(4326);
    write_atomically(path, |out| {
        write!(out, r#"{{"type":"FeatureCollection","features":["#)?;
        for (row, (shape, properties)) in shapes.iter().zip(properties.lines()).enumerate() {
            let placed =
                |bytes: &[u8]| Ok(geometry(Shape::from_bytes(bytes)?.to_crs(&degrees)?.geometry()));
            let drawn = shape
                .as_deref()
                .map_or(Ok(Value::Null), placed)
                .map_err(|error: Error| in_shape(&error, row))?;
            let comma = if row > 0 { "," } else { "" };
            write!(
                out,
                "{comma}\n{{\"type\":\"Feature\",\"geometry\":{drawn},\"properties\":{properties}}}"
            )?;
        }
        Ok(writeln!(out, "\n]}}")?)
    })
}
