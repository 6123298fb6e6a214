//! The masks that files hold, or have beside them.

use super::tiff_writer::Values::{Bytes, Integers};
use super::tiff_writer::{DEFLATE, Page, Writer, tagged};
use super::{Dice, gradient, put};
use crate::support::fails;
use patchframe::formats::{Formats, OpenOptions};
use patchframe::ndarray::{ArrayD, Axis, array, concatenate, s};
use patchframe::prelude::*;
use patchframe::source::AnyLazy;
use patchframe::tiles::Scan;
use patchframe::{ErrorKind, Result};

fn valid(cell: &AnyLazy) -> Result<ArrayD<u64>> {
    Ok(cell.valid()?.load()?.to_array::<bool>()?.mapv(u64::from))
}

/// A page of one bit, of this `NewSubfileType`.
fn bits(kind: u64) -> Page {
    Page {
        bits: 1,
        compression: DEFLATE,
        tags: vec![(254, Integers(vec![kind]))],
        ..Page::default()
    }
}

#[test]
fn a_mask_inside_a_tiff_hides_every_band_at_every_level() -> Result {
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(1));
    let (mask, half) = (dice.array(&[1, 20, 36], 1), dice.array(&[1, 10, 18], 1));
    let reduced = Page { tags: vec![(254, Integers(vec![1]))], ..Page::default() };
    let pages = [
        (&Page::default(), &gradient([2, 20, 36])),
        (&bits(4), &mask),
        (&reduced, &gradient([2, 10, 18])),
        (&reduced, &gradient([2, 5, 9])),
        (&bits(5), &half),
    ];
    let path = put(&folder, "a.tif", Writer::default().write(&pages));
    let quarter = half.slice(s![.., 1..;2, 1..;2]).into_dyn().to_owned();
    for (level, shown) in [mask, half, quarter].iter().enumerate() {
        let cell = Formats::new().open_with(&path, &OpenOptions::new().overview(level))?;
        assert_eq!(valid(&cell)?, concatenate![Axis(0), *shown, *shown], "level {level}");
    }
    Ok(())
}

#[test]
fn a_mask_beside_a_tiff_turns_with_it() -> Result {
    let folder = tempfile::tempdir()?;
    let path = put(&folder, "a.tif", tagged(&gradient([1, 2, 3]), [(274, Integers(vec![6]))]));
    put(&folder, "a.tif.msk", tagged(&array![[[255, 0, 0], [255, 255, 0]]].into_dyn(), []));
    assert_eq!(valid(&Formats::new().open(&path)?)?, array![[[1, 1], [1, 0], [0, 0]]].into_dyn());

    put(&folder, "a.tif.msk", tagged(&gradient([1, 1, 3]), []));
    let cell = Formats::new().open(&path)?;
    fails(valid(&cell), ErrorKind::Format, &["a.tif.msk", "1×2×3"]);
    assert_eq!(cell.load()?.shape(), [1, 3, 2]);
    Ok(())
}

#[test]
fn an_archive_and_its_views_keep_the_masks_of_their_files() -> Result {
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(2));
    let masks = [dice.array(&[1, 6, 7], 1), dice.array(&[1, 6, 5], 1)];
    for (name, mask) in ["a.tif", "b.tif"].into_iter().zip(&masks) {
        put(&folder, name, Writer::default().write(&[(&Page::default(), mask), (&bits(4), mask)]));
    }
    let (archive, both) = (
        Scan::along("x").files([&folder])?.into_array(),
        concatenate![Axis(2), masks[0], masks[1]],
    );
    assert_eq!(valid(&archive.erase())?, both);
    let turned = archive.flip("x")?.transpose(["band", "x", "y"])?;
    assert_eq!(
        valid(&turned.erase())?,
        both.slice(s![.., .., ..;-1]).permuted_axes([0, 2, 1]).into_dyn()
    );

    let pixels = array![[[7, 7]], [[0, 255]]].into_dyn();
    let alpha = put(&folder, "c.tif", tagged(&pixels, [(338, Integers(vec![2]))]));
    let grey = Scan::along("x").files([alpha])?.array().take("band", [0])?;
    assert_eq!(valid(&grey.erase())?, array![[[0, 1]]].into_dyn());
    Ok(())
}

#[test]
fn a_rounded_nodata_value_marks_written_and_unwritten_tiles() -> Result {
    let folder = tempfile::tempdir()?;
    let value = |at: usize| u64::from(if at == 0 { 1.5 } else { f32::MIN }.to_bits());
    let pixels = ArrayD::from_shape_fn(&[1, 1, 18][..], |at| value(at[2]));
    let tags = vec![(42113, Bytes(b"-3.40282e+38\0".into()))];
    let page = Page { bits: 32, sample_format: 3, sparse: vec![1], tags, ..Page::default() };
    let cell =
        Formats::new().open(put(&folder, "a.tif", Writer::default().write(&[(&page, &pixels)])))?;
    assert_eq!(valid(&cell)?, ArrayD::from_shape_fn(&[1, 1, 18][..], |at| u64::from(at[2] == 0)));
    assert_eq!(Some(cell.load()?.to_array::<f32>()?[[0, 0, 17]].into()), cell.info()?.nodata());
    Ok(())
}

#[cfg(feature = "image")]
#[test]
fn the_clear_colour_of_a_png_is_hidden_also_once_it_is_reduced() -> Result {
    let (folder, mut bytes) = (tempfile::tempdir()?, Vec::new());
    let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_trns(&[0, 1, 0, 2, 0, 3][..]);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[0, 1, 0, 2, 0, 3, 0, 1, 0, 2, 0, 4])
        .unwrap();
    let path = put(&folder, "a.png", bytes);
    for cell in [Formats::new().open(&path)?, patchframe::formats::Image::open(&path)?.erase()] {
        assert_eq!(valid(&cell)?, array![[[0, 1]], [[0, 1]], [[0, 1]]].into_dyn());
    }
    Ok(())
}
