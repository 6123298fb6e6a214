//! Opens one page at one of its levels, from the file itself or from an `.ovr` file beside it.

use super::directory::Tag;
use super::geo;
use super::images::Images;
use super::mask::FileMask;
use super::reader::TiffReader;
use super::ycbcr::Conversion;
use crate::array::Fill;
use crate::error::{Result, ensure};
use crate::formats::orientation::{self, Orientation};
use crate::formats::{OpenOptions, beside, inner, levels, world_file};
use crate::io::file::{DataFile, FileAccess};
use crate::source::{ArrayInfo, Item, Reader};
use std::path::Path;
use std::sync::{Arc, LazyLock};

const ORIENTATION: Tag = Tag(orientation::TAG, "Orientation");

/// They are looked for when a step first asks, so opening a file pays nothing.
pub type Overviews = LazyLock<Vec<Item>, Box<dyn FnOnce() -> Vec<Item> + Send>>;

/// How the pages of one array are read, as its first page says.
#[derive(Clone)]
pub struct Reading {
    pub file: Arc<DataFile>,
    fill: Fill,
    pub orientation: Orientation,
    conversion: Option<Conversion>,
}

impl Reading {
    /// With the reader of `first` at a level, as it is stored. It has the geotransform of level 0.
    pub fn of(
        file: &Arc<DataFile>,
        first: &Images<'_>,
        level: usize,
        options: &OpenOptions,
    ) -> Result<(Self, TiffReader)> {
        let fill = geo::exact_nodata(&first.full)?.unwrap_or(0.into());
        let (file, orientation) = (Arc::clone(file), Orientation::default());
        let mut reading = Self { file, fill, orientation, conversion: None };
        let mut reader = reading.stored(first, level)?;
        let info = &mut reader.info;
        geo::place(&first.full, info)?;
        if info.geotransform.is_none() {
            info.geotransform = world_file::geotransform(reading.file.path())?;
        }
        // As in GDAL, coordinates are those of the pixels as stored.
        let is_placed = info.geotransform.is_some() || geo::has_tiepoints(&first.full);
        if !options.ignore_orientation && !is_placed {
            let number = first.full.single(ORIENTATION).ok().flatten();
            reading.orientation = Orientation::numbered(number.unwrap_or(1));
        }
        if !options.ignore_layout {
            reading.conversion = Conversion::of(first.level(level)?, info)?;
        }
        Ok((reading, reader))
    }

    /// A page at a level, with what its own tags say of its values.
    pub fn stored(&self, page: &Images<'_>, level: usize) -> Result<TiffReader> {
        let chosen = page.level(level)?;
        let mut reader = TiffReader::new(Arc::clone(&self.file), chosen, self.fill)?;
        page.describe(self.file.path(), chosen, &mut reader.info)?;
        let has_mask = !page.masks.is_empty();
        reader.mask = has_mask.then(|| FileMask::new(&self.file, Some(page.full.at)));
        Ok(reader)
    }

    /// The page as it is shown.
    pub fn shown(&self, stored: TiffReader) -> Result<Box<dyn Reader>> {
        let (path, mut reader): (_, Box<dyn Reader>) = (self.file.path(), Box::new(stored));
        if let Some(conversion) = self.conversion {
            reader = conversion.apply(inner::opened(path, reader)?)?;
        }
        self.orientation.apply(path, reader)
    }

    /// Overview `level` in the `.ovr` file, in place of `full`, whose header and mask it takes.
    pub fn beside(&self, full: TiffReader, level: usize) -> Result<TiffReader> {
        let path = beside::with_added(self.file.path(), "ovr")?;
        let path = path.ok_or_else(|| levels::no_overview(level, 0))?;
        let open = || {
            let file = Arc::new(DataFile::open(&path, FileAccess::Positioned)?);
            let open = file.acquire()?;
            let reduced = Images::first(&open)?;
            let count = reduced.overview_count() + 1;
            if level > count && reduced.damage.is_none() {
                return Err(levels::no_overview(level, count));
            }
            let mut reader = TiffReader::new(file, reduced.level(level - 1)?, self.fill)?;
            let ArrayInfo { shape, chunks, dtype, .. } = reader.info.clone();
            let suits = (shape[0], dtype) == (full.info.shape[0], full.info.dtype);
            ensure!(suits, Format, "it differs from its image in bands or type; mend or remove it");
            (reader.info, reader.mask) = (ArrayInfo { shape, chunks, ..full.info }, full.mask);
            levels::count(count, &mut reader.info);
            Ok(reader)
        };
        open().map_err(|error: crate::Error| error.in_file(&path))
    }

    /// The items that `open` makes of the levels after `level`, if the file itself has `inside`.
    pub fn overviews(
        &self,
        level: usize,
        inside: usize,
        open: impl Fn(usize) -> Result<Box<dyn Reader>> + Clone + Send + Sync + 'static,
    ) -> Overviews {
        let file = Arc::clone(&self.file);
        LazyLock::new(Box::new(move || {
            // Without them a step reads the full image.
            let count = if inside > 0 { inside } else { count_beside(file.path()).unwrap_or(0) };
            let item = |number| {
                let open = open.clone();
                inner::lazy(file.path(), move || open(number))
            };
            (level + 1..=count).map(item).collect()
        }))
    }
}

fn count_beside(image: &Path) -> Result<usize> {
    let Some(path) = beside::with_added(image, "ovr")? else { return Ok(0) };
    let file = DataFile::open(&path, FileAccess::Positioned)?.acquire()?;
    Ok(Images::first(&file)?.overview_count() + 1)
}
