//! Weights, classes and lengths that are taken from the very rows that a loader will draw.

use super::Batches;
use super::inputs::Inputs;
use super::order::{Order, Strata};
use crate::array::DType;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::expr::eval::{cast, flattened_items};
use crate::expr::{Cols, Expr, GroupKey, Node, Selection, SelfContained, with_cols};
use crate::schema::keys::Groups;
use crate::schema::{Key, ListItem, Number, Schema, Value};
use crate::util::debug::opaque_debug;
use crate::util::sealed::Sealed;
use arrow_array::Float64Array;

/// Inputs, and how to draw them. [`batches`](Self::batches) makes the loader, which also reports any
/// fault in these settings.
///
/// ```
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Clip { class: i64, seconds: f64 }
///
/// let clips = Dataset::from_rows((0..8).map(|n| Clip { class: n / 7, seconds: n as f64 }))?;
/// let loader = clips.balanced(|c| c.class).bucket_by(|c| c.seconds).batches(8, |c| c.class);
/// assert_eq!(loader.seed(7).epoch(0).next().unwrap()?.to_vec(), [0, 0, 0, 0, 1, 1, 1, 1]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[must_use]
pub struct Sampler<S> {
    datasets: Vec<Dataset<S>>,
    order: Result<Order>,
}
opaque_debug!(Sampler<S>);

/// What rows can be [`balanced`](Dataset::balanced) by: a key, a tuple of keys, or a list. Sealed.
#[diagnostic::on_unimplemented(message = "cannot balance by `{Self}`")]
pub trait ClassKey: Sealed {
    #[doc(hidden)]
    fn class_nodes(self) -> Result<Vec<Node>>;
}

impl<K: GroupKey> ClassKey for K {
    fn class_nodes(self) -> Result<Vec<Node>> {
        self.key_nodes()
    }
}

impl<T: Value<Present: Key + ListItem>> ClassKey for Expr<Vec<T>> {
    fn class_nodes(self) -> Result<Vec<Node>> {
        self.selected()
    }
}

impl<T: Value<Present: Key + ListItem>> ClassKey for Expr<Option<Vec<T>>> {
    fn class_nodes(self) -> Result<Vec<Node>> {
        self.selected()
    }
}

impl<S: Schema> Dataset<S> {
    /// Draws rows in proportion to a weight, in a shuffled order:
    /// `clips.weighted(|c| c.weight).batches(32, |c| c.data)`.
    ///
    /// A row is drawn its expected number of times, rounded up or down at random.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// let loader = items.weighted(|c| c.number).batches(15, |c| c.number).draws(15);
    /// let drawn = loader.epoch(0).next().unwrap()?;
    /// assert_eq!(drawn.iter().filter(|&&number| number == 5).count(), 5);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "WeightedRandomSampler")]
    pub fn weighted<V: Value<Present: Number>>(
        &self,
        weight: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
    ) -> Sampler<S> {
        Sampler::of(vec![self.clone()])
            .set(|_, order| order.draw_by(Strata::weights(self.floats(weight)?), "weights"))
    }

    /// Draws each class equally often, in a shuffled order:
    /// `clips.balanced(|c| c.class).batches(32, |c| c.data)`.
    ///
    /// Within a class, no row is drawn twice until all have been drawn. Null is a class of its own.
    ///
    /// With a list, a row belongs to each of its classes, and rows that have none are a class. Each
    /// class gets an equal share of the draws, and also comes with the rows that others draw.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let drawn = calls.balanced(|c| c.site).batches(4, |c| c.site).draws(4).epoch(0).next().unwrap()?;
    /// assert_eq!(drawn.iter().filter(|site| *site == "oak").count(), 2);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn balanced<K: ClassKey>(
        &self,
        class: impl FnOnce(Cols<S>) -> K + SelfContained,
    ) -> Sampler<S> {
        Sampler::of(vec![self.clone()]).set(|_, order| {
            let frame = self.frame();
            let keys =
                frame.compute(&with_cols::<S, _, _>(&frame.fields, class, K::class_nodes)?)?;
            if let Some((items, rows)) = flattened_items(&keys[0])? {
                let classes = Groups::new(&[items], rows.len())?.of_row;
                let pairs = rows.values().iter().copied().zip(classes);
                order.strata = Some(Strata::shared_classes(pairs, frame.len()).into());
                return Ok(());
            }
            order.draw_by(Strata::classes(Groups::new(&keys, frame.len())?.of_row), "classes")
        })
    }

    /// Puts rows of like length in one batch; see [`Sampler::bucket_by`].
    pub fn bucket_by<V: Value<Present: Number>>(
        &self,
        length: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
    ) -> Sampler<S> {
        Sampler::of(vec![self.clone()]).set(|_, order| order.bucket_by(self.floats(length)?))
    }

    fn floats<V: Value>(&self, number: impl FnOnce(Cols<S>) -> Expr<V>) -> Result<Vec<f64>> {
        let (frame, bound) = (self.frame(), self.bind(number)?);
        let floats = cast(&frame.evaluate_all(&bound)?[0], DType::F64)?;
        let named = |error: crate::Error| error.in_field(bound.fields[0].name());
        floats.require().map_err(|error| frame.name_row(named(error), None))?;
        Ok(floats.downcast::<Float64Array>()?.values().to_vec())
    }
}

impl<S: Schema> Sampler<S> {
    fn of(datasets: Vec<Dataset<S>>) -> Self {
        let order = Ok(Order::new(datasets.iter().map(Dataset::len).sum(), 1));
        Self { datasets, order }
    }

    fn set(mut self, change: impl FnOnce(&[Dataset<S>], &mut Order) -> Result) -> Self {
        let changed = |mut order| change(&self.datasets, &mut order).map(|()| order);
        self.order = self.order.and_then(changed);
        self
    }

    /// Draws from several datasets, each in proportion to its weight, as [`Batches::mix`] does.
    pub fn mix<'a>(datasets: impl IntoIterator<Item = (&'a Dataset<S>, f64)>) -> Self {
        let owned = datasets.into_iter().map(|(dataset, weight)| (dataset.clone(), weight));
        let (datasets, weights): (_, Vec<_>) = owned.unzip();
        Self::of(datasets).set(|datasets, order| {
            crate::schema::Labels::check_count(order.rows)?;
            let strata = Strata::runs(datasets.iter().map(Dataset::len).zip(weights));
            strata.check(|at| format!("the dataset at position {at}"))?;
            order.strata = Some(strata.into());
            Ok(())
        })
    }

    /// Puts rows of like length in one batch, so that little is padded. The length is in any unit:
    /// `clips.bucket_by(|c| c.data.length(Seconds)).batches(32, |c| c.data.padded(Time))`.
    ///
    /// The rows of 64 steps at a time are sorted by length, and those steps are shuffled. At each
    /// step, all ranks draw from one bucket.
    pub fn bucket_by<V: Value<Present: Number>>(
        self,
        length: impl FnOnce(Cols<S>) -> Expr<V> + Clone + SelfContained,
    ) -> Self {
        self.set(|datasets, order| {
            let lengths = datasets.iter().map(|dataset| dataset.floats(length.clone()));
            order.bucket_by(lengths.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    /// A loader that draws in this way; see [`Dataset::batches`].
    pub fn batches<F: Selection>(
        &self,
        size: usize,
        fields: impl FnOnce(Cols<S>) -> F + Clone + SelfContained,
    ) -> Batches<F::Batch> {
        self.batches_with(size, fields)
    }

    pub(super) fn batches_with<F: Selection>(
        &self,
        size: usize,
        fields: impl FnOnce(Cols<S>) -> F + Clone,
    ) -> Batches<F::Batch> {
        let inputs = Inputs::of(self.datasets.iter().map(|dataset| (dataset, fields.clone())));
        Batches::of(size, inputs).reorder(|order| {
            *order = Order { batch_size: size, ..self.order.clone()? };
            Ok(())
        })
    }
}
