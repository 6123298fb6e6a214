use super::tiff_writer::Values::{Bytes, Doubles, Integers};
use super::tiff_writer::{DEFLATE, JPEG, LZW, NONE, PACKBITS, Page, Values, Writer, ZSTD};
use super::{Dice, assert_close, assert_damage_is_caught, assert_windows, gradient};
use crate::support::fails;
use patchframe::ErrorKind::{Format, InvalidArgument, Limit, SchemaMismatch, Unsupported};
use patchframe::formats::{Formats, GeoTiff, OpenOptions};
use patchframe::ndarray::{ArrayD, s};
use patchframe::num_complex::Complex;
use patchframe::prelude::*;
use patchframe::source::{AnyLazy, FileAccess};
use patchframe::testing::assert_source_contract;
use tempfile::NamedTempFile;

const ACCESSES: [FileAccess; 2] = [FileAccess::Mapped, FileAccess::Positioned];

fn saved(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".tif").unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn written(page: &Page, pixels: &ArrayD<u64>) -> NamedTempFile {
    saved(&Writer::default().write(&[(page, pixels)]))
}

fn with_tags(tags: &[(u16, Values)]) -> Result<AnyLazy> {
    let page = Page { tags: tags.to_vec(), ..Page::default() };
    Formats::new().open(written(&page, &gradient([1, 4, 8])))
}

#[test]
fn every_layout_reads_as_it_was_written() {
    let integers = [(1, "uint8"), (2, "uint8"), (4, "uint8"), (8, "uint8"), (12, "uint16")];
    let wider = [(16, "uint16"), (21, "uint32"), (32, "uint32"), (64, "uint64")];
    let kinds = [
        (1, &integers[..]),
        (1, &wider),
        (2, &[(8, "int8"), (16, "int16"), (32, "int32"), (64, "int64")]),
        (3, &[(16, "float16"), (32, "float32"), (64, "float64")]),
    ];
    let mut dice = Dice(1);
    for _ in 0..120 {
        let (sample_format, types) = dice.pick(&kinds);
        let (bits, dtype) = dice.pick(types);
        let compression = dice.pick(&[NONE, NONE, DEFLATE, LZW, PACKBITS, ZSTD]);
        let predicts = bits % 8 == 0 && ![NONE, PACKBITS].contains(&compression);
        let page = Page {
            bits,
            sample_format,
            compression,
            predictor: if predicts { dice.pick(&[1, 2, sample_format.max(2)]) } else { 1 },
            planar: dice.below(3) == 0,
            block_rows: dice.pick(&[3, 4, 16]),
            tile_columns: dice.pick(&[None, Some(48)]),
            ..Page::default()
        };
        let writer = Writer { big_endian: dice.flip(), big_tiff: dice.flip() };
        let shape = [dice.pick(&[1, 2, 3, 4, 13]), 1 + dice.below(7), 1 + dice.below(70)];
        let pixels = dice.array(&shape, bits);
        let file = saved(&writer.write(&[(&page, &pixels)]));
        let options = OpenOptions::new().access(dice.pick(&ACCESSES));
        let cell = Formats::new().open_with(&file, &options).unwrap();
        assert_eq!(cell.info().unwrap().dtype().name(), dtype);
        assert_windows(&cell, &pixels, &mut dice, &(writer, page, shape, options));
    }
}

#[test]
fn the_source_contract_holds() {
    let mut dice = Dice(2);
    let pages = [
        Page { bits: 16, tile_columns: None, block_rows: 2, ..Page::default() },
        Page { bits: 16, compression: DEFLATE, predictor: 2, ..Page::default() },
        Page { bits: 12, planar: true, ..Page::default() },
    ];
    let files = pages.map(|page| written(&page, &dice.array(&[3, 19, 21], 12)));
    for access in ACCESSES {
        let source = GeoTiff::<u16>::with(OpenOptions::new().access(access));
        assert_source_contract(source, files.iter().map(NamedTempFile::path));
    }
    fails(GeoTiff::<u8>::open(&files[0]), SchemaMismatch, &["uint16", "uint8"]);
}

#[test]
fn jpeg_blocks_share_tables_and_come_out_as_rgb() {
    for (bands, planar, tile_columns) in
        [(3, false, Some(16)), (3, false, None), (3, true, None), (1, false, Some(32))]
    {
        let pixels = gradient([bands, 21, 37]);
        let file =
            written(&Page { compression: JPEG, planar, tile_columns, ..Page::default() }, &pixels);
        assert_close(&Formats::new().open(&file).unwrap(), &pixels);
    }
}

#[test]
fn jpeg_blocks_that_contradict_the_tags_about_their_colours_are_refused() {
    let page = Page { compression: JPEG, ..Page::default() };
    let mut bytes = Writer::default().write(&[(&page, &gradient([3, 8, 8]))]);
    // This mark would say YCbCr, whatever the components are called.
    while let Some(at) = bytes.windows(4).position(|found| found == b"JFIF") {
        bytes[at] = 0;
    }
    // The components are named in the frame's header, and again in the scan's.
    for (marker, first, step) in [([0xff, 0xc0, 0, 17], 10, 3), ([0xff, 0xda, 0, 12], 5, 2)] {
        let at = bytes.windows(4).position(|found| found == marker).unwrap();
        (0..3).for_each(|band| bytes[at + first + band * step] = b"RGB"[band]);
    }
    let file = saved(&bytes);
    fails(GeoTiff::<u8>::open(&file).unwrap().load(), Unsupported, &["YCbCr", "RGB"]);
}

#[test]
fn complex_integers_become_complex_floats() -> Result {
    let page = Page { bits: 32, sample_format: 5, ..Page::default() };
    for (big_endian, stored) in [(false, 0xfffe_0003), (true, 0x0003_fffe)] {
        let pixels = ArrayD::from_elem(&[1, 1, 2][..], stored);
        let file = saved(&Writer { big_endian, big_tiff: false }.write(&[(&page, &pixels)]));
        assert_eq!(
            GeoTiff::<Complex<f32>>::open(&file)?.load()?[[0, 0, 1]],
            Complex::new(3.0, -2.0)
        );
    }
    Ok(())
}

#[test]
fn a_sparse_tile_reads_as_nodata_or_zero() -> Result {
    let beyond_floats = (NONE, 64, "9007199254740993", (1 << 53) + 1);
    for (compression, bits, nodata, fill) in [beyond_floats, (LZW, 8, "7\0", 7), (LZW, 8, "", 0)] {
        let mut pixels = gradient([2, 20, 20]);
        let tags = vec![(42113, Bytes(nodata.into()))];
        let page = Page { compression, bits, sparse: vec![1], tags, ..Page::default() };
        let file = written(&page, &pixels);
        pixels.slice_mut(s![.., ..16, 16..]).fill(fill);
        assert_windows(&Formats::new().open(&file)?, &pixels, &mut Dice(3), &nodata);
    }
    Ok(())
}

#[test]
fn a_lone_strip_of_unstated_length_is_not_sparse() -> Result {
    let pixels = gradient([2, 5, 7]);
    for compression in [NONE, DEFLATE, LZW, PACKBITS] {
        for lengths in [vec![0], vec![]] {
            let tags = vec![(279, Integers(lengths))];
            let page = Page { compression, tile_columns: None, tags, ..Page::default() };
            let file = written(&page, &pixels);
            assert_windows(&Formats::new().open(&file)?, &pixels, &mut Dice(3), &page);
        }
    }
    Ok(())
}

#[test]
fn nodata_is_read_in_the_spellings_of_other_systems() -> Result {
    let nodata = |text: &str| {
        let float = [(258, Integers(vec![32])), (339, Integers(vec![3]))];
        with_tags(&[&float[..], &[(42113, Bytes(text.into()))]].concat())?
            .info()
            .map(|info| info.nodata())
    };
    assert_eq!(nodata("-9999,5")?, Some(-9999.5));
    assert_eq!(nodata("-1.#INF")?, Some(f64::NEG_INFINITY));
    assert!(nodata("1.#QNAN")?.unwrap().is_nan() && nodata("-1.#IND")?.unwrap().is_nan());
    assert!(nodata("-nan(ind)")?.unwrap().is_nan());
    assert_eq!([nodata("0 0 0")?, nodata("-9\0junk")?], [Some(0.0), Some(-9.0)]);
    let wordy = with_tags(&[(42113, Bytes("None".into()))])?;
    assert!(
        wordy.info()?.nodata().is_none()
            && wordy.info()?.warnings()[0].to_string().contains("None")
    );
    Ok(())
}

#[test]
fn headers_that_libtiff_tolerates_are_read() -> Result {
    let pixels = gradient([1, 8, 6]);
    let strips = |block_rows, tags: &[(u16, Vec<u64>)]| {
        let tags = tags.iter().map(|(tag, values)| (*tag, Integers(values.clone()))).collect();
        Page { tile_columns: None, block_rows, tags, ..Page::default() }
    };
    let pages = [
        (strips(2, &[(257, vec![4])]), 4),
        (strips(8, &[(279, vec![24])]), 8),
        (strips(2, &[(279, vec![])]), 8),
        (strips(2, &[(279, vec![48, 1, 1, 1])]), 8),
        // Tiles as wide as the image, listed as strips.
        (strips(4, &[(322, vec![6]), (323, vec![4])]), 8),
    ];
    for (page, rows) in pages {
        let (file, top) = (written(&page, &pixels), pixels.slice(s![.., ..rows, ..]).into_dyn());
        assert_windows(&Formats::new().open(&file)?, &top.to_owned(), &mut Dice(3), &page);
    }
    Ok(())
}

#[test]
fn ycbcr_becomes_rgb_unless_it_was_saved_as_stored() -> Result {
    let stored = patchframe::ndarray::array![
        [[76, 150, 29, 128]],
        [[85, 44, 255, 128]],
        [[255, 21, 107, 128]]
    ]
    .into_dyn();
    let tags = vec![(262, Integers(vec![6])), (530, Integers(vec![1, 1]))];
    let file = written(&Page { tags, ..Page::default() }, &stored);
    let rgb =
        patchframe::ndarray::array![[[254, 0, 0, 128]], [[0, 255, 0, 128]], [[0, 1, 254, 128]]];
    assert_windows(&Formats::new().open(&file)?, &rgb.into_dyn(), &mut Dice(1), &"YCbCr");
    assert_eq!(
        super::values(&super::as_released("tiff", serde_json::json!({}), file.path())?),
        stored
    );
    Ok(())
}

#[test]
fn a_code_in_another_unit_is_another_system() -> Result {
    let system = |code, unit| {
        let keys = vec![1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, code, 3076, 0, 1, unit];
        let place = [(33550, Doubles(vec![1.0, 1.0])), (33922, Doubles(vec![0.0; 6]))];
        with_tags(&[&place[..], &[(34735, Integers(keys))]].concat())
    };
    assert_eq!(system(2263, 9003)?.info()?.epsg(), Some(2263));
    let feet = system(26918, 9002)?;
    assert_eq!(feet.info()?.reference_system().unwrap(), "3072=26918 3076=9002");
    #[cfg(feature = "geo")]
    {
        use patchframe::geo::Crs;
        let [x, y] = Crs::of(feet.info()?).unwrap().project([1e6, 1e7], &Crs::epsg(26918))?;
        assert!((x - 304_800.0).abs() < 1e-3 && (y - 3_048_000.0).abs() < 1e-3, "{x} {y}");
    }
    Ok(())
}

#[test]
fn georeferencing_is_read_as_gdal_reads_it() -> Result {
    let keys = |keys: &[(u64, u64)]| {
        let entries = keys.iter().flat_map(|&(key, value)| [key, 0, 1, value]);
        (34735, Integers([1, 1, 0, keys.len() as u64].into_iter().chain(entries).collect()))
    };
    let scale = (33550, Doubles(vec![2.0, 3.0, 0.0]));
    let tiepoint = (33922, Doubles(vec![1.0, 1.0, 0.0, 102.0, 197.0, 0.0]));
    let matrix =
        (34264, Doubles([&[2.0, 1.0, 0.0, 10.0, 4.0, -2.0, 0.0, 20.0][..], &[0.0; 8]].concat()));
    let projected = keys(&[(1024, 1), (2048, 4326), (3072, 32633)]);
    let centred = keys(&[(1024, 2), (1025, 2), (2048, 4326)]);
    let custom = keys(&[(1024, 1), (2048, 4326), (3072, 32767)]);
    let cases = [
        (
            vec![scale.clone(), tiepoint.clone(), projected],
            Some([100.0, 2.0, 0.0, 200.0, 0.0, -3.0]),
            Some(32633),
        ),
        (
            vec![scale, tiepoint.clone(), centred],
            Some([99.0, 2.0, 0.0, 201.5, 0.0, -3.0]),
            Some(4326),
        ),
        (vec![matrix, custom], Some([10.0, 2.0, 1.0, 20.0, 4.0, -2.0]), None),
        (
            vec![(33550, Doubles(vec![2.0, -3.0])), tiepoint.clone()],
            Some([100.0, 2.0, 0.0, 200.0, 0.0, -3.0]),
            None,
        ),
        (vec![tiepoint], None, None),
    ];
    for (tags, geotransform, epsg) in cases {
        let cell = with_tags(&tags)?;
        assert_eq!((cell.info()?.geotransform(), cell.info()?.epsg()), (geotransform, epsg));
    }
    let float =
        [(258, Integers(vec![32])), (339, Integers(vec![3])), (42113, Bytes("-3.4e38\0".into()))];
    assert_eq!(with_tags(&float)?.info()?.nodata(), Some((-3.4e38_f32).into()));
    Ok(())
}

#[test]
fn overviews_are_counted_without_masks_and_other_pages_warn() -> Result {
    let place = vec![(33550, Doubles(vec![1.0, 1.0])), (33922, Doubles(vec![0.0; 6]))];
    let full = Page { tags: place, ..Page::default() };
    let [page, overview, mask] =
        [0, 1, 5].map(|kind| Page { tags: vec![(254, Integers(vec![kind]))], ..Page::default() });
    let [large, half, quarter] = [8, 4, 2].map(|side| Dice(side as u64).array(&[1, side, side], 8));
    let pages = [
        (&full, &large),
        (&mask, &half),
        (&overview, &quarter),
        (&overview, &half),
        (&page, &half),
    ];
    let file = saved(&Writer::default().write(&pages));
    let level = |level| Formats::new().open_with(&file, &OpenOptions::new().overview(level));
    for (number, pixels, step) in [(0, &large, 1.0), (1, &half, 2.0), (2, &quarter, 4.0)] {
        assert_windows(&level(number)?, pixels, &mut Dice(4), &number);
        assert_eq!(level(number)?.info()?.geotransform(), Some([0.0, step, 0.0, 0.0, 0.0, -step]));
    }
    fails(level(3), InvalidArgument, &["no overview 3", "has 2"]);
    assert!(level(0)?.info()?.warnings()[0].to_string().contains("2 series"));
    Ok(())
}

#[test]
fn a_file_cut_inside_a_tile_fails_for_that_tile_only() -> Result {
    let pixels = gradient([3, 32, 32]);
    for compression in [NONE, DEFLATE, JPEG, LZW, PACKBITS, ZSTD] {
        let bytes = Writer::default().write(&[(&Page { compression, ..Page::default() }, &pixels)]);
        let (whole, cut) = (saved(&bytes), saved(&bytes[..bytes.len() - 5]));
        let (whole, cell) = (GeoTiff::<u8>::open(&whole)?, GeoTiff::<u8>::open(&cut)?);
        assert_eq!(cell.slice(Y(0)..Y(16))?.load()?, whole.slice(Y(0)..Y(16))?.load()?);
        for policy in [OutOfBounds::Error, OutOfBounds::Clip, OutOfBounds::Pad] {
            let corner = cell.out_of_bounds(policy).slice((Y(16)..Y(17), X(16)..X(17)))?;
            fails(corner.load(), Format, &[cut.path().to_str().unwrap(), "tile 3"]);
        }
    }
    Ok(())
}

#[test]
fn a_block_that_holds_too_little_is_an_error() {
    for compression in [NONE, DEFLATE, JPEG, LZW, PACKBITS, ZSTD] {
        let taller = vec![(257, Integers(vec![9])), (278, Integers(vec![9]))];
        let page = Page { compression, tile_columns: None, tags: taller, ..Page::default() };
        let file = written(&page, &gradient([1, 8, 8]));
        fails(
            GeoTiff::<u8>::open(&file).unwrap().load(),
            Format,
            &["strip 0", "64 bytes of the 72"],
        );
    }
}

#[test]
fn lying_and_unsupported_headers_are_refused_by_name() {
    let huge = u32::MAX.into();
    let cases: [(&[(u16, u64)], _, _); 11] = [
        (&[(256, huge), (257, huge)], Format, "TileOffsets has 1 entries"),
        (&[(259, DEFLATE), (322, 1 << 20), (323, 1 << 20)], Limit, "2 GiB"),
        (&[(259, DEFLATE), (322, 1 << 15), (323, 1 << 15)], Format, "too few to decode"),
        (&[(322, 0)], Format, "TileWidth is 0"),
        (&[(259, 50002)], Unsupported, "JPEG XL"),
        (&[(259, JPEG), (258, 12)], Unsupported, "12-bit JPEG"),
        (&[(259, LZW), (317, 3)], Unsupported, "predictor 3"),
        (&[(258, 24)], Unsupported, "24-bit"),
        (&[(262, 6)], Unsupported, "YCbCr"),
        (&[(266, 2)], Unsupported, "FillOrder"),
        (&[(32997, 2)], Unsupported, "ImageDepth"),
    ];
    for (tags, kind, words) in cases {
        let tags: Vec<_> = tags.iter().map(|&(tag, value)| (tag, Integers(vec![value]))).collect();
        fails(with_tags(&tags), kind, &[words]);
    }
    fails(with_tags(&[(256, Integers(vec![8; 1000]))]), Format, &["ImageWidth has 1000 values"]);
}

#[test]
fn a_zstd_block_must_match_its_checksum() {
    let page = Page { compression: ZSTD, ..Page::default() };
    let mut bytes = Writer::default().write(&[(&page, &gradient([1, 8, 8]))]);
    *bytes.last_mut().unwrap() ^= 1;
    let file = saved(&bytes);
    fails(GeoTiff::<u8>::open(&file).unwrap().load(), Format, &["tile 0", "checksum"]);
}

#[test]
fn directories_in_a_loop_end() -> Result {
    let mut bytes = Writer::default().write(&[(&Page::default(), &gradient([1, 2, 2]))]);
    let link = 10 + 12 * usize::from(bytes[8]);
    bytes[link] = 8;
    assert!(Formats::new().open(saved(&bytes))?.info()?.warnings()[0].to_string().contains("loop"));
    Ok(())
}

#[test]
fn damage_never_panics() {
    for compression in [NONE, DEFLATE, JPEG, LZW, PACKBITS, ZSTD] {
        let tile_columns = [JPEG, LZW].contains(&compression).then_some(16);
        let page = Page { compression, tile_columns, block_rows: 2, ..Page::default() };
        let writer = Writer { big_endian: compression == LZW, big_tiff: compression <= LZW };
        let file = saved(&writer.write(&[(&page, &gradient([3, 3, 5]))]));
        assert_damage_is_caught(file.path(), file.path());
    }
}

#[cfg(not(feature = "cli"))]
#[test]
fn a_codec_that_is_not_built_is_named_with_its_feature() {
    fails(with_tags(&[(259, Integers(vec![34925]))]), Unsupported, &["LZMA", "feature `lzma`"]);
}
