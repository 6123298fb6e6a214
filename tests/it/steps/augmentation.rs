//! Augmentations treat every array of a row alike, and change only the input's values.

use super::{Scene, described, placed, ramp, scenes};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, SchemaMismatch, Shape};
use patchframe::formats::{Audio, Raster};
use patchframe::loader::{Augmentation, Batches};
use patchframe::ndarray::{Array2, Array3, Axis, s};
use patchframe::prelude::*;

fn first<B: Send + 'static>(loader: &Batches<B>) -> Result<B> {
    loader.epoch(0).next().unwrap()
}

#[derive(Schema, Clone)]
struct Pair {
    image: Raster<f32>,
    other: Raster<f32>,
}

fn pairs(image: Raster<f32>, other: Raster<f32>) -> Result<Dataset<Pair>> {
    Dataset::from_rows(vec![Pair { image, other }; 16])
}

#[test]
fn one_crop_falls_on_the_same_ground_at_any_resolution_or_rate() -> Result {
    let coarse = ramp((1, 8, 8));
    let fine = Array3::from_shape_fn((1, 16, 16), |(_, y, x)| coarse[[0, y / 2, x / 2]]);
    let rows = pairs(placed(fine, 0.0, 10.0), placed(coarse, 0.0, 20.0))?;
    let loader = || rows.batches(16, |c| (c.image, c.other));
    let (fine, coarse) =
        first(&loader().random_crop((Y(6), X(6))).random_flip(X).random_turn(Y, X))?;
    assert_eq!(fine.slice(s![.., .., ..;2, 1..;2]), coarse);
    fails(first(&loader().random_crop(X(5))), Shape, &["`other`", "2.5", "multiple of 2"]);

    #[derive(Schema, Clone)]
    struct Clip {
        sound: Audio,
        frames: Audio,
    }
    let clock = |len, rate: u32| {
        Audio::from_array_with_rate(
            Array2::from_shape_fn((1, len), |(_, at)| at as f32 / rate as f32),
            rate,
            Seconds,
        )
    };
    let clips =
        Dataset::from_rows(vec![Clip { sound: clock(3003, 1000)?, frames: clock(30, 10)? }; 8])?;
    let (sound, frames) =
        first(&clips.batches(8, |c| (c.sound, c.frames)).random_crop(Seconds(1.0)))?;
    assert_eq!((sound.slice(s![.., .., ..;100]), frames.dim()), (frames.view(), (8, 1, 10)));
    Ok(())
}

#[test]
fn arrays_that_lie_apart_are_never_moved_as_one() -> Result {
    let (values, here) = (ramp((1, 8, 8)), placed(ramp((1, 8, 8)), 0.0, 10.0));
    let other_zone = described(values.clone(), |info| {
        info.geotransform(here.info().unwrap().geotransform().unwrap()).epsg(32615)
    });
    for (other, cause) in
        [(placed(values, 160.0, 10.0), "geotransforms"), (other_zone, "EPSG:32615")]
    {
        let rows = pairs(here.clone(), other)?;
        fails(
            first(&rows.batches(1, |c| (c.image, c.other)).random_crop(X(4))),
            Shape,
            &[cause, "`other`"],
        );
        for epoch in 0..4 {
            fails(
                rows.batches(1, |c| (c.image, c.other)).random_flip(X).epoch(epoch).next().unwrap(),
                Shape,
                &[cause],
            );
        }
        let (cropped, whole) =
            first(&rows.batches(1, |c| (c.image, c.other.unaugmented())).random_crop(X(4)))?;
        assert_eq!((cropped.dim().3, whole.dim().3), (4, 8));
    }
    Ok(())
}

#[test]
fn an_array_that_might_have_to_move_is_refused_until_the_user_says() -> Result {
    #[derive(Dimension, Clone, Copy)]
    struct Line(i64);
    #[derive(Dimension, Clone, Copy)]
    struct Column(i64);
    #[derive(Schema, Clone)]
    struct Sample {
        image: Raster<f32>,
        mask: Lazy<f32, (Line, Column)>,
        features: Lazy<f32, Column>,
    }
    let image = Raster::from_array(ramp((1, 4, 4)));
    let (mask, features) = (
        Lazy::from_array(image.load()?.index_axis_move(Axis(0), 0)),
        Lazy::from_array([1.0, 2.0].into_iter().collect()),
    );
    let rows = Dataset::from_rows(vec![Sample { image, mask, features }; 8])?;
    fails(
        first(&rows.batches(8, |c| (c.image, c.mask)).random_flip(X)),
        SchemaMismatch,
        &["`mask`", "with_dims", "unaugmented"],
    );
    let (images, masks, features) = first(
        &rows.batches(8, |c| (c.image, c.mask.with_dims::<(Y, X)>(), c.features)).random_flip(X),
    )?;
    assert_eq!(
        (images.index_axis_move(Axis(1), 0), features),
        (masks, rows.column(|c| c.features)?)
    );
    Ok(())
}

#[test]
fn the_drawn_parameters_are_those_that_were_applied() -> Result {
    let (values, brighter) =
        (ramp((1, 3, 9)), Augmentation::new().augment(|row, _| row.change_input(|it| it + 1000.0)));
    let loader = scenes(vec![Lazy::from_array(values.clone()); 400])?
        .batches(400, |c| c.image)
        .random_crop(X(4))
        .sometimes(0.25, brighter)
        .one_of([
            Augmentation::new(),
            Augmentation::new().augment(|row, _| row.move_along::<Y>(|it| it.flip(Y))),
        ])
        .shuffle(3)
        .with_draws();
    let ((images, draws), mut counts) = (loader.epoch(5).next().unwrap()?, [0.0; 2]);
    for (image, draw) in images.outer_iter().zip(draws) {
        let [("crop start", start), ("sometimes", added), ("one of", choice)] =
            loader.drawn(5, draw)?[..]
        else {
            panic!()
        };
        let (start, step) = (start as usize, 1 - 2 * choice as isize);
        assert_eq!(image, &values.slice(s![.., ..;step, start..start + 4]) + 1000.0 * added as f32);
        counts = [counts[0] + added, counts[1] + choice];
    }
    assert!(
        (70.0..130.0).contains(&counts[0]) && (160.0..240.0).contains(&counts[1]),
        "{counts:?}"
    );
    Ok(())
}

#[test]
fn noise_and_erasing_change_only_the_input() -> Result {
    let ones = || Raster::from_array(Array3::<f32>::ones((1, 100, 120)));
    let rows = pairs(ones(), ones())?;
    let (mask, image, other) =
        first(&rows.batches(2, |c| (c.other.classes(), c.image, c.other)).random_noise(0.5..0.5))?;
    assert!(
        mask.iter().chain(&other).all(|it| *it == 1.0)
            && image.index_axis(Axis(0), 0) != image.index_axis(Axis(0), 1)
    );
    let tail =
        image.iter().filter(|it| (*it - 1.0).abs() > 1.0).count() as f64 / image.len() as f64;
    assert!(
        (image.mean().unwrap() - 1.0).abs() < 0.01
            && (image.std(0.0) - 0.5).abs() < 0.01
            && (tail - 0.0455).abs() < 0.005
    );

    let loader =
        rows.batches(16, |c| (c.image, c.other)).random_crop((Y(50), X(60))).random_erase(0.2..0.2);
    let (images, others) = first(&loader)?;
    assert!(
        others.iter().all(|it| *it == 1.0)
            && images.outer_iter().all(|image| (image.mean().unwrap() - 0.8).abs() < 0.01)
    );
    fails(
        first(&rows.batches(1, |c| c.image.gt(0.0)).random_noise(0.0..1.0)),
        InvalidArgument,
        &["classes"],
    );
    Ok(())
}

#[test]
fn bad_parameters_are_refused_before_an_epoch() -> Result {
    let loader = || scenes([]).unwrap().batches(1, |c: Cols<Scene>| c.image);
    fails(loader().sometimes(1.5, Augmentation::new()).batch_count(), InvalidArgument, &["1.5"]);
    fails(loader().one_of([]).batch_count(), InvalidArgument, &["one_of"]);
    fails(
        loader().one_of([Augmentation::new().random_flip(Time)]).batch_count(),
        SchemaMismatch,
        &["`time`"],
    );
    fails(
        loader().sometimes(0.5, Augmentation::new().random_crop(X(0))).batch_count(),
        InvalidArgument,
        &["positive"],
    );
    fails(loader().random_noise(-1.0..1.0).batch_count(), InvalidArgument, &["deviation"]);
    fails(loader().random_erase(0.5..2.0).batch_count(), InvalidArgument, &["area"]);
    Ok(())
}

#[cfg(feature = "image")]
mod pictures {
    use super::*;
    use crate::steps::assert_close;
    use patchframe::Classes;

    #[derive(Schema, Clone)]
    struct Labelled {
        image: Raster<u8>,
        mask: Classes<u8, (Band, Y, X)>,
    }

    fn labelled() -> Result<Dataset<Labelled>> {
        let mask =
            Array3::from_shape_fn((1, 48, 60), |(_, y, x)| [10, 120, 250][(y / 16 + x / 30) % 3]);
        let row = Labelled {
            image: Lazy::from_array(mask.clone()),
            mask: Lazy::from_array(mask).classes(),
        };
        Dataset::from_rows(vec![row; 24])
    }

    #[test]
    fn a_mask_follows_its_image_and_holds_only_its_own_classes() -> Result {
        let rows = labelled()?;
        let geometry = Augmentation::new()
            .random_affine(-40.0..40.0, 0.8..1.3)
            .random_resized_crop((Y(32), X(32)), 0.3..1.0)
            .random_turn(Y, X);
        let (images, masks) =
            first(&rows.batches(24, |c| (c.image.grey(), c.mask)).then(geometry.clone()))?;
        assert!(
            masks.iter().all(|class| [0, 10, 120, 250].contains(class))
                && images.iter().any(|level| (30..100).contains(level))
        );
        // Where a pixel is no blend, it shows its class.
        let pure: Vec<_> =
            images.iter().zip(&masks).filter(|(level, _)| [120, 250].contains(*level)).collect();
        let differing = pure.iter().filter(|(level, class)| level != class).count();
        assert!(
            pure.len() > masks.len() / 3 && differing * 500 < pure.len(),
            "{differing} of {}",
            pure.len()
        );
        let unsaid = rows.batches(1, |c| (c.image.grey(), c.image)).then(geometry);
        fails(first(&unsaid), InvalidArgument, &["classes()"]);
        Ok(())
    }

    #[test]
    fn jitter_gives_the_same_colours_before_and_after_normalising() -> Result {
        let colours = Raster::from_array(ramp((3, 6, 7)).mapv(|it| (2.5 * (it + 20.0)) as u8));
        let rows =
            Dataset::from_rows(vec![
                Labelled { image: colours.clone(), mask: colours.classes() };
                8
            ])?;
        let jitter = Augmentation::new().colour_jitter(0.4, 0.4, 0.4, 0.1);
        let (plain, masks) = first(
            &rows.batches(8, |c| (c.image.rgb().convert::<f32>(), c.mask)).then(jitter.clone()),
        )?;
        let normalised = first(
            &rows
                .batches(8, |c| c.image.rgb().normalize(Band, [100; 3], [50; 3]))
                .then(jitter.clone()),
        )?;
        assert_close(&normalised, &((&plain - 100.0) / 50.0), 1e-4);
        assert!(
            plain.iter().all(|level| (0.0..=255.0).contains(level))
                && plain != masks.mapv(f32::from)
        );
        assert_eq!(masks, rows.column(|c| c.mask)?);
        assert_eq!(
            first(&rows.batches(8, |c| c.image.rgb()).colour_jitter(0.0, 0.0, 0.0, 0.0))?,
            masks
        );
        fails(
            first(&rows.batches(1, |c| c.image.quantities()).then(jitter)),
            InvalidArgument,
            &["`rgb()`"],
        );
        Ok(())
    }
}
