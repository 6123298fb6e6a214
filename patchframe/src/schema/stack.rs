//! Reads a column of arrays into one batch.

use super::Column;
use crate::array::{Element, Target, describe_shape, zeroed};
use crate::dims::Axis;
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ReadContext};
use ndarray::ArrayD;

#[derive(Default)]
pub struct Stacker {}

impl Stacker {
    /// The cells of `column` along a new first axis. An error gives its row's position.
    pub fn stack<T: Element>(&mut self, column: &Column, dims: &[Axis]) -> Result<ArrayD<T>> {
        let shape = match column.len() {
            0 => vec![0; dims.len()],
            _ => column
                .get::<AnyLazy>(0)
                .and_then(|cell| cell.shape())
                .map_err(|e| e.at_position(0))?,
        };
        let mut batch: ArrayD<T> = zeroed(&[&[column.len()], &shape[..]].concat())?;
        let size = shape.iter().product::<usize>() * size_of::<T>();
        T::write_bytes(batch.as_slice_mut().expect("a new array is contiguous"), &mut |bytes| {
            let mut read = |row: usize| {
                let cell: AnyLazy = column.get(row)?;
                cell.check(T::DTYPE, dims)?;
                let resolved = cell.resolve()?;
                let (found, first) = (describe_shape(&resolved.shape), describe_shape(&shape));
                ensure!(
                    found == first,
                    Shape,
                    "an array of {found} cannot be stacked with one of {first}"
                );
                let mut out = Target::new(&mut bytes[row * size..][..size], &shape, T::DTYPE);
                cell.read_into(&resolved, &mut out, &ReadContext::default())
            };
            (0..column.len()).try_for_each(|row| read(row).map_err(|error| error.at_position(row)))
        })?;
        Ok(batch)
    }
}
