//! What the decoders of all formats share.

pub(crate) mod expansion;
#[cfg(any(feature = "hdf5", feature = "tiff", feature = "zarr"))]
pub(crate) mod inflate;
#[cfg(any(feature = "hdf5", feature = "jpeg", feature = "png", feature = "zarr"))]
pub(crate) mod scratch;

/// Up to this size, memory is set aside for a block on its header's word alone.
pub const SMALL_BLOCK_BYTES: usize = 16 << 20;
