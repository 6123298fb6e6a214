//! What the decoders of all formats share.

pub(crate) mod expansion;
#[cfg(any(feature = "hdf5", feature = "tiff", feature = "zarr"))]
pub(crate) mod inflate;
// Most formats use some part of it.
#[cfg_attr(not(feature = "tiff"), allow(dead_code))]
pub(crate) mod scratch;

/// Up to this size, memory is set aside for a block on its header's word alone.
pub const SMALL_BLOCK_BYTES: usize = 16 << 20;
