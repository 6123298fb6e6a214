//! What single steps give, and refuse.

use super::{Scene, described, placed, ramp, scenes};
use crate::support::{fails, on_a_usual_stack};
use patchframe::ErrorKind::{
    InvalidArgument, Limit, OutOfBounds as Outside, Overflow, SchemaMismatch, Shape,
};
use patchframe::formats::{Audio, Raster};
use patchframe::ndarray::{Array2, Array3, array, s};
use patchframe::prelude::*;
use patchframe::transform::{Border, Reducer};
use patchframe::{Classes, limits};

fn line<T: patchframe::array::Element>(values: &[T]) -> Lazy<T, X> {
    Lazy::from_array(values.iter().copied().collect())
}

#[test]
fn integers_are_exact_and_never_wrap() -> Result {
    assert_eq!((line(&[u64::MAX - 1]) + 1)?.load()?, array![u64::MAX]);
    assert_eq!(line(&[i64::MAX, 1]).eq(i64::MAX - 1)?.load()?, array![false, false]);
    assert_eq!(line(&[i64::MAX - 3]).clamp(0, i64::MAX - 4)?.load()?, array![i64::MAX - 4]);
    assert_eq!((line(&[16_777_217_i32]) * 3)?.load()?, array![50_331_651]);
    assert_eq!((line(&[255_u8, 51]) / 255)?.load()?, array![1.0_f32, 0.2]);
    fails((line(&[3_u16]) - line(&[4_u16]))?.load(), Overflow, &["-1", "uint16", "convert"]);
    fails((line(&[u64::MAX]) * u64::MAX)?.load(), Overflow, &["uint64"]);
    fails(line(&[i8::MIN]).abs()?.load(), Overflow, &["128"]);
    fails((line(&[1_u8]).erase() * 0.5)?.load(), Overflow, &["0.5", "uint8"]);
    assert_eq!(
        line(&[-3.0, 0.5, 1.5, 300.0, f32::NAN]).quantize::<u8>()?.load()?,
        array![0, 0, 2, 255, 0]
    );
    Ok(())
}

#[test]
fn functions_and_logic_give_what_their_names_say() -> Result {
    let x = line(&[0.25_f64, 2.5]);
    let found = [
        x.sqrt(),
        x.exp(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.sin(),
        x.cos(),
        x.tanh(),
        x.floor(),
        x.ceil(),
        x.round(),
        x.pow(3.0),
        -&x,
    ];
    let due: [fn(f64) -> f64; 13] = [
        f64::sqrt,
        f64::exp,
        f64::ln,
        f64::log2,
        f64::log10,
        f64::sin,
        f64::cos,
        f64::tanh,
        f64::floor,
        f64::ceil,
        f64::round,
        |it| it.powf(3.0),
        |it| -it,
    ];
    for (found, due) in found.into_iter().zip(due) {
        assert_eq!(found?.load()?, array![due(0.25), due(2.5)]);
    }
    let x = line(&[1, 2, 3]);
    assert_eq!((x.ge(2)? & x.le(2)?)?.load()?, array![false, true, false]);
    assert_eq!((x.lt(2)? | (!x.ne(3)?)?)?.load()?, array![true, false, true]);
    assert_eq!(x.least(2)?.greatest(x.flip(X)?)?.load()?, array![3, 2, 2]);
    let all = [
        Reducer::Sum,
        Reducer::Mean,
        Reducer::Deviation,
        Reducer::Min,
        Reducer::Max,
        Reducer::Median,
    ];
    assert_eq!(
        all.map(|how| line(&[1.0, f32::NAN, 1.0, 7.0, 7.0]).reduce(how).unwrap()),
        [16.0, 4.0, 3.0, 1.0, 7.0, 4.0]
    );
    Ok(())
}

#[test]
fn classes_stay_classes_through_the_steps_that_suit_them() -> Result {
    let mask =
        described::<u8, (Y, X)>(array![[0, 2], [255, 1]], |info| info.nodata(255.0)).classes();
    let wide: Classes<i64, (Y, X)> = mask.flip(X)?.remap([(2, 1)])?.convert()?;
    assert_eq!(
        (wide.load()?, wide.erase().view_info()?.holds_classes()),
        (array![[1, 0], [1, 255]], true)
    );
    let planes = mask.one_hot(Band(3))?;
    assert_eq!(
        planes.load()?,
        array![[[1.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, 1.0]], [[0.0, 1.0], [0.0, 0.0]]]
    );
    let back: Classes<i64, (Y, X)> = planes.arg_max(Band)?;
    assert_eq!(
        (back.load()?, back.valid()?.load()?),
        (array![[0, 2], [0, 1]], array![[true, true], [false, true]])
    );
    fails(mask.one_hot(Band(2))?.load(), Outside, &["class 2", "0..2", "remap"]);
    fails(mask.erase().standardize()?.load(), InvalidArgument, &["classes"]);
    Ok(())
}

#[test]
fn bad_parameters_are_refused_when_the_step_is_made() -> Result {
    let image = Raster::from_array(ramp((2, 3, 4)));
    fails(image.normalize(Band, [1, 2], [1, 0]), InvalidArgument, &["band 1", "constant", "take"]);
    fails(image.clamp(2.0, 1.0), InvalidArgument, &["clamp"]);
    fails(image.pad(X(-1), X(0), Border::Edge), InvalidArgument, &["`x`", "-1"]);
    fails(image.take(Band, []), InvalidArgument, &["nothing"]);
    fails(image.remap([(1.0, 2.0), (1.0, 3.0)]), InvalidArgument, &["twice"]);
    fails(image.one_hot(Time(0)), InvalidArgument, &["class"]);
    fails(scenes([])?.column(|c| c.image.clamp(2.0, 1.0)), InvalidArgument, &["clamp"]);
    fails(image.take(Band, [2])?.load(), Outside, &["band 2"]);
    fails(image.take_named(Band, ["red"])?.load(), SchemaMismatch, &["\"red\""]);
    fails(image.squeeze(Band)?.load(), Shape, &["2 long"]);
    Ok(())
}

#[test]
fn what_passes_a_limit_is_refused_before_memory_is_taken() -> Result {
    on_a_usual_stack(|| {
        let one = line(&[1.0_f32]);
        fails(one.pad(X(1 << 40), X(0), Border::Edge)?.load(), Limit, &["GiB"]);
        fails(one.pad(X(i64::MAX), X(i64::MAX), Border::Edge)?.load(), Limit, &["too long"]);
        assert_eq!(
            one.pad(X(1 << 40), X(0), Border::Edge)?.slice(X(7)..X(9))?.load()?,
            array![1.0, 1.0]
        );
        let deepest = (1..limits::STEP_DEPTH).try_fold(one.clone(), |array, _| array + 1.0)?;
        assert_eq!(deepest.load()?, array![limits::STEP_DEPTH as f32]);
        fails(deepest.abs(), Limit, &["in a row"]);
        fails((0..30).try_fold(one, |array, _| &array + &array), Limit, &["in all"]);
        Ok(())
    })
}

#[test]
fn a_step_keeps_the_coordinates_along_which_nothing_moves() -> Result {
    let scene = placed(ramp((2, 8, 8)), 100.0, 10.0);
    let window = scene.slice((Y(2)..Y(6), X(4)..X(8)))?;
    let brighter = (&window + 1.0)?;
    assert_eq!((brighter.extent()?, brighter.info()?.shape()), (window.extent()?, &[2, 8, 8][..]));
    assert_eq!(brighter.slice(Y(5)..)?.load()?, &scene.load()?.slice(s![.., 5..6, 4..]) + 1.0);
    let ground = |array: &Raster<f32>| array.view_info().unwrap().geotransform().unwrap();
    assert_eq!(ground(&brighter), [140.0, 10.0, 0.0, 480.0, 0.0, -10.0]);
    assert_eq!(ground(&window.flip(X)?), [180.0, -10.0, 0.0, 480.0, 0.0, -10.0]);
    assert_eq!(ground(&window.turn(Y, X, 1)?), [180.0, 0.0, -10.0, 480.0, -10.0, 0.0]);
    assert_eq!(
        ground(&window.pad(X(2), X(0), Border::Fill)?),
        [120.0, 10.0, 0.0, 480.0, 0.0, -10.0]
    );
    assert_eq!(ground(&window.map_elements(|it| it)?), ground(&window));
    Ok(())
}

#[test]
fn arrays_meet_only_on_one_grid() -> Result {
    let at = |west, metres, side| placed(Array3::<f32>::ones((1, side, side)), west, metres);
    let here = at(100.0, 10.0, 4);
    fails((&here + at(260.0, 10.0, 4))?.load(), Shape, &["geotransforms", "regrid_like"]);
    fails(here.stack(Time, [at(100.0, 20.0, 2)])?.load(), Shape, &["4 and 2", "resize_like"]);
    fails(here.concat(X, [at(150.0, 10.0, 4)])?.load(), Shape, &["geotransforms"]);
    fails(here.concat(Y, [at(140.0, 10.0, 4)])?.load(), Shape, &["geotransforms"]);
    let wide = here.concat(X, [at(140.0, 10.0, 4)])?;
    assert_eq!(
        (wide.load()?.dim(), wide.info()?.geotransform()),
        ((1, 4, 8), here.info()?.geotransform())
    );
    assert_eq!((wide.slice(X(4)..)? + at(140.0, 10.0, 4))?.load()?.sum(), 32.0);

    let own = |name: &str| {
        described::<f32, (Y, X)>(Array2::ones((2, 2)), |info| info.attribute("crs", name))
    };
    fails((own("a") + own("b"))?.load(), Shape, &["in a and b"]);
    let sound =
        |len, rate| Audio::from_array_with_rate(Array2::ones((1, len)), rate, Seconds).unwrap();
    fails(sound(4, 8).concat(Time, [sound(4, 16)])?.load(), Shape, &["8 and 16", "resample"]);
    let first = |sound: Audio| sound.slice(..Seconds(0.25)).unwrap();
    assert_eq!((first(sound(4, 8)) + first(sound(9, 8)))?.load()?, array![[2.0, 2.0]]);
    fails((sound(4, 8) + sound(9, 8))?.load(), Shape, &["4 and 9"]);
    Ok(())
}

#[test]
fn steps_take_nulls_and_numbers_that_differ_by_row() -> Result {
    #[derive(Schema)]
    struct Clip {
        samples: Option<Lazy<f32, X>>,
        gain: f32,
        flips: bool,
    }
    let clip = |samples, gain, flips| Clip { samples, gain, flips };
    let samples = Some(line(&[1.0, 2.0]));
    let clips = Dataset::from_rows([
        clip(samples.clone(), 2.0, false),
        clip(None, 1.0, false),
        clip(samples, 3.0, true),
    ])?;
    let found = clips.column(|c| when(c.flips, c.samples.flip(X)).otherwise(c.samples) * c.gain)?;
    assert_eq!(found, [Some(array![2.0, 4.0]), None, Some(array![6.0, 3.0])]);
    assert_eq!(clips.column(|c| c.samples.reduce(Reducer::Max))?, [Some(2.0), None, Some(2.0)]);
    Ok(())
}

#[test]
fn a_derived_field_is_cut_measured_and_deferred_like_any_other() -> Result {
    let rows = scenes([Lazy::from_array(ramp((2, 4, 6)))])?;
    let doubled = |c: Cols<Scene>| Cols::<Scene> { image: c.image.flip(X) * 2.0 };
    let (due, grid) = (&ramp((2, 4, 6)).slice(s![.., .., ..;-1]) * 2.0, Grid::new((Y(4), X(3))));
    let windows = rows.project(doubled)?.cut(|c| c.image, grid)?;
    assert_eq!(windows.row(1)?.image.load()?, due.slice(s![.., .., 3..]));
    assert_eq!(
        windows.statistics(|c| c.image, Band)?.maxima()[0],
        f64::from(due.slice(s![0, .., ..]).fold(f32::MIN, |a, b| a.max(*b)))
    );
    let deferred = rows.defer().project(doubled)?.cut(|c| c.image, grid)?.collect()?;
    assert_eq!(deferred.column(|c| c.image)?, windows.column(|c| c.image)?);

    let exploded = rows.explode(&rows.windows(|c| c.image, grid)?)?;
    fails(exploded.column(|(c, _)| c.image.abs()), patchframe::ErrorKind::Coupling, &["window"]);
    let late = exploded.column(|(c, plan)| c.image.abs().slice(plan.window))?;
    assert_eq!(late, exploded.column(|(c, plan)| c.image.slice(plan.window).abs())?);
    Ok(())
}

#[test]
fn the_verbs_that_store_a_field_apply_the_steps_written_on_it() -> Result {
    let (rows, folder) = (scenes([Lazy::from_array(ramp((1, 2, 4)))])?, tempfile::tempdir()?);
    let (store, steps) = (patchframe::store::NpyStore::new(folder.path()), |c: Cols<Scene>| {
        c.image.slice(X(1)..).flip(X) + 1.0
    });
    let job = patchframe::Job::new();
    for stored in [
        rows.consume(steps)?,
        rows.materialize(steps)?,
        rows.offload(steps, &store)?,
        rows.offload_with(steps, &store, &job)?,
    ] {
        assert_eq!(stored.column(|c| c.image)?, rows.column(steps)?);
        assert!(stored.couplings().is_empty());
    }
    fails(rows.offload(|c| c.image.gt(0.0), &store), SchemaMismatch, &["`image`", "extend"]);
    fails(rows.consume(|c| (c.image, c.image.abs())), InvalidArgument, &["two ways"]);
    fails(rows.consume(|c| c.image.apply(|it| it.sum())), InvalidArgument, &["not a field"]);
    Ok(())
}
