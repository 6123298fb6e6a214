//! NPZ files.

use crate::array_files::{
    Folder, assert_damage_is_survived, assert_format_contract, fixture, npy_bytes,
};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Npz, OpenOptions};
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;
use std::io::Write;

fn grid() -> Array2<i16> {
    Array2::from_shape_fn((20, 30), |(y, x)| (30 * y + x) as i16)
}

/// An archive whose one member is deflated, and claims the compression `method`.
fn archive(member: &[u8], method: u8) -> Vec<u8> {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(member).unwrap();
    let (packed, mut crc) = (encoder.finish().unwrap(), flate2::Crc::new());
    crc.update(member);
    // The last is the length of the name, and that of no extra field.
    let sizes = [crc.sum(), packed.len() as u32, member.len() as u32, 5].map(u32::to_le_bytes);
    let fields = [&[20, 0, 0, 0, method, 0, 0, 0, 33, 0][..], &sizes.concat()].concat();
    let local = [&b"PK\x03\x04"[..], &fields, b"a.npy", &packed].concat();
    let central = [&b"PK\x01\x02\x14\0"[..], &fields, &[0; 14], b"a.npy"].concat();
    let place = [central.len(), local.len()].map(|len| (len as u32).to_le_bytes()).concat();
    [&local[..], &central, b"PK\x05\x06\0\0\0\0\x01\0\x01\0", &place, &[0; 2]].concat()
}

#[test]
fn a_member_that_cannot_be_read_is_refused_with_its_cause() -> Result {
    let (folder, array) = (Folder::new(), npy_bytes(grid()));
    let open = |file| Formats::new().open(folder.write("a.npz", file));
    assert_eq!(open(archive(&array, 8))?.load()?, grid().into());
    let padded = [&array[..], &[0; 100_000]].concat();
    fails(open(archive(&padded, 8)), ErrorKind::Format, &["a.npz", "100000 bytes"]);
    fails(open(archive(&array, 12)), ErrorKind::Unsupported, &["a.npz"]);
    let mut damaged = archive(&array, 8);
    damaged[35] = 0xff;
    fails(open(damaged), ErrorKind::Format, &["a.npz"]);
    Ok(())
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
