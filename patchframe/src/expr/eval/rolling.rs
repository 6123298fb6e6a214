//! Aggregates over windows that slide: neither end of a window lies before that of the last.
//!
//! No value is ever subtracted from a total, so a huge value or a NaN is gone once it has left.

use super::aggregate::narrowed;
use super::maths::{doubles, floats_like};
use super::statistics::{Moments, check_quantile, interpolate};
use super::{cast, comparator, holds};
use crate::array::DType;
use crate::error::Result;
use crate::expr::{Aggregate, Comparison};
use crate::schema::Column;
use crate::schema::keys::Groups;
use arrow_array::{Float64Array, Int64Array, UInt64Array};
use std::ops::Range;
use std::slice::from_ref;

type Windows<'a> = &'a [Range<u32>];

/// One value for each window. An error's position is its window's.
pub fn slide(which: Aggregate, values: Option<&Column>, windows: Windows<'_>) -> Result<Column> {
    let Some(values) = values else {
        return Column::of(windows.iter().map(|window| window.len() as u64));
    };
    let position = |at: usize| at as u32;
    match which {
        Aggregate::Count => Column::of(counts(values, windows)),
        Aggregate::Sum | Aggregate::Mean => total(which, values, windows),
        Aggregate::First => values.take(&fold(values, windows, position, |a, _| a).collect()),
        Aggregate::Last => values.take(&fold(values, windows, position, |_, b| b).collect()),
        Aggregate::Min | Aggregate::Max => {
            let order = comparator(values, which == Aggregate::Max)?;
            let nans = holds(Comparison::Ne, values, values)?;
            let better = |a: u32, b: u32| {
                let (first, second) = (a as usize, b as usize);
                let wins =
                    !nans.value(first) && (nans.value(second) || order(second, first).is_lt());
                if wins { b } else { a }
            };
            values.take(&fold(values, windows, position, better).collect())
        }
        Aggregate::Variance => {
            let numbers = doubles(values)?;
            let moments =
                fold(values, windows, |at| Moments::of(numbers.value(at)), Moments::merge);
            Ok(floats_like(values, moments.map(|moments| moments?.variance()).collect()))
        }
        Aggregate::NDistinct => n_distinct(values, windows),
        Aggregate::Quantile(q) => quantile(values, q, windows),
    }
}

/// Merges the values of each window in order, in linear time overall.
///
/// A window is split at `middle`. Each suffix of its front is kept, and its back is one total. When
/// the front runs out, the back becomes the front.
fn fold<A: Copy>(
    values: &Column,
    windows: Windows<'_>,
    single: impl Fn(usize) -> A,
    merge: impl Fn(A, A) -> A,
) -> impl Iterator<Item = Option<A>> {
    let validity = values.validity();
    let single = move |at: u32| {
        validity.as_ref().is_none_or(|it| it.is_valid(at as usize)).then(|| single(at as usize))
    };
    let merge = move |a: Option<A>, b: Option<A>| match (a, b) {
        (Some(a), Some(b)) => Some(merge(a, b)),
        _ => a.or(b),
    };
    let (mut suffixes, mut back, mut middle, mut end) = (vec![None], None, 0, 0);
    windows.iter().map(move |window| {
        if window.start > middle {
            (middle, back) = (end.max(window.start), None);
            suffixes.truncate(1);
            for at in (window.start..middle).rev() {
                suffixes.push(merge(single(at), suffixes[suffixes.len() - 1]));
            }
        }
        back = (end.max(middle)..window.end).map(&single).fold(back, &merge);
        end = window.end;
        merge(suffixes[(middle - window.start) as usize], back)
    })
}

fn counts(values: &Column, windows: Windows<'_>) -> impl Iterator<Item = u64> {
    fold(values, windows, |_| 1, |a, b| a + b).map(Option::unwrap_or_default)
}

fn total(which: Aggregate, values: &Column, windows: Windows<'_>) -> Result<Column> {
    let sizes: Vec<_> = counts(values, windows).collect();
    let as_floats = |sums: &mut dyn Iterator<Item = Option<f64>>| {
        let divisor = |size: u64| if which == Aggregate::Mean { size as f64 } else { 1.0 };
        let results = sums.zip(&sizes).map(|(sum, &size)| Some(sum? / divisor(size)));
        Ok(floats_like(values, results.collect()))
    };
    if values.kind.is_float() {
        let numbers = doubles(values)?;
        return as_floats(&mut fold(values, windows, |at| numbers.value(at), |a, b| a + b));
    }
    let unsigned = values.kind.data_type().is_unsigned_integer();
    let wide = cast(values, if unsigned { DType::U64 } else { DType::I64 })?;
    let sum = |value: &dyn Fn(usize) -> i128| -> Vec<_> {
        fold(values, windows, value, |a, b| a + b).map(Option::unwrap_or_default).collect()
    };
    let sums = match unsigned {
        true => wide.downcast::<UInt64Array>().map(|wide| sum(&|at| wide.value(at).into())),
        false => wide.downcast::<Int64Array>().map(|wide| sum(&|at| wide.value(at).into())),
    }?;
    match which {
        Aggregate::Mean => {
            as_floats(&mut sums.iter().zip(&sizes).map(|(&sum, &n)| (n > 0).then_some(sum as f64)))
        }
        _ if unsigned => narrowed::<u64>(&sums, &sizes),
        _ => narrowed::<i64>(&sums, &sizes),
    }
}

/// For each window, every value that enters it, with 1, and then every one that leaves, with −1.
fn changes(
    values: &Column,
    windows: Windows<'_>,
) -> impl Iterator<Item = impl Iterator<Item = (usize, i32)>> {
    let mut last = 0..0;
    windows.iter().map(move |window| {
        let last = std::mem::replace(&mut last, window.clone());
        let entering = (last.end..window.end).map(|at| (at as usize, 1));
        let leaving = (last.start..window.start).map(|at| (at as usize, -1));
        entering.chain(leaving).filter(|&(at, _)| !values.is_null(at))
    })
}

fn n_distinct(values: &Column, windows: Windows<'_>) -> Result<Column> {
    let Groups { of_row, first_rows, .. } = Groups::new(from_ref(values), values.len())?;
    let (mut copies, mut distinct) = (vec![0_u32; first_rows.len()], 0);
    Column::of(changes(values, windows).map(|changes| {
        for (at, change) in changes {
            let copies = &mut copies[of_row[at] as usize];
            distinct -= u64::from(*copies > 0);
            *copies = copies.wrapping_add_signed(change);
            distinct += u64::from(*copies > 0);
        }
        distinct
    }))
}

/// Counts a window's values by their rank among all values, so each step takes logarithmic time.
fn quantile(values: &Column, q: f64, windows: Windows<'_>) -> Result<Column> {
    check_quantile(q)?;
    let numbers = doubles(values)?;
    let mut sorted: Vec<_> = numbers.values().iter().copied().zip(0_u32..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks = vec![0; sorted.len()];
    sorted.iter().zip(0_u32..).for_each(|(&(_, at), rank)| ranks[at as usize] = rank);

    let (mut present, mut count, mut nans) = (Fenwick(vec![0; sorted.len() + 1]), 0_i64, 0_i64);
    let quantiles = changes(values, windows).map(|changes| {
        for (at, change) in changes {
            present.add(ranks[at] as usize, change);
            count += i64::from(change);
            nans += i64::from(change) * i64::from(numbers.value(at).is_nan());
        }
        match nans {
            0 => interpolate(q, count as usize, |place| sorted[present.nth(place as u32)].0),
            _ => Some(f64::NAN),
        }
    });
    Ok(floats_like(values, quantiles.collect::<Float64Array>()))
}

/// A set of ranks, as a binary indexed tree of counts.
struct Fenwick(Vec<u32>);

impl Fenwick {
    fn add(&mut self, rank: usize, change: i32) {
        let mut at = rank + 1;
        while let Some(count) = self.0.get_mut(at) {
            *count = count.wrapping_add_signed(change);
            at += 1 << at.trailing_zeros();
        }
    }

    /// The member with `below` smaller ones.
    fn nth(&self, mut below: u32) -> usize {
        let mut rank = 0;
        for bit in (0..=self.0.len().ilog2()).rev() {
            if let Some(count) = self.0.get(rank + (1 << bit)).filter(|&&count| count <= below) {
                (rank, below) = (rank + (1 << bit), below - count);
            }
        }
        rank
    }
}
