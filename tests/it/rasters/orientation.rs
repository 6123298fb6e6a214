//! Pictures are read the way that they are shown.

use super::tiff_writer::{DEFLATE, Page, Values, Writer};
use super::{Dice, assert_windows, bytes_of, jpeg_of, put, values};
use patchframe::Result;
use patchframe::formats::{Formats, Jpeg, OpenOptions};
use patchframe::ndarray::ArrayD;
use patchframe::source::{Descriptor, Handle};

fn exif(orientation: u64, big_endian: bool) -> Vec<u8> {
    let fields = [(42, 2), (8, 4), (1, 2), (274, 2), (3, 2), (1, 4), (orientation, 2), (0, 6)];
    let fields = fields.into_iter().flat_map(|(value, size)| bytes_of(value, size, big_endian));
    [if big_endian { b'M' } else { b'I' }; 2].into_iter().chain(fields).collect()
}

fn jpeg_with(picture: &ArrayD<u64>, exif: &[u8]) -> Vec<u8> {
    let (plain, len) = (jpeg_of(picture, false), (exif.len() as u16 + 8).to_be_bytes());
    [&plain[..2], &[0xff, 0xe1], &len, b"Exif\0\0", exif, &plain[2..]].concat()
}

fn png_with(picture: &ArrayD<u64>, exif: &[u8]) -> Vec<u8> {
    let (mut bytes, shape) = (Vec::new(), picture.shape());
    let encoder = png::Encoder::new(&mut bytes, shape[2] as u32, shape[1] as u32);
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::eXIf, exif).unwrap();
    writer.write_image_data(&picture.iter().map(|&it| it as u8).collect::<Vec<_>>()).unwrap();
    writer.finish().unwrap();
    bytes
}

/// By where the specification says that the first stored row and column are shown.
fn shown(stored: &ArrayD<u64>, orientation: u64) -> ArrayD<u64> {
    let &[bands, rows, columns] = stored.shape() else { panic!("not a raster") };
    let shape = if orientation < 5 { [bands, rows, columns] } else { [bands, columns, rows] };
    ArrayD::from_shape_fn(&shape[..], |at| {
        let (top, left) = (at[1], at[2]);
        let (bottom, right) = (shape[1] - 1 - top, shape[2] - 1 - left);
        let sides = [
            (top, left),
            (top, right),
            (bottom, right),
            (bottom, left),
            (left, top),
            (right, top),
            (right, bottom),
            (left, bottom),
        ];
        let (row, column) = sides[orientation as usize - 1];
        stored[[at[0], row, column]]
    })
}

#[test]
fn all_eight_orientations_are_applied() -> Result {
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(3));
    let as_stored = OpenOptions::new().ignore_orientation(true);
    for orientation in 1..=8 {
        let exif = exif(orientation, orientation % 3 == 0);
        let files = [
            jpeg_with(&dice.array(&[3, 21, 38], 8), &exif),
            png_with(&dice.array(&[1, 21, 38], 8), &exif),
        ];
        for (at, bytes) in files.iter().enumerate() {
            let path = put(&folder, &format!("{orientation}-{at}"), bytes);
            let stored = values(&Formats::new().open_with(&path, &as_stored)?);
            assert_eq!(stored.shape()[1..], [21, 38]);
            assert_windows(
                &Formats::new().open(&path)?,
                &shown(&stored, orientation),
                &mut dice,
                &path,
            );
        }

        let (stored, tags) =
            (dice.array(&[2, 21, 38], 16), vec![(274, Values::Integers(vec![orientation]))]);
        let page = Page { bits: 16, compression: DEFLATE, tags, ..Page::default() };
        let path = put(
            &folder,
            &format!("{orientation}.tif"),
            Writer::default().write(&[(&page, &stored)]),
        );
        assert_windows(
            &Formats::new().open(&path)?,
            &shown(&stored, orientation),
            &mut dice,
            &path,
        );
        assert_windows(&Formats::new().open_with(&path, &as_stored)?, &stored, &mut dice, &path);
    }
    Ok(())
}

#[test]
fn damaged_exif_turns_nothing() -> Result {
    let (folder, picture) = (tempfile::tempdir()?, Dice(4).array(&[1, 8, 16], 8));
    let cut = (1..20).map(|len| exif(6, true)[..len].to_vec());
    for (at, exif) in cut.chain([exif(0, true), exif(9, false)]).enumerate() {
        let path = put(&folder, &format!("{at}.jpg"), jpeg_with(&picture, &exif));
        assert_eq!(Jpeg::open(path)?.erase().shape()?, [1, 8, 16]);
    }
    Ok(())
}

#[test]
fn a_georeferenced_picture_is_not_turned() -> Result {
    let (folder, picture) = (tempfile::tempdir()?, Dice(4).array(&[1, 8, 16], 8));
    let tags = vec![(274, Values::Integers(vec![6])), (33922, Values::Doubles(vec![0.0; 6]))];
    let page = Page { tags, ..Page::default() };
    let tiff = put(&folder, "a.tif", Writer::default().write(&[(&page, &picture)]));
    put(&folder, "b.pgw", "1 0 0 -1 0 0");
    for path in [tiff, put(&folder, "b.png", png_with(&picture, &exif(6, false)))] {
        assert_eq!(values(&Formats::new().open(path)?), picture);
    }
    Ok(())
}

#[test]
fn a_recipe_that_says_nothing_reads_as_stored() -> Result {
    let folder = tempfile::tempdir()?;
    let path = put(&folder, "a.jpg", jpeg_with(&Dice(4).array(&[3, 8, 16], 8), &exif(6, true)));
    let released = r#"{"id": 1, "name": "jpeg", "reach": "Portable",
        "recipe": {"declared": {"dims": ["band", "y", "x"], "dtype": "uint8"}}}"#;
    let released: Descriptor = serde_json::from_str(released).unwrap();
    let current = Handle::new(Jpeg::default())?.descriptor().clone();
    for (descriptor, shape) in [(released, [3, 8, 16]), (current, [3, 16, 8])] {
        assert_eq!(Formats::new().reopen(&descriptor, &path)?.shape()?, shape);
        let typed = Handle::new(descriptor.reopen::<Jpeg>()?)?;
        assert_eq!(Formats::new().reopen(typed.descriptor(), &path)?.shape()?, shape);
    }
    Ok(())
}
