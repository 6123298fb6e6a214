//! Finds each left row's nearest right row by bisection.

use super::bounds::Line;
use super::pairs::{Matches, Search};
use super::scopes::{Scopes, cast};
use crate::array::DType;
use crate::error::{Result, bail, ensure, error};
use crate::schema::{Column, Kind};
use crate::util::parallel;
use arrow_array::{DurationNanosecondArray, Float64Array, UInt64Array};
use arrow_buffer::ScalarBuffer;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

const NANOS_IN_A_DAY: u64 = 86_400_000_000_000;

/// Where a match may lie, seen from the left key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Direction {
    Either,
    Backward,
    Forward,
}

pub struct NearestSearch {
    ruler: Ruler,
    places: [ScalarBuffer<i64>; 2],
    scopes: Scopes,
    /// For each shared scope, its places in order, each with the first row that lies there.
    sorted: Vec<Vec<(i64, u32)>>,
    direction: Direction,
    widest_gap: u64,
}

impl NearestSearch {
    /// No row in `scopes` has a null or NaN key.
    pub fn new(
        [left, right]: &[Column; 2],
        scopes: Scopes,
        direction: Direction,
        tolerance: Option<&Column>,
    ) -> Result<Self> {
        let ruler = Ruler::new(&left.kind, &right.kind)?;
        let widest_gap = tolerance.map_or(Ok(u64::MAX), |tolerance| ruler.gap_of(tolerance))?;
        let places = [ruler.line.places(left)?, ruler.line.places(right)?];
        let sort = |rows: &[u32]| {
            let mut sorted: Vec<_> =
                rows.iter().map(|&row| (places[1][row as usize], row)).collect();
            parallel::sort_unstable(&mut sorted);
            sorted.dedup_by_key(|entry| entry.0);
            sorted
        };
        let sorted = parallel::map(scopes.shared(), sort);
        Ok(Self { ruler, places, scopes, sorted, direction, widest_gap })
    }

    /// The gap to the nearest row, and that row.
    fn find(&self, left: usize) -> Option<(u64, u32)> {
        let sorted = match self.scopes.shared_by(left) {
            Some(scope) => &self.sorted[scope][..],
            None => {
                let row = *self.scopes.rows_for(left).first()?;
                &[(self.places[1][row as usize], row)]
            }
        };
        let own = self.places[0][left];
        let (lower, higher) = sorted.split_at(sorted.partition_point(|entry| entry.0 < own));
        let before = lower.last().filter(|_| self.direction != Direction::Forward);
        let after =
            higher.first().filter(|at| self.direction != Direction::Backward || at.0 == own);
        let near = before.into_iter().chain(after);
        let near = near.map(|&(place, row)| (self.ruler.line.gap(own, place), row));
        near.min_by_key(|near| near.0).filter(|near| near.0 <= self.widest_gap)
    }
}

impl Search for NearestSearch {
    fn next(&self, rows: &mut Range<usize>) -> Result<Matches> {
        let mut gaps = Vec::new();
        let matches = Matches::gather(rows, |left, found| {
            if let Some((gap, row)) = self.find(left) {
                gaps.push(self.ruler.scaled(gap).map_err(|error| error.at_position(left))?);
                found.push(row);
            }
            Ok(())
        })?;
        Ok(Matches { measures: vec![self.ruler.distances(gaps)], ..matches })
    }
}

/// Turns gaps along a [`Line`] into distances, and back.
struct Ruler {
    line: Line,
    /// The length of one step, if the keys are times.
    nanos: Option<u64>,
}

impl Ruler {
    fn new(left: &Kind, right: &Kind) -> Result<Self> {
        let Some(line) = Line::of(left, right) else {
            bail!(SchemaMismatch, "there is no distance between `{left}` and `{right}` keys");
        };
        let nanos = match left {
            Kind::Number(_) => None,
            Kind::Date => Some(NANOS_IN_A_DAY),
            _ => Some(1),
        };
        Ok(Self { line, nanos })
    }

    fn gap_of(&self, tolerance: &Column) -> Result<u64> {
        let gap = match (self.nanos, &tolerance.kind) {
            (Some(step), Kind::Duration) => {
                Some(tolerance.get::<Duration>(0)?.as_nanos() as u64 / step)
            }
            (None, Kind::Number(_)) if self.line == Line::Float => {
                let tolerance = cast(tolerance, DType::F64)?.get::<f64>(0)?;
                (tolerance >= 0.0).then(|| tolerance.abs().to_bits())
            }
            (None, kind) if kind.is_integer() => cast(tolerance, DType::U64)?.get(0)?,
            (_, kind) => {
                let wanted = self.distances(Vec::new()).kind;
                bail!(SchemaMismatch, "the tolerance is `{kind}`, but distances are `{wanted}`");
            }
        };
        let given = tolerance.text(0);
        gap.ok_or_else(|| error!(InvalidArgument, "a tolerance is zero or more, not {given}"))
    }

    fn scaled(&self, gap: u64) -> Result<u64> {
        let Some(step) = self.nanos else { return Ok(gap) };
        let nanos = gap.saturating_mul(step);
        let fits = i64::try_from(nanos).is_ok();
        ensure!(fits, Overflow, "the nearest row is over 292 years away; give a tolerance");
        Ok(nanos)
    }

    fn distances(&self, gaps: Vec<u64>) -> Column {
        let gaps = gaps.into_iter();
        if self.nanos.is_some() {
            let nanos = DurationNanosecondArray::from_iter_values(gaps.map(|gap| gap as i64));
            Column::plain(Kind::Duration, Arc::new(nanos))
        } else if self.line == Line::Float {
            let floats = Float64Array::from_iter_values(gaps.map(f64::from_bits));
            Column::plain(Kind::Number(DType::F64), Arc::new(floats))
        } else {
            Column::plain(Kind::Number(DType::U64), Arc::new(UInt64Array::from_iter_values(gaps)))
        }
    }
}
