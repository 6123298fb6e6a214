//! The untyped interface that every format, and every user's source, is read through.

use super::{ArrayInfo, ChunkUse, Item, Mask, ReadContext};
use crate::array::{Run, Runs, Target};
use crate::error::Result;
use crate::io::remote::Wanted;
use std::path::Path;

/// Is given a path that samples come from. It may be a folder, all of which then counts.
pub type VisitFile<'a> = dyn FnMut(&Path) + 'a;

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

    /// Whether [`read`](Self::read) can also be asked for a part of a block, and then does less.
    fn reads_parts(&self) -> bool {
        false
    }

    /// Whether the rows along its first dimension lie uncompressed, one after another, in a file that
    /// is read through the system. Such a reader must implement [`check`](Self::check).
    fn has_plain_rows(&self) -> bool {
        false
    }

    /// Looks at a large block before memory is set aside for it, if opening the item could not.
    /// Refuses one that is too short for its size. For one that was never written, fills `out`,
    /// which stands for any part of it, and returns true.
    fn check_large_block(&self, _block: &[Run], _out: &mut Target<'_>) -> Result<bool> {
        Ok(false)
    }

    /// Whether a block has not been seen to be written, and may yet be. The cache must not keep
    /// what stands in for it, so [`check_large_block`](Self::check_large_block) is asked, whatever its size.
    fn may_be_unwritten(&self, _block: &[Run]) -> bool {
        false
    }

    /// Fails if what `region` is read from has changed. Asked when the cache has spared a read.
    fn check(&self, _region: &[Run]) -> Result {
        Ok(())
    }

    /// For a reader that reads other items: calls [`Item::chunks`](super::Item::chunks) on each
    /// part of them that `region` needs, so that the cache can foresee the read. Chunks are known
    /// by their `Item`, so it must be the one that [`read`](Self::read) will use.
    fn inner_chunks(&self, _region: &[Run], _visit: &mut dyn FnMut(ChunkUse)) -> Result {
        Ok(())
    }

    /// For an item that is made of several files: names those that its header and `region` come
    /// from, present or not, and returns true. The region is in bounds and not empty.
    fn inner_files(&self, _region: Option<&[Run]>, _visit: &mut VisitFile<'_>) -> Result<bool> {
        Ok(false)
    }

    /// Names the bytes of objects that reading `region` needs, so that they can be fetched ahead
    /// and together. The region may cross blocks. A guess does no harm: reads fetch what is missing.
    fn want(&self, _region: &[Run], _wanted: &mut Wanted) -> Result {
        Ok(())
    }

    /// For a derived array: the first item that `region` is made from, and the part of it.
    fn first_input(&self, _region: &[Run]) -> Result<Option<(Item, Runs)>> {
        Ok(None)
    }

    /// The file's own mask: bytes that are zero where an element is hidden. It has the item's
    /// shape, or a length of 1 along a dimension that it does not vary in.
    fn mask(&self) -> Option<&Item> {
        None
    }

    /// Copies of the item that span it in fewer elements, the largest first.
    fn overviews(&self) -> &[Item] {
        &[]
    }

    /// For a reader that knows more of its elements' validity than the header tells: reads as
    /// [`read`](Self::read) does, into an `out` with no gaps, and gives the mask.
    fn read_masked(
        &self,
        _region: &[Run],
        _out: &mut Target<'_>,
        _context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        None
    }

    /// Writes every element of `out`, which has the item's type and the shape of `region`.
    /// The region is in bounds and not empty.
    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result;
}
