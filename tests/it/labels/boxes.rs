//! Boxes and points as padded arrays.

use super::*;
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::expr::row_number;
use patchframe::loader::RowAnnotations;
use patchframe::ndarray::{array, s};
use patchframe::source::{Handle, ItemInfo, Runtime};

const BOXES: [&[Corners]; 3] = [&[[1, 2, 5, 4], [6, 6, 10, 12]], &[], &[[0, 0, 3, 3]]];

#[test]
fn rows_are_padded_and_counted() -> Result {
    let rows = labelled(&BOXES)?;
    let boxes =
        rows.column(|c| c.attached.boxes(c.image, |b| (b.bbox, (b.class + 1, row_number()))))?;
    assert_eq!(boxes.counts, array![2, 0, 1]);
    assert_eq!(boxes.coordinates.slice(s![2, .., ..]), array![[0_f32, 0.0, 3.0, 3.0], [0.0; 4]]);
    assert_eq!(boxes.visible, array![[true, true], [false, false], [true, false]]);
    let numbered = (array![[1, 2], [0, 0], [1, 0]], array![[1, 2], [0, 0], [1, 0]]);
    assert_eq!(boxes.values, numbered);
    let none = rows.head(0)?.column(|c| c.attached.boxes(c.image, |b| (b.bbox, ())))?;
    assert_eq!(none.coordinates.dim(), (0, 0, 4));
    Ok(())
}

#[test]
fn a_window_cuts_its_boxes_and_drops_slivers() -> Result {
    let patches = labelled(&BOXES[..1])?.cut(|c| c.image, Grid::new((Y(12), X(4))))?;
    let lists = |share| -> Result<Vec<_>> {
        let rows =
            patches.values(|c| c.attached.boxes(c.image, |b| (b.bbox, ())).at_least(share))?;
        rows.map(|row| Ok(row?.coordinates.into_iter().map(|it| it as i64).collect::<Vec<_>>()))
            .collect()
    };
    assert_eq!(lists(0.0)?, [vec![1, 2, 4, 4], vec![0, 2, 1, 4, 2, 6, 4, 12], vec![0, 6, 2, 12]]);
    assert_eq!(lists(0.5)?, [vec![1, 2, 4, 4], vec![2, 6, 4, 12], vec![0, 6, 2, 12]]);
    assert_eq!(lists(0.51)?, [vec![1, 2, 4, 4], vec![], vec![]]);
    fails(lists(50.0), ErrorKind::InvalidArgument, &["50"]);
    Ok(())
}

#[derive(Schema)]
struct Joint {
    #[patchframe(index)]
    name: String,
    scene: u8,
    y: Option<f64>,
    x: Option<f64>,
}

#[test]
fn points_keep_their_places_and_boxes_of_numbers_are_checked() -> Result {
    let joints = [("nose", Some(2.25), 1.5), ("tail", Some(3.0), 9.0), ("paw", None, 1.0)];
    let joints = joints.map(|(name, y, x)| Joint { name: name.into(), scene: 0, y, x: Some(x) });
    let rows = Dataset::from_rows([Scene { id: 0, image: painted(12, &[]) }])?
        .attach(&Dataset::from_rows(joints)?, |scene, joint| scene.id.eq(joint.scene))?;
    let (points, pixels, boxes) = rows.column(|c| {
        let image = c.image.slice(X(0)..X(8)).flip(X);
        (
            c.attached.points(image, |p| ((p.y, p.x), ())),
            c.attached.points(image, |_| ((lit(2_i64), lit(0_i64)), ())),
            c.attached.boxes(image, |p| ((p.y..p.y + 1.0, p.x..p.x + 0.5), ())),
        )
    })?;
    assert_eq!(points.coordinates, array![[[6.5, 2.25], [0.0, 0.0], [0.0, 0.0]]]);
    assert_eq!((points.visible, points.counts), (array![[true, false, false]], array![3]));
    assert_eq!(pixels.coordinates.slice(s![0, 0, ..]), array![7.5, 2.5]);
    assert_eq!(boxes.coordinates, array![[[6.0, 2.25, 6.5, 3.25]]]);
    let reversed = rows.column(|c| c.attached.boxes(c.image, |p| ((p.y..p.x, p.x..p.x), ())));
    fails(reversed, ErrorKind::InvalidArgument, &["row 0", "nose", "2.25..1.5", "boxes(attached)"]);
    Ok(())
}

#[test]
fn a_transform_takes_and_returns_a_row_of_boxes() -> Result {
    let rows = labelled(&BOXES)?;
    let loader = || {
        rows.batches(3, |c| (c.image, c.attached.boxes(c.image, |b| (b.bbox, b.class))))
            .random_flip(X)
    };
    assert_eq!(first(&loader().transform(|row, _| Ok(row)), 0)?, first(&loader(), 0)?);
    let uneven =
        loader().transform(|(_, boxes), _| Ok(RowAnnotations { values: array![1, 2], ..boxes }));
    fails(first(&uneven, 0), ErrorKind::Shape, &["row 1", "2 values for 0 labels"]);
    Ok(())
}

#[test]
fn boxes_change_nothing_that_is_drawn_for_the_arrays() -> Result {
    let rows = labelled(&BOXES)?;
    let input = |c: Cols<Labelled>| c.image.quantities().convert::<f32>();
    let alone = rows.batches(3, input).random_noise(0.5..1.0).random_flip(X);
    let beside = rows.batches(3, |c| (c.attached.boxes(input(c), |b| (b.bbox, ())), input(c)));
    assert_eq!(first(&beside.random_noise(0.5..1.0).random_flip(X), 0)?.1, first(&alone, 0)?);
    Ok(())
}

#[test]
fn boxes_of_another_array_than_is_read_must_be_asked_for() -> Result {
    let rows = labelled(&BOXES)?;
    let slip = rows.batches(1, |c| (c.image.flip(X), c.attached.boxes(c.image, |b| (b.bbox, ()))));
    fails(first(&slip, 0), ErrorKind::Shape, &["row 0", "`image`", "`unaugmented()`"]);
    let meant = rows.batches(1, |c| {
        (c.image.flip(X), c.attached.boxes(c.image.unaugmented(), |b| (b.bbox, ())))
    });
    let (_, boxes) = first(&meant.random_crop((Y(2), X(2))), 0)?;
    assert_eq!(boxes.coordinates, array![[[1.0, 2.0, 5.0, 4.0], [6.0, 6.0, 10.0, 12.0]]]);
    Ok(())
}

#[test]
#[cfg(feature = "image")]
fn boxes_need_not_repeat_the_steps_that_change_only_values() -> Result {
    let loader = labelled(&BOXES)?.batches(1, |c| {
        (c.image.rgb().normalize_imagenet(), c.attached.boxes(c.image, |b| (b.bbox, ())))
    });
    let (_, boxes) = first(&loader.random_resized_crop((Y(24), X(24)), 1.0..1.0), 0)?;
    assert_eq!(boxes.coordinates, array![[[2.0, 4.0, 10.0, 8.0], [12.0, 12.0, 20.0, 24.0]]]);
    Ok(())
}

struct HeaderOnly;

impl Source for HeaderOnly {
    const NAME: &str = "test.header_only";
    type Capability = Runtime;
    type Item = u64;
    type Element = u8;
    type Dims = (Band, Y, X);

    fn info(&self, _: &u64) -> Result<ItemInfo<Self::Dims>> {
        Ok(ItemInfo::new([3, 12, 12]))
    }

    fn read_full(&self, _: &u64) -> Result<Array3<u8>> {
        panic!("the array was read")
    }
}

#[test]
fn the_array_is_not_read_for_its_boxes() -> Result {
    let scenes =
        Dataset::from_rows([Scene { id: 0, image: Handle::new(HeaderOnly)?.item(0_u64) }])?;
    let rows = scenes.attach(&objects(&BOXES)?, |scene, it| scene.id.eq(it.scene))?;
    let loader = rows.batches(1, |c| c.attached.boxes(c.image, |b| (b.bbox, ())));
    assert_eq!(first(&loader.random_flip(Y).shuffle_by_chunk(0, 4096), 0)?.counts, array![2]);
    Ok(())
}

#[test]
fn mixed_datasets_keep_their_own_labels() -> Result {
    let (one, two) = (labelled(&BOXES[..1])?, labelled(&BOXES[2..])?);
    let loader = Batches::mix(8, [(&one, 1.0), (&two, 1.0)], |c| {
        (c.image, c.attached, c.attached.boxes(c.image, |b| (b.bbox, ())))
    });
    let (images, cells, boxes) = first(&loader.draws(8).random_flip(X), 0)?;
    for (row, cell) in cells.iter().enumerate() {
        let expected = bounds(images.slice(s![row, 0, .., ..])).unwrap();
        assert_eq!(corners(cell.row(0)?.bbox), expected);
        assert_eq!(boxes.coordinates.slice(s![row, 0, ..]).to_vec(), expected.map(|it| it as f32));
    }
    assert!(boxes.counts.iter().any(|&it| it == 1) && boxes.counts.iter().any(|&it| it == 2));
    Ok(())
}

#[test]
#[cfg(feature = "parquet")]
fn boxes_stay_on_patches_that_are_offloaded_and_saved() -> Result {
    let folder = tempfile::tempdir()?;
    let patches = labelled(&BOXES)?.cut(|c| c.image, Grid::new((Y(6), X(6))))?;
    let patches = patches.assign(|c| c.image.set(c.image.flip(Y)))?;
    let boxes = |rows: &Dataset<patchframe::Cut<Labelled, (Y, X)>>| {
        rows.column(|c| (c.image, c.attached.boxes(c.image, |b| (b.bbox, b.class))))
    };
    let store = patchframe::store::NpyStore::new(folder.path().join("arrays"));
    patches.offload(|c| c.image, &store)?.save(folder.path().join("rows"))?;
    let (images, found) = boxes(&Dataset::load(folder.path().join("rows"))?)?;
    assert_eq!(found.coordinates.slice(s![3, 0, ..]), array![0.0, 0.0, 4.0, 6.0]);
    assert_eq!((images, found), boxes(&patches)?);
    Ok(())
}

#[test]
#[cfg(feature = "plot")]
fn a_sheet_outlines_the_pixels_of_each_box() -> Result {
    let (images, boxes, points) = labelled(&[&[[1, 2, 5, 12]]])?.column(|c| {
        let points = c.attached.points(c.image, |_| ((lit(12.0), lit(9.5)), ()));
        (c.image, c.attached.boxes(c.image, |b| (b.bbox, ())), points)
    })?;
    let sheet = patchframe::plot::patches_with_masks_and_boxes(&images, &images, &boxes)?;
    assert_eq!(sheet.pixels().slice(s![1, 5, ..6]), array![0, 220, 16, 16, 220, 0]);
    assert_eq!(sheet.pixels().slice(s![1, ..;2, 2]), array![0, 220, 16, 16, 16, 16]);
    let sheet = patchframe::plot::patches_with_boxes(&images, &points)?;
    assert_eq!(sheet.pixels().slice(s![1, 8.., 9]), array![0, 220, 220, 220]);
    let (more, _) = labelled(&BOXES)?.column(|c| (c.image, c.id))?;
    fails(patchframe::plot::patches_with_boxes(&more, &boxes), ErrorKind::Shape, &["3 images"]);
    Ok(())
}
