//! Divides rows by blocks of ground, with a buffer between the parts.

use super::{Crs, Shape};
use crate::error::{Result, ensure};
use crate::{Dataset, Schema};
use geo::{Centroid, CoordsIter, Distance, Euclidean, Geometry, MapCoords, Scale};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use std::collections::HashSet;

/// Those of WGS 84.
const RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;
/// Shapes are compared at this scale, so that two which only touch share nothing.
const SHRUNK: f64 = 1.0 - 1e-6;

type Vector = [f64; 3];

/// A place from the earth's centre, which has no seam and no pole.
fn in_space(lon: f64, lat: f64) -> Vector {
    let (lon, lat) = (lon.to_radians(), lat.to_radians());
    let normal = RADIUS / (1.0 - ECCENTRICITY_SQUARED * lat.sin().powi(2)).sqrt();
    [
        normal * lat.cos() * lon.cos(),
        normal * lat.cos() * lon.sin(),
        normal * (1.0 - ECCENTRICITY_SQUARED) * lat.sin(),
    ]
}

struct Patch {
    /// In degrees, as is the centre.
    outline: Geometry,
    centre: [f64; 2],
}

impl Patch {
    fn new(shape: &Shape) -> Result<Self> {
        let degrees = Crs::epsg(4326).approximate();
        let centre = shape.geometry().centroid().map_or(shape.bounds().low, |it| it.0.into());
        Ok(Self {
            outline: shape.to_crs(&degrees)?.geometry().clone(),
            centre: shape.crs().project(centre, &degrees)?,
        })
    }

    /// Blocks lie in belts of latitude, and are about square in each.
    fn block(&self, metres: f64) -> Block {
        let [lon, lat] = self.centre.map(f64::to_radians);
        let north = (lat * RADIUS / metres).floor();
        let east =
            (lon * RADIUS * ((north + 0.5) * metres / RADIUS).cos().max(0.0) / metres).floor();
        Block { north: north as i64, east: east as i64 }
    }

    fn envelope(&self, margin: f64) -> AABB<Vector> {
        let corners = Vec::from_iter(self.outline.coords_iter().map(|at| in_space(at.x, at.y)));
        let tight = AABB::from_points(&corners);
        // The ground bulges between the corners.
        let bulge =
            (0..3).map(|axis| (tight.upper()[axis] - tight.lower()[axis]).powi(2)).sum::<f64>()
                / (4.0 * RADIUS);
        AABB::from_corners(
            tight.lower().map(|it| it - margin - bulge),
            tight.upper().map(|it| it + margin + bulge),
        )
    }

    /// In metres, on the plane that touches the ground at its centre.
    fn distance(&self, other: &Self) -> f64 {
        let (origin, [lon, lat]) =
            (in_space(self.centre[0], self.centre[1]), self.centre.map(f64::to_radians));
        let axes = [
            [-lon.sin(), lon.cos(), 0.0],
            [-lat.sin() * lon.cos(), -lat.sin() * lon.sin(), lat.cos()],
        ];
        let flat = |at: geo::Coord| {
            let at = in_space(at.x, at.y);
            axes.map(|axis| (0..3).map(|it| axis[it] * (at[it] - origin[it])).sum::<f64>()).into()
        };
        let [own, theirs] = [self, other].map(|it| it.outline.map_coords(flat).scale(SHRUNK));
        Euclidean.distance(&own, &theirs)
    }
}

#[derive(Schema, Clone, Copy, PartialEq, Eq, Hash)]
struct Block {
    north: i64,
    east: i64,
}

/// The positions of each part's rows.
pub fn parts<const N: usize>(
    shapes: &[Shape],
    [block, buffer]: [f64; 2],
    fractions: [f64; N],
    seed: u64,
) -> Result<[Vec<usize>; N]> {
    ensure!(
        block > 0.0 && block.is_finite(),
        InvalidArgument,
        "a block's side must be above 0, not {block}"
    );
    ensure!(
        buffer >= 0.0 && buffer.is_finite(),
        InvalidArgument,
        "the buffer must be 0 or more, not {buffer}"
    );
    let patches = shapes.iter().map(Patch::new).collect::<Result<Vec<_>>>()?;
    let blocks = Vec::from_iter(patches.iter().map(|patch| patch.block(block)));
    let (count, wanted) = (
        blocks.iter().collect::<HashSet<_>>().len(),
        fractions.iter().filter(|it| **it > 0.0).count(),
    );
    ensure!(
        count >= wanted,
        InvalidArgument,
        "the rows lie in {count} blocks, which cannot fill {wanted} parts; make the blocks smaller"
    );
    let dealt =
        Dataset::from_rows(blocks)?.split_grouped(|c| (c.north, c.east), fractions, seed)?;

    // The smallest part keeps its rows, and the larger ones make way.
    let mut order = Vec::from_iter(0..N);
    order.sort_by(|a, b| fractions[*a].total_cmp(&fractions[*b]));
    let (mut parts, mut taken) =
        ([const { Vec::new() }; N], Vec::<RTree<GeomWithData<Rectangle<Vector>, usize>>>::new());
    for part in order.into_iter().filter(|part| fractions[*part] > 0.0) {
        let is_clear = |row: &usize| {
            let (own, reach) = (&patches[*row], patches[*row].envelope(buffer));
            let mut near =
                taken.iter().flat_map(|tree| tree.locate_in_envelope_intersecting(reach));
            near.all(|other| own.distance(&patches[other.data]) > buffer)
        };
        parts[part] = dealt[part]
            .labels()?
            .into_iter()
            .map(|row| u64::from(row) as usize)
            .filter(is_clear)
            .collect();
        ensure!(
            !parts[part].is_empty(),
            InvalidArgument,
            "the buffer leaves a part no rows; make the blocks larger, or the buffer smaller"
        );
        let entry = |row: &usize| {
            GeomWithData::new(Rectangle::from_aabb(patches[*row].envelope(0.0)), *row)
        };
        taken.push(RTree::bulk_load(parts[part].iter().map(entry).collect()));
    }
    Ok(parts)
}
