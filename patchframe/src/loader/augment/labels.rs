//! Moves the slices of a batch as its arrays have moved.

use super::Row;
use crate::error::Result;
use crate::loader::inputs::Inputs;
use crate::schema::Column;

/// `dims` are those that the built-in augmentations may move. `rows` is empty if the loader has no
/// augmentation, and each tells the dimensions that it has moved, also by the user's own.
pub fn follow(
    _inputs: &Inputs,
    _dims: &[&str],
    _rows: &[Row<'_>],
    _before: &[Column],
    _after: &mut [Column],
) -> Result {
    Ok(())
}
