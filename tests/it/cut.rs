//! Windows cut the arrays of their rows, or reading those is refused.

use crate::support::{fails, seeded};
use patchframe::ErrorKind::{Coupling, Shape};
use patchframe::formats::{Audio, Raster};
use patchframe::ndarray::{Array2, Array3, Axis, array, s};
use patchframe::prelude::*;
use patchframe::store::NpyStore;
use patchframe::{Chain, Cut, Registry};
use proptest::prelude::*;

#[derive(Schema)]
struct Scene {
    #[patchframe(index)]
    name: String,
    image: Raster<u8>,
    mask: Raster<u8>,
}

fn ramp(bands: usize, height: usize, width: usize) -> Array3<u8> {
    Array3::from_shape_fn((bands, height, width), |(b, y, x)| (b * 100 + y * width + x) as u8)
}

fn scenes(height: usize, width: usize) -> Result<Dataset<Scene>> {
    let layer = |bands| Lazy::from_array(ramp(bands, height, width));
    Dataset::from_rows(["a", "b"].map(|name| Scene {
        name: name.into(),
        image: layer(2),
        mask: layer(1),
    }))
}

fn grid() -> Grid<(Y, X)> {
    Grid::new((Y(2), X(2)))
}

type Patches = Dataset<Exploded<Scene, WindowPlan<Scene, (Y, X)>>>;

fn exploded() -> Result<Patches> {
    let scenes = scenes(2, 4)?;
    scenes.explode(&scenes.windows(|c| c.image, grid())?)
}

/// The first element of each row.
fn corners(batch: Array3<f32>) -> Vec<f32> {
    batch.slice(s![.., 0, 0]).to_vec()
}

#[track_caller]
fn refused<T>(result: Result<T>, field: &str) {
    fails(result, Coupling, &[field, "`cut`", "slice_by = window", "uncut"]);
}

#[derive(Schema)]
struct Bare {
    image: Raster<u8>,
}

#[derive(Schema)]
struct Undeclared {
    window: Slice<(Y, X)>,
    image: Raster<u8>,
}

#[test]
fn an_array_that_its_window_does_not_cut_is_refused_by_every_read() -> Result {
    let (patches, folder) = (exploded()?.select::<Undeclared>()?, tempfile::tempdir()?);
    refused(patches.column(|c| c.image), "image");
    refused(patches.row(0)?.image.load(), "");
    refused(patches.values(|c| c.image)?.next().unwrap(), "image");
    refused(patches.statistics(|c| c.image, Band), "image");
    refused(patches.filter(|c| c.image.nodata_share().lt(0.5)), "image");
    refused(patches.column(|c| c.image.apply(|image| image.len() as u64)), "image");
    refused(patches.materialize(|c| c.image), "image");
    refused(patches.offload(|c| c.image, &NpyStore::new(folder.path())), "image");
    refused(patches.column(|c| c.image.slice(Band(0)..Band(1))), "image");
    refused(patches.column(|c| c.image.slice_relative(X(0)..X(1))), "image");
    refused(patches.erase()?.column(|c| c.col::<Raster<u8>>("image")), "image");
    refused(patches.defer().tail(3)?.column(|c| c.image), "image");
    let bare = patches.select::<Bare>()?;
    let loader = bare.batches(2, |c| c.image).random_crop((Y(1), X(1))).skip_bad_rows();
    refused(loader.epoch(0).next().unwrap(), "image");
    Ok(())
}

#[test]
fn each_cure_gives_what_it_says() -> Result {
    #[derive(Schema)]
    struct WithContext {
        window: Slice<(Y, X)>,
        #[patchframe(slice_by = window)]
        image: Raster<u8>,
        #[patchframe(uncut)]
        mask: Raster<u8>,
    }
    let (rows, second) = (exploded()?, ramp(2, 2, 4).slice_move(s![.., .., 2..]));
    let patches = rows.select::<Undeclared>()?;
    let coupled = patches.couple(|c| c.image.slice_by(c.window))?;
    assert_eq!(coupled.row(1)?.image.load()?, second);
    assert_eq!(coupled.consume(|c| c.image)?.select::<Bare>()?.row(1)?.image.load()?, second);
    assert_eq!(patches.column(|c| c.image.slice(c.window))?.index_axis(Axis(0), 1), second);
    let by_hand = patches.row(1)?;
    assert_eq!(by_hand.image.slice(by_hand.window)?.load()?, second);

    assert_eq!(by_hand.image.uncut().load()?, ramp(2, 2, 4));
    assert_eq!(patches.column(|c| c.image.uncut())?.dim(), (4, 2, 2, 4));
    assert_eq!(patches.column(|c| c.image.length(X))?, array![4, 4, 4, 4]);
    let both = rows.select::<WithContext>()?.row(1)?;
    assert_eq!((both.image.load()?, both.mask.load()?), (second, ramp(1, 2, 4)));
    Ok(())
}

#[test]
fn a_slice_that_is_made_from_the_window_counts_as_the_window() -> Result {
    #[derive(Schema)]
    struct Column {
        line: Slice<X>,
        #[patchframe(slice_by = line)]
        image: Raster<u8>,
    }
    let lines = exploded()?.project(|(scene, plan)| {
        let left = plan.window.start(X);
        Cols::<Column> { line: X::between(left, left + 1), image: scene.image }
    })?;
    assert_eq!(lines.row(1)?.image.load()?, ramp(2, 2, 4).slice(s![.., .., 2..3]));
    Ok(())
}

#[test]
fn every_array_on_the_planned_dimensions_is_covered() -> Result {
    let half = exploded()?.couple(|(scene, plan)| scene.image.slice_by(plan.window))?;
    assert_eq!(half.column(|(scene, _)| scene.image)?.dim(), (4, 2, 2, 2));
    refused(half.column(|(scene, _)| scene.mask), "mask");

    #[derive(Schema)]
    struct Extras {
        profile: Lazy<u8, X>,
        gains: Lazy<u8, Band>,
    }
    let rows = scenes(2, 4)?.extend(|c| Cols::<Extras> {
        profile: c.name.apply(|_| Lazy::from_array(array![5, 6, 7, 8])),
        gains: c.name.apply(|_| Lazy::from_array(array![1, 2])),
    })?;
    for rows in [rows.consume(|c| (c.profile, c.gains))?, rows] {
        let patches = rows.explode(&rows.windows(|c| c.image, grid())?)?.head(2)?;
        refused(patches.column(|(scene, _)| scene.profile), "profile");
        assert_eq!(patches.column(|(scene, _)| scene.gains)?, array![[1, 2], [1, 2]]);
        let cut = rows.cut(|c| c.image, grid())?.head(2)?;
        let expected = (array![[5, 6], [7, 8]], array![[1, 2], [1, 2]]);
        assert_eq!(cut.column(|c| (c.profile, c.gains))?, expected);
    }
    Ok(())
}

#[derive(Schema)]
struct Recording {
    call: Slice<Seconds>,
    data: Audio,
}

/// Four seconds at 10 Hz, each sample its own number, with a call in the second second.
fn recordings() -> Result<Dataset<Recording>> {
    let samples = Array2::from_shape_fn((1, 40), |(_, at)| at as f32);
    let data = Audio::from_array_with_rate(samples, 10, Seconds)?;
    Dataset::from_rows([Recording { call: Slice::new(Seconds(1.0)..Seconds(2.0))?, data }])
}

#[test]
fn every_kind_of_window_plan_is_waited_for() -> Result {
    let (rows, half) = (recordings()?, Seconds(0.5));
    let plan = rows.windows(|c| c.data, Grid::new(half))?;
    let by_hand = plan.rows()?.collect::<Result<Vec<_>>>()?;
    for plan in [
        rows.windows_around(|c| c.call, half)?,
        rows.random_windows(|c| c.data, half, 2, 7)?,
        rows.windows_in_pieces(|c| c.data, Grid::new(half), 2)?.next().unwrap()?,
        plan.refine(Grid::new(Seconds(0.1)))?.select()?,
        Dataset::from_rows(by_hand)?,
    ] {
        let clips = rows.explode(&plan)?;
        refused(clips.column(|(row, _)| row.data), "data");
        refused(
            clips.couple(|(row, _)| row.data.slice_by(row.call))?.column(|(row, _)| row.data),
            "data",
        );
        assert!(clips.column(|(row, plan)| row.data.slice(plan.window))?.dim().2 <= 5);
    }
    assert_eq!(rows.explode(&rows.plan_rows([0_u64])?)?.column(|(row, _)| row.data)?.len(), 40);
    Ok(())
}

#[test]
fn a_window_must_lie_in_what_an_earlier_slice_leaves() -> Result {
    let whole = recordings()?;
    let in_samples = whole.assign(|c| c.data.set(c.data.slice(Time(10)..Time(20))))?;
    for calls in [whole.couple(|c| c.data.slice_by(c.call))?, in_samples] {
        let clips = |plan: Dataset<WindowPlan<Recording, Seconds>>| {
            calls.explode(&plan)?.column(|(row, plan)| row.data.slice(plan.window).padded(Time))
        };
        let cure = ["already sliced", "plan the windows on the sliced array"];
        fails(clips(whole.windows(|c| c.data, Grid::new(Seconds(1.0)))?), Coupling, &cure);
        fails(clips(calls.windows_around(|c| c.call, Seconds(2.0))?), Coupling, &cure);
        let from_zero = |c: Cols<Recording>| Seconds::between(0.0, c.data.length(Seconds));
        fails(calls.cut(from_zero, Grid::new(Seconds(0.5))), Coupling, &cure);

        let within = Grid::new(Seconds(0.5));
        assert_eq!(corners(clips(calls.windows(|c| c.data, within)?)?.values), [10.0, 15.0]);
        assert_eq!(corners(calls.cut(|c| c.data, within)?.column(|c| c.data)?), [10.0, 15.0]);
    }
    Ok(())
}

#[test]
fn cut_rows_can_be_cut_again_selected_and_extended() -> Result {
    #[derive(Schema)]
    struct Clip {
        window: Slice<Seconds>,
        #[patchframe(slice_by = window)]
        data: Audio,
    }
    #[derive(Schema)]
    struct Sound {
        data: Audio,
    }
    #[derive(Schema)]
    struct Start {
        start: f64,
    }
    let long = recordings()?.cut(|c| c.data, Grid::new(Seconds(2.0)))?.tail(1)?;
    let short = long.cut(|c| c.data, Grid::new(Seconds(1.0)))?;
    assert_eq!(corners(short.select::<Clip>()?.column(|c| c.data)?), [20.0, 30.0]);
    assert_eq!(corners(short.select::<Sound>()?.column(|c| c.data)?), [20.0, 30.0]);
    let timed = short.extend(|c| Cols::<Start> { start: c.window.start(Seconds) })?;
    assert_eq!(timed.erase()?.column(|c| c.col::<f64>("start"))?, array![2.0, 3.0]);
    let in_samples = long.select::<Clip>()?.cut(|c| c.data, Grid::new(Time(8)))?;
    assert_eq!(corners(in_samples.select::<Sound>()?.column(|c| c.data)?), [20.0, 28.0]);

    // The first window does not stand in for the second.
    let plan = long.windows(|c| c.data, Grid::new(Seconds(1.0)))?;
    refused(long.explode(&plan)?.column(|(row, _)| row.data), "data");
    Ok(())
}

#[test]
fn a_computed_array_is_cut_once() -> Result {
    #[derive(Schema)]
    struct Coarse {
        coarse: Lazy<f32, Time>,
    }
    let thin = |data: Array2<f32>| Lazy::from_array(data.slice(s![0, ..;10]).to_owned());
    let rows = recordings()?.extend(|c| Cols::<Coarse> { coarse: c.data.apply(thin) })?;
    let expected = array![[0.0, 10.0], [20.0, 30.0]];
    assert_eq!(rows.cut(|c| c.data, Grid::new(Time(20)))?.column(|c| c.coarse)?, expected);
    let on_coarse = rows.cut(|c| c.coarse, Grid::new(Time(2)))?;
    assert_eq!(on_coarse.column(|c| c.coarse)?, expected);
    refused(on_coarse.column(|c| c.data), "data");
    Ok(())
}

#[test]
fn cut_leaves_declared_arrays_whole_and_refuses_other_grids() -> Result {
    #[derive(Schema)]
    struct Legend {
        #[patchframe(uncut)]
        legend: Raster<u8>,
    }
    #[derive(Schema)]
    struct Coarse {
        coarse: Raster<u8>,
    }
    let small = || column([(); 2].map(|()| Lazy::from_array(ramp(1, 1, 2))));
    let rows = scenes(2, 4)?.extend(|_| Cols::<Legend> { legend: small() })?;
    assert_eq!(rows.cut(|c| c.image, grid())?.row(3)?.row.1.legend.load()?, ramp(1, 1, 2));
    let rows = scenes(2, 4)?.extend(|_| Cols::<Coarse> { coarse: small() })?;
    fails(rows.cut(|c| c.image, grid()), Shape, &["2 and 1 elements", "uncut"]);
    Ok(())
}

#[test]
fn cut_is_recorded_saved_and_erased() -> Result {
    let rows = scenes(2, 4)?;
    let expected = rows.cut(|c| c.image, grid())?.column(|c| c.mask)?;
    let text = rows.defer_as("scenes").cut(|c| c.image, grid())?.chain()?.to_json()?;
    let chain = Chain::<Cut<Scene, (Y, X)>>::from_json(&text, &Registry::new())?;
    assert_eq!(chain.bind("scenes", &rows)?.replay()?.column(|c| c.mask)?, expected);
    let erased = rows.erase()?.cut(|c| c.col::<Raster<u8>>("image"), grid())?.erase()?;
    assert_eq!(erased.column(|c| c.col::<Raster<u8>>("mask"))?, expected);
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn the_wait_for_a_window_is_saved() -> Result {
    let folder = tempfile::tempdir()?;
    let rows = scenes(2, 4)?.offload(|c| (c.image, c.mask), &NpyStore::new(folder.path()))?;
    let patches = rows.explode(&rows.windows(|c| c.image, grid())?)?.select::<Undeclared>()?;
    patches.save(folder.path().join("set"))?;
    let loaded = Dataset::<Undeclared>::load(folder.path().join("set"))?;
    refused(loaded.column(|c| c.image), "image");
    assert_eq!(loaded.column(|c| c.image.slice(c.window))?.dim(), (4, 2, 2, 2));

    let cut = rows.cut(|c| c.image, grid())?;
    cut.save(folder.path().join("cut"))?;
    let loaded = Dataset::<Cut<Scene, (Y, X)>>::load(folder.path().join("cut"))?;
    assert_eq!(loaded.column(|c| c.mask)?, cut.column(|c| c.mask)?);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn cut_gives_each_window_of_each_array(
        (height, width, size, stride) in (4..9_usize, 4..9_usize, 1..5_i64, 1..4_i64),
        edge in prop::sample::select(&[Edge::Drop, Edge::Clip, Edge::Pad, Edge::Shift][..]),
    ) {
        let rows = scenes(height, width)?;
        let grid = Grid::new((Y(size), X(size))).stride((Y(stride), X(stride))).edge(edge);
        let patches = rows.cut(|c| c.image, grid)?;
        prop_assert_eq!(patches.column(|c| c.window)?, rows.windows(|c| c.image, grid)?.column(|c| c.window)?);
        for patch in patches.rows()? {
            let patch = patch?;
            let ((Y(top), X(left)), (Y(bottom), X(right))) = (patch.window.start(), patch.window.end());
            for (bands, layer) in [(2, &patch.image), (1, &patch.mask)] {
                let (whole, shape) = (ramp(bands, height, width), (bands, (bottom - top) as usize, (right - left) as usize));
                let at = |(b, y, x)| *whole.get((b, y + top as usize, x + left as usize)).unwrap_or(&0);
                prop_assert_eq!(layer.load()?, Array3::from_shape_fn(shape, at));
            }
        }
    }
}

#[test]
fn the_windows_of_a_view_with_an_open_start_may_end_on_its_last_sample() -> Result {
    #[derive(Schema)]
    struct Recording {
        data: Lazy<f32, Time>,
    }
    let samples = patchframe::ndarray::Array1::zeros(40);
    let data = Lazy::from_array_with_rate(samples, 10, Seconds)?.slice(..Seconds(2.98))?;
    let windows = Dataset::from_rows([Recording { data }])?
        .cut(|c| c.data, Grid::new(Seconds(2.0)).edge(Edge::Clip))?;
    assert_eq!(windows.column(|c| c.data.padded(Time))?.lengths.to_vec(), [20, 10]);
    Ok(())
}
