//! The loader: its orders, batches, cache and faults.

mod augment;
mod awaiting;
mod budget;
mod cache;
mod draws;
mod faults;
mod order;
mod orders;
mod padding;
mod prepare;
mod probe;
mod process;
mod recognition;
mod resume;
mod sampling;
mod shards;
mod strips;

use patchframe::Dataset;
use patchframe::loader::Batches;
use patchframe::ndarray::Array1;
use patchframe::prelude::*;

#[derive(Schema)]
struct Number {
    #[patchframe(index)]
    n: i32,
}

fn numbers(values: impl IntoIterator<Item = i32>) -> Dataset<Number> {
    Dataset::from_rows(values.into_iter().map(|n| Number { n })).unwrap()
}

/// A loader of the numbers below `rows`.
fn counting(rows: i32, size: usize) -> Batches<Array1<i32>> {
    numbers(0..rows).batches(size, |c| c.n)
}

fn lists(batches: impl Iterator<Item = Result<Array1<i32>>>) -> Vec<Vec<i32>> {
    batches.map(|batch| batch.unwrap().to_vec()).collect()
}

fn flat(loader: &Batches<Array1<i32>>, epoch: u64) -> Vec<i32> {
    lists(loader.epoch(epoch)).concat()
}

fn sorted<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort();
    values
}

fn first<B: Send + 'static>(loader: Batches<B>) -> Result<B> {
    loader.epoch(0).next().expect("there is a batch")
}
