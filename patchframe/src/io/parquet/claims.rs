//! Checks what a file says of itself. The decoder sets aside memory for any count or size that it is
//! given, and ends the process if there is none.

use super::thrift::{BINARY, I32, LIST, STRUCT, Thrift};
use crate::codec::expansion::Expansion;
use crate::error::{Result, ensure, error};
use crate::limits;
use parquet::basic::Compression;
use zlib_rs::crc32::crc32;

/// A list takes two levels of a schema, which the decoder reads by recursion.
const SCHEMA_DEPTH: usize = 2 * limits::LIST_DEPTH + 8;

/// Refuses a footer that does not hold all the row groups and columns that it counts.
pub fn check_footer(footer: &[u8]) -> Result {
    let mut depth = 0;
    // The decoder goes by a field's number, whatever type it is said to have.
    let walked = Thrift(footer).fields(|rest, number, kind| match (number, kind) {
        (2, LIST) => schema_depth(rest).map(|own| depth = depth.max(own)),
        (1 | 3, 4..=6) | (4 | 5 | 7, LIST) | (6, BINARY) | (8.., _) => rest.skip(kind),
        _ => None,
    });
    walked.ok_or_else(|| error!(Format, "the footer is damaged: it claims more than it holds"))?;
    ensure!(
        depth <= SCHEMA_DEPTH,
        Limit,
        "columns are nested more than {} deep",
        limits::LIST_DEPTH
    );
    Ok(())
}

/// A schema is a tree, listed depth first with each node's number of children.
fn schema_depth(rest: &mut Thrift<'_>) -> Option<usize> {
    let (nodes, _) = rest.list()?;
    let (mut awaited, mut depth) = (Vec::<u64>::new(), 0);
    for _ in 0..nodes {
        let children = integer_field(rest, 5)?;
        awaited.last_mut().into_iter().for_each(|siblings| *siblings -= 1);
        awaited.push(children);
        depth = depth.max(awaited.len());
        while awaited.pop_if(|left| *left == 0).is_some() {}
    }
    awaited.is_empty().then_some(depth)
}

/// Reads a struct, and gives its count of this number, or 0.
fn integer_field(rest: &mut Thrift<'_>, wanted: i16) -> Option<u64> {
    let mut found = 0;
    rest.fields(|rest, number, kind| match number == wanted {
        true => rest.integer().map(|count| found = count as u64),
        false => rest.skip(kind),
    })?;
    Some(found)
}

#[derive(Default)]
struct Page {
    is_index: bool,
    decoded: u64,
    stored: usize,
    checksum: Option<u32>,
    /// Those of a dictionary.
    entries: u64,
}

impl Page {
    fn read(rest: &mut Thrift<'_>) -> Option<Self> {
        let mut page = Self::default();
        rest.fields(|rest, number, kind| {
            match (number, kind) {
                (1, I32) => page.is_index = rest.integer()? == 1,
                (2, I32) => page.decoded = rest.integer()? as u64,
                (3, I32) => page.stored = rest.integer()?.try_into().ok()?,
                (4, I32) => page.checksum = Some(rest.integer()? as u32),
                (7, STRUCT) => page.entries = integer_field(rest, 1)?,
                (2..=4 | 7, _) => return None,
                _ => rest.skip(kind)?,
            }
            Some(())
        })?;
        Some(page)
    }
}

/// Refuses a column chunk with a page that fails its checksum, or cannot hold what it claims. Gives
/// the decoded size of each page that a reader meets.
pub fn check_pages(chunk: &[u8], compression: Compression) -> Result<Vec<usize>> {
    let expansion = match compression {
        Compression::UNCOMPRESSED => Expansion::NONE,
        Compression::GZIP(_) => Expansion::DEFLATE,
        // Snappy expands less than LZ4 does.
        Compression::SNAPPY | Compression::LZ4 | Compression::LZ4_RAW => Expansion::LZ4,
        _ => Expansion::ZSTD,
    };
    let (mut rest, mut sizes) = (Thrift(chunk), Vec::new());
    while !rest.0.is_empty() {
        let page = Page::read(&mut rest);
        let page = page.and_then(|page| Some((rest.0.split_off(..page.stored)?, page)));
        let (bytes, page) =
            page.ok_or_else(|| error!(Format, "the header of a page is damaged"))?;
        ensure!(
            page.checksum.is_none_or(|sum| sum == crc32(0, bytes)),
            Format,
            "the file is damaged: a page does not match its checksum"
        );
        expansion.check(bytes.len() as u64, page.decoded)?;
        // A boolean takes a bit, and any other value more.
        let (entries, size) = (page.entries, page.decoded);
        ensure!(entries / 8 <= size, Format, "{size} bytes are too few for {entries} values");
        sizes.extend((!page.is_index).then_some(size as usize));
    }
    Ok(sizes)
}
