//! SDS archives as a row for each station.

use crate::miniseed::{Record, record};
use crate::support::{fails, seeded};
use patchframe::formats::MiniSeed;
use patchframe::ndarray::{Array2, array};
use patchframe::prelude::*;
use patchframe::{ErrorKind, Utc};
use proptest::collection::vec;
use proptest::prelude::*;
use std::fs;
use std::io::Write;
use std::path::Path;

/// Adds a record to a day's file, in the folders of an SDS archive.
fn add(root: &Path, id: &str, day: usize, record: Record) -> Result {
    let folder = root.join("2024").join(id.replace('.', "/") + ".D");
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{id}.D.2024.{:03}", 61 + day));
    let record = Record { channel: id.chars().last().unwrap(), ..record };
    Ok(fs::File::options().create(true).append(true).open(path)?.write_all(&record.bytes())?)
}

proptest! {
    #![proptest_config(seeded(64))]

    /// Each record is some samples early or late, and may begin a new file.
    #[test]
    fn samples_lie_where_their_clocks_put_them(components in vec((1..5_i32, vec((-1..4_i32, 3..9_i32, any::<bool>()), 1..6)), 1..4)) {
        let (root, mut naive) = (tempfile::tempdir()?, Array2::from_elem((components.len(), 80), -1));
        let (mut first, mut last, mut value) = (usize::MAX, 0, 0);
        for (row, (start, records)) in components.iter().enumerate() {
            let (mut end, mut day) = (*start, 0);
            for (number, &(jump, len, is_new_day)) in records.iter().enumerate() {
                let (at, samples) = (end + jump, Vec::from_iter(value..value + len));
                if jump == 1 && number > 0 {
                    naive[[row, end as usize]] = value - 1;
                }
                for (at, &sample) in (at as usize..).zip(&samples).skip(usize::from(jump < 0 && number > 0)) {
                    naive[[row, at]] = sample;
                }
                day += usize::from(is_new_day);
                add(root.path(), &format!("XX.TEST.00.HH{}", ["E", "N", "Z"][row]), day, record(at as u32 * 10_000, samples))?;
                (end, value) = (at + len, value + len);
                (first, last) = (first.min(at as usize), last.max(end as usize));
            }
        }
        let naive = naive.slice_move(patchframe::ndarray::s![.., first..last]);
        let stations = MiniSeed::<i32>::discover_stations(&root)?;
        prop_assert_eq!(stations.get("XX.TEST.00.HH")?.data.fill(-1).load()?, naive.view());

        let whole = Vec::from_iter(naive.columns().into_iter().map(|it| it.iter().all(|&it| it >= 0)));
        let runs = whole.split(|is_whole| !is_whole).map(|run| run.len().saturating_sub(2));
        let windows = stations.cut(|c| c.data, Grid::new(Time(3)).stride(Time(1)))?;
        prop_assert_eq!(windows.len(), runs.sum::<usize>());
        for window in windows.values(|c| c.data)? {
            prop_assert!(window?.iter().all(|&it| it >= 0));
        }
    }
}

fn archive() -> Result<tempfile::TempDir> {
    let root = tempfile::tempdir()?;
    add(root.path(), "XX.A..HHZ", 0, record(0, [1, 2]))?;
    add(root.path(), "XX.A..HHZ", 1, record(25_000, [3, 4]))?;
    add(root.path(), "XX.A..HHE", 0, record(12_000, [5, 6, 7]))?;
    add(root.path(), "XX.A..LHZ", 0, Record { hertz: 1, ..record(0, [8]) })?;
    fs::write(root.path().join("XX.A..LOG.L.2024.061"), "a log")?;
    Ok(root)
}

#[test]
fn each_instrument_is_a_row() -> Result {
    let root = archive()?;
    let stations = MiniSeed::<i32>::discover_stations(&root)?;
    assert_eq!(stations.labels()?, ["XX.A..HH", "XX.A..LH"]);
    let first = stations.row(0)?;
    assert_eq!([first.network, first.station, first.location], ["XX", "A", ""]);
    assert_eq!(first.channels, ["HHE", "HHZ"]);
    assert_eq!(first.data.info()?.attributes()["channels"][1], "XX.A..HHZ");
    let later = first.data.slice(Utc("2024-03-01T00:00:00.01Z".parse()?)..)?;
    assert_eq!(later.load()?, array![[5, 6, 7], [2, 3, 4]]);
    assert_eq!(stations.cut(|c| c.data, Grid::new(Time(3)))?.len(), 1);
    assert!(first.data.load().is_err());
    assert_eq!(MiniSeed::<i32>::discover_stations(root.path().join("**/*.LH?.D.*"))?.len(), 1);
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn stations_are_saved() -> Result {
    let root = archive()?;
    MiniSeed::<i32>::discover_stations(&root)?.save(root.path().join("saved"))?;
    let again = Dataset::<patchframe::store::Station<i32>>::load(root.path().join("saved"))?;
    assert_eq!(again.row(0)?.data.fill(0).load()?, array![[0, 5, 6, 7], [1, 2, 3, 4]]);
    Ok(())
}

#[test]
fn faults_are_named() -> Result {
    let root = archive()?;
    add(root.path(), "XX.A..HHZ", 2, record(25_000, [0, 0, 9]))?;
    fs::write(root.path().join("XX.A..HHZ.D.2024.070"), "cut")?;
    let shown = MiniSeed::<i32>::discover_stations(&root)?.to_string();
    assert!(shown.contains("2024.070") && shown.contains("recorded twice"), "{shown}");

    fails(MiniSeed::<f32>::discover_stations(&root), ErrorKind::SchemaMismatch, &["XX.A..HH"]);
    fails(
        MiniSeed::<i32>::discover_stations(root.path().join("*.L.*")),
        ErrorKind::Io,
        &["NET.STA"],
    );
    add(root.path(), "XX.A..HHN", 0, Record { hertz: 50, ..record(0, [1]) })?;
    fails(MiniSeed::<i32>::discover_stations(&root), ErrorKind::SchemaMismatch, &["HHN", "50 Hz"]);
    Ok(())
}

#[test]
fn a_model_runs_on_each_side_of_a_gap() -> Result {
    let root = tempfile::tempdir()?;
    add(root.path(), "XX.A..HHZ", 0, record(0, [0, 0, 9]))?;
    add(root.path(), "XX.A..HHZ", 1, record(70_000, [9, 9, 0]))?;
    let stations = MiniSeed::<i32>::discover_stations(&root)?;
    let inference = patchframe::loader::Inference::new(Grid::new(Seconds(0.02)).edge(Edge::Pad));
    let scores = inference.run(&stations, |c| c.data.convert::<f32>(), Ok)?;
    let picks = scores.events(["P"], 5.0, Seconds(0.0))?;
    let spans = picks.rows()?.map(|pick| pick.map(|it| (it.span.start().0, it.span.end().0)));
    assert_eq!(spans.collect::<Result<Vec<_>>>()?, [(0.02, 0.03), (0.07, 0.09)]);
    Ok(())
}
