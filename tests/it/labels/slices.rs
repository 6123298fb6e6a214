//! Slices in a batch, which follow the row's array.

use super::*;
use patchframe::loader::Augmentation;
use patchframe::ndarray::{Array1, array, s};
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::{Timestamp, Utc};

#[derive(Schema)]
struct Recording {
    samples: Lazy<i32, Time>,
    heard: Slice<Seconds>,
    clock: Slice<Utc>,
    counted: Slice<Time>,
    click: Slice<Seconds>,
}

const START: i64 = 1_700_000_000_000_000_000;

fn seconds(start: f64, end: f64) -> Result<Slice<Seconds>> {
    Slice::new(Seconds(start)..Seconds(end))
}

fn instants(start: i64, end: i64) -> Result<Slice<Utc>> {
    Slice::new(Utc(Timestamp::from_unix_nanos(start))..Utc(Timestamp::from_unix_nanos(end)))
}

/// Each sample is its own number, at 10 a second. A call spans 12..17, and 20 is a click.
fn recording() -> Result<Dataset<Recording>> {
    let info =
        ItemInfo::new(40).rate(10, Seconds)?.origin(Utc(Timestamp::from_unix_nanos(START)))?;
    Dataset::from_rows([Recording {
        samples: Handle::new(InMemory::new().with_info(Array1::from_iter(0..40), info)?)?
            .item(0_u64),
        heard: seconds(1.25, 1.7)?,
        clock: instants(START + 1_200_000_000, START + 1_700_000_000)?,
        counted: Slice::new(Time(12)..Time(17))?,
        click: seconds(2.0, 2.0)?,
    }])
}

#[test]
fn timed_labels_follow_crops_and_flips_in_every_unit() -> Result {
    let loader = recording()?.batches(1, |c| (c.samples, c.heard, c.clock, c.counted, c.click));
    let (loader, mut times_gone) = (loader.random_crop(Seconds(1.0)).random_flip(Time), 0);
    for epoch in 0..60 {
        let (samples, heard, clock, counted, click) = first(&loader, epoch)?;
        let find = |from: i32, to: i32| {
            let mut places = (0..10).filter(|&at| (from..to).contains(&samples[[0, at as usize]]));
            places.next().map(|start: i64| (start, places.next_back().unwrap_or(start) + 1))
        };
        let overlap_nothing = |slice: Slice<Seconds>| -> Result<bool> {
            let all = Dataset::from_rows([Recording {
                heard: seconds(-9.0, 9.0)?,
                ..recording()?.row(0)?
            }])?;
            Ok(!all.column(|c| c.heard.overlaps(slice))?[0])
        };
        match find(12, 17) {
            Some((start, end)) => {
                assert_eq!(counted[0], Slice::new(Time(start)..Time(end))?);
                assert_eq!(heard[0], seconds(start as f64 / 10.0, end as f64 / 10.0)?);
                assert_eq!(clock[0], instants(start * 100_000_000, end * 100_000_000)?);
            }
            None => {
                assert!(overlap_nothing(heard[0])? && counted[0].start() == counted[0].end());
                times_gone += 1;
            }
        }
        match find(20, 21) {
            Some((at, _)) => assert_eq!(click[0], seconds(at as f64 / 10.0, at as f64 / 10.0)?),
            None => assert!(overlap_nothing(click[0])?),
        }
    }
    assert!((10..50).contains(&times_gone), "{times_gone}");
    Ok(())
}

#[test]
fn slices_stay_unless_their_dimensions_may_move() -> Result {
    let windows = recording()?.cut(|c| c.samples, Grid::new(Time(10)))?;
    let loader =
        || windows.batches(4, |c| (c.samples.quantities().convert::<f32>(), c.window, c.counted));
    type Spans = Vec<Slice<Time>>;
    let second = |loader: Batches<(_, Spans, Spans)>| -> Result<_> {
        let (_, windows, calls) = first(&loader, 0)?;
        Ok([windows[1], calls[1]].map(|it| (it.start().0, it.end().0)))
    };
    assert_eq!(second(loader())?, [(10, 20), (12, 17)]);
    assert_eq!(second(loader().random_noise(0.0..1.0))?, [(10, 20), (12, 17)]);
    let never = Augmentation::new().random_flip(Time);
    assert_eq!(second(loader().sometimes(0.0, never))?, [(0, 10), (2, 7)]);
    let own = Augmentation::new().augment(|row, _| row.crop(Time(1)..Time(5)));
    assert_eq!(second(loader().sometimes(0.0, own.clone()))?, [(10, 20), (2, 7)]);
    assert_eq!(second(loader().then(own))?, [(0, 4), (1, 4)]);
    let flipped =
        windows.batches(4, |c| (c.samples.flip(Time).convert::<f32>(), c.window, c.counted));
    assert_eq!(second(flipped)?, [(10, 20), (3, 8)]);
    Ok(())
}

#[test]
fn a_window_on_the_result_of_a_step_becomes_the_whole_crop() -> Result {
    let flipped = recording()?.assign(|c| c.samples.set(c.samples.flip(Time)))?;
    let windows = flipped.cut(|c| c.samples, Grid::new(Time(10)))?;
    let whole = vec![Slice::new(Time(0)..Time(6))?; 4];
    let plain = windows.batches(4, |c| (c.samples, c.window)).random_crop(Time(6));
    assert_eq!(first(&plain, 0)?.1, whole);
    let stepped =
        windows.batches(4, |c| (c.samples.convert::<f32>(), c.window)).random_crop(Time(6));
    assert_eq!(first(&stepped, 0)?.1, whole);
    let timed = flipped.cut(|c| c.samples, Grid::new(Seconds(1.0)))?;
    let timed = timed.batches(4, |c| (c.samples.convert::<f32>(), c.window)).random_crop(Time(6));
    assert_eq!(first(&timed, 0)?.1, vec![seconds(0.0, 0.6)?; 4]);
    Ok(())
}

#[derive(Schema)]
struct Cutout {
    bbox: Slice<(Y, X)>,
    #[patchframe(slice_by = bbox)]
    pixels: Lazy<u8, (Band, Y, X)>,
}

#[test]
fn an_attached_array_keeps_what_its_box_held() -> Result {
    let boxes = [[1, 2, 3, 3], [9, 9, 11, 11]];
    let image = painted(12, &boxes);
    let cutouts =
        Dataset::from_rows(boxes.map(|it| Cutout { bbox: slice(it), pixels: image.clone() }))?;
    let rows = Dataset::from_rows([Scene { id: 0, image }])?
        .attach(&cutouts, |_, _| patchframe::join::all_pairs(lit(true)))?;
    let loader = rows.batches(1, |c| (c.image.slice(X(0)..X(8)).flip(X), c.attached));
    let cell = first(&loader, 0)?.1.remove(0);
    assert_eq!(cell.column(|c| c.bbox)?, [slice([5, 2, 7, 3])]);
    assert_eq!(cell.column(|c| c.pixels)?.slice(s![0, 0, .., ..]), array![[1, 1]]);
    Ok(())
}
