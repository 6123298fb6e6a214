//! Zstandard: <https://www.rfc-editor.org/rfc/rfc8878>.
//!
//! The decoder in Rust takes about a third longer than the one in C. So a build with `zarr`, where
//! zstd is the usual codec, uses the one in C for every format.

use super::expansion::Expansion;
use super::output::damaged;
use super::{Codec, Setup};
use crate::error::Result;
use std::cell::RefCell;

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

#[cfg(feature = "zarr")]
pub fn frames(from: &[u8], to: &mut [u8]) -> Result<usize> {
    use zstd::zstd_safe::{DCtx, get_error_name};
    thread_local! {
        static STATE: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
    }
    let len = STATE.with_borrow_mut(|state| state.decompress(to, from));
    len.map_err(|code| damaged("zstd", get_error_name(code)))
}

#[cfg(not(feature = "zarr"))]
pub fn frames(from: &[u8], to: &mut [u8]) -> Result<usize> {
    use zrip_decode::context::DecompressContext;
    thread_local! {
        static STATE: RefCell<DecompressContext> = RefCell::new(DecompressContext::new());
    }
    let len = STATE.with_borrow_mut(|state| state.decompress_to_slice(from, to));
    len.map_err(|cause| damaged("zstd", cause))
}
