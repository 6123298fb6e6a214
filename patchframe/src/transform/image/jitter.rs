//! Changes a picture's brightness, contrast, saturation and hue, in that order.

use super::colours::LUMA;
use crate::array::vector::vectorized;
use crate::array::{DType, Fill, ScratchArray, Working, store_nearest};
use crate::dims::{Band, Dimension};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::validity::unmarked;
use crate::transform::{Input, Output, Transform};
use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;

/// It works between the picture's own black and white, so it may follow `normalize`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Jitter {
    pub brightness: f32,
    pub contrast: f32,
    pub saturation: f32,
    /// In whole turns of the colour wheel.
    pub hue: f32,
}

#[inline(always)]
fn within(share: f32) -> f32 {
    share.clamp(0.0, 1.0)
}

#[inline(always)]
fn grey([red, green, blue]: [f32; 3]) -> f32 {
    LUMA[0] as f32 * red + LUMA[1] as f32 * green + LUMA[2] as f32 * blue
}

impl Jitter {
    /// `planes` holds each band's shares of the way from black to white.
    fn change(&self, planes: &mut [f32], pixels: usize, valid: Option<&[u8]>) {
        let is_colour = planes.len() > pixels;
        planes.iter_mut().for_each(|share| *share = within(*share * self.brightness));
        let level = |at: usize| {
            if is_colour {
                grey([0, 1, 2].map(|band| planes[band * pixels + at]))
            } else {
                planes[at]
            }
        };
        let counts = |at: &usize| {
            valid.is_none_or(|valid| valid[*at..].iter().step_by(pixels).all(|it| *it != 0))
        };
        let (count, sum) = (0..pixels)
            .filter(counts)
            .fold((0.0, 0.0), |(count, sum), at| (count + 1.0, sum + f64::from(level(at))));
        let mean = (sum / f64::max(count, 1.0)) as f32;
        planes.iter_mut().for_each(|share| *share = within(mean + (*share - mean) * self.contrast));
        if !is_colour {
            return;
        }
        // A turn about the grey diagonal: a third of one takes red to green.
        let (sin, cos) = (self.hue * TAU).sin_cos();
        let (shared, skew) = ((1.0 - cos) / 3.0, sin / 3.0_f32.sqrt());
        let (own, next, previous) = (cos + shared, shared - skew, shared + skew);
        let (reds, rest) = planes.split_at_mut(pixels);
        let (greens, blues) = rest.split_at_mut(pixels);
        vectorized(
            #[inline(always)]
            || {
                for ((red, green), blue) in reds.iter_mut().zip(greens).zip(blues) {
                    let level = grey([*red, *green, *blue]);
                    let saturate = |share: f32| within(level + (share - level) * self.saturation);
                    let (r, g, b) = (saturate(*red), saturate(*green), saturate(*blue));
                    *red = within(own * r + next * g + previous * b);
                    *green = within(own * g + next * b + previous * r);
                    *blue = within(own * b + next * r + previous * g);
                }
            },
        );
    }
}

impl Transform for Jitter {
    built_in!("jitter", AnyLazy);

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        let is_picture =
            input.meaning().is_picture && matches!(input.length(Band::NAME), Ok(1 | 3));
        ensure!(
            is_picture,
            InvalidArgument,
            "only a picture's colours are jittered; take `rgb()` or `grey()` of the field"
        );
        Ok(unmarked(input))
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        let (block, axis, dtype) = (&input.0[0], input.info().dim(Band::NAME)?, output.dtype());
        let shape = &output.shape;
        let (mut numbers, mut planes) =
            (ScratchArray::new(shape, DType::F32)?, ScratchArray::new(shape, DType::F32)?);
        let (numbers, planes) = (
            cast_slice_mut::<_, f32>(numbers.bytes_mut()),
            cast_slice_mut::<_, f32>(planes.bytes_mut()),
        );
        f32::load(dtype, block.values.bytes(), numbers);
        let (bands, run) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let pixels = numbers.len() / bands;
        // Each run of one band, and its place once the bands lie one after another.
        let runs = || {
            (0..pixels * bands / run).map(|number| {
                (number % bands, number * run, number % bands * pixels + number / bands * run)
            })
        };
        let levels: Vec<_> = (0..bands)
            .map(|band| block.info.levels(band).unwrap_or([0.0, 1.0]).map(|it| it as f32))
            .collect();
        let mut valid = block.flags().map(|flags| vec![1; flags.len()]);
        for (band, from, to) in runs() {
            let ([black, white], pairs) =
                (levels[band], planes[to..][..run].iter_mut().zip(&numbers[from..]));
            pairs.for_each(|(share, value)| *share = (value - black) * (white - black).recip());
            valid.iter_mut().zip(block.flags()).for_each(|(valid, flags)| {
                valid[to..][..run].copy_from_slice(&flags[from..][..run])
            });
        }
        self.change(planes, pixels, valid.as_deref());
        for (band, to, from) in runs() {
            let ([black, white], pairs) =
                (levels[band], numbers[to..][..run].iter_mut().zip(&planes[from..]));
            match block.flags() {
                None => pairs.for_each(|(value, share)| *value = black + share * (white - black)),
                Some(flags) => pairs
                    .zip(&flags[to..])
                    .filter(|(_, valid)| **valid != 0)
                    .for_each(|((value, share), _)| *value = black + share * (white - black)),
            }
        }
        store_nearest(numbers, dtype, output.bytes);
        Ok(())
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
