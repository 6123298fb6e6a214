use super::zarr_writer::Store;
use super::{Dice, as_released, assert_windows, put};
use crate::support::fails;
use patchframe::ErrorKind::{Format, InvalidArgument, SchemaMismatch};
use patchframe::dims::Z;
use patchframe::formats::{Formats, OpenOptions, Zarr};
use patchframe::ndarray::{ArrayD, Axis};
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;
use serde_json::{Value, json};
use std::path::Path;

fn group(folder: &Path, version: u8, attributes: Value) {
    if version == 2 {
        put(folder, ".zgroup", r#"{"zarr_format": 2}"#);
        put(folder, ".zattrs", attributes.to_string());
    } else {
        let document =
            json!({ "zarr_format": 3, "node_type": "group", "attributes": { "ome": attributes } });
        put(folder, "zarr.json", document.to_string());
    }
}

/// Writes an image along `t, c, z, y, x` with so many levels, and gives them.
fn image(folder: &Path, version: u8, levels: usize, dice: &mut Dice) -> Vec<ArrayD<u64>> {
    let space = |name| json!({ "name": name, "type": "space", "unit": "micrometer" });
    let time = json!({ "name": "t", "type": "time", "unit": "millisecond" });
    let axes =
        json!([time, { "name": "c", "type": "channel" }, space("z"), space("y"), space("x")]);
    let scaled = |scale: Value| json!([{ "type": "scale", "scale": scale }]);
    let dataset = |level: usize| {
        let scale = scaled(json!([250, 1, 2, 1 << level, 1 << level]));
        json!({ "path": format!("s{level}"), "coordinateTransformations": scale })
    };
    let scales = json!([{
        "axes": axes,
        "datasets": Vec::from_iter((0..levels).map(dataset)),
        "coordinateTransformations": scaled(json!([1, 1, 1, 0.5, 0.25])),
    }]);
    let omero = json!({ "channels": [{ "label": "DAPI" }, { "label": "GFP" }] });
    group(folder, version, json!({ "multiscales": scales, "omero": omero }));
    let write = |level: usize| {
        let array = dice.array(&[1, 2, 3, 8 >> level, 12 >> level], 16);
        let store = Store { version, ..Store::new(&[1, 1, 2, 4, 8], &[]) };
        store.write(&folder.join(format!("s{level}")), &array);
        array
    };
    (0..levels).map(write).collect()
}

#[test]
fn an_image_has_its_dimensions_levels_and_voxel_sizes() -> Result {
    for version in [2, 3] {
        let (store, mut dice) = (tempfile::tempdir()?, Dice(1));
        let levels = image(store.path(), version, 2, &mut dice);
        let labels = image(&store.path().join("labels/nuclei"), version, 1, &mut dice);
        let open = |options: OpenOptions| Formats::new().open_with(&store, &options);
        for (level, (array, x)) in levels.iter().zip([0.25, 0.5]).enumerate() {
            let cell = open(OpenOptions::new().overview(level))?;
            assert_windows(&cell, array, &mut dice, &version);
            let info = cell.info()?;
            assert!(info.dims().eq(["time", "band", "z", "y", "x"]));
            assert_eq!(info.band_names(), ["DAPI", "GFP"]);
            assert_eq!(info.attributes()["voxel_size"], json!({ "z": 2.0, "y": 2.0 * x, "x": x }));
            assert_eq!(info.attributes()["time_step"], 0.25);
        }
        fails(open(OpenOptions::new().overview(2)), InvalidArgument, &["no overview 2", "has 1"]);
        assert_eq!(Formats::new().variables(&store)?, ["/", "labels/nuclei"]);
        for (name, array) in [("/", &levels[0]), ("labels/nuclei", &labels[0]), ("s1", &levels[1])]
        {
            assert_windows(&open(OpenOptions::new().variable(name))?, array, &mut dice, &name);
        }

        let volume = Zarr::<u16, (Channel, Z, Y, X)>::open(&store)?;
        assert_windows(
            &volume.erase(),
            &levels[0].index_axis(Axis(0), 0).to_owned(),
            &mut dice,
            &version,
        );
        assert_eq!(volume.info()?.band_names(), ["DAPI", "GFP"]);
        fails(Zarr::<u16, (Z, Y, X)>::open(&store), SchemaMismatch, &["(time, band, z, y, x)"]);
        fails(Zarr::<u16, (Time, Z, Band, Y, X)>::open(&store), SchemaMismatch, &["(time, band,"]);
        let paths = [store.path().to_owned(), store.path().join("labels/nuclei")];
        assert_source_contract(Zarr::<u16, (Band, Z, Y, X)>::default(), paths);
    }
    Ok(())
}

#[test]
fn the_series_of_a_collection_are_its_variables() -> Result {
    let (store, mut dice) = (tempfile::tempdir()?, Dice(2));
    group(store.path(), 2, json!({ "bioformats2raw.layout": 3 }));
    let first = image(&store.path().join("0"), 2, 2, &mut dice);
    assert_windows(&Formats::new().open(&store)?, &first[0], &mut dice, &"the only one");
    image(&store.path().join("1"), 2, 1, &mut dice);
    assert_eq!(Formats::new().variables(&store)?, ["0", "1"]);
    fails(Formats::new().open(&store), InvalidArgument, &["choose a `variable`: \"0\", \"1\""]);
    // It had one array, which the first release opened with no names.
    let released = as_released("zarr", json!({}), &store.path().join("1"))?;
    assert_eq!(released.info()?.dims().next(), Some("dim_0"));
    Ok(())
}

#[test]
fn a_level_must_be_an_array_inside_the_image() -> Result {
    let store = tempfile::tempdir()?;
    image(&store.path().join("other"), 2, 1, &mut Dice(3));
    let folder = store.path().join("a.zarr");
    for (path, words) in [("../other/s0", "not inside"), ("s0", "lacks its level")] {
        group(&folder, 2, json!({ "multiscales": [{ "datasets": [{ "path": path }] }] }));
        fails(Formats::new().open(&folder), Format, &["a.zarr", words]);
    }
    Ok(())
}
