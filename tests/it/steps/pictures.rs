//! Colours, resizing and warping.

use super::{assert_close, described, placed, ramp};
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, InvalidArgument, Limit, Shape};
use patchframe::Z;
use patchframe::formats::Raster;
use patchframe::ndarray::{Array3, array, s};
use patchframe::prelude::*;
use patchframe::transform::{Affine, Filter};
use serde_json::json;

#[derive(Schema)]
struct Photo {
    data: Raster<u8>,
}

#[test]
fn every_way_to_store_a_grey_shows_the_same() -> Result {
    let with =
        |values: Array3<u8>, name, value| described(values, |info| info.attribute(name, value));
    let ways = [
        Raster::from_array(array![[[204]]]),
        Raster::from_array(array![[[204]], [[204]], [[204]]]),
        with(array![[[51]]], "white_is_zero", json!(true)),
        with(array![[[1]]], "palette", json!([[0, 0, 0, 255], [204, 204, 204, 255]])),
        with(array![[[12]]], "white", json!(15)),
        with(array![[[204]], [[9]]], "alpha_band", json!(1)),
        with(array![[[0]], [[0]], [[0]], [[51]]], "colours", json!("cmyk")),
    ];
    let photos = Dataset::from_rows(ways.clone().map(|data| Photo { data }))?;
    assert!(
        photos
            .column(|c| c.data.rgb())?
            .iter()
            .chain(&photos.column(|c| c.data.grey())?)
            .all(|level| *level == 204)
    );
    for other in &ways[2..5] {
        let pair = Dataset::from_rows([&ways[0], other].map(|data| Photo { data: data.clone() }))?;
        fails(pair.column(|c| c.data), Conflict, &["`rgb()`"]);
    }
    let masks = Dataset::from_rows([0, 3].map(|at| Photo { data: ways[at].clone() }))?;
    assert_eq!(masks.column(|c| c.data.classes())?, array![[[[204]]], [[[1]]]]);
    assert_eq!(
        Raster::<u8>::from_array(array![[[255]], [[0]], [[100]]]).grey()?.load()?,
        array![[[88]]]
    );
    fails(
        Raster::<u8>::from_array(Array3::zeros((5, 1, 1))).rgb()?.load(),
        Shape,
        &["5 bands", "`take`"],
    );
    Ok(())
}

#[test]
fn imagenet_levels_follow_the_pictures_own_white() -> Result {
    let due =
        array![[[(0.8 - 0.485) / 0.229]], [[(0.8 - 0.456) / 0.224]], [[(0.8 - 0.406) / 0.225]]];
    let photo = Raster::<u8>::from_array(array![[[204]]]).rgb()?;
    assert_close(&photo.normalize_imagenet()?.load()?, &due, 1e-5);
    assert_close(&(&photo / 255)?.normalize_imagenet()?.load()?, &due, 1e-5);
    assert_close(
        &Raster::<u16>::from_array(array![[[204 * 257]]]).rgb()?.normalize_imagenet()?.load()?,
        &due,
        1e-5,
    );
    Ok(())
}

#[test]
fn each_filter_is_within_one_level_of_pillow() -> Result {
    let line = Lazy::<u8, X>::from_array(array![0, 40, 255, 255, 10, 0, 90]).quantities();
    for (filter, fewer, more) in PILLOW {
        for due in [&fewer[..], &more[..]] {
            let found = line.resize(X(due.len() as i64), filter)?.load()?;
            assert!(
                found.iter().zip(due).all(|(a, b)| a.abs_diff(*b) <= 1),
                "{filter:?} gives {found}"
            );
        }
    }
    Ok(())
}

/// What Pillow 12.3 makes of that line, in three and in ten pixels.
const PILLOW: [(Filter, [u8; 3], [u8; 10]); 4] = [
    (Filter::Nearest, [40, 255, 0], [0, 40, 40, 255, 255, 255, 10, 0, 0, 90]),
    (Filter::Bilinear, [72, 170, 34], [0, 22, 94, 244, 255, 169, 10, 3, 41, 90]),
    (Filter::Bicubic, [72, 179, 28], [0, 7, 86, 249, 255, 178, 4, 0, 41, 95]),
    (Filter::Area, [20, 173, 45], [0, 40, 40, 255, 255, 255, 10, 0, 0, 90]),
];

#[test]
fn a_volume_is_resized_in_three_dimensions_and_any_type() -> Result {
    let volume = Lazy::<f64, (Z, Y, X)>::from_array(ramp((4, 6, 8)).mapv(f64::from));
    let found = volume.resize((Z(2), Y(3), X(2)), Filter::Area)?.load()?;
    assert!(
        (found[[1, 2, 0]] - volume.load()?.slice(s![2.., 4.., ..4]).mean().unwrap()).abs() < 1e-12
    );
    let wide = Lazy::<i32, X>::from_array(array![-2_000_000_001, -2_000_000_003]).quantities();
    assert_eq!(wide.resize(X(1), Filter::Bilinear)?.load()?, array![-2_000_000_002]);
    Ok(())
}

#[test]
fn integers_are_interpolated_only_once_they_are_known_to_be_quantities() -> Result {
    let (mask, size) = (Raster::<u8>::from_array(array![[[0, 10]]]), (Y(1), X(4)));
    let cures = ["classes()", "quantities()"];
    fails(mask.resize(size, Filter::Bilinear)?.load(), InvalidArgument, &cures);
    fails((&mask / 10)?.warp(Affine::new(), Filter::Bicubic)?.load(), InvalidArgument, &cures);
    fails(mask.convert::<f32>()?.blur(1.0)?.load(), InvalidArgument, &cures);
    assert_eq!(mask.resize(size, Filter::Nearest)?.load()?, array![[[0, 0, 10, 10]]]);
    assert_eq!(
        mask.classes().convert::<f32>()?.resize(size, Filter::Bicubic)?.load()?,
        array![[[0.0, 0.0, 10.0, 10.0]]]
    );
    assert_eq!(
        mask.gt(0)?.resize(size, Filter::Bilinear)?.load()?,
        array![[[false, false, true, true]]]
    );
    assert_eq!(mask.quantities().resize(size, Filter::Bilinear)?.load()?, array![[[0, 3, 8, 10]]]);
    Ok(())
}

#[test]
fn nodata_never_enters_an_interpolation() -> Result {
    let image: Raster<i16> =
        described(array![[[100, 100, -9999, -9999], [100, 100, 100, -9999]]], |info| {
            info.nodata(-9999.0)
        })
        .quantities();
    let turned = image.fill(-9999).warp(Affine::new().rotate(20.0), Filter::Bicubic)?;
    for result in [image.resize((Y(5), X(7)), Filter::Bicubic)?, image.blur(1.0)?, turned] {
        let (values, valid) = (result.load()?, result.valid()?.load()?);
        assert_eq!(values, valid.mapv(|valid| if valid { 100 } else { -9999 }));
        assert!(valid.iter().any(|it| *it) && !valid.iter().all(|it| *it));
    }
    Ok(())
}

#[test]
fn frames_keep_the_middle_and_the_ground() -> Result {
    let scene = placed(ramp((1, 4, 8)), 100.0, 10.0);
    // As in torchvision, starts of 0.5 and 1.5 are rounded to even.
    assert_eq!(scene.centre_crop((Y(3), X(5)))?.load()?, scene.load()?.slice(s![.., 0..3, 2..7]));
    assert_eq!(scene.centre_crop((Y(2), X(3)))?.load()?, scene.load()?.slice(s![.., 1..3, 2..5]));
    assert_eq!(
        scene.resize_shortest(6, Filter::Area)?.shape()?,
        Array3::<u8>::zeros((1, 6, 12)).raw_dim()
    );
    let boxed = scene.fill(114.0).letterbox((Y(4), X(4)), Filter::Area)?;
    assert_eq!(boxed.info()?.geotransform(), Some([100.0, 20.0, 0.0, 520.0, 0.0, -20.0]));
    assert_eq!(boxed.valid()?.load()?.slice(s![0, .., 0]), array![false, true, true, false]);
    assert_eq!((&boxed / 114.0)?.load()?[[0, 3, 3]], 1.0);

    let coarse = placed(ramp((2, 2, 4)), 100.0, 20.0);
    assert_eq!(
        scene.concat(Band, [coarse.resize_like(&scene, Filter::Bilinear)?])?.load()?.dim(),
        (3, 4, 8)
    );
    fails(
        placed(ramp((1, 2, 4)), 120.0, 20.0).resize_like(&scene, Filter::Nearest)?.load(),
        Shape,
        &["geotransforms"],
    );
    Ok(())
}

#[test]
fn a_warp_by_whole_pixels_moves_them_exactly() -> Result {
    let square = Raster::from_array(ramp((2, 5, 5)));
    for filter in [Filter::Nearest, Filter::Bilinear, Filter::Bicubic] {
        assert_close(
            &square.warp(Affine::new().rotate(90.0), filter)?.load()?,
            &square.turn(Y, X, 1)?.load()?,
            1e-5,
        );
        let shifted = square.warp(Affine::new().shift(0.0, 2.0), filter)?;
        assert_close(&shifted.slice(X(2)..)?.load()?, &square.slice(..X(3))?.load()?, 1e-5);
        assert!(!shifted.slice(..X(2))?.valid()?.load()?.iter().any(|valid| *valid));
    }
    Ok(())
}

#[test]
fn bad_sizes_are_refused() -> Result {
    let image = Raster::from_array(ramp((1, 2, 2)));
    fails(image.resize((Y(0), X(2)), Filter::Area), InvalidArgument, &["`y`", "0"]);
    fails(image.letterbox((Y(2), X(-1)), Filter::Area), InvalidArgument, &["`x`"]);
    fails(image.resize_shortest(0, Filter::Area), InvalidArgument, &["0"]);
    fails(image.blur(f64::NAN), InvalidArgument, &["sigma"]);
    fails(image.blur(1e9), Limit, &["sigma"]);
    fails(image.warp(Affine::new().scale(0.0), Filter::Area), InvalidArgument, &["matrix"]);
    fails(image.resize((Y(1 << 20), X(1 << 20)), Filter::Area)?.load(), Limit, &["GiB"]);
    fails(
        image.slice(X(1)..X(1))?.resize((Y(2), X(2)), Filter::Area)?.load(),
        Shape,
        &["0 elements"],
    );
    Ok(())
}

#[test]
#[ignore = "PILLOW_RESULTS must name the folder that .ci/resize_with_pillow.py wrote"]
fn photos_are_resized_within_one_level_of_pillow() -> Result {
    let open = patchframe::formats::Npy::<u8, (Band, Y, X)>::open;
    let (mut count, mut faults) = (0, Vec::new());
    for photo in std::fs::read_dir(std::env::var_os("PILLOW_RESULTS").unwrap())? {
        let folder = photo?.path();
        for name in ["nearest", "bilinear", "bicubic", "area"] {
            let filter = serde_json::from_value(json!(name)).unwrap();
            for result in std::fs::read_dir(folder.join(name))? {
                let path = result?.path();
                let due = open(path.clone())?.load()?;
                let size = (Y(due.dim().1 as i64), X(due.dim().2 as i64));
                let found =
                    open(folder.join("photo.npy"))?.quantities().resize(size, filter)?.load()?;
                let errors = || found.iter().zip(&due).map(|(a, b)| a.abs_diff(*b));
                let beyond = errors().filter(|error| *error > 1).count();
                faults.extend((beyond > 0).then(|| (path, beyond, errors().max())));
                count += 1;
            }
        }
    }
    assert!(count > 0 && faults.is_empty(), "{faults:#?}");
    Ok(())
}
