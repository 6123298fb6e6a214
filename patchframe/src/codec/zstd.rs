//! Zstandard: <https://www.rfc-editor.org/rfc/rfc8878>.
//!
//! The decoder in Rust takes about a third longer than the one in C. So a build with `zarr` or
//! `parquet`, where zstd is a usual codec, uses the one in C for every format.

use super::expansion::Expansion;
use super::output::damaged;
use super::{Codec, Setup};
use crate::error::Result;
use std::cell::RefCell;

#[cfg_attr(not(any(feature = "hdf5", feature = "tiff", feature = "zarr")), allow(dead_code))]
pub struct Zstd;

impl Codec for Zstd {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        frames(from, to)
    }

    fn expansion(&self) -> u64 {
        Expansion::ZSTD.0
    }
}

#[cfg(any(feature = "parquet", feature = "zarr"))]
pub fn frames(from: &[u8], to: &mut [u8]) -> Result<usize> {
    use zstd::zstd_safe::{DCtx, get_error_name};
    thread_local! {
        static STATE: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
    }
    let len = STATE.with_borrow_mut(|state| state.decompress(to, from));
    len.map_err(|code| damaged("zstd", get_error_name(code)))
}

#[cfg(not(any(feature = "parquet", feature = "zarr")))]
pub fn frames(from: &[u8], to: &mut [u8]) -> Result<usize> {
    use zrip_decode::context::DecompressContext;
    thread_local! {
        static STATE: RefCell<DecompressContext> = RefCell::new(DecompressContext::new());
    }
    let len = STATE.with_borrow_mut(|state| state.decompress_to_slice(from, to));
    len.map_err(|cause| damaged("zstd", cause))
}
