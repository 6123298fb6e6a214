//! What files on a disk and objects at URLs have in common.

use crate::error::Error;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, SeekFrom};

/// What tells one version of a file from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct Stamp {
    pub len: u64,
    /// The nanoseconds from 1970 to its last modification, or a digest of an object's ETag.
    pub version: Option<u128>,
}

/// JSON has no numbers of 128 bits.
type Written = (u64, Option<[u8; 16]>);

impl From<Stamp> for Written {
    fn from(Stamp { len, version }: Stamp) -> Self {
        (len, version.map(u128::to_le_bytes))
    }
}

impl From<Written> for Stamp {
    fn from((len, version): Written) -> Self {
        Self { len, version: version.map(u128::from_le_bytes) }
    }
}

/// How old an answer about an object may be. The file system is always asked.
#[derive(Clone, Copy)]
pub enum Age {
    /// For opening it, or verifying it.
    Fresh,
    /// For the check before each read.
    Recent,
    /// For a part of something that was opened then: recent, and as fresh as that opening.
    #[cfg(feature = "zarr")]
    Since(#[cfg_attr(not(feature = "cloud"), allow(dead_code))] std::time::Instant),
}

/// One name in a folder.
#[derive(Clone)]
pub struct Entry {
    pub name: OsString,
    pub is_dir: bool,
    /// Whether it is a link that leads nowhere.
    pub is_dangling: bool,
}

/// A file at any depth below a folder.
pub struct Member {
    /// With forward slashes.
    pub name: String,
    /// Present if finding the file gave it.
    pub stamp: Option<Stamp>,
}

/// A checksum of samples of a file's or a folder's content, which a copy keeps.
pub type Fingerprint = std::num::NonZeroU32;

/// What a file or a folder was like when a reference to it was stored. Any part may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recorded {
    /// Absent for a folder.
    pub bytes: Option<u64>,
    /// A file's [`Stamp::version`], or a digest of the stamps in a folder.
    pub modified: Option<u64>,
    pub fingerprint: Option<Fingerprint>,
}

pub fn no_object() -> Error {
    io::Error::new(io::ErrorKind::NotFound, "there is no such object").into()
}

/// Where a seek leads from `position`, in a file of `len` bytes.
pub fn sought(to: SeekFrom, position: u64, len: u64) -> io::Result<u64> {
    let position = match to {
        SeekFrom::Start(at) => Some(at),
        SeekFrom::End(by) => len.checked_add_signed(by),
        SeekFrom::Current(by) => position.checked_add_signed(by),
    };
    Ok(position.ok_or(io::ErrorKind::InvalidInput)?)
}
