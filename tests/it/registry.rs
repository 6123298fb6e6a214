//! Picking a format, and reopening one from its descriptor.

use crate::array_files::{Folder, WavKind, npy_bytes};
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Npy, OpenOptions};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::source::{Descriptor, ItemInfo, Portable};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::PathBuf;

/// The bytes of a file, each plus an offset.
#[derive(Serialize, Deserialize)]
struct Raised(u8);

impl Source for Raised {
    const NAME: &str = "test.raised";
    type Capability = Portable;
    type Item = PathBuf;
    type Element = u8;
    type Dims = X;

    fn info(&self, path: &PathBuf) -> Result<ItemInfo<X>> {
        Ok(ItemInfo::new(path.metadata()?.len() as usize))
    }

    fn read_full(&self, path: &PathBuf) -> Result<Array1<u8>> {
        Ok(Array1::from(std::fs::read(path)?) + self.0)
    }
}

fn saved(descriptor: &Descriptor) -> Descriptor {
    serde_json::from_str(&json!(descriptor).to_string()).unwrap()
}

#[test]
fn content_outranks_the_suffix() -> Result {
    let (folder, formats) = (Folder::new(), Formats::new());
    for name in ["a.wav", "B.WAV", "no suffix", "misnamed.npy"] {
        let cell = formats.open(folder.write(name, WavKind::mono(8000, 2).file([1])))?;
        assert_eq!(cell.source().name(), "wav");
    }
    let error = |name| formats.open(folder.write(name, "plain words")).unwrap_err();
    assert_eq!(error("c.Wav").message(), "this is not a WAV file");
    assert_eq!(error("c.txt").kind(), ErrorKind::Unsupported);
    assert!(formats.knows_suffix("d.NPY") && !formats.knows_suffix("npy"));
    Ok(())
}

#[test]
#[cfg(not(feature = "flac"))]
fn a_format_that_is_not_built_names_its_feature() {
    let error = Formats::new().open(Folder::new().write("a.FLAC", "fLaC")).unwrap_err();
    assert!(error.message().contains("feature `flac`"), "{error}");
}

#[test]
fn an_option_that_the_format_does_not_take_is_refused() {
    let folder = Folder::new();
    let path = folder.write("a.npy", npy_bytes(array![1_u8]));
    let new = OpenOptions::new;
    for (options, name) in [
        (new().variable("a"), "variable"),
        (new().dialect("asn".parse().unwrap()), "dialect"),
        (new().overview(1), "overview"),
    ] {
        let error = Formats::new().open_with(&path, &options).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidArgument && error.message().contains(name));
    }
}

#[test]
fn a_descriptor_reopens_without_its_types() -> Result {
    let (folder, formats) = (Folder::new(), Formats::new());
    let path = folder.write("a.npy", npy_bytes(array![[1_i16, 2]]));
    let (typed, untyped) = (Npy::<i16, (Y, X)>::open(&path)?.erase(), formats.open(&path)?);
    for (cell, dims) in [(&typed, ["y", "x"]), (&untyped, ["dim_0", "dim_1"])] {
        let reopened = formats.reopen(&saved(cell.source()), &path)?;
        assert!(reopened.info()?.dims().eq(dims));
        assert_eq!((reopened.source(), reopened.load()?), (cell.source(), cell.load()?));
    }
    assert!(typed.source().reopen::<Npy<i16, (X, Y)>>().is_err());
    let other_type = folder.write("b.npy", npy_bytes(array![[1_u8]]));
    assert!(formats.reopen(typed.source(), other_type).is_err());
    Ok(())
}

#[test]
fn a_users_format_is_one_registration() -> Result {
    let folder = Folder::new();
    let path = folder.write("a.Raw.BIN", [1, 2]);
    let cell = Formats::new().with(Raised(10), &[".raw.bin"])?.open(&path)?;
    assert_eq!(cell.load()?, array![11_u8, 12].into());

    // The descriptor's options win over those of the registered value.
    let descriptor = saved(cell.source());
    let elsewhere = Formats::new().with(Raised(0), &[])?;
    assert_eq!(elsewhere.reopen(&descriptor, &path)?.load()?, cell.load()?);
    let error = Formats::new().reopen(&descriptor, &path).unwrap_err();
    assert_eq!(error.message(), "the source `test.raised` is not registered");
    Ok(())
}
