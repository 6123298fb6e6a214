//! Tables of text that are gzipped.

use super::fetch;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::formats::has_suffix;
use crate::limits;
use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

pub const SIGNATURE: [u8; 2] = [0x1f, 0x8b];

pub fn is_named(path: &Path) -> bool {
    has_suffix(path, &["gz"])
}

/// For a file on a disk.
pub fn is_gzipped(path: &Path) -> Result<bool> {
    let mut head = Vec::new();
    std::fs::File::open(path)?.take(2).read_to_end(&mut head)?;
    Ok(head == SIGNATURE)
}

/// The bytes of a file of text, unpacked if they are gzipped.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let stored = fetch::whole(path)?;
    if !stored.starts_with(&SIGNATURE) {
        return Ok(stored);
    }
    let (most, mut text) = (limits::UNPACKED_BYTES, Vec::new());
    let unpacked = MultiGzDecoder::new(&stored[..]).take(most + 1).read_to_end(&mut text);
    unpacked.map_err(|cause| Error::caused(ErrorKind::Format, cause).about("its gzip stream"))?;
    ensure!(text.len() as u64 <= most, Limit, "it unpacks to more than {most} bytes; split it");
    Ok(text)
}

/// Has `write` write to `out`, through gzip if `path` is named so.
pub fn write(
    path: &Path,
    out: &mut (dyn Write + Send),
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result,
) -> Result {
    if !is_named(path) {
        return write(out);
    }
    let mut packed = BufWriter::new(GzEncoder::new(out, Compression::default()));
    write(&mut packed)?;
    packed.into_inner().map_err(std::io::IntoInnerError::into_error)?.finish()?;
    Ok(())
}
