//! Another element type, with the same values.

use super::definition::check_real;
use super::elementwise::{Elementwise, Operation};
use super::lines::CHUNK;
use super::{Along, Input, Output, Transform};
use crate::array::{DType, Fill, Working, store_nearest};
use crate::error::Result;
use crate::source::{AnyLazy, ArrayInfo, Role};
use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Convert {
    pub to: DType,
    /// Whether a value that the type lacks becomes the nearest that it has.
    pub rounds: bool,
}

/// The same values in another type.
pub fn converted(input: &ArrayInfo, dtype: DType) -> ArrayInfo {
    let [least, most] = dtype.range();
    let holds = |marker: &f64| match dtype.is_exact() {
        true => marker.fract() == 0.0 && (least..=most).contains(marker),
        false => !marker.is_finite() || marker.abs() <= most,
    };
    let mut info = input.clone();
    let meaning = info.meaning_mut();
    if meaning.levels.is_empty() {
        meaning.levels.extend(input.levels(0));
    }
    if meaning.role == Role::Unstated && input.dtype.is_exact() != dtype.is_exact() {
        meaning.role = if dtype.is_exact() { Role::Quantities } else { Role::Converted };
    }
    ArrayInfo { dtype, nodata: input.nodata.filter(holds).map(|it| dtype.nearest(it)), ..info }
}

impl Transform for Convert {
    built_in!("convert", AnyLazy);

    fn check(&self) -> Result {
        check_real(&ArrayInfo::unnamed(&[], self.to), "convert")
    }

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_real(&inputs[0], "convert").map(|()| converted(&inputs[0], self.to))
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(mut output, _): Output<'_, AnyLazy>) -> Result {
        let (from, bytes) = (input.info().dtype, input.0[0].values.bytes());
        let ([least, most], [low, high]) = (from.range(), self.to.range());
        let always_fits = low <= least
            && most <= high
            && (from.is_exact() || !self.to.is_exact())
            && from != DType::U64;
        match self.to {
            DType::F32 if always_fits => f32::load(from, bytes, cast_slice_mut(output.bytes)),
            DType::F64 => f64::load(from, bytes, cast_slice_mut(output.bytes)),
            DType::I32 if always_fits => i32::load(from, bytes, cast_slice_mut(output.bytes)),
            DType::I64 if always_fits => i64::load(from, bytes, cast_slice_mut(output.bytes)),
            to if self.rounds => {
                let mut numbers = [0.0_f64; CHUNK];
                for (bytes, out) in bytes
                    .chunks(CHUNK * from.size())
                    .zip(output.bytes.chunks_mut(CHUNK * to.size()))
                {
                    let numbers = &mut numbers[..out.len() / to.size()];
                    f64::load(from, bytes, numbers);
                    numbers.iter_mut().for_each(|it| {
                        *it = if it.is_nan() && to.is_exact() { 0.0 } else { it.clamp(low, high) }
                    });
                    store_nearest(numbers, to, out);
                }
            }
            _ => Elementwise { operation: Operation::Keep, is_reversed: false }
                .compute(input.0, &mut output)?,
        }
        Ok(())
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0].filter(|fill| fill.encode(self.to).is_ok())
    }

    fn is_identity(&self, inputs: &[ArrayInfo], _: &ArrayInfo) -> bool {
        inputs[0].dtype == self.to
    }
}
