//! Draws rows in given proportions.

use crate::error::{Result, ensure};
use crate::loader::Rng;
use hashbrown::HashMap;
use std::hash::Hash;

/// Sets of rows, each with its share of the draws.
pub struct Strata {
    /// The rows, set by set.
    pub members: Vec<u32>,
    /// Where each set ends in `members`.
    pub ends: Vec<u32>,
    pub weights: Vec<f64>,
}

impl Strata {
    /// Consecutive runs of rows, each given by its length and weight.
    pub fn runs(runs: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut end = 0;
        let add = |(len, weight): (usize, f64)| {
            end += len as u32;
            (end, weight)
        };
        let (ends, weights) = runs.into_iter().map(add).unzip();
        Self { members: (0..end).collect(), ends, weights }
    }

    /// A weight for each row.
    pub fn weights(weights: impl IntoIterator<Item = f64>) -> Self {
        Self::runs(weights.into_iter().map(|weight| (1, weight)))
    }

    /// Equal shares for the classes, given row by row.
    pub fn classes(classes: impl IntoIterator<Item: Hash + Eq>) -> Self {
        let (mut numbers, mut sets) = (HashMap::new(), Vec::<Vec<u32>>::new());
        for (row, class) in classes.into_iter().enumerate() {
            let number = *numbers.entry(class).or_insert_with(|| {
                sets.push(Vec::new());
                sets.len() - 1
            });
            sets[number].push(row as u32);
        }
        Self { members: sets.concat(), ..Self::runs(sets.iter().map(|set| (set.len(), 1.0))) }
    }

    /// Equal shares for the classes, given as each row with each of its own, in the order of the
    /// rows. Those of the `count` rows that have none are a class too.
    pub fn shared_classes(pairs: impl Iterator<Item = (u32, u32)>, count: usize) -> Self {
        let (mut sets, mut has_class) = (Vec::<Vec<u32>>::new(), vec![false; count]);
        for (row, class) in pairs {
            sets.resize_with(sets.len().max(class as usize + 1), Vec::new);
            let set = &mut sets[class as usize];
            if set.last() != Some(&row) {
                set.push(row);
            }
            has_class[row as usize] = true;
        }
        sets.push((0..count as u32).filter(|&row| !has_class[row as usize]).collect());
        sets.retain(|set| !set.is_empty());
        Self { members: sets.concat(), ..Self::runs(sets.iter().map(|set| (set.len(), 1.0))) }
    }

    /// `what` names a set in errors.
    pub fn check(&self, what: impl Fn(usize) -> String) -> Result {
        for (set, &weight) in self.weights.iter().enumerate() {
            let usable = weight.is_finite() && weight >= 0.0;
            ensure!(
                usable,
                InvalidArgument,
                "{} has the weight {weight}; it must be 0 or more",
                what(set)
            );
            let drawable = weight == 0.0 || !self.set(set).is_empty();
            ensure!(drawable, InvalidArgument, "{} has a weight but no rows", what(set));
        }
        let sum: f64 = self.weights.iter().sum();
        let usable = self.members.is_empty() || (sum > 0.0 && sum.is_finite());
        ensure!(usable, InvalidArgument, "the weights sum to {sum}, so no row can be drawn");
        Ok(())
    }

    /// `count` rows, set by set. Each set, and each row in it, gets its expected number of draws
    /// rounded up or down at random, so proportions hold in every epoch and few rows are missed.
    pub fn draw(&self, count: usize, rng: &mut Rng) -> Vec<u32> {
        // In a fixed order, the rounding could fall in step with a pattern in the weights.
        let mut sets = rng.permutation(self.weights.len());
        sets.retain(|&set| self.weights[set as usize] > 0.0);
        let total: f64 = sets.iter().map(|&set| self.weights[set as usize]).sum();
        let (offset, mut reached) = (rng.uniform(0.0..1.0), 0.0);
        let mut rows = Vec::with_capacity(count);
        for set in sets {
            reached += self.weights[set as usize];
            let due = ((reached / total * count as f64 + offset) as usize).min(count) - rows.len();
            let members = self.set(set as usize);
            (0..due / members.len()).for_each(|_| rows.extend(members));
            if !due.is_multiple_of(members.len()) {
                let mut some = members.to_vec();
                rng.shuffle(&mut some);
                rows.extend(&some[..due % members.len()]);
            }
        }
        rows
    }

    fn set(&self, number: usize) -> &[u32] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.members[start as usize..self.ends[number] as usize]
    }
}
