//! The untyped interface that every format, and every user's source, is read through.

use super::ArrayInfo;
use crate::array::{Fill, Run, Target};
use crate::error::Result;

/// One opened item: its parsed header, and the means to read its elements.
///
/// A reader lives as long as its dataset, so it holds no file descriptor of its own.
pub trait Reader: Send + Sync {
    fn info(&self) -> &ArrayInfo;

    /// The shape of the blocks that cost as much to read in part as whole, if there are any.
    /// [`read`](Self::read) is then only asked for one whole block, cut at the item's edges.
    fn decode_unit(&self) -> Option<&[usize]> {
        None
    }

    /// Writes every element of `out`, which has the item's type and the shape of `region`.
    /// The region is in bounds and not empty.
    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result;
}

/// What one read may use besides the item.
#[derive(Clone, Copy, Default)]
pub struct ReadContext<'a> {
    /// What stands in for samples that were never recorded. Without it, a gap is an error.
    pub gap_fill: Option<&'a Fill>,
}
