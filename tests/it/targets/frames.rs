//! What each kind of target holds, and that it is an array like any other.

use super::{Event, Labelled, labelled, timed};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, Null, OutOfBounds as Outside, SchemaMismatch};
use patchframe::dims::Class;
use patchframe::ndarray::{Array1, array, s};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::store::NpyStore;
use patchframe::testing::assert_transform_contract;
use patchframe::{Chain, Classes, Registry, Timestamp, Utc};

#[derive(Schema)]
struct Targets {
    frames: Classes<f32, (Class, Time)>,
    numbers: Classes<i64, Time>,
    peaks: Classes<f32, (Class, Time)>,
}

fn targets(c: Cols<Labelled>) -> Cols<Targets> {
    Cols::<Targets> {
        frames: c.attached.frames_like(c.data, timed, 3),
        numbers: c.attached.classes_like(c.data, timed, -1),
        peaks: c.attached.peaks_like(c.data, timed, 3, Seconds(0.1)),
    }
}

fn sample() -> Result<Dataset<Labelled>> {
    labelled(
        &[8, 8],
        &[(0.2, 0.3, 1), (0.1, 0.5, 0), (0.7, 0.7, 2), (0.61, 0.63, 1), (0.8, 9.0, 0)],
    )
}

#[test]
fn a_short_event_shows_within_a_long_one_and_an_instant_marks_its_frame() -> Result {
    let Targets { frames, numbers, peaks } = sample()?.project(targets)?.row(0)?;
    assert_eq!(numbers.load()?, array![-1, 0, 1, 0, 0, -1, 1, 2]);
    let due = array![[0, 1, 1, 1, 1, 0, 0, 0], [0, 0, 1, 0, 0, 0, 1, 0], [0, 0, 0, 0, 0, 0, 0, 1]];
    assert_eq!(frames.load()?, due.mapv(|it| it as f32));
    assert_transform_contract(&*frames, &Registry::new());
    assert_transform_contract(&*numbers, &Registry::new());
    assert_transform_contract(&*peaks, &Registry::new());
    Ok(())
}

#[test]
fn a_pick_in_utc_peaks_at_its_sample_also_in_a_window_and_flipped() -> Result {
    #[derive(Schema)]
    struct Trace {
        station: u8,
        data: Lazy<f32, Time>,
    }
    #[derive(Schema)]
    struct Pick {
        station: u8,
        at: Option<Timestamp>,
        phase: u8,
    }
    let after = |millis: i64| Timestamp::from_unix_nanos((1_700_000_000_000 + millis) * 1_000_000);
    let info = ItemInfo::<Time>::new(200).rate(100, Seconds)?.origin(Utc(after(0)))?;
    let data = Handle::new(InMemory::new().with_info(Array1::zeros(200), info)?)?.item(0_u64);
    let picks = [(Some(1000), 0), (Some(1205), 1), (Some(1260), 1), (None, 0)];
    let picks = picks.map(|(at, phase)| Pick { station: 0, at: at.map(after), phase });
    let traces = Dataset::from_rows([Trace { station: 0, data }])?
        .attach(&Dataset::from_rows(picks)?, |trace, pick| trace.station.eq(pick.station))?;
    let (peaks, flipped) = traces.column(|c| {
        let data = c.data.slice(Utc(after(900))..Utc(after(1250)));
        let pick = |p: Cols<Pick>| (Utc::between(p.at, p.at), p.phase);
        let peaks = |data| c.attached.peaks_like(data, pick, 2, Seconds(0.02));
        (peaks(data), peaks(data.flip(Time)))
    })?;
    assert_eq!(peaks.dim(), (1, 2, 35));
    for ((_, phase, at), found) in peaks.indexed_iter() {
        let bell = |pick: f64| (-(90.0 + at as f64 - pick).powi(2) / 8.0).exp() as f32;
        let due = if phase == 0 { bell(100.0) } else { bell(120.5).max(bell(126.0)) };
        assert!((found - due).abs() < 1e-6, "{phase}, {at}: {found} and {due}");
        assert!((flipped[[0, phase, 34 - at]] - due).abs() < 1e-6);
    }
    Ok(())
}

#[test]
fn targets_are_the_same_deferred_offloaded_and_saved() -> Result {
    let all = |rows: &Dataset<Targets>| rows.column(|c| (c.frames, c.numbers, c.peaks));
    let (rows, folder) = (sample()?, tempfile::tempdir()?);
    let store = NpyStore::new(folder.path().join("store"));
    let due = all(&rows.project(targets)?)?;

    let json = rows.defer_as("rows").project(targets)?.chain()?.to_json()?;
    let chain = Chain::<Targets>::from_json(&json, &Registry::new())?;
    assert_eq!(all(&chain.bind("rows", &rows)?.replay()?.collect()?)?, due);

    let offloaded = rows.project(targets)?.offload(|c| c.frames, &store)?;
    assert_eq!(all(&offloaded)?, due);
    let cut = offloaded.cut(|c| c.frames, Grid::new(Seconds(0.4)))?.column(|c| c.numbers)?;
    assert_eq!(cut.row(1), due.1.slice(s![0, 4..]));

    #[cfg(feature = "parquet")]
    {
        let on_disk = rows.offload(|c| c.data, &store)?;
        on_disk.project(targets)?.save(folder.path().join("arrays"))?;
        assert_eq!(all(&Dataset::load(folder.path().join("arrays"))?)?, due);
        on_disk.extend(targets)?.save(folder.path().join("rules"))?;
        assert_eq!(all(&Dataset::<Erased>::load(folder.path().join("rules"))?.narrow()?)?, due);
    }
    Ok(())
}

#[test]
fn a_bad_class_or_unit_is_an_error_that_names_its_row() -> Result {
    let rows = sample()?;
    let words = ["class 2", "0..2", "row", "in its dataset"];
    fails(rows.column(|c| c.attached.frames_like(c.data, timed, 2)), Outside, &words);
    fails(rows.column(|c| c.attached.multi_hot(c.data, timed, 2)), Outside, &words);
    fails(
        rows.column(|c| c.attached.multi_hot(c.data, timed, 0)),
        InvalidArgument,
        &["at least 1"],
    );
    let flat = rows.column(|c| c.attached.peaks_like(c.data, timed, 3, Seconds(0.0)));
    fails(flat, InvalidArgument, &["deviation"]);
    let unknown = |e: Cols<Event>| (e.span, e.class.position_in([0, 1]));
    fails(rows.column(|c| c.attached.classes_like(c.data, unknown, 0)), Null, &["class is null"]);

    let data = Lazy::from_array(Array1::zeros(4));
    let no_rate = Dataset::from_rows([Labelled { data, ..rows.row(0)? }])?;
    fails(no_rate.column(|c| c.attached.frames_like(c.data, timed, 3)), SchemaMismatch, &["rate"]);
    fails(no_rate.column(|c| c.attached.multi_hot(c.data, timed, 3)), SchemaMismatch, &["rate"]);
    Ok(())
}
