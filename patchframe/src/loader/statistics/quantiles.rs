//! The quantiles of each band.

use super::histogram::Histogram;
use super::pass::Pass;
use crate::dataset::Dataset;
use crate::dims::{Dimension, Within};
use crate::error::Result;
use crate::expr::eval::check_quantile;
use crate::expr::{Cols, Expr, SelfContained};
use crate::schema::{ArrayValue, Schema, Value};
use crate::util::parallel;
use parking_lot::Mutex;

/// Threads have histograms of their own while that makes no more than this, and else share them.
const HISTOGRAMS: usize = 64;

impl<S: Schema> Dataset<S> {
    /// For each of `shares`, from 0 to 1, that quantile at each position along one dimension of an
    /// array field. It counts what [`statistics`](Self::statistics) does, in one pass and in about
    /// 2 MiB for each position.
    ///
    /// They are NumPy's if a position has at most 65,536 different values, as integers of up to 16
    /// bits do. Otherwise they are off by less than 1% of the value, unless the values span 60
    /// orders of magnitude, and by less than 1/16,000 of their range if all lie within a factor of
    /// two. The threads never change them. A position with no values gives NaN.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Scene { image: Lazy<u16, (Band, X)> }
    ///
    /// let image = Lazy::from_array(array![[1, 2, 3, 4, 900], [10, 20, 30, 40, 50]]);
    /// let [median, high] = Dataset::from_rows([Scene { image }])?.quantiles(|c| c.image, Band, [0.5, 0.75])?;
    /// assert_eq!((median, high), (vec![3.0, 30.0], vec![4.0, 40.0]));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `statistics`, or if a share is not from 0 to 1.
    pub fn quantiles<V, A, const N: usize>(
        &self,
        field: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
        _along: fn(i64) -> A,
        shares: [f64; N],
    ) -> Result<[Vec<f64>; N]>
    where
        V: Value<Present: ArrayValue>,
        A: Dimension + Within<<V::Present as ArrayValue>::Dims>,
    {
        shares.into_iter().try_for_each(check_quantile)?;
        let bands = of_each_band(&Pass::over(self, field)?, A::NAME, &shares)?;
        Ok(std::array::from_fn(|at| bands.iter().map(|band| band[at]).collect()))
    }
}

fn of_each_band(pass: &Pass<'_>, dim: &'static str, shares: &[f64]) -> Result<Vec<Vec<f64>>> {
    let bands = pass.bands(dim)?;
    let copies = (HISTOGRAMS / bands.len.max(1)).clamp(1, parallel::threads());
    let histograms = || (0..copies).map(|_| Mutex::default()).collect();
    let histograms: Vec<Vec<Mutex<Histogram>>> = (0..bands.len).map(|_| histograms()).collect();
    pass.blocks(|(): &mut (), cell| {
        let own = parallel::thread_number() % copies;
        bands.read(cell, |band, values| histograms[band][own].lock().extend(values.iter().copied()))
    })?;
    let quantiles = |copies: Vec<Mutex<Histogram>>| {
        let mut total = Histogram::default();
        copies.into_iter().for_each(|copy| total.merge(copy.into_inner()));
        total.quantiles(shares)
    };
    Ok(histograms.into_iter().map(quantiles).collect())
}
