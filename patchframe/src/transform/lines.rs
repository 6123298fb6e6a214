//! What the steps share that pair the elements of their inputs.

use super::definition::check_grids;
use crate::array::{AnyArray, DType, ScratchArray, Working};
use crate::dims::{Band, Channel, Dimension};
use crate::error::{Result, ensure, error};
use crate::source::derived::{Along, InputBlock};
use crate::source::validity::hide;
use crate::source::{ArrayInfo, Mask};
use std::ops::Deref;

/// So many elements of a few inputs stay in the processor's nearest cache.
pub const CHUNK: usize = 1024;

/// Arrays are paired along bands as they are in view, so that band 3 can meet band 2.
pub fn paired(dim: &str) -> Along {
    if dim == Band::NAME || dim == Channel::NAME { Along::Whole } else { Along::Near(0) }
}

/// The first input, stretched where it has length 1 and another is longer. Refuses inputs that do
/// not pair.
pub fn paired_info(inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
    let arrays = || inputs.iter().enumerate().filter(|(_, input)| !input.shape.is_empty());
    let (at, first) = arrays().next().unwrap_or((0, &inputs[0]));
    let mut shape = first.shape.clone();
    for (other_at, other) in arrays().skip(1) {
        if first.dims != other.dims {
            let (own, theirs) = (first.dims.join(", "), other.dims.join(", "));
            return Err(error!(SchemaMismatch, "their dimensions are ({own}) and ({theirs})")
                .between([at, other_at]));
        }
        for (axis, (len, &theirs)) in shape.iter_mut().zip(&other.shape).enumerate() {
            let dim = &first.dims[axis];
            if *len != theirs && *len != 1 && theirs != 1 && first.shape[axis] == 1 {
                return Err(error!(Shape, "they have {len} and {theirs} elements along `{dim}`")
                    .between([at, other_at]));
            }
            *len = if *len == 1 { theirs } else { *len };
        }
    }
    check_grids(inputs)?;
    Ok(if shape == first.shape { first.clone() } else { first.along(first.dims().zip(shape)) })
}

/// Refuses two arrays whose values cannot meet.
pub fn check_mixable(inputs: &[ArrayInfo], [a, b]: [usize; 2], compares_coding: bool) -> Result {
    let (own, theirs) = (&inputs[a], &inputs[b]);
    if own.shape.is_empty() || theirs.shape.is_empty() {
        return Ok(());
    }
    let check = || {
        ensure!(
            own.dtype == theirs.dtype,
            SchemaMismatch,
            "they hold {} and {}; `convert` one",
            own.dtype,
            theirs.dtype
        );
        if compares_coding { theirs.check_alike(own) } else { Ok(()) }
    };
    check().map_err(|error| error.between([a, b]))
}

/// An array's elements in the shape of a result.
pub enum Spread<'a> {
    Same(&'a AnyArray),
    Stretched(ScratchArray),
}

impl<'a> Spread<'a> {
    /// A single element stays one.
    pub fn of(array: &'a AnyArray, shape: &[usize]) -> Result<Self> {
        if array.shape() == shape || array.bytes().len() == array.dtype().size() {
            return Ok(Self::Same(array));
        }
        let mut stretched = ScratchArray::new(shape, array.dtype())?;
        stretched.target().copy_from(&array.broadcast());
        Ok(Self::Stretched(stretched))
    }

    /// The bytes of the element at this place in C order.
    pub fn element(&self, at: usize) -> &[u8] {
        let size = self.dtype().size();
        &self.bytes()[if self.bytes().len() == size { 0 } else { at * size }..][..size]
    }

    /// Fills `numbers` with the elements from `start` on.
    pub fn load<W: Working>(&self, start: usize, numbers: &mut [W]) {
        let size = self.dtype().size();
        if self.bytes().len() == size {
            W::load(self.dtype(), self.bytes(), &mut numbers[..1]);
            numbers.fill(numbers[0]);
        } else {
            W::load(self.dtype(), &self.bytes()[start * size..][..numbers.len() * size], numbers);
        }
    }
}

impl Deref for Spread<'_> {
    type Target = AnyArray;

    fn deref(&self) -> &AnyArray {
        match self {
            Self::Same(array) => array,
            Self::Stretched(array) => array,
        }
    }
}

/// Marks invalid the elements at which `shown` is false. It may be a single element.
pub fn hide_unless(mask: &mut Mask, shape: &[usize], shown: &AnyArray) -> Result {
    if shown.shape().len() == shape.len() {
        return hide(mask, shape, shown);
    }
    if shown.bytes() == [0] {
        *mask = Some(ScratchArray::flags(shape, false)?);
    }
    Ok(())
}

/// Where all the inputs are valid.
pub fn all_valid(inputs: &[InputBlock<'_>], shape: &[usize]) -> Result<Mask> {
    let mut mask = None;
    for valid in inputs.iter().filter_map(|input| input.valid.as_ref()) {
        hide_unless(&mut mask, shape, valid)?;
    }
    Ok(mask)
}

/// `f16` stays, and the others become `f32`.
pub fn single(dtype: DType) -> DType {
    if dtype == DType::F16 { DType::F16 } else { DType::F32 }
}

/// Refuses a valid element that would become infinite in single precision.
pub fn check_fits_single(block: &InputBlock<'_>) -> Result {
    let doubles: &[f64] = match block.values.bytes() {
        bytes @ [_, ..] if block.info.dtype == DType::F64 => bytemuck::cast_slice(bytes),
        _ => return Ok(()),
    };
    for (at, value) in doubles.iter().enumerate() {
        let fits = value.is_infinite()
            || !(*value as f32).is_infinite()
            || block.flags().is_some_and(|valid| valid[at] == 0);
        ensure!(
            fits,
            Overflow,
            "{value:?} does not fit float32; if it marks missing data, hide it with `valid_where`"
        );
    }
    Ok(())
}
