//! Mixes the rows of an array in place.

use super::draw::{Plan, Row};
use crate::array::vector::vectorized;
use crate::array::{Element, describe_shape};
use crate::error::{Result, ensure};
use ndarray::{Array, Dimension};
use num_traits::Float;
use std::ops::Range;

impl Plan {
    pub(super) fn blend<T: Element + Float, D: Dimension>(
        &self,
        batch: Array<T, D>,
    ) -> Array<T, D> {
        self.each_pair(batch, |row, own, other| blend(own, other, row.weight))
    }

    pub(super) fn blend_or_paste<T: Element + Float, D: Dimension>(
        &self,
        batch: Array<T, D>,
    ) -> Array<T, D> {
        self.each_pair(batch, |row, own, other| match &row.cut {
            Some(cut) => paste(own, other, &self.cut_shape, cut),
            None => blend(own, other, row.weight),
        })
    }

    pub(super) fn paste<T: Element, D: Dimension>(
        &self,
        batch: Array<T, D>,
    ) -> Result<Array<T, D>> {
        let row_shape = batch.shape().get(1..).unwrap_or_default();
        ensure!(
            row_shape.ends_with(&self.cut_shape),
            Shape,
            "CutMix cannot cut masks of {} at the same place as arrays of {}",
            describe_shape(row_shape),
            describe_shape(&self.cut_shape)
        );
        Ok(self.each_pair(batch, |row, own, other| {
            row.cut.iter().for_each(|cut| paste(own, other, &self.cut_shape, cut));
        }))
    }

    /// Gives `mix` each row that changes, and its partner as that was. Going round the ring, only
    /// the first row is needed after it has changed.
    fn each_pair<T: Element, D: Dimension>(
        &self,
        batch: Array<T, D>,
        mix: impl Fn(&Row, &mut [T], &[T]),
    ) -> Array<T, D> {
        if batch.is_empty() {
            return batch;
        }
        let mut batch = if batch.is_standard_layout() {
            batch
        } else {
            batch.as_standard_layout().into_owned()
        };
        let elements = batch.as_slice_mut().expect("it is in standard layout");
        let mut rows: Vec<_> = elements.chunks_mut(elements.len() / self.rows.len()).collect();
        let first = rows[self.ring[0]].to_vec();
        for (place, &at) in
            self.ring.iter().enumerate().filter(|(_, at)| self.rows[**at].weight < 1.0)
        {
            let own = std::mem::take(&mut rows[at]);
            mix(&self.rows[at], own, self.ring.get(place + 1).map_or(&first, |&next| &*rows[next]));
        }
        batch
    }
}

fn blend<T: Float>(own: &mut [T], other: &[T], weight: f64) {
    let [kept, taken] =
        [weight, 1.0 - weight].map(|it| T::from(it).expect("a share fits any float"));
    vectorized(
        #[inline(always)]
        || own.iter_mut().zip(other).for_each(|(own, &other)| *own = *own * kept + other * taken),
    );
}

/// Copies the box `cut` of each block of this shape.
fn paste<T: Copy>(own: &mut [T], other: &[T], shape: &[usize], cut: &[Range<usize>]) {
    let (block, step) = (shape.iter().product(), shape[1..].iter().product::<usize>());
    for (own, other) in own.chunks_mut(block).zip(other.chunks(block)) {
        let part = cut[0].start * step..cut[0].end * step;
        match shape.len() {
            1 => own[part.clone()].copy_from_slice(&other[part]),
            _ => paste(&mut own[part.clone()], &other[part], &shape[1..], &cut[1..]),
        }
    }
}
