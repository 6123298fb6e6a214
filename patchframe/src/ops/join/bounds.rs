//! Inequalities between the two sides, all brought to one form: `right value <= left value`.

use super::scopes::{Eligible, cast};
use crate::array::DType;
use crate::column::{Slices, Spans};
use crate::error::Result;
use crate::schema::{Column, Kind};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, UInt64Type};
use arrow_buffer::ScalarBuffer;

/// One inequality.
pub struct Bound {
    left: ScalarBuffer<i64>,
    right: ScalarBuffer<i64>,
    /// All ones to reverse the order of both sides, or zero.
    flip: i64,
    /// One if equal values do not match, or zero.
    strict: i64,
}

impl Bound {
    /// The right value lies below the left one, or above it.
    pub fn new([left, right]: [ScalarBuffer<i64>; 2], above: bool, strict: bool) -> Self {
        Self { left, right, flip: -i64::from(above), strict: strict.into() }
    }

    /// Leaves out the left rows that no value can lie beyond.
    pub fn restrict(&self, left: &mut Eligible) {
        let extreme = i64::MIN ^ self.flip;
        if self.strict == 1 && self.left.contains(&extreme) {
            left.keep_if(|row| self.left[row] != extreme);
        }
    }

    /// The greatest [`value`](Self::value) that matches this left row.
    #[inline]
    pub fn limit(&self, left: usize) -> i64 {
        (self.left[left] ^ self.flip) - self.strict
    }

    #[inline]
    pub fn value(&self, right: u32) -> i64 {
        self.right[right as usize] ^ self.flip
    }

    /// Two bounds for each axis. Slices that are null or hold nothing stop being eligible.
    pub fn overlap(slices: [&Slices; 2], eligible: &mut [Eligible; 2]) -> Result<Vec<Self>> {
        let (mut starts, mut stops) = (Vec::new(), Vec::new());
        for axis in slices[0].axes.iter() {
            let (left, right) = (slices[0].along(axis)?, slices[1].along(axis)?);
            starts.push(Self::new(
                [reach(left, &mut eligible[0]), right.start.clone()],
                false,
                true,
            ));
            stops.push(Self::new([left.start.clone(), reach(right, &mut eligible[1])], true, true));
        }
        for (slices, eligible) in slices.into_iter().zip(eligible) {
            eligible.keep(slices.validity.clone());
        }
        starts.append(&mut stops);
        Ok(starts)
    }
}

/// The end of what each span overlaps. Leaves out those that hold nothing.
fn reach(spans: &Spans, eligible: &mut Eligible) -> ScalarBuffer<i64> {
    if spans.padding.is_none() && spans.all(|start, stop| start < stop) {
        return spans.stop.clone();
    }
    let ends: ScalarBuffer<_> = (0..spans.stop.len()).map(|row| spans.get(row).reach()).collect();
    eligible.keep_if(|row| spans.start[row] < ends[row]);
    ends
}

/// How the values of two columns are laid on one line of integers, in order.
#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Signed,
    Unsigned,
    Float,
}

impl Line {
    pub fn of(a: &Kind, b: &Kind) -> Option<Self> {
        let alone = |kind: &Kind| match kind {
            Kind::Number(DType::U64) => Some(Self::Unsigned),
            _ if kind.is_float() => Some(Self::Float),
            Kind::Number(_) | Kind::Date | Kind::Timestamp | Kind::Duration => Some(Self::Signed),
            _ => None,
        };
        let alike = a == b || (a.is_integer() && b.is_integer());
        alone(a).filter(|&line| alike && Some(line) == alone(b))
    }

    /// The places of nulls and NaNs mean nothing.
    pub fn places(self, column: &Column) -> Result<ScalarBuffer<i64>> {
        Ok(match self {
            Self::Signed => crate::column::arrow::signed(column.array()?)?.values().clone(),
            Self::Unsigned => {
                let integers = column.array()?.as_primitive::<UInt64Type>().values();
                integers.iter().map(|&value| value as i64 ^ i64::MIN).collect()
            }
            Self::Float => {
                let floats = cast(column, DType::F64)?;
                let floats = floats.array()?.as_primitive::<Float64Type>().values();
                floats.iter().map(|&value| mirror((value + 0.0).to_bits() as i64)).collect()
            }
        })
    }

    /// How far apart two places are, as a number that grows with the distance: a count of steps,
    /// or the bits of a float.
    pub fn gap(self, a: i64, b: i64) -> u64 {
        let float = |place: i64| f64::from_bits(mirror(place) as u64);
        match self {
            Self::Float if a != b => (float(a) - float(b)).abs().to_bits(),
            _ => a.abs_diff(b),
        }
    }
}

/// Turns a float's bits into an integer of the same order, and back.
fn mirror(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
