//! The search behind a predicate: scopes, then bounds, then whatever else it asks.

use super::bounds::Bound;
use super::leaf::LEAF;
use super::pairs::{Matches, PIECE, Search};
use super::scopes::Scopes;
use super::sides::OfPairs;
use super::tree::Tree;
use crate::error::Result;
use crate::expr::eval::truth;
use crate::util::parallel;
use arrow_buffer::BooleanBuffer;
use std::ops::Range;
use std::sync::OnceLock;

/// The most rows of a scope that are tested one by one.
const SCANNED: usize = 16;

pub struct Candidates<'a> {
    scopes: Scopes,
    bounds: Vec<Bound>,
    /// For each shared scope, if there are bounds. A tree of one leaf is built when it is first
    /// searched, and is then in the processor's cache.
    trees: Vec<OnceLock<Box<Tree>>>,
    test: Option<OfPairs<'a>>,
}

impl<'a> Candidates<'a> {
    pub fn new(scopes: Scopes, bounds: Vec<Bound>, test: Option<OfPairs<'a>>) -> Self {
        let shared = if bounds.is_empty() { Vec::new() } else { scopes.shared() };
        let trees = Vec::from_iter(shared.iter().map(|_| OnceLock::new()));
        // A larger one is built on all cores, which no thread may wait for inside a `OnceLock`.
        let large = trees.iter().zip(shared).filter(|(_, rows)| rows.len() > LEAF);
        parallel::map(large, |(tree, rows)| _ = tree.set(Box::new(Tree::new(&bounds, rows))));
        Self { scopes, bounds, trees, test }
    }

    fn tree(&self, left: usize) -> Option<&Tree> {
        let (tree, rows) =
            (self.trees.get(self.scopes.shared_by(left)?)?, self.scopes.rows_for(left));
        (rows.len() > SCANNED)
            .then(|| &**tree.get_or_init(|| Box::new(Tree::new(&self.bounds, rows))))
    }

    #[inline]
    fn limits<'l>(&self, left: usize, limits: &'l mut [i64]) -> &'l [i64] {
        limits.iter_mut().zip(&self.bounds).for_each(|(limit, bound)| *limit = bound.limit(left));
        limits
    }

    /// Appends a left row's candidates in order: all of them, or at least `enough`.
    #[inline]
    fn find(&self, left: usize, enough: usize, limits: &mut [i64], found: &mut Vec<u32>) {
        let rows = self.scopes.rows_for(left);
        if self.bounds.is_empty() {
            found.extend(rows.iter().take(enough));
        } else if let Some(tree) = self.tree(left) {
            tree.find(self.limits(left, limits), enough, found);
        } else {
            let within = |&&row: &&u32| self.bounds.iter().all(|b| b.value(row) <= b.limit(left));
            found.extend(rows.iter().filter(within));
        }
    }

    fn passes(&self, left: &[u32], right: &[u32]) -> Result<BooleanBuffer> {
        match &self.test {
            Some(test) => truth(&test.evaluate(left, right)?),
            None => Ok(BooleanBuffer::new_set(right.len())),
        }
    }
}

impl Search for Candidates<'_> {
    fn next(&self, rows: &mut Range<usize>) -> Result<Matches> {
        let mut limits = vec![0; self.bounds.len()];
        let mut matches = Matches::gather(rows, |left, found| {
            self.find(left, usize::MAX, &mut limits, found);
            Ok(())
        })?;
        if self.test.is_some() {
            let passes = self.passes(&matches.left(), &matches.right)?;
            matches.select(|run, kept| {
                kept.extend(run.filter(|&at| passes.value(at)).map(|at| at as u32))
            });
        }
        Ok(matches)
    }

    fn count_next(&self, rows: &mut Range<usize>) -> Result<usize> {
        if self.test.is_some() {
            return Ok(self.next(rows)?.right.len());
        }
        let (mut scratch, mut limits) = (Vec::new(), vec![0; self.bounds.len()]);
        let count = |left: usize| match self.tree(left) {
            Some(tree) => tree.count(self.limits(left, &mut limits), &mut scratch),
            None if self.bounds.is_empty() => self.scopes.rows_for(left).len(),
            None => {
                scratch.clear();
                self.find(left, usize::MAX, &mut limits, &mut scratch);
                scratch.len()
            }
        };
        Ok(rows.map(count).sum())
    }

    /// Tries ever more candidates, so that a row with many matches costs little.
    fn matched(&self, rows: Range<usize>) -> Result<Vec<bool>> {
        let (first, mut matched) = (rows.start, vec![false; rows.len()]);
        let (mut open, mut enough): (Vec<_>, usize) = (rows.collect(), 1);
        let mut limits = vec![0; self.bounds.len()];
        while !open.is_empty() {
            let (mut left, mut right, mut cut_short) = (Vec::new(), Vec::new(), Vec::new());
            for (at, &row) in open.iter().enumerate() {
                self.find(row, enough, &mut limits, &mut right);
                cut_short.extend((right.len() - left.len() >= enough).then_some(row));
                left.resize(right.len(), row as u32);
                if right.len() >= PIECE || at + 1 == open.len() {
                    for (&row, passes) in left.iter().zip(&self.passes(&left, &right)?) {
                        matched[row as usize - first] |= passes;
                    }
                    left.clear();
                    right.clear();
                }
            }
            cut_short.retain(|row| !matched[row - first]);
            (open, enough) = (cut_short, enough.saturating_mul(16));
        }
        Ok(matched)
    }
}
