//! Tile arrays, over a small format of the tests' own.

mod coordinates;
#[cfg(feature = "hdf5")]
mod fibre;
mod lost;
mod meaning;
mod order;
mod places;
mod rates;
mod reductions;
mod saved;
mod scanning;
mod views;
mod windows;

use patchframe::formats::Formats;
use patchframe::ndarray::{Array2, Axis};
use patchframe::prelude::*;
use patchframe::source::{Handle, ItemInfo, Overlap, Portable};
use patchframe::tiles::{Scan, TileArray};
use patchframe::{Error, Metres, Timestamp, Utc};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use tempfile::TempDir;

type Fibre = (Time, Distance);

const EPOCH: i64 = 1_709_251_200_000_000_000;

fn at_millis(millis: i64) -> Utc {
    Utc(Timestamp::from_unix_nanos(EPOCH + millis * 1_000_000))
}

/// What one file holds, as JSON. Channel `c` is the values plus `100 c`, at `10 + 2 c` metres.
#[derive(Serialize, Deserialize)]
struct Recording {
    start_millis: i64,
    rate: f64,
    channels: usize,
    values: Vec<i32>,
}

impl Recording {
    /// One channel at 100 Hz, from the sample `start` on.
    fn new(start: i64, values: impl IntoIterator<Item = i32>) -> Self {
        Self {
            start_millis: start * 10,
            rate: 100.0,
            channels: 1,
            values: values.into_iter().collect(),
        }
    }

    fn write(&self, path: PathBuf) -> PathBuf {
        std::fs::write(&path, serde_json::to_vec(self).unwrap()).unwrap();
        path
    }
}

/// Reads recordings, and lists the files that it opens.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Recordings {
    #[serde(skip)]
    opened: Arc<Mutex<Vec<PathBuf>>>,
}

impl Recordings {
    fn parse(path: &Path) -> Result<Recording> {
        serde_json::from_slice(&std::fs::read(path)?).map_err(Error::other)
    }

    fn take_opened(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.opened.lock().unwrap())
    }
}

impl Source for Recordings {
    const NAME: &str = "test.recordings";
    type Capability = Portable;
    type Item = PathBuf;
    type Element = i32;
    type Dims = Fibre;

    fn info(&self, path: &PathBuf) -> Result<ItemInfo<Fibre>> {
        self.opened.lock().unwrap().push(path.clone());
        let Recording { start_millis, rate, channels, values } = Self::parse(path)?;
        let timed = ItemInfo::new([values.len(), channels]).rate(rate, Seconds)?;
        timed.origin(at_millis(start_millis))?.rate(0.5, Metres)?.origin(Metres(10.0))
    }

    fn read_full(&self, path: &PathBuf) -> Result<Array2<i32>> {
        let Recording { channels, values, .. } = Self::parse(path)?;
        Ok(Array2::from_shape_fn([values.len(), channels], |(t, c)| values[t] + 100 * c as i32))
    }
}

fn formats() -> Formats {
    Formats::new().with(Recordings::default(), &["rec"]).unwrap()
}

/// A folder of recordings named `f0.rec`, `f1.rec` and so on.
struct Folder {
    temporary: TempDir,
    paths: Vec<PathBuf>,
    source: Handle<Recordings>,
}

impl Folder {
    fn of(recordings: impl IntoIterator<Item = Recording>) -> Self {
        let (temporary, source) =
            (TempDir::new().unwrap(), Handle::new(Recordings::default()).unwrap());
        let mut folder = Self { temporary, paths: Vec::new(), source };
        let write = |(n, it): (usize, Recording)| it.write(folder.path(&format!("f{n}.rec")));
        folder.paths = recordings.into_iter().enumerate().map(write).collect();
        folder
    }

    /// Each sample holds its own index.
    fn counting(tiles: impl IntoIterator<Item = Range<i32>>) -> Self {
        Self::of(tiles.into_iter().map(|tile| Recording::new(tile.start.into(), tile)))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.temporary.path().canonicalize().unwrap().join(name)
    }

    fn scan_with(&self, scan: Scan) -> Result<TileArray> {
        Ok(scan.items(&self.source, &self.paths)?.into_array())
    }

    fn scan(&self) -> TileArray {
        self.scan_with(Scan::along("time")).unwrap()
    }
}

fn first_channel(array: &TileArray) -> Result<Vec<i32>> {
    Ok(array.load()?.to_array::<i32>()?.index_axis(Axis(1), 0).iter().copied().collect())
}

fn part(array: &TileArray, samples: Range<i64>) -> Result<Vec<i32>> {
    first_channel(&array.slice(Time(samples.start)..Time(samples.end))?)
}

fn gaps(array: &TileArray) -> Vec<(usize, usize)> {
    let gaps = array.info().unwrap().gaps().iter();
    gaps.map(|gap| (gap.samples().start, gap.samples().end)).collect()
}

fn starts<S: Schema>(plan: Result<Dataset<WindowPlan<S, Time>>>) -> Vec<i64> {
    plan.unwrap().rows().unwrap().map(|row| row.unwrap().window.start().0).collect()
}
