//! The user's code on each row, between the read and the batch.

use super::worker::Worker;
use super::{Batches, Collate, Draw, Rng, Unstack};
use crate::error::Result;
use std::sync::Arc;

impl<B: Send + 'static> Batches<B> {
    /// Runs your code on each row, on the workers, and stacks what it returns.
    ///
    /// It gets the row's part of what the batch would have been, and random numbers that depend
    /// only on the seed, the epoch, the row's index value and which draw of that row it is. A
    /// `padded` array comes without the padding at its end. An error is that of a bad row.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip {
    ///     class: i64,
    ///     samples: Lazy<f32, Time>,
    /// }
    ///
    /// let clips = Dataset::from_rows([Clip { class: 3, samples: Lazy::from_array(array![1.0]) }])?;
    /// let loader = clips.batches(8, |c| (c.samples, c.class)).transform(|(samples, class), rng| {
    ///     Ok((samples * rng.uniform(0.5..1.5) as f32, class))
    /// });
    /// let (samples, classes) = loader.epoch(0).next().unwrap()?;
    /// assert!((0.5..1.5).contains(&samples[[0, 0]]) && classes == array![3]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn transform<U: Collate>(
        self,
        change: impl Fn(B::Row, &mut Rng) -> Result<U> + Send + Sync + 'static,
    ) -> Batches<U::Batch>
    where
        B: Unstack,
    {
        let Self { mut setup, make } = self;
        setup.transforms += 1;
        let purpose = format!("transform {}", setup.transforms);
        let make = move |draws: &[Draw], worker: &mut Worker| {
            let row = |(at, &draw): (usize, &Draw)| {
                let row = make(&[draw], worker)?.into_only_row();
                change(row, &mut worker.rng(&purpose, draw)).map_err(|error| error.at_position(at))
            };
            let rows = draws.iter().enumerate().map(row).collect::<Result<_>>();
            let batch = rows.and_then(|rows| U::collate(rows, &mut worker.stacker));
            batch.map_err(|error| worker.with_context(error, draws))
        };
        Batches { setup, make: Arc::new(make) }
    }
}
