//! The settings that change each row on its way into a batch.

use super::worker::Worker;
use super::{Batches, Collate, Draw, Rng, Unstack};
use crate::dims::{Axes, Dimension};
use crate::error::{Result, ensure};
use crate::schema::internal::Move;
use std::sync::Arc;

impl<B: Send + 'static> Batches<B> {
    /// Cuts a random part of this size from each row: `(Y(224), X(224))`, or `Seconds(1.0)`.
    ///
    /// Only that part is read. Every array that has the dimensions is cut at the same place, which
    /// depends only on the seed, the epoch, the row's label and which draw of that row it is. An
    /// array smaller than the crop is an error, unless its field is padded or listed.
    pub fn random_crop<A: Axes>(self, size: A) -> Self {
        let sizes = match size.to_ticks() {
            Ok(sizes) => sizes,
            Err(error) => return self.set(|_| Err(error)),
        };
        A::axes().into_iter().zip(sizes).fold(self, |loader, (axis, size)| {
            let positive = |_: &mut _| {
                ensure!(size > 0, InvalidArgument, "a crop along `{}` must be positive", axis.dim);
                Ok(())
            };
            loader.set(positive).with_move(Move::Crop { axis, size, place: 0 })
        })
    }

    /// Reverses half of the rows along a dimension, in every array that has it.
    pub fn random_flip<D: Dimension>(self, _along: fn(i64) -> D) -> Self {
        self.with_move(Move::Flip { dim: D::NAME.into(), flipped: false })
    }

    /// Turns each row by zero to three quarters in the plane of two dimensions, in every array
    /// that has them. They must be equally long.
    pub fn random_turn<D: Dimension, E: Dimension>(self, _: fn(i64) -> D, _: fn(i64) -> E) -> Self {
        let different = |_: &mut _| {
            ensure!(D::NAME != E::NAME, InvalidArgument, "a turn needs two different dimensions");
            Ok(())
        };
        self.set(different)
            .with_move(Move::Turn { dims: [D::NAME.into(), E::NAME.into()], quarters: 0 })
    }

    fn with_move(self, step: Move) -> Self {
        self.set(|setup| {
            let first = "crops, flips and turns must come before `transform`";
            ensure!(setup.transforms == 0, InvalidArgument, "{first}");
            for dim in step.dims() {
                let found = setup.inputs.may_have(dim);
                ensure!(found, SchemaMismatch, "no array in the batch has the dimension `{dim}`");
                setup.padded_dims.extend(setup.inputs.pads(dim).then(|| dim.clone()));
            }
            setup.moves.push(step);
            Ok(())
        })
    }

    /// Runs your code on each row, on the workers, and stacks what it returns.
    ///
    /// It gets the row's part of what the batch would have been, and random numbers that depend
    /// only on the seed, the epoch, the row's label and which draw of that row it is. A `padded`
    /// array comes without the padding at its end. An error is that of a bad row.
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
