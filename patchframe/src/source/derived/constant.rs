//! A number as an array of no dimensions, so that a step takes numbers as it takes arrays.

use super::{Along, AnyStep, AnyTransform, Derived, Habits, InputBlock, Needs, OutputBlock};
use crate::array::{DType, Fill};
use crate::error::{Error, ErrorKind, Result};
use crate::source::{AnyLazy, ArrayInfo, Descriptor, Reach};
use serde::Deserialize;
use std::sync::{Arc, OnceLock};

pub struct Constant {
    value: Fill,
    dtype: DType,
    descriptor: OnceLock<Descriptor>,
}

impl Constant {
    pub const NAME: &str = "patchframe.constant";

    fn step(value: Fill, dtype: DType) -> AnyStep {
        AnyStep(Arc::new(Self { value, dtype, descriptor: OnceLock::new() }))
    }

    pub fn reopen(descriptor: &Descriptor) -> Result<AnyStep> {
        let read = Deserialize::deserialize(descriptor.recipe()?);
        let (value, dtype) = read.map_err(|cause| Error::caused(ErrorKind::Format, cause))?;
        Ok(Self::step(value, dtype))
    }
}

impl AnyLazy {
    /// Its fill is its value, so that a step can work out what becomes of another input's.
    pub(crate) fn constant(value: Fill, dtype: DType) -> Self {
        let item = Derived::item(Constant::step(value, dtype), Vec::new(), Vec::new());
        Self::whole(item.expect("one step is within the limits")).fill(value)
    }
}

impl AnyTransform for Constant {
    fn label(&self) -> &'static str {
        "constant"
    }

    fn descriptor(&self) -> &Descriptor {
        let recipe = || serde_json::to_value((self.value, self.dtype)).ok();
        self.descriptor.get_or_init(|| Descriptor::new(Self::NAME, Reach::Portable, recipe()))
    }

    fn habits(&self) -> Habits {
        Habits::MOVING
    }

    fn along(&self, _: &str) -> Along {
        Along::Whole
    }

    fn info(&self, _: &[ArrayInfo]) -> Result<ArrayInfo> {
        let mut info = ArrayInfo::new([""; 0], &[], self.dtype);
        // Arithmetic moves an array's black and white as it moves its values.
        info.meaning_mut().levels = vec![[self.value.to_f64(); 2]];
        Ok(info)
    }

    fn needs(&self, _: &mut Needs<'_>) -> Result {
        Ok(())
    }

    fn run(&self, _: &[InputBlock<'_>], output: &mut OutputBlock<'_>) -> Result {
        output.bytes.copy_from_slice(&self.value.encode(self.dtype)?);
        Ok(())
    }

    fn fill(&self, _: &[Option<Fill>]) -> Option<Fill> {
        Some(self.value)
    }

    fn is_identity(&self, _: &[ArrayInfo], _: &ArrayInfo) -> bool {
        false
    }
}
