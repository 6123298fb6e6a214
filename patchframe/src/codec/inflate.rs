//! Deflate streams, in a zlib or a gzip wrapper.

use super::expansion::Expansion;
use super::{Codec, Id, Setup};
use crate::error::{Result, bail};
use std::cell::RefCell;
use zlib_rs::{Inflate, InflateFlush, Status};

thread_local! {
    static STATE: RefCell<Inflate> = RefCell::new(Inflate::new(true, 15));
}

pub struct Deflate {
    is_gzip: bool,
}

impl Codec for Deflate {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        Ok(Self { is_gzip: setup.id() == Id::Zarr("gzip") })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        if self.is_gzip { gunzip(from, to) } else { inflate(from, to) }
    }

    fn expansion(&self) -> u64 {
        Expansion::DEFLATE.0
    }
}

/// Decodes a whole zlib stream into the start of `to`, and returns its length.
pub fn inflate(from: &[u8], to: &mut [u8]) -> Result<usize> {
    STATE.with_borrow_mut(|state| {
        state.reset(true);
        run(state, from, to)
    })
}

/// Like [`inflate`], for one gzip member.
pub fn gunzip(from: &[u8], to: &mut [u8]) -> Result<usize> {
    // Adding 16 to the window's bits asks for gzip, which a reset would forget.
    run(&mut Inflate::new(true, 15 + 16), from, to)
}

fn run(state: &mut Inflate, from: &[u8], to: &mut [u8]) -> Result<usize> {
    match state.decompress(from, to, InflateFlush::Finish) {
        Ok(Status::StreamEnd) => Ok(state.total_out() as usize),
        Ok(_) if state.total_in() == from.len() as u64 => {
            bail!(Format, "the deflate stream is cut short")
        }
        Ok(_) => bail!(Format, "the deflate stream holds more than {} bytes", to.len()),
        Err(error) => {
            let cause = state.error_message().unwrap_or(error.as_str());
            bail!(Format, "the deflate stream is damaged: {cause}")
        }
    }
}
