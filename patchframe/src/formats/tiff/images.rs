//! Which image each of a file's directories holds, and what is known of the first.

use super::directory::{Directories, Directory, Tag};
use super::{colours, crs, gdal_metadata, geo, layout};
use crate::error::{ErrorKind, Result, error};
use crate::formats::world_file;
use crate::io::file::OpenFile;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use std::path::Path;

const SUBFILE_TYPE: Tag = Tag(254, "NewSubfileType");
const DESCRIPTION: Tag = Tag(270, "ImageDescription");
const REDUCED: u64 = 1;
const MASK: u64 = 4;

/// ImageJ gives a stack of over 4 GiB one directory, and counts its pages only in words.
fn imagej_pages(directory: &Directory<'_>) -> Option<usize> {
    // The count is on the second line, and other writers put megabytes here.
    let description = directory.first_bytes(DESCRIPTION, 256).ok()?;
    let description = String::from_utf8_lossy(description.strip_prefix(b"ImageJ=")?);
    description.lines().find_map(|line| line.strip_prefix("images=")?.parse().ok())
}

/// A file's first image, its reduced copies, and what else the file holds.
pub struct Images<'a> {
    pub full: Directory<'a>,
    /// The bands, rows and columns of `full`.
    shape: [usize; 3],
    /// The largest first, each with its width.
    overviews: Vec<(usize, Directory<'a>)>,
    /// Those of `full` and of its overviews.
    pub masks: Vec<Directory<'a>>,
    pages: usize,
    /// Why the directories after these cannot be read.
    damage: Option<crate::Error>,
}

impl<'a> Images<'a> {
    pub fn find(file: &'a OpenFile) -> Result<Self> {
        let mut directories = Directories::new(file)?;
        let full =
            directories.next().ok_or_else(|| error!(Format, "the TIFF holds no image"))??;
        let shape = layout::shape(&full)?;
        let (overviews, masks) = Default::default();
        let mut images = Self { full, shape, overviews, masks, pages: 1, damage: None };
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
            MASK.. if self.pages == 1 => self.masks.push(directory),
            _ => {}
        }
        Ok(())
    }

    /// The full image, then its overviews.
    pub fn levels(&self) -> impl Iterator<Item = &Directory<'a>> {
        std::iter::once(&self.full).chain(self.overviews.iter().map(|(_, overview)| overview))
    }

    pub fn level(&self, level: usize) -> Result<&Directory<'a>> {
        let Some(index) = level.checked_sub(1) else { return Ok(&self.full) };
        let (_, overview) = self.overviews.get(index).ok_or_else(|| {
            let count = self.overviews.len();
            let absent =
                || error!(InvalidArgument, "there is no overview {level}; the file has {count}");
            self.damage.clone().unwrap_or_else(absent)
        })?;
        Ok(overview)
    }

    /// Adds the place and the meaning to the `info` of `level`, which is one of these images.
    pub fn describe(&self, path: &Path, level: &Directory<'_>, info: &mut ArrayInfo) -> Result {
        let [taller, wider] = [1, 2].map(|axis| self.shape[axis] as f64 / info.shape[axis] as f64);
        let placed = match geo::geotransform(&self.full)? {
            None => world_file::geotransform(path)?,
            own => own,
        };
        info.geotransform =
            placed.map(|[x, a, b, y, c, d]| [x, a * wider, b * taller, y, c * wider, d * taller]);
        info.epsg = geo::epsg(&self.full)?;
        if info.epsg.is_none()
            && let Some(text) = crs::text(&self.full)?
        {
            info.attributes.insert(attribute::CRS.into(), text.into());
        }
        info.nodata = geo::nodata(&self.full, info.dtype)?;
        colours::describe(path, &self.full, level, info)?;
        gdal_metadata::describe(&self.full, info)?;
        if !self.overviews.is_empty() {
            info.attributes.insert("overviews".into(), self.overviews.len().into());
        }
        if !self.masks.is_empty() {
            info.attributes.insert("mask".into(), true.into());
        }
        if self.pages > 1 {
            info.warn(path, format_args!("only the first of its {} pages is read", self.pages));
        }
        if let Some(damage) = &self.damage {
            info.warn(path, format_args!("a later directory cannot be read: {}", damage.message()));
        }
        Ok(())
    }
}
