//! Codecs in files that `tests/data/codecs/make.py` wrote, and codecs of a user's own.

use crate::array_files::{Folder, assert_damage_is_survived};
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, Format, Unsupported};
use patchframe::array::DType;
use patchframe::codec::{self, Codec, Id, Setup};
use patchframe::formats::{Formats, GeoTiff, Hdf5, Zarr};
use patchframe::prelude::*;
use rust_hdf5::{Filter, FilterPipeline, H5File};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

fn fixtures(suffix: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("data/codecs")).unwrap();
    all.map(|it| it.unwrap().path()).filter(|it| it.extension().unwrap() == suffix).collect()
}

fn numbers(path: &Path) -> Result<Vec<i32>> {
    let array = Formats::new().open(path)?.load()?;
    Ok(match array.dtype() {
        DType::I32 => array.to_array::<i32>()?.into_iter().collect(),
        DType::F32 => array.to_array::<f32>()?.into_iter().map(|it| it as i32).collect(),
        _ => array.bytes().iter().map(|&byte| byte.into()).collect(),
    })
}

#[test]
fn every_codec_gives_what_was_written() -> Result {
    let all = ["h5", "tif", "zarr"].map(fixtures).concat();
    assert_eq!(all.len(), 19);
    for path in all {
        let name = path.file_name().unwrap().to_str().unwrap();
        let end = if name.starts_with("fax") || name == "bits.zarr" { 2 } else { 100 };
        let plane: Vec<_> = (0..300).map(|at| at * at / 50 % end).collect();
        assert_eq!(numbers(&path)?, plane.repeat(if name == "webp.tif" { 3 } else { 1 }), "{name}");
    }
    Ok(())
}

#[test]
fn damage_is_survived_and_a_cut_is_never_misread() -> Result {
    let folder = Folder::new();
    for path in ["h5", "tif"].map(fixtures).concat() {
        let (name, bytes) = (path.file_name().unwrap().to_str().unwrap(), fs::read(&path)?);
        let places = (0..bytes.len()).step_by(bytes.len() / 40);
        assert_damage_is_survived(name, &bytes, places.clone());
        for at in places {
            let found = numbers(&folder.write(name, &bytes[..at]));
            assert!(found.is_err() || found? == numbers(&path)?, "{name} cut at {at}");
        }
    }
    for store in fixtures("zarr") {
        let metadata = folder.write(".zarray", fs::read(store.join(".zarray"))?);
        let bytes = fs::read(store.join("0.0"))?;
        for at in (0..bytes.len()).step_by(7) {
            let chunk = folder.write("0.0", &bytes[..at]);
            let error = fails(numbers(metadata.parent().unwrap()), Format, &[]);
            assert_eq!(error.file(), Some(&*chunk));
            folder.write("0.0", [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat());
            let found = numbers(metadata.parent().unwrap());
            assert!(found.is_err() || !store.ends_with("checksums.zarr"), "byte {at}");
        }
    }
    Ok(())
}

/// Adds a number to each byte. It is a TIFF's tag 65000, a filter's parameter, or an option.
struct Add(u8);

impl Codec for Add {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        assert_eq!((setup.dtype(), setup.shape().iter().product()), (DType::U8, 4_usize));
        Ok(Self(match setup.id() {
            Id::Tiff(_) => setup.tag(65_000)?[0] as u8,
            Id::Hdf5(_) => setup.parameters()[0] as u8,
            _ => setup.options()["by"].as_u64().unwrap() as u8,
        }))
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = from.checked_add(self.0).unwrap());
        Ok(from.len())
    }
}

fn store(folder: &Folder, codec: Value, chunk: &[u8]) -> PathBuf {
    let metadata = json!({
        "zarr_format": 3, "node_type": "array", "shape": [1, 2, 2], "data_type": "uint8",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [1, 2, 2]}},
        "chunk_key_encoding": {"name": "v2"}, "fill_value": 0, "codecs": ["bytes", codec],
    });
    folder.write("0.0.0", chunk);
    folder.write("zarr.json", metadata.to_string()).parent().unwrap().into()
}

#[derive(Schema)]
struct Scene {
    image: Lazy<u8, (Band, Y, X)>,
}

#[test]
fn a_registered_codec_serves_every_format_and_saved_datasets() -> Result {
    let folder = Folder::new();
    let tags = [(256, 2), (257, 2), (258, 8), (259, 60_000), (273, 8), (279, 4), (65_000, 10)];
    let entry = |(tag, value): (u16, u16)| [tag, 3, 1, 0, value, 0].map(u16::to_le_bytes).concat();
    let head = b"II*\0\x0c\0\0\0\x01\x02\x03\x04\x07\0";
    let tiff = folder.write("own.tif", [head, &tags.map(entry).concat()[..], &[0; 4]].concat());

    let hdf5 = folder.write("own.h5", []);
    let file = H5File::options().no_locking().create(&hdf5).unwrap();
    let filters = vec![Filter { id: 60_000, flags: 1, cd_values: vec![10], name: None }];
    let builder = file.new_dataset::<u8>().shape([1, 2, 2]).chunk(&[1, 2, 2]);
    let dataset = builder.filter_pipeline(FilterPipeline { filters }).create("data").unwrap();
    dataset.write_chunk_raw_at(&[0, 0, 0], &[1, 2, 3, 4], 0).unwrap();
    drop(dataset);
    file.close_no_sync().unwrap();

    let add = json!({"name": "numcodecs.add", "configuration": {"by": 10}});
    let zarr = store(&folder, add, &[1, 2, 3, 4]);
    for (path, name) in [(&tiff, "compression 60000"), (&hdf5, "filter 60000"), (&zarr, "`add`")] {
        fails(numbers(path), Unsupported, &[name, "codec::register"]);
    }

    codec::register::<Add>(&[Id::Tiff(60_000), Id::Hdf5(60_000), Id::Zarr("add")])?;
    let images = [GeoTiff::open(tiff)?, Hdf5::open(hdf5)?, Zarr::open(zarr)?];
    let saved = tempfile::tempdir()?;
    Dataset::from_rows(images.map(|image| Scene { image }))?.save(&saved)?;
    let scenes = Dataset::<Scene>::load(&saved)?;
    for row in 0..3 {
        let image = scenes.row(row)?.image;
        assert_eq!(image.load()?.as_slice(), Some(&[11, 12, 13, 14][..]));
        assert_eq!(image.slice(X(1)..)?.load()?.as_slice(), Some(&[12, 14][..]));
    }
    Ok(())
}

#[test]
fn a_codec_that_misbehaves_gives_an_error() -> Result {
    codec::register::<Add>(&[Id::Zarr("careless")])?;
    let (folder, add) = (Folder::new(), json!({"name": "careless", "configuration": {"by": 10}}));
    for (chunk, cause) in
        [(&[1; 5][..], "5 bytes, not 4"), (&[1; 3], "3 bytes"), (&[255; 4], "panic")]
    {
        fails(numbers(&store(&folder, add.clone(), chunk)), Format, &["0.0.0", cause]);
    }
    fails(numbers(&store(&folder, json!("careless"), &[])), Format, &["panic"]);
    Ok(())
}

#[test]
fn a_name_belongs_to_one_registered_codec() -> Result {
    struct Other;
    impl Codec for Other {
        fn new(_: &Setup<'_>) -> Result<Self> {
            Ok(Self)
        }

        fn decode(&self, _: &[u8], to: &mut [u8]) -> Result<usize> {
            to.fill(7);
            Ok(to.len())
        }
    }
    let folder = Folder::new();
    codec::register::<Add>(&[Id::Zarr("taken")])?;
    codec::register::<Add>(&[Id::Zarr("taken")])?;
    let both = [Id::Zarr("zfpy"), Id::Zarr("numcodecs.taken")];
    fails(codec::register::<Other>(&both), Conflict, &["`taken`", "Add", "Other"]);
    fails(numbers(&store(&folder, json!("zfpy"), &[0])), Unsupported, &["ZFP"]);
    codec::register::<Other>(&both[..1])?;
    assert_eq!(numbers(&store(&folder, json!("zfpy"), &[0]))?, [7; 4]);
    Ok(())
}
