//! The steps that show, fill and set validity, and the one that chooses between two arrays.

use super::lines::{Spread, check_mixable, hide_unless, paired, paired_info};
use super::{Along, Input, Output, Transform};
use crate::array::{DType, Fill, ScratchArray};
use crate::error::{Result, ensure};
use crate::source::derived::{Habits, InputBlock};
use crate::source::{AnyLazy, ArrayInfo, Role};
use serde::{Deserialize, Serialize};

const READS_GAPS: Habits = Habits { reads_gaps: true, ..Habits::USUAL };

/// The same array, in which no value or band marks an element as missing.
pub fn unmarked(input: &ArrayInfo) -> ArrayInfo {
    let mut info = ArrayInfo { nodata: None, ..input.clone() };
    let meaning = info.meaning_mut();
    (meaning.missing, meaning.valid_range, meaning.alpha_band) = Default::default();
    info
}

fn check_condition(condition: &ArrayInfo) -> Result {
    ensure!(
        condition.dtype == DType::Bool,
        SchemaMismatch,
        "a condition holds bool, not {}",
        condition.dtype
    );
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub struct Valid;

impl Transform for Valid {
    built_in!("valid", AnyLazy);
    const HABITS: Habits = READS_GAPS;

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let mut info = ArrayInfo { gaps: Vec::new(), ..inputs[0].computed(DType::Bool) };
        info.meaning_mut().role = Role::Classes;
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        match input.0[0].flags() {
            Some(flags) => output.bytes.copy_from_slice(flags),
            None => output.bytes.fill(1),
        }
        *output.valid = Some(None);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct FillInvalid(pub Fill);

impl Transform for FillInvalid {
    built_in!("fill_invalid", AnyLazy);
    const HABITS: Habits = READS_GAPS;

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        self.0.encode(inputs[0].dtype)?;
        Ok(ArrayInfo { gaps: Vec::new(), ..unmarked(&inputs[0]) })
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        let (block, value) = (&input.0[0], self.0.encode(output.dtype())?);
        output.bytes.copy_from_slice(block.values.bytes());
        let flagged =
            output.bytes.chunks_exact_mut(value.len()).zip(block.flags().unwrap_or_default());
        flagged
            .filter(|(_, valid)| **valid == 0)
            .for_each(|(element, _)| element.copy_from_slice(&value));
        *output.valid = Some(None);
        Ok(())
    }

    fn fill(&self, _: &[Option<Fill>]) -> Option<Fill> {
        Some(self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ValidWhere;

impl Transform for ValidWhere {
    built_in!("valid_where", (AnyLazy, AnyLazy));

    fn along(&self, dim: &str) -> Along {
        paired(dim)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_condition(&inputs[1]).and_then(|()| paired_info(inputs))
    }

    fn run(
        &self,
        input: Input<'_, Self::Input>,
        Output(mut output, _): Output<'_, AnyLazy>,
    ) -> Result {
        let (array, condition) = (&input.0[0], &input.0[1]);
        output.target().copy_from(&array.values.broadcast());
        let mut mask = None;
        for shown in array.valid.iter().chain([&condition.values]) {
            hide_unless(&mut mask, &output.shape, shown)?;
        }
        *output.valid = Some(mask);
        Ok(())
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}

#[derive(Serialize, Deserialize)]
pub struct KeepWhere;

impl Transform for KeepWhere {
    built_in!("keep_where", (AnyLazy, AnyLazy, AnyLazy));

    fn along(&self, dim: &str) -> Along {
        paired(dim)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_condition(&inputs[1])?;
        check_mixable(inputs, [0, 2], true)?;
        Ok(unmarked(&paired_info(inputs)?))
    }

    fn run(&self, input: Input<'_, Self::Input>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        let (own, condition, other) = (&input.0[0], &input.0[1], &input.0[2]);
        let (dtype, shape) = (output.dtype(), &output.shape);
        // Beside an erased array, a number may be of any type.
        let mut number = ScratchArray::new(&[], dtype)?;
        let other_values = match other.cell.padding.fill.filter(|_| other.info.dtype != dtype) {
            Some(value) => {
                number.bytes_mut().copy_from_slice(&value.encode(dtype)?);
                &number
            }
            None => &other.values,
        };
        ensure!(
            other_values.dtype() == dtype,
            SchemaMismatch,
            "they hold {dtype} and {}",
            other.info.dtype
        );
        let sides = [Spread::of(other_values, shape)?, Spread::of(&own.values, shape)?];
        let holds = Spread::of(&condition.values, shape)?;
        let side = |at: usize| usize::from(holds.element(at)[0]);
        for (at, element) in output.bytes.chunks_exact_mut(dtype.size()).enumerate() {
            element.copy_from_slice(sides[side(at)].element(at));
        }
        *output.valid = Some(None);
        if output.wants_mask && (own.valid.is_some() || other.valid.is_some()) {
            fn spread<'a>(
                block: &'a InputBlock<'_>,
                shape: &[usize],
            ) -> Result<Option<Spread<'a>>> {
                block.valid.as_ref().map(|valid| Spread::of(valid, shape)).transpose()
            }
            let (masks, mut mask) =
                ([spread(other, shape)?, spread(own, shape)?], ScratchArray::flags(shape, true)?);
            for (at, valid) in mask.bytes_mut().iter_mut().enumerate() {
                *valid = masks[side(at)].as_ref().map_or(1, |mask| mask.element(at)[0]);
            }
            *output.valid = Some(Some(mask));
        }
        Ok(())
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
