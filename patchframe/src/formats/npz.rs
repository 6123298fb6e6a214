//! NumPy's NPZ files: a ZIP archive with one NPY file for each array.

use super::npy::NpyReader;
use super::npy::header::Header;
use super::raw::RawArray;
use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::codec::expansion::Expansion;
use crate::error::{Error, ErrorKind, Result, bail, ensure, error};
use crate::io::file::FileAccess;
use crate::io::file::{Cursor, DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::limits;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use std::io::{self, BufReader, Read};
use std::path::Path;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

/// One array of NPZ files, named by [`OpenOptions::variable`] if there are several.
///
/// An array from `numpy.savez` is read in part. One from `numpy.savez_compressed` is decoded
/// whole, and kept in the chunk cache.
///
/// ```no_run
/// use patchframe::formats::{Npz, OpenOptions};
/// use patchframe::prelude::*;
/// use patchframe::source::Handle;
///
/// let masks = Handle::new(Npz::<u8, (Y, X)>::with(OpenOptions::new().variable("mask")))?;
/// let mask = masks.item("scene.npz").load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Npz<T, D> = Files<NpzFormat, T, D>;

/// The format of [`Npz`].
#[derive(Debug)]
pub enum NpzFormat {}

impl Sealed for NpzFormat {}
impl Format for NpzFormat {
    const NAME: &'static str = "npz";
    const OPTIONS: &'static [&'static str] = &["variable"];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        let [b'P', b'K', 3, 4, ..] = head else { return false };
        let name =
            |len: &[u8]| head.get(30..30 + usize::from(u16::from_le_bytes([len[0], len[1]])));
        head.get(26..28).and_then(name).is_some_and(|name| name.ends_with(b".npy"))
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        let file = DataFile::open(path, FileAccess::Positioned)?.acquire()?;
        Ok(arrays(&archive(&file)?)?.into_iter().map(|(_, name)| name).collect())
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        let mut archive = archive(&open)?;
        let entry = choose(&arrays(&archive)?, options.variable.as_deref())?;
        let mut member = archive.by_index(entry).map_err(unreadable)?;
        let (header, size) = (Header::read(Member(&mut member))?, member.size());
        if let (CompressionMethod::Stored, Some(start)) =
            (member.compression(), member.data_start())
        {
            let (info, array) = header.locate(start, start.saturating_add(size).min(file.len()))?;
            return Ok(Box::new(NpyReader { file, info, array }));
        }
        let possible = size <= Expansion::DEFLATE.most(member.compressed_size().min(file.len()));
        ensure!(possible, Format, "the file is too short for an array of {size} bytes");
        let limit = limits::CHUNK_BYTES;
        ensure!(size <= limit, Limit, "a compressed array may hold {limit} bytes, not {size}");
        let (info, array) = header.locate(0, size)?;
        // All of it would be inflated, however small the array.
        let spare = size.saturating_sub(header.end());
        ensure!(
            spare == 0,
            Format,
            "the array is followed by {spare} bytes that are no part of it"
        );
        let start = member.data_start().unwrap_or(0);
        let place = start..start.saturating_add(member.compressed_size());
        Ok(Box::new(Compressed { file, entry, place, info, array }))
    }
}

type Archive<'a> = ZipArchive<BufReader<Cursor<'a>>>;

fn unreadable(cause: ZipError) -> Error {
    damage_or_failure(match cause {
        ZipError::Io(cause) => cause,
        _ => cause.into(),
    })
}

/// The ZIP reader reports damage as it does a failing disk or store, which may yet recover.
fn damage_or_failure(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| match (cause.raw_os_error(), cause.kind()) {
        (Some(_), _) => Error::caused(ErrorKind::Io, cause),
        (None, io::ErrorKind::Unsupported) => Error::caused(ErrorKind::Unsupported, cause),
        (None, _) => Error::caused(ErrorKind::Format, cause),
    })
}

/// A member of the archive, whose errors have their true kinds.
struct Member<R>(R);

impl<R: Read> Read for Member<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| io::Error::other(damage_or_failure(cause)))
    }
}

fn archive(file: &OpenFile) -> Result<Archive<'_>> {
    ZipArchive::new(BufReader::new(file.cursor())).map_err(unreadable)
}

/// The number and the name of each array.
fn arrays(archive: &Archive<'_>) -> Result<Vec<(usize, String)>> {
    let mut arrays = Vec::new();
    for (entry, name) in archive.file_names().enumerate() {
        arrays.extend(name.map_err(unreadable)?.strip_suffix(".npy").map(|it| (entry, it.into())));
    }
    Ok(arrays)
}

fn choose(arrays: &[(usize, String)], variable: Option<&str>) -> Result<usize> {
    let names = || arrays.iter().map(|(_, name)| &**name).collect::<Vec<_>>().join(", ");
    match (variable, arrays) {
        (_, []) => bail!(Format, "the archive holds no NPY file"),
        (None, [(only, _)]) => Ok(*only),
        (None, _) => bail!(InvalidArgument, "pick one array as the `variable`: {}", names()),
        (Some(wanted), _) => {
            let found = arrays.iter().find(|(_, name)| name == wanted).map(|(entry, _)| *entry);
            found.ok_or_else(|| error!(InvalidArgument, "there is no `{wanted}` among {}", names()))
        }
    }
}

struct Compressed {
    file: DataFile,
    entry: usize,
    /// Its compressed bytes.
    place: std::ops::Range<u64>,
    info: ArrayInfo,
    /// Where its elements lie once it is inflated.
    array: RawArray,
}

impl Reader for Compressed {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        Some(self.info.shape())
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, _: &[Run], wanted: &mut Wanted) -> Result {
        self.file.want(self.place.clone(), wanted);
        Ok(())
    }

    fn read(&self, whole: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let file = self.file.acquire()?;
        let mut archive = archive(&file)?;
        let member = archive.by_index(self.entry).map_err(unreadable)?;
        let (size, mut inflated) = (member.size(), Vec::new());
        // The checksum is checked on reaching the end, so one byte more is asked for.
        let found = Member(member).take(size + 1).read_to_end(&mut inflated)?;
        ensure!(found as u64 == size, Format, "the array does not inflate to its {size} bytes");
        self.array.copy(&inflated, whole, out);
        Ok(())
    }
}
