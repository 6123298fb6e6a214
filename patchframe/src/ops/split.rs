//! Divides rows between training, validation and test.

use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::error::{Result, ensure};
use crate::expr::{Cols, GroupKey, Node, SelfContained, with_cols};
use crate::parallel::{self, Pooled};
use crate::schema::keys::Groups;
use crate::schema::{Bytes, Column, Kind, Schema};
use arrow_array::UInt32Array;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::ops::Range;

/// How far from 1 fractions may sum, for the rounding of floats.
const SUM_TOLERANCE: f64 = 1e-9;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Parts of about these fractions, with all rows of one `key` in the same part.
    ///
    /// A key's part depends only on `seed` and the key, so adding or reordering rows moves
    /// nothing: the first eight bytes of the SHA-256 of `seed:key`, over 2⁶⁴, fall among the
    /// cumulative fractions. With few keys, the parts' sizes can be far from the fractions.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Patch { scene: String }
    ///
    /// let patches = Dataset::from_rows(["a", "b", "c", "d", "b"].map(|s| Patch { scene: s.into() }))?;
    /// let [train, test] = patches.split_by(|c| c.scene, [0.8, 0.2], 7)?;
    /// assert_eq!(train.column(|c| c.scene)?, ["a", "c"]);
    /// assert_eq!(test.column(|c| c.scene)?, ["b", "d", "b"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a key is null, or the fractions do not sum to 1.
    pub fn split_by<K: GroupKey, const N: usize>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Self; N]> {
        self.split(self.lottery(key, false, seed)?, fractions)
    }

    /// Parts in which every `class` has these fractions of its rows, to within one row.
    ///
    /// Rows are dealt one by one, so windows of one scene can land on both sides, and added rows
    /// can move others. Stratify the scenes, and then cut the windows.
    ///
    /// # Errors
    /// If a class is null, or the fractions do not sum to 1.
    pub fn split_stratified<K: GroupKey, const N: usize>(
        &self,
        class: impl FnOnce(Cols<S>) -> K + SelfContained,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Self; N]> {
        self.split(self.lottery(class, true, seed)?, fractions)
    }

    /// For each of `folds` equal parts of [`split_by`](Self::split_by), the other rows and its own.
    ///
    /// # Errors
    /// If a key is null, or there are fewer than two folds.
    pub fn folds_by<K: GroupKey>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
        folds: u16,
        seed: u64,
    ) -> Result<Vec<[Self; 2]>> {
        self.folds(self.lottery(key, false, seed)?, folds)
    }

    /// For each of `folds` equal parts of [`split_stratified`](Self::split_stratified), the other
    /// rows and its own.
    ///
    /// # Errors
    /// If a class is null, or there are fewer than two folds.
    pub fn folds_stratified<K: GroupKey>(
        &self,
        class: impl FnOnce(Cols<S>) -> K + SelfContained,
        folds: u16,
        seed: u64,
    ) -> Result<Vec<[Self; 2]>> {
        self.folds(self.lottery(class, true, seed)?, folds)
    }

    fn lottery<K: GroupKey>(
        &self,
        key: impl FnOnce(Cols<S>) -> K,
        stratified: bool,
        seed: u64,
    ) -> Result<Lottery> {
        Ok(Lottery {
            keys: with_cols::<S, _, _>(self.fields(), key, K::key_nodes)?,
            stratified,
            seed,
        })
    }

    fn split<const N: usize>(&self, lottery: Lottery, fractions: [f64; N]) -> Result<[Self; N]> {
        let whole = (fractions.iter().sum::<f64>() - 1.0).abs() <= SUM_TOLERANCE;
        let fit = whole && fractions.iter().all(|&fraction| fraction >= 0.0);
        ensure!(fit, InvalidArgument, "the fractions {fractions:?} must be positive and sum to 1");
        let edge = |part: usize| match fractions[part..].iter().all(|&rest| rest == 0.0) {
            true => PAST_EVERY_TICKET,
            false => fractions[..part].iter().sum(),
        };
        let part =
            |at| Part { lottery: lottery.clone(), tickets: edge(at)..edge(at + 1), inside: true };
        let parts = (0..N).map(|at| self.derive(part(at), &[])).collect::<Result<Vec<_>>>()?;
        Ok(parts.try_into().expect("there is a part for each fraction"))
    }

    fn folds(&self, lottery: Lottery, folds: u16) -> Result<Vec<[Self; 2]>> {
        ensure!(folds >= 2, InvalidArgument, "there must be two folds or more, not {folds}");
        let edge = |fold| {
            if fold == folds { PAST_EVERY_TICKET } else { f64::from(fold) / f64::from(folds) }
        };
        let part = |fold, inside| Part {
            lottery: lottery.clone(),
            tickets: edge(fold)..edge(fold + 1),
            inside,
        };
        (0..folds)
            .map(|fold| {
                Ok([self.derive(part(fold, false), &[])?, self.derive(part(fold, true), &[])?])
            })
            .collect()
    }
}

/// A ticket can round up to 1.
const PAST_EVERY_TICKET: f64 = 2.0;

/// Gives each row a ticket between 0 and 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Lottery {
    keys: Vec<Node>,
    stratified: bool,
    seed: u64,
}

impl Lottery {
    fn draw(&self, keys: &[Column], row: usize) -> Result<f64> {
        let mut hash = Sha256::new_with_prefix(self.seed.to_string());
        for key in keys {
            hash.update(":");
            match key.kind {
                Kind::Bytes => hash.update(&*key.get::<Bytes>(row)?),
                _ => hash.update(key.text(row)),
            }
        }
        let first =
            hash.finalize()[..8].iter().fold(0_u64, |first, &byte| first << 8 | u64::from(byte));
        Ok(first as f64 / 2_f64.powi(64))
    }

    fn tickets(&self, frame: &Frame) -> Result<Vec<f64>> {
        let keys = frame.compute(&self.keys)?;
        for (key, node) in keys.iter().zip(&self.keys) {
            key.require().map_err(|error| {
                frame.name_row(error.in_field(&node.describe(&frame.fields)), None)
            })?;
        }
        let Groups { of_row, first_rows } = Groups::new(&keys, frame.len())?;
        let of_group = first_rows.par_iter().pooled().map(|&row| self.draw(&keys, row as usize));
        let of_group = of_group.collect::<Result<Vec<_>>>()?;
        let mut tickets: Vec<_> = of_row.iter().map(|&group| of_group[group as usize]).collect();
        if self.stratified {
            // A class's rows are spread evenly, in the order of their labels' own draws.
            let labels = [frame.labels.column().dereferenced()?];
            let draws = (0..frame.len())
                .into_par_iter()
                .pooled()
                .map(|row| Ok((of_row[row], self.draw(&labels, row)?, row)));
            let mut draws = draws.collect::<Result<Vec<_>>>()?;
            parallel::sort_by(&mut draws, |a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            for class in draws.chunk_by(|a, b| a.0 == b.0) {
                for (rank, &(_, _, row)) in class.iter().enumerate() {
                    tickets[row] = (rank as f64 + tickets[row]) / class.len() as f64;
                }
            }
        }
        Ok(tickets)
    }
}

/// The rows whose tickets lie inside a range, or outside it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    lottery: Lottery,
    tickets: Range<f64>,
    inside: bool,
}

impl Op for Part {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let tickets = (0..).zip(self.lottery.tickets(inputs[0])?);
        let kept = tickets.filter(|(_, ticket)| self.tickets.contains(ticket) == self.inside);
        inputs[0].take(&UInt32Array::from_iter_values(kept.map(|(row, _)| row)))
    }
}
