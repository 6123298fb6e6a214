//! One loader for each kind of order.

use super::probe::{grid, probe, windows};
use patchframe::loader::{Batches, Epoch, Uneven};
use patchframe::ndarray::Array1;
use patchframe::prelude::*;

/// Each row's number, and random bits that its draw was given.
pub type Drawn = (Array1<i32>, Array1<u64>);

/// From 1 to 30, in no order.
pub fn length(row: i32) -> i32 {
    1 + row * row % 1009 % 30
}

/// `settings` are words, such as `shuffle bucket`.
pub fn in_order(settings: &str, rows: usize, size: usize) -> Batches<Drawn> {
    let corners = grid(rows.div_ceil(16) as u32, 0..8, 2);
    let patches = windows(&probe(8, Some(4)), &corners[..rows], 2);
    let (all, fields) = (|| 0..rows as i32, |c: Cols<super::probe::Patch>| (c.n, c.image));
    let loader = match settings.contains("mix") {
        true => Batches::mix(size, [(&patches, 1.0), (&patches, 7.0)], fields),
        false => patches.batches(size, fields),
    };
    let set = |loader: Batches<_>, word| match word {
        "mix" => loader,
        "shuffle" => loader.shuffle(3),
        "chunks" => loader.shuffle_by_chunk(3, 1024),
        "bucket" => loader.bucket_by(all().map(length)),
        "draws" => loader.draws(3 * rows + 1),
        "weighted" => loader.weighted(all().map(|row| 1 + row % 5 * 4)),
        "balanced" => loader.balanced(all().map(|row| row < 2)),
        "drop_last" => loader.drop_last(),
        "drop" => loader.uneven(Uneven::Drop),
        "repeat" => loader.uneven(Uneven::Repeat),
        other => panic!("there is no setting {other}"),
    };
    let loader = settings.split_whitespace().fold(loader, set).workers(1);
    loader.transform(|(n, _), rng| Ok((n, rng.bits())))
}

pub fn rows_of(epoch: Epoch<Drawn>) -> Vec<Vec<i32>> {
    epoch.map(|batch| batch.unwrap().0.to_vec()).collect()
}
