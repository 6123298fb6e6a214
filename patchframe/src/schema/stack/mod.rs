//! Reads a column of arrays into one batch.

mod audio;
mod buffers;
mod moves;
#[cfg(feature = "resample")]
mod resample;
mod transfer;

pub use buffers::Buffers;
pub use moves::{Move, Moves};
pub use transfer::Scaling;

use super::Column;
use crate::array::{AnyArray, DType, Element, Fill, Shape, Target, byte_size, describe_shape};
use crate::dims::{Axis, Rate, Unit};
use crate::error::{Result, bail, ensure};
use crate::source::{AnyLazy, ChunkCache, ReadContext, Resolved, Step, Tally};
use moves::Orientation;
use ndarray::ArrayD;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// One thread's means of reading batches.
pub struct Stacker {
    pub(crate) cache: ChunkCache,
    pub(crate) step: Option<Step>,
    pub(crate) tally: Tally,
    pub(crate) buffers: Arc<Buffers>,
    /// Set when the batch is no longer wanted.
    pub(crate) stop: Arc<AtomicBool>,
    /// For each row, or empty.
    pub(crate) moves: Vec<Moves>,
    /// Along these, a flip or a turn leaves a window's padding at the end of every array, so that
    /// they stay aligned with the field that is `padded` there.
    pub(crate) padded_dims: Vec<Cow<'static, str>>,
    /// One row as it is stored. It is small enough to stay in the processor's cache.
    scratch: Option<AnyArray>,
    audio: audio::Workspace,
}

/// What is done to each array of a field on its way into the batch.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recipe {
    /// The element type in the files, if the batch has another.
    pub stored: Option<DType>,
    pub scaling: Option<Scaling>,
    pub mix_down: bool,
    pub rate: Option<u32>,
    /// Whether the arrays may differ in shape, because they are padded or listed.
    pub ragged: bool,
    pub pad: Option<Cow<'static, str>>,
    pub fill: Option<Fill>,
}

/// One array, ready to be read.
struct Row {
    cell: AnyLazy,
    resolved: Resolved,
    orientation: Option<Orientation>,
    /// Its shape in the batch, before padding.
    shape: Shape,
    /// The axis that the recipe pads, and the part of it that is data.
    data: Option<(usize, Range<usize>)>,
}

impl Default for Stacker {
    fn default() -> Self {
        Self::new(ChunkCache::global().clone(), Arc::default(), Arc::default())
    }
}

impl Stacker {
    pub(crate) fn new(cache: ChunkCache, buffers: Arc<Buffers>, stop: Arc<AtomicBool>) -> Self {
        let (tally, moves, padded_dims, audio) = Default::default();
        Self { cache, step: None, tally, buffers, stop, moves, padded_dims, scratch: None, audio }
    }

    pub(crate) fn check_stop(&self) -> Result {
        ensure!(!self.stop.load(Relaxed), Other, "the loader was dropped");
        Ok(())
    }

    /// The cells of `column` along a new first axis, with where their data lies along the padded
    /// dimension. An error gives its row's position.
    pub(crate) fn stack<T: Element>(
        &mut self,
        column: &Column,
        dims: &[Axis],
        recipe: &Recipe,
    ) -> Result<(ArrayD<T>, Vec<Range<usize>>)> {
        let padded = recipe.padded_axis(dims);
        let mut rows: Vec<Row> = Vec::with_capacity(column.len());
        for at in 0..column.len() {
            let row = self.prepare(column, at, Some((T::DTYPE, dims)), recipe).and_then(|row| {
                row.check_beside(rows.first().unwrap_or(&row), padded, recipe).map(|()| row)
            });
            rows.push(row.map_err(|error| error.at_position(at))?);
        }
        let longest = |axis: usize| rows.iter().map(|row| row.shape[axis]).max().unwrap_or(0);
        let shape: Shape = (0..dims.len()).map(longest).collect();
        let batch = Arc::clone(&self.buffers).stack(rows.len(), &shape, |at, slot: &mut [T]| {
            let read = T::write_bytes(slot, &mut |bytes| {
                let mut out = Target::new(bytes, &shape, T::DTYPE);
                self.write_padded(&rows[at], recipe, &mut out)
            });
            read.map_err(|error| error.at_position(at))
        })?;
        Ok((batch, rows.into_iter().filter_map(|row| Some(row.data?.1)).collect()))
    }

    /// One cell of `column`, in an array of its own.
    pub(crate) fn load<T: Element>(
        &mut self,
        column: &Column,
        at: usize,
        dims: &[Axis],
        recipe: &Recipe,
    ) -> Result<ArrayD<T>> {
        let row = self.prepare(column, at, Some((T::DTYPE, dims)), recipe)?;
        let batch = Arc::clone(&self.buffers).stack(1, &row.shape, |_, slot: &mut [T]| {
            T::write_bytes(slot, &mut |bytes| {
                self.write_padded(&row, recipe, &mut Target::new(bytes, &row.shape, T::DTYPE))
            })
        });
        Ok(batch.map_err(|error| row.cell.item.with_context(error))?.remove_axis(ndarray::Axis(0)))
    }

    /// Like [`load`](Self::load), for a cell of any type.
    pub(crate) fn load_any(&mut self, column: &Column, at: usize) -> Result<AnyArray> {
        let recipe = Recipe::listed();
        let row = self.prepare(column, at, None, &recipe)?;
        let array = AnyArray::zeros(&row.shape, row.cell.info()?.dtype);
        let mut array = array.map_err(|error| row.cell.item.with_context(error))?;
        self.write(&row, &recipe, &mut array.target())?;
        Ok(array)
    }

    fn prepare(
        &self,
        column: &Column,
        at: usize,
        declared: Option<(DType, &[Axis])>,
        recipe: &Recipe,
    ) -> Result<Row> {
        self.check_stop()?;
        let cell: AnyLazy = column.get(at)?;
        if let Some((dtype, dims)) = declared {
            cell.check(recipe.stored.unwrap_or(dtype), dims)?;
        }
        let (still, with_context) = (Moves::default(), |error| cell.item.with_context(error));
        let moves = self.moves.get(at).unwrap_or(&still);
        let mut resolved = moves.crop(&cell, recipe.ragged).map_err(with_context)?;
        let shape = audio::shape(&cell, &resolved, moves, recipe).map_err(with_context)?;
        let orientation = moves.orient(cell.info()?, &shape).map_err(with_context)?;
        byte_size(&shape, cell.info()?.dtype).map_err(with_context)?;
        let from = |axis: usize| orientation.as_ref().map_or((axis, false), |axes| axes[axis]);
        let data = declared.and_then(|(_, dims)| recipe.padded_axis(dims)).map(|axis| {
            let (source, backward) = from(axis);
            let data = audio::data_along(&cell, &resolved, recipe, source, shape[axis])?;
            Ok((axis, if backward { 0..data.len() } else { data }))
        });
        let data = data.transpose().map_err(with_context)?;
        for dim in &self.padded_dims {
            if let Ok((source, true)) = cell.info()?.dim(dim).map(from) {
                // Data that is read to the far end comes first once it is reversed.
                resolved.lead[source] = resolved.shape[source] - resolved.region[source].len;
            }
        }
        Ok(Row { cell, resolved, orientation, shape, data })
    }

    /// `out` may be longer than the row along the padded dimension.
    fn write_padded(&mut self, row: &Row, recipe: &Recipe, out: &mut Target<'_>) -> Result {
        let Some((axis, data)) = row.data.clone() else { return self.write(row, recipe, out) };
        let len = out.shape()[axis];
        if out.shape().contains(&0) {
            return Ok(());
        }
        if !data.is_empty() {
            self.write(row, recipe, &mut out.part_along(axis, 0..row.shape[axis]))?;
        }
        for padding in [0..data.start, data.end..len].into_iter().filter(|it| !it.is_empty()) {
            let fill =
                recipe.fill.or(row.cell.padding.fill).unwrap_or(0.into()).encode(out.dtype());
            out.part_along(axis, padding)
                .fill(&fill.map_err(|error| row.cell.item.with_context(error))?);
        }
        Ok(())
    }

    fn write(&mut self, row: &Row, recipe: &Recipe, out: &mut Target<'_>) -> Result {
        self.check_stop()?;
        let Row { cell, resolved, orientation, .. } = row;
        let (cache, step, tally) = (&self.cache, self.step, Some(&self.tally));
        let (info, context) =
            (cell.info()?, ReadContext { cache, step, tally, ..Default::default() });
        let remixed = audio::changes(info, resolved, recipe);
        if info.dtype == out.dtype()
            && orientation.is_none()
            && recipe.scaling.is_none()
            && !remixed
        {
            return cell.read_into(resolved, out, &context);
        }
        let stored = AnyArray::reusing(self.scratch.take(), &resolved.shape, info.dtype)?;
        let mut array = self.scratch.insert(stored);
        cell.read_into(resolved, &mut array.target(), &context)?;
        if remixed {
            array = self
                .audio
                .remix(array, row, recipe)
                .map_err(|error| cell.item.with_context(error))?;
        }
        let scaling = recipe.scaling.as_ref().map(|scaling| scaling.along(info, &row.shape));
        let scaling = scaling.transpose().map_err(|error| cell.item.with_context(error))?;
        let transferred = transfer::transfer(array, orientation.as_ref(), scaling, out);
        transferred.map_err(|error| cell.item.with_context(error))
    }
}

impl Recipe {
    pub fn listed() -> Self {
        Self { ragged: true, ..Self::default() }
    }

    pub fn padded_axis(&self, dims: &[Axis]) -> Option<usize> {
        dims.iter().position(|axis| Some(&axis.dim) == self.pad.as_ref())
    }
}

impl Row {
    fn check_beside(&self, first: &Self, padded: Option<usize>, recipe: &Recipe) -> Result {
        let check = || {
            for (dim, unit, rate) in self.rates()? {
                let resampled = recipe.rate.is_some() && [Unit::SECONDS, Unit::UTC].contains(unit);
                let mut others = first.rates()?.filter(|other| (other.0, other.1) == (dim, unit));
                if let Some((.., other)) = others.find(|other| other.2 != rate && !resampled) {
                    bail!(
                        Shape,
                        "its rate in {} is {rate}, but that of {} in the same batch is {other}; \
                         resample the field, or take it `listed()`",
                        unit.name,
                        first.cell.item
                    );
                }
            }
            let mut axes = (0..self.shape.len()).filter(|&axis| Some(axis) != padded);
            ensure!(
                axes.all(|axis| self.shape[axis] == first.shape[axis]),
                Shape,
                "an array of {} cannot be stacked with the batch's first, of {}; \
                 take the field `padded(..)` along the dimension that differs, or `listed()`",
                describe_shape(&self.shape),
                describe_shape(&first.shape)
            );
            Ok(())
        };
        check().map_err(|error| self.cell.item.with_context(error))
    }

    /// The rate of what is read, which a step lowers, for each dimension and unit that has one.
    fn rates(&self) -> Result<impl Iterator<Item = (usize, &Unit, Rate)>> {
        // Along an empty dimension, a view has lost its step.
        let scales =
            self.cell.info()?.scales.iter().filter(|(dim, _)| self.resolved.shape[*dim] > 0);
        Ok(scales.filter_map(|(dim, scale)| {
            Some((*dim, &scale.unit, self.resolved.rate(*dim, scale.rate).ok()?))
        }))
    }
}
