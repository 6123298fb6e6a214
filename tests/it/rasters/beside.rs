//! World files and overviews beside a TIFF.

use super::tiff_writer::Values::{Doubles, Integers};
use super::tiff_writer::{Page, Writer, tagged};
use super::{Dice, assert_windows, gradient, put};
use crate::support::fails;
use patchframe::ErrorKind::{Format, InvalidArgument};
use patchframe::formats::{Formats, OpenOptions, Tiff};
use patchframe::ndarray::{ArrayD, array};
use patchframe::prelude::*;

#[test]
fn a_world_file_may_have_any_of_its_spellings() -> Result {
    let names = [("a.tif", "a.TFW"), ("b.TIF", "b.tfw"), ("c.tiff", "c.tiffw"), ("d.tif", "d.WLD")];
    for (image, world) in names {
        let folder = tempfile::tempdir()?;
        put(&folder, world, "2\r\n0\r\n0\r\n-2\r\n101\r\n199\r\n");
        let cell = Formats::new().open(put(&folder, image, tagged(&gradient([1, 2, 2]), [])))?;
        assert_eq!(cell.info()?.geotransform(), Some([100.0, 2.0, 0.0, 200.0, 0.0, -2.0]));
    }
    Ok(())
}

fn placed(pixels: &ArrayD<u64>) -> Vec<u8> {
    tagged(pixels, [(33550, Doubles(vec![1.0, 1.0])), (33922, Doubles(vec![0.0; 6]))])
}

#[test]
fn an_ovr_file_holds_the_overviews_of_a_tiff_that_has_none() -> Result {
    let folder = tempfile::tempdir()?;
    let [full, half, quarter] = [8, 4, 2].map(|side| Dice(side as u64).array(&[1, side, side], 8));
    let path = put(&folder, "a.tif", placed(&full));
    let level = |level| Formats::new().open_with(&path, &OpenOptions::new().overview(level));
    fails(level(1), InvalidArgument, &["no overview 1", "has 0"]);

    let reduced = Page { tags: vec![(254, Integers(vec![1]))], ..Page::default() };
    put(&folder, "a.tif.ovr", Writer::default().write(&[(&reduced, &half), (&reduced, &quarter)]));
    let left = ArrayD::from_shape_fn(&[1, 8, 8][..], |at| u64::from(at[2] < 4));
    put(&folder, "a.tif.msk", tagged(&left, []));
    for (number, pixels, step) in [(0, &full, 1.0), (1, &half, 2.0), (2, &quarter, 4.0)] {
        assert_windows(&level(number)?, pixels, &mut Dice(4), &number);
        assert_eq!(level(number)?.info()?.geotransform(), Some([0.0, step, 0.0, 0.0, 0.0, -step]));
    }
    fails(level(3), InvalidArgument, &["no overview 3", "has 2"]);
    let flat =
        patchframe::source::Handle::new(Tiff::<u8, (Y, X)>::with(OpenOptions::new().overview(2)))?;
    assert_eq!(flat.item(&path).valid()?.load()?, array![[true, false], [true, false]]);

    put(&folder, "a.tif.ovr", tagged(&gradient([2, 4, 4]), []));
    fails(level(1), Format, &["a.tif.ovr", "bands"]);
    assert_windows(&level(0)?, &full, &mut Dice(4), &0);
    Ok(())
}

#[cfg(feature = "geo")]
#[test]
fn a_coarse_grid_is_read_from_the_ovr_file() -> Result {
    use patchframe::geo::{GeoSteps, Resampling};
    let folder = tempfile::tempdir()?;
    let path = put(&folder, "a.tif", placed(&ArrayD::from_elem(&[1, 8, 8][..], 1)));
    put(&folder, "a.tif.ovr", tagged(&ArrayD::from_elem(&[1, 4, 4][..], 2), []));
    let scene = patchframe::formats::GeoTiff::<u8>::open(path)?;
    for (size, value) in [(1.0, 1), (2.0, 2)] {
        assert!(
            scene
                .quantities()
                .regrid(size, Resampling::Bilinear)?
                .load()?
                .iter()
                .all(|it| *it == value)
        );
    }
    Ok(())
}
