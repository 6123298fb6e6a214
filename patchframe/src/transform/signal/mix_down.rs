//! The mean of the channels, as one channel.

use crate::array::{DType, Fill, ScratchArray, Working};
use crate::dims::{Channel, Dimension};
use crate::error::{Result, ensure};
use crate::source::validity::flags;
use crate::source::{AnyLazy, ArrayInfo, Role};
use crate::transform::convert::converted;
use crate::transform::definition::check_not_classes;
use crate::transform::lines::{check_fits_single, single};
use crate::transform::reduce::check_bands_alike;
use crate::transform::{Along, Input, Output, Transform};
use bytemuck::{cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct MixDown;

impl Transform for MixDown {
    built_in!("mix_down", AnyLazy);

    fn along(&self, dim: &str) -> Along {
        if dim == Channel::NAME { Along::Whole } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        check_not_classes(input, "mix_down")?;
        check_bands_alike(input, Channel::NAME)?;
        ensure!(input.length(Channel::NAME)? > 0, Shape, "there is no channel to mix down");
        let lens = input
            .dims()
            .zip(&input.shape)
            .map(|(dim, &len)| (dim, if dim == Channel::NAME { 1 } else { len }));
        let mut info = converted(input, single(input.dtype)).along(lens);
        let meaning = info.meaning_mut();
        meaning.role = Role::Quantities;
        meaning.coding.scales.truncate(1);
        meaning.coding.offsets.truncate(1);
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        let (block, axis) = (&input.0[0], input.info().dim(Channel::NAME)?);
        let (shape, mut mask) = (block.values.shape(), None);
        let (channels, frames) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        if block.info.dtype == DType::F32 && block.valid.is_none() && channels == 2 {
            *output.valid = Some(None);
            let pairs = cast_slice::<_, f32>(block.values.bytes()).chunks_exact(2 * frames);
            for (means, pair) in
                cast_slice_mut::<_, f32>(output.bytes).chunks_exact_mut(frames).zip(pairs)
            {
                let (left, right) = pair.split_at(frames);
                means
                    .iter_mut()
                    .zip(left)
                    .zip(right)
                    .for_each(|((mean, left), right)| *mean = (left + right) / 2.0);
            }
            return Ok(());
        }
        check_fits_single(block)?;
        let mut floats = ScratchArray::new(shape, DType::F32)?;
        let floats = cast_slice_mut::<_, f32>(floats.bytes_mut());
        f32::load(block.info.dtype, block.values.bytes(), floats);
        let (dtype, groups) = (output.dtype(), floats.chunks_exact_mut(channels * frames));
        for (number, (group, out)) in
            groups.zip(output.bytes.chunks_exact_mut(frames * dtype.size())).enumerate()
        {
            if let Some(valid) = block.flags().map(|all| &all[number * group.len()..]) {
                for frame in 0..frames {
                    let places = (frame..group.len()).step_by(frames).filter(|&at| valid[at] != 0);
                    match places.fold((0.0, 0.0), |(count, sum), at| (count + 1.0, sum + group[at]))
                    {
                        (0.0, _) => {
                            flags(&mut mask, &output.shape)?.bytes_mut()[number * frames + frame] =
                                0
                        }
                        (count, sum) => group[frame] = sum / count,
                    }
                }
            } else {
                let (first, others) = group.split_at_mut(frames);
                for other in others.chunks_exact(frames) {
                    first.iter_mut().zip(other).for_each(|(sum, sample)| *sum += sample);
                }
                first.iter_mut().for_each(|sum| *sum /= channels as f32);
            }
            f32::store(&group[..frames], dtype, out);
        }
        *output.valid = Some(mask);
        Ok(())
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        (&inputs[0].shape, inputs[0].dtype) == (&result.shape, result.dtype)
    }
}
