//! A join that the library knows nothing about: points in polygons.

use super::{keyed, pairs};
use crate::support::fails;
use patchframe::join::{Strategy, using};
use patchframe::prelude::*;
use patchframe::{Error, ErrorKind};

#[derive(Schema)]
struct Tree {
    scene: u8,
    x: f64,
    y: f64,
}

#[derive(Schema)]
struct Field {
    scene: u8,
    /// The corners, as x and y in turn.
    outline: Vec<f64>,
}

/// Scores a match by the polygon's number of corners.
struct Inside;

impl Strategy for Inside {
    type Left = (f64, f64);
    type Right = Vec<f64>;
    type Index = Vec<Vec<[f64; 2]>>;
    type Score = u32;

    fn index(&self, outlines: Vec<Vec<f64>>) -> Result<Self::Index> {
        Ok(outlines.iter().map(|outline| outline.as_chunks().0.to_vec()).collect())
    }

    fn matches(&self, polygons: &Self::Index, (x, y): (f64, f64)) -> Result<Vec<(usize, u32)>> {
        let holds = |corners: &[[f64; 2]]| {
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            let crossed = edges.filter(|([x0, y0], [x1, y1])| {
                (*y0 > y) != (*y1 > y) && x < x0 + (y - y0) / (y1 - y0) * (x1 - x0)
            });
            crossed.count() % 2 == 1
        };
        let found = polygons.iter().enumerate().rev().filter(|(_, corners)| holds(corners));
        Ok(found.map(|(at, corners)| (at, corners.len() as u32)).collect())
    }
}

#[test]
fn points_join_the_polygons_of_their_scene() -> Result {
    let (triangle, square) = (vec![0., 0., 4., 0., 0., 4.], vec![0., 0., 4., 0., 4., 4., 0., 4.]);
    let fields = [(2, square.clone()), (1, triangle), (1, square)];
    let fields = Dataset::from_rows(fields.map(|(scene, outline)| Field { scene, outline }))?;
    let trees = [(1, 1.0), (1, 3.0), (1, 5.0), (3, 1.0)];
    let trees = Dataset::from_rows(trees.map(|(scene, at)| Tree { scene, x: at, y: at }))?;
    let inside = |t: Cols<Tree>, f: Cols<Field>| {
        using(Inside, (t.x, t.y), f.outline).within(t.scene.eq(f.scene))
    };

    let plan = trees.outer_join(&fields, inside)?;
    assert_eq!(pairs(&plan)?, "0:1 0:2 1:2 2:null 3:null null:0");
    assert_eq!(plan.column(|p| p.score)?, [Some(3), Some(4), Some(4), None, None, None]);
    assert_eq!(pairs(&trees.defer().outer_join(&fields, inside)?.collect()?)?, pairs(&plan)?);
    assert_eq!(pairs(&trees.join(&fields.head(2)?, inside)?)?, "0:1");
    Ok(())
}

/// Gives the same answer for every row.
struct Fixed(Result<Vec<usize>>);

impl Strategy for Fixed {
    type Left = String;
    type Right = String;
    type Index = ();
    type Score = bool;

    fn index(&self, _: Vec<String>) -> Result {
        Ok(())
    }

    fn matches(&self, (): &(), _: String) -> Result<Vec<(usize, bool)>> {
        Ok(self.0.clone()?.into_iter().map(|at| (at, true)).collect())
    }
}

#[test]
fn a_faulty_strategy_is_an_error_that_names_the_row() -> Result {
    let rows = keyed("a=1 b=2")?;
    let join = |answer| rows.join(&rows, |l, r| using(Fixed(answer), l.name, r.name));
    fails(join(Ok(vec![2])), ErrorKind::InvalidArgument, &["position 2 of 2 rows"]);
    fails(join(Ok(vec![1, 0, 1])), ErrorKind::InvalidArgument, &["position 1 twice"]);
    fails(join(Err(Error::other("no map"))), ErrorKind::Other, &[r#"row "a": no map"#]);
    Ok(())
}
