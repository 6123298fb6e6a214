use super::{assert_close, assert_damage_is_caught, gradient, jpeg};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Jpeg};
use patchframe::testing::assert_source_contract;
use tempfile::NamedTempFile;

fn written(shape: [usize; 3], progressive: bool) -> NamedTempFile {
    let pixels = gradient(shape).permuted_axes(&[1, 2, 0][..]);
    let pixels: Vec<u8> = pixels.iter().map(|&value| value as u8).collect();
    let file = NamedTempFile::with_suffix(".JPG").unwrap();
    std::fs::write(&file, jpeg(&pixels, shape, progressive)).unwrap();
    file
}

#[test]
fn grey_and_colour_pictures_keep_the_contract() {
    for (bands, progressive) in [(1, false), (3, false), (3, true)] {
        let file = written([bands, 19, 35], progressive);
        assert_close(&Formats::new().open(&file).unwrap(), &gradient([bands, 19, 35]));
        assert_source_contract(Jpeg::default(), [file.path()]);
    }
}

#[test]
fn a_cut_picture_is_never_filled_in() {
    for progressive in [false, true] {
        let file = written([3, 19, 35], progressive);
        assert_damage_is_caught(file.path(), file.path());
    }
}

#[test]
fn a_huge_picture_is_refused_when_opened() {
    let file = written([3, 8, 8], false);
    let mut bytes = std::fs::read(&file).unwrap();
    let frame = bytes.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    for (side, kind, words) in
        [(0xf0, ErrorKind::Limit, "2 GiB"), (0x60, ErrorKind::Format, "too few")]
    {
        bytes[frame + 5..frame + 9].fill(side);
        std::fs::write(&file, &bytes).unwrap();
        fails(Jpeg::open(&file), kind, &[words]);
    }
}
