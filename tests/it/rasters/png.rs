use super::{Dice, assert_damage_is_caught, assert_windows};
use crate::support::fails;
use patchframe::array::AnyArray;
use patchframe::formats::{Formats, Png, write_png};
use patchframe::ndarray::{Array3, array};
use patchframe::testing::assert_source_contract;
use patchframe::{ErrorKind, Result};
use tempfile::NamedTempFile;

fn written(picture: impl Into<AnyArray>) -> Result<NamedTempFile> {
    let file = NamedTempFile::with_suffix(".png")?;
    write_png(file.as_file(), &picture.into())?;
    Ok(file)
}

#[test]
fn what_is_written_reads_back() -> Result {
    let mut dice = Dice(1);
    for bands in 1..=4 {
        let pixels = dice.array(&[bands, 5, 37], 16);
        let wide = written(pixels.mapv(|value| value as u16))?;
        let narrow = written(pixels.mapv(|value| value as u8))?;
        assert_windows(&Formats::new().open(&wide)?, &pixels, &mut dice, &bands);
        assert_windows(&Formats::new().open(&narrow)?, &pixels, &mut dice, &bands);
        assert_source_contract(Png::<u16>::default(), [wide.path()]);
    }
    Ok(())
}

#[test]
fn a_palette_gives_indices() -> Result {
    let file = NamedTempFile::new()?;
    let mut encoder = png::Encoder::new(file.as_file(), 5, 2);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::Two);
    encoder.set_palette(&[200; 12][..]);
    let rows = [0b0001_1011, 0b0100_0000, 0b1111_0000, 0b1000_0000];
    encoder.write_header().unwrap().write_image_data(&rows).unwrap();
    assert_eq!(Png::<u8>::open(&file)?.load()?, array![[[0, 1, 2, 3, 1], [3, 3, 0, 0, 2]]]);
    Ok(())
}

#[test]
fn a_picture_too_large_for_its_file_is_refused_when_opened() -> Result {
    let file = NamedTempFile::new()?;
    let mut writer = png::Encoder::new(file.as_file(), 40_000, 40_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &super::zlib(&[0; 100])).unwrap();
    fails(Png::<u8>::open(&file), ErrorKind::Format, &["too few to decode to 1600000000"]);
    Ok(())
}

#[test]
fn only_pictures_are_written() {
    fails(written(array![[0.5_f32]]), ErrorKind::Unsupported, &["float32"]);
    fails(written(Array3::<u8>::zeros((5, 2, 2))), ErrorKind::Shape, &["5×2×2"]);
    fails(written(Array3::<u8>::zeros((1, 0, 2))), ErrorKind::Shape, &["1×0×2"]);
}

#[test]
fn damage_never_panics() -> Result {
    let file = written(Dice(2).array(&[3, 5, 7], 8).mapv(|value| value as u8))?;
    assert_damage_is_caught(file.path(), file.path());
    Ok(())
}
