use super::*;
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::Registry;
use patchframe::formats::GeoTiff;
use patchframe::geo::{Resampling, write_geotiff};
use patchframe::ndarray::array;
use patchframe::testing::assert_transform_contract;

const ALL: [Resampling; 5] = [
    Resampling::Nearest,
    Resampling::Bilinear,
    Resampling::Cubic,
    Resampling::Average,
    Resampling::Mode,
];

#[test]
fn every_way_keeps_the_contract_on_straight_and_bent_grids() -> Result {
    let pixels = Array3::from_shape_fn((2, 21, 37), |(band, y, x)| {
        (noise(band + 2 * y + 99 * x) * 9.0) as u16
    });
    let image = placed(pixels, [3.0, 4.0], 10.0)?.quantities();
    let holed = image.valid_where(image.gt(0)?)?;
    for how in ALL {
        for result in [
            image.regrid(7.0, how)?,
            holed.regrid(25.0, how)?,
            holed.reproject(&Crs::epsg(32633), 11.0, how)?,
        ] {
            assert_transform_contract(&result, &Registry::new());
        }
    }
    assert_transform_contract(&image, &Registry::new());
    Ok(())
}

#[test]
fn a_slope_on_the_ground_stays_that_slope_in_any_system() -> Result {
    let height = |[x, y]: [f64; 2]| (x - WEST) + 2.0 * (NORTH - y);
    let pixels = Array3::from_shape_fn((1, 60, 60), |(_, y, x)| {
        100.0 * (x as f64 + 0.5) + 200.0 * (y as f64 + 0.5)
    });
    let image = placed(pixels, [0.0; 2], 100.0)?;
    for (code, size) in [(4326, 0.0008), (3857, 130.0), (3035, 90.0), (3413, 70.0), (32634, 60.0)] {
        let moved = image.reproject(&Crs::epsg(code), size, Resampling::Bilinear)?;
        let ([west, _, _, north, ..], valid) =
            (moved.info()?.geotransform().unwrap(), moved.valid()?.load()?);
        let mut inside = 0;
        for ((_, y, x), found) in moved.load()?.indexed_iter() {
            let at = Crs::epsg(code).project(
                [west + (x as f64 + 0.5) * size, north - (y as f64 + 0.5) * size],
                &utm(),
            )?;
            let depth = [at[0] - WEST, NORTH - at[1]]
                .map(|it| it.min(6000.0 - it))
                .into_iter()
                .fold(f64::MAX, f64::min);
            assert!(depth.abs() < 1.0 || valid[[0, y, x]] == (depth > 0.0), "{code} at {y}, {x}");
            assert!(
                depth < 60.0 || (found - height(at)).abs() < 1.5,
                "{code} at {y}, {x}: {found}"
            );
            inside += usize::from(depth > 60.0);
        }
        assert!(inside > 3000, "{code}: {inside}");
    }
    Ok(())
}

#[test]
fn invalid_pixels_never_enter_a_mean_and_classes_are_never_mixed() -> Result {
    let heights = placed(
        one_band(array![[2.0, f32::NAN, f32::NAN, f32::NAN], [4.0, 9.0, f32::NAN, f32::NAN]]),
        [0.0; 2],
        10.0,
    )?;
    let coarse = heights.regrid(20.0, Resampling::Average)?;
    assert_eq!(
        (coarse.load()?[[0, 0, 0]], coarse.valid()?.load()?),
        (5.0, array![[[true, false]]])
    );

    let mask = placed(one_band(array![[1_u8, 9], [9, 5]]), [0.0; 2], 10.0)?;
    fails(
        mask.regrid(20.0, Resampling::Average)?.load(),
        ErrorKind::InvalidArgument,
        &["may be classes"],
    );
    assert_eq!(mask.classes().regrid(20.0, Resampling::Average)?.load()?, array![[[9]]]);
    assert_eq!(mask.quantities().regrid(20.0, Resampling::Average)?.load()?, array![[[6]]]);
    assert!(
        mask.classes()
            .regrid(3.0, Resampling::Cubic)?
            .load()?
            .iter()
            .all(|it| [0, 1, 5, 9].contains(it))
    );
    Ok(())
}

#[test]
fn longitudes_wrap_and_a_pole_is_covered() -> Result {
    let pixels = Array3::from_shape_fn((1, 18, 36), |(_, _, x)| x as u8);
    let world = Map::from_array(pixels)
        .with_geotransform([0.0, 10.0, 0.0, 90.0, 0.0, -10.0])?
        .with_crs(&Crs::epsg(4326))?;
    let atlantic = Map::<u8>::from_array(Array3::zeros((1, 1, 4)))
        .with_geotransform([-20.0, 10.0, 0.0, 10.0, 0.0, -10.0])?;
    assert_eq!(
        world.regrid_like(&atlantic.with_crs(&Crs::epsg(4326))?, Resampling::Nearest)?.load()?,
        array![[[34, 35, 0, 1]]]
    );

    let arctic = Map::<u8>::from_array(Array3::ones((1, 9, 9)))
        .with_geotransform([-4.1e5, 1e5, 0.0, 4.3e5, 0.0, -1e5])?;
    let arctic = arctic.with_crs(&Crs::epsg(3413))?;
    assert!(world.regrid_like(&arctic, Resampling::Nearest)?.valid()?.load()?.iter().all(|it| *it));
    let top = arctic.reproject(&Crs::epsg(4326), 1.0, Resampling::Nearest)?.slice(..Y(1))?;
    assert_eq!(top.load()?, Array3::<u8>::ones((1, 1, 360)));
    Ok(())
}

#[test]
fn a_shrunken_raster_is_read_from_its_overview() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("wide.tif");
    let pixels = Array3::from_shape_fn((1, 8, 1024), |(_, y, x)| noise(y * 1024 + x) as f32);
    let image = placed(pixels, [0.0; 2], 10.0)?;
    write_geotiff(&path, &image)?;
    let read = |size: f64, how| {
        let loader =
            scenes([GeoTiff::<f32>::open(&path)?.regrid(size, how)?])?.batches(1, |c| c.image);
        let found = loader.epoch(0).next().unwrap()?;
        assert!(
            found.iter().zip(&image.regrid(size, how)?.load()?).all(|(a, b)| (a - b).abs() < 1e-6)
        );
        Ok::<_, patchframe::Error>(loader.counters().chunks_decoded)
    };
    assert_eq!([read(40.0, Resampling::Average)?, read(20.0, Resampling::Average)?], [1, 2]);
    assert_eq!([read(15.0, Resampling::Average)?, read(40.0, Resampling::Nearest)?], [4, 4]);
    assert_transform_contract(
        &GeoTiff::<f32>::open(&path)?.regrid(50.0, Resampling::Bilinear)?,
        &Registry::new(),
    );
    Ok(())
}

#[derive(Schema)]
struct Bands {
    red: Map<f32>,
    swir: Option<Map<f32>>,
}

#[test]
fn regridded_bands_are_cut_and_augmented_with_the_others() -> Result {
    let coarse = placed(
        Array3::from_shape_fn((1, 6, 6), |(_, y, x)| (6 * y + x) as f32),
        [-20.0, 0.0],
        20.0,
    )?;
    let red = placed(
        Array3::from_shape_fn((1, 8, 8), |(_, y, x)| (y / 2 * 6 + x / 2 + 1) as f32),
        [0.0; 2],
        10.0,
    )?;
    let rows = Dataset::from_rows([Bands { red, swir: Some(coarse) }])?;
    let grid = Grid::new((Y(4), X(4)));
    fails(rows.cut(|c| c.red, grid), ErrorKind::Shape, &["regrid_like"]);
    let rows = rows.project(|c| Cols::<Bands> {
        red: c.red,
        swir: c.swir.regrid_like(c.red, Resampling::Nearest),
    })?;
    let loader = rows
        .cut(|c| c.red, grid)?
        .batches(4, |c| (c.red, c.swir.required()))
        .random_flip(X)
        .random_crop((Y(3), X(3)));
    let (red, swir) = loader.epoch(0).next().unwrap()?;
    assert_eq!((red.dim(), &red), ((4, 1, 3, 3), &swir));
    Ok(())
}

#[test]
fn what_cannot_be_placed_is_refused() -> Result {
    let (bare, nearest) = (Map::<u8>::from_array(Array3::zeros((1, 2, 2))), Resampling::Nearest);
    let (here, far) =
        (placed(bare.load()?, [0.0; 2], 10.0)?, placed(bare.load()?, [20.0, 0.0], 10.0)?);
    fails(
        here.regrid_like(&far, nearest)?.load(),
        ErrorKind::OutOfBounds,
        &["does not meet", "x=500020..500040"],
    );
    fails(
        here.regrid_like(&far.with_crs(&Crs::epsg(32732))?, nearest)?.load(),
        ErrorKind::OutOfBounds,
        &["does not meet"],
    );
    fails(bare.regrid(5.0, nearest)?.load(), ErrorKind::SchemaMismatch, &["with_geotransform"]);
    let unstated = bare.with_geotransform(here.info()?.geotransform().unwrap())?;
    fails(
        unstated.regrid_like(&here, nearest)?.load(),
        ErrorKind::SchemaMismatch,
        &["no reference system", "with_crs"],
    );
    fails(here.regrid(0.0, nearest), ErrorKind::InvalidArgument, &["above 0"]);
    fails(here.regrid(1e-12, nearest)?.load(), ErrorKind::Limit, &["own unit"]);
    fails(bare.with_geotransform([0.0; 6]), ErrorKind::InvalidArgument, &["no area"]);

    let british =
        bare.with_geotransform([4e5, 10.0, 0.0, 3e5, 0.0, -10.0])?.with_crs(&Crs::epsg(27700))?;
    fails(
        british.reproject(&Crs::epsg(32630), 10.0, nearest)?.load(),
        ErrorKind::Unsupported,
        &["grid file"],
    );
    assert!(
        british
            .reproject(&Crs::epsg(32630).approximate(), 10.0, nearest)?
            .valid()?
            .load()?
            .iter()
            .any(|it| *it)
    );
    Ok(())
}
