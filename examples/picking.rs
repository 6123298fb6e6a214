//! From miniSEED day files and a catalogue of picks to a phase picker's inputs and targets.
//!
//! `cargo run --release --features seismic --example picking [-- FOLDER]`, where `FOLDER` holds an
//! SDS archive in `sds/`, and `picks.csv`.

use patchframe::formats::MiniSeed;
use patchframe::loader::Vocabulary;
use patchframe::ndarray::Axis;
use patchframe::prelude::*;
use patchframe::transform::Butterworth;
use patchframe::{Timestamp, Utc};
use patchframe_examples::{Input, stations};

#[derive(Schema)]
struct Pick {
    network: String,
    station: String,
    phase: String,
    time: Timestamp,
}

fn main() -> Result {
    let input = Input::argument_or(stations::write_sample)?;

    let stations = MiniSeed::<i32>::discover_stations(input.path().join("sds"))?;
    let picks = Pick::read_csv(input.path().join("picks.csv"))?;
    let phases = Vocabulary::new(["P", "S"])?;
    let instant = |pick: Cols<Pick>| Utc::between(pick.time, pick.time);
    let windows =
        stations.cut(|c| c.data, Grid::new(Seconds(60.0)))?.attach(&picks, |w, pick| {
            w.network.eq(pick.network)
                & w.station.eq(pick.station)
                & w.data.extent_in(Utc).overlaps(instant(pick))
        })?;

    // Most windows are noise, so draw those with each phase, and those with none, equally often.
    let band = Butterworth::band_pass(Hertz(1.0)..Hertz(20.0)).zero_phase();
    let loader = windows
        .balanced(|c| c.attached.list(|pick| pick.phase))
        .batches(8, |c| {
            let trace = c.data.filtered(band).resample(100).standardize_each(Channel);
            let arrival = |pick: Cols<Pick>| (instant(pick), pick.phase.class_in(&phases));
            (trace, c.attached.peaks_like(trace, arrival, phases.len(), Seconds(0.1)))
        })
        .random_crop(Seconds(30.0))
        .draws(16)
        .shuffle(7);

    println!("{} stations, {} picks and {} windows", stations.len(), picks.len(), windows.len());
    for batch in loader.epoch(0) {
        let (traces, peaks) = batch?;
        let in_view = peaks.map_axis(Axis(2), |peak| u32::from(peak.iter().any(|it| *it > 0.9)));
        println!(
            "{:?} and {:?}, with P and S in {}",
            traces.shape(),
            peaks.shape(),
            in_view.sum_axis(Axis(0))
        );
    }
    Ok(())
}
