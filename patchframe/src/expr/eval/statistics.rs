//! Aggregates of how values are spread.

use super::maths::{doubles, floats_like};
use crate::error::{Result, ensure};
use crate::schema::Column;
use crate::schema::keys::Groups;

pub fn n_distinct(values: &Column, of_row: &[u32], count: usize) -> Result<Column> {
    let pairs = [Column::of(of_row.iter().copied())?, values.clone()];
    let mut distinct = vec![0_u64; count];
    for row in Groups::new(&pairs, values.len())?.first_rows {
        distinct[of_row[row as usize] as usize] += u64::from(!values.is_null(row as usize));
    }
    Column::of(distinct)
}

/// Summarises values about their mean, so that a large mean costs no precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    pub count: f64,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub squares: f64,
}

impl Moments {
    pub fn of(value: f64) -> Self {
        Self { count: 1.0, mean: value, squares: if value.is_finite() { 0.0 } else { f64::NAN } }
    }

    /// The update of Chan, Golub and LeVeque.
    pub fn merge(self, other: Self) -> Self {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let shift = gap * (other.count / count);
        let squares = self.squares + other.squares + gap * shift * self.count;
        Self { count, mean: self.mean + shift, squares }
    }

    pub fn variance(self) -> Option<f64> {
        (self.count > 1.0).then(|| self.squares / (self.count - 1.0))
    }
}

/// `present` gives each row that has a value, with its group.
pub fn variance(
    values: &Column,
    present: impl Iterator<Item = (usize, usize)>,
    count: usize,
) -> Result<Column> {
    let (numbers, mut groups) = (doubles(values)?, vec![None::<Moments>; count]);
    for (row, group) in present {
        let one = Moments::of(numbers.value(row));
        groups[group] = Some(groups[group].map_or(one, |so_far| so_far.merge(one)));
    }
    Ok(floats_like(values, groups.into_iter().map(|group| group?.variance()).collect()))
}

pub fn check_quantile(q: f64) -> Result {
    ensure!((0.0..=1.0).contains(&q), InvalidArgument, "a quantile is from 0 to 1, not {q}");
    Ok(())
}

/// The quantile `q` of `count` values, of which `nth` gives each by its place in order.
pub fn interpolate(q: f64, count: usize, mut nth: impl FnMut(usize) -> f64) -> Option<f64> {
    let place = q * count.checked_sub(1)? as f64;
    let (low, share) = (nth(place as usize), place.fract());
    if share == 0.0 {
        return Some(low);
    }
    let high = nth(place as usize + 1);
    Some(match (high - low).is_finite() {
        true => low + (high - low) * share,
        false => low * (1.0 - share) + high * share,
    })
}

pub fn quantile(
    values: &Column,
    q: f64,
    present: impl Iterator<Item = (usize, usize)>,
    sizes: &[u64],
) -> Result<Column> {
    check_quantile(q)?;
    let numbers = doubles(values)?;
    let mut groups: Vec<_> = sizes.iter().map(|&size| Vec::with_capacity(size as usize)).collect();
    present.for_each(|(row, group)| groups[group].push(numbers.value(row)));
    let quantile = |mut group: Vec<f64>| match group.iter().any(|value| value.is_nan()) {
        true => Some(f64::NAN),
        false => {
            interpolate(q, group.len(), |at| *group.select_nth_unstable_by(at, f64::total_cmp).1)
        }
    };
    Ok(floats_like(values, groups.into_iter().map(quantile).collect()))
}
