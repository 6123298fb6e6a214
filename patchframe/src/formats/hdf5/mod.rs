//! HDF5 and netCDF files.
//!
//! The format: <https://support.hdfgroup.org/documentation/hdf5/latest/_f_m_t3.html>. Only the
//! headers on the way to the chosen dataset are read.

mod assembly;
mod btree;
mod chunk_index;
mod chunked;
mod container;
mod das;
mod dataset;
mod datatype;
mod describe;
mod filters;
mod group;
mod heap;
mod links;
mod listing;
mod mappings;
mod neighbours;
mod object;
mod options;
mod part;
mod selection;
mod stored;
mod values;
mod xdas;

use super::variables::only_variable;
use super::{Dialect, Files, Format, OpenOptions, netcdf3};
use crate::dims::{Distance, Time};
use crate::error::{Result, ensure};
use crate::io::file::DataFile;
use crate::io::file::FileAccess;
use crate::source::Reader;
use crate::util::sealed::Sealed;
use container::{Container, SIGNATURE};
use links::Links;
use options::Hdf5Options;
use std::path::Path;

/// Datasets in HDF5, netCDF-4 and netCDF-3 files, holding elements of type `T` along the dimensions `D`.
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
///
/// # Time
///
/// A dimension has a clock if its coordinate has CF's units, such as `hours since 1900-1-1`. That is
/// the variable of its name, one that the attribute `coordinates` lists, one called `time`, or
/// linear tie points. A dimension with a clock answers to [`Time`], whatever it is called. All this
/// holds in Zarr too.
///
/// | Its times | Rate | Start | A [`Scan`](crate::tiles::Scan) along it |
/// | --- | --- | --- | --- |
/// | Evenly spaced | Yes | Yes | Places each file by its start |
/// | One | No | Yes | Finds the step that the files have together |
/// | Monthly | No | Yes | Places each file by its month |
/// | Uneven | No | Yes | Joins the files in order of time |
/// | Missing, descending, or in unknown units | No | No | Stops. Opening the file gives a warning. |
///
/// There is no start in a model's calendar, such as `noleap`, nor outside the years of a
/// [`Timestamp`](crate::Timestamp). A scan places such files by their dates all the same.
///
/// # Links to other files
///
/// Virtual datasets, external links and Xdas's tile manifests are followed to files below the opened
/// file's folder, or below [`OpenOptions::link_root`]. A source that is missing is an error for the
/// reads that need it. What no source covers is the fill value. A saved dataset, an archive and a
/// job count the sources among their files.
///
/// A name counts from the folder of the file that has it. If nothing is there, it is tried from the
/// root, and from its part that is named as the folder or the root is. Of an absolute path whose
/// folder is gone, the file's name alone is tried last.
///
/// Virtual datasets whose selections are unlimited, irregular or of two shapes are refused.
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
        [0, 512, 1024, 2048].into_iter().any(signed) || netcdf3::recognises(head)
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        let access = FileAccess::default();
        let open = DataFile::open(path, access)?.acquire()?;
        match netcdf3::holds(&open)? {
            true => netcdf3::variables(&open),
            false => {
                let path = crate::io::place::absolute(path)?;
                listing::variables(&path, open, &Links::new(&path, None, access))
            }
        }
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let own = Hdf5Options::of(options)?;
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        if netcdf3::holds(&open)? {
            ensure!(own.dialect.is_none(), InvalidArgument, "netCDF-3 files have no dialect");
            return netcdf3::open(file, &open, options);
        }
        let container = Container::open(&open)?;
        let dialect = match (own.dialect, &options.variable) {
            (None, None) if !options.first_conventions && xdas::recognises(&container)? => {
                Some(Dialect::Xdas)
            }
            (None, None) => das::recognise(&container)?,
            (named, _) => named,
        };
        let is_xdas = dialect == Some(Dialect::Xdas);
        if let Some(dialect) = dialect.filter(|_| !is_xdas) {
            return das::open(file, container, dialect, options);
        }
        let links = Links::new(path, own.link_root.as_deref(), options.access);
        let names = match &options.variable {
            Some(variable) => vec![variable.clone()],
            None if is_xdas => xdas::arrays(&container)?,
            None => container.variables()?,
        };
        let (names, open) = match names.is_empty() && !is_xdas {
            true => (listing::variables(path, open, &links)?, file.acquire()?),
            false => (names, open),
        };
        dataset::open_variable((file, open), &only_variable(names)?, options, is_xdas, &links)
    }
}
