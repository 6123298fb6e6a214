//! Searches that measure the candidates of a predicate: by overlap, or by a score.

use super::bounds::Line;
use super::candidates::Candidates;
use super::pairs::{Matches, Search};
use super::scopes::Eligible;
use super::sides::{LEFT, OfPairs, RIGHT, Sides};
use super::terms::Terms;
use crate::error::{Result, bail, ensure};
use crate::expr::Node;
use crate::schema::Column;
use arrow_buffer::ScalarBuffer;
use std::ops::Range;

pub struct OverlapSearch<'a> {
    candidates: Candidates<'a>,
    slices: [Column; 2],
}

impl<'a> OverlapSearch<'a> {
    pub fn new(mut terms: Terms<'a>, slices: [Column; 2]) -> Result<Self> {
        terms.add_overlap(&slices)?;
        let scopes = terms.scopes()?;
        Ok(Self { candidates: terms.candidates(scopes)?, slices })
    }
}

impl Search for OverlapSearch<'_> {
    fn next(&self, rows: &mut Range<usize>) -> Result<Matches> {
        let matches = self.candidates.next(rows)?;
        let (left, mut products) = (matches.left(), vec![1.0; matches.right.len()]);
        let own = self.slices[LEFT].as_slices()?;
        for (axis, own) in own.axes.iter().zip(&own.spans) {
            let other = self.slices[RIGHT].as_slices()?.along(axis)?;
            for ((product, &left), &right) in products.iter_mut().zip(&left).zip(&matches.right) {
                let (a, b) = (own.get(left as usize), other.get(right as usize));
                let shared = a.real_stop().min(b.real_stop()).abs_diff(a.start.max(b.start));
                *product *= shared as f64 / axis.unit.ticks.per_unit() as f64;
            }
        }
        Ok(Matches { measures: vec![Column::of(products)?], ..matches })
    }

    fn count_next(&self, rows: &mut Range<usize>) -> Result<usize> {
        self.candidates.count_next(rows)
    }

    fn matched(&self, rows: Range<usize>) -> Result<Vec<bool>> {
        self.candidates.matched(rows)
    }
}

pub struct RankSearch<'a> {
    candidates: Candidates<'a>,
    score: OfPairs<'a>,
    k: usize,
    lowest: bool,
}

impl<'a> RankSearch<'a> {
    pub fn new(
        terms: Terms<'a>,
        sides: Sides<'a>,
        node: &Node,
        k: usize,
        lowest: bool,
    ) -> Result<Self> {
        ensure!(k > 0, InvalidArgument, "`top_k` keeps at least one row, but k is 0");
        let (score, mut scopes) = (OfPairs::new(sides, node)?, terms.scopes()?);
        // Every left row of a scope then has the same best rows, so they are picked once.
        if terms.only_scope() && sides.of(node) == Some(RIGHT) {
            let rows: Vec<_> = (0..sides.lens()[RIGHT] as u32).collect();
            let ranking = Ranking::new(&score.evaluate(&rows, &rows)?, k, lowest)?;
            scopes.thin(|rows| ranking.keep_best(rows));
        }
        Ok(Self { candidates: terms.candidates(scopes)?, score, k, lowest })
    }
}

impl Search for RankSearch<'_> {
    fn next(&self, rows: &mut Range<usize>) -> Result<Matches> {
        let mut matches = self.candidates.next(rows)?;
        let scores = self.score.evaluate(&matches.left(), &matches.right)?;
        let (ranking, mut best) = (Ranking::new(&scores, self.k, self.lowest)?, Vec::new());
        let chosen = matches.select(|run, chosen| {
            best.extend(run.map(|at| at as u32));
            ranking.keep_best(&mut best);
            chosen.append(&mut best);
        });
        let ranks = Column::of(matches.counts.iter().flat_map(|&count| 1..=count))?;
        Ok(Matches { measures: vec![scores.take(&chosen.into())?, ranks], ..matches })
    }
}

struct Ranking {
    places: ScalarBuffer<i64>,
    ranks: Eligible,
    k: usize,
    lowest: bool,
}

impl Ranking {
    fn new(scores: &Column, k: usize, lowest: bool) -> Result<Self> {
        let Some(line) = Line::of(&scores.kind, &scores.kind) else {
            bail!(SchemaMismatch, "a score is a number or a time, not `{}`", scores.kind);
        };
        let mut ranks = Eligible::all(scores.len());
        ranks.keep_comparable(scores)?;
        Ok(Self { places: line.places(scores)?, ranks, k, lowest })
    }

    /// Leaves the positions of the best scores, best first.
    fn keep_best(&self, positions: &mut Vec<u32>) {
        let flip = -i64::from(!self.lowest);
        let order = |&at: &u32| (self.places[at as usize] ^ flip, at);
        positions.retain(|&at| self.ranks.has(at as usize));
        if positions.len() > self.k {
            positions.select_nth_unstable_by_key(self.k, order);
            positions.truncate(self.k);
        }
        positions.sort_unstable_by_key(order);
    }
}
