//! Fibre-optic sensing: from a folder of recordings to batches of the windows around events.
//!
//! `das [FOLDER [EVENTS.csv]]`, where the catalogue has the columns `origin` and `duration`.
//! What is left out is made up. It needs the feature `hdf5`, and with `plot` it also draws.

use patchframe::array::{DType, Element};
use patchframe::prelude::*;
use patchframe::tiles::{Scan, TileArray};
use patchframe::transform::ConvertsTo;
use patchframe::{Error, Timestamp};
use rust_hdf5::H5File;
use std::path::{Path, PathBuf};

/// A row of the catalogue.
#[derive(Schema)]
struct Entry {
    origin: Timestamp,
    duration: f64,
}

#[derive(Schema)]
struct Event {
    span: Slice<Seconds>,
}

#[derive(Schema)]
struct Fibre<T: Element> {
    strain: Lazy<T, (Time, Distance)>,
}

#[derive(Schema)]
struct Patch<T: Element> {
    window: Slice<Seconds>,
    #[patchframe(slice_by = window)]
    strain: Lazy<T, (Time, Distance)>,
}

fn main() -> Result {
    let (mut arguments, scratch) =
        (std::env::args_os().skip(1).map(PathBuf::from), tempfile::tempdir()?);
    let folder = match arguments.next() {
        Some(folder) => folder,
        None => record(scratch.path()).map_err(Error::other)?,
    };

    let scanned = Scan::along("time").progress(true).files([folder])?;
    scanned.unreadable().iter().for_each(|error| eprintln!("left out {error}"));
    let archive = scanned.array();
    println!("{archive}\n\nGaps:\n{}", archive.gaps(Time)?);

    let events = match arguments.next() {
        Some(catalogue) => read_events(&catalogue, archive)?,
        None => made_up_events(archive)?,
    };
    match archive.dtype() {
        DType::I16 => load::<i16>(archive, &events),
        DType::I32 => load::<i32>(archive, &events),
        DType::F64 => load::<f64>(archive, &events),
        _ => load::<f32>(archive, &events),
    }
}

/// Loads the windows that touch an event.
fn load<T: Element + ConvertsTo<f64>>(archive: &TileArray, events: &Dataset<Event>) -> Result {
    let fibre = Dataset::from_rows([Fibre::<T> { strain: archive.lazy()? }])?;
    // Windows are planned run by run, so none reaches into a gap.
    let windows = fibre.windows(|c| c.strain, Grid::new(Seconds(1.0)).stride(Seconds(0.5)))?;
    let plan = windows.semi_join(events, |w, event| w.window.overlaps(event.span))?;
    println!("{} of {} windows touch an event", plan.len(), windows.len());

    let patches = fibre.explode(&plan)?.select::<Patch<T>>()?;
    for batch in patches.batches(4, |c| c.strain.convert::<f64>()).shuffle(7).epoch(0) {
        let batch = batch?;
        let power = batch.pow2().mean().unwrap_or(0.0);
        println!("a batch of {:?}, with a mean power of {power:.3e}", batch.shape());
    }

    #[cfg(feature = "plot")]
    patchframe::plot::waterfall(&archive.fill(0).lazy::<T, _>()?)?
        .titled("The whole archive, with its gaps at zero")?
        .save(patchframe_examples::output("das.png")?)?;
    Ok(())
}

fn read_events(catalogue: &Path, archive: &TileArray) -> Result<Dataset<Event>> {
    let start =
        archive.info()?.start_time().ok_or_else(|| Error::other("the files have no start time"))?;
    let event = |entry: Result<Entry>| {
        let Entry { origin, duration } = entry?;
        let from = origin.unix_nanos().saturating_sub(start.unix_nanos()) as f64 / 1e9;
        Ok(Event { span: Slice::new(Seconds(from)..Seconds(from + duration))? })
    };
    Dataset::from_rows(Entry::read_csv(catalogue)?.rows()?.map(event).collect::<Result<Vec<_>>>()?)
}

/// Two seconds each, a quarter and three quarters of the way through the archive.
fn made_up_events(archive: &TileArray) -> Result<Dataset<Event>> {
    let rate =
        archive.info()?.sample_rate().ok_or_else(|| Error::other("the files have no rate"))?;
    let [first, second] = [0.25, 0.75].map(|share| {
        let from = share * archive.shape()[0] as f64 / rate.to_f64();
        Slice::new(Seconds(from)..Seconds(from + 2.0))
    });
    Dataset::from_rows([Event { span: first? }, Event { span: second? }])
}

/// Writes 40 seconds in files of five, as an ASN interrogator does, and loses the fifth file.
/// A wave runs down the fibre at 10 seconds and again at 30.
fn record(folder: &Path) -> rust_hdf5::Result<PathBuf> {
    let (rate, rows, loci) = (200.0, 1000, 64);
    for start in [0.0, 5.0, 10.0, 15.0, 25.0, 30.0, 35.0] {
        let strain = |at: u64| {
            let (time, locus) = (start + (at / loci) as f64 / rate, (at % loci) as f64);
            let since = time % 20.0 - 10.0 - locus / 64.0;
            let wave = if since < 0.0 { 0.0 } else { (25.0 * since).sin() * (-2.0 * since).exp() };
            (wave + 0.05 * (1.7 * locus + 40.0 * time).sin()) as f32
        };
        let file = H5File::create(folder.join(format!("{start}.h5")))?;
        let data = file.root_group().new_dataset::<f32>().shape([rows, loci]).create("data")?;
        data.write_raw(&(0..rows * loci).map(strain).collect::<Vec<_>>())?;
        let header = file.create_group("header")?;
        for (name, number) in [("dt", 1.0 / rate), ("dx", 2.0), ("time", 1_709_251_200.0 + start)] {
            header.new_dataset::<f64>().shape([1]).create(name)?.write_raw(&[number])?;
        }
        file.close_no_sync()?;
    }
    Ok(folder.to_owned())
}
