//! One thread's means of reading batches.

use super::Buffers;
use crate::array::{AnyArray, Element, Shape, Target, byte_size, describe_shape};
use crate::dims::{Axis, Band, Dimension, Rate, Unit};
use crate::error::{Error, Result, bail, ensure};
use crate::source::derived::Along;
use crate::source::{AnyLazy, ChunkCache, ReadContext, Resolved, Step, Tally};
use ndarray::ArrayD;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Stacker {
    pub(crate) cache: ChunkCache,
    pub(crate) step: Option<Step>,
    pub(crate) tally: Tally,
    pub(crate) buffers: Arc<Buffers>,
    /// Set when the batch is no longer wanted.
    pub(crate) stop: Arc<AtomicBool>,
    pub(crate) shortfalls: Vec<Shortfall>,
    /// The column that is being read, and its first array if they are read one by one.
    column: (usize, Option<AnyLazy>),
}

/// An array that was smaller than its crop. That is an error unless it is padded or listed.
pub struct Shortfall {
    pub column: usize,
    pub error: Error,
}

/// One array, ready to be read.
struct Row<'a> {
    cell: &'a AnyLazy,
    view: Resolved,
}

impl Default for Stacker {
    fn default() -> Self {
        Self::new(ChunkCache::global().clone(), Arc::default(), Arc::default())
    }
}

impl Stacker {
    pub(crate) fn new(cache: ChunkCache, buffers: Arc<Buffers>, stop: Arc<AtomicBool>) -> Self {
        let (tally, shortfalls, column) = Default::default();
        Self { cache, step: None, tally, buffers, stop, shortfalls, column }
    }

    pub(crate) fn check_stop(&self) -> Result {
        ensure!(!self.stop.load(Relaxed), Other, "the loader was dropped");
        Ok(())
    }

    pub(crate) fn begin_column(&mut self, number: usize) {
        self.column = (number, None);
    }

    /// `cells` along a new first axis, with where their data lies along the `padded` axis. An error
    /// gives its row's position.
    pub(crate) fn stack<T: Element>(
        &mut self,
        cells: &[AnyLazy],
        dims: &[Axis],
        padded: Option<usize>,
    ) -> Result<(ArrayD<T>, Vec<Range<usize>>)> {
        if let Some(short) =
            self.shortfalls.iter().find(|it| it.column == self.column.0 && padded.is_none())
        {
            return Err(short.error.clone());
        }
        let mut rows: Vec<Row<'_>> = Vec::with_capacity(cells.len());
        for (at, cell) in cells.iter().enumerate() {
            let row =
                cell.check(T::DTYPE, dims).and_then(|()| self.prepare(cell)).and_then(|row| {
                    rows.first()
                        .map_or(Ok(()), |first| row.check_beside(first, padded))
                        .map(|()| row)
                });
            rows.push(row.map_err(|error| error.at_position(at))?);
        }
        let longest = |axis: usize| rows.iter().map(|row| row.view.shape[axis]).max().unwrap_or(0);
        let shape: Shape = (0..dims.len()).map(longest).collect();
        let batch = self.buffers.stack(rows.len(), &shape, |at, slot: &mut [T]| {
            let read = T::write_bytes(slot, &mut |bytes| {
                let out = &mut Target::new(bytes, &shape, T::DTYPE);
                match padded {
                    Some(axis) => self.write_padded(&rows[at], axis, out),
                    None => self.write(&rows[at], out),
                }
            });
            read.map_err(|error| error.at_position(at))
        })?;
        let data = rows.iter().filter_map(|row| Some(row.cell.data_along(&row.view, padded?)));
        Ok((batch, data.collect::<Result<_>>()?))
    }

    /// One cell of a list, in an array of its own.
    pub(crate) fn load<T: Element>(&mut self, cell: &AnyLazy, dims: &[Axis]) -> Result<ArrayD<T>> {
        cell.check(T::DTYPE, dims)?;
        let row = self.prepare_listed(cell)?;
        let batch = self.buffers.stack(1, &row.view.shape, |_, slot: &mut [T]| {
            T::write_bytes(slot, &mut |bytes| {
                self.write(&row, &mut Target::new(bytes, &row.view.shape, T::DTYPE))
            })
        });
        Ok(batch.map_err(|error| cell.item.with_context(error))?.remove_axis(ndarray::Axis(0)))
    }

    /// Like [`load`](Self::load), for a cell of any type.
    pub(crate) fn load_any(&mut self, cell: &AnyLazy) -> Result<AnyArray> {
        let row = self.prepare_listed(cell)?;
        let array = AnyArray::zeros(&row.view.shape, cell.info()?.dtype);
        let mut array = array.map_err(|error| cell.item.with_context(error))?;
        self.write(&row, &mut array.target())?;
        Ok(array)
    }

    fn prepare<'a>(&self, cell: &'a AnyLazy) -> Result<Row<'a>> {
        self.check_stop()?;
        let view = cell.resolve()?;
        byte_size(&view.shape, cell.info()?.dtype)
            .map_err(|error| cell.item.with_context(error))?;
        Ok(Row { cell, view })
    }

    fn prepare_listed<'a>(&mut self, cell: &'a AnyLazy) -> Result<Row<'a>> {
        let row = self.prepare(cell)?;
        cell.check_alike(self.column.1.get_or_insert_with(|| cell.clone())).map(|()| row)
    }

    /// `out` may be longer than the row along `axis`.
    fn write_padded(&self, row: &Row<'_>, axis: usize, out: &mut Target<'_>) -> Result {
        let (own, len) = (row.view.shape[axis], out.shape()[axis]);
        if out.shape().contains(&0) {
            return Ok(());
        }
        if own > 0 {
            self.write(row, &mut out.part_along(axis, 0..own))?;
        }
        if own < len {
            let fill = row.cell.padding.fill.unwrap_or(0.into()).encode(out.dtype());
            out.part_along(axis, own..len)
                .fill(&fill.map_err(|error| row.cell.item.with_context(error))?);
        }
        Ok(())
    }

    fn write(&self, row: &Row<'_>, out: &mut Target<'_>) -> Result {
        self.check_stop()?;
        let (cache, step, tally) = (&self.cache, self.step, Some(&self.tally));
        row.cell.read_into(&row.view, out, &ReadContext { cache, step, tally, gap_fill: None })
    }
}

impl Row<'_> {
    fn check_beside(&self, first: &Self, padded: Option<usize>) -> Result {
        let check = || {
            for (dim, unit, rate) in self.rates()? {
                let mut others = first.rates()?.filter(|other| (other.0, other.1) == (dim, unit));
                if let Some((.., other)) = others.find(|other| other.2 != rate)
                    && !self.is_resized(dim)?
                {
                    bail!(
                        Shape,
                        "its rate in {} is {rate}, but that of {} in the same batch is {other}; \
                         resample the field, or take it `listed()`",
                        unit.name,
                        first.cell.item
                    );
                }
            }
            let (own, theirs) = (&self.view.shape, &first.view.shape);
            let differs = |axis: usize| Some(axis) != padded && own[axis] != theirs[axis];
            if (0..own.len()).any(differs) {
                let cure = match self.cell.info()?.axis(Band::NAME).is_some_and(differs) {
                    true => {
                        "give all the same bands, with `rgb()` or `grey()` of the feature `image`, or with `take`"
                    }
                    false => {
                        "`resize` or crop the field, or take it `padded(..)` along the dimension that differs, or `listed()`"
                    }
                };
                bail!(
                    Shape,
                    "an array of {} cannot be stacked with the batch's first, of {}; {cure}",
                    describe_shape(own),
                    describe_shape(theirs)
                );
            }
            self.cell.check_alike(first.cell)
        };
        check().map_err(|error| self.cell.item.with_context(error))
    }

    /// Whether the user has asked for one length along an axis, whatever that makes of the rate.
    fn is_resized(&self, axis: usize) -> Result<bool> {
        let dim = &self.cell.info()?.dims[axis];
        Ok(self
            .cell
            .item
            .is_made_by(&|step| step.label() == "resize" && step.along(dim) == Along::Mapped))
    }

    /// The rate of what is read, which a step lowers, for each dimension and unit that has one.
    fn rates(&self) -> Result<impl Iterator<Item = (usize, &Unit, Rate)>> {
        // Along an empty dimension, a view has lost its step.
        let info = self.cell.info()?;
        let scales = info.scales.iter().filter(|(dim, _)| self.view.shape[*dim] > 0);
        Ok(scales.filter_map(|(dim, scale)| {
            Some((*dim, &scale.unit, self.view.rate(*dim, scale.rate).ok()?))
        }))
    }
}
