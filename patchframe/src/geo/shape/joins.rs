//! Joins by place.

use super::{Index, Shape};
use crate::error::Result;
use crate::geo::Crs;
use crate::geo::crs::Projection;
use crate::geo::plane::Affine;
use crate::join::{ByStrategy, On, Strategy, using};
use crate::{Expr, Value};
use geo::{Covers, Intersects};

#[derive(Clone, Copy)]
enum Relation {
    Intersects,
    Contains,
    Inside,
}

impl Relation {
    fn on(
        self,
        left: Expr<impl Value<Present = Shape>>,
        right: Expr<impl Value<Present = Shape>>,
    ) -> On<ByStrategy<bool>> {
        using(self, left.optional(), right.optional())
    }

    fn holds(self, left: &Shape, right: &Shape) -> bool {
        let (left, right) = (left.geometry(), right.geometry());
        match self {
            Self::Intersects => left.intersects(right),
            Self::Contains => left.covers(right),
            Self::Inside => right.covers(left),
        }
    }
}

impl Strategy for Relation {
    type Left = Option<Shape>;
    type Right = Option<Shape>;
    type Index = Index;
    type Score = bool;

    fn index(&self, right: Vec<Option<Shape>>) -> Result<Index> {
        Ok(Index::new(right))
    }

    fn matches(&self, index: &Index, left: Option<Shape>) -> Result<Vec<(usize, bool)>> {
        let Some(left) = left else { return Ok(Vec::new()) };
        let reach = |crs: &Crs| {
            Projection::between(&left.crs, crs)?.reach(left.bounds(), Affine::shift([0.0; 2]))
        };
        let (mut found, mut sizes) = (Vec::new(), std::collections::HashMap::new());
        for (at, right) in index.near(&left.crs, reach)? {
            // The smaller of the two moves, since a long edge would bend.
            let holds = if left.crs == right.crs {
                self.holds(&left, right)
            } else {
                let size = sizes
                    .entry(&right.crs)
                    .or_insert_with(|| reach(&right.crs).map(|it| it.size()))
                    .clone()?;
                let own = right.bounds().size();
                match own[0] + own[1] <= size[0] + size[1] {
                    true => {
                        placed(right, &left.crs)?.is_some_and(|right| self.holds(&left, &right))
                    }
                    false => {
                        placed(&left, &right.crs)?.is_some_and(|left| self.holds(&left, right))
                    }
                }
            };
            found.extend(holds.then_some((at, true)));
        }
        Ok(found)
    }
}

/// `None` if the system has no place for it, so that it lies far from any shape of that system.
fn placed(shape: &Shape, crs: &Crs) -> Result<Option<Shape>> {
    match shape.to_crs(crs) {
        Err(error) if error.kind() == crate::ErrorKind::OutOfBounds => Ok(None),
        moved => moved.map(Some),
    }
}

/// Matches shapes that share a point, in whatever systems they are. The right side is indexed, a
/// null matches nothing, and the plan's `score` is always true.
///
/// ```
/// use patchframe::geo::geometry::{Point, Rect};
/// use patchframe::geo::{Crs, Shape, intersects};
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Place { shape: Shape }
///
/// let park = Shape::new(Rect::new((499_000.0, 0.0), (501_000.0, 2000.0)), &Crs::epsg(32632))?;
/// let trees = [(9.0, 0.01), (10.0, 0.01)].map(|at| Shape::new(Point::from(at), &Crs::epsg(4326)));
/// let trees = Dataset::from_rows(trees.into_iter().flatten().map(|shape| Place { shape }))?;
/// let parks = Dataset::from_rows([Place { shape: park }])?;
/// assert_eq!(trees.semi_join(&parks, |tree, park| intersects(tree.shape, park.shape))?.len(), 1);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub fn intersects(
    left: Expr<impl Value<Present = Shape>>,
    right: Expr<impl Value<Present = Shape>>,
) -> On<ByStrategy<bool>> {
    Relation::Intersects.on(left, right)
}

/// Like [`intersects`], where no point of the right shape lies outside the left one.
pub fn contains(
    left: Expr<impl Value<Present = Shape>>,
    right: Expr<impl Value<Present = Shape>>,
) -> On<ByStrategy<bool>> {
    Relation::Contains.on(left, right)
}

/// Like [`intersects`], where no point of the left shape lies outside the right one.
#[doc(alias = "within")]
pub fn inside(
    left: Expr<impl Value<Present = Shape>>,
    right: Expr<impl Value<Present = Shape>>,
) -> On<ByStrategy<bool>> {
    Relation::Inside.on(left, right)
}
