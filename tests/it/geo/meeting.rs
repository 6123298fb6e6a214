//! Joins by place, the way between maps and pixels, and splits by ground.

use super::*;
use crate::support::fails;
use patchframe::ErrorKind::InvalidArgument;
use patchframe::Metres;
use patchframe::geo::{contains, inside, intersects};
use patchframe::ndarray::array;

#[test]
fn joins_find_the_pairs_that_boxes_show_in_any_system() -> Result {
    let boxes = |seed: usize, side: f64| {
        Vec::from_iter((0..40).map(|at| {
            let [x, y, size] = [0, 1, 2].map(|part| noise(seed + 3 * at + part));
            [[x * 900.0, y * 900.0], [x * 900.0 + size * side, y * 900.0 + size * side]]
        }))
    };
    let (left, right) = (boxes(0, 300.0), boxes(500, 150.0));
    type Test = fn([[f64; 2]; 2], [[f64; 2]; 2]) -> bool;
    let (meet, hold): (Test, Test) = (
        |a, b| (0..2).all(|it| a[0][it] <= b[1][it] && b[0][it] <= a[1][it]),
        |a, b| (0..2).all(|it| a[0][it] <= b[0][it] && b[1][it] <= a[1][it]),
    );
    let pairs = |test: &dyn Fn(usize, usize) -> bool| {
        Vec::from_iter(
            (0..1600)
                .map(|at| (at / 40, at % 40))
                .filter(|&(a, b)| test(a, b))
                .map(|(a, b)| (a as u8 + 1, b as u8 + 1)),
        )
    };
    let systems = [utm(), Crs::epsg(4326), Crs::epsg(32633)];
    let rows = |boxes: &[[[f64; 2]; 2]]| {
        fields(
            boxes
                .iter()
                .zip(systems.iter().cycle())
                .map(|([a, b], crs)| plot(*a, *b).to_crs(crs).unwrap()),
        )
    };
    let (a, b) = (rows(&left)?, rows(&right)?);
    type Relation =
        fn(Expr<Shape>, Expr<Shape>) -> patchframe::join::On<patchframe::join::ByStrategy<bool>>;
    for (relation, due) in [
        (intersects as Relation, pairs(&|a, b| meet(left[a], right[b]))),
        (contains, pairs(&|a, b| hold(left[a], right[b]))),
        (inside, pairs(&|a, b| hold(right[b], left[a]))),
    ] {
        let attached = a.attach(&b, |a, b| relation(a.shape, b.shape))?;
        let mut found = Vec::new();
        for row in attached.values(|c| (c.class, c.attached.list(|it| it.class)))? {
            let (own, others) = row?;
            found.extend(others.into_iter().map(|other| (own, other)));
        }
        assert!(!due.is_empty());
        assert_eq!(found, due);
    }
    Ok(())
}

#[test]
fn shapes_go_to_pixels_and_back_and_become_boxes() -> Result {
    let images = scenes([
        placed(Array3::<u8>::zeros((1, 8, 8)), [0.0; 2], 10.0)?,
        placed(Array3::zeros((1, 8, 8)), [900.0, 0.0], 10.0)?,
    ])?;
    let plots = fields([plot([10.0, 25.0], [30.0, 40.0]).to_crs(&Crs::epsg(4326))?])?;
    let pairs =
        plots.joined(&images, |plot, scene| intersects(plot.shape, scene.image.footprint()))?;
    let (windows, norths, areas) = pairs.column(|c| {
        let (shape, image) = (c.0.shape, c.1.image);
        (
            shape.window_on(image),
            shape.to_pixels(image).to_map(image).y(),
            shape.to_pixels(image).area(),
        )
    })?;
    assert_eq!(windows, [Slice::new((Y(2)..Y(4), X(1)..X(3)))?]);
    assert!((norths[0] - (NORTH - 32.5)).abs() < 1e-6 && (areas[0] - 3.0).abs() < 1e-6);

    let labels = pairs.project(|c| Cols::<Field> {
        shape: c.0.shape.to_pixels(c.1.image.flip(Y)),
        class: c.0.class,
    })?;
    let boxes =
        images.head(1)?.attach(&labels, |_, it| patchframe::join::all_pairs(it.class.gt(0)))?;
    let boxes =
        boxes.column(|c| c.attached.boxes(c.image.flip(X), |it| (it.shape.bounds(), ())))?;
    assert_eq!(boxes.coordinates, array![[[5.0, 2.5, 7.0, 4.0]]]);

    let patches = images.cut(|c| c.image, Grid::new((Y(4), X(4))))?;
    let touched = patches.semi_join(&fields([plot([35.0, 5.0], [45.0, 9.0])])?, |patch, it| {
        intersects(patch.image.footprint(), it.shape)
    })?;
    assert_eq!(touched.column(|c| c.window.start(X))?, array![0, 4]);
    Ok(())
}

#[test]
fn metres_become_pixels_on_the_ground() -> Result {
    let image = |size| placed(Array3::<u8>::zeros((1, 8, 8)), [0.0; 2], size);
    assert_eq!(
        scenes([image(0.5)?])?.pixels_in(|c| c.image, Metres(5120.0))?,
        (Y(10_240), X(10_240))
    );
    let moved = |code, geotransform| {
        scenes([image(1.0)?.with_geotransform(geotransform)?.with_crs(&Crs::epsg(code))?])
    };
    assert_eq!(
        moved(3857, [0.0, 10.0, 0.0, 8_399_738.0, 0.0, -10.0])?
            .pixels_in(|c| c.image, Metres(100.0))?,
        (Y(20), X(20))
    );
    assert_eq!(
        moved(4326, [0.0, 1e-4, 0.0, 60.0, 0.0, -1e-4])?.pixels_in(|c| c.image, Metres(111.5))?,
        (Y(10), X(20))
    );
    assert_eq!(
        moved(2263, [1e6, 1.0, 0.0, 2e5, 0.0, -1.0])?.pixels_in(|c| c.image, Metres(30.48))?,
        (Y(100), X(100))
    );
    fails(
        scenes([image(10.0)?, image(20.0)?])?.pixels_in(|c| c.image, Metres(100.0)),
        patchframe::ErrorKind::Shape,
        &["10×10", "5×5", "regrid"],
    );
    Ok(())
}

#[test]
fn parts_of_a_split_lie_a_buffer_apart_across_scenes() -> Result {
    type Patch = patchframe::Cut<Scene<Map<u8>>, (Y, X)>;
    let image = |east| placed(Array3::<u8>::zeros((1, 150, 150)), [east, 0.0], 10.0);
    let grid = Grid::new((Y(10), X(10))).stride((Y(7), X(7)));
    let patches = scenes([image(0.0)?, image(500.0)?])?.cut(|c| c.image, grid)?;
    for buffer in [0.0, 45.0] {
        let parts = patches.split_by_ground(
            |c| c.image.footprint(),
            Metres(500.0),
            Metres(buffer),
            [0.6, 0.2, 0.2],
            7,
        )?;
        let centres = |part: &Dataset<Patch>| {
            part.values(|c| (c.image.footprint().x(), c.image.footprint().y()))?
                .collect::<Result<Vec<_>>>()
        };
        let parts = [centres(&parts[0])?, centres(&parts[1])?, centres(&parts[2])?];
        let is_near = |a: &(f64, f64), b: &(f64, f64)| {
            ((a.0 - b.0).abs() - 100.0).max(0.0).hypot(((a.1 - b.1).abs() - 100.0).max(0.0))
                <= buffer
        };
        for [one, other] in [[0, 1], [0, 2], [1, 2]] {
            assert!(!parts[one].iter().any(|a| parts[other].iter().any(|b| is_near(a, b))));
        }
        // No row is left out needlessly.
        let kept = parts.concat();
        assert!(centres(&patches)?.iter().all(|a| kept.iter().any(|b| is_near(a, b))));
        assert!(
            parts[0].len() > parts[1].len() && parts[2].len() > 9,
            "{:?}",
            parts.map(|it| it.len())
        );
    }
    let abutting = scenes([image(0.0)?])?.cut(|c| c.image, Grid::new((Y(10), X(10))))?;
    let split = |block| {
        abutting.split_by_ground(|c| c.image.footprint(), Metres(block), Metres(0.0), [0.5, 0.5], 1)
    };
    assert_eq!(split(200.0)?.iter().map(Dataset::len).sum::<usize>(), 225);
    fails(split(1e6), InvalidArgument, &["1 blocks", "smaller"]);
    Ok(())
}
