//! Values that are unlike are never one array.

use super::*;
use crate::rasters::put;
use crate::rasters::tiff_writer::Values::{self, Bytes, Integers};
use crate::rasters::tiff_writer::{gdal_metadata, tagged};
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, InvalidArgument};
use patchframe::ndarray::ArrayD;

fn raster(folder: &TempDir, name: &str, bands: usize, tags: Vec<(u16, Values)>) -> PathBuf {
    put(folder, name, tagged(&ArrayD::zeros(&[bands, 2, 2][..]), tags))
}

fn scanned(along: &str, paths: &[&PathBuf]) -> Result<TileArray> {
    Ok(Scan::along(along).files(paths)?.into_array())
}

#[test]
fn files_whose_values_are_unlike_are_refused() -> Result {
    let folder = TempDir::new()?;
    let plain = raster(&folder, "plain.tif", 1, vec![]);
    for (tag, cure) in [
        (gdal_metadata(&[(0, "scale", "0.01")]), "`scaled()`"),
        (gdal_metadata(&[(0, "offset", "-0.1")]), "`scaled()`"),
        ((42113, Bytes(b"255\0".into())), "`scaled()`"),
        ((262, Integers(vec![0])), "`rgb()`"),
        ((320, Integers(vec![0; 768])), "`rgb()`"),
    ] {
        let other = raster(&folder, "other.tif", 1, vec![tag]);
        let (one, two) = (scanned("x", &[&plain])?, scanned("x", &[&other])?);
        for joined in [
            scanned("x", &[&plain, &other]),
            scanned("band", &[&other, &plain]),
            TileArray::concat("y", [&one, &two]),
            TileArray::stack("time", 0, [&one, &two]),
        ] {
            fails(joined, Conflict, &["plain.tif", "other.tif", cure, "`concat`"]);
        }
        fails(
            Scan::along("x").adding_to(&one).files([other]),
            Conflict,
            &["the archive", "other.tif"],
        );
    }
    Ok(())
}

#[test]
fn a_scale_that_two_files_round_differently_is_kept() -> Result {
    let folder = TempDir::new()?;
    let [a, b] = [("a.tif", "0.01"), ("b.tif", "0.009999999776482582")]
        .map(|(name, scale)| raster(&folder, name, 1, vec![gdal_metadata(&[(0, "scale", scale)])]));
    assert_eq!(scanned("x", &[&a, &b])?.info()?.scale_and_offset(0), (0.01, 0.0));
    Ok(())
}

#[test]
fn names_scales_and_alpha_follow_their_bands() -> Result {
    let folder = TempDir::new()?;
    let [red, green, blue] =
        [("B04.tif", "red"), ("B03.tif", "green"), ("B02.tif", "blue")].map(|(file, name)| {
            raster(&folder, file, 1, vec![gdal_metadata(&[(0, "description", name)])])
        });
    let two = scanned("band", &[&red, &green])?;
    let rgb = Scan::along("band").adding_to(&two).files([blue])?.into_array();
    assert_eq!(rgb.info()?.band_names(), ["red", "green", "blue"]);
    assert_eq!(
        rgb.flip("band")?.append("band", &two)?.info()?.band_names(),
        ["blue", "green", "red", "red", "green"]
    );

    let tags =
        vec![gdal_metadata(&[(0, "scale", "2"), (1, "scale", "3")]), (338, Integers(vec![0, 2]))];
    let mixed = scanned("x", &[&raster(&folder, "mixed.tif", 3, tags)])?;
    let picked = mixed.take("band", [2, 1])?;
    assert_eq!(
        (picked.info()?.alpha_band(), picked.info()?.scale_and_offset(1)),
        (Some(0), (3.0, 0.0))
    );
    assert_eq!(mixed.index("band", 1)?.info()?.scale_and_offset(0), (3.0, 0.0));
    fails(mixed.with_dims(["z", "y", "x"]), InvalidArgument, &["differ in scale"]);
    Ok(())
}
