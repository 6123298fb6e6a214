//! The validity of a result whose step says nothing of it.

use super::{Along, InputBlock, OutputBlock};
use crate::array::{ScratchArray, for_each_index};
use crate::error::Result;
use crate::source::Mask;
use crate::source::validity::{flags, hide};

/// An element is valid if those of the inputs in its place are. Along a dimension that the step
/// takes whole and drops or changes, that is all of them. Along a stretched one, it is the nearest.
pub fn inherited(
    inputs: &mut [InputBlock<'_>],
    output: &OutputBlock<'_>,
    along: &[Along],
) -> Result<Mask> {
    let mut mask = None;
    for input in inputs {
        let Some(valid) = input.valid.take() else { continue };
        if input.info.dims == output.info.dims
            && input.area == output.area
            && input.info.shape == output.info.shape
        {
            match mask {
                None => mask = Some(valid),
                Some(_) => hide(&mut mask, &output.shape, &valid)?,
            }
        } else if !valid.shape().contains(&0) {
            spread(input, &valid, output, along, &mut mask)?;
        }
    }
    Ok(mask)
}

fn spread(
    input: &InputBlock<'_>,
    valid: &ScratchArray,
    output: &OutputBlock<'_>,
    along: &[Along],
    mask: &mut Mask,
) -> Result {
    let follows = |own: usize| {
        let axis = output.info.axis(&input.info.dims[own])?;
        let is_same = input.info.shape[own] == output.info.shape[axis];
        (is_same || along[axis] != Along::Whole).then_some(axis)
    };
    let axes: Vec<_> = (0..input.area.len()).map(follows).collect();
    let kept = |own: usize| if axes[own].is_some() { valid.shape()[own] } else { 1 };
    let mut reduced = ScratchArray::flags(&(0..axes.len()).map(kept).collect::<Vec<_>>(), true)?;
    let (strides, mut each) = (reduced.broadcast().strides, valid.bytes().iter());
    for_each_index(valid.shape(), |index| {
        let at: usize = index.iter().zip(&strides).map(|(at, stride)| at * stride).sum();
        reduced.bytes_mut()[at] &= each.next().unwrap_or(&1);
        Ok(())
    })?;

    let mut offsets: Vec<Vec<usize>> = output.shape.iter().map(|&len| vec![0; len]).collect();
    for (own, axis) in axes.iter().enumerate().filter_map(|(own, axis)| Some((own, (*axis)?))) {
        let (old, new, run) =
            (input.info.shape[own] as u128, output.info.shape[axis] as u128, input.area[own]);
        for (index, offset) in offsets[axis].iter_mut().enumerate() {
            let nearest =
                ((2 * output.area[axis].at(index) as u128 + 1) * old / (2 * new)) as usize;
            *offset =
                (nearest.saturating_sub(run.start) / run.step).min(run.len - 1) * strides[own];
        }
    }
    let mut each = flags(mask, &output.shape)?.bytes_mut().iter_mut();
    for_each_index(&output.shape, |index| {
        let at: usize = index.iter().zip(&offsets).map(|(&at, offsets)| offsets[at]).sum();
        each.next().into_iter().for_each(|valid| *valid &= reduced.bytes()[at]);
        Ok(())
    })
}
