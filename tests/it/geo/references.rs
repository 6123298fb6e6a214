//! Against pyproj, GDAL and pycocotools. GEO_RESULTS names the folder that .ci/geo_references.py wrote.

use super::*;
use patchframe::formats::{Formats, GeoTiff, Npy};
use patchframe::geo::{Annotation, Layer, Resampling, write_geotiff};
use std::path::PathBuf;

fn file(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("GEO_RESULTS").unwrap()).join(name)
}

#[derive(serde::Deserialize)]
struct Points {
    spellings: Vec<String>,
    degrees: Vec<[f64; 2]>,
    placed: Vec<[f64; 2]>,
    is_approximate: bool,
    is_in_degrees: bool,
}

#[test]
#[ignore = "needs GEO_RESULTS"]
fn points_agree_with_pyproj_to_a_millimetre() -> Result {
    let cases: Vec<Points> = serde_json::from_slice(&std::fs::read(file("points.json"))?).unwrap();
    let (mut faults, mut worst) = (Vec::new(), 0.0_f64);
    for (number, case) in cases.iter().enumerate() {
        let raster = GeoTiff::<u8>::open(file(&format!("system_{number}.tif")))?;
        let spelt = case.spellings.iter().map(|text| Crs::new(text));
        for crs in spelt.chain([Ok(Crs::of(raster.info()?).unwrap())]) {
            let off = || {
                let loose = |crs: Crs| if case.is_approximate { crs.approximate() } else { crs };
                let (own, degrees, mut off) =
                    (loose(crs.clone()?), loose(Crs::epsg(4326)), 0.0_f64);
                let apart =
                    |a: [f64; 2], b: [f64; 2], unit: f64| (a[0] - b[0]).hypot(a[1] - b[1]) * unit;
                for (&there, &here) in case.degrees.iter().zip(&case.placed) {
                    off = off.max(apart(
                        degrees.project(there, &own)?,
                        here,
                        if case.is_in_degrees { 111e3 } else { 1.0 },
                    ));
                    // PROJ's own way back from a shifted datum is a millimetre or two short.
                    let back = apart(own.project(here, &degrees)?, there, 111e3);
                    assert!(back < 5e-3, "{own}: {back} m on the way back");
                }
                Ok::<_, patchframe::Error>(off)
            };
            match off() {
                Ok(off) if off < 1e-3 => worst = worst.max(off),
                fault => faults.push(format!("{} as {crs:?}: {fault:?}", case.spellings[0])),
            }
        }
        let own = raster.with_crs(&Crs::new(&case.spellings[0])?)?;
        write_geotiff(file(&format!("system_{number}.written.tif")), &own)?;
    }
    println!("{} systems, at most {worst:e} m off", cases.len());
    assert!(faults.is_empty() && cases.len() >= 20, "{faults:#?}");
    Ok(())
}

#[derive(Schema)]
struct Feature {
    geometry: Shape,
    number: u8,
    name: Option<String>,
    half: f64,
    big: i64,
}

#[test]
#[ignore = "needs GEO_RESULTS"]
fn masks_from_every_format_agree_with_gdal() -> Result {
    let scene = GeoTiff::<u8>::open(file("scene.tif"))?;
    let parquet = cfg!(feature = "parquet").then_some("parquet");
    for kind in ["polygons", "lines", "points"] {
        let due = Npy::<u8, (Y, X)>::open(file(&format!("{kind}.npy")))?.load()?;
        for suffix in ["geojson", "shp", "fgb", "gpkg"].into_iter().chain(parquet) {
            let features = Feature::read_shapes(file(&format!("{kind}.{suffix}")))?;
            for (row, number) in features.rows()?.zip(1..) {
                let (row, name) = (row?, (number % 3 > 0).then(|| format!("Æ {number}")));
                let due = (number, name, f64::from(number) / 2.0, (1 << 53) + i64::from(number));
                assert_eq!((row.number, row.name, row.half, row.big), due, "{kind}.{suffix}");
            }
            let mask = Layer::new(&features, |c| (c.geometry, c.number), 0)?
                .rasterize_like(scene.clone())?
                .load()?;
            let differing = mask.iter().zip(&due).filter(|(a, b)| a != b).count();
            assert_eq!(differing, 0, "{kind}.{suffix}");
        }
    }
    Feature::read_shapes(file("polygons.gpkg"))?.write_geojson(file("written.geojson"))?;
    let runs = Layer::new(&Annotation::read_coco(file("coco.json"))?, |c| (c.shape, lit(1_u8)), 0)?;
    assert_eq!(
        runs.rasterize_like(scene)?.load()?,
        Npy::<u8, (Y, X)>::open(file("coco.npy"))?.load()?
    );
    Ok(())
}

#[test]
#[ignore = "needs GEO_RESULTS"]
fn warps_agree_with_gdal() -> Result {
    let open = |name: &str| {
        Formats::new().open(file(name))?.convert::<f32>()?.narrow::<f32, (Band, Y, X)>()
    };
    let mut faults = Vec::new();
    // The most that a value is off, of waves that span 1.
    for (name, how, most) in [
        ("nearest", Resampling::Nearest, 0.0),
        ("bilinear", Resampling::Bilinear, 0.01),
        ("cubic", Resampling::Cubic, 0.015),
        ("average", Resampling::Average, 0.04),
        ("mode", Resampling::Mode, 0.0),
    ] {
        // Before 3.11, GDAL's mode did not weigh pixels by their area.
        let has_peer = how != Resampling::Mode || file("warp_mode_0.tif").exists();
        for number in (0..7).filter(|_| has_peer) {
            let due = open(&format!("warp_{name}_{number}.tif"))?;
            let source = if most == 0.0 { open("classes.tif")? } else { open("waves.tif")? };
            let found = source.regrid_like(&due, how)?;
            let (own, theirs) =
                (found.fill_invalid(-9.0)?.load()?, due.fill_invalid(-9.0)?.load()?);
            // At the border, GDAL also fills the pixels of which the raster covers less than half.
            let has_rim = matches!(how, Resampling::Average | Resampling::Mode);
            let compared = own.iter().zip(&theirs).filter(|(own, _)| **own >= 0.0 || !has_rim);
            let errors = Vec::from_iter(compared.map(|(a, b)| (a - b).abs()));
            assert!(errors.len() > own.len() * 3 / 4, "{name} {number}");
            // A centre may lie on a border, and a pixel may touch the hole by a corner.
            let off = errors.iter().filter(|error| **error > most).count();
            faults.extend(
                (off > errors.len() / 1000).then(|| format!("{name} {number}: {off} pixels")),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    Ok(())
}

#[test]
#[ignore = "needs GEO_RESULTS"]
fn views_are_written_to_agree_with_gdal() -> Result {
    for number in 0..5 {
        let view =
            Formats::new().open(file(&format!("raster_{number}.tif")))?.slice((Y(7).., X(11)..))?;
        let path = file(&format!("raster_{number}.written.tif"));
        write_geotiff(&path, &view)?;
        assert_eq!(Formats::new().open(path)?.load()?, view.load()?);
    }
    Ok(())
}
