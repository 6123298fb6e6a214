use super::*;
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, InvalidArgument};
use patchframe::formats::{GeoTiff, OpenOptions};
use patchframe::geo::{Prediction, write_geotiff};
use patchframe::loader::Blend;
use patchframe::ndarray::{Array4, Axis, array, s};
use patchframe::source::Handle;

#[test]
fn a_view_is_written_with_its_place_its_holes_and_its_overviews() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("view.tif");
    let image = placed(
        Array3::from_shape_fn((2, 5, 601), |(band, y, x)| (band + y + x) as i16),
        [0.0; 2],
        10.0,
    )?;
    let view = image.quantities().out_of_bounds(OutOfBounds::Pad).slice((Y(-1)..Y(5), X(1)..))?;
    write_geotiff(&path, &view)?;
    let back = GeoTiff::<i16>::open(&path)?;
    assert_eq!((back.load()?, back.valid()?.load()?), (view.load()?, view.valid()?.load()?));
    assert_eq!(
        (back.info()?.geotransform(), back.info()?.epsg()),
        (view.view_info()?.geotransform(), Some(32632))
    );
    let half = Handle::new(GeoTiff::<i16>::with(OpenOptions::new().overview(1)))?.item(&path);
    assert_eq!(half.load()?.slice(s![0, .., 10]), array![22, 23, 25]);

    for crs in [Crs::new("ESRI:54009")?, Crs::new("+proj=laea +lat_0=40 +lon_0=9 +datum=WGS84")?] {
        write_geotiff(&path, &image.with_crs(&crs)?)?;
        assert_eq!(Crs::of(GeoTiff::<i16>::open(&path)?.info()?), Some(crs));
    }
    Ok(())
}

/// The sum of each pixel's neighbours to the left and below, which trims one pixel on each side.
fn neighbours(batch: Array4<f32>) -> Result<Array4<f32>> {
    Ok(&batch.slice(s![.., .., 1..-1, ..-2]) + &batch.slice(s![.., .., 2.., 1..-1]))
}

#[test]
fn windows_stitch_to_what_the_model_gives_for_the_whole() -> Result {
    let image = |rows, columns| {
        let pixels = Array3::from_shape_fn((2, rows, columns), |(band, y, x)| {
            (noise(band + 2 * y + 99 * x) * 9.0) as u8 as f32
        });
        placed(pixels, [0.0; 2], 10.0)?.slice(X(2)..)
    };
    let (folder, images) =
        (tempfile::tempdir()?, scenes([image(33, 29)?, image(3, 40)?, image(5, 4)?])?);
    for (overlap, blend) in [(0, Blend::Mean), (3, Blend::Taper)] {
        let how =
            Prediction::new((Y(10), X(12))).margin(1).overlap(overlap).blend(blend).batch_size(5);
        how.write_geotiffs(&images, |c| c.image, neighbours, &folder)?;
        for row in images.rows()? {
            let Scene { name, image } = row?;
            let padded = image
                .pad((Y(1), X(1)), (Y(1), X(1)), patchframe::transform::Border::Fill)?
                .load()?;
            let (due, found) = (
                neighbours(padded.insert_axis(Axis(0)))?,
                GeoTiff::<f32>::open(folder.path().join(format!("{name}.tif")))?,
            );
            assert_eq!(found.load()?.shape(), &due.shape()[1..]);
            assert!(found.load()?.iter().zip(&due).all(|(a, b)| (a - b).abs() < 1e-4), "{name}");
            assert_eq!(found.info()?.geotransform(), image.view_info()?.geotransform());
        }
    }
    let untold =
        Prediction::new((Y(10), X(12))).write_geotiffs(&images, |c| c.image, neighbours, &folder);
    fails(untold, patchframe::ErrorKind::Shape, &["8×10", "margin"]);
    Ok(())
}

#[test]
fn classes_are_picked_and_nothing_is_predicted_where_the_scene_has_nothing() -> Result {
    let (folder, nothing) = (tempfile::tempdir()?, f32::NAN);
    let images =
        scenes([placed(array![[[1.0, 5.0, nothing]], [[2.0, 4.0, nothing]]], [0.0; 2], 10.0)?])?;
    let ones = |batch: Array4<f32>| Ok(batch.mapv(|it| it.max(1.0)));
    Prediction::new((Y(2), X(2))).arg_max().write_geotiffs(&images, |c| c.image, ones, &folder)?;
    let classes = GeoTiff::<u8>::open(folder.path().join("s0.tif"))?;
    assert_eq!((classes.load()?, classes.info()?.nodata()), (array![[[1, 0, 255]]], Some(255.0)));

    let model = |batch: Array4<u8>| Ok(batch.mapv(f32::from));
    let again = Prediction::new((Y(2), X(2))).write_geotiffs(
        &scenes([classes.clone()])?,
        |c| c.image,
        model,
        &folder,
    );
    fails(again, Conflict, &["would replace", "s0.tif"]);
    let escaping = Dataset::from_rows([Scene { name: "../out".into(), image: classes }])?;
    fails(
        Prediction::new((Y(2), X(2))).write_geotiffs(&escaping, |c| c.image, model, &folder),
        InvalidArgument,
        &["../out"],
    );
    Ok(())
}

/// The box around each value above zero.
fn detector(batch: Array4<u8>) -> Result<Array3<f32>> {
    let mut boxes = Array3::zeros((batch.dim().0, 4, 6));
    for ((window, _, y, x), &value) in batch.indexed_iter().filter(|(_, value)| **value > 0) {
        let (mut own, [x, y]) =
            (boxes.slice_mut(s![window, usize::from(value) - 1, ..]), [x, y].map(|it| it as f32));
        let old = if own[4] > 0.0 { own.to_vec() } else { vec![x, y, x, y] };
        own.assign(&array![
            old[0].min(x),
            old[1].min(y),
            old[2].max(x + 1.0),
            old[3].max(y + 1.0),
            0.9,
            7.0
        ]);
    }
    Ok(boxes)
}

#[test]
fn an_object_that_several_windows_show_is_found_once_and_whole() -> Result {
    let (mut pixels, boxes) = (
        Array3::<u8>::zeros((1, 60, 60)),
        [[2, 3, 9, 8], [15, 14, 26, 25], [5, 34, 57, 44], [26, 14, 33, 25]],
    );
    for ([left, top, right, bottom], value) in boxes.into_iter().zip(1..) {
        pixels.slice_mut(s![.., top..bottom, left..right]).fill(value);
    }
    let images = scenes([placed(pixels, [0.0; 2], 10.0)?])?;
    for (overlap, margin) in [(0, 0), (8, 0), (0, 3)] {
        let objects = Prediction::new((Y(20), X(20))).overlap(overlap).margin(margin).detect(
            &images,
            |c| c.image,
            detector,
        )?;
        let found = objects.values(|c| c.shape)?.collect::<Result<Vec<_>>>()?;
        assert_eq!(found.len(), 4, "{overlap} {margin}: {found:?}");
        let windows = Vec::from_iter(found.iter().map(|shape| {
            images.column(|c| lit::<Shape, _>(shape.clone()).window_on(c.image)).unwrap()[0]
        }));
        for [left, top, right, bottom] in boxes.map(|sides| sides.map(|it| it as i64)) {
            assert!(
                windows.contains(&Slice::new((Y(top)..Y(bottom), X(left)..X(right)))?),
                "{overlap} {margin}: {windows:?}"
            );
        }
        assert_eq!((objects.row(0)?.class, &*objects.row(0)?.scene), (7, "s0"));
    }
    Ok(())
}
