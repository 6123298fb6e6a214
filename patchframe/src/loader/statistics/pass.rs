//! Visits every array of a field on all cores, with a result that does not depend on the threads.

use crate::array::{DType, Element};
use crate::dataset::{Bound, Dataset, Frame};
use crate::dims::{Axes, Axis};
use crate::error::{Error, Result, ensure};
use crate::expr::{Cols, Expr};
use crate::schema::{ArrayValue, Schema, Value};
use crate::source::{AnyLazy, ChunkCache};
use crate::util::parallel;
use ndarray::ArrayViewD;

/// Rows are summed in this many blocks at most, whatever the threads.
const BLOCKS: usize = 1024;

pub struct Pass<'a> {
    frame: &'a Frame,
    bound: Bound,
    dtype: DType,
    dims: Vec<Axis>,
    /// The first array that has elements. All others must be like it.
    first: Option<AnyLazy>,
}

/// The dimension whose positions are counted apart.
#[derive(Clone, Copy)]
pub struct Bands {
    dim: &'static str,
    axis: usize,
    pub len: usize,
}

impl<'a> Pass<'a> {
    pub fn over<S: Schema, V: Value<Present: ArrayValue>>(
        rows: &'a Dataset<S>,
        field: impl FnOnce(Cols<S>) -> Expr<V>,
    ) -> Result<Self> {
        let dtype = <V::Present as ArrayValue>::Element::DTYPE;
        let dims = <V::Present as ArrayValue>::Dims::axes();
        Self::new(rows.frame(), rows.bind(field)?, dtype, dims)
    }

    fn new(frame: &'a Frame, bound: Bound, dtype: DType, dims: Vec<Axis>) -> Result<Self> {
        let pass = Self { frame, bound, dtype, dims, first: None };
        let first = (0..frame.len()).find_map(|row| pass.array(row).transpose()).transpose()?;
        Ok(Self { first, ..pass })
    }

    pub fn bands(&self, dim: &'static str) -> Result<Bands> {
        let Some(first) = &self.first else { return Ok(Bands { dim, axis: 0, len: 0 }) };
        let axis = first.info()?.dim(dim)?;
        Ok(Bands { dim, axis, len: first.resolve()?.shape[axis] })
    }

    /// `None` if it is null or has no elements.
    fn array(&self, row: usize) -> Result<Option<AnyLazy>> {
        let columns = self.frame.evaluate(&self.bound, Some(&[row as u32]))?;
        let Some(mut cell) = columns[0].cell(0) else { return Ok(None) };
        // A gap is read only with a fill, and never counts.
        cell.padding.fill.get_or_insert(0.into());
        let has_elements = || {
            cell.check(self.dtype, &self.dims)?;
            self.first.iter().try_for_each(|first| cell.check_alike(first))?;
            Ok(!cell.resolve()?.shape.contains(&0))
        };
        Ok(has_elements().map_err(|error| self.named(error, row))?.then_some(cell))
    }

    pub fn in_field(&self, error: Error) -> Error {
        error.in_field(self.bound.fields[0].name())
    }

    fn named(&self, error: Error, row: usize) -> Error {
        self.in_field(error).at_row(self.frame.labels.quoted(row))
    }

    /// What `add` makes of the arrays of each block of rows, in their order.
    pub fn blocks<T: Default + Send>(
        &self,
        add: impl Fn(&mut T, &AnyLazy) -> Result + Sync,
    ) -> Result<Vec<T>> {
        let (len, _pass) = (self.frame.len(), ChunkCache::global().pass());
        let size = len.div_ceil(BLOCKS).max(1);
        let block = |start: usize| {
            let mut total = T::default();
            for row in start..len.min(start + size) {
                if let Some(cell) = self.array(row)? {
                    add(&mut total, &cell).map_err(|error| self.named(error, row))?;
                }
            }
            Ok(total)
        };
        parallel::try_map((0..len).step_by(size), block)
    }
}

impl Bands {
    /// Gives `visit` the values of each band, a piece at a time, with NaN for each invalid one.
    pub fn read(self, cell: &AnyLazy, mut visit: impl FnMut(usize, ArrayViewD<'_, f64>)) -> Result {
        let (Self { dim, axis, len }, view) = (self, cell.resolve()?);
        let found = view.shape[axis];
        ensure!(found == len, Shape, "arrays have {len} and {found} elements along `{dim}`");
        cell.for_each_piece(&mut |first, piece| {
            let bands = (view.lead[axis] + first[axis]..).zip(piece.axis_iter(ndarray::Axis(axis)));
            bands.for_each(|(band, values)| visit(band, values));
        })
    }
}
