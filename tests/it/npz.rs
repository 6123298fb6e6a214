//! NPZ files.

use crate::array_files::{Folder, assert_damage_is_survived, assert_format_contract, fixture};
use patchframe::formats::{Formats, Npz, OpenOptions};
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;

fn grid() -> Array2<i16> {
    Array2::from_shape_fn((20, 30), |(y, x)| (30 * y + x) as i16)
}

#[test]
fn arrays_are_listed_and_picked_by_name() -> Result {
    let (formats, path) = (Formats::new(), fixture("stored.npz"));
    assert_eq!(formats.variables(&path)?, ["grid", "turned"]);
    let read = |name| formats.open_with(&path, &OpenOptions::new().variable(name))?.load();
    assert_eq!(read("grid")?, grid().into());
    assert_eq!(read("turned")?, grid().mapv(f32::from).into());
    assert!(read("other").unwrap_err().message().contains("grid, turned"));
    assert!(formats.open(&path).unwrap_err().message().contains("grid, turned"));
    assert_source_contract(Npz::<f32, (Y, X)>::with(OpenOptions::new().variable("turned")), [path]);
    Ok(())
}

#[test]
fn a_lone_compressed_array_needs_no_name() -> Result {
    let path = fixture("compressed.npz");
    assert_eq!(Npz::<i16, (Y, X)>::open(&path)?.load()?, grid());
    assert_format_contract(Npz::<i16, (Y, X)>::default(), &path);
    Ok(())
}

#[test]
fn damaged_compressed_data_is_an_error() -> Result {
    let (folder, mut file) = (Folder::new(), std::fs::read(fixture("compressed.npz"))?);
    assert_damage_is_survived("a.npz", &file, (0..70).chain(file.len() - 80..file.len()));
    file[600] ^= 1;
    assert!(Formats::new().open(folder.write("a.npz", file)).and_then(|it| it.load()).is_err());
    Ok(())
}
