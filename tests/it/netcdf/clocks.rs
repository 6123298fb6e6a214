//! CF's times, in each container, and scans along them.

use super::{clock, gaps, open};
use crate::instrument_files::variable;
use crate::support::{fails, seeded};
use patchframe::ErrorKind::{Conflict, Shape, Unsupported};
use patchframe::Utc;
use patchframe::formats::{Formats, Hdf5};
use patchframe::prelude::*;
use patchframe::source::Handle;
use patchframe::tiles::{Scan, TileArray};
use proptest::prelude::*;
use rust_hdf5::{H5File, VarLenUnicode};
use std::path::{Path, PathBuf};

const DAYS: &str = "days since 2020-01-01";
const SUFFIXES: &[&str] = &[
    "nc4",
    "nc3",
    #[cfg(feature = "zarr")]
    "zarr",
];

/// The variables `v` and `when`, which both hold `times`, in the container that the suffix names.
fn series(path: PathBuf, units: &str, calendar: &str, times: &[f64]) -> PathBuf {
    let attributes = [("units", units), ("calendar", calendar)];
    match path.extension().unwrap().to_str().unwrap() {
        "nc4" => netcdf4(&path, attributes, times).unwrap(),
        "nc3" => std::fs::write(&path, netcdf3(attributes, times)).unwrap(),
        _ => zarr(&path, attributes, times).unwrap(),
    }
    path
}

fn netcdf4(path: &Path, attributes: [(&str, &str); 2], times: &[f64]) -> rust_hdf5::Result<()> {
    let file = H5File::options().no_locking().create(path)?;
    let list = |name| {
        file.new_dataset::<f64>()
            .shape([times.len() as u64])
            .fill_value(9.969_209_968_386_869e36)
            .create(name)
    };
    let (when, values) = (list("when")?, list("v")?);
    when.write_raw(times).and(values.write_raw(times))?;
    for (name, text) in attributes {
        when.new_attr::<VarLenUnicode>().shape(()).create(name)?.write_string(text)?;
    }
    when.set_scale(None).and_then(|()| values.attach_scale(0, &when))?;
    file.close_no_sync()
}

fn netcdf3(attributes: [(&str, &str); 2], times: &[f64]) -> Vec<u8> {
    let words =
        |all: &[usize]| all.iter().flat_map(|it| (*it as u32).to_be_bytes()).collect::<Vec<_>>();
    let text =
        |it: &str| [words(&[it.len()]), it.into(), vec![0; it.len().wrapping_neg() % 4]].concat();
    let attributes =
        attributes.map(|(name, value)| [text(name), words(&[2]), text(value)].concat());
    let header = |end: usize| {
        let dims = [
            b"CDF\x01".into(),
            words(&[times.len(), 10, 1]),
            text("when"),
            words(&[0, 0, 0, 11, 2]),
        ];
        let when = [text("when"), words(&[1, 0, 12, 2]), attributes.concat(), words(&[6, 8, end])];
        [dims.concat(), when.concat(), text("v"), words(&[1, 0, 0, 0, 6, 8, end + 8])].concat()
    };
    [header(header(0).len()), times.iter().flat_map(|it| it.to_be_bytes().repeat(2)).collect()]
        .concat()
}

fn zarr(path: &Path, attributes: [(&str, &str); 2], times: &[f64]) -> Result {
    let [(_, units), (_, calendar)] = attributes;
    let array = serde_json::json!({"zarr_format": 2, "shape": [times.len()], "chunks": [times.len()],
        "dtype": "<f8", "compressor": null, "fill_value": null, "order": "C"});
    let attributes =
        serde_json::json!({"_ARRAY_DIMENSIONS": ["when"], "units": units, "calendar": calendar});
    for folder in ["when", "v"].map(|name| path.join(name)) {
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(".zarray"), array.to_string())?;
        std::fs::write(folder.join(".zattrs"), attributes.to_string())?;
        std::fs::write(
            folder.join("0"),
            times.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>(),
        )?;
    }
    Ok(std::fs::write(path.join(".zgroup"), r#"{"zarr_format": 2}"#)?)
}

/// Files of both kinds of netCDF, whose names run against the order given.
fn files(folder: &Path, calendar: &str, times: &[&[f64]]) -> Vec<PathBuf> {
    let path = |at: usize| folder.join(format!("{}.{}", 99 - at, SUFFIXES[at % 2]));
    times.iter().enumerate().map(|(at, times)| series(path(at), DAYS, calendar, times)).collect()
}

fn scan() -> Scan {
    Scan::along("when").options(variable("v"))
}

/// With −1 in gaps.
fn values(archive: &TileArray) -> Result<Vec<f64>> {
    Ok(archive.fill(-1.0).load()?.to_array::<f64>()?.into_iter().collect())
}

#[test]
fn every_spelling_gives_the_same_clock_in_every_container() -> Result {
    let folder = tempfile::tempdir()?;
    let cases = [
        ("hours since 1-1-1 00:00:0.0", "", 17_600_000.0, "2008-10-17T08:00:00Z"),
        ("hours since 1-1-1", "proleptic_gregorian", 17_600_000.0, "2008-10-19T08:00:00Z"),
        ("HR SINCE 1992-10-8 15:15:42.5 -6:00", "Gregorian", 0.0, "1992-10-08T21:15:42.500Z"),
        ("h since 2001-01-01T06:30+0530", "standard", 1.0, "2001-01-01T02:00:00Z"),
        ("hour since 2001-01-01 00:00:00 0:00", "", -1.0, "2000-12-31T23:00:00Z"),
        ("hrs after 20010203T040506Z", "", 0.0, "2001-02-03T04:05:06Z"),
        ("hours since 2001-03 UTC", "", 0.0, "2001-03-01T00:00:00Z"),
        ("hours since 2001-02-30", "360_day", 0.0, ""),
        ("hours since 1500-01-01", "", 0.0, ""),
    ];
    for (at, (units, calendar, first, start)) in cases.into_iter().enumerate() {
        for suffix in SUFFIXES {
            let path = folder.path().join(format!("{at}.{suffix}"));
            let path = series(path, units, calendar, &[first, first + 1.0, first + 2.0]);
            assert_eq!(clock(&open(&path, "v")?), ["1/3600", start], "{units} in {suffix}");
        }
    }
    let typed =
        Handle::new(Hdf5::<f64, Time>::with(variable("v")))?.item(folder.path().join("3.nc3"));
    assert_eq!(typed.slice(Utc("2001-01-01T03:00:00Z".parse()?)..)?.load()?.to_vec(), [2.0, 3.0]);
    Ok(())
}

#[test]
fn a_clock_that_cannot_be_read_stops_a_scan_and_leaves_the_values() -> Result {
    let folder = tempfile::tempdir()?;
    let cases = [
        ("months since 2020-01-01", "", [0.0, 1.0], "no definite dates"),
        ("days since 2021-02-29", "", [0.0, 1.0], "no definite dates"),
        ("days since 2020-01-01 00:00 CET", "", [0.0, 1.0], "no definite dates"),
        (DAYS, "lunar", [0.0, 1.0], "calendar"),
        (DAYS, "", [1.0, 0.0], "ascend"),
        (DAYS, "", [0.0, 9.969_209_968_386_869e36], "missing"),
    ];
    for (at, (units, calendar, times, why)) in cases.into_iter().enumerate() {
        for suffix in SUFFIXES {
            let name = format!("{at}.{suffix}");
            let path = series(folder.path().join(&name), units, calendar, &times);
            assert_eq!(open(&path, "v")?.load()?.to_array::<f64>()?.as_slice(), Some(&times[..]));
            fails(scan().files([path]), Unsupported, &[&name, why]);
        }
    }
    Ok(())
}

#[test]
fn months_calendars_and_uneven_steps_are_joined_in_order_of_time() -> Result {
    type Times = &'static [f64];
    let cases: [(&str, &[Times], Times); 8] = [
        ("", &[&[0.0], &[31.0], &[91.0]], &[0.0, 31.0, -1.0, 91.0]),
        ("noleap", &[&[15.5], &[45.0], &[105.0]], &[15.5, 45.0, -1.0, 105.0]),
        (
            "",
            &[&[0.0, 31.0, 60.0], &[121.0], &[182.0, 213.0]],
            &[0.0, 31.0, 60.0, -1.0, 121.0, -1.0, 182.0, 213.0],
        ),
        ("360_day", &[&[58.0, 59.0], &[61.0, 62.0]], &[58.0, 59.0, -1.0, 61.0, 62.0]),
        ("", &[&[0.0], &[1.0, 2.0], &[4.0]], &[0.0, 1.0, 2.0, -1.0, 4.0]),
        ("", &[&[0.001], &[1.0], &[3.002], &[4.001]], &[0.001, 1.0, -1.0, 3.002, 4.001]),
        ("", &[&[0.0, 0.1, 0.7], &[0.9], &[5.0, 5.5, 5.6]], &[0.0, 0.1, 0.7, 0.9, 5.0, 5.5, 5.6]),
        ("", &[&[], &[2.0], &[3.0]], &[2.0, 3.0]),
    ];
    for (calendar, times, joined) in cases {
        let folder = tempfile::tempdir()?;
        files(folder.path(), calendar, times);
        assert_eq!(values(scan().files([folder.path()])?.array())?, joined);
    }
    let folder = tempfile::tempdir()?;
    let uneven = files(folder.path(), "", &[&[0.0, 0.1, 0.7], &[0.5, 0.8, 0.9]]);
    fails(scan().files(&uneven), Conflict, &["overlaps"]);
    let first = scan().files(&uneven[..1])?.into_array();
    fails(scan().adding_to(&first).files(&uneven), Conflict, &["overlaps"]);
    let model = series(folder.path().join("model.nc3"), DAYS, "noleap", &[9.0]);
    fails(scan().files([&uneven[0], &model]), Shape, &["noleap"]);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn files_of_one_step_lie_at_their_hours_however_they_were_added(
        later in prop::collection::btree_set(2..30_u8, 0..6),
        early in 1..4_usize,
    ) {
        let hours: Vec<_> = [0, 1].into_iter().chain(later).map(f64::from).collect();
        let days: Vec<_> = hours.iter().map(|hour| [45_000.0 + hour / 24.0]).collect();
        let folder = tempfile::tempdir()?;
        let paths = files(folder.path(), "", &days.iter().map(|day| &day[..]).collect::<Vec<_>>());
        let saved = folder.path().join("saved.tiles");
        scan().files(paths.iter().rev().take(early))?.array().save(&saved)?;
        let archive = scan().adding_to(&TileArray::open(&saved)?).files(&paths)?.into_array();

        let slot = |hour| hours.iter().position(|it| *it == f64::from(hour)).map_or(-1.0, |at| days[at][0]);
        prop_assert_eq!(values(&archive)?, (0..=hours[hours.len() - 1] as u8).map(slot).collect::<Vec<_>>());
        prop_assert_eq!(clock(&archive.erase()), ["1/3600", "2143-03-17T00:00:00Z"]);
        prop_assert_eq!(gaps(&archive.erase()).is_empty(), archive.shape() == [hours.len()]);
    }
}

#[test]
fn what_an_earlier_release_saved_keeps_the_clock_that_it_rounded() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.nc");
    let file = H5File::options().no_locking().create(&path).unwrap();
    let [time, rain] =
        ["time", "rain"].map(|it| file.new_dataset::<f64>().shape([3]).create(it).unwrap());
    time.write_raw(&[0.0, 1.0 / 3.0, 2.0 / 3.0]).unwrap();
    let units = time.new_attr::<VarLenUnicode>().shape(()).create("units").unwrap();
    units.write_string("seconds since 2020-01-01").unwrap();
    time.set_scale(None).and_then(|()| rain.attach_scale(0, &time)).unwrap();
    file.close_no_sync().unwrap();

    let released = r#"{"id": 1, "name": "hdf5", "reach": "Portable", "recipe": {"options": {"variable": "rain"}}}"#;
    let released = Formats::new().reopen(&serde_json::from_str(released).unwrap(), &path)?;
    assert_eq!(clock(&released)[0], "1000000/333333");
    assert_eq!(clock(&open(&path, "rain")?)[0], "3");
    Ok(())
}
