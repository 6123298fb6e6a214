//! Augmentation: steps with drawn parameters, which the loader adds to the arrays of each row.

mod anchor;
mod crop;
mod labels;
mod methods;
#[cfg(feature = "image")]
mod pictures;
mod row;
#[cfg(feature = "signal")]
mod signals;
#[cfg(feature = "signal")]
mod waveform;

pub use methods::Augment;
pub use row::Row;
#[cfg(feature = "signal")]
pub use signals::AugmentSignals;

use super::setup::Setup;
use super::{Batches, Draw, Rng};
use crate::batch::Shortfall;
use crate::column::{Arrays, Data};
use crate::error::{Error, Result, ensure};
use crate::schema::Column;
use crate::util::debug::opaque_debug;
use crate::util::sealed::Seal;
use std::sync::Arc;

type Change = dyn Fn(&mut Row<'_>, &mut Rng) -> Result + Send + Sync;

/// Augmentations in a row, for [`sometimes`](Augment::sometimes) and [`one_of`](Augment::one_of),
/// or to share between loaders. It has the loader's methods, which are those of [`Augment`].
#[derive(Clone, Default)]
#[must_use]
pub struct Augmentation {
    changes: Vec<Arc<Change>>,
    /// Those that some array of the batch must have.
    dims: Vec<&'static str>,
    /// Whether any is the user's own, which may move any dimension.
    has_own: bool,
    /// The first parameter that made no sense.
    fault: Option<Error>,
}
opaque_debug!(Augmentation);

impl Augmentation {
    /// No change.
    pub fn new() -> Self {
        Self::default()
    }

    fn of(
        dims: &[&'static str],
        check: Result,
        change: impl Fn(&mut Row<'_>, &mut Rng) -> Result + Send + Sync + 'static,
    ) -> Self {
        Self {
            changes: vec![Arc::new(change)],
            dims: dims.to_vec(),
            has_own: false,
            fault: check.err(),
        }
    }

    fn apply(&self, row: &mut Row<'_>, rng: &mut Rng) -> Result {
        self.changes.iter().try_for_each(|change| change(row, rng))
    }
}

impl Augment for Augmentation {
    const SEAL: Seal = Seal(());

    fn then(mut self, next: Augmentation) -> Self {
        self.changes.extend(next.changes);
        self.dims.extend(next.dims);
        self.has_own |= next.has_own;
        Self { fault: self.fault.or(next.fault), ..self }
    }
}

impl<B: Send + 'static> Augment for Batches<B> {
    const SEAL: Seal = Seal(());

    fn then(self, next: Augmentation) -> Self {
        self.set(|setup| {
            next.fault.clone().map_or(Ok(()), Err)?;
            let first = "crops, flips and other augmentations must come before `transform`";
            ensure!(setup.transforms == 0, InvalidArgument, "{first}");
            for dim in &next.dims {
                let found = setup.inputs.may_have(dim);
                ensure!(found, SchemaMismatch, "no array in the batch has the dimension `{dim}`");
            }
            setup.augmentation = std::mem::take(&mut setup.augmentation).then(next);
            Ok(())
        })
    }
}

impl<B: Send + 'static> Batches<B> {
    /// The parameters that augmentation draws for one row of an epoch, in order, each with its name.
    /// [`with_draws`](Self::with_draws) tells a batch's rows.
    ///
    /// # Errors
    /// If there is no such row, or its arrays cannot be opened or do not suit an augmentation.
    pub fn drawn(&self, epoch: u64, draw: Draw) -> Result<Vec<(&'static str, f64)>> {
        let Setup { inputs, .. } = &self.setup;
        self.setup.check()?;
        ensure!(
            (draw.row as usize) < inputs.len(),
            MissingRow,
            "there is no row {} among {}",
            draw.row,
            inputs.len()
        );
        let columns = inputs.evaluate(&[draw.row])?;
        let row = self.setup.augmented_row(&columns, inputs.unread(), 0, epoch, draw);
        Ok(row.map_err(|error| error.at_row(inputs.quoted(draw.row)))?.drawn)
    }
}

/// A batch's columns once its rows are augmented.
pub struct Augmented {
    pub columns: Vec<Column>,
    pub shortfalls: Vec<Shortfall>,
}

impl Setup {
    fn augmented_row<'a>(
        &'a self,
        columns: &[Column],
        unread: &'a [usize],
        at: usize,
        epoch: u64,
        draw: Draw,
    ) -> Result<Row<'a>> {
        let arrays = columns.iter().map(|column| column.cell(at)).collect();
        let mut row = Row::new(arrays, unread, &self.inputs);
        self.augmentation.apply(&mut row, &mut self.rng(epoch, "moves", draw))?;
        Ok(row)
    }

    /// The arrays of one row, as they will be read.
    pub fn augmented_arrays(
        &self,
        columns: &[Column],
        at: usize,
        epoch: u64,
        draw: Draw,
    ) -> Result<Vec<Option<crate::source::AnyLazy>>> {
        match self.augmentation.changes.is_empty() {
            true => Ok(columns.iter().map(|column| column.cell(at)).collect()),
            false => Ok(self.augmented_row(columns, &[], at, epoch, draw)?.arrays),
        }
    }

    /// An error gives its row's position.
    pub fn augmented(&self, before: Vec<Column>, epoch: u64, draws: &[Draw]) -> Result<Augmented> {
        let (mut columns, mut shortfalls, mut rows) = (before.clone(), Vec::new(), Vec::new());
        if !self.augmentation.changes.is_empty() {
            for (at, &draw) in draws.iter().enumerate() {
                let row = self.augmented_row(&before, self.inputs.unread(), at, epoch, draw);
                let mut row = row.map_err(|error| error.at_position(at))?;
                let placed = |it: Shortfall| Shortfall { error: it.error.at_position(at), ..it };
                shortfalls.extend(row.shortfalls.drain(..).map(placed));
                rows.push(row);
            }
            for (number, column) in columns.iter_mut().enumerate() {
                if let Data::Arrays(arrays) = &mut column.data {
                    *arrays = Arrays::collect(
                        &rows.iter_mut().map(|row| row.arrays[number].take()).collect::<Vec<_>>(),
                    );
                }
            }
        }
        labels::follow(&self.inputs, &self.augmentation, &rows, &before, &mut columns)?;
        Ok(Augmented { columns, shortfalls })
    }
}
