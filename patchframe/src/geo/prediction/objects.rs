//! Merges the boxes that a detector finds in neighbouring windows.

use super::Prediction;
use super::windows::{Scene, Windows, next};
use crate::Schema;
use crate::error::{Result, ensure};
use crate::geo::ground::Ground;
use crate::geo::plane::{Affine, Bounds};
use crate::geo::{Crs, Shape};
use geo::Rect;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

/// A box that ends within so many pixels of its window's border may go on beyond it.
const AT_BORDER: f64 = 2.0;
const LEAST_AGREEMENT: f64 = 0.5;

/// What [`Prediction::detect`] found.
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Object {
    /// Its scene's index value.
    pub scene: String,
    /// Its box on the map or, if the scene has no place on one, in its file's pixels.
    pub shape: Shape,
    /// The number that the model gave it.
    pub class: i64,
    /// The highest of any window.
    pub score: f32,
}

/// One box from one window, in the scene's pixels.
struct Sighting {
    bounds: Bounds,
    window: Bounds,
    class: i64,
    score: f32,
    is_cut: bool,
}

impl Sighting {
    /// Their IoU on the ground that both windows show. Where the windows only abut, that is a line.
    fn agreement(&self, other: &Self) -> f64 {
        let shared = self.window.within(other.window);
        let [own, theirs] = [self, other].map(|it| it.bounds.within(shared));
        let sizes = [own, theirs, own.within(theirs)].map(|part| {
            let side = |axis: usize| match shared.size()[axis] {
                0.0 => f64::from(part.size()[axis] >= -AT_BORDER),
                _ => part.size()[axis].max(0.0),
            };
            side(0) * side(1)
        });
        let [own, theirs, both] = [sizes[0], sizes[1], sizes[2].min(sizes[0]).min(sizes[1])];
        if both > 0.0 { both / (own + theirs - both) } else { 0.0 }
    }
}

fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}

/// The sightings of each object, the best first.
fn grouped(all: &[Sighting]) -> Vec<Vec<&Sighting>> {
    let entry = |(at, it): (usize, &Sighting)| {
        GeomWithData::new(Rectangle::from_corners(it.bounds.low, it.bounds.high), at)
    };
    let (tree, mut parents) = (
        RTree::bulk_load(all.iter().enumerate().map(entry).collect()),
        Vec::from_iter(0..all.len()),
    );
    for (at, own) in all.iter().enumerate() {
        let reach = own.bounds.grown([2.0 * AT_BORDER; 2]);
        let near = tree
            .locate_in_envelope_intersecting(AABB::from_corners(reach.low, reach.high))
            .map(|it| it.data);
        let near = near.filter(|it| all[*it].class == own.class && all[*it].window != own.window);
        let mut near = Vec::from_iter(
            near.map(|it| (it, own.agreement(&all[it]))).filter(|it| it.1 >= LEAST_AGREEMENT),
        );
        // Another window shows this object once, so only its best match there counts.
        near.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        for (rank, &(other, _)) in near.iter().enumerate() {
            if near[..rank].iter().all(|(better, _)| all[*better].window != all[other].window) {
                let (a, b) = (root(&mut parents, at), root(&mut parents, other));
                parents[a.max(b)] = a.min(b);
            }
        }
    }
    let mut groups = vec![Vec::new(); all.len()];
    all.iter().enumerate().for_each(|(at, own)| groups[root(&mut parents, at)].push(own));
    groups.retain(|group| !group.is_empty());
    groups.iter_mut().for_each(|group| group.sort_by(|a, b| b.score.total_cmp(&a.score)));
    groups
}

fn object(scene: &Scene, sightings: &[&Sighting]) -> Result<Object> {
    let around = || sightings.iter().fold(Bounds::NOTHING, |all, it| all.with(it.bounds));
    let bounds = sightings.iter().find(|it| !it.is_cut).map_or_else(around, |it| it.bounds);
    let (to_map, crs) = match Ground::of(&scene.info) {
        Ok(Ground { to_map, crs: Some(crs), .. }) => (to_map, crs),
        _ => (Affine(scene.info.motion_from_file()).inverse()?, Crs::pixels()),
    };
    let shape = Shape::new(Rect::new(bounds.low, bounds.high), &Crs::pixels())?.moved(to_map, crs);
    Ok(Object {
        scene: scene.name.clone(),
        shape,
        class: sightings[0].class,
        score: sightings[0].score,
    })
}

pub fn find(
    how: &Prediction,
    Windows { scenes, mut outcomes }: Windows<'_>,
) -> Result<Vec<Object>> {
    let (margin, inner, mut objects) = (f64::from(how.margin), how.inner(), Vec::new());
    for scene in &scenes {
        let (whole, mut all) =
            (Bounds { low: [0.0; 2], high: scene.size.map(|it| it as f64) }, Vec::new());
        for corner in &scene.corners {
            let (boxes, _) = next(&mut outcomes)?;
            let count = boxes.shape()[1];
            ensure!(
                count == 6,
                Shape,
                "the model gave {count} numbers for a box, not x0, y0, x1, y1, a score and a class"
            );
            let kept = Bounds {
                low: corner.map(|it| it as f64),
                high: [0, 1].map(|it| (corner[it] + inner[it]) as f64),
            };
            let window = kept.grown([margin; 2]);
            for row in boxes.rows().into_iter().filter(|row| row[4] > 0.0) {
                let is_box = row.iter().all(|it| it.is_finite())
                    && row[0] <= row[2]
                    && row[1] <= row[3]
                    && row[5].fract() == 0.0;
                ensure!(
                    is_box,
                    Shape,
                    "in {:?}, the model gave {row}, which is not x0, y0, x1, y1, a score and a class",
                    scene.name
                );
                let [low, high] = [0, 2]
                    .map(|at| [0, 1].map(|axis| f64::from(row[at + axis]) + window.low[axis]));
                let bounds = Bounds { low, high }.within(window).within(whole);
                let is_cut = (0..2).any(|it| {
                    (bounds.low[it] < window.low[it] + AT_BORDER && window.low[it] > 0.0)
                        || (bounds.high[it] > window.high[it] - AT_BORDER
                            && window.high[it] < whole.high[it])
                });
                if bounds.meets(kept) {
                    all.push(Sighting {
                        bounds,
                        window,
                        class: row[5] as i64,
                        score: row[4],
                        is_cut,
                    });
                }
            }
        }
        for sightings in grouped(&all) {
            objects.push(object(scene, &sightings)?);
        }
    }
    Ok(objects)
}
