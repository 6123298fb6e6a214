//! Divides rows between training, validation and test.

use super::split_overlap::refuse_overlap;
use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::error::{Result, ensure};
use crate::expr::{Cols, GroupKey, Node, SelfContained, with_cols};
use crate::schema::keys::Groups;
use crate::schema::{Bytes, Column, Kind, Schema};
use crate::util::parallel;
use arrow_array::UInt32Array;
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
    /// cumulative fractions. With few keys, the parts' sizes can be far from the fractions, so use
    /// [`split_grouped`](Self::split_grouped).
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
    /// If a key is null, the fractions do not sum to 1, a part would be empty, or windows in two
    /// parts overlap.
    pub fn split_by<K: GroupKey, const N: usize>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Self; N]> {
        self.split(self.lottery(key, false, seed)?, fractions)
    }

    /// Parts with all rows of one `key` together, none empty, and as near to these fractions of the
    /// rows as whole keys allow. The keys are dealt in a seeded order, so added rows can move others.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Patch { scene: u8 }
    ///
    /// let patches = Dataset::from_rows((0..40).map(|at| Patch { scene: at % 4 }))?;
    /// let [train, test] = patches.split_grouped(|c| c.scene, [0.8, 0.2], 7)?;
    /// assert_eq!((train.len(), test.len()), (30, 10));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a key is null, the fractions do not sum to 1, there are fewer keys than parts, or windows
    /// in two parts overlap.
    #[doc(alias = "train_test_split")]
    pub fn split_grouped<K: GroupKey, const N: usize>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Self; N]> {
        let filled = (0..N).filter(|&part| fractions[part] > 0.0);
        let starts = filled.map(|part| fractions[..part].iter().sum()).collect();
        self.split(Lottery { starts, ..self.lottery(key, false, seed)? }, fractions)
    }

    /// Parts in which every `class` has these fractions of its rows, to within one row.
    ///
    /// Rows are dealt one by one, so added rows can move others. Stratify the scenes, and then cut
    /// the windows.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// let [train, test] = items.split_stratified(|c| c.number.lt(4), [0.5, 0.5], 7)?;
    /// assert_eq!((train.len(), test.filter(|c| c.number.lt(4))?.len()), (3, 2));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a class is null, the fractions do not sum to 1, a part would be empty, or rows in two
    /// parts are windows or slices that overlap.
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
    /// As for `split_by`, or if there are fewer than two folds.
    pub fn folds_by<K: GroupKey>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
        folds: u16,
        seed: u64,
    ) -> Result<Vec<[Self; 2]>> {
        self.folds(self.lottery(key, false, seed)?, folds)
    }

    /// For each of `folds` equal parts of [`split_grouped`](Self::split_grouped), the other rows and
    /// its own.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// for [train, test] in items.folds_grouped(|c| c.number, 3, 7)? {
    ///     assert_eq!((train.len(), test.len()), (4, 2));
    /// }
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `split_grouped`, or if there are fewer than two folds.
    pub fn folds_grouped<K: GroupKey>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
        folds: u16,
        seed: u64,
    ) -> Result<Vec<[Self; 2]>> {
        let starts = (0..folds).map(|fold| f64::from(fold) / f64::from(folds)).collect();
        self.folds(Lottery { starts, ..self.lottery(key, false, seed)? }, folds)
    }

    /// For each of `folds` equal parts of [`split_stratified`](Self::split_stratified), the other
    /// rows and its own.
    ///
    /// # Errors
    /// As for `split_stratified`, or if there are fewer than two folds.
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
            starts: Vec::new(),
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
        let part = |at| SplitPart {
            lottery: lottery.clone(),
            tickets: edge(at)..edge(at + 1),
            inside: true,
        };
        let parts = (0..N).map(|at| self.derive(part(at), &[])).collect::<Result<Vec<_>>>()?;
        Ok(parts.try_into().expect("there is a part for each fraction"))
    }

    fn folds(&self, lottery: Lottery, folds: u16) -> Result<Vec<[Self; 2]>> {
        ensure!(folds >= 2, InvalidArgument, "there must be two folds or more, not {folds}");
        let edge = |fold| {
            if fold == folds { PAST_EVERY_TICKET } else { f64::from(fold) / f64::from(folds) }
        };
        let part = |fold, inside| SplitPart {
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
    /// The first ticket of each part, if whole groups are dealt so as to fill every one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    starts: Vec<f64>,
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

    /// Gives each group, in the order of their draws, the first ticket of the part that holds the
    /// middle of its rows, but passes over no part.
    fn deal_groups(&self, draws: &mut [f64], of_row: &[u32]) -> Result {
        let (groups, parts) = (draws.len(), self.starts.len());
        ensure!(groups >= parts, InvalidArgument, "{groups} keys cannot fill {parts} parts");
        let mut sizes = vec![0.0; groups];
        of_row.iter().for_each(|&group| sizes[group as usize] += 1.0);
        let mut order: Vec<_> = (0..groups).collect();
        order.sort_by(|&a, &b| draws[a].total_cmp(&draws[b]));
        let (mut part, mut dealt) = (0, 0.0);
        for (rank, group) in order.into_iter().enumerate() {
            let middle = (dealt + sizes[group] / 2.0) / of_row.len() as f64;
            let is_due = |&next: &f64| middle >= next || groups - rank < parts - part;
            part += usize::from(rank > 0 && self.starts.get(part + 1).is_some_and(is_due));
            (draws[group], dealt) = (self.starts[part], dealt + sizes[group]);
        }
        Ok(())
    }

    fn tickets(&self, frame: &Frame) -> Result<Vec<f64>> {
        let keys = frame.compute(&self.keys)?;
        for (key, node) in keys.iter().zip(&self.keys) {
            key.require().map_err(|error| {
                frame.name_row(error.in_field(&node.describe(&frame.fields)), None)
            })?;
        }
        let Groups { of_row, first_rows } = Groups::new(&keys, frame.len())?;
        let draw = |group: usize| self.draw(&keys, first_rows[group] as usize);
        let mut of_group = parallel::map_rows(first_rows.len(), draw)?;
        if !self.starts.is_empty() && !of_row.is_empty() {
            self.deal_groups(&mut of_group, &of_row)?;
        }
        let mut tickets: Vec<_> = of_row.iter().map(|&group| of_group[group as usize]).collect();
        if self.stratified {
            // A class's rows are spread evenly, in the order of their labels' own draws.
            let labels = [frame.labels.column().dereferenced()?];
            let draw = |row| self.draw(&labels, row).map(|draw| (of_row[row], draw, row));
            let mut draws = parallel::map_rows(frame.len(), draw)?;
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
pub struct SplitPart {
    lottery: Lottery,
    tickets: Range<f64>,
    inside: bool,
}

impl Op for SplitPart {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (rows, tickets) = (inputs[0], self.lottery.tickets(inputs[0])?);
        let (inside, outside): (Vec<_>, Vec<_>) =
            (0..rows.len() as u32).partition(|&row| self.tickets.contains(&tickets[row as usize]));
        let has_others = self.tickets.start > 0.0 || self.tickets.end < PAST_EVERY_TICKET;
        if rows.len() > 0 && !self.tickets.is_empty() && has_others {
            let cause = match self.lottery.stratified {
                true => "there are too few rows for these fractions",
                false => "the keys are few; `split_grouped` and `folds_grouped` fill every part",
            };
            let is_filled = !inside.is_empty() && !outside.is_empty();
            ensure!(
                is_filled,
                InvalidArgument,
                "a part of the split would have no rows, as {cause}"
            );
        }
        let parts = [inside, outside].map(UInt32Array::from);
        refuse_overlap(rows, &parts, self.lottery.stratified)?;
        rows.take(&parts[usize::from(!self.inside)])
    }
}
