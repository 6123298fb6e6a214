//! Functions that give each row a value from the other rows of its group.

use super::rolling::slide;
use super::{Evaluator, comparator_of_all, malformed};
use crate::error::{Error, Result, ensure};
use crate::expr::{Func, Node};
use crate::schema::keys::Groups;
use crate::schema::{Column, Kind};
use crate::util::parallel;
use arrow_array::{Date32Array, TimestampNanosecondArray, UInt32Array};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::ops::Range;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum WindowFunc {
    Lag(u32),
    Lead(u32),
    /// Has an operand for each of these, which says whether it descends.
    Rank(Vec<bool>),
    DenseRank(Vec<bool>),
    /// An expression of aggregates, over a row and all before it.
    Cumulative,
    /// The same, over a row with so many before it, and so many after.
    Rolling(u32, u32),
    /// The same, over the rows of this much time up to a row's, which a second operand gives.
    RollingBy(Duration),
}

type Compute<'a> = &'a dyn Fn(&Node) -> Result<Column>;

impl WindowFunc {
    /// `compute` evaluates an operand on all `len` rows. An error's position is a row.
    pub fn evaluate(&self, inputs: &[Node], len: usize, compute: Compute<'_>) -> Result<Column> {
        let own = match self {
            Self::Rank(descending) | Self::DenseRank(descending) => descending.len(),
            Self::RollingBy(_) => 2,
            _ => 1,
        };
        let (operands, keys) = inputs.split_at_checked(own).ok_or_else(|| malformed(self))?;
        let all = |nodes: &[Node]| nodes.iter().map(compute).collect::<Result<Vec<_>>>();
        let mut rows = Lineup::new(&all(keys)?, len)?;
        let windows = match self {
            Self::Lag(by) => return compute(&operands[0])?.take(&rows.shifted(-i64::from(*by))),
            Self::Lead(by) => return compute(&operands[0])?.take(&rows.shifted(i64::from(*by))),
            Self::Rank(descending) => return rows.ranks(&all(operands)?, descending, false),
            Self::DenseRank(descending) => return rows.ranks(&all(operands)?, descending, true),
            Self::Cumulative => rows.around(u32::MAX, 0),
            Self::Rolling(before, after) => rows.around(*before, *after),
            Self::RollingBy(span) => rows.during(&compute(&operands[1])?, *span)?,
        };
        rows.aggregate(&operands[0], &windows, compute)
    }
}

/// The rows, group by group. A row's place is where it stands in this order.
struct Lineup {
    rows: Vec<u32>,
    /// The places of each group.
    groups: Vec<Range<u32>>,
}

impl Lineup {
    fn new(keys: &[Column], len: usize) -> Result<Self> {
        let mut rows: Vec<_> = (0..len as u32).collect();
        if keys.is_empty() {
            return Ok(Self { rows, groups: std::iter::once(0..len as u32).collect() });
        }
        let Groups { of_row, first_rows, .. } = Groups::new(keys, len)?;
        let mut sizes = vec![0; first_rows.len()];
        of_row.iter().for_each(|&group| sizes[group as usize] += 1);
        let starts = sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
        let mut groups: Vec<_> = starts.map(|start| start..start).collect();
        for (row, &group) in of_row.iter().enumerate() {
            let group = &mut groups[group as usize];
            rows[group.end as usize] = row as u32;
            group.end += 1;
        }
        Ok(Self { rows, groups })
    }

    /// Each place, with the places of its group.
    fn places(&self) -> impl Iterator<Item = (u32, &Range<u32>)> {
        self.groups.iter().flat_map(|group| group.clone().map(move |place| (place, group)))
    }

    fn row(&self, place: u32) -> usize {
        self.rows[place as usize] as usize
    }

    /// Sorts each group, and leaves ties in row order.
    fn sort(&mut self, order: impl Fn(usize, usize) -> Ordering + Sync) {
        for group in &self.groups {
            let rows = &mut self.rows[group.start as usize..group.end as usize];
            parallel::sort_by(rows, |&a, &b| order(a as usize, b as usize));
        }
    }

    /// For each row, the one that is `by` places on in its group.
    fn shifted(&self, by: i64) -> UInt32Array {
        let mut sources = vec![None; self.rows.len()];
        for (place, group) in self.places() {
            let source = u32::try_from(i64::from(place) + by).ok().filter(|it| group.contains(it));
            sources[self.row(place)] = source.map(|source| self.rows[source as usize]);
        }
        sources.into()
    }

    fn ranks(&mut self, keys: &[Column], descending: &[bool], is_dense: bool) -> Result<Column> {
        let order = comparator_of_all(keys.iter().zip(descending.iter().copied()))?;
        self.sort(&order);
        let (mut ranks, mut rank) = (vec![0; self.rows.len()], 0);
        for (place, group) in self.places() {
            if place == group.start {
                rank = 1;
            } else if order(self.row(place - 1), self.row(place)).is_ne() {
                rank = 1 + if is_dense { rank } else { u64::from(place - group.start) };
            }
            ranks[self.row(place)] = rank;
        }
        Column::of(ranks)
    }

    fn around(&self, before: u32, after: u32) -> Vec<Range<u32>> {
        let window = |(place, group): (u32, &Range<u32>)| {
            place.saturating_sub(before).max(group.start)
                ..(place + 1).saturating_add(after).min(group.end)
        };
        self.places().map(window).collect()
    }

    /// Sorts each group by time, and gives each place those in `(time − span, time]`.
    fn during(&mut self, times: &Column, span: Duration) -> Result<Vec<Range<u32>>> {
        ensure!(!span.is_zero(), InvalidArgument, "a rolling window cannot last no time");
        times.require()?;
        let (ticks, tick): (Vec<i64>, _) = match times.kind {
            Kind::Date => {
                let days = times.downcast::<Date32Array>()?.values();
                (days.iter().map(|&day| day.into()).collect(), Duration::from_hours(24).as_nanos())
            }
            _ => (times.downcast::<TimestampNanosecondArray>()?.values().to_vec(), 1),
        };
        self.sort(|a, b| ticks[a].cmp(&ticks[b]));
        let (time, span) = (|place| ticks[self.row(place)], span.as_nanos().div_ceil(tick));
        let (mut start, mut end) = (0, 0);
        let window = |(place, group): (u32, &Range<u32>)| {
            start = start.max(group.start);
            while u128::from(time(place).abs_diff(time(start))) >= span {
                start += 1;
            }
            while end < group.end && time(end) <= time(place) {
                end += 1;
            }
            start..end
        };
        Ok(self.places().map(window).collect())
    }

    /// Evaluates a tree of aggregates over the window of each place.
    fn aggregate(
        self,
        tree: &Node,
        windows: &[Range<u32>],
        compute: Compute<'_>,
    ) -> Result<Column> {
        let mut places = vec![0; self.rows.len()];
        self.rows.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        let is_in_order = self.rows.is_sorted();
        let (rows, places) = (UInt32Array::from(self.rows), UInt32Array::from(places));
        let arranged =
            |column: Column, order| if is_in_order { Ok(column) } else { column.take(order) };
        let at_row = |error: Error| match error.position().and_then(|at| rows.values().get(at)) {
            Some(&row) => error.at_position(row as usize),
            None => error,
        };
        let reduced = tree.rewrite(&mut |node| {
            let Func::Aggregate(which) = node.func() else { return Ok(None) };
            let values = node.inputs().first().map(|input| arranged(compute(input)?, &rows));
            let slid = slide(*which, values.transpose()?.as_ref(), windows).map_err(at_row)?;
            Ok(Some(Node::leaf(Func::Values(arranged(slid, &places)?))))
        })?;
        Evaluator::new(&[], None, rows.len()).evaluate(&reduced)
    }
}
