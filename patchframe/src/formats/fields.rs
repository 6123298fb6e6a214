//! Reads the fields of a binary header, with no way past its end.

use crate::error::{Result, error};
use crate::io::file::OpenFile;
use std::borrow::Cow;

/// `len` bytes of a file, borrowed if it is mapped.
pub fn bytes_at(file: &OpenFile, start: u64, len: u64) -> Result<Cow<'_, [u8]>> {
    let end = start.saturating_add(len);
    let mapped =
        file.mapped().and_then(|all| all.get(start.try_into().ok()?..end.try_into().ok()?));
    match mapped {
        Some(bytes) => Ok(Cow::Borrowed(bytes)),
        None => {
            let mut bytes = Vec::new();
            file.bytes(start..end, &mut bytes)?;
            Ok(Cow::Owned(bytes))
        }
    }
}

/// The part of a header that is still unread.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub rest: &'a [u8],
    pub big_endian: bool,
}

impl<'a> Fields<'a> {
    pub fn little_endian(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, big_endian: false }
    }

    pub fn big_endian(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, big_endian: true }
    }

    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(|| error!(Format, "a header is cut short"))
    }

    pub fn skip(&mut self, len: usize) -> Result<&mut Self> {
        self.take(len)?;
        Ok(self)
    }

    /// An unsigned integer of `width` bytes. One too large for `u64` saturates.
    pub fn uint(&mut self, width: usize) -> Result<u64> {
        let bytes = self.take(width)?.iter();
        let push = |value: u64, &byte| value.saturating_mul(256).saturating_add(u64::from(byte));
        Ok(if self.big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    }

    /// A size or a count of `width` bytes. One too large for `usize` saturates.
    pub fn size(&mut self, width: usize) -> Result<usize> {
        Ok(self.uint(width)?.try_into().unwrap_or(usize::MAX))
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }
}
