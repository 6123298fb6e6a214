//! Deflate streams, in a zlib or a gzip wrapper.
//!
//! On tiles of photos, this decoder takes half the time of zlib-rs or less, and three fifths of libdeflate's.

use super::expansion::Expansion;
use super::{Codec, Id, Setup};
use crate::error::{Result, bail};
use sirocco::Format;
use sirocco::inflate::{Decoder, Error};
use std::cell::RefCell;

thread_local! {
    static ZLIB: RefCell<Box<Decoder>> = RefCell::new(Box::new(Decoder::new(Format::Zlib)));
    static GZIP: RefCell<Box<Decoder>> = RefCell::new(Box::new(Decoder::new(Format::Gzip)));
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
    ZLIB.with_borrow_mut(|decoder| run(decoder, from, to))
}

/// Like [`inflate`], for one gzip member.
pub fn gunzip(from: &[u8], to: &mut [u8]) -> Result<usize> {
    GZIP.with_borrow_mut(|decoder| run(decoder, from, to))
}

fn run(decoder: &mut Decoder, from: &[u8], to: &mut [u8]) -> Result<usize> {
    let room = to.len();
    decoder.reset();
    match decoder.decompress(from, to, true) {
        Ok(progress) if progress.done => Ok(progress.output.len()),
        Ok(_) | Err(Error::BufferFull) => {
            bail!(Format, "the deflate stream holds more than {room} bytes")
        }
        Err(Error::Truncated) => bail!(Format, "the deflate stream is cut short"),
        Err(cause) => bail!(Format, "the deflate stream is damaged: {cause}"),
    }
}
