//! Class numbers as one plane for each class.

use super::definition::check_real;
use super::{Along, Input, Output, Transform};
use crate::array::{DType, ScratchArray};
use crate::error::{Result, bail, ensure};
use crate::source::{AnyLazy, ArrayInfo, Role};
use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OneHot {
    pub dim: Cow<'static, str>,
    pub count: i64,
}

impl Transform for OneHot {
    built_in!("one_hot", AnyLazy);

    fn check(&self) -> Result {
        ensure!(
            self.count > 0,
            InvalidArgument,
            "there must be at least 1 class, not {}",
            self.count
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        if dim == self.dim { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_real(&inputs[0], "one_hot")?;
        let mut info = super::rearrange::with_first(
            &inputs[0].computed(DType::F32),
            &self.dim,
            self.count as usize,
        )?;
        info.meaning_mut().role = Role::Classes;
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        let (block, planes) = (&input.0[0], output.area[0].bounds());
        let (classes, out) = (block.values.to_floats()?, cast_slice_mut::<_, f32>(output.bytes));
        out.fill(0.0);
        for (at, &class) in classes.iter().enumerate() {
            if class.fract() != 0.0 || !(0.0..self.count as f64).contains(&class) {
                if block.flags().is_none_or(|flags| flags[at] != 0) {
                    bail!(
                        OutOfBounds,
                        "the class {class} is not in 0..{}; `remap` it, or hide it with `valid_where`",
                        self.count
                    );
                }
            } else if planes.contains(&(class as usize)) {
                out[(class as usize - planes.start) * classes.len() + at] = 1.0;
            }
        }
        *output.valid = Some(None);
        if let Some(flags) = block.flags().filter(|_| output.wants_mask) {
            let mut mask = ScratchArray::flags(&output.shape, true)?;
            mask.bytes_mut()
                .chunks_exact_mut(flags.len())
                .for_each(|plane| plane.copy_from_slice(flags));
            *output.valid = Some(Some(mask));
        }
        Ok(())
    }
}
