//! Writes NPY files.

use super::header::{MAGIC, TYPE_CODES};
use crate::array::{AnyArray, DType};
use crate::error::{Result, error};
use std::io::Write;

/// NumPy starts the data at a multiple of this.
const ALIGNMENT: usize = 64;

/// Writes `array` as an NPY file, little-endian and in C order. [`Npy`](super::Npy) has an example.
///
/// # Errors
/// If `out` fails.
pub fn write_npy(mut out: impl Write, array: &AnyArray) -> Result {
    out.write_all(&npy_header(array.shape(), array.dtype())?)?;
    out.write_all(&array.little_endian_bytes())?;
    Ok(out.flush()?)
}

/// What comes before the elements, which follow little-endian and in C order.
pub fn npy_header(shape: &[usize], dtype: DType) -> Result<Vec<u8>> {
    let (code, _) = TYPE_CODES.iter().find(|known| known.1 == dtype).expect("each type has a code");
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let shape = match shape {
        [len] => format!("{len},"),
        shape => shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
    };
    let text =
        format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    let before = MAGIC.len() + 4;
    let width = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before - 1;
    let len = u16::try_from(width + 1).map_err(|_| error!(Limit, "too many dimensions for NPY"))?;
    let text = format!("{text:width$}\n");
    Ok([MAGIC, &[1, 0], &len.to_le_bytes(), text.as_bytes()].concat())
}
