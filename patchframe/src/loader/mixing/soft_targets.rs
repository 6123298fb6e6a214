//! Class numbers as rows of shares, which can be mixed.

use crate::array::{Element, zeroed};
use crate::error::{Result, ensure, error};
use crate::loader::worker::Worker;
use crate::loader::{Batches, Draw};
use ndarray::{Array1, Array2};
use std::sync::Arc;

impl<A: Send + 'static, C: Element + Into<i128>> Batches<(A, Array1<C>)> {
    /// Turns each class number into a row of `classes` shares, with 1 at that class, as
    /// [`mix_rows`](Self::mix_rows) needs. A number outside `0..classes` is a bad row.
    pub fn soft_targets(self, classes: usize) -> Batches<(A, Array2<f32>)> {
        let Self { setup, make } = self.set(|_| {
            ensure!(classes > 0, InvalidArgument, "the number of classes must be at least 1");
            Ok(())
        });
        let make = move |draws: &[Draw], worker: &mut Worker| {
            let (inputs, numbers) = make(draws, worker)?;
            let targets = one_hot(numbers.into_iter().map(Into::into).collect(), classes);
            Ok((inputs, targets.map_err(|error| worker.with_context(error, draws))?))
        };
        Batches { setup, make: Arc::new(make) }
    }
}

fn one_hot(numbers: Vec<i128>, classes: usize) -> Result<Array2<f32>> {
    let mut targets: Array2<f32> = zeroed(&[numbers.len(), classes])?;
    for (row, number) in numbers.into_iter().enumerate() {
        let class = usize::try_from(number).ok().filter(|&class| class < classes);
        let outside = || error!(OutOfBounds, "the class {number} is not in 0..{classes}");
        targets[[row, class.ok_or_else(|| outside().at_position(row))?]] = 1.0;
    }
    Ok(targets)
}
