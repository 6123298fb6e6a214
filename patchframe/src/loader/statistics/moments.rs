//! The mean, spread and range of each band.

use super::pass::Pass;
use crate::dataset::Dataset;
use crate::dims::{Band, Dimension, Within};
use crate::error::Result;
use crate::expr::eval::Moments;
use crate::expr::{Cols, Expr, SelfContained};
use crate::schema::{ArrayValue, Schema, Value};
use crate::transform::Measured;
use std::fmt;
use std::marker::PhantomData;

/// What [`Dataset::statistics`] found, with one entry for each position along the dimension `A`.
///
/// A position with no values has NaN for each figure.
pub struct Statistics<A = Band>(Vec<Summary>, PhantomData<fn() -> A>);

impl<A> Clone for Statistics<A> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<A> PartialEq for Statistics<A> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<A> fmt::Debug for Statistics<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Statistics").field(&self.0).finish()
    }
}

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

impl<A> Statistics<A> {
    fn of(pass: &Pass<'_>, dim: &'static str) -> Result<Self> {
        let (bands, nothing) = (pass.bands(dim)?, Summary::of(std::iter::empty()));
        let blocks = pass.blocks(|block: &mut Vec<Summary>, cell| {
            block.resize(bands.len, nothing);
            bands.read(cell, |band, values| {
                let valid = values.iter().copied().filter(|value| !value.is_nan());
                block[band] = block[band].merge(Summary::of(valid));
            })
        })?;
        let mut total = vec![nothing; bands.len];
        for block in blocks {
            total.iter_mut().zip(block).for_each(|(total, block)| *total = total.merge(block));
        }
        Ok(Self(total, PhantomData))
    }

    fn each(&self, figure: impl Fn(&Summary) -> f64) -> Vec<f64> {
        self.0.iter().map(figure).collect()
    }

    /// How many values were counted.
    pub fn counts(&self) -> Vec<u64> {
        self.0.iter().map(|it| it.moments.count as u64).collect()
    }

    /// The means.
    pub fn means(&self) -> Measured<A> {
        Measured::new(self.each(|it| it.moments.mean))
    }

    /// The standard deviations, of the population.
    pub fn deviations(&self) -> Measured<A> {
        Measured::new(self.each(|it| (it.moments.squares / it.moments.count).sqrt()))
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
    /// It reads every array once, on all cores and in pieces of bounded size. Null arrays are left
    /// out, and so is every invalid element: padding, gaps, NaN, nodata and what a mask hides.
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
    /// assert_eq!(found.means(), [2.0, 20.0]);
    /// let scaled = scenes.column(|c| c.image.normalize(Band, found.means(), found.deviations()))?;
    /// assert_eq!(scaled, array![[[-1.0, 1.0], [-1.0, 1.0]]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an array cannot be read, or the arrays differ in length along the dimension, or in the
    /// scale, offset, palette or polarity of their stored values.
    pub fn statistics<V, A>(
        &self,
        field: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
        _along: fn(i64) -> A,
    ) -> Result<Statistics<A>>
    where
        V: Value<Present: ArrayValue>,
        A: Dimension + Within<<V::Present as ArrayValue>::Dims>,
    {
        Statistics::of(&Pass::over(self, field)?, A::NAME)
    }
}
