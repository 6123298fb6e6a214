//! Statistics, windows of nodata, and stitching.

use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::formats::{Npy, Raster};
use patchframe::loader::{Blend, Stitch};
use patchframe::ndarray::{Array1, Array3, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use proptest::prelude::*;

#[derive(Schema)]
struct Scene {
    image: Raster<f32>,
}

fn scenes(images: impl IntoIterator<Item = Array3<f32>>) -> Result<Dataset<Scene>> {
    let scene = |image: Array3<f32>| {
        let info = ItemInfo::new(image.raw_dim()).nodata(-9.0);
        Ok(Scene { image: Handle::new(InMemory::new().with_info(image, info)?)?.item(0_u64) })
    };
    Dataset::from_rows(images.into_iter().map(scene).collect::<Result<Vec<_>>>()?)
}

#[test]
fn statistics_leave_out_nodata_and_nan_and_keep_their_precision() -> Result {
    let far = 1e7;
    let rows = scenes([array![[[1.0, -9.0]], [[far, f32::NAN]]], array![[[3.0]], [[far + 2.0]]]])?;
    let found = rows.statistics(|c| c.image, Band)?;
    assert_eq!((found.counts(), found.means().to_vec()), (vec![2, 2], vec![2.0, 1e7 + 1.0]));
    assert_eq!(
        (found.deviations().to_vec(), found.maxima().to_vec()),
        (vec![1.0, 1.0], vec![3.0, 1e7 + 2.0])
    );
    fails(rows.statistics(|c| c.image, X), ErrorKind::Shape, &["row 1", "`x`"]);
    Ok(())
}

#[test]
fn windows_that_are_mostly_nodata_can_be_left_out() -> Result {
    let rows = scenes([array![[[-9.0, f32::NAN, 0.0, -9.0, 0.0, 1.0, 2.0]]]])?;
    let windows = rows.explode(&rows.windows(|c| c.image, Grid::new(X(2)).edge(Edge::Pad))?)?;
    let windows = windows.couple(|(c, plan)| c.image.slice_by(plan.window))?;
    assert_eq!(windows.column(|(c, _)| c.image.nodata_share())?, array![1.0, 0.5, 0.0, 0.5]);
    assert_eq!(
        windows.column(|(c, _)| c.image.nodata_share_with(0.0))?,
        array![1.0, 1.0, 0.5, 0.5]
    );
    assert_eq!(windows.filter(|(c, _)| c.image.nodata_share().lt(0.5))?.len(), 1);
    Ok(())
}

fn constant(start: i64, stop: i64, value: f32) -> Result<(Slice<Time>, Array1<f32>)> {
    Ok((Slice::new(Time(start)..Time(stop))?, Array1::from_elem((stop - start) as usize, value)))
}

#[test]
fn overlaps_blend_by_mean_maximum_or_taper() -> Result {
    let blended = |blend| {
        Stitch::<Time>::new(7)
            .blend(blend)
            .fill(9.0)
            .to_array([constant(2, 6, -8.0), constant(0, 4, -4.0)])
    };
    assert_eq!(blended(Blend::Mean)?, array![-4.0, -4.0, -6.0, -6.0, -8.0, -8.0, 9.0]);
    assert_eq!(blended(Blend::Max)?, array![-4.0, -4.0, -4.0, -4.0, -8.0, -8.0, 9.0]);
    assert_eq!(blended(Blend::Taper)?, array![-4.0, -4.0, -5.0, -7.0, -8.0, -8.0, 9.0]);
    Ok(())
}

#[test]
fn predictions_that_do_not_fit_are_refused_and_leave_no_file() -> Result {
    let (stitch, folder) = (Stitch::<Time>::new(4), tempfile::tempdir()?);
    fails(stitch.to_array([constant(2, 6, 1.0)]), ErrorKind::OutOfBounds, &["2..6"]);
    fails(stitch.to_array([Ok((constant(0, 2, 1.0)?.0, array![1.0]))]), ErrorKind::Shape, &[]);
    let shuffled = [constant(2, 4, 1.0), constant(0, 2, 1.0)];
    fails(
        stitch.to_npy(folder.path().join("a.npy"), shuffled.clone()),
        ErrorKind::Shape,
        &["order"],
    );
    fails(
        stitch.fill(0.0).to_npy(folder.path().join("a.npy"), shuffled),
        ErrorKind::InvalidArgument,
        &["order"],
    );
    assert_eq!(std::fs::read_dir(folder.path())?.count(), 0);
    Ok(())
}

#[test]
fn the_windows_of_several_arrays_are_not_blended() -> Result {
    let rows = scenes([1.0, 3.0].map(|value| Array3::from_elem((1, 2, 4), value)))?;
    let patches = rows.cut(|c| c.image, Grid::new(X(2)))?;
    let (stitch, all) =
        (Stitch::<(Band, Y, X)>::new((1, 2, 4)), || patches.values(|c| (c.window, c.image)));
    fails(stitch.to_array(all()?), ErrorKind::InvalidArgument, &["x=0..2", "twice", "`filter`"]);
    fails(stitch.for_each_strip(all()?, |_, _| Ok(())), ErrorKind::InvalidArgument, &["one array"]);
    let by_place = patches.sort_by(|c| c.window.start(X))?.values(|c| (c.window, c.image))?;
    fails(stitch.for_each_strip(by_place, |_, _| Ok(())), ErrorKind::InvalidArgument, &["twice"]);

    let second = patches.tail(2)?.values(|c| (c.window, c.image))?;
    assert_eq!(stitch.to_array(second)?, Array3::from_elem((1, 2, 4), 3.0));
    assert_eq!(stitch.allow_repeats().to_array(all()?)?, Array3::from_elem((1, 2, 4), 2.0));
    Ok(())
}

#[test]
fn a_place_that_no_window_covers_needs_a_fill() -> Result {
    let (stitch, folder) = (Stitch::<Time>::new(5), tempfile::tempdir()?);
    let short = || [constant(0, 2, 1.0), constant(2, 4, 1.0)];
    fails(stitch.to_array(short()), ErrorKind::Shape, &["[4]", "`Edge::Shift`", "`fill`"]);
    fails(stitch.to_npy(folder.path().join("a.npy"), short()), ErrorKind::Shape, &["[4]"]);
    assert_eq!(stitch.fill(0.0).to_array(short())?, array![1.0, 1.0, 1.0, 1.0, 0.0]);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_windows_of_an_array_stitch_back_to_it(
        (height, width, size, stride) in (6..14_usize, 6..14_usize, 3..6_i64, 1..4_i64),
        edge in prop::sample::select(&[Edge::Clip, Edge::Pad, Edge::Shift][..]),
        blend in prop::sample::select(&[Blend::Mean, Blend::Max, Blend::Taper][..]),
    ) {
        let image = Array3::from_shape_fn((2, height, width), |(b, y, x)| (b * 200 + y * 14 + x) as f32);
        let rows = scenes([image.clone()])?;
        let grid = Grid::new((Y(size), X(size))).stride((Y(stride), X(stride))).edge(edge);
        let windows = rows.explode(&rows.windows(|c| c.image, grid)?)?;
        let predictions = || windows.values(|(c, plan)| (plan.window, c.image.slice(plan.window)));
        let (stitch, folder) = (Stitch::<(Band, Y, X)>::new(image.raw_dim()).blend(blend), tempfile::tempdir()?);
        let whole = stitch.to_array(predictions()?)?;
        prop_assert!(whole.iter().zip(&image).all(|(found, wanted)| (found - wanted).abs() < 1e-3));

        let path = folder.path().join("whole.npy");
        stitch.to_npy(&path, predictions()?)?;
        prop_assert_eq!(Npy::<f32, (Band, Y, X)>::open(&path)?.load()?, whole);
        stitch.for_each_strip(predictions()?, |rows, _| {
            assert!(rows.len() <= size as usize);
            Ok(())
        })?;
    }
}
