//! A column of slices, held as integer columns.

use super::gather::{gather, take_validity};
use super::{Column, Data};
use crate::array::vector::vectorized;
use crate::dims::{AnySlice, Axis, Span};
use crate::error::{Result, error};
use crate::schema::Kind;
use arrow_array::UInt32Array;
use arrow_buffer::{NullBuffer, ScalarBuffer};
use std::sync::Arc;

/// The spans of every row along one axis. Those of null rows mean nothing.
#[derive(Clone)]
pub struct Spans {
    pub start: ScalarBuffer<i64>,
    pub stop: ScalarBuffer<i64>,
    /// Absent if every step is 1.
    pub step: Option<ScalarBuffer<i64>>,
    /// Absent if no span is padded.
    pub padding: Option<ScalarBuffer<i64>>,
}

impl Spans {
    #[inline]
    pub fn get(&self, row: usize) -> Span {
        Span {
            start: self.start[row],
            stop: self.stop[row],
            step: self.step.as_ref().map_or(1, |step| step[row]),
            padding: self.padding.as_ref().map_or(0, |padding| padding[row]),
        }
    }

    /// Whether every row's start and stop pass. It never stops early, so it runs on vectors.
    #[inline]
    pub fn all(&self, holds: impl Fn(i64, i64) -> bool) -> bool {
        let mut all = true;
        vectorized(
            #[inline(always)]
            || {
                let bounds = self.start.iter().zip(self.stop.iter());
                all = bounds.fold(true, |all, (&start, &stop)| all & holds(start, stop));
            },
        );
        all
    }

    fn take(&self, rows: &[u32]) -> Self {
        let gather = |values: &[i64], absent| gather(values, rows, absent);
        Self {
            start: gather(&self.start, 0),
            stop: gather(&self.stop, 0),
            step: self.step.as_ref().map(|step| gather(step, 1)),
            padding: self.padding.as_ref().map(|padding| gather(padding, 0)),
        }
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let spans = spans.into_iter();
        let expected = spans.size_hint().0;
        let (mut start, mut stop) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        let (mut step, mut padding) = (Vec::new(), Vec::new());
        for span in spans {
            for (values, value, usual) in
                [(&mut step, span.step, 1), (&mut padding, span.padding, 0)]
            {
                if value != usual {
                    values.resize(start.len(), usual);
                    values.push(value);
                }
            }
            start.push(span.start);
            stop.push(span.stop);
        }
        let len = start.len();
        let finish = |mut values: Vec<i64>, usual| {
            (!values.is_empty()).then(|| {
                values.resize(len, usual);
                values.into()
            })
        };
        Self {
            start: start.into(),
            stop: stop.into(),
            step: finish(step, 1),
            padding: finish(padding, 0),
        }
    }
}

#[derive(Clone)]
pub struct Slices {
    pub axes: Arc<[Axis]>,
    /// One for each axis.
    pub spans: Vec<Spans>,
    pub validity: Option<NullBuffer>,
    pub len: usize,
}

impl Slices {
    /// Slices over no axes, which select everything.
    pub fn whole(len: usize) -> Self {
        Self { axes: Arc::default(), spans: Vec::new(), validity: None, len }
    }

    pub fn nulls(axes: Arc<[Axis]>, len: usize) -> Self {
        let spans = vec![std::iter::repeat_n(Span::new(0, 0), len).collect(); axes.len()];
        Self { axes, spans, validity: Some(NullBuffer::new_null(len)), len }
    }

    /// Over `axes`, and any other axis that one of the slices has.
    pub fn collect(mut axes: Vec<Axis>, slices: &[Option<&AnySlice>]) -> Self {
        for axis in slices.iter().flatten().flat_map(|slice| slice.axes.iter()) {
            if !axes.contains(axis) {
                axes.push(axis.clone());
            }
        }
        let along = |axis: &Axis| {
            let span = |slice: &AnySlice| slice.iter().find(|cut| cut.0 == axis).map(|cut| cut.1);
            slices.iter().map(|slice| slice.and_then(span).unwrap_or(Span::WHOLE)).collect()
        };
        let validity = Some(slices.iter().map(Option::is_some).collect());
        Self {
            spans: axes.iter().map(along).collect(),
            axes: axes.into(),
            validity,
            len: slices.len(),
        }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.validity.as_ref().is_some_and(|validity| validity.is_null(row))
    }

    pub fn get(&self, row: usize) -> AnySlice {
        AnySlice { axes: self.axes.clone(), spans: self.spans.iter().map(|s| s.get(row)).collect() }
    }

    pub fn find(&self, axis: &Axis) -> Option<&Spans> {
        self.axes.iter().position(|own| own == axis).map(|at| &self.spans[at])
    }

    pub fn along(&self, axis: &Axis) -> Result<&Spans> {
        self.find(axis).ok_or_else(|| {
            let kind = Kind::Slice(self.axes.clone());
            error!(SchemaMismatch, "a `{kind}` has no axis `{axis}`; units are never mixed")
        })
    }

    /// The same slices over only these of their axes.
    pub fn over(&self, axes: Arc<[Axis]>) -> Result<Self> {
        let spans = axes.iter().map(|axis| self.along(axis).cloned()).collect::<Result<_>>()?;
        Ok(Self { axes, spans, validity: self.validity.clone(), len: self.len })
    }

    pub fn take(&self, rows: &UInt32Array) -> Self {
        let validity = take_validity(self.validity.as_ref(), rows);
        let spans = self.spans.iter().map(|spans| spans.take(rows.values())).collect();
        Self { axes: self.axes.clone(), spans, validity, len: rows.len() }
    }

    /// Each row's intersection with `next`, over the axes of both. Null if either is.
    pub fn cut(&self, next: &Self) -> Result<Self> {
        let validity = NullBuffer::union(self.validity.as_ref(), next.validity.as_ref());
        let mut cut = Self { validity, ..self.clone() };
        for (axis, added) in next.axes.iter().zip(&next.spans) {
            let Some(at) = cut.axes.iter().position(|own| own == axis) else {
                cut.axes = cut.axes.iter().chain([axis]).cloned().collect();
                cut.spans.push(added.clone());
                continue;
            };
            let meet = |row| match cut.is_null(row) {
                true => Ok(Span::WHOLE),
                false => {
                    axis.cut(cut.spans[at].get(row), added.get(row)).map_err(|e| e.at_position(row))
                }
            };
            cut.spans[at] = (0..self.len).map(meet).collect::<Result<_>>()?;
        }
        Ok(cut)
    }

    /// Refuses a reversed slice, or a step below 1.
    pub fn check(&self) -> Result {
        for (axis, spans) in self.axes.iter().zip(&self.spans) {
            let is_plain = spans.step.is_none() && spans.padding.is_none();
            if is_plain && spans.all(|start, stop| start <= stop) {
                continue;
            }
            for row in (0..self.len).filter(|&row| !self.is_null(row)) {
                axis.check(spans.get(row)).map_err(|error| error.at_position(row))?;
            }
        }
        Ok(())
    }

    /// Refuses a slice with a bound left out.
    pub fn check_bounded(&self) -> Result {
        for (axis, spans) in self.axes.iter().zip(&self.spans) {
            if spans.all(|start, stop| Span::new(start, stop).is_bounded()) {
                continue;
            }
            let open = |&row: &usize| !spans.get(row).is_bounded() && !self.is_null(row);
            if let Some(row) = (0..self.len).find(open) {
                let slice = axis.describe(spans.get(row));
                return Err(
                    error!(InvalidArgument, "the slice {slice} has no end").at_position(row)
                );
            }
        }
        Ok(())
    }

    /// The rows of all `parts`, over the axes of all.
    pub fn concat(parts: &[&Self]) -> Self {
        let mut axes: Vec<Axis> = Vec::new();
        for axis in parts.iter().flat_map(|part| part.axes.iter()) {
            if !axes.contains(axis) {
                axes.push(axis.clone());
            }
        }
        let along = |axis: &Axis| {
            let spans = parts.iter().flat_map(|part| {
                let spans = part.find(axis);
                (0..part.len).map(move |row| spans.map_or(Span::WHOLE, |spans| spans.get(row)))
            });
            spans.collect()
        };
        let validity = parts.iter().any(|part| part.validity.is_some()).then(|| {
            parts.iter().flat_map(|part| (0..part.len).map(|row| !part.is_null(row))).collect()
        });
        let len = parts.iter().map(|part| part.len).sum();
        Self { spans: axes.iter().map(along).collect(), axes: axes.into(), validity, len }
    }
}

impl PartialEq for Slices {
    fn eq(&self, other: &Self) -> bool {
        let value = |slices: &Self, row| (!slices.is_null(row)).then(|| slices.get(row));
        self.len == other.len && (0..self.len).all(|row| value(self, row) == value(other, row))
    }
}

impl From<Slices> for Column {
    fn from(slices: Slices) -> Self {
        Self { kind: Kind::Slice(slices.axes.clone()), data: Data::Slices(slices) }
    }
}
