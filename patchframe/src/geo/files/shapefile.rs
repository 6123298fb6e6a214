//! Shapefiles, with the files beside them.

use super::dbase::Table;
use super::{Features, damaged};
use crate::error::{Error, Result, bail, ensure};
use crate::geo::{Crs, plumbing};
use geo::{
    Area, BoundingRect, Coord, Geometry, Intersects, LineString, MultiLineString, MultiPoint,
    MultiPolygon, Point, Polygon,
};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use shapefile::{PolygonRing, Shape, ShapeReader};
use std::io::Cursor;
use std::path::Path;

fn beside(path: &Path, suffix: &str) -> Result<Option<Vec<u8>>> {
    let paths =
        [suffix.to_owned(), suffix.to_uppercase()].map(|suffix| path.with_extension(suffix));
    let read = |path: &Path| plumbing::read(path).map_err(|error| error.in_file(path));
    paths.iter().find(|path| plumbing::is_file(path)).map(|path| read(path)).transpose()
}

pub fn read(path: &Path, bytes: &[u8], features: &mut Features<'_>) -> Result {
    features.set_crs(|| {
        let text = beside(path, "prj")?.filter(|text| !text.trim_ascii().is_empty());
        text.map(|text| Crs::new(&plumbing::text(&text)?)).transpose()
    })?;
    let (table, code_page) = (beside(path, "dbf")?, beside(path, "cpg")?);
    let in_table = |error: Error| error.in_file(path.with_extension("dbf"));
    let table = table
        .as_ref()
        .map(|table| Table::new(table, code_page.as_deref()))
        .transpose()
        .map_err(in_table)?;
    // An editor may leave dead records, which only the index passes over.
    let reader = match beside(path, "shx")? {
        Some(index) => ShapeReader::with_shx(Cursor::new(bytes), Cursor::new(index)),
        None => ShapeReader::new(Cursor::new(bytes)),
    };
    let mut count = 0;
    for shape in reader.map_err(damaged)?.iter_shapes() {
        let record = table.as_ref().map_or(Ok(Some(Vec::new())), |table| table.record(count));
        if let Some(properties) = record.map_err(|error| in_table(features.at_next(&error)))? {
            features.push(shape.map_err(damaged).and_then(geometry), properties)?;
        }
        count += 1;
    }
    let records = table.map_or(count, |table| table.len);
    ensure!(records == count, Format, "it has {count} shapes, but its .dbf has {records} records");
    Ok(())
}

fn geometry(shape: Shape) -> Result<Option<Geometry>> {
    macro_rules! line {
        ($points:expr) => {
            LineString($points.iter().map(|at| Coord { x: at.x, y: at.y }).collect())
        };
    }
    macro_rules! by_kind {
        ($($point:ident $points:ident $lines:ident $polygons:ident,)*) => {
            match shape {
                $(
                    Shape::$point(at) => Point::new(at.x, at.y).into(),
                    Shape::$points(all) => MultiPoint::from(line!(all.points()).0).into(),
                    Shape::$lines(all) => match &all.parts()[..] {
                        [only] => line!(only).into(),
                        parts => MultiLineString(parts.iter().map(|part| line!(part)).collect()).into(),
                    },
                    Shape::$polygons(all) => {
                        polygons(all.rings().iter().map(|ring| (line!(ring.points()), matches!(ring, PolygonRing::Outer(_)))))
                    }
                )*
                Shape::NullShape => return Ok(None),
                Shape::Multipatch(_) => bail!(Unsupported, "it is a multipatch; save it as polygons"),
            }
        };
    }
    let geometry: Geometry = by_kind! {
        Point Multipoint Polyline Polygon,
        PointM MultipointM PolylineM PolygonM,
        PointZ MultipointZ PolylineZ PolygonZ,
    };
    Ok(geometry.bounding_rect().map(|_| geometry))
}

/// Rings come in any order. A hole is in the smallest outer ring around it, and is one itself if none is.
fn polygons(rings: impl Iterator<Item = (LineString, bool)>) -> Geometry {
    let (outer, holes): (Vec<_>, Vec<_>) = rings.partition(|(_, is_outer)| *is_outer);
    let outlines =
        Vec::from_iter(outer.into_iter().map(|(ring, _)| Polygon::new(ring, Vec::new())));
    let entry = |(at, outline): (usize, &Polygon)| {
        let bounds = outline.bounding_rect().filter(|it| (it.width() + it.height()).is_finite())?;
        Some(GeomWithData::new(
            Rectangle::<[f64; 2]>::from_corners(bounds.min().into(), bounds.max().into()),
            at,
        ))
    };
    let (tree, mut all) = (
        RTree::bulk_load(outlines.iter().enumerate().filter_map(entry).collect()),
        outlines.clone(),
    );
    for (hole, _) in holes {
        let near =
            hole.0.first().into_iter().flat_map(|at| {
                tree.locate_in_envelope_intersecting(AABB::from_point([at.x, at.y]))
            });
        let around = near
            .map(|it| it.data)
            .filter(|at| hole.coords().take(3).all(|it| outlines[*at].intersects(it)));
        match around
            .min_by(|a, b| outlines[*a].unsigned_area().total_cmp(&outlines[*b].unsigned_area()))
        {
            Some(at) => all[at].interiors_push(hole),
            None => all.push(Polygon::new(hole, Vec::new())),
        }
    }
    if all.len() == 1 { all.remove(0).into() } else { MultiPolygon(all).into() }
}
