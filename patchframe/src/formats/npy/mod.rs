//! NumPy's [NPY](https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html) files.

pub(super) mod header;
mod write;

pub use write::{npy_header, write_npy};

use super::raw::RawArray;
use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::error::Result;
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use header::Header;
use std::path::Path;

/// NPY files of elements `T`, whose dimensions are those of `D`, in order.
///
/// Either byte order and either memory order is read, and only the part in view.
///
/// ```
/// use patchframe::formats::{Npy, write_npy};
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("grid.npy");
/// write_npy(std::fs::File::create(&path)?, &array![[1_i16, 2], [3, 4]].into())?;
///
/// let grid = Npy::<i16, (Y, X)>::open(&path)?;
/// assert_eq!(grid.slice(X(1)..)?.load()?, array![[2], [4]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Npy<T, D> = Files<NpyFormat, T, D>;

/// The format of [`Npy`].
#[derive(Debug)]
pub enum NpyFormat {}

impl Sealed for NpyFormat {}
impl Format for NpyFormat {
    const NAME: &'static str = "npy";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        head.starts_with(header::MAGIC)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let header = Header::read(file.acquire()?.cursor())?;
        let (info, array) = header.locate(0, file.len())?;
        Ok(Box::new(NpyReader { file, info, array }))
    }
}

pub(super) struct NpyReader {
    pub file: DataFile,
    pub info: ArrayInfo,
    pub array: RawArray,
}

impl Reader for NpyReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn has_plain_rows(&self) -> bool {
        self.array.has_plain_rows(&self.file)
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.array
            .ranges(region, self.info.dtype.size(), &mut |range| self.file.want(range, wanted));
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        self.array.read(&self.file.acquire()?, region, out)
    }
}
