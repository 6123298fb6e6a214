//! Finds the shapes near a place, in whatever systems they are.

use super::Shape;
use crate::error::Result;
use crate::geo::Crs;
use crate::geo::plane::Bounds;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use std::collections::HashMap;

pub struct Index {
    pub shapes: Vec<Option<Shape>>,
    pub groups: Vec<Group>,
}

/// The shapes of one system.
pub struct Group {
    pub crs: Crs,
    pub bounds: Bounds,
    tree: RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>,
}

impl Index {
    pub fn new(shapes: Vec<Option<Shape>>) -> Self {
        let (mut numbers, mut lists) = (HashMap::new(), Vec::new());
        for (at, shape) in shapes.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)))
        {
            let number = *numbers.entry(&shape.crs).or_insert_with(|| {
                lists.push((shape.crs.clone(), Bounds::NOTHING, Vec::new()));
                lists.len() - 1
            });
            let ((_, all, boxes), own) = (&mut lists[number], shape.bounds());
            *all = all.with(own);
            boxes.push(GeomWithData::new(Rectangle::from_corners(own.low, own.high), at));
        }
        let group = |(crs, bounds, boxes)| Group { crs, bounds, tree: RTree::bulk_load(boxes) };
        Self { groups: lists.into_iter().map(group).collect(), shapes }
    }

    /// In their order, the shapes whose boxes meet the box that `reach` gives for their system.
    pub fn near(
        &self,
        own: &Crs,
        reach: impl Fn(&Crs) -> Result<Bounds>,
    ) -> Result<Vec<(usize, &Shape)>> {
        let mut found = Vec::new();
        for group in &self.groups {
            for part in group.parts_in(reach(&group.crs)?, own) {
                let boxes = group
                    .tree
                    .locate_in_envelope_intersecting(AABB::from_corners(part.low, part.high));
                found.extend(boxes.map(|it| it.data));
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found.into_iter().filter_map(|at| Some((at, self.shapes[at].as_ref()?))).collect())
    }
}

impl Group {
    /// What it shares with a box that came from the system `from`. Its longitudes may pass 180.
    pub fn parts_in(&self, reach: Bounds, from: &Crs) -> impl Iterator<Item = Bounds> {
        let passes = self.bounds.low[0] < -180.0 || self.bounds.high[0] > 180.0;
        let wraps = passes && self.crs != *from && self.crs.is_geographic();
        let turned = move |turn: f64| Bounds {
            low: [reach.low[0] + turn, reach.low[1]],
            high: [reach.high[0] + turn, reach.high[1]],
        };
        let turns = [0.0, -360.0, 360.0].into_iter().take(if wraps { 3 } else { 1 });
        turns.map(move |turn| turned(turn).within(self.bounds)).filter(|part| !part.is_empty())
    }
}
