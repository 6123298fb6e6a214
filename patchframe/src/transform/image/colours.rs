//! The colours that a picture shows, however its file stores them.

use crate::array::{DType, Fill, ScratchArray, Working, store_nearest};
use crate::dims::{Band, Dimension};
use crate::error::{Result, bail, ensure};
use crate::source::derived::{Habits, InputBlock, OutputBlock};
use crate::source::validity::flags;
use crate::source::{AnyLazy, ArrayInfo, Role};
use crate::transform::definition::check_not_classes;
use crate::transform::validity::unmarked;
use crate::transform::{Along, Input, Output, Transform};
use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};

/// The weights of red, green and blue in ITU-R BT.601, which Pillow uses too.
pub const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Colours {
    pub is_grey: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stored {
    Grey,
    Palette,
    Rgb,
    Cmyk,
}

impl Stored {
    fn of(input: &ArrayInfo) -> Result<Self> {
        let (meaning, len) = (input.meaning(), input.length(Band::NAME)?);
        let has_alpha = meaning.alpha_band.is_some_and(|band| band + 1 == len);
        let is_coded = meaning.coding.palette.is_some()
            || meaning.coding.white_is_zero
            || meaning.colours.is_some();
        ensure!(
            !(is_coded && meaning.is_altered),
            InvalidArgument,
            "the values are no longer the stored ones; take `rgb()` or `grey()` before other steps"
        );
        Ok(match (len - usize::from(has_alpha), meaning.colours.as_deref()) {
            (1, None) if meaning.coding.palette.is_some() => Self::Palette,
            (1, None) => Self::Grey,
            (3, None) => Self::Rgb,
            (4, Some("cmyk")) => Self::Cmyk,
            (_, Some(other)) => bail!(Unsupported, "{len} bands of {other} cannot be shown as RGB"),
            _ => bail!(
                Shape,
                "it is not known which of {len} bands are colours; choose one or three with `take`"
            ),
        })
    }
}

/// The black and the white of a result. Narrow samples are stretched to fill their type.
fn shown_levels(input: &ArrayInfo, band: usize) -> [f64; 2] {
    match input.dtype {
        DType::U8 | DType::U16 if !input.meaning().is_altered => input.dtype.range(),
        _ => input.levels(band).unwrap_or([0.0, 1.0]),
    }
}

impl Colours {
    fn bands(&self) -> usize {
        if self.is_grey { 1 } else { 3 }
    }

    /// Whether each band of the result is one of the input as it is.
    fn only_copies(&self, input: &ArrayInfo) -> bool {
        let is_plain = !input.white_is_zero()
            && input.levels(0).is_none_or(|levels| levels == shown_levels(input, 0));
        is_plain
            && Stored::of(input)
                .is_ok_and(|it| it == Stored::Grey || (it == Stored::Rgb && !self.is_grey))
    }

    /// `planes` holds one line of pixels for each band, and `shown` gets one for each of the result.
    fn show(
        &self,
        input: &ArrayInfo,
        planes: &[f64],
        shown: &mut [f64],
        mut hide: impl FnMut(usize) -> Result,
    ) -> Result {
        let (stored, pixels) = (Stored::of(input)?, shown.len() / self.bands());
        let levels: Vec<_> = (0..planes.len() / pixels)
            .map(|band| input.levels(band).unwrap_or([0.0, 1.0]))
            .collect();
        let results: Vec<_> =
            (0..self.bands()).map(|band| shown_levels(input, band.min(levels.len() - 1))).collect();
        let (palette, is_inverted) = (input.palette().unwrap_or_default(), input.white_is_zero());
        for pixel in 0..pixels {
            let share = |band: usize| {
                (planes[band * pixels + pixel] - levels[band][0])
                    / (levels[band][1] - levels[band][0])
            };
            let colour = match stored {
                Stored::Grey => [if is_inverted { 1.0 - share(0) } else { share(0) }; 3],
                Stored::Rgb => [0, 1, 2].map(share),
                Stored::Cmyk => [0, 1, 2].map(|band| (1.0 - share(band)) * (1.0 - share(3))),
                Stored::Palette => {
                    // Viewers show a value past the palette's end as black.
                    let entry = palette.get(planes[pixel] as usize).unwrap_or(&[0, 0, 0, u8::MAX]);
                    if entry[3] == 0 {
                        hide(pixel)?;
                    }
                    [0, 1, 2].map(|band| f64::from(entry[band]) / 255.0)
                }
            };
            for (band, [black, white]) in results.iter().enumerate() {
                let share = if self.is_grey {
                    (0..3).map(|at| LUMA[at] * colour[at]).sum()
                } else {
                    colour[band]
                };
                shown[band * pixels + pixel] = black + share * (white - black);
            }
        }
        Ok(())
    }

    fn compute(&self, block: &InputBlock<'_>, axis: usize, output: &mut OutputBlock<'_>) -> Result {
        let (dtype, shape) = (output.dtype(), block.values.shape());
        let (bands, pixels) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let (mut planes, mut shown) = (
            ScratchArray::new(&[bands, pixels], DType::F64)?,
            ScratchArray::new(&[self.bands(), pixels], DType::F64)?,
        );
        let (planes, shown) = (
            cast_slice_mut::<_, f64>(planes.bytes_mut()),
            cast_slice_mut::<_, f64>(shown.bytes_mut()),
        );
        let (mut mask, groups) =
            (None, block.values.bytes().chunks_exact(bands * pixels * dtype.size()));
        for (number, (from, to)) in
            groups.zip(output.bytes.chunks_exact_mut(shown.len() * dtype.size())).enumerate()
        {
            let mut hide = |pixel: usize| {
                let valid = &mut flags(&mut mask, &output.shape)?.bytes_mut()
                    [number * self.bands() * pixels..];
                (0..self.bands()).for_each(|band| valid[band * pixels + pixel] = 0);
                Ok(())
            };
            f64::load(dtype, from, planes);
            self.show(block.info, planes, shown, &mut hide)?;
            store_nearest(shown, dtype, to);
            let valid = block
                .flags()
                .map_or(&[][..], |all| &all[number * bands * pixels..][..bands * pixels]);
            (0..valid.len()).filter(|&at| valid[at] == 0).try_for_each(|at| hide(at % pixels))?;
        }
        *output.valid = Some(mask);
        Ok(())
    }
}

impl Transform for Colours {
    built_in!("colours", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn along(&self, dim: &str) -> Along {
        if dim == Band::NAME { Along::Whole } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        check_not_classes(input, self.label())?;
        let last = if Stored::of(input)? == Stored::Rgb && !self.is_grey { 2 } else { 0 };
        let lens = input
            .dims()
            .zip(&input.shape)
            .map(|(dim, &len)| (dim, if dim == Band::NAME { self.bands() } else { len }));
        let mut info =
            if self.only_copies(input) { input.along(lens) } else { unmarked(input).along(lens) };
        let meaning = info.meaning_mut();
        meaning.levels = (0..=last).map(|band| shown_levels(input, band)).collect();
        if meaning.levels.iter().all(|levels| *levels == meaning.levels[0]) {
            meaning.levels.truncate(1);
        }
        (
            meaning.coding.palette,
            meaning.coding.white_is_zero,
            meaning.coding.shallow_white,
            meaning.colours,
        ) = (None, false, None, None);
        (meaning.role, meaning.is_picture, meaning.alpha_band) = (Role::Quantities, true, None);
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(mut output, _): Output<'_, AnyLazy>) -> Result {
        let (block, axis) = (&input.0[0], input.info().dim(Band::NAME)?);
        if !self.only_copies(block.info) {
            return self.compute(block, axis, &mut output);
        }
        let is_grey = Stored::of(block.info)? == Stored::Grey;
        output.rearrange(block, |from, to| {
            let mut bands = from.strided();
            bands.strides[axis] *= usize::from(!is_grey);
            to.copy_from(&bands);
            Ok(())
        })
    }

    fn label(&self) -> &'static str {
        if self.is_grey { "grey" } else { "rgb" }
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        inputs[0].shape == result.shape && self.only_copies(&inputs[0])
    }
}
