//! The layouts of fibre-optic instruments in HDF5.

use crate::array_files::{Folder, assert_format_contract};
use crate::hdf5;
use crate::instrument_files::{assert_reads, assert_refused, open, variable};
use patchframe::formats::{Das, Dialect, OpenOptions};
use patchframe::ndarray::{Array2, Array3, ArrayRef, Dimension, s};
use patchframe::source::{Handle, Overlap};
use patchframe::{ErrorKind, Metres, Timestamp, Utc};
use rust_hdf5::{H5Dataset, H5File, H5Group, LibverBound, VarLenUnicode};
use std::path::{Path, PathBuf};

const START: &str = "2024-03-01T00:00:00.250Z";
const START_SECONDS: f64 = 1_709_251_200.25;

/// 40 rows at 200 Hz, by 5 loci that lie every 2 m from 100 m.
fn samples() -> Array2<f32> {
    Array2::from_shape_fn((40, 5), |(row, locus)| (10 * row + locus) as f32)
}

fn write(folder: &Folder, fill: impl FnOnce(&H5File)) -> PathBuf {
    hdf5::write(folder, LibverBound::Earliest, fill)
}

fn add_array<D: Dimension>(group: &H5Group, name: &str, array: &ArrayRef<f32, D>) -> H5Dataset {
    let shape: Vec<_> = array.shape().iter().map(|&len| len as u64).collect();
    let chunks: Vec<_> = shape.iter().map(|len| len.div_ceil(3)).collect();
    let builder = group.new_dataset::<f32>().shape(shape).chunk(&chunks).deflate(1);
    let dataset = builder.create(name).unwrap();
    dataset.write_raw(&array.iter().copied().collect::<Vec<_>>()).unwrap();
    dataset
}

fn add_numbers(group: &H5Group, name: &str, numbers: &[f64]) {
    let dataset = group.new_dataset::<f64>().shape([numbers.len() as u64]).create(name).unwrap();
    dataset.write_raw(numbers).unwrap();
}

#[track_caller]
fn assert_recording(path: &Path, dialect: Dialect) {
    assert_reads(path, OpenOptions::new().dialect(dialect), None, &samples().into_dyn());
    let cell = Das::<f32>::open(path).unwrap();
    let info = cell.info().unwrap();
    assert_eq!(info.attributes()["dialect"], dialect.name());
    assert_eq!(info.sample_rate(), Some(200.try_into().unwrap()));
    assert_eq!(info.start_time(), Some(START.parse().unwrap()));
    let from: Timestamp = "2024-03-01T00:00:00.400Z".parse().unwrap();
    let window = cell.slice(Utc(from)..).unwrap().slice(Metres(104.0)..Metres(108.0)).unwrap();
    assert_eq!(window.load().unwrap(), samples().slice(s![30.., 2..4]));
    assert_format_contract(Das::<f32>::default(), path);
}

fn asn(folder: &Folder, channels: &[f64]) -> PathBuf {
    write(folder, |file| {
        add_array(&file.root_group(), "data", &samples());
        let header = file.create_group("header").unwrap();
        for (name, number) in [("dt", 0.005), ("dx", 0.5), ("time", START_SECONDS)] {
            add_numbers(&header, name, &[number]);
        }
        add_numbers(&header, "channels", channels);
    })
}

#[test]
fn asn_has_metres_only_where_its_loci_are_evenly_spaced() {
    let folder = Folder::new();
    assert_recording(&asn(&folder, &[200.0, 204.0, 208.0, 212.0, 216.0]), Dialect::Asn);
    let regions = Das::<f32>::open(asn(&folder, &[200.0, 204.0, 208.0, 900.0, 904.0])).unwrap();
    assert_eq!(regions.load().unwrap(), samples());
    assert!(regions.slice(Metres(100.0)..Metres(104.0)).and_then(|part| part.load()).is_err());
}

#[test]
fn a_variable_reads_plainly_and_a_wrong_dialect_is_named() {
    let folder = Folder::new();
    let path = asn(&folder, &[]);
    assert_eq!(open(&path, variable("data")).unwrap().info().unwrap().sample_rate(), None);
    let other = OpenOptions::new().dialect(Dialect::ApSensing);
    assert_refused(&path, other, ErrorKind::Format, "`apsensing` needs \"DAS\"");
}

#[test]
fn options_are_checked_before_a_file_is_opened() {
    for options in
        [OpenOptions::new().dialect(Dialect::Silixa), OpenOptions::new().febus_trim(1, 1)]
    {
        let cell = Handle::new(Das::<f32>::with(options)).map(|files| files.item("absent.h5"));
        let error = cell.and_then(|cell| cell.load()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    }
}

#[test]
fn terra15_leaves_out_the_rows_that_were_never_reached() {
    let folder = Folder::new();
    for room in [40, 57] {
        let path = write(&folder, |file| {
            for (name, number) in
                [("dt_computer", 0.005), ("dx", 2.0), ("sensing_range_start", 100.0)]
            {
                file.set_attr_numeric(name, &number).unwrap();
            }
            let product = file.create_group("data_product").unwrap();
            let mut data = Array2::zeros((room, 5));
            data.slice_mut(s![..40, ..]).assign(&samples());
            add_array(&product, "data", &data);
            let mut stamps: Vec<_> =
                (0..40).map(|row| START_SECONDS + f64::from(row) / 200.0).collect();
            stamps.resize(room, 0.0);
            add_numbers(&product, "gps_time", &stamps);
        });
        assert_recording(&path, Dialect::Terra15);
        let cell = Das::<f32>::open(&path).unwrap();
        assert_eq!(cell.info().unwrap().warnings().len(), usize::from(room > 40));
    }
}

#[test]
fn ap_sensing_is_read() {
    let folder = Folder::new();
    let path = write(&folder, |file| {
        add_array(&file.root_group(), "DAS", &samples());
        file.create_group("Metadata").unwrap().write_vlen_strings("Timestamp", &[START]).unwrap();
        add_numbers(&file.create_group("DAQ").unwrap(), "PositionStart", &[100.0]);
        let server = file.create_group("ProcessingServer").unwrap();
        add_numbers(&server, "DataRate", &[200.0]);
        add_numbers(&server, "SpatialSampling", &[2.0]);
    });
    assert_recording(&path, Dialect::ApSensing);
}

#[test]
fn prodml_is_read_in_either_order_with_or_without_a_stated_rate() {
    let folder = Folder::new();
    for (first_dim, data) in [("time", samples()), ("locus", samples().reversed_axes())] {
        let path = write(&folder, |file| {
            let acquisition = file.create_group("Acquisition").unwrap();
            acquisition.set_attr_numeric("SpatialSamplingInterval", &2.0).unwrap();
            acquisition.set_attr_numeric("StartLocusIndex", &50_i64).unwrap();
            let raw = acquisition.create_group("Raw[0]").unwrap();
            if first_dim == "time" {
                raw.set_attr_numeric("OutputDataRate", &200.0).unwrap();
            }
            let dataset = add_array(&raw, "RawData", &data);
            let end = "2024-03-01T01:00:00.445+01:00";
            for (name, text) in
                [("Dimensions", first_dim), ("PartStartTime", START), ("PartEndTime", end)]
            {
                let attribute = dataset.new_attr::<VarLenUnicode>().shape(()).create(name);
                attribute.unwrap().write_string(text).unwrap();
            }
        });
        assert_recording(&path, Dialect::ProdMl);
    }
}

/// Blocks of 14 rows, whose rows 2 to 11 are the samples from each of `first_rows`.
fn febus(folder: &Folder, first_rows: &[usize]) -> PathBuf {
    write(folder, |file| {
        let source = file.create_group("fa1-0001").unwrap().create_group("Source1").unwrap();
        let middle = |&row: &usize| START_SECONDS + (row + 5) as f64 / 200.0;
        add_numbers(&source, "time", &first_rows.iter().map(middle).collect::<Vec<_>>());
        let zone = source.create_group("Zone1").unwrap();
        zone.set_attr_array_numeric("Spacing", &[2.0, 5.0, 1.0]).unwrap();
        zone.set_attr_array_numeric("Origin", &[20.0, 0.0, 0.0]).unwrap();
        zone.set_attr_array_numeric("Extent", &[40, 44, 0, 13, 0, 0]).unwrap();
        zone.set_attr_array_numeric("BlockRate", &[20_000]).unwrap();
        let value = |(block, row, locus): (usize, usize, usize)| match row {
            2..12 => (10 * (first_rows[block] + row - 2) + locus) as f32,
            _ => -1.0,
        };
        add_array(&zone, "StrainRate", &Array3::from_shape_fn((first_rows.len(), 14, 5), value));
    })
}

#[test]
fn febus_blocks_are_trimmed_and_joined() {
    let folder = Folder::new();
    let path = febus(&folder, &[0, 10, 20, 30]);
    assert_recording(&path, Dialect::Febus);

    let options = OpenOptions::new().dialect(Dialect::Febus).febus_trim(3, 1).febus_stamped_row(3);
    let cell = Handle::new(Das::<f32>::with(options)).unwrap().item(path);
    assert_eq!(cell.info().unwrap().start_time().unwrap().to_string(), "2024-03-01T00:00:00.275Z");
    assert_eq!(cell.load().unwrap().slice(s![8..11, 0]).to_vec(), [90.0, -1.0, 110.0]);
}

#[test]
fn missing_and_doubled_febus_blocks_are_never_closed_up() {
    let folder = Folder::new();
    let path = febus(&folder, &[0, 10, 30]);
    assert_refused(&path, OpenOptions::new(), ErrorKind::OutOfBounds, "time=20..30");
    let mut expected = samples();
    expected.slice_mut(s![20..30, ..]).fill(-5.0);
    assert_reads(&path, OpenOptions::new(), Some(-5.0), &expected.into_dyn());

    let path = febus(&folder, &[0, 10, 20, 24, 30]);
    assert_refused(&path, OpenOptions::new(), ErrorKind::Conflict, "recorded twice");
    assert_reads(&path, OpenOptions::new().overlap(Overlap::Last), None, &samples().into_dyn());
}
