use super::*;
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::Registry;
use patchframe::formats::GeoTiff;
use patchframe::geo::{Cube, Resampling, write_geotiff};
use patchframe::ndarray::{array, s};
use patchframe::testing::assert_transform_contract;
use patchframe::transform::Reducer;

#[test]
fn a_mosaic_is_its_tiles_painted_from_the_last_to_the_first() -> Result {
    for count in [1, 7, 150] {
        let (mut due, mut tiles) = (Array3::<u8>::zeros((2, 70, 70)), Vec::new());
        for at in (0..count).rev() {
            let draw = |part: usize, below: f64| (noise(4 * at + part) * below) as usize;
            let [y, x] = if at == 0 { [0, 0] } else { [draw(0, 60.0), draw(1, 60.0)] };
            let shape = (2, 1 + draw(2, 9.0), 1 + draw(3, 9.0));
            let pixels = Array3::from_shape_fn(shape, |(band, y, x)| {
                ((at + band + 3 * y + x) % 5 * (1 + at % 50)) as u8
            });
            due.slice_mut(s![.., y..y + shape.1, x..x + shape.2])
                .zip_mut_with(&pixels, |old, new| *old = if *new > 0 { *new } else { *old });
            let tile = placed(pixels, [x, y].map(|it| it as f64 * 10.0), 10.0)?;
            tiles.insert(0, tile.valid_where(tile.gt(0)?)?);
        }
        let whole = scenes(tiles)?.mosaic(|c| c.image)?;
        let found = whole.load()?;
        assert_eq!(found, due.slice(s![.., ..found.dim().1, ..found.dim().2]));
        assert_eq!(found.mapv(u64::from).sum(), due.mapv(u64::from).sum());
        assert_eq!(whole.valid()?.load()?, found.mapv(|it| it > 0));
        assert_eq!(whole.info()?.geotransform(), Some([WEST, 10.0, 0.0, NORTH, 0.0, -10.0]));
        assert_transform_contract(&whole, &Registry::new());
    }
    Ok(())
}

#[test]
fn a_window_of_a_mosaic_of_files_reads_only_the_tiles_that_it_touches() -> Result {
    let folder = tempfile::tempdir()?;
    for at in 0..49_u8 {
        let tile = placed(
            Array3::from_elem((1, 4, 4), at),
            [at % 7, at / 7].map(|it| f64::from(it) * 40.0),
            10.0,
        )?;
        write_geotiff(folder.path().join(format!("{at}.tif")), &tile)?;
    }
    let whole = scenes([GeoTiff::<u8>::discover(&folder)?.mosaic(|c| c.data)?])?;
    #[cfg(feature = "parquet")]
    let whole = whole
        .save(folder.path().join("saved"))
        .and_then(|()| Dataset::<Scene<Map<u8>>>::load(folder.path().join("saved")))?;
    let loader = whole.batches(1, |c| c.image.slice((Y(11)..Y(13), X(15)..X(17))));
    assert_eq!(loader.epoch(0).next().unwrap()?, array![[[[17, 18], [24, 25]]]]);
    assert_eq!(loader.counters().chunks_decoded, 4);
    Ok(())
}

#[test]
fn tiles_that_do_not_fit_are_refused_and_the_cure_works() -> Result {
    let tile = |bands, east, size| placed(Array3::<u8>::ones((bands, 2, 2)), [east, 0.0], size);
    let join = |other: Map<u8>| scenes([tile(1, 0.0, 10.0)?, other]);
    let shifted = join(tile(1, 24.0, 10.0)?)?;
    fails(shifted.mosaic(|c| c.image), ErrorKind::Shape, &["regrid"]);
    assert_eq!(shifted.mosaic(|c| c.image.regrid(10.0, Resampling::Nearest))?.load()?.sum(), 8);
    fails(join(tile(1, 20.0, 20.0)?)?.mosaic(|c| c.image), ErrorKind::Shape, &["differ in size"]);
    fails(
        join(tile(3, 20.0, 10.0)?)?.mosaic(|c| c.image),
        ErrorKind::SchemaMismatch,
        &["3 along `band`"],
    );
    fails(
        join(tile(1, 20.0, 10.0)?.with_crs(&Crs::epsg(32633))?)?.mosaic(|c| c.image),
        ErrorKind::Shape,
        &["EPSG:32633", "reproject"],
    );
    fails(shifted.head(0)?.mosaic(|c| c.image), ErrorKind::InvalidArgument, &["at least one"]);
    Ok(())
}

const PATTERN: &str = r"(?<place>[a-z]+)_(?<date>[-\d]+)_(?<band>\w+)";

fn files(names: &[(&str, u16, usize)]) -> Result<Dataset<Scene<Map<u16>>>> {
    let file = |&(name, value, metres): &(&str, u16, usize)| {
        let image = placed(
            Array3::from_elem((1, 40 / metres, 40 / metres), value),
            [0.0; 2],
            metres as f64,
        )?;
        Ok(Scene { name: name.into(), image: image.quantities() })
    };
    Dataset::from_rows(names.iter().map(file).collect::<Result<Vec<_>>>()?)
}

#[test]
fn a_cube_has_its_dates_and_bands_and_a_median_of_what_is_valid() -> Result {
    let files = files(&[
        ("east_20240301_swir", 30, 20),
        ("east_2024-01-05_red", 1, 10),
        ("east_2024005_SWIR", 10, 20),
        ("east_20240301_red", 7, 10),
        ("east_20240201_red", 2, 10),
        ("east_20240201_cloud", 1, 20),
        ("west_20240105_red", 4, 10),
        ("west_20240105_swir", 4, 20),
    ])?;
    let cube = |bands: &[&str]| {
        Cube::<u16>::of(
            &files,
            |c| (c.name, c.image),
            PATTERN,
            bands.to_vec(),
            Resampling::Bilinear,
        )
    };
    let east = cube(&["swir", "red"])?.get("east")?;
    assert_eq!(
        east.dates.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["2024-01-05", "2024-02-01", "2024-03-01"]
    );
    assert_eq!(
        (east.data.info()?.band_names(), east.data.load()?.dim()),
        (&["swir", "red"].map(String::from)[..], (3, 2, 4, 4))
    );
    assert_eq!(east.data.valid()?.load()?.slice(s![.., 0, 3, 3]), array![true, false, true]);
    assert_eq!(
        east.data.reduce_along(Time, Reducer::Median)?.load()?.slice(s![.., 3, 0]),
        array![20.0, 2.0]
    );
    assert_transform_contract(&east.data, &Registry::new());
    fails(cube(&["cloud"]), ErrorKind::MissingRow, &["west", "\"cloud\""]);
    Ok(())
}

#[test]
fn names_that_make_no_cube_are_refused() -> Result {
    let cube = |names: &[&str], pattern| {
        let files = files(&Vec::from_iter(names.iter().map(|name| (*name, 1, 10))))?;
        Cube::<u16>::of(&files, |c| (c.name, c.image), pattern, ["red"], Resampling::Nearest)
    };
    fails(cube(&["notes"], PATTERN), ErrorKind::InvalidArgument, &["\"notes\"", "does not match"]);
    fails(cube(&["a_20241301_red"], PATTERN), ErrorKind::Format, &["\"20241301\" is not a date"]);
    fails(
        cube(&["a_20240101_red", "a_2024001_red"], PATTERN),
        ErrorKind::Conflict,
        &["a_20240101_red", "a_2024001_red"],
    );
    fails(cube(&[], "(?<band>.)"), ErrorKind::InvalidArgument, &["(?<date>"]);
    Ok(())
}
