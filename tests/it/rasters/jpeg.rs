use super::{Dice, assert_close, assert_damage_is_caught, gradient, jpeg_of, put};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Jpeg, Raster};
use patchframe::ndarray::{Array3, Axis, s};
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;
use tempfile::NamedTempFile;

fn written(shape: [usize; 3], progressive: bool) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".JPG").unwrap();
    std::fs::write(&file, jpeg_of(&gradient(shape), progressive)).unwrap();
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

/// A part of a file, as the loader reads it when it has no further use for the file.
fn read_once(path: &std::path::Path, rows: std::ops::Range<i64>) -> Result<Array3<u8>> {
    #[derive(Schema)]
    struct Crop {
        data: Raster<u8>,
    }
    let data = Jpeg::open(path)?.slice((Y(rows.start)..Y(rows.end), X(3)..X(30)))?;
    let cache = patchframe::source::ChunkCache::new(1 << 20);
    let loader = Dataset::from_rows([Crop { data }])?.batches(1, |c| c.data).cache(&cache);
    let batch = loader.epoch(0).next().unwrap()?;
    assert_eq!(cache.held(), 0);
    Ok(batch.index_axis(Axis(0), 0).to_owned())
}

#[test]
fn a_part_that_is_read_once_equals_that_of_the_whole() -> Result {
    use jpeg_encoder::SamplingFactor::{F_1_1, F_1_2, F_1_4, F_2_1, F_2_2, F_4_1};
    use jpeg_encoder::{ColorType, Encoder};
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(5));
    for case in 0..36 {
        let (colours, bands) =
            [(ColorType::Rgb, 3), (ColorType::Luma, 1), (ColorType::Cmyk, 4)][case % 3];
        let (rows, columns) = (40 + dice.below(60), 30 + dice.below(40));
        let pixels: Vec<u8> = (0..bands * rows * columns).map(|_| dice.next() as u8).collect();
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, 80);
        encoder.set_sampling_factor([F_1_1, F_1_2, F_1_4, F_2_1, F_2_2, F_4_1][case / 3 % 6]);
        encoder.set_restart_interval(dice.pick(&[0, 0, 3]));
        encoder.set_progressive(case % 7 == 6);
        encoder.encode(&pixels, columns as u16, rows as u16, colours).unwrap();
        let path = put(&folder, &format!("{case}.jpg"), bytes);

        let whole = Jpeg::open(&path)?.load()?;
        for end in [1, 16, 17, dice.below(rows) + 1, rows - 1, rows] {
            let start = dice.below(end);
            let part = read_once(&path, start as i64..end as i64)?;
            assert_eq!(part, whole.slice(s![.., start..end, 3..30]), "case {case}");
        }
    }
    Ok(())
}

#[test]
fn a_cut_picture_fails_even_above_the_cut() -> Result {
    let (folder, bytes) = (tempfile::tempdir()?, jpeg_of(&Dice(6).array(&[3, 96, 40], 8), false));
    let path = put(&folder, "cut.jpg", &bytes[..bytes.len() * 3 / 4]);
    fails(read_once(&path, 0..8), ErrorKind::Format, &["cut.jpg"]);
    Ok(())
}
