//! Tar files, which have a header before each member and no list of them.

use super::index::{Address, Index, Stored, tidied};
use super::member::fetch_all;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::io::file::{Cursor, DataFile, OpenFile};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use tar::{Archive, EntryType};

const BLOCK: u64 = 512;
/// Past members of up to this size, it is quicker to fetch everything than to ask for each header.
const SMALL_BYTES: u64 = 1 << 20;
const AHEAD_BYTES: u64 = 16 << 20;

/// The file from one of its headers on.
struct Rest<'a> {
    cursor: Cursor<'a>,
    start: u64,
}

impl Read for Rest<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cursor.read(buffer)
    }
}

impl Seek for Rest<'_> {
    /// The parser only skips ahead.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        Ok(self.cursor.seek(to)?.saturating_sub(self.start))
    }
}

/// Gives `visit` each file from the header at `start` on. Returns where the last entry ends.
fn walk(
    open: &OpenFile,
    start: u64,
    mut visit: impl FnMut(&str, Stored) -> Result<ControlFlow<()>>,
) -> Result<u64> {
    let mut cursor = open.cursor();
    cursor.seek(SeekFrom::Start(start))?;
    let (mut archive, mut end) = (Archive::new(Rest { cursor, start }), start);
    // Archives that were joined end to end have closing blocks between them.
    archive.set_ignore_zeros(true);
    for entry in archive.entries_with_seek()? {
        let mut entry = entry.map_err(|cause| damaged(cause, end))?;
        let is_sparse = |it: io::Result<tar::PaxExtension<'_>>| {
            it.is_ok_and(|it| it.key_bytes().starts_with(b"GNU.sparse."))
        };
        let (kind, header) = (entry.header().entry_type(), end);
        let has_holes = kind.is_gnu_sparse()
            || (kind.is_file()
                && entry.pax_extensions()?.is_some_and(|mut all| all.any(is_sparse)));
        let len = if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
        let first = start + entry.raw_file_position();
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        ensure!(
            len <= open.len().saturating_sub(first),
            Format,
            "the archive is cut short inside {name:?}"
        );
        end = first + len.next_multiple_of(BLOCK);
        let target =
            || String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        let link = |to: &str| Stored::Link(tidied(to).unwrap_or_else(|| format!("/{to}")).into());
        let stored = match kind {
            _ if has_holes => {
                Stored::Unreadable("it is stored with holes; pack it without `--sparse`".into())
            }
            _ if name.ends_with('/') => continue,
            EntryType::Regular | EntryType::Continuous => {
                Stored::Plain { address: Address { header, len }, start: first }
            }
            EntryType::Link => link(&target()),
            EntryType::Symlink if target().starts_with('/') => Stored::Link(target().into()),
            EntryType::Symlink => link(&format!("{name}/../{}", target())),
            _ => continue,
        };
        if visit(&name, stored)?.is_break() {
            break;
        }
    }
    Ok(end)
}

fn damaged(cause: io::Error, at: u64) -> Error {
    cause.downcast().unwrap_or_else(|cause| match at {
        0 => error!(Format, "the file does not begin as an uncompressed tar file does"),
        _ => Error::caused(ErrorKind::Format, cause)
            .about(format_args!("the archive is damaged or cut short after byte {at}")),
    })
}

pub fn list(file: &DataFile, open: &OpenFile) -> Result<Index> {
    let (mut index, mut fetched) = (Index::default(), 0);
    let end = walk(open, 0, |name, stored| {
        if let Stored::Plain { address, start } = stored
            && address.len <= SMALL_BYTES
            && start + AHEAD_BYTES / 2 > fetched
        {
            fetch_all(file, start.max(fetched)..start + AHEAD_BYTES);
            fetched = start + AHEAD_BYTES;
        }
        index.add(name, stored).map(ControlFlow::Continue)
    })?;
    ensure!(
        end + BLOCK <= open.len(),
        Format,
        "the archive has no closing block, so it is cut short"
    );
    Ok(index.finish())
}

/// The data of the member at `address`, if it is called `name`.
pub fn at(file: &DataFile, address: Address, name: &str) -> Result<Option<Range<u64>>> {
    let (open, mut found) = (file.acquire()?, None);
    let walked = walk(&open, address.header.min(open.len()), |name, stored| {
        found = Some((tidied(name.trim_start_matches("../")), stored));
        Ok(ControlFlow::Break(()))
    });
    match (walked, found) {
        (Ok(_), Some((own, Stored::Plain { address: now, start }))) if now == address => {
            Ok((own.as_deref() == Some(name)).then_some(start..start + address.len))
        }
        (Err(error), _) if error.kind() != ErrorKind::Format => Err(error),
        _ => Err(error!(Changed, "the archive has changed since its members were listed")),
    }
}
