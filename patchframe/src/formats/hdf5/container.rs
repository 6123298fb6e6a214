//! The superblock, and the means to fetch and verify the structures that addresses point at.

use crate::codec::checksums::lookup3;
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::{Fields, bytes_at};
use crate::io::file::OpenFile;
use std::borrow::Cow;
use std::collections::HashSet;

pub const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// A signature and a version.
pub const TAG: usize = 5;
pub const CHECKSUM: usize = 4;

/// What is needed to follow an address.
#[derive(Clone, Copy)]
pub struct Superblock {
    /// Where addresses count from: the end of the user's own block.
    base: u64,
    /// The bytes in an address.
    pub address_width: usize,
    /// The bytes in a length.
    pub length_width: usize,
    pub root: u64,
}

/// An open HDF5 file. Addresses that come from it are offsets in the file.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub file: &'a OpenFile,
    pub superblock: Superblock,
}

impl<'a> Container<'a> {
    pub fn open(file: &'a OpenFile) -> Result<Self> {
        let (mut base, file_len) = (0, file.len());
        let head = loop {
            ensure!(base < file_len, Format, "this is not an HDF5 file");
            let head = bytes_at(file, base, (file_len - base).min(128))?;
            if head.starts_with(SIGNATURE) {
                break head;
            }
            base = (base * 2).max(512);
        };
        let mut fields = Fields::little_endian(&head[SIGNATURE.len()..]);
        let version = fields.byte()?;
        let (before_widths, after_widths) = match version {
            0 => (4, 9),
            1 => (4, 13),
            2 | 3 => (0, 1),
            _ => bail!(Unsupported, "version {version} of HDF5's superblock is not supported"),
        };
        let (address_width, length_width) = (fields.skip(before_widths)?.size(1)?, fields.size(1)?);
        let usual = [address_width, length_width].iter().all(|width| matches!(width, 2 | 4 | 8));
        ensure!(usual, Format, "addresses of {address_width} and lengths of {length_width} bytes");
        let superblock = Superblock { base, address_width, length_width, root: 0 };
        let mut this = Self { file, superblock };

        let stated_base = fields.skip(after_widths)?.uint(address_width)?;
        let end = fields.skip(address_width)?.uint(address_width)?;
        let end = end.saturating_sub(stated_base).saturating_add(base);
        if version < 2 {
            fields.skip(address_width + length_width)?;
        }
        this.superblock.root = this.required_address(&mut fields)?;
        if version >= 2 {
            this.verified(base, head.len() - fields.rest.len())?;
        }
        ensure!(end <= file_len, Format, "the file is cut short: {file_len} bytes of {end}");
        Ok(this)
    }

    /// `None` for the address that stands for nothing.
    pub fn address(&self, fields: &mut Fields<'_>) -> Result<Option<u64>> {
        let Superblock { address_width, base, .. } = self.superblock;
        let address = fields.uint(address_width)?;
        let defined = address != u64::MAX >> (64 - 8 * address_width);
        // Far past any file's end, with room left for the arithmetic on it.
        Ok(defined.then(|| address.min(1 << 62) + base))
    }

    pub fn required_address(&self, fields: &mut Fields<'_>) -> Result<u64> {
        self.address(fields)?.ok_or_else(|| error!(Format, "a header lacks an address"))
    }

    pub fn length(&self, fields: &mut Fields<'_>) -> Result<usize> {
        fields.size(self.superblock.length_width)
    }

    /// The bytes taken by so many addresses and lengths.
    pub fn widths(&self, addresses: usize, lengths: usize) -> usize {
        addresses * self.superblock.address_width + lengths * self.superblock.length_width
    }

    pub fn bytes(&self, at: u64, len: usize) -> Result<Cow<'a, [u8]>> {
        bytes_at(self.file, at, len as u64)
    }

    /// Fails unless the file holds `len` bytes at `at`.
    pub fn check_holds(&self, at: u64, len: u64) -> Result {
        let (end, file_len) = (at.saturating_add(len), self.file.len());
        ensure!(end <= file_len, Format, "the file ends at byte {file_len}, before {end}");
        Ok(())
    }

    /// The `len` bytes of a structure that begins with `signature`.
    pub fn signed(&self, signature: &str, at: u64, len: usize) -> Result<Cow<'a, [u8]>> {
        let bytes = self.bytes(at, len)?;
        ensure!(bytes.starts_with(signature.as_bytes()), Format, "no {signature} at byte {at}");
        Ok(bytes)
    }

    /// The `len` bytes of a structure that its checksum follows.
    pub fn verified(&self, at: u64, len: usize) -> Result<Cow<'a, [u8]>> {
        let bytes = self.bytes(at, len)?;
        let stored = self.bytes(at + len as u64, CHECKSUM)?;
        // A fuzzer would never get past these checksums, nor could its harness find them all.
        let intact = cfg!(fuzzing) || *stored == lookup3(&bytes).to_le_bytes();
        ensure!(intact, Format, "the header at byte {at} fails its checksum");
        Ok(bytes)
    }

    /// The `len` bytes of a structure with both a signature and a checksum.
    pub fn sealed(&self, signature: &str, at: u64, len: usize) -> Result<Cow<'a, [u8]>> {
        self.signed(signature, at, TAG.min(len))?;
        self.verified(at, len)
    }

    pub fn visits(&self) -> Visits {
        Visits { seen: HashSet::new(), bytes_left: self.file.len() }
    }
}

/// Bounds a walk over linked blocks, which in a sound file neither repeat nor overlap.
pub struct Visits {
    seen: HashSet<u64>,
    bytes_left: u64,
}

impl Visits {
    pub fn enter(&mut self, at: u64, len: usize) -> Result {
        let left = self.bytes_left.checked_sub(len as u64).filter(|_| self.seen.insert(at));
        self.bytes_left =
            left.ok_or_else(|| error!(Format, "the block at byte {at} overlaps another"))?;
        Ok(())
    }
}

/// The fewest bytes that hold `value`.
pub fn width_of(value: usize) -> usize {
    value.max(1).ilog2() as usize / 8 + 1
}

/// The bytes before the first NUL.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(until_nul(bytes)).into_owned()
}
