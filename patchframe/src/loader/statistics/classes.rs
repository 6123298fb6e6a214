//! How many elements of an array field hold each class.

use super::histogram::{BINS, Histogram};
use super::pass::Pass;
use crate::array::{Run, Runs};
use crate::dataset::Dataset;
use crate::error::{Result, ensure};
use crate::expr::{Cols, Expr, SelfContained};
use crate::schema::{ArrayValue, Schema, Value};
use crate::source::{AnyLazy, Block};
use ndarray::Slice;
use parking_lot::Mutex;
use std::collections::BTreeMap;

/// From here on, a float may stand for two integers.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl<S: Schema> Dataset<S> {
    /// How many elements of an array field hold each value, in one pass.
    ///
    /// Padding, gaps and NaN are left out. The nodata value counts, since many masks declare their
    /// background to be that.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Scene { mask: Lazy<u8, (Y, X)> }
    ///
    /// let scenes = Dataset::from_rows([Scene { mask: Lazy::from_array(array![[0, 0], [0, 7]]) }])?;
    /// assert_eq!(scenes.class_counts(|c| c.mask)?, [(0, 3), (7, 1)].into());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an array cannot be read, the arrays' stored values have unlike meanings, a value is not a
    /// whole number below 2⁵³, or there are over 65,536 classes.
    pub fn class_counts<V: Value<Present: ArrayValue>>(
        &self,
        field: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
    ) -> Result<BTreeMap<i64, u64>> {
        count_all(&Pass::over(self, field)?)
    }
}

fn count_all(pass: &Pass<'_>) -> Result<BTreeMap<i64, u64>> {
    let total = Mutex::new(Histogram::default());
    pass.blocks(|(): &mut (), cell| {
        let (own, mut total) = (count(cell)?, total.lock());
        total.merge(own);
        Ok(())
    })?;
    let total = total.into_inner();
    check_few(&total).map_err(|error| pass.in_field(error))?;
    Ok(total.bins().into_iter().map(|(class, count)| (class as i64, count)).collect())
}

fn check_few(counts: &Histogram) -> Result {
    ensure!(
        counts.is_exact(),
        Limit,
        "there are over {BINS} classes; for measurements, use `quantiles`"
    );
    Ok(())
}

fn count(cell: &AnyLazy) -> Result<Histogram> {
    let (info, whole, mut counts) = (cell.info()?, cell.resolve()?.region, Histogram::default());
    cell.for_each_block(&mut |first, Block { values, valid }| {
        let mut classes = values.to_floats()?;
        let part = |((all, &first), &len): ((&Run, &usize), &usize)| Run {
            start: all.at(first),
            len,
            ..*all
        };
        let region: Runs = whole.iter().zip(first).zip(values.shape()).map(part).collect();
        for gap in info.gaps_in(&region) {
            classes.slice_each_axis_mut(|it| Slice::from(gap[it.axis.0].clone())).fill(f64::NAN);
        }
        // Steps tell of their padding only through the mask.
        if let Some(valid) = valid.filter(|_| info.placement.is_some()) {
            let invalid = classes.iter_mut().zip(valid.bytes()).filter(|(_, valid)| **valid == 0);
            let padding = invalid.filter(|(class, _)| Some(**class) != info.nodata);
            padding.for_each(|(class, _)| *class = f64::NAN);
        }
        counts.extend(classes.iter().copied());
        check_few(&counts)
    })?;
    for (value, _) in counts.bins() {
        let is_class = value.fract() == 0.0 && value.abs() < EXACT;
        ensure!(
            is_class,
            InvalidArgument,
            "{value} is no class; for measurements, use `quantiles`"
        );
    }
    Ok(counts)
}
