use super::zarr_writer::{FILL, Store, save};
use super::{Dice, assert_damage_is_caught, assert_windows};
use crate::support::fails;
use patchframe::ErrorKind::{
    Format, InvalidArgument, Io, Limit, Overflow, SchemaMismatch, Unsupported,
};
use patchframe::formats::{Formats, OpenOptions, Zarr};
use patchframe::ndarray::{ArrayD, s};
use patchframe::num_complex::Complex;
use patchframe::prelude::*;
use patchframe::source::{AnyLazy, FileAccess};
use patchframe::testing::assert_source_contract;
use serde_json::{Value, json};
use tempfile::TempDir;

fn written(store: &Store, array: &ArrayD<u64>) -> TempDir {
    let folder = TempDir::with_suffix(".zarr").unwrap();
    store.write(folder.path(), array);
    folder
}

/// An array of one chunk of four elements, which is not written, with these fields changed.
fn described(version: u8, changes: Value) -> (Result<AnyLazy>, TempDir) {
    let mut metadata = Store { version, ..Store::new(&[4], &[]) }.metadata(&[4]);
    metadata.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let folder = TempDir::new().unwrap();
    save(
        &folder.path().join(if version == 2 { ".zarray" } else { "zarr.json" }),
        metadata.to_string(),
    );
    (Formats::new().open(&folder), folder)
}

#[test]
fn every_layout_reads_as_it_was_written() {
    let shared: [&[&str]; 6] =
        [&[], &["zstd"], &["gzip"], &["blosc"], &["blosc bytes"], &["blosc bits"]];
    let shapes: [(&[usize], &[usize]); 5] = [
        (&[], &[]),
        (&[700], &[300]),
        (&[9, 14], &[4, 6]),
        (&[3, 5, 40], &[2, 4, 34]),
        (&[2, 3], &[8, 8]),
    ];
    let mut dice = Dice(1);
    for _ in 0..100 {
        let (version, (shape, chunk)) = (dice.pick(&[2, 3]), dice.pick(&shapes));
        let own: [&[&str]; 2] = match version {
            2 => [&["lz4"], &["shuffle", "zlib"]],
            _ => [&["crc32c"], &["zstd", "crc32c"]],
        };
        let store = Store {
            version,
            size: dice.pick(&[1, 2, 4, 8]),
            shard: dice
                .pick(&[None, Some((2, "start")), Some((2, "end"))])
                .filter(|_| version == 3),
            big_endian: dice.flip(),
            fortran: dice.flip(),
            separator: dice.pick(&[".", "/"]),
            ..Store::new(chunk, dice.pick(&[&shared[..], &own].concat()))
        };
        let array = dice.array(shape, store.size * 8);
        let folder = written(&store, &array);
        let options =
            OpenOptions::new().access(dice.pick(&[FileAccess::Mapped, FileAccess::Positioned]));
        assert_windows(
            &Formats::new().open_with(&folder, &options).unwrap(),
            &array,
            &mut dice,
            &store,
        );
    }
}

#[test]
fn the_source_contract_holds() {
    let (mut dice, plain) = (Dice(2), Store::new(&[3, 4], &["zstd"]));
    let stores =
        [Store { shard: Some((2, "end")), ..plain.clone() }, Store { version: 2, ..plain }];
    let folders = stores.map(|store| written(&store, &dice.array(&[7, 9], 16)));
    assert_source_contract(Zarr::<u16, (Y, X)>::default(), folders.iter().map(TempDir::path));
}

#[test]
fn an_absent_chunk_is_the_fill_value_unless_strict() -> Result {
    let mut array = Dice(3).array(&[12], 16);
    array.slice_mut(s![2..8]).fill(FILL);
    for shard in [None, Some((2, "end"))] {
        let folder = written(&Store { shard, ..Store::new(&[2], &[]) }, &array);
        assert_windows(&Formats::new().open(&folder)?, &array, &mut Dice(4), &shard);
        let strict = Formats::new().open_with(&folder, &OpenOptions::new().strict(true))?;
        let folder = folder.path().to_str().unwrap();
        let part = |start, stop| {
            let slice =
                patchframe::dims::AnySlice::new().samples("dim_0", Some(start), Some(stop))?;
            strict.slice(&slice)?.load()
        };
        assert_eq!(part(8, 12)?.shape(), [4]);
        fails(part(2, 3), Format, &[folder, "absent"]);
        fails(part(5, 6), Format, &[folder, "absent"]);
    }
    Ok(())
}

#[test]
fn a_store_that_is_gone_is_not_read_as_fill() -> Result {
    let folder = written(&Store::new(&[2], &[]), &Dice(5).array(&[4], 16));
    let cell = Formats::new().open(&folder)?;
    folder.close()?;
    fails(cell.load(), Io, &[".zarr"]);
    Ok(())
}

#[test]
fn fill_values_are_read_in_every_spelling() -> Result {
    let filled = |dtype: &str, fill: Value| {
        let (cell, _folder) = described(3, json!({"data_type": dtype, "fill_value": fill}));
        cell?.load()
    };
    assert!(filled("float32", json!("NaN"))?.to_array::<f32>()?[3].is_nan());
    assert_eq!(filled("float64", json!("-Infinity"))?.to_array::<f64>()?[3], f64::NEG_INFINITY);
    assert_eq!(filled("float32", json!("0x3fc00000"))?.to_array::<f32>()?[3], 1.5);
    assert_eq!(filled("uint64", json!(u64::MAX))?.to_array::<u64>()?[3], u64::MAX);
    assert_eq!(filled("int8", Value::Null)?.to_array::<i8>()?[3], 0);
    assert!(filled("bool", json!(true))?.to_array::<bool>()?[3]);
    assert_eq!(
        filled("complex64", json!([1, -2.5]))?.to_array::<Complex<f32>>()?[3],
        Complex::new(1.0, -2.5)
    );
    fails(filled("uint8", json!(-1)), Overflow, &["-1", "uint8"]);
    Ok(())
}

#[test]
fn groups_list_their_arrays_and_open_them_by_name() -> Result {
    let (folder, array) = (TempDir::new()?, Dice(6).array(&[2, 3], 16));
    let (root, store) = (folder.path(), Store { version: 2, ..Store::new(&[2, 2], &[]) });
    save(&root.join(".zgroup"), r#"{"zarr_format": 2}"#);
    store.write(&root.join("deep/mask"), &array);
    let attributes = r#"{"_ARRAY_DIMENSIONS": ["y", "x"], "missing": NaN, "note": "\" NaN"}"#;
    save(&root.join("deep/mask/.zattrs"), attributes);
    let only = Zarr::<u16, (Y, X)>::open(root)?;
    let found = only.info()?.attributes();
    assert_eq!([&found["missing"], &found["note"]], ["NaN", "\" NaN"]);
    fails(Zarr::<u16, (X, Y)>::open(root), SchemaMismatch, &["y, x"]);

    store.write(&root.join("image"), &array);
    assert_eq!(Formats::new().variables(root)?, ["deep/mask", "image"]);
    let open = |root: &_, name| Formats::new().open_with(root, &OpenOptions::new().variable(name));
    assert_windows(&open(root, "/image")?, &array, &mut Dice(7), &store);
    fails(Formats::new().open(root), InvalidArgument, &["deep/mask", "image"]);
    fails(open(root, "deep"), InvalidArgument, &["no array", "deep/mask", "image"]);
    fails(open(&root.join("image"), "../deep/mask"), InvalidArgument, &["no array"]);
    Ok(())
}

#[test]
fn blosclz_and_delta_decode() -> Result {
    let filters = json!([{"id": "delta", "dtype": "u1"}]);
    let changes = json!({"shape": [14], "chunks": [14], "dtype": "|u1", "filters": filters, "compressor": {"id": "blosc"}});
    let (cell, folder) = described(2, changes);
    // Two literals, a run of eleven that starts two back, and one more literal.
    let stream = [1, 1, 2, 7 << 5, 2, 1, 0, 100];
    let numbers = [14_u32, 14, 32, 20, 8].map(u32::to_le_bytes).concat();
    save(&folder.path().join("0"), [&[2, 1, 0, 1], &numbers[..], &stream].concat());
    assert_eq!(cell?.load()?.bytes(), [1, 3, 4, 6, 7, 9, 10, 12, 13, 15, 16, 18, 19, 119]);
    assert_damage_is_caught(folder.path(), &folder.path().join("0"));
    Ok(())
}

#[test]
fn shuffle_takes_its_size_as_netcdf_writes_it() -> Result {
    let array = Dice(10).array(&[8], 16);
    let store = Store { version: 2, ..Store::new(&[8], &["shuffle", "zlib"]) };
    let (folder, mut metadata) = (written(&store, &array), store.metadata(&[8]));
    for size in [json!("0"), json!("2"), json!(0)] {
        metadata["filters"][0]["elementsize"] = size.clone();
        save(&folder.path().join(".zarray"), metadata.to_string());
        assert_windows(&Formats::new().open(&folder)?, &array, &mut Dice(11), &size);
    }
    Ok(())
}

#[test]
fn a_shuffle_of_no_size_is_none_only_as_python_writes_it() -> Result {
    let array = Dice(10).array(&[8], 16);
    for (codecs, root) in [(&[][..], "{}"), (&["shuffle"], r#"{"_NCProperties": "version=2"}"#)] {
        let (store, group) = (Store { version: 2, ..Store::new(&[8], codecs) }, TempDir::new()?);
        let (folder, mut metadata) = (group.path().join("v"), store.metadata(&[8]));
        store.write(&folder, &array);
        metadata["filters"] = json!([{"id": "shuffle", "elementsize": 0}]);
        metadata["compressor"] = Value::Null;
        save(&folder.join(".zarray"), format!("{metadata:#}"));
        save(&group.path().join(".zgroup"), r#"{"zarr_format": 2}"#);
        save(&group.path().join(".zattrs"), root);
        assert_windows(&Formats::new().open(&folder)?, &array, &mut Dice(11), &root);
    }
    Ok(())
}

#[test]
fn filters_before_big_endian_bytes_work_on_values() -> Result {
    let types = json!({"dtype": "<i4", "astype": "<i2"});
    let delta = json!({"name": "numcodecs.delta", "configuration": types});
    let big = json!({"name": "bytes", "configuration": {"endian": "big"}});
    let (cell, folder) = described(3, json!({"data_type": "int32", "codecs": [delta, big]}));
    save(&folder.path().join("c/0"), [30_000_i16, 30_000, -1, 2].map(i16::to_be_bytes).concat());
    let found = cell?.load()?.to_array::<i32>()?;
    assert_eq!(found.as_slice(), Some(&[30_000, 60_000, 59_999, 60_001][..]));
    Ok(())
}

#[test]
fn nested_chunks_are_found_though_no_separator_is_stated() -> Result {
    for (separator, first_is_absent) in [("/", false), ("/", true), (".", false), (".", true)] {
        let mut array = Dice(12).array(&[4, 4], 16);
        if first_is_absent {
            array.slice_mut(s![..2, ..2]).fill(FILL);
        }
        let store = Store { version: 2, separator, ..Store::new(&[2, 2], &[]) };
        let (folder, mut metadata) = (written(&store, &array), store.metadata(&[4, 4]));
        metadata.as_object_mut().unwrap().remove("dimension_separator");
        save(&folder.path().join(".zarray"), metadata.to_string());
        assert_windows(&Formats::new().open(&folder)?, &array, &mut Dice(13), &store);
    }
    Ok(())
}

#[test]
fn version_3_is_read_as_gdal_writes_it() -> Result {
    let array = Dice(14).array(&[3, 5], 16);
    let turned = json!({"name": "transpose", "configuration": {"order": "F"}});
    for (fortran, names, codecs) in
        [(false, &[][..], Value::Null), (true, &["gzip"], json!([turned, {"name": "gzip"}]))]
    {
        let store = Store { fortran, ..Store::new(&[2, 3], names) };
        let (folder, mut metadata) = (written(&store, &array), store.metadata(&[3, 5]));
        metadata["codecs"] = codecs;
        save(&folder.path().join("zarr.json"), metadata.to_string());
        assert_windows(&Formats::new().open(&folder)?, &array, &mut Dice(15), &store);
    }
    Ok(())
}

#[test]
fn filters_that_only_round_are_passed_over() -> Result {
    let rounds = json!({"name": "numcodecs.bitround", "configuration": {"keepbits": 3}});
    let bytes = json!({"name": "bytes", "configuration": {"endian": "little"}});
    let quantize = json!({"id": "quantize", "digits": 1, "dtype": "<f4", "astype": "<f4"});
    let values = [0.5_f32, 1.0, -2.5, 8.0];
    for (version, key, changes) in [
        (2, "0", json!({"dtype": "<f4", "filters": [quantize, {"id": "bitround"}]})),
        (3, "c/0", json!({"data_type": "float32", "codecs": [rounds, bytes]})),
    ] {
        let (cell, folder) = described(version, changes);
        save(&folder.path().join(key), values.map(f32::to_le_bytes).concat());
        assert_eq!(cell?.load()?.to_array::<f32>()?.as_slice(), Some(&values[..]));
    }
    Ok(())
}

#[test]
fn lying_and_unsupported_metadata_is_refused_by_name() {
    let delta = json!({"name": "numcodecs.delta", "configuration": {"dtype": "<u2"}});
    let turn = json!({"name": "transpose", "configuration": {"order": [1, 0]}});
    let grid = json!({"name": "regular", "configuration": {"chunk_shape": [2, 2]}});
    let turned = json!({"shape": [2, 2], "chunk_grid": grid, "codecs": [turn, delta]});
    let narrows = json!({"id": "quantize", "dtype": "<c16", "astype": "<c8"});
    let unindexed = json!({"name": "sharding_indexed", "configuration": {"chunk_shape": [2]}});
    let cases = [
        (3, json!({"codecs": [unindexed]}), Format, "index has no codecs"),
        (2, json!({"chunks": [1_u64 << 40]}), Limit, "2 GiB"),
        (2, json!({"chunks": [0]}), Format, "chunks of [0]"),
        (2, json!({"shape": [-1]}), Format, "`shape`"),
        (2, json!({"dtype": "<U3"}), Unsupported, "<U3"),
        (2, json!({"compressor": {"id": "pcodec"}}), Unsupported, "`pcodec`"),
        (2, json!({"dimension_separator": "/../"}), Format, "separator"),
        (3, json!({"data_type": "string"}), Unsupported, "string"),
        (3, json!({"chunk_grid": {"name": "rectilinear"}}), Unsupported, "`rectilinear`"),
        (
            3,
            json!({"codecs": [{"name": "transpose", "configuration": {"order": [1]}}]}),
            Format,
            "order",
        ),
        (3, json!({"dimension_names": ["y", "x"]}), Format, "2 names"),
        (3, json!({"offset": {"by": 1}}), Unsupported, "`offset`"),
        (3, turned, Unsupported, "`delta`"),
        (2, json!({"filters": [narrows]}), Unsupported, "`quantize`"),
        (2, json!({"filters": [{"id": "shuffle", "elementsize": -2}]}), Format, "-2 bytes"),
    ];
    for (version, changes, kind, words) in cases {
        fails(described(version, changes).0, kind, &[words]);
    }
}

#[test]
fn a_huge_chunk_is_not_decoded_if_it_is_absent_or_too_short() -> Result {
    let sizes = json!([1_u64 << 31]);
    let changes = json!({"shape": sizes, "chunks": sizes, "dtype": "|u1", "fill_value": 7, "compressor": {"id": "zlib"}});
    let (cell, folder) = described(2, changes);
    let window =
        cell?.slice(&patchframe::dims::AnySlice::new().samples("dim_0", Some(5), Some(8))?)?;
    assert_eq!(window.load()?.bytes(), [7; 3]);
    save(&folder.path().join("0"), super::zlib(&[1; 100]));
    fails(window.load(), Format, &["too few to decode to 2147483648"]);
    Ok(())
}

#[test]
fn a_changed_byte_fails_the_checksum() {
    let folder = written(&Store::new(&[4], &["crc32c"]), &Dice(8).array(&[4], 16));
    let chunk = folder.path().join("c/0");
    let mut bytes = std::fs::read(&chunk).unwrap();
    bytes[0] ^= 1;
    save(&chunk, bytes);
    fails(Formats::new().open(&folder).unwrap().load(), Format, &["c/0", "checksum"]);
}

#[test]
fn damage_never_panics() {
    let array = Dice(9).array(&[140], 16);
    for codec in ["shuffle", "zstd", "gzip", "lz4", "blosc bytes", "blosc bits"] {
        let folder = written(&Store { version: 2, ..Store::new(&[136], &[codec]) }, &array);
        assert_damage_is_caught(folder.path(), &folder.path().join("0"));
    }
    let folder = written(&Store { shard: Some((2, "start")), ..Store::new(&[40], &[]) }, &array);
    assert_damage_is_caught(folder.path(), &folder.path().join("c/0"));
    assert_damage_is_caught(folder.path(), &folder.path().join("zarr.json"));
}

#[test]
fn the_fill_value_marks_what_is_missing_only_as_xarray_writes_it() -> Result {
    let (cell, folder) = described(2, json!({"dtype": "<f4", "fill_value": -9999.9}));
    assert_eq!(cell?.info()?.nodata(), None);
    save(&folder.path().join(".zattrs"), r#"{"_ARRAY_DIMENSIONS": ["x"]}"#);
    assert_eq!(Formats::new().open(&folder)?.info()?.nodata(), Some((-9999.9_f32).into()));

    let nodata = |dtype: &str, attributes: Value| {
        let changes = json!({"data_type": dtype, "fill_value": 0, "attributes": attributes});
        described(3, changes).0.unwrap().info().unwrap().nodata()
    };
    assert_eq!(nodata("float32", json!({})), None);
    assert_eq!(nodata("float32", json!({"_FillValue": "AAAAAICHw8A="})), Some(-9999.0));
    assert!(nodata("float64", json!({"_FillValue": "AAAAAAAA+H8="})).is_some_and(f64::is_nan));
    assert_eq!(nodata("int16", json!({"_FillValue": -32768})), Some(-32768.0));
    assert_eq!(nodata("float32", json!({"missing_value": "-Infinity"})), Some(f64::NEG_INFINITY));
    Ok(())
}

#[test]
fn attributes_are_given_in_the_terms_of_the_elements() -> Result {
    let settled = |attributes: Value| {
        let changes = json!({"data_type": "int16", "fill_value": 0, "attributes": attributes});
        let mut found = described(3, changes).0.unwrap().info().unwrap().attributes().clone();
        found.remove("zarr_format");
        json!(found)
    };
    assert_eq!(settled(json!({"missing_value": "-999"})), json!({"missing_value": -999.0}));
    assert_eq!(settled(json!({"valid_range": ["-Infinity", 7]})), json!({"valid_max": 7.0}));
    assert_eq!(
        settled(json!({"scale_factor": -0.5, "add_offset": 300, "valid_range": [200.0, 350.0]})),
        json!({"scale_factor": -0.5, "add_offset": 300, "valid_min": -100.0, "valid_max": 200.0})
    );
    let stored = json!({"scale_factor": 0.5, "valid_range": [0, 10]});
    assert_eq!(settled(stored.clone()), stored);
    assert_eq!(
        settled(json!({"scale_factor": "NaN"})),
        json!({"unsupported_scale": {"scale_factor": "NaN"}})
    );
    Ok(())
}
