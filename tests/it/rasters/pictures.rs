//! Folders of photos in any mix of formats.

use super::tiff_writer::{Page, Writer};
use super::{fixture, gradient, jpeg_of, put};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::array::AnyArray;
use patchframe::formats::{Image, Jpeg, write_png};
use patchframe::ndarray::{Array3, array};
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;
use tempfile::TempDir;

fn png(picture: impl Into<AnyArray>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_png(&mut bytes, &picture.into()).unwrap();
    bytes
}

fn mixed() -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    put(&folder, "cat/1.JPG", jpeg_of(&gradient([3, 19, 35]), false));
    put(&folder, "cat/2.jpg", png(array![[0_u16, 128, 129, 32_896, 65_535]]));
    put(&folder, "dog/old/a.jpeg", jpeg_of(&gradient([1, 9, 9]), true));
    put(&folder, "dog/old/a.png", png(Array3::<u8>::ones((4, 2, 3))));
    let (page, pixels) =
        (Page { bits: 12, ..Page::default() }, array![[[0, 2048, 4095]]].into_dyn());
    put(&folder, "top.tif", Writer::default().write(&[(&page, &pixels)]));
    put(&folder, "notes.txt", "not a picture");
    Ok(folder)
}

#[test]
fn a_folder_may_mix_formats_and_bands() -> Result {
    let folder = mixed()?;
    let photos = Image::discover(&folder)?;
    let (names, folders, paths) = photos.column(|c| (c.name, c.folder, c.path))?;
    assert_eq!(names, ["cat/1", "cat/2", "dog/old/a.jpeg", "dog/old/a.png", "top"]);
    assert_eq!(folders, ["cat", "cat", "dog/old", "dog/old", ""]);
    assert_eq!(photos.get("cat/2")?.data.load()?, array![[[0, 0, 1, 128, 255]]]);
    assert_eq!(photos.get("top")?.data.load()?, array![[[0, 128, 255]]]);
    assert_eq!(photos.get("dog/old/a.png")?.data.info()?.alpha_band(), Some(3));
    assert!(photos.get("cat/1")?.data.info()?.holds_quantities());
    assert_source_contract(Image::default(), paths);

    let some = Image::discover(folder.path().join("*/*.jpg"))?;
    assert_eq!(some.column(|c| c.name)?, ["cat/1", "cat/2"]);
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn photos_are_saved_and_loaded() -> Result {
    let (folder, place) = (mixed()?, tempfile::tempdir()?);
    let (photos, path) = (Image::discover(&folder)?, place.path().join("photos"));
    photos.save(&path)?;
    let loaded = Dataset::<patchframe::store::Photo>::load(&path)?;
    assert_eq!(loaded.len(), 5);
    for row in 0..5 {
        assert_eq!(loaded.row(row)?.data.load()?, photos.row(row)?.data.load()?);
    }
    Ok(())
}

#[test]
fn what_is_no_picture_is_refused() -> Result {
    let folder = tempfile::tempdir()?;
    fails(Image::open(put(&folder, "empty.jpg", "")), ErrorKind::Format, &["empty.jpg", "PNG"]);
    let page = Page { bits: 32, sample_format: 3, ..Page::default() };
    let heights =
        put(&folder, "dem.tif", Writer::default().write(&[(&page, &gradient([1, 2, 2]))]));
    fails(Image::open(heights), ErrorKind::SchemaMismatch, &["dem.tif", "float32", "GeoTiff"]);
    Ok(())
}

#[test]
fn a_misnamed_photo_is_read_by_its_content() -> Result {
    let (folder, pixels) = (tempfile::tempdir()?, gradient([4, 9, 12]).mapv(|it| it as u8));
    let webp = std::fs::read(fixture("alpha.webp"))?;
    put(&folder, "a.jpg", jpeg_of(&gradient([3, 9, 12]), false));
    put(&folder, "b.jpg", png(pixels.clone()));
    put(&folder, "c.JPEG", &webp);
    let planes = [0..2, 2..4].map(|bands| {
        gradient([4, 9, 12]).slice_axis(patchframe::ndarray::Axis(0), bands.into()).to_owned()
    });
    let page = Page::default();
    put(&folder, "d.jpg", Writer::default().write(&planes.each_ref().map(|it| (&page, it))));
    let honest = put(&folder, "e.webp", &webp);

    let (typed, mixed) = (Jpeg::discover(&folder)?, Image::discover(&folder)?);
    assert_eq!((typed.len(), mixed.len()), (4, 5));
    for name in ["b", "c", "d"] {
        assert_eq!(typed.get(name)?.data.load()?.into_dyn(), pixels);
        assert_eq!(mixed.get(name)?.data.load()?.into_dyn(), pixels);
    }
    assert_eq!(mixed.get("e")?.data.load()?.into_dyn(), pixels);
    assert_source_contract(Jpeg::default(), ["a.jpg", "b.jpg"].map(|it| folder.path().join(it)));

    fails(Jpeg::open(honest), ErrorKind::Format, &["e.webp", "JPEG"]);
    let deep = put(&folder, "deep.jpg", png(array![[7_u16]]));
    fails(Jpeg::open(deep), ErrorKind::SchemaMismatch, &["deep.jpg", "png", "uint16"]);
    Ok(())
}
