//! Physical values, by the scale and the offset that a file states.

use super::affine::{self, Line};
use super::definition::check_not_classes;
use super::{Along, Input, Output, Transform};
use crate::error::{Result, ensure};
use crate::source::meaning::attribute::UNSUPPORTED_SCALE;
use crate::source::{AnyLazy, ArrayInfo};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Scaled;

impl Transform for Scaled {
    built_in!("scaled", AnyLazy);

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (input, stored) = (&inputs[0], inputs[0].meaning());
        check_not_classes(input, "scaled")?;
        ensure!(
            !(stored.is_altered && stored.coding.is_scaled()),
            InvalidArgument,
            "the values are no longer the stored ones; take `scaled()` before other steps"
        );
        ensure!(
            stored.is_altered || !input.attributes.contains_key(UNSUPPORTED_SCALE),
            Unsupported,
            "its scale is not one factor and offset; the file's attribute `{UNSUPPORTED_SCALE}` describes it, for a step of your own"
        );
        let bands = input.band_axis().map_or(1, |axis| input.shape[axis]);
        for count in [stored.coding.scales.len(), stored.coding.offsets.len()] {
            ensure!(
                count <= 1 || count == bands,
                Format,
                "{count} scales or offsets are stated for {bands} bands"
            );
        }
        let mut info = affine::altered(input, input.dtype.float());
        let meaning = info.meaning_mut();
        (meaning.coding.scales, meaning.coding.offsets) = Default::default();
        meaning.unit.clone_from(&stored.unit);
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (block, axis) = (&input.0[0], input.info().band_axis());
        let bands = axis.map_or(crate::array::Run::whole(1), |axis| block.area[axis]);
        let line = |at| {
            let (factor, offset) = block.info.scale_and_offset(bands.at(at));
            Line { mean: 0.0, factor, offset }
        };
        affine::apply(
            block,
            axis,
            &(0..bands.len).map(line).collect::<Vec<_>>(),
            f64::NAN,
            &mut output.0,
        )
    }
}
