//! The mean and spread of each band of an array field, in one streaming pass.

use crate::array::Element;
use crate::dataset::Dataset;
use crate::dims::{Dimension, Dims, Within};
use crate::error::{Result, ensure};
use crate::expr::eval::Moments;
use crate::expr::{Cols, Expr, SelfContained};
use crate::schema::{Schema, Value};
use crate::source::{AnyLazy, ChunkCache, Lazy};
use crate::util::parallel::Pooled;
use rayon::prelude::*;

/// Rows are summed in this many blocks at most, whatever the threads, so the result never varies.
const BLOCKS: usize = 1024;

/// What [`Dataset::statistics`] found, with one entry for each position along its dimension.
///
/// A position with no values has NaN for each figure.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics(Vec<Summary>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Summary {
    moments: Moments,
    min: f64,
    max: f64,
}

impl Summary {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (mut count, mut sum, mut min, mut max) = (0_u64, 0.0, f64::NAN, f64::NAN);
        values
            .clone()
            .for_each(|v| (count, sum, min, max) = (count + 1, sum + v, v.min(min), v.max(max)));
        let (count, mean) = (count as f64, sum / count as f64);
        let squares = values.map(|value| (value - mean).powi(2)).sum();
        Self { moments: Moments { count, mean, squares }, min, max }
    }

    fn merge(self, other: Self) -> Self {
        if self.moments.count == 0.0 || other.moments.count == 0.0 {
            return if self.moments.count == 0.0 { other } else { self };
        }
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { moments: self.moments.merge(other.moments), min, max }
    }
}

impl Statistics {
    fn add(&mut self, other: Self, dim: &str) -> Result {
        if self.0.is_empty() {
            *self = other;
        } else if !other.0.is_empty() {
            let (known, found) = (self.0.len(), other.0.len());
            ensure!(
                known == found,
                Shape,
                "arrays have {known} and {found} elements along `{dim}`"
            );
            self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = own.merge(other));
        }
        Ok(())
    }

    fn of(cell: &AnyLazy, dim: &str) -> Result<Self> {
        let axis = cell.info()?.dim(dim)?;
        let mut total = Vec::new();
        cell.for_each_piece(&mut |first, piece| {
            let counts = |value: &f64| !value.is_nan();
            let end = first[axis] + piece.shape()[axis];
            total.resize(total.len().max(end), Summary::of(std::iter::empty()));
            let bands = piece.axis_iter(ndarray::Axis(axis));
            for (total, band) in total[first[axis]..].iter_mut().zip(bands) {
                *total = total.merge(Summary::of(band.iter().copied().filter(counts)));
            }
        })?;
        Ok(Self(total))
    }

    fn each(&self, figure: impl Fn(&Summary) -> f64) -> Vec<f64> {
        self.0.iter().map(figure).collect()
    }

    /// How many values were counted.
    pub fn counts(&self) -> Vec<u64> {
        self.0.iter().map(|it| it.moments.count as u64).collect()
    }

    /// The means.
    pub fn means(&self) -> Vec<f64> {
        self.each(|it| it.moments.mean)
    }

    /// The standard deviations, of the population.
    pub fn deviations(&self) -> Vec<f64> {
        self.each(|it| (it.moments.squares / it.moments.count).sqrt())
    }

    /// The smallest values.
    pub fn minima(&self) -> Vec<f64> {
        self.each(|it| it.min)
    }

    /// The largest values.
    pub fn maxima(&self) -> Vec<f64> {
        self.each(|it| it.max)
    }
}

impl<S: Schema> Dataset<S> {
    /// The mean, deviation and range at each position along one dimension of an array field, for
    /// [`normalize`](crate::transform::Steps::normalize).
    ///
    /// It reads every array once, on all cores and in pieces of bounded size. Null arrays, padding,
    /// NaN and a file's own nodata value are left out.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Scene { image: Lazy<u8, (Band, X)> }
    ///
    /// let scenes = Dataset::from_rows([Scene { image: Lazy::from_array(array![[1, 3], [10, 30]]) }])?;
    /// let found = scenes.statistics(|c| c.image, Band)?;
    /// assert_eq!((found.means(), found.deviations()), (vec![2.0, 20.0], vec![1.0, 10.0]));
    /// let scaled = scenes.column(|c| c.image.normalize(Band, found.means(), found.deviations()))?;
    /// assert_eq!(scaled, array![[[-1.0, 1.0], [-1.0, 1.0]]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an array cannot be read, or the arrays differ in length along the dimension.
    pub fn statistics<V, T, D, A>(
        &self,
        field: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
        _along: fn(i64) -> A,
    ) -> Result<Statistics>
    where
        V: Value<Present = Lazy<T, D>>,
        T: Element,
        D: Dims,
        A: Dimension + Within<D>,
    {
        let (frame, bound) = (self.frame(), self.bind(field)?);
        let size = self.len().div_ceil(BLOCKS).max(1);
        let named = |error: crate::Error, row| {
            error.in_field(bound.fields[0].name()).at_row(frame.labels.quoted(row))
        };
        let block = |start: usize| {
            let mut total = Statistics(Vec::new());
            for row in start..self.len().min(start + size) {
                if let Some(cell) = frame.evaluate(&bound, Some(&[row as u32]))?[0].cell(0) {
                    let own = cell
                        .check(T::DTYPE, &D::axes())
                        .and_then(|()| Statistics::of(&cell, A::NAME));
                    own.and_then(|own| total.add(own, A::NAME))
                        .map_err(|error| named(error, row))?;
                }
            }
            Ok(total)
        };
        let _pass = ChunkCache::global().pass();
        let blocks: Vec<Result<_>> =
            (0..self.len()).into_par_iter().step_by(size).pooled().map(block).collect();
        let mut total = Statistics(Vec::new());
        for (number, block) in blocks.into_iter().enumerate() {
            total.add(block?, A::NAME).map_err(|error| named(error, number * size))?;
        }
        Ok(total)
    }
}
