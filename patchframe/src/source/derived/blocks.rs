//! What a step reads and what it writes, with their types forgotten.

use crate::array::{AnyArray, DType, Run, ScratchArray, Shape, Target};
use crate::error::Result;
use crate::source::{AnyLazy, ArrayInfo, Mask};
use std::any::Any;
use std::sync::OnceLock;

pub struct InputBlock<'a> {
    pub cell: &'a AnyLazy,
    /// That of all that the step may ask for.
    pub info: &'a ArrayInfo,
    /// Where the block lies in that.
    pub area: &'a [Run],
    pub values: ScratchArray,
    pub valid: Mask,
}

impl InputBlock<'_> {
    /// One byte for each element, unless all are valid.
    pub fn flags(&self) -> Option<&[u8]> {
        self.valid.as_deref().map(AnyArray::bytes)
    }
}

pub struct OutputBlock<'a> {
    pub info: &'a ArrayInfo,
    pub area: &'a [Run],
    pub shape: Shape,
    /// Aligned, and in C order.
    pub bytes: &'a mut [u8],
    /// If this stays `None`, validity follows from that of the inputs.
    pub valid: &'a mut Option<Mask>,
    /// If false, `valid` is not looked at.
    pub wants_mask: bool,
    /// What the step has worked out for the whole array.
    pub kept: &'a OnceLock<Box<dyn Any + Send + Sync>>,
}

impl OutputBlock<'_> {
    pub fn reborrow(&mut self) -> OutputBlock<'_> {
        OutputBlock { shape: self.shape.clone(), bytes: self.bytes, valid: self.valid, ..*self }
    }

    pub fn dtype(&self) -> DType {
        self.info.dtype
    }

    pub fn target(&mut self) -> Target<'_> {
        Target::new(self.bytes, &self.shape, self.info.dtype)
    }

    /// Has `arrange` write the values from those of `input`, and then the mask from its mask.
    pub fn rearrange(
        &mut self,
        input: &InputBlock<'_>,
        arrange: impl Fn(&AnyArray, &mut Target<'_>) -> Result,
    ) -> Result {
        arrange(&input.values, &mut self.target())?;
        *self.valid = Some(None);
        if let Some(valid) = input.valid.as_ref().filter(|_| self.wants_mask) {
            let mut moved = ScratchArray::new(&self.shape, DType::Bool)?;
            arrange(valid, &mut moved.target())?;
            *self.valid = Some(Some(moved));
        }
        Ok(())
    }
}
