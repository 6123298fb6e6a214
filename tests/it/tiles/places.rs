//! Rasters lie where their geotransforms put them.

use super::*;
use crate::rasters::tiff_writer::Values::{Doubles, Integers};
use crate::rasters::tiff_writer::tagged;
use crate::rasters::{put, values};
use crate::support::fails;
use patchframe::ErrorKind::Conflict;
use patchframe::dims::AnySlice;
use patchframe::ndarray::ArrayD;

const ZONE: u64 = 32632;

/// Two rows of four pixels of 10 m, each of which holds its distance from x = 0 in pixels.
fn raster(folder: &TempDir, name: &str, [x, y]: [f64; 2], epsg: u64) -> PathBuf {
    let tags = [
        (33550, Doubles(vec![10.0, 10.0, 0.0])),
        (33922, Doubles(vec![0.0, 0.0, 0.0, x, y, 0.0])),
        (34735, Integers(vec![1, 1, 0, 1, 3072, 0, 1, epsg])),
    ];
    let pixels = ArrayD::from_shape_fn(&[1, 2, 4][..], |at| x as u64 / 10 + at[2] as u64);
    put(folder, name, tagged(&pixels, tags))
}

fn scanned(along: &str, paths: &[&PathBuf]) -> Result<TileArray> {
    Ok(Scan::along(along).files(paths)?.into_array())
}

fn place(array: Result<TileArray>) -> Option<[f64; 6]> {
    array.unwrap().info().unwrap().geotransform()
}

fn first_row(array: &TileArray) -> Vec<u64> {
    values(&array.erase()).into_iter().take(array.shape()[2]).collect()
}

#[test]
fn rasters_that_abut_keep_their_place_in_every_view() -> Result {
    let folder = TempDir::new()?;
    let [a, b, c] = [("a.tif", 180.0), ("b.tif", 140.0), ("c.tif", 100.0)]
        .map(|(name, x)| raster(&folder, name, [x, 500.0], ZONE));
    scanned("x", &[&a, &b])?.save(folder.path().join("saved"))?;
    let row = Scan::along("x")
        .adding_to(&TileArray::open(folder.path().join("saved"))?)
        .files([c])?
        .into_array();
    assert_eq!(first_row(&row), Vec::from_iter(10..22));
    assert_eq!(row.info()?.epsg(), Some(32632));
    let whole = Some([100.0, 10.0, 0.0, 500.0, 0.0, -10.0]);
    assert_eq!(row.info()?.geotransform(), whole);

    let part =
        AnySlice::new().samples("x", Some(3), None)?.step("x", 2)?.samples("y", Some(1), None)?;
    assert_eq!(place(row.slice(&part)), Some([130.0, 20.0, 0.0, 490.0, 0.0, -10.0]));
    assert_eq!(place(row.flip("y")), Some([100.0, 10.0, 0.0, 480.0, 0.0, 10.0]));
    assert_eq!(place(TileArray::concat("x", &row.split("x", [1, 5])?)), whole);
    assert_eq!(place(row.index("band", 0)?.transpose(["x", "y"])), whole);
    assert_eq!(place(TileArray::stack("time", 0, [&row, &row])), whole);
    for view in [row.roll("x", 1), row.with_dims(["band", "x", "y"]), row.index("y", 0)] {
        assert_eq!(place(view), None);
    }

    let (above, below) =
        (scanned("x", &[&a])?, scanned("x", &[&raster(&folder, "d.tif", [180.0, 480.0], ZONE)])?);
    assert_eq!(place(above.append("y", &below)), Some([180.0, 10.0, 0.0, 500.0, 0.0, -10.0]));
    fails(below.append("y", &above), Conflict, &["d.tif", "a.tif", "order"]);
    Ok(())
}

#[test]
fn rasters_that_are_not_one_grid_are_refused() -> Result {
    let folder = TempDir::new()?;
    let first = raster(&folder, "a.tif", [100.0, 500.0], ZONE);
    for (along, corner, epsg, words) in [
        ("x", [160.0, 500.0], ZONE, "hole of 2 pixels"),
        ("x", [130.0, 500.0], ZONE, "by 1 pixels"),
        ("x", [145.0, 500.0], ZONE, "lie apart"),
        ("x", [140.0, 490.0], ZONE, "lie apart"),
        ("x", [140.0, 500.0], ZONE + 1, "EPSG:32633"),
        ("band", [110.0, 500.0], ZONE, "lie apart"),
    ] {
        let other = raster(&folder, "b.tif", corner, epsg);
        fails(scanned(along, &[&first, &other]), Conflict, &["a.tif", "b.tif", words]);
        let joined = scanned(along, &[&first])?.append(along, &scanned(along, &[&other])?);
        fails(joined, Conflict, &["a.tif", "b.tif"]);
    }
    let nowhere = put(&folder, "b.tif", tagged(&ArrayD::zeros(&[1, 2, 4][..]), []));
    fails(scanned("x", &[&first, &nowhere]), Conflict, &["a.tif", "b.tif", "geotransform"]);
    assert_eq!(place(scanned("band", &[&nowhere, &first])), place(scanned("band", &[&first])));
    Ok(())
}

#[test]
fn an_allowed_overlap_or_an_unreadable_file_moves_no_pixel() -> Result {
    let folder = TempDir::new()?;
    let [a, b, c] = [("a.tif", 100.0), ("b.tif", 130.0), ("c.tif", 170.0)]
        .map(|(name, x)| raster(&folder, name, [x, 500.0], ZONE));
    let overlapping = Scan::along("x").overlap(Overlap::Last).files([&c, &b, &a])?;
    assert_eq!(first_row(overlapping.array()), Vec::from_iter(10..21));

    std::fs::write(&b, "cut short")?;
    let broken = scanned("x", &[&a, &b, &c])?;
    assert_eq!(gaps(&broken), [(4, 7)]);
    assert_eq!(first_row(&broken.fill(0)), [10, 11, 12, 13, 0, 0, 0, 17, 18, 19, 20]);
    Ok(())
}
