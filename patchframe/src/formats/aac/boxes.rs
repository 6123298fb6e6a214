//! The nested boxes of an MP4 file.

use crate::error::{Result, ensure, error};
use crate::formats::audio::peek;
use crate::formats::fields::{Fields, bytes_at};
use crate::io::file::OpenFile;
use crate::limits;
use std::borrow::Cow;
use std::ops::Range;

pub type Name = [u8; 4];

/// The name of the box that `head` begins with, and its body. It may claim more than the `room`.
fn header(head: &[u8], room: u64) -> Option<(Name, Range<u64>)> {
    let mut fields = Fields::big_endian(head);
    let (size, name) = (fields.uint(4).ok()?, *fields.take(4).ok()?.first_chunk()?);
    let body = match size {
        0 => 8..room,
        1 => 16..fields.uint(8).ok()?,
        _ => 8..size,
    };
    (body.start <= body.end).then_some((name, body))
}

/// A box at the top of the file.
pub struct Outer {
    pub name: Name,
    pub at: u64,
    body: Range<u64>,
}

impl Outer {
    /// The one that begins at byte `at`, if any does.
    pub fn at(file: &OpenFile, at: u64) -> Result<Option<Self>> {
        let found = header(&peek(file, at, 16)?, file.len().saturating_sub(at));
        Ok(found.map(|(name, body)| Self {
            name,
            at,
            body: at + body.start..at.saturating_add(body.end),
        }))
    }

    pub fn end(&self) -> u64 {
        self.body.end
    }

    pub fn read<'a>(&self, file: &'a OpenFile) -> Result<Cow<'a, [u8]>> {
        let len = self.body.end - self.body.start;
        ensure!(len <= limits::METADATA_BYTES, Limit, "an MP4 index of {len} bytes is too long");
        bytes_at(file, self.body.start, len)
    }
}

/// The body of a box.
#[derive(Clone, Copy)]
pub struct Body<'a>(pub &'a [u8]);

impl<'a> Body<'a> {
    /// The whole boxes in it.
    pub fn boxes(self) -> impl Iterator<Item = (Name, Self)> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let (name, body) = header(rest, rest.len() as u64)?;
            let whole = rest.split_off(..usize::try_from(body.end).ok()?)?;
            Some((name, Self(&whole[body.start as usize..])))
        })
    }

    pub fn all(self, name: &Name) -> impl Iterator<Item = Self> {
        self.boxes().filter(move |found| found.0 == *name).map(|found| found.1)
    }

    /// The first box at a path such as `mdia/minf`.
    pub fn find(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, |outer, name| {
            outer.boxes().find(|found| found.0 == name.as_bytes()).map(|found| found.1)
        })
    }

    pub fn needed(self, path: &str) -> Result<Self> {
        self.find(path).ok_or_else(|| error!(Format, "the MP4 file has no `{path}` box"))
    }

    /// Of a box that begins with a version and flags: the bytes in its times, the flags, and the rest.
    pub fn versioned(self) -> Result<(usize, u64, Fields<'a>)> {
        let mut fields = Fields::big_endian(self.0);
        let (version, flags) = (fields.byte()?, fields.uint(3)?);
        Ok((if version == 1 { 8 } else { 4 }, flags, fields))
    }

    /// What follows the version and the flags.
    pub fn fields(self) -> Result<Fields<'a>> {
        Ok(self.versioned()?.2)
    }

    /// The number after a header's two dates: a track's id, or the ticks in a second.
    pub fn after_dates(self) -> Result<u64> {
        let (width, _, mut fields) = self.versioned()?;
        fields.skip(2 * width)?.uint(4)
    }
}
