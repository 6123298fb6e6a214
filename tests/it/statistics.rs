//! Quantiles of bands, and counts of classes.

use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::array::Element;
use patchframe::ndarray::{Array2, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use proptest::prelude::*;

const SHARES: [f64; 7] = [0.0, 0.02, 0.25, 0.5, 0.731, 0.98, 1.0];

#[derive(Schema)]
struct Scene<T: Element> {
    image: Lazy<T, (Band, X)>,
}

/// Each has 9 as its nodata value.
fn scenes<T: Element>(images: impl IntoIterator<Item = Array2<T>>) -> Result<Dataset<Scene<T>>> {
    let scene = |image: Array2<T>| {
        let info = ItemInfo::new(image.raw_dim()).nodata(9.0);
        Ok(Scene { image: Handle::new(InMemory::new().with_info(image, info)?)?.item(0_u64) })
    };
    Dataset::from_rows(images.into_iter().map(scene).collect::<Result<Vec<_>>>()?)
}

fn by_sorting(mut values: Vec<f64>) -> [f64; 7] {
    values.sort_by(f64::total_cmp);
    SHARES.map(|share| {
        let place = share * (values.len() - 1) as f64;
        let (below, above) = (values[place as usize], values[place.ceil() as usize]);
        below + (above - below) * place.fract()
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn quantiles_of_short_integers_are_exact(
        rows in prop::collection::vec(prop::collection::vec(prop_oneof![any::<i16>(), 5..12_i16], 1..30), 1..5),
    ) {
        // The second band is all nodata.
        let image = |row: &Vec<i16>| Array2::from_shape_fn((2, row.len()), |(band, x)| [row[x], 9][band]);
        let scenes = scenes(rows.iter().map(image).chain([array![[0], [9]]])).unwrap();
        let found = scenes.quantiles(|c| c.image, Band, SHARES).unwrap();
        let valid = rows.concat().into_iter().filter(|&it| it != 9).chain([0]).map(f64::from);
        for (found, expected) in found.iter().zip(by_sorting(valid.collect())) {
            prop_assert!((found[0] - expected).abs() < 1e-9 && found[1].is_nan(), "{found:?} {expected}");
        }
    }
}

#[test]
fn quantiles_of_floats_keep_their_stated_errors_on_any_threads() -> Result {
    let unit = |at: usize| (at as f64 * 0.618_033_988_749_895).fract();
    let narrow = |at| 280.0 + unit(at);
    let wide = |at| 10_f64.powf(40.0 * unit(at) - 20.0) * [1.0, -1.0, 1.0][at % 3];
    let image = |row: usize| {
        Array2::from_shape_fn((2, 20_000), |(band, x)| match band {
            0 => narrow(20_000 * row + x),
            _ => wide(20_000 * row + x),
        })
    };
    let scenes = scenes((0..5).map(image))?;
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| scenes.quantiles(|c| c.image, Band, SHARES))
    };
    let found = on(1)?;
    assert_eq!(found, on(3)?);
    let narrow = by_sorting((0..100_000).map(narrow).collect());
    let wide = by_sorting((0..100_000).map(wide).collect());
    for (at, found) in found.iter().enumerate() {
        assert!((found[0] - narrow[at]).abs() < 1.0 / 16_000.0, "{found:?} {}", narrow[at]);
        assert!((found[1] / wide[at] - 1.0).abs() < 0.01, "{found:?} {}", wide[at]);
    }
    assert_eq!(
        (&found[0][..], &found[6][..]),
        (&[narrow[0], wide[0]][..], &[narrow[6], wide[6]][..])
    );
    fails(scenes.quantiles(|c| c.image, Band, [98.0]), ErrorKind::InvalidArgument, &["98"]);
    Ok(())
}

#[test]
fn classes_are_counted_with_nodata_and_without_padding() -> Result {
    let masks = scenes([array![[0_u8, 9, 9, 2, 2]], array![[2, 0, 7]]])?;
    let expected = [(0, 2), (2, 3), (7, 1), (9, 2)].into();
    assert_eq!(masks.class_counts(|c| c.image)?, expected);
    let windows = masks.cut(|c| c.image, Grid::new(X(4)).edge(Edge::Pad))?;
    assert_eq!(windows.class_counts(|c| c.image)?, expected);
    assert!(masks.head(0)?.class_counts(|c| c.image)?.is_empty());
    Ok(())
}

#[test]
fn measurements_are_not_counted_as_classes() -> Result {
    let floats = scenes([array![[1.0_f32, f32::NAN]], array![[0.5]]])?;
    assert_eq!(floats.head(1)?.class_counts(|c| c.image)?, [(1, 1)].into());
    fails(
        floats.class_counts(|c| c.image),
        ErrorKind::InvalidArgument,
        &["0.5", "row 1", "`image`"],
    );
    let many = scenes(
        [0, 40_000].map(|from| Array2::from_shape_fn((1, 40_000), |(_, x)| from + x as i32)),
    )?;
    fails(many.class_counts(|c| c.image), ErrorKind::Limit, &["65536", "`image`"]);
    Ok(())
}

#[test]
fn steps_keep_their_padding_out_of_the_classes() -> Result {
    let masks = scenes([array![[0_u8, 9, 2]]])?;
    let padded =
        |c: Cols<Scene<u8>>| c.image.classes().pad(X(2), X(1), patchframe::transform::Border::Fill);
    assert_eq!(masks.class_counts(padded)?, [(0, 1), (2, 1), (9, 1)].into());
    assert_eq!(
        masks.class_counts(|c| c.image.classes().remap([(2, 1)]))?,
        [(0, 1), (1, 1), (9, 1)].into()
    );
    Ok(())
}

#[test]
fn values_of_unlike_scales_share_no_statistic() -> Result {
    let scene = |scale: f64| {
        let info = ItemInfo::new([1, 1]).attribute("scale_factor", scale);
        Ok(Scene {
            image: Handle::new(InMemory::new().with_info(array![[8_i16]], info)?)?.item(0_u64),
        })
    };
    let scenes =
        Dataset::from_rows([0.5, 0.25].map(scene).into_iter().collect::<Result<Vec<_>>>()?)?;
    fails(
        scenes.statistics(|c| c.image, Band),
        ErrorKind::Conflict,
        &["row 1", "0.25", "`scaled()`"],
    );
    fails(scenes.quantiles(|c| c.image, Band, [0.5]), ErrorKind::Conflict, &["row 1"]);
    assert_eq!(scenes.statistics(|c| c.image.scaled(), Band)?.means(), [3.0]);
    assert_eq!(scenes.quantiles(|c| c.image.scaled(), Band, [0.0])?, [[2.0]]);
    Ok(())
}
