//! HDF5 and netCDF-4 files.
//!
//! The format: <https://support.hdfgroup.org/documentation/hdf5/latest/_f_m_t3.html>. Only the
//! headers on the way to the chosen dataset are read.

mod btree;
mod chunk_index;
mod chunked;
mod clock;
mod container;
mod das;
mod datatype;
mod describe;
mod filters;
mod group;
mod heap;
mod object;
mod options;
mod stored;
mod values;

use super::variables::{no_such_variable, only_variable};
use super::{Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::dims::{Distance, Time};
use crate::error::Result;
use crate::io::file::DataFile;
use crate::io::file::FileAccess;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use container::{Container, SIGNATURE};
use options::Hdf5Options;
use std::path::Path;
use stored::Stored;

/// Datasets in HDF5 and netCDF-4 files, holding elements of type `T` along the dimensions `D`.
///
/// Values are read as stored, with no scale, offset or mask. If a file has several datasets,
/// [`OpenOptions::variable`] picks one.
///
/// ```no_run
/// use patchframe::formats::{Hdf5, OpenOptions};
/// use patchframe::prelude::*;
/// use patchframe::source::Handle;
///
/// let files = Hdf5::<f32, (Y, X)>::with(OpenOptions::new().variable("maps/height"));
/// let corner = Handle::new(files)?.item("survey.h5").slice(Y(0)..Y(256))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Hdf5<T, D> = Files<Hdf5Format, T, D>;

/// Fibre-optic recordings in HDF5, in any [`Dialect`](super::Dialect).
///
/// ```no_run
/// use patchframe::formats::Das;
/// use patchframe::{Metres, Seconds};
///
/// let recording = Das::<f32>::open("142329.hdf5")?;
/// let first_second = recording.slice(Seconds(0.0)..Seconds(1.0))?;
/// let window = first_second.slice(Metres(1200.0)..Metres(1500.0))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Das<T> = Hdf5<T, (Time, Distance)>;

/// The format of [`Hdf5`] and [`Das`].
#[derive(Debug)]
pub enum Hdf5Format {}

impl Sealed for Hdf5Format {}
impl Format for Hdf5Format {
    const NAME: &'static str = "hdf5";
    const OPTIONS: &'static [&'static str] = &["variable", "overlap"];
    type Options = Hdf5Options;

    fn recognises(head: &[u8]) -> bool {
        // A user's own block may come first.
        let signed = |at| head.get(at..).is_some_and(|rest: &[u8]| rest.starts_with(SIGNATURE));
        [0, 512, 1024, 2048].into_iter().any(signed)
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        Container::open(&DataFile::open(path, FileAccess::default())?.acquire()?)?.variables()
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let own = Hdf5Options::of(options)?;
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        let container = Container::open(&open)?;
        let dialect = match (own.dialect, &options.variable) {
            (None, None) => das::recognise(&container)?,
            (named, _) => named,
        };
        if let Some(dialect) = dialect {
            return das::open(file, container, dialect, options);
        }
        let variable = match &options.variable {
            Some(variable) => variable.clone(),
            None => only_variable(container.variables()?)?,
        };
        let Some(dataset) = container.dataset(&variable)? else {
            return Err(no_such_variable(&variable, &container.variables()?));
        };
        let stored = Stored::open(&container, &dataset)?;
        let mut info = container.describe(&variable, &dataset, &stored)?;
        super::conventions::apply(path, options, &mut info);
        Ok(Box::new(DatasetReader { file, stored, info }))
    }
}

struct DatasetReader {
    file: DataFile,
    stored: Stored,
    info: ArrayInfo,
}

impl Reader for DatasetReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.stored.decode_unit()
    }

    fn check_large_block(&self, block: &[Run], out: &mut Target<'_>) -> Result<bool> {
        self.stored.fill_unwritten(&self.file, block, out)
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.stored.want(&self.file, region, wanted)
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        self.stored.read(&self.file.acquire()?, region, out)
    }
}
