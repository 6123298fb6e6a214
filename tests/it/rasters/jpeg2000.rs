use super::{Dice, assert_close, assert_damage_is_caught, assert_windows, fixture, gradient, put};
use crate::support::fails;
use patchframe::ErrorKind::{Format, InvalidArgument, Limit, Unsupported};
use patchframe::formats::{Formats, Jpeg2000, OpenOptions};
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;

const UTM: [f64; 6] = [5e5, 10.0, 0.0, 4e6, 0.0, -10.0];

fn find(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).rposition(|found| found == wanted).unwrap()
}

#[test]
fn samples_keep_their_depth_on_any_grid_of_tiles() -> Result {
    let cases = [
        ("gml.jp2", "uint16", gradient([1, 40, 70]) * 100),
        ("geotiff.jp2", "int16", gradient([2, 8, 8]).mapv(|it| it.wrapping_sub(60))),
        ("shifted.j2k", "uint8", gradient([3, 18, 22])),
    ];
    for (name, dtype, pixels) in cases {
        let cell = Formats::new().open(fixture(name))?;
        assert_eq!(cell.info()?.dtype().name(), dtype);
        assert!(!cell.info()?.holds_quantities());
        (0..4).for_each(|seed| assert_windows(&cell, &pixels, &mut Dice(seed), &name));
    }
    let lossy = Formats::new().open(fixture("lossy.jp2"))?;
    assert_close(&lossy, &gradient([4, 9, 12]));
    assert!(lossy.info()?.holds_quantities() && lossy.info()?.alpha_band() == Some(3));
    assert_eq!(Formats::new().open(fixture("gml.jp2"))?.info()?.attributes()["white"], 32_767);
    assert_source_contract(Jpeg2000::<u8>::default(), ["shifted.j2k", "lossy.jp2"].map(fixture));
    Ok(())
}

#[test]
fn either_box_or_a_world_file_places_it() -> Result {
    let folder = tempfile::tempdir()?;
    put(&folder, "a.j2w", "10 0 0 -10 500005 3999995");
    let plain = std::fs::read(fixture("lossy.jp2"))?;
    let cases = [
        (fixture("gml.jp2"), UTM, Some(32633)),
        (fixture("geotiff.jp2"), UTM, Some(32633)),
        (fixture("degrees.jp2"), [5.0, 0.25, 0.0, 40.0, 0.0, -0.5], Some(4326)),
        (put(&folder, "a.jp2", &plain), UTM, None),
    ];
    for (path, geotransform, epsg) in cases {
        let cell = Formats::new().open(&path)?;
        assert_eq!((cell.info()?.geotransform(), cell.info()?.epsg()), (Some(geotransform), epsg));
    }
    Ok(())
}

#[test]
fn a_lower_resolution_is_an_overview() -> Result {
    let level =
        |level| Formats::new().open_with(fixture("gml.jp2"), &OpenOptions::new().overview(level));
    let half = level(1)?;
    assert_eq!(half.info()?.geotransform(), Some([5e5, 20.0, 0.0, 4e6, 0.0, -20.0]));
    // The wavelet keeps a ramp, but for the last row and column of a tile.
    let (found, full) = (half.load()?.to_array::<u16>()?, gradient([1, 40, 70]) * 100);
    assert_eq!(found.shape(), [1, 20, 35]);
    for (row, column) in [(0, 0), (3, 20), (17, 33)] {
        assert_eq!(u64::from(found[[0, row, column]]), full[[0, 2 * row, 2 * column]]);
    }
    assert_eq!(level(2)?.shape()?, [1, 10, 18]);
    fails(level(3), InvalidArgument, &["no overview 3", "has 2"]);
    Ok(())
}

#[test]
fn a_read_meets_only_the_tiles_in_view() -> Result {
    let (folder, mut bytes) = (tempfile::tempdir()?, std::fs::read(fixture("gml.jp2"))?);
    let last = find(&bytes, &[0xff, 0x90, 0, 10]);
    bytes[last + 12..last + 16].fill(0);
    let cell = Jpeg2000::<u16>::open(put(&folder, "a.jp2", bytes))?;
    let sound = Jpeg2000::<u16>::open(fixture("gml.jp2"))?;
    assert_eq!(cell.slice(X(0)..X(64))?.load()?, sound.slice(X(0)..X(64))?.load()?);
    fails(cell.load(), Format, &["a.jp2", "tile 5"]);
    Ok(())
}

#[test]
fn lying_and_unsupported_headers_are_refused_by_name() -> Result {
    let (folder, bytes) = (tempfile::tempdir()?, std::fs::read(fixture("shifted.j2k"))?);
    let cases: [(&[usize], _, _); 4] = [
        (&[9, 13, 25, 29], Limit, "smaller tiles"),
        (&[9], Format, "cannot hold"),
        (&[17], Format, "do not cover"),
        (&[46], Unsupported, "subsampled"),
    ];
    for (places, kind, words) in cases {
        let mut changed = bytes.clone();
        places.iter().for_each(|&at| changed[at] = 2);
        fails(Formats::new().open(put(&folder, "a.j2k", changed)), kind, &["a.j2k", words]);
    }
    fails(Jpeg2000::<u8>::open(put(&folder, "empty.jp2", "")), Format, &["empty.jp2"]);
    Ok(())
}

#[test]
fn damage_never_panics() -> Result {
    let folder = tempfile::tempdir()?;
    for name in ["geotiff.jp2", "degrees.jp2", "shifted.j2k", "lossy.jp2"] {
        let path = put(&folder, name, std::fs::read(fixture(name))?);
        assert_damage_is_caught(&path, &path);
    }
    Ok(())
}

#[cfg(feature = "geo")]
#[test]
fn it_regrids_and_joins_a_mosaic_as_a_geotiff_does() -> Result {
    use patchframe::geo::{GeoDataset, GeoSteps, Resampling, write_geotiff};
    let folder = tempfile::tempdir()?;
    let (scene, copy) = (Jpeg2000::<u16>::open(fixture("gml.jp2"))?, folder.path().join("a.tif"));
    write_geotiff(&copy, &scene.erase())?;
    let copy = patchframe::formats::GeoTiff::<u16>::open(copy)?;
    let [own, other] =
        [&scene, &copy].map(|it| it.quantities().regrid(25.0, Resampling::Bilinear)?.load());
    assert_eq!(own?, other?);
    #[derive(Schema)]
    struct Tile {
        data: patchframe::formats::Raster<u16>,
    }
    let halves = [scene.slice(X(40)..X(70))?, scene.slice(X(0)..X(40))?].map(|data| Tile { data });
    assert_eq!(Dataset::from_rows(halves)?.mosaic(|c| c.data)?.load()?, copy.load()?);
    Ok(())
}
