//! Slips that types cannot show. Each is refused before a wrong sample is seen, or gives the right one.

use crate::support::fails;
use patchframe::ErrorKind::*;
use patchframe::formats::{Audio, Raster};
use patchframe::loader::{Batches, PadLast};
use patchframe::ndarray::{Array1, Array2, Array3, array};
use patchframe::prelude::*;

#[derive(Schema)]
struct Scene {
    class: i64,
    image: Raster<u8>,
    mask: Raster<u8>,
}

fn scenes() -> Result<Dataset<Scene>> {
    let ramp = |bands| {
        Lazy::from_array(Array3::from_shape_fn((bands, 8, 8), |(b, y, x)| (b * 50 + y + x) as u8))
    };
    Dataset::from_rows((0..4).map(|at| Scene { class: at / 3, image: ramp(3), mask: ramp(1) }))
}

fn first<B: Send + 'static>(loader: Batches<B>) -> Result<B> {
    loader.epoch(0).next().unwrap()
}

#[track_caller]
fn refused<T>(result: Result<T>, word: &str) {
    let Err(error) = result else { panic!("it was accepted") };
    assert!(error.to_string().contains(word), "`{word}` is missing from: {error}");
}

#[test]
fn a_window_that_cuts_nothing_or_is_dropped_is_refused() -> Result {
    #[derive(Schema)]
    struct Unsliced {
        window: Slice<(Y, X)>,
        image: Raster<u8>,
    }
    #[derive(Schema)]
    struct Windowless {
        image: Raster<u8>,
    }
    let scenes = scenes()?;
    let patches = scenes.explode(&scenes.windows(|c| c.image, Grid::new((Y(4), X(4))))?)?;
    refused(first(patches.select::<Unsliced>()?.batches(2, |c| c.image)), "slice_by");
    refused(
        first(patches.select::<Windowless>()?.batches(2, |c| c.image).random_crop(X(2))),
        "slice_by",
    );
    Ok(())
}

#[test]
fn windows_that_leave_an_earlier_slice_are_refused() -> Result {
    #[derive(Schema)]
    struct Recording {
        call: Slice<Seconds>,
        data: Audio,
    }
    #[derive(Schema)]
    struct Clip {
        call: Slice<Seconds>,
        window: Slice<Seconds>,
        #[patchframe(slice_by = window)]
        data: Audio,
    }
    let data = Audio::from_array_with_rate(Array2::zeros((1, 32)), 8, Seconds)?;
    let whole =
        Dataset::from_rows([Recording { call: Slice::new(Seconds(1.0)..Seconds(2.0))?, data }])?;
    let plan = whole.windows(|c| c.data, Grid::new(Seconds(1.0)))?;
    let clips = whole.couple(|c| c.data.slice_by(c.call))?.explode(&plan)?.select::<Clip>()?;
    refused(first(clips.batches(4, |c| c.data.padded(Time))), "window");
    Ok(())
}

#[test]
fn joins_whose_sides_are_mixed_up_are_refused() -> Result {
    let before = scenes()?;
    let after = before.assign(|c| c.class.set(c.class + 1))?;
    refused(before.join(&after, |a, _| a.class.eq(a.class)), "itself");
    let plan = before.join(&after, |a, b| a.class.eq(b.class))?;
    assert_eq!(before.merge(&after, &plan)?.column(|(a, b)| a.class - b.class)?, array![0, 0, 0]);
    Ok(())
}

#[test]
fn means_that_do_not_suit_the_array_are_refused() -> Result {
    let (scenes, means, deviations) = (scenes()?, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
    fails(
        scenes.column(|c| c.image.normalize(Band, means, deviations)),
        InvalidArgument,
        &["/ 255"],
    );
    let shares = scenes.column(|c| (c.image / 255).normalize(Band, means, deviations))?;
    assert!((shares[[0, 2, 0, 0]] - (100.0 / 255.0 - 0.406) / 0.225).abs() < 1e-5);

    let found = scenes.statistics(|c| c.mask, Band)?;
    let by = |array: Expr<Raster<u8>>| array.normalize(Band, found.means(), found.deviations());
    fails(scenes.column(|c| by(c.image)), Shape, &["3 long", "1 means"]);
    assert!(scenes.column(|c| by(c.mask))?.sum().abs() < 1e-3);
    Ok(())
}

#[test]
fn a_flip_is_refused_unless_every_array_and_box_can_follow() -> Result {
    #[derive(Dimension)]
    struct Col(i64);
    #[derive(Schema)]
    struct Pair {
        image: Lazy<u8, X>,
        mask: Lazy<u8, Col>,
        bbox: Slice<X>,
    }
    let bbox = Slice::new(X(0)..X(1))?;
    let pair = |_| Pair {
        image: Lazy::from_array(array![9, 0]),
        mask: Lazy::from_array(array![1, 0]),
        bbox,
    };
    let pairs = Dataset::from_rows((0..16).map(pair))?;
    refused(pairs.batches(2, |c| c.image).random_flip(Time).batch_count(), "`time`");
    refused(first(pairs.batches(16, |c| (c.image, c.mask)).random_flip(X)), "with_dims");
    let (images, boxes) = first(pairs.batches(16, |c| (c.image, c.bbox)).random_flip(X).seed(1))?;
    assert!((0..16).all(|at| images[[at, boxes[at].start().0 as usize]] == 9));
    Ok(())
}

#[test]
fn a_transform_of_unequal_rows_names_its_cure() -> Result {
    #[derive(Schema)]
    struct Clip {
        data: Lazy<f32, Time>,
    }
    let clips =
        Dataset::from_rows([3, 5].map(|len| Clip { data: Lazy::from_array(Array1::ones(len)) }))?;
    let loader = || clips.batches(2, |c| c.data.padded(Time));
    refused(first(loader().transform(|row, _| Ok(row * 2.0))), "PadLast");
    assert_eq!(first(loader().transform(|row, _| Ok(PadLast(row * 2.0))))?.lengths, array![3, 5]);
    assert_eq!(first(clips.batches(1, |c| c.data.convert::<f64>() * 2.0 / 4.0))?.sum(), 1.5);
    Ok(())
}

#[test]
fn classes_that_a_closure_gives_follow_a_sort() -> Result {
    let sorted = scenes()?.sort_by(|c| c.class.desc())?;
    let classes =
        first(sorted.balanced(|c| c.class).batches(600, |c| c.class).draws(600).shuffle(1))?;
    assert!((250..350).contains(&classes.sum()), "{}", classes.sum());
    Ok(())
}
