//! Sets a box of elements to zero.

use super::{Along, Input, Output, Transform};
use crate::array::Fill;
use crate::error::Result;
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

/// The box is in the item's coordinates, and spans all of any dimension that it does not name.
#[derive(Serialize, Deserialize)]
pub struct Erase(pub Vec<(Cow<'static, str>, Range<usize>)>);

impl Transform for Erase {
    built_in!("erase", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        Ok(inputs[0].clone())
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(mut output, _): Output<'_, AnyLazy>) -> Result {
        output.bytes.copy_from_slice(input.0[0].values.bytes());
        let mut place: Vec<_> = output.shape.iter().map(|&len| 0..len).collect();
        for (dim, range) in &self.0 {
            let axis = output.info.dim(dim)?;
            let Some((inside, _)) = output.area[axis].within(range.clone()) else { return Ok(()) };
            place[axis] = inside;
        }
        let zero = vec![0; output.dtype().size()];
        output.target().part(place).fill(&zero);
        Ok(())
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
