//! Pictures.

use crate::support::fails;
use patchframe::formats::{Audio, Png, Raster};
use patchframe::ndarray::{Array2, Array3, Array4, array, s};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::{ErrorKind, plot};

#[test]
fn a_sheet_tints_what_the_masks_mark_and_saves_as_it_is() -> Result {
    let (images, mut masks) =
        (Array4::<u8>::from_elem((2, 3, 4, 4), 100), Array4::<u8>::zeros((2, 1, 4, 4)));
    masks[[0, 0, 1, 2]] = 255;
    let sheet = plot::patches_with_masks(&images, &masks)?;
    assert_eq!(sheet.pixels().slice(s![.., 1, 1..3]), array![[100, 162], [100, 76], [100, 76]]);
    let folder = tempfile::tempdir()?;
    sheet.save(folder.path().join("sheet.png"))?;
    assert_eq!(Png::<u8>::open(folder.path().join("sheet.png"))?.load()?, sheet.pixels());
    fails(
        plot::patches_with_masks(&images, &masks.slice(s![..1, .., .., ..])),
        ErrorKind::Shape,
        &[],
    );
    fails(plot::patches(&Array4::<f32>::zeros((0, 3, 4, 4))), ErrorKind::Shape, &[]);
    Ok(())
}

#[test]
fn a_plan_is_drawn_in_the_coordinates_of_its_item() -> Result {
    let scene = Raster::<u8>::from_array(Array3::zeros((1, 20, 20))).slice(Y(10)..)?;
    let picture = plot::plan(&scene, [Slice::new((Y(12)..Y(16), X(2)..X(8)))?])?;
    assert_eq!(picture.pixels().slice(s![0, .., 4]), array![0, 0, 255, 0, 0, 255, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn a_higher_tone_is_brightest_higher_up_a_spectrogram() -> Result {
    let tone = |hertz: f32| -> Result<Audio> {
        let samples = Array2::from_shape_fn((1, 800), |(_, at)| {
            (at as f32 * hertz / 8000.0 * std::f32::consts::TAU).sin()
        });
        let info = ItemInfo::new([1, 800]).rate(8000, Seconds)?;
        Ok(Handle::new(InMemory::new().with_info(samples, info)?)?.item(0_u64))
    };
    let brightest = |hertz| -> Result<_> {
        let picture = plot::spectrogram(&tone(hertz)?)?;
        Ok((20..200).max_by_key(|&y| picture.pixels()[[1, y, 400]]))
    };
    assert!(brightest(3000.0)? < brightest(1000.0)?);
    assert_ne!(plot::waveform(&tone(3000.0)?)?, plot::waveform(&tone(100.0)?)?);
    Ok(())
}
