//! MixUp and CutMix.

use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::loader::{Batches, CutMix, MixUp, Mixed};
use patchframe::ndarray::{Array1, Array2, Array3, Array4, Axis};
use patchframe::prelude::*;

#[derive(Schema)]
struct Photo {
    image: Lazy<f32, (Band, Y, X)>,
    mask: Lazy<u8, (Y, X)>,
    class: i64,
}

/// No two elements of the images are equal, and each mask is full of its class.
fn photos(count: usize) -> Result<Dataset<Photo>> {
    Dataset::from_rows((0..count).map(|n| {
        let element = |(band, y, x)| (1000 * n + 100 * band + 10 * y + x) as f32;
        let image = Lazy::from_array(Array3::from_shape_fn((2, 6, 9), element));
        Photo { image, mask: Lazy::from_array(Array2::from_elem((6, 9), n as u8)), class: n as i64 }
    }))
}

fn classified(count: usize) -> Result<Batches<(Array4<f32>, Array2<f32>)>> {
    Ok(photos(count)?.batches(8, |c| (c.image, c.class)).shuffle(3).soft_targets(count))
}

fn all<B: Send + 'static>(loader: &Batches<B>, epoch: u64) -> Result<Vec<B>> {
    loader.epoch(epoch).collect()
}

#[test]
fn each_row_is_blended_or_pasted_by_the_weight_of_its_target() -> Result {
    let loader = classified(97)?.mix_rows(MixUp::new(2.0).or_cut_mix(1.0).chance(0.75));
    let [mut untouched, mut blended, mut pasted] = [0; 3];
    for ((images, classes), mixed) in all(&classified(97)?, 0)?.into_iter().zip(all(&loader, 0)?) {
        let Mixed { inputs, targets, partners, weights, .. } = mixed;
        for (row, (&partner, &weight)) in partners.iter().zip(&weights).enumerate() {
            let target = &classes.row(row) * weight + &classes.row(partner) * (1.0 - weight);
            assert!((target - targets.row(row)).iter().all(|it| it.abs() < 1e-6));
            let [own, other] = [row, partner].map(|at| images.index_axis(Axis(0), at));
            let found = inputs.index_axis(Axis(0), row);
            let kept = found.iter().zip(own).filter(|(a, b)| a == b).count();
            let taken = found.iter().zip(other).filter(|(a, b)| a == b).count();
            if partner == row {
                assert_eq!((kept, weight), (108, 1.0));
                untouched += 1;
            } else if kept + taken == 108 {
                assert!((kept as f32 / 108.0 - weight).abs() < 1e-6);
                pasted += 1;
            } else {
                let blend = &own * weight + &other * (1.0 - weight);
                assert!((blend - found).iter().all(|it| it.abs() < 0.05));
                blended += 1;
            }
        }
    }
    assert!(
        [untouched, blended, pasted].iter().all(|it| (15..50).contains(it)),
        "{blended} {pasted}"
    );
    Ok(())
}

#[test]
fn a_mask_takes_the_same_box_as_its_image() -> Result {
    let loader = photos(16)?.batches(8, |c| (c.image, c.mask)).mix_rows(CutMix::new(1.0));
    for Mixed { inputs, targets, partners, weights, .. } in all(&loader, 0)? {
        assert!(inputs.indexed_iter().all(|((row, band, y, x), &value)| {
            value as usize == 1000 * usize::from(targets[[row, y, x]]) + 100 * band + 10 * y + x
        }));
        for (row, mask) in
            targets.outer_iter().enumerate().filter(|(row, _)| partners[*row] != *row)
        {
            let taken = mask.mapv(|class| u32::from(usize::from(class) % 8 == partners[row]));
            let side =
                |axis| taken.sum_axis(Axis(axis)).iter().filter(|it| **it > 0).count() as u32;
            assert_eq!(side(0) * side(1), taken.sum());
            assert!((taken.sum() as f32 / 54.0 + weights[row] - 1.0).abs() < 1e-6);
        }
        assert!(weights.iter().any(|&weight| weight < 1.0));
    }
    let halved = photos(2)?.batches(2, |c| (c.image, c.mask.slice(X(0)..X(4))));
    fails(all(&halved.mix_rows(CutMix::new(1.0)), 0), ErrorKind::Shape, &["6×4", "6×9"]);
    Ok(())
}

#[test]
fn the_mix_depends_on_the_epoch_and_not_on_the_workers() -> Result {
    let loader = |workers| {
        Ok::<_, patchframe::Error>(classified(20)?.workers(workers).mix_rows(MixUp::new(1.0)))
    };
    assert_eq!(all(&loader(1)?, 4)?, all(&loader(3)?, 4)?);
    assert_ne!(all(&loader(1)?, 4)?, all(&loader(1)?, 5)?);
    Ok(())
}

#[test]
fn weights_have_the_spread_of_their_beta_distribution() -> Result {
    let rows = photos(1)?;
    for alpha in [0.001, 0.2, 1.0, 8.0] {
        let loader = rows.batches(500, |c| (c.image, c.class)).draws(2000).soft_targets(1);
        let batches = all(&loader.mix_rows(MixUp::new(alpha)), 0)?;
        let weights: Array1<f64> =
            batches.iter().flat_map(|it| &it.weights).map(|&it| f64::from(it)).collect();
        let variance = 1.0 / (8.0 * alpha + 4.0);
        assert!((weights.mean().unwrap() - 0.5).abs() < 0.04, "{alpha}");
        assert!((weights.var(0.0) / variance - 1.0).abs() < 0.1, "{alpha}");
    }
    Ok(())
}

#[test]
fn bad_settings_and_bad_classes_are_named() -> Result {
    for (how, word) in [
        (MixUp::new(0.0), "alpha"),
        (MixUp::new(1.0).or_cut_mix(f64::NAN), "alpha"),
        (MixUp::new(1.0).chance(1.5), "1.5"),
    ] {
        fails(classified(2)?.mix_rows(how).batch_count(), ErrorKind::InvalidArgument, &[word]);
    }
    let loader = || photos(3).unwrap().batches(3, |c| (c.image, c.class));
    fails(loader().soft_targets(0).batch_count(), ErrorKind::InvalidArgument, &["classes"]);
    let too_few = loader().soft_targets(2).mix_rows(MixUp::new(1.0));
    fails(all(&too_few, 0), ErrorKind::OutOfBounds, &["row 2", "0..2"]);
    assert_eq!(all(&too_few.skip_bad_rows(), 0)?[0].partners.to_vec(), [1, 0]);
    Ok(())
}
