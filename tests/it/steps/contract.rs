//! Every built-in step keeps the contract.

use super::{described, ramp};
use patchframe::Registry;
use patchframe::formats::Raster;
use patchframe::prelude::*;
use patchframe::testing::assert_transform_contract;
use patchframe::transform::{Border, LazyArray, Reducer};

#[track_caller]
fn check(result: Result<impl LazyArray>) {
    assert_transform_contract(&result.unwrap(), &Registry::new());
}

/// With some invalid elements.
fn image(bands: usize) -> Raster<u8> {
    let values = ramp((bands, 9, 19)).mapv(|value| (value + 20.0) as u8 % 50);
    described(values, |info| {
        info.nodata(13.0)
            .attribute("scale_factor", 0.5)
            .attribute("band_names", vec!["a", "b", "c"])
    })
}

#[test]
fn the_steps_for_any_array_keep_it() -> Result {
    let (image, floats) = (image(3), Raster::from_array(ramp((3, 9, 19))));
    let (bright, first) = (image.gt(20)?, floats.take(Band, [0])?);
    check(image.convert::<f32>());
    check(image.convert::<patchframe::half::f16>());
    check(floats.quantize::<u8>());
    check(image.normalize(Band, [1, 2, 3], [4, 5, 6]));
    check(image.transpose::<(Y, X, Band)>()?.normalize(Band, [1, 2, 3], [4, 5, 6]));
    check(image.standardize());
    check(image.standardize_each(Band));
    check(image.scaled());
    check(image.valid());
    check(image.fill_invalid(99));
    check(image.valid_where(&bright));
    check(image.keep_where(&bright, 3));
    check(&floats * &first);
    check(&image + 5);
    check(image.ge(&image.flip(X)?));
    check(!&bright);
    check(floats.sqrt());
    check(floats.clamp(0.0, 9.0));
    check(image.remap([(1, 2), (2, 1)]));
    check(image.take(Band, [0])?.squeeze(Band)?.one_hot(Band(50)));
    check(image.take(Band, [2, 0, 2]));
    check(image.take_named(Band, ["c", "b"]));
    check(image.take(X, [18, 0, 6]));
    check(first.squeeze(Band));
    check(image.new_axis(Time));
    check(image.transpose::<(X, Band, Y)>());
    check(image.with_dims::<(Channel, Time, Distance)>());
    check(image.flip(Y));
    (0..4).for_each(|quarters| check(image.turn(Y, X, quarters)));
    for border in [Border::Fill, Border::Edge, Border::Reflect] {
        check(image.pad((Y(11), X(2)), (Y(0), X(3)), border));
    }
    check(image.concat(X, [&image, &image.flip(X)?]));
    check(image.stack(Time, [&image.flip(Y)?]));
    check(image.reduce_along(Y, Reducer::Median));
    check(image.arg_max(Band));
    check(image.map_elements(|value| i32::from(value) - 9));
    check(image.take(Band, [1])?.squeeze(Band)?.with_dims::<(Channel, Time)>()?.mix_down());
    Ok(())
}

#[cfg(feature = "image")]
#[test]
fn the_steps_on_pictures_keep_it() -> Result {
    use patchframe::transform::{Affine, Filter};
    let (image, floats) = (image(3), Raster::from_array(ramp((2, 18, 19))));
    check(image.grey());
    check(image.take(Band, [1])?.rgb());
    for filter in [Filter::Nearest, Filter::Bilinear, Filter::Bicubic, Filter::Area] {
        check(image.resize((Y(14), X(7)), filter));
        check(floats.resize((Band(3), Y(5), X(31)), filter));
        check(image.warp(Affine::new().rotate(25.0).scale(0.7).shift(1.0, -2.0), filter));
    }
    check(floats.resize_like(&image, Filter::Bilinear));
    check(image.letterbox((Y(12), X(12)), Filter::Bilinear));
    check(image.centre_crop((Y(12), X(4))));
    check(image.blur(0.7));
    check(floats.blur(1.5));
    Ok(())
}

#[cfg(feature = "resample")]
#[test]
fn resampling_keeps_it() -> Result {
    let samples = ramp((1, 2, 3000)).index_axis_move(patchframe::ndarray::Axis(0), 0);
    let sound = patchframe::formats::Audio::from_array_with_rate(samples, 1000, Seconds)?;
    check(sound.resample(1500));
    check(sound.resample(400));
    Ok(())
}
