//! Zip files, which list their members at their end.

use super::index::{Address, Index, Stored};
use super::member::Packing;
use super::{Container, Member, Unpacked};
use crate::codec::expansion::Expansion;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::io::file::OpenFile;
use crate::limits;
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

/// The part of a member's own header that comes before its name.
const HEADER_BYTES: u64 = 30;
/// A member that inflates to more is kept on the disk, and not in memory.
const LARGE_BYTES: u64 = 16 << 20;

#[derive(Clone)]
pub struct Zipped {
    /// With its size as it is stored.
    pub address: Address,
    deflated: Option<Deflated>,
}

#[derive(Clone, Copy)]
struct Deflated {
    len: u64,
    checksum: u32,
}

/// The zip crate reports damage as it does a failing disk or store, which may yet recover.
fn damaged(cause: impl Into<ZipError>) -> Error {
    match cause.into() {
        ZipError::Io(cause) => {
            cause.downcast().unwrap_or_else(|cause| match cause.raw_os_error() {
                Some(_) => cause.into(),
                None => Error::caused(ErrorKind::Format, cause),
            })
        }
        cause => Error::caused(ErrorKind::Format, cause),
    }
}

pub fn list(open: &OpenFile) -> Result<Index> {
    let archive = ZipArchive::new(BufReader::new(open.cursor())).map_err(damaged)?;
    ensure!(!archive.has_duplicate_names(), Format, "several of its members have one name");
    let mut index = Index::default();
    for number in 0..archive.len() {
        let entry = archive.by_index_data(number).map_err(damaged)?;
        let address = Address { header: entry.header_start(), len: entry.compressed_size() };
        let deflated = Deflated { len: entry.size(), checksum: entry.crc32() };
        let unreadable = |cause: &str| Stored::Unreadable(cause.into());
        let stored = match entry.compression() {
            _ if entry.is_dir() => continue,
            _ if entry.encrypted() => unreadable("it is encrypted"),
            _ if entry.is_symlink() => {
                unreadable("it is a link, which is not followed in a zip file")
            }
            CompressionMethod::Stored => Stored::Zipped(Zipped { address, deflated: None }),
            CompressionMethod::Deflated => {
                Stored::Zipped(Zipped { address, deflated: Some(deflated) })
            }
            other => unreadable(&format!(
                "its compression is {other}; zip it with deflate, or with none"
            )),
        };
        // Linux and macOS write UTF-8 without saying so, and old Windows tools backslashes.
        let name = str::from_utf8(entry.name_raw()).map(Into::into).or_else(|_| entry.name());
        index.add(&name.map_err(damaged)?.replace('\\', "/"), stored)?;
    }
    Ok(index.finish())
}

impl Zipped {
    pub fn open(&self, container: &Arc<Container>) -> Result<Member> {
        let (open, Address { header, len }) = (container.file.acquire()?, self.address);
        let mut scratch = Vec::new();
        let head = open.bytes(header..header.saturating_add(HEADER_BYTES), &mut scratch)?;
        ensure!(head.starts_with(b"PK\x03\x04"), Format, "its header in the archive is damaged");
        let size = |at: usize| u64::from(u16::from_le_bytes([head[at], head[at + 1]]));
        let start = header + HEADER_BYTES + size(26) + size(28);
        ensure!(len <= open.len().saturating_sub(start), Format, "the archive ends inside it");
        let Some(deflated) = self.deflated else {
            return Ok(Member::stored(container, start..start + len));
        };
        let most = limits::UNPACKED_BYTES;
        ensure!(
            deflated.len <= most,
            Limit,
            "it inflates to more than {most} bytes; zip it with no compression"
        );
        Expansion::DEFLATE.check(len, deflated.len)?;
        Ok(Member::packed(container, start..start + len, Arc::new(deflated), 0..deflated.len))
    }
}

impl Packing for Deflated {
    fn unpack(&self, file: &OpenFile, stored: Range<u64>) -> Result<Unpacked> {
        let mut cursor = file.cursor();
        cursor.seek(SeekFrom::Start(stored.start))?;
        let inflated = DeflateDecoder::new(cursor.take(stored.end - stored.start));
        let mut inflated = CrcReader::new(inflated.take(self.len + 1));
        Unpacked::collect(self.len > LARGE_BYTES, |out| {
            let len = io::copy(&mut inflated, out).map_err(damaged)?;
            let is_sound = len == self.len && inflated.crc().sum() == self.checksum;
            ensure!(is_sound, Format, "it is damaged: it does not match its size and checksum");
            Ok(())
        })
    }
}
