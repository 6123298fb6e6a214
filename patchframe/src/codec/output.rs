//! Puts what a codec decodes into the room that it was given.

#![allow(dead_code, reason = "some codecs are of formats that a build may lack")]

use crate::error::{Error, Result, ensure, error};
use std::fmt::Display;
use std::io::Read;

/// The first `len` bytes of `to`.
pub fn room(to: &mut [u8], len: usize) -> Result<&mut [u8]> {
    let most = to.len();
    to.get_mut(..len).ok_or_else(|| error!(Format, "it decodes to {len} bytes, not {most}"))
}

pub fn copy(from: &[u8], to: &mut [u8]) -> Result<usize> {
    room(to, from.len())?.copy_from_slice(from);
    Ok(from.len())
}

pub fn damaged(codec: &str, cause: impl Display) -> Error {
    error!(Format, "the {codec} stream is damaged: {cause}")
}

/// Reads a stream to its end, where its checksum is.
pub fn drain(codec: &str, stream: &mut dyn Read, to: &mut [u8]) -> Result<usize> {
    let mut read = |to: &mut [u8]| stream.read(to).map_err(|cause| damaged(codec, cause));
    let mut len = 0;
    while len < to.len() {
        match read(&mut to[len..])? {
            0 => return Ok(len),
            more => len += more,
        }
    }
    ensure!(read(&mut [0])? == 0, Format, "the {codec} stream holds more than {len} bytes");
    Ok(len)
}
