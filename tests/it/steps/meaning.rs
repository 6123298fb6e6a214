//! Invalid values never pass for data, and unlike values are never mixed.

use super::{assert_close, described, scenes};
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, InvalidArgument, OutOfBounds as Outside, Shape};
use patchframe::formats::{Raster, write_npy};
use patchframe::ndarray::{Array1, Array3, array};
use patchframe::prelude::*;
use patchframe::store::NpyStore;
use patchframe::transform::Reducer;

#[derive(Schema)]
struct Stored {
    image: Raster<u16>,
}

#[test]
fn nodata_at_the_end_of_the_floats_never_reaches_a_batch_or_a_mean() -> Result {
    for marker in [-3.4e38_f32, f32::MIN] {
        let nodata = if marker == f32::MIN { -3.40282e+38 } else { f64::from(marker) };
        let rows = scenes([described(array![[[1.0, marker, 3.0]]], |info| info.nodata(nodata))])?;
        assert_eq!(rows.statistics(|c| c.image, Band)?.means(), [2.0]);
        assert_eq!(
            rows.column(|c| c.image.normalize(Band, [2], [0.5]))?,
            array![[[[-2.0, 0.0, 2.0]]]]
        );
        assert_eq!(
            rows.column(|c| (c.image * 2.0).fill_invalid(9.0))?,
            array![[[[2.0, 9.0, 6.0]]]]
        );
        assert!(rows.column(|c| c.image * 2.0)?.iter().all(|it| it.is_finite()));
        assert!(
            rows.column(|c| c.image.convert::<patchframe::half::f16>())?
                .iter()
                .all(|it| it.is_finite())
        );
        assert_eq!(rows.column(|c| c.image.standardize().reduce(Reducer::Deviation))?, array![1.0]);
    }
    Ok(())
}

#[test]
fn alpha_missing_values_and_padding_all_feed_validity() -> Result {
    let hidden: Raster<u8> =
        described(array![[[9, 8, 7, 6]], [[0, 0, 255, 0]]], |info| info.attribute("alpha_band", 1));
    assert_eq!(hidden.slice(..Band(1))?.valid()?.load()?, array![[[false, false, true, false]]]);
    assert_eq!(hidden.take(Band, [0])?.reduce(Reducer::Mean)?, 7.0);
    let missing: Lazy<i16, X> = described(array![5, -1, 900, 7], |info| {
        info.attribute("missing_value", -1).attribute("valid_max", 100)
    });
    assert_eq!(missing.valid()?.load()?, array![true, false, false, true]);

    let padded = missing.slice(X(3)..X(5))?.out_of_bounds(OutOfBounds::Pad);
    assert_eq!(padded.normalize(X, [1], [2])?.load()?, array![3.0, 0.0]);
    assert_eq!(padded.normalize(X, [1], [2])?.fill(-1.0).load()?, array![3.0, -1.0]);
    assert_eq!((padded.fill(70) / 7)?.load()?, array![1.0, 10.0]);
    assert_eq!(padded.flip(X)?.valid()?.load()?, array![false, true]);
    assert_eq!(padded.standardize()?.real_part()?, padded.real_part()?);
    Ok(())
}

#[test]
fn a_gap_is_invalid_and_no_margin_crosses_it() -> Result {
    use patchframe::source::{Handle, InMemory, ItemInfo};
    let at = |second: i64| {
        let start = patchframe::Utc(patchframe::Timestamp::from_unix_nanos(second * 1_000_000_000));
        ItemInfo::<Time>::new(3).rate(1, Seconds).unwrap().origin(start).unwrap()
    };
    let files = Handle::new(
        InMemory::new().with_info(array![1, 2, 3], at(0))?.with_info(array![70, 80, 90], at(5))?,
    )?;
    let archive = patchframe::tiles::Scan::along("time")
        .items(&files, [0_u64, 1])?
        .into_array()
        .lazy::<i32, Time>()?;
    let sums = archive.map_blocks(Time(1), |block| {
        Ok(Array1::from_shape_fn(block.len(), |at| {
            block.iter().take(at + 2).skip(at.saturating_sub(1)).sum::<i32>()
        }))
    })?;
    assert_eq!(sums.slice(..Time(3))?.load()?, array![3, 6, 5]);
    fails(sums.load(), Outside, &["nothing was recorded"]);
    assert_eq!(sums.fill(-1).load()?, array![3, 6, 5, -1, -1, 150, 240, 170]);
    assert_eq!(sums.info()?.gaps(), archive.info()?.gaps());
    assert_eq!(sums.valid()?.load()?.mapv(u8::from), array![1, 1, 1, 0, 0, 1, 1, 1]);
    assert_eq!(archive.fill(0).reduce(Reducer::Min)?, 1.0);
    Ok(())
}

#[test]
fn unlike_files_share_nothing_until_they_are_scaled() -> Result {
    let stored = |value, offset: f64| -> Raster<u16> {
        described(array![[[value, 0]]], |info| {
            info.nodata(0.0)
                .attribute("scale_factor", 1e-4)
                .attribute("add_offset", offset)
                .attribute("units", "reflectance")
        })
    };
    let (old, new) = (stored(2000, 0.0), stored(3000, -0.1));
    assert_eq!(
        (new.info()?.scale_and_offset(0), new.info()?.unit()),
        ((1e-4, -0.1), Some("reflectance"))
    );
    let rows = Dataset::from_rows([&old, &new].map(|image| Stored { image: image.clone() }))?;
    let words = ["offsets", "-0.1", "`scaled()`"];
    fails(rows.column(|c| c.image), Conflict, &words);
    fails(rows.column(|c| c.image.listed()), Conflict, &words);
    fails(rows.column(|c| (c.image / 10_000).flip(X).normalize(Band, [0], [1])), Conflict, &words);
    fails((&old + &new)?.load(), Conflict, &words);
    fails(old.stack(Time, [&new])?.load(), Conflict, &words);
    fails(
        old.concat(Band, [&new])?.reduce_along(Band, Reducer::Mean)?.load(),
        Conflict,
        &["`scaled()`"],
    );
    fails((&new * 2)?.scaled()?.load(), InvalidArgument, &["before other steps"]);

    let due = array![[[0.2, f32::NAN]], [[0.2, f32::NAN]]];
    assert_close(&rows.column(|c| c.image.scaled().squeeze(Band))?, &due, 1e-6);
    assert_close(&old.concat(Band, [&new])?.scaled()?.load()?, &due, 1e-6);
    assert_eq!(new.scaled()?.info()?.scale_and_offset(0), (1.0, 0.0));

    let folder = tempfile::tempdir()?;
    let offloaded = rows.offload(|c| c.image.flip(Y), &NpyStore::new(folder.path()))?;
    fails(offloaded.column(|c| c.image), Conflict, &words);
    assert_close(&offloaded.column(|c| c.image.scaled().squeeze(Band))?, &due, 1e-6);
    Ok(())
}

#[test]
fn the_error_for_a_grey_picture_among_colour_ones_names_the_cure() -> Result {
    let folder = tempfile::tempdir()?;
    let file = |name: &str, bands| {
        write_npy(
            std::fs::File::create(folder.path().join(name))?,
            &Array3::<f32>::ones((bands, 2, 2)).into(),
        )?;
        patchframe::formats::Npy::open(folder.path().join(name))
    };
    let rows = scenes([file("colour.npy", 3)?, file("grey.npy", 1)?])?;
    let error = fails(rows.column(|c| c.image), Shape, &["grey.npy", "`rgb()`"]);
    assert!(!error.to_string().contains("padded"));
    fails(
        rows.column(|c| c.image.normalize(Band, [0; 3], [1; 3])),
        Shape,
        &["grey.npy", "`rgb()`"],
    );
    Ok(())
}
