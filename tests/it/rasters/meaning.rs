//! What pictures say of their values and of their place.

use super::tiff_writer::Values::{self, Bytes, Doubles, Integers};
use super::tiff_writer::{JPEG, Page, Writer, gdal_metadata, tagged};
use super::{gradient, jpeg_of, put};
use crate::support::fails;
use patchframe::formats::{Formats, OpenOptions};
use patchframe::source::ArrayInfo;
use patchframe::{ErrorKind, Result};
use serde_json::{Value, json};

fn info_of(bytes: Vec<u8>) -> Result<ArrayInfo> {
    let folder = tempfile::tempdir()?;
    Formats::new().open(put(&folder, "picture", bytes))?.info().cloned()
}

fn with_tags(bands: usize, tags: impl IntoIterator<Item = (u16, Values)>) -> Result<ArrayInfo> {
    info_of(tagged(&gradient([bands, 2, 2]), tags))
}

fn attributes(info: Result<ArrayInfo>) -> Value {
    json!(info.unwrap().attributes())
}

#[test]
fn gdal_gives_each_band_a_scale_a_unit_and_a_name() -> Result {
    let items = [
        (0, "scale", "0.0001"),
        (0, "offset", "-0.1"),
        (0, "description", "red &amp;amp; warm"),
        (2, "scale", "2"),
        (2, "description", "nir"),
        (7, "scale", "5"),
        (0, "unittype", "K"),
        (1, "unittype", "K"),
        (2, "unittype", "K"),
    ];
    let info = with_tags(3, [gdal_metadata(&items)])?;
    assert_eq!(
        [0, 1, 2].map(|band| info.scale_and_offset(band)),
        [(0.0001, -0.1), (1.0, 0.0), (2.0, 0.0)]
    );
    assert_eq!(info.band_names(), ["red & warm", "", "nir"]);
    assert_eq!(info.unit(), Some("K"));

    let mixed = with_tags(2, [gdal_metadata(&[(0, "unittype", "m"), (1, "unittype", "K")])]);
    assert_eq!(attributes(mixed), json!({"band_units": ["m", "K"]}));
    fails(
        with_tags(1, [gdal_metadata(&[(0, "scale", "much")])]),
        ErrorKind::Format,
        &["picture", "much"],
    );
    Ok(())
}

#[test]
fn a_tiff_names_its_colours() -> Result {
    let space = |number| (262, Integers(vec![number]));
    assert_eq!(attributes(with_tags(3, [space(2)])), json!({}));
    assert!(with_tags(1, [space(0)])?.white_is_zero());
    assert_eq!(attributes(with_tags(4, [space(5)])), json!({"colours": "cmyk"}));
    assert_eq!(attributes(with_tags(3, [space(8)])), json!({"colours": "lab"}));

    let extra = |kinds: &[u64]| (338, Integers(kinds.into()));
    assert_eq!(with_tags(5, [space(2), extra(&[0, 2])])?.alpha_band(), Some(4));
    assert_eq!(with_tags(4, [space(2), extra(&[0])])?.alpha_band(), None);
    let infrared = gdal_metadata(&[(3, "colorinterp", "NIR")]);
    assert_eq!(with_tags(4, [space(2), extra(&[2]), infrared])?.alpha_band(), None);

    let page = |page: Page, bands| {
        info_of(Writer::default().write(&[(&page, &gradient([bands, 16, 16]))]))
    };
    assert_eq!(attributes(page(Page { bits: 12, ..Page::default() }, 1)), json!({"white": 4095}));
    assert_eq!(
        attributes(page(Page { compression: JPEG, ..Page::default() }, 3)),
        json!({"quantities": true})
    );
    for unit in [1, 256, 257] {
        let map = Integers([200, 1, 100, 2, 0, 255].map(|level| level * unit).into());
        let indexed =
            page(Page { bits: 1, tags: vec![space(3), (320, map)], ..Page::default() }, 1);
        assert_eq!(attributes(indexed), json!({"palette": [[200, 100, 0, 255], [1, 2, 255, 255]]}));
    }
    Ok(())
}

#[cfg(feature = "png")]
#[test]
fn a_png_names_its_colours() -> Result {
    use png::BitDepth::{Eight, Four, Sixteen};
    use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgba};
    let info = |colours: png::ColorType, depth: png::BitDepth, clear: &[u8]| {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
        encoder.set_color(colours);
        encoder.set_depth(depth);
        if colours == Indexed {
            encoder.set_palette(&[1, 2, 3, 4, 5, 6][..]);
        }
        if !clear.is_empty() {
            encoder.set_trns(clear);
        }
        let row = vec![0; colours.samples() * depth as usize / 4];
        encoder.write_header().unwrap().write_image_data(&row).unwrap();
        info_of(bytes)
    };
    assert_eq!(
        attributes(info(Indexed, Four, &[9])),
        json!({"palette": [[1, 2, 3, 9], [4, 5, 6, 255]]})
    );
    assert_eq!(attributes(info(Grayscale, Four, &[])), json!({"white": 15}));
    assert_eq!(info(Grayscale, Eight, &[0, 7])?.nodata(), Some(7.0));
    assert_eq!(info(Grayscale, Sixteen, &[1, 7])?.nodata(), Some(263.0));
    assert_eq!(info(GrayscaleAlpha, Eight, &[])?.alpha_band(), Some(1));
    assert_eq!(info(Rgba, Sixteen, &[])?.alpha_band(), Some(3));
    Ok(())
}

#[test]
fn a_world_file_places_a_picture_that_has_no_place() -> Result {
    let (folder, pixels) = (tempfile::tempdir()?, gradient([1, 8, 8]));
    let world = "10.0\r\n1.0\r\n2.0\r\n-10.0\r\n506.0\r\n995.5\r\n";
    let place = |path| Formats::new().open(path)?.info().map(ArrayInfo::geotransform);
    for (picture, beside) in [
        ("a.tif", "a.tfw"),
        ("B.TIFF", "B.TFW"),
        ("c.jpeg", "c.jgw"),
        ("d.jpg", "d.wld"),
        ("e.tif", "e.tifw"),
    ] {
        put(&folder, beside, world);
        let bytes =
            if picture.contains(".j") { jpeg_of(&pixels, false) } else { tagged(&pixels, []) };
        assert_eq!(
            place(put(&folder, picture, bytes))?,
            Some([500.0, 10.0, 2.0, 1000.0, 1.0, -10.0])
        );
    }
    let own = [(33550, Doubles(vec![1.0; 3])), (33922, Doubles(vec![0.0; 6]))];
    assert_eq!(
        place(put(&folder, "a.tif", tagged(&pixels, own)))?,
        Some([0.0, 1.0, 0.0, 0.0, 0.0, -1.0])
    );

    let reduced = Page { tags: vec![(254, Integers(vec![1]))], ..Page::default() };
    let pages = [(&Page::default(), &pixels), (&reduced, &gradient([1, 4, 2]))];
    let path = put(&folder, "e.tif", Writer::default().write(&pages));
    let overview = Formats::new().open_with(&path, &OpenOptions::new().overview(1))?;
    assert_eq!(overview.info()?.geotransform(), Some([500.0, 40.0, 4.0, 1000.0, 4.0, -20.0]));

    put(&folder, "e.tifw", "10 0 0 -10");
    fails(place(path), ErrorKind::Format, &["e.tifw", "six numbers"]);
    Ok(())
}

#[test]
fn a_reference_system_with_no_code_is_told_from_another() -> Result {
    let system = |meridian: f64, name: &str, more: &[u64]| {
        let keys = [
            1,
            1,
            0,
            6,
            1024,
            0,
            1,
            1,
            1026,
            34737,
            name.len() as u64,
            0,
            2048,
            0,
            1,
            4326,
            3072,
            0,
            1,
            32767,
            3075,
            0,
            1,
            1,
            3080,
            34736,
            1,
            0,
        ];
        let tags = [
            (34735, Integers([&keys, more].concat())),
            (34736, Doubles(vec![meridian])),
            (34737, Bytes(name.into())),
        ];
        with_tags(1, tags).unwrap().attributes()["crs"].clone()
    };
    assert_eq!(system(9.5, "Mine|", &[]), "2048=4326 3075=1 3080=9.5");
    assert_eq!(
        system(9.500_000_000_000_002, "Theirs|", &[3076, 0, 1, 9001]),
        system(9.5, "Mine|", &[])
    );
    assert_ne!(system(9.5, "Mine|", &[3076, 0, 1, 9002]), system(9.5, "Mine|", &[]));
    assert_ne!(system(15.5, "Mine|", &[]), system(9.5, "Mine|", &[]));
    Ok(())
}
