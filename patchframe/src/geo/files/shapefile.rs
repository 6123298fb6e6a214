//! Shapefiles, with the files beside them.

use super::dbase::Table;
use super::{Features, damaged};
use crate::error::{Error, Result, bail, ensure, error};
use crate::geo::{Crs, plumbing};
use geo::{
    Area, BoundingRect, Coord, Geometry, Intersects, LineString, MultiLineString, MultiPoint,
    MultiPolygon, Point, Polygon,
};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use shapefile::{PolygonRing, ReadableShape, Shape};
use std::io::Cursor;
use std::path::Path;

/// Of the file, and of its index.
const HEADER_BYTES: usize = 100;
const RECORD_HEADER_BYTES: usize = 8;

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
    let starts = starts(bytes, beside(path, "shx")?.as_deref())?;
    let (count, mut unread) = (starts.len(), bytes.len());
    for (number, start) in starts.into_iter().enumerate() {
        let record = table.as_ref().map_or(Ok(Some(Vec::new())), |table| table.record(number));
        if let Some(properties) = record.map_err(|error| in_table(features.at_next(&error)))? {
            features.push(shape(bytes, start, &mut unread).and_then(geometry), properties)?;
        }
    }
    let records = table.map_or(count, |table| table.len);
    ensure!(records == count, Format, "it has {count} shapes, but its .dbf has {records} records");
    Ok(())
}

/// A length or an offset, which the format counts in pairs of bytes.
fn bytes_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(2 * u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// Where each record begins. An editor may leave dead ones, which only the index passes over.
fn starts(bytes: &[u8], index: Option<&[u8]>) -> Result<Vec<usize>> {
    let stated = |bytes| bytes_at(bytes, 24).filter(|len| *len >= HEADER_BYTES);
    let end = stated(bytes).filter(|_| bytes.len() >= HEADER_BYTES);
    let end = end.ok_or_else(|| error!(Format, "its header is damaged or cut short"))?;
    let Some(index) = index else {
        let next = |&at: &usize| Some(at + RECORD_HEADER_BYTES + bytes_at(bytes, at + 4)?);
        let all = std::iter::successors(Some(HEADER_BYTES), next);
        return Ok(all.take_while(|at| *at < end).collect());
    };
    let entries = stated(index).and_then(|end| index.get(HEADER_BYTES..end));
    let entries = entries.ok_or_else(|| error!(Format, "its .shx is damaged or cut short"))?;
    Ok(entries.chunks_exact(8).filter_map(|entry| bytes_at(entry, 0)).collect())
}

/// The record at `start`, which is taken from the bytes that are `unread`.
fn shape(bytes: &[u8], start: usize, unread: &mut usize) -> Result<Shape> {
    let content = |len| bytes.get(start + RECORD_HEADER_BYTES..)?.get(..len);
    let record = bytes_at(bytes, start + 4).and_then(content);
    let record = record.ok_or_else(|| error!(Format, "the file is cut short"))?;
    let left = unread.checked_sub(record.len());
    *unread = left.ok_or_else(|| error!(Format, "its record overlaps another"))?;
    // The decoder sets memory aside for as many parts and points as the record states.
    let words = || record.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word) as usize);
    let counts = match words().next() {
        Some(8 | 18 | 28) => 1,
        Some(3 | 5 | 13 | 15 | 23 | 25 | 31) => words().nth(9).unwrap_or(0).saturating_add(2),
        _ => 0,
    };
    let fits = words().skip(9).take(counts).all(|count| count <= record.len() / 4);
    ensure!(fits, Format, "it states more parts or points than its record holds");
    Shape::read_from(&mut Cursor::new(record), record.len().try_into().map_err(damaged)?)
        .map_err(damaged)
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
