//! HDF5 files, as another library writes them.

use crate::array_files::{Folder, assert_damage_is_survived, assert_format_contract};
use crate::instrument_files::{assert_reads, assert_refused, open, seeded, variable};
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Hdf5, OpenOptions};
use patchframe::ndarray::{Array, ArrayD, array, s};
use patchframe::num_complex::Complex;
use patchframe::prelude::*;
use proptest::prelude::*;
use rust_hdf5::{
    ByteOrder, Complex32, DatatypeMessage, Filter, FilterPipeline, H5File, HBool, LibverBound,
    VarLenUnicode,
};
use std::path::PathBuf;

const VERSIONS: [LibverBound; 3] = [LibverBound::Earliest, LibverBound::V18, LibverBound::V114];
const GZIP: u16 = 1;
const SHUFFLE: u16 = 2;
const FLETCHER32: u16 = 3;
const LZF: u16 = 32_000;
const PIPELINES: &[&[u16]] =
    &[&[], &[GZIP], &[LZF], &[SHUFFLE, GZIP, FLETCHER32], &[FLETCHER32, SHUFFLE, LZF]];

pub fn write(folder: &Folder, version: LibverBound, fill: impl FnOnce(&H5File)) -> PathBuf {
    let path = folder.write("file.h5", []);
    let file = H5File::options().libver(version).no_locking().create(&path).unwrap();
    fill(&file);
    file.close_no_sync().unwrap();
    path
}

fn pipeline(ids: &[u16]) -> FilterPipeline {
    let filter = |&id: &u16| {
        let cd_values = if id == GZIP || id == SHUFFLE { vec![4] } else { Vec::new() };
        Filter { id, flags: u16::from(id == LZF), cd_values, name: None }
    };
    FilterPipeline { filters: ids.iter().map(filter).collect() }
}

fn ramp(shape: &[usize]) -> ArrayD<i32> {
    let values = (0..shape.iter().product::<usize>() as i32).map(|n| n / 3 * 1001 - 5000);
    ArrayD::from_shape_vec(shape, values.collect()).unwrap()
}

fn wide(lengths: impl IntoIterator<Item = usize>) -> Vec<u64> {
    lengths.into_iter().map(|len| len as u64).collect()
}

/// A file whose one dataset is a ramp of 9×8 in chunks of 4×3.
fn chunked(folder: &Folder, version: LibverBound, filters: &[u16]) -> PathBuf {
    write(folder, version, |file| {
        let builder = file.new_dataset::<i32>().shape([9, 8]).chunk(&[4, 3]);
        let dataset = builder.filter_pipeline(pipeline(filters)).create("data").unwrap();
        dataset.write_raw(ramp(&[9, 8]).as_slice().unwrap()).unwrap();
    })
}

proptest! {
    #![proptest_config(seeded(96))]

    /// The version and the dimensions that may grow pick the kind of index.
    #[test]
    fn any_chunks_index_and_filters_read_as_written(
        axes in prop::collection::vec((1..12_usize, 1..5_usize, prop::option::of(0..9_usize)), 1..4),
        version in prop::sample::select(&VERSIONS[..]),
        filters in prop::sample::select(PIPELINES),
    ) {
        let shape: Vec<_> = axes.iter().map(|axis| axis.0).collect();
        let chunks = wide(axes.iter().map(|axis| axis.1.min(axis.0)));
        let limits: Vec<_> = axes.iter().map(|axis| axis.2.map(|more| (axis.0 + more) as u64)).collect();
        let (folder, values) = (Folder::new(), ramp(&shape));
        let path = write(&folder, version, |file| {
            let builder = file.new_dataset::<i32>().shape(wide(shape.clone())).chunk(&chunks);
            let builder = builder.max_shape(&limits).filter_pipeline(pipeline(filters));
            builder.create("data").unwrap().write_raw(values.as_slice().unwrap()).unwrap();
        });
        assert_reads(&path, OpenOptions::new(), None, &values);
    }
}

#[test]
fn unwritten_chunks_and_index_pages_give_the_fill_value() {
    let folder = Folder::new();
    for limits in [[Some(3), Some(1500)], [Some(3), None], [None, None]] {
        let path = write(&folder, LibverBound::V114, |file| {
            let builder = file.new_dataset::<i32>().shape([3, 1500]).chunk(&[1, 1]);
            let dataset = builder.max_shape(&limits).fill_value(-7).create("data").unwrap();
            dataset.write_slice(&[2, 1000], &[1, 400], &[5; 400]).unwrap();
        });
        let mut expected = Array::from_elem((3, 1500), -7);
        expected.slice_mut(s![2, 1000..1400]).fill(5);
        assert_reads(&path, OpenOptions::new(), None, &expected.into_dyn());
    }
}

#[test]
fn every_layout_byte_order_and_element_reads_as_stored() {
    let (folder, values) = (Folder::new(), ramp(&[5, 7]));
    let flat = values.as_slice().unwrap();
    let mut big_endian = DatatypeMessage::i32_type();
    if let DatatypeMessage::FixedPoint { byte_order, .. } = &mut big_endian {
        *byte_order = ByteOrder::BigEndian;
    }
    for version in VERSIONS {
        let path = write(&folder, version, |file| {
            let table = || file.new_dataset::<i32>().shape([5, 7]);
            table().create("contiguous").unwrap().write_raw(flat).unwrap();
            table().compact().create("compact").unwrap().write_raw(flat).unwrap();
            let early = table().chunk(&[2, 3]).early_allocation().create("early");
            early.unwrap().write_raw(flat).unwrap();
            table().chunk(&[5, 7]).deflate(1).create("single").unwrap().write_raw(flat).unwrap();
            let bytes: Vec<_> = flat.iter().flat_map(|value| value.to_be_bytes()).collect();
            let big = table().datatype(big_endian.clone()).create("big").unwrap();
            big.write_raw_bytes(&bytes).unwrap();
            table().fill_value(3).create("unwritten").unwrap();
            let flags = file.new_dataset::<HBool>().shape([2]).create("flags").unwrap();
            flags.write_raw(&[HBool::from(true), HBool::from(false)]).unwrap();
            let wave = file.new_dataset::<Complex32>().shape([1]).create("wave").unwrap();
            wave.write_raw(&[Complex32 { re: 1.5, im: -2.0 }]).unwrap();
        });
        for name in ["contiguous", "compact", "early", "single", "big"] {
            assert_reads(&path, variable(name), None, &values);
        }
        assert_reads(&path, variable("unwritten"), None, &values.map(|_| 3));
        assert_reads(&path, variable("flags"), None, &array![true, false].into_dyn());
        assert_reads(
            &path,
            variable("wave"),
            None,
            &array![Complex::new(1.5_f32, -2.0)].into_dyn(),
        );
    }
}

#[test]
fn a_crowded_group_is_listed_and_searched() {
    let folder = Folder::new();
    for version in VERSIONS {
        let path = write(&folder, version, |file| {
            let group = file.create_group("clips").unwrap();
            for n in 0..300 {
                let dataset = group.new_dataset::<i32>().shape([1]).create(&format!("{n:03}"));
                dataset.unwrap().write_raw(&[n]).unwrap();
            }
            file.write_vlen_strings("notes", &["not numbers"]).unwrap();
            file.create_soft_link("latest", "/clips/299").unwrap();
        });
        let names: Vec<_> = (0..300).map(|n| format!("clips/{n:03}")).collect();
        assert_eq!(Formats::new().variables(&path).unwrap(), names);
        for (n, name) in names.iter().map(String::as_str).chain(["/latest"]).enumerate() {
            let value = open(&path, variable(name)).unwrap().load().unwrap();
            assert_eq!(value, array![n.min(299) as i32].into());
        }
        assert_refused(&path, OpenOptions::new(), ErrorKind::InvalidArgument, "300 arrays");
        assert_refused(&path, variable("clips/300"), ErrorKind::InvalidArgument, "\"clips/000\"");
    }
}

#[test]
fn scales_name_dimensions_and_attributes_are_kept() {
    let folder = Folder::new();
    for version in VERSIONS {
        let path = write(&folder, version, |file| {
            let group = file.create_group("model").unwrap();
            let heights = group.new_dataset::<f32>().shape([2, 3]).create("height").unwrap();
            for (axis, (name, len)) in [("lat", 2), ("lon", 3)].into_iter().enumerate() {
                let scale = file.new_dataset::<f64>().shape([len]).create(name).unwrap();
                scale.set_scale(Some("a coordinate")).unwrap();
                heights.attach_scale(axis, &scale).unwrap();
            }
            let attribute = |name: &str| heights.new_attr::<f32>().shape(()).create(name).unwrap();
            attribute("_FillValue").write_numeric(&-9999.0_f32).unwrap();
            (0..20)
                .for_each(|n| attribute(&format!("gain {n}")).write_numeric(&(n as f32)).unwrap());
        });
        let cell = open(&path, variable("model/height")).unwrap();
        let info = cell.info().unwrap();
        assert_eq!(info.dims().collect::<Vec<_>>(), ["lat", "lon"]);
        assert_eq!((info.nodata(), info.attributes().len()), (Some(-9999.0), 21));
        assert_eq!(info.attributes()["gain 17"], 17.0);
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let folder = Folder::new();
    let path = write(&folder, LibverBound::V114, |file| {
        file.write_vlen_strings("words", &["a"]).unwrap();
        file.create_soft_link("ring", "/ring").unwrap();
        let packed = file.new_dataset::<i32>().shape([4]).chunk(&[2]);
        packed.filter_pipeline(FilterPipeline::nbit()).create("packed").unwrap();
    });
    for (name, cause) in [("words", "strings"), ("packed", "n-bit")] {
        assert_refused(&path, variable(name), ErrorKind::Unsupported, cause);
    }
    assert_refused(&path, variable("ring"), ErrorKind::Format, "loop");
}

#[test]
fn a_damaged_chunk_fails_alone() {
    let folder = Folder::new();
    let mut bytes = std::fs::read(chunked(&folder, LibverBound::V114, &[FLETCHER32])).unwrap();
    let first = bytes.windows(4).position(|value| value == (-5000_i32).to_le_bytes()).unwrap();
    bytes[first] ^= 1;
    let path = folder.write("flipped.h5", bytes);
    assert_refused(&path, OpenOptions::new(), ErrorKind::Format, "chunk [0, 0]: the Fletcher-32");
    let rest = Hdf5::<i32, (Y, X)>::open(&path).unwrap().slice(Y(4)..).unwrap().load().unwrap();
    assert_eq!(rest, ramp(&[9, 8]).slice(s![4.., ..]));
}

#[test]
fn a_file_cut_short_is_refused_when_opened() {
    let folder = Folder::new();
    let bytes = std::fs::read(chunked(&folder, LibverBound::Earliest, &[GZIP])).unwrap();
    let path = folder.write("cut.h5", &bytes[..bytes.len() - 1]);
    assert!(open(&path, OpenOptions::new()).unwrap_err().message().contains("cut short"));
}

#[test]
fn a_chunk_too_large_for_its_file_is_refused_when_opened() {
    let folder = Folder::new();
    let mut bytes = std::fs::read(chunked(&folder, LibverBound::Earliest, &[GZIP])).unwrap();
    let sizes = [4_u32, 3, 4].map(u32::to_le_bytes).concat();
    let at = bytes.windows(sizes.len()).position(|found| found == sizes).unwrap();
    bytes[at + 3] = 8;
    let error = Formats::new().open(folder.write("lying.h5", bytes)).unwrap_err();
    assert!(error.to_string().contains("too few to decode to 1610612784"), "{error}");
}

#[test]
fn damage_anywhere_is_survived() {
    let folder = Folder::new();
    for version in [LibverBound::Earliest, LibverBound::V114] {
        let bytes = std::fs::read(chunked(&folder, version, &[SHUFFLE, LZF])).unwrap();
        let in_use = |&at: &usize| bytes[at.saturating_sub(4)..=at].iter().any(|&byte| byte != 0);
        assert_damage_is_survived("damaged.h5", &bytes, (0..bytes.len()).filter(in_use).step_by(3));
    }
}

#[test]
fn it_keeps_the_source_contract() {
    let folder = Folder::new();
    for filters in [&[][..], &[SHUFFLE, GZIP]] {
        let path = chunked(&folder, LibverBound::V114, filters);
        assert_format_contract(Hdf5::<i32, (Y, X)>::default(), &path);
    }
    let path = write(&folder, LibverBound::Earliest, |file| {
        let dataset = file.new_dataset::<i32>().shape([9, 8]).create("data").unwrap();
        dataset.write_raw(ramp(&[9, 8]).as_slice().unwrap()).unwrap();
    });
    assert_format_contract(Hdf5::<i32, (Y, X)>::default(), &path);
}

#[test]
fn an_evenly_spaced_time_coordinate_gives_a_rate_and_a_start() {
    let folder = Folder::new();
    let hourly = [45_350.0, 45_350.0 + 1.0 / 24.0, 45_350.0 + 2.0 / 24.0];
    let clock = Some(("1/3600".to_owned(), "2024-03-01T06:00:00Z".to_owned()));
    for (days, calendar, expected) in [
        (hourly, "gregorian", clock),
        (hourly, "360_day", None),
        ([0.0, 31.0, 59.0], "standard", None),
    ] {
        let path = write(&folder, LibverBound::V18, |file| {
            let time = file.new_dataset::<f64>().shape([3]).create("time").unwrap();
            time.write_raw(&days).unwrap();
            for (name, text) in
                [("units", "days since 1900-1-1 06:00:00.0"), ("calendar", calendar)]
            {
                time.new_attr::<VarLenUnicode>()
                    .shape(())
                    .create(name)
                    .unwrap()
                    .write_string(text)
                    .unwrap();
            }
            time.set_scale(None).unwrap();
            let rain = file.new_dataset::<f32>().shape([3]).create("rain").unwrap();
            rain.attach_scale(0, &time).unwrap();
        });
        let cell = open(&path, variable("rain")).unwrap();
        let found = cell.info().unwrap().sample_rate().zip(cell.info().unwrap().start_time());
        assert_eq!(found.map(|(rate, start)| (rate.to_string(), start.to_string())), expected);
    }
}

#[test]
fn unsigned_bytes_are_read_as_such_unless_an_earlier_release_saved_them() -> Result {
    let folder = Folder::new();
    let path = write(&folder, LibverBound::V18, |file| {
        let cover = file.new_dataset::<i8>().shape([3]).create("cover").unwrap();
        cover.write_raw(&[5_i8, -56, -1]).unwrap();
        let byte = |name: &str| cover.new_attr::<i8>().shape(()).create(name).unwrap();
        byte("_FillValue").write_numeric(&-1_i8).unwrap();
        byte("missing_value").write_numeric(&-2_i8).unwrap();
        let note = cover.new_attr::<VarLenUnicode>().shape(()).create("_Unsigned").unwrap();
        note.write_string("true").unwrap();
        let peak = cover.new_attr::<f32>().shape(()).create("peak").unwrap();
        peak.write_numeric(&f32::INFINITY).unwrap();
    });
    let cell = Hdf5::<u8, X>::open(&path)?;
    assert_eq!((cell.load()?, cell.info()?.nodata()), (array![5, 200, 255], Some(255.0)));
    assert_eq!(cell.info()?.attributes()["missing_value"], 254);
    assert_eq!(cell.info()?.attributes()["peak"], "Infinity");

    let released = r#"{"id": 1, "name": "hdf5", "reach": "Portable", "recipe": {}}"#;
    let released = Formats::new().reopen(&serde_json::from_str(released).unwrap(), &path)?;
    assert_eq!(released.load()?, array![5_i8, -56, -1].into());
    Ok(())
}
