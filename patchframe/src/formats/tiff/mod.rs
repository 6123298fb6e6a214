//! TIFF, BigTIFF and GeoTIFF: <https://www.itu.int/itudoc/itu-t/com16/tiff-fx/docs/tiff6.pdf>.

mod compression;
mod directory;
mod geo;
mod layout;
mod places;
mod reader;
mod samples;

use super::{Files, Format, OpenOptions};
use crate::dims::{Band, X, Y};
use crate::error::{ErrorKind, Result, error};
use crate::io::file::DataFile;
use crate::source::{ArrayInfo, Reader};
use crate::util::sealed::Sealed;
use compression::Compression;
use directory::{Directories, Directory, Encoding, Tag};
use layout::Layout;
use reader::TiffReader;
use samples::Samples;
use std::path::Path;

const SUBFILE_TYPE: Tag = Tag(254, "NewSubfileType");
const DESCRIPTION: Tag = Tag(270, "ImageDescription");
const REDUCED: u64 = 1;
const MASK: u64 = 4;

/// TIFF files with samples of type `T`: plain, GeoTIFF, cloud-optimised or BigTIFF.
///
/// A read touches only the rows, strips or tiles that it needs. A damaged header fails when the
/// file is opened, and a damaged tile only when that tile is read.
///
/// ```no_run
/// let scene = patchframe::formats::GeoTiff::<u8>::open("scene.tif")?;
/// assert_eq!(scene.info()?.epsg(), Some(4326));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type GeoTiff<T> = Files<TiffFormat, T, (Band, Y, X)>;

/// The format of [`GeoTiff`].
#[derive(Debug)]
pub enum TiffFormat {}

impl Sealed for TiffFormat {}
impl Format for TiffFormat {
    const NAME: &'static str = "tiff";
    const SUFFIXES: &'static [&'static str] = &["tif", "tiff"];
    const OPTIONS: &'static [&'static str] = &["overview"];

    fn recognises(head: &[u8]) -> bool {
        Encoding::of(head).is_some()
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        let images = Images::find(Directories::new(&open)?)?;
        let chosen = images.level(options.overview)?;
        let (layout, samples) = (Layout::read(chosen)?, Samples::read(chosen)?);
        let compression = Compression::read(chosen, samples, layout.block[0])?;
        let info = images.describe(path, &layout, samples)?;
        let fill = geo::exact_nodata(&images.full)?.unwrap_or(0.into());
        Ok(Box::new(TiffReader::new(file, info, layout, samples, compression, fill)?))
    }
}

/// ImageJ gives a stack of over 4 GiB one directory, and counts its pages only in words.
fn imagej_pages(directory: &Directory<'_>) -> Option<usize> {
    // The count is on the second line, and other writers put megabytes here.
    let description = directory.first_bytes(DESCRIPTION, 256).ok()?;
    let description = String::from_utf8_lossy(description.strip_prefix(b"ImageJ=")?);
    description.lines().find_map(|line| line.strip_prefix("images=")?.parse().ok())
}

/// A file's first image, its reduced copies, and what else the file holds.
struct Images<'a> {
    full: Directory<'a>,
    /// The bands, rows and columns of `full`.
    shape: [usize; 3],
    /// The largest first, each with its width.
    overviews: Vec<(usize, Directory<'a>)>,
    pages: usize,
    /// Why the directories after these cannot be read.
    damage: Option<crate::Error>,
}

impl<'a> Images<'a> {
    fn find(mut directories: Directories<'a>) -> Result<Self> {
        let full =
            directories.next().ok_or_else(|| error!(Format, "the TIFF holds no image"))??;
        let shape = layout::shape(&full)?;
        let mut images = Self { full, shape, overviews: Vec::new(), pages: 1, damage: None };
        images.damage = directories.try_for_each(|directory| images.add(directory?)).err();
        // A directory that could not be fetched may be sound.
        if let Some(error) =
            images.damage.take_if(|it| matches!(it.kind(), ErrorKind::Io | ErrorKind::Changed))
        {
            return Err(error);
        }
        images.overviews.sort_by_key(|(width, _)| std::cmp::Reverse(*width));
        images.pages = images.pages.max(imagej_pages(&images.full).unwrap_or(1));
        Ok(images)
    }

    fn add(&mut self, directory: Directory<'a>) -> Result {
        match directory.single(SUBFILE_TYPE)?.unwrap_or(0) & (REDUCED | MASK) {
            0 => self.pages += 1,
            REDUCED if self.pages == 1 => {
                let [bands, _, width] = layout::shape(&directory)?;
                if bands == self.shape[0] {
                    self.overviews.push((width, directory));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn level(&self, level: usize) -> Result<&Directory<'a>> {
        let Some(index) = level.checked_sub(1) else { return Ok(&self.full) };
        let (_, overview) = self.overviews.get(index).ok_or_else(|| {
            let count = self.overviews.len();
            let absent =
                || error!(InvalidArgument, "there is no overview {level}; the file has {count}");
            self.damage.clone().unwrap_or_else(absent)
        })?;
        Ok(overview)
    }

    fn describe(&self, path: &Path, layout: &Layout, samples: Samples) -> Result<ArrayInfo> {
        let mut info = ArrayInfo::new(["band", "y", "x"], &layout.shape, samples.dtype);
        let reduction = |axis: usize| self.shape[axis] as f64 / layout.shape[axis] as f64;
        info.chunks = Some(layout.block[..].into());
        info.geotransform = geo::geotransform(&self.full, reduction(2), reduction(1))?;
        info.epsg = geo::epsg(&self.full)?;
        info.nodata = geo::nodata(&self.full, samples.dtype)?;
        if !self.overviews.is_empty() {
            info.attributes.insert("overviews".into(), self.overviews.len().into());
        }
        if self.pages > 1 {
            info.warn(path, format_args!("only the first of its {} pages is read", self.pages));
        }
        if let Some(damage) = &self.damage {
            info.warn(path, format_args!("a later directory cannot be read: {}", damage.message()));
        }
        Ok(info)
    }
}
