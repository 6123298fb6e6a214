//! Puts two datasets side by side, aligned by label.

use super::pairing::{pair, side};
use crate::dataset::{Dataset, Frame, Mode, Op, UsableIn};
use crate::error::{Result, bail, ensure};
use crate::schema::{Aligned, Column, Identity, Labels, Schema};
use arrow_array::UInt32Array;
use serde::{Deserialize, Serialize};

#[diagnostic::on_unimplemented(
    message = "cannot align an index of `{Self}` with an index of `{K}`"
)]
pub trait SameIndex<K> {}
impl<K> SameIndex<K> for K {}

type MayMiss<L, R> = Aligned<Option<L>, Option<R>>;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Each row beside the row of `right` that has its index value. The order and the index stay,
    /// and so does an identity that both share.
    ///
    /// ```
    /// use patchframe::Aligned;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Size { #[patchframe(index)] id: u8, pixels: u32 }
    ///
    /// let images = Dataset::from_rows([Size { id: 1, pixels: 64 }, Size { id: 2, pixels: 16 }])?;
    /// let masks = Dataset::from_rows([Size { id: 2, pixels: 4 }, Size { id: 1, pixels: 8 }])?;
    /// let Aligned(image, mask) = images.concat_columns(&masks)?.get(2)?;
    /// assert_eq!((image.pixels, mask.pixels), (16, 4));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If only one side has an index value. [`outer_concat_columns`](Self::outer_concat_columns)
    /// allows that.
    pub fn concat_columns<R: Schema<Index: SameIndex<S::Index>>>(
        &self,
        right: &Dataset<R, impl UsableIn<M>>,
    ) -> Result<Dataset<Aligned<S, R>, M>> {
        self.derive(ConcatColumns { outer: false }, &[&right.state])
    }

    /// Like [`concat_columns`](Self::concat_columns), over the index values of either side: those
    /// here, then the new ones of `right`. The index field here holds them all.
    ///
    /// # Errors
    /// If the index values of erased datasets differ in type.
    pub fn outer_concat_columns<R: Schema<Index: SameIndex<S::Index>>>(
        &self,
        right: &Dataset<R, impl UsableIn<M>>,
    ) -> Result<Dataset<MayMiss<S, R>, M>> {
        self.derive(ConcatColumns { outer: true }, &[&right.state])
    }
}

/// The identity that all of `frames` share, or a new one.
pub fn common_identity(frames: &[&Frame]) -> Result<Identity> {
    let first = frames[0].identity();
    if frames.iter().all(|frame| frame.identity() == first) { Ok(first) } else { Identity::mint() }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConcatColumns {
    outer: bool,
}

impl Op for ConcatColumns {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (left, right) = (inputs[0], inputs[1]);
        let (kind, other) = (left.labels.kind(), right.labels.kind());
        ensure!(
            kind == other,
            SchemaMismatch,
            "cannot align an index of `{other}` with one of `{kind}`"
        );
        let partners = right.labels.positions(left.labels.column())?;
        let mut has_partner = vec![false; right.len()];
        partners.iter().flatten().for_each(|row| has_partner[row as usize] = true);
        let added: UInt32Array =
            (0..right.len() as u32).filter(|&row| !has_partner[row as usize]).collect();
        if !self.outer {
            let lonely = [
                (left, "left", partners.iter().position(|row| row.is_none())),
                (right, "right", added.values().first().map(|&row| row as usize)),
            ];
            if let Some((frame, side, Some(row))) = lonely.into_iter().find(|side| side.2.is_some())
            {
                let label = frame.labels.quoted(row);
                bail!(
                    MissingRow,
                    "only the {side} side has the index value {label}; see `outer_concat_columns`"
                );
            }
        }

        let labels = match added.is_empty() {
            true => left.labels.column().clone(),
            false => Column::concat(&[left.labels.column(), &right.labels.take(&added)?])?,
        };
        let labels = Labels::new(Some(common_identity(inputs)?), labels);
        let own = (0..labels.len()).map(|row| (row < left.len()).then_some(row as u32)).collect();
        let mut first = side(left, &own, &labels, self.outer)?;
        if let Some(index) = left.index {
            first.columns[index] = labels.column().clone();
            (first.index, first.fields[index].nullable) = (left.index, false);
        }
        let second = side(right, &partners.iter().chain(&added).collect(), &labels, self.outer)?;
        let [name, other] =
            [left, right].map(|frame| frame.index.map(|at| frame.fields[at].name()));
        let one_index = name.filter(|_| name == other && left.identity() == right.identity());
        pair(first, &second, one_index.as_slice())
    }
}
