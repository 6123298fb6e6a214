//! Arrays that one slice cuts must cover the same ground.

use crate::array_files::Folder;
use crate::rasters::tiff_writer::Values::{Doubles, Integers};
use crate::rasters::tiff_writer::{Page, Writer};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, Shape};
use patchframe::formats::{GeoTiff, Raster};
use patchframe::ndarray::{Array1, Array2, ArrayD};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};

#[derive(Schema)]
struct Labelled {
    window: Slice<(Y, X)>,
    image: Lazy<u8, (Y, X)>,
    mask: Lazy<u8, (Y, X)>,
}

/// An image of 32×32 one-metre pixels at 500016 east, and a mask of this shape, easting and pixel.
fn labelled(shape: [usize; 2], east: f64, pixel: f64) -> Result<Dataset<Labelled>> {
    let info = |shape, east, pixel: f64| {
        ItemInfo::new(shape).geotransform([east, pixel, 0.0, 4_100_000.0, 0.0, -pixel])
    };
    let source =
        InMemory::new().with_info(Array2::ones([32, 32]), info([32, 32], 500_016.0, 1.0))?;
    let source = Handle::new(source.with_info(Array2::zeros(shape), info(shape, east, pixel))?)?;
    let window = Slice::new((Y(0)..Y(8), X(0)..X(8)))?;
    Dataset::from_rows([Labelled { window, image: source.item(0_u64), mask: source.item(1_u64) }])
}

#[test]
fn arrays_that_share_a_slice_must_share_a_grid() -> Result {
    let both = |c: Cols<Labelled>| (c.image.slice_by(c.window), c.mask.slice_by(c.window));
    for (shape, east, pixel) in [
        ([64, 64], 500_000.0, 1.0),
        ([32, 32], 500_000.0, 1.0),
        ([32, 33], 500_016.0, 1.0),
        ([32, 32], 500_016.02, 1.0),
        ([32, 32], 500_016.0, 1.02),
    ] {
        let (rows, words) = (labelled(shape, east, pixel)?, ["item 0", "item 1", "regrid"]);
        fails(rows.couple(both)?.row(0), Shape, &words);
        fails(rows.assign(both), Shape, &words);
        fails(rows.couple(both)?.consume(|c| c.image), Shape, &words);
        fails(rows.column(|c| (c.image.slice(c.window), c.mask.slice(c.window))), Shape, &words);

        let one = rows.couple(|c| c.image.slice_by(c.window))?;
        fails(one.couple(|c| c.mask.slice_by(c.window))?.column(|c| c.mask), Shape, &words);
        fails(one.column(|c| (c.image, c.mask.slice(c.window))), Shape, &words);
        fails(one.column(|c| c.mask.slice(c.window)), Shape, &words);
        fails(one.assign(|c| c.mask.slice_by(c.window)), Shape, &words);
        assert_eq!(one.column(|c| c.mask.slice(c.window).any_grid())?.dim(), (1, 8, 8));
        let assigned = one.assign(|c| c.mask.slice_by(c.window).any_grid())?;
        assert_eq!(assigned.column(|c| c.mask)?.dim(), (1, 8, 8));
        let waived = one.couple(|c| c.mask.slice_by(c.window).any_grid())?;
        assert_eq!(waived.column(|c| (c.image, c.mask))?.1.dim(), (1, 8, 8));
    }
    let near = labelled([32, 32], 500_016.005, 1.0)?;
    let one = near.couple(|c| c.image.slice_by(c.window))?;
    for (images, masks) in [
        near.couple(both)?.column(|c| (c.image, c.mask))?,
        one.column(|c| (c.image, c.mask.slice(c.window)))?,
    ] {
        assert_eq!((images.dim(), masks.dim()), ((1, 8, 8), (1, 8, 8)));
    }
    Ok(())
}

#[test]
fn a_deferred_column_checks_the_grid_of_arrays_that_it_does_not_read() -> Result {
    let words = ["item 0", "item 1", "regrid"];
    let one = |east| labelled([32, 32], east, 1.0)?.defer().couple(|c| c.image.slice_by(c.window));
    let both = |east| one(east)?.couple(|c| c.mask.slice_by(c.window));
    fails(both(500_000.0)?.column(|c| c.mask), Shape, &words);
    fails(one(500_000.0)?.column(|c| c.mask.slice(c.window)), Shape, &words);
    assert_eq!(one(500_000.0)?.column(|c| c.mask.slice(c.window).any_grid())?.dim(), (1, 8, 8));
    assert_eq!(both(500_016.0)?.column(|c| c.mask)?.dim(), (1, 8, 8));
    Ok(())
}

#[test]
fn any_grid_needs_a_slice() -> Result {
    let rows = labelled([32, 32], 500_016.0, 1.0)?;
    fails(rows.column(|c| c.mask.any_grid()), InvalidArgument, &["`slice`"]);
    Ok(())
}

#[test]
fn a_source_of_your_own_can_give_its_reference_system() -> Result {
    let read = |epsg| {
        let info = |epsg| ItemInfo::new([8, 8]).epsg(epsg);
        let source = InMemory::new().with_info(Array2::ones([8, 8]), info(32633))?;
        let source = Handle::new(source.with_info(Array2::ones([8, 8]), info(epsg))?)?;
        let (image, mask) = (source.item(0_u64), source.item(1_u64));
        let window = Slice::new((Y(0)..Y(2), X(0)..X(2)))?;
        let rows = Dataset::from_rows([Labelled { window, image, mask }])?;
        rows.column(|c| (c.image.slice(c.window), c.mask.slice(c.window)))
    };
    fails(read(32634), Shape, &["EPSG:32633", "EPSG:32634"]);
    assert_eq!(read(32633)?.1.dim(), (1, 2, 2));
    Ok(())
}

#[test]
fn a_mask_of_other_ground_is_refused_with_both_files_named() -> Result {
    #[derive(Schema)]
    struct Patch {
        window: Slice<(Y, X)>,
        #[patchframe(slice_by = window)]
        image: Raster<u8>,
        #[patchframe(slice_by = window)]
        mask: Raster<u8>,
    }
    let folder = Folder::new();
    let raster = |name, side: usize, east, epsg| {
        let tags = vec![
            (33550, Doubles(vec![1.0, 1.0, 0.0])),
            (33922, Doubles(vec![0.0, 0.0, 0.0, east, 4_100_000.0, 0.0])),
            (34735, Integers(vec![1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, epsg])),
        ];
        let (page, pixels) = (Page { tags, ..Page::default() }, ArrayD::ones(vec![1, side, side]));
        GeoTiff::<u8>::open(folder.write(name, Writer::default().write(&[(&page, &pixels)])))
    };
    let image = raster("image.tif", 32, 500_016.0, 32633)?;
    let window = Slice::new((Y(0)..Y(8), X(0)..X(8)))?;
    let batch = |mask| {
        let patches = Dataset::from_rows([Patch { window, image: image.clone(), mask }])?;
        patches.batches(1, |c| (c.image, c.mask)).epoch(0).next().expect("there is a batch")
    };
    for (name, side, east, epsg) in [
        ("larger.tif", 64, 500_000.0, 32633),
        ("moved.tif", 32, 500_000.0, 32633),
        ("next zone.tif", 32, 500_016.0, 32634),
    ] {
        fails(batch(raster(name, side, east, epsg)?), Shape, &["image.tif", name]);
    }
    let (images, masks) = batch(raster("mask.tif", 32, 500_016.0, 32633)?)?;
    assert_eq!((images.dim(), masks.dim()), ((1, 1, 8, 8), (1, 1, 8, 8)));
    Ok(())
}

#[test]
fn traces_of_unequal_rates_share_a_slice_only_in_seconds() -> Result {
    #[derive(Schema)]
    struct Traces {
        slow: Lazy<u8, Time>,
        fast: Lazy<u8, Time>,
    }
    let trace = |rate: u32| -> Result<Lazy<u8, Time>> {
        let info = ItemInfo::new(8).rate(rate, Seconds)?;
        Ok(Handle::new(InMemory::new().with_info(Array1::from_iter(0..8), info)?)?.item(0_u64))
    };
    let rows = Dataset::from_rows([Traces { slow: trace(1)?, fast: trace(2)? }])?;
    let by_sample = rows.column(|c| {
        let span = Time::between(1, 2);
        (c.slow.slice(span), c.fast.slice(span))
    });
    fails(by_sample, Shape, &["rates"]);
    let (slow, fast) = rows.column(|c| {
        let span = Seconds::between(1.0, 2.0);
        (c.slow.slice(span), c.fast.slice(span))
    })?;
    assert_eq!((slow.row(0).to_vec(), fast.row(0).to_vec()), (vec![1], vec![2, 3]));
    Ok(())
}
