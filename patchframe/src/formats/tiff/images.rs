//! Which image each of a page's directories holds, and what is known of it.

use super::directory::{Directories, Directory, Tag};
use super::{colours, gdal_metadata, geo, layout};
use crate::error::{Error, ErrorKind, Result, error};
use crate::formats::levels::no_overview;
use crate::io::file::OpenFile;
use crate::source::ArrayInfo;
use std::path::Path;

const SUBFILE_TYPE: Tag = Tag(254, "NewSubfileType");
const BRANCHES: Tag = Tag(330, "SubIFDs");
const REDUCED: u64 = 1;
const MASK: u64 = 4;

/// Whether it begins a page, and is no overview or mask of the one before.
pub fn is_page(directory: &Directory<'_>) -> Result<bool> {
    Ok(role(directory)? == 0)
}

fn role(directory: &Directory<'_>) -> Result<u64> {
    Ok(directory.single(SUBFILE_TYPE)?.unwrap_or(0) & (REDUCED | MASK))
}

/// The fault that ended a walk through directories. One that could not be fetched may be sound.
pub fn damage<T>(walked: Result<T>) -> Result<Option<Error>> {
    match walked {
        Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Changed) => Err(error),
        walked => Ok(walked.err()),
    }
}

/// One page: its image, and that image's reduced copies and masks.
pub struct Images<'a> {
    pub full: Directory<'a>,
    /// The bands, rows and columns of `full`.
    pub shape: [usize; 3],
    /// The largest first, each with its width.
    overviews: Vec<(usize, Directory<'a>)>,
    /// Those of `full` and of its overviews.
    pub masks: Vec<Directory<'a>>,
    /// Whether another page follows.
    pub has_next: bool,
    /// Why the directories after these cannot be read.
    pub damage: Option<Error>,
}

impl<'a> Images<'a> {
    pub fn first(file: &'a OpenFile) -> Result<Self> {
        Self::next(&mut Directories::new(file)?)
    }

    /// The page whose directory is at byte `at`.
    pub fn at(file: &'a OpenFile, at: u64) -> Result<Self> {
        Self::next(Directories::new(file)?.seek(at))
    }

    fn next(directories: &mut Directories<'a>) -> Result<Self> {
        let full =
            directories.next().ok_or_else(|| error!(Format, "the TIFF holds no image"))??;
        let shape = layout::shape(&full)?;
        let (overviews, masks, has_next) = Default::default();
        let mut images = Self { full, shape, overviews, masks, has_next, damage: None };
        images.damage = damage(images.gather(directories))?;
        images.overviews.sort_by_key(|(width, _)| std::cmp::Reverse(*width));
        Ok(images)
    }

    fn gather(&mut self, directories: &mut Directories<'a>) -> Result {
        while !self.has_next
            && let Some(directory) = directories.next().transpose()?
        {
            self.has_next = is_page(&directory)?;
            self.add(role(&directory)?, directory)?;
        }
        if self.overviews.is_empty() {
            for at in self.full.integers(BRANCHES)? {
                if let Some(branch) = directories.seek(at).next().transpose()? {
                    // Some writers leave a level unmarked.
                    let is_smaller = layout::shape(&branch)?[2] < self.shape[2];
                    self.add(role(&branch)? | if is_smaller { REDUCED } else { 0 }, branch)?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, role: u64, directory: Directory<'a>) -> Result {
        match role {
            REDUCED => {
                let [bands, _, width] = layout::shape(&directory)?;
                if bands == self.shape[0] {
                    self.overviews.push((width, directory));
                }
            }
            MASK.. => self.masks.push(directory),
            _ => {}
        }
        Ok(())
    }

    pub fn overview_count(&self) -> usize {
        self.overviews.len()
    }

    /// The full image, then its overviews.
    pub fn levels(&self) -> impl Iterator<Item = &Directory<'a>> {
        std::iter::once(&self.full).chain(self.overviews.iter().map(|(_, overview)| overview))
    }

    pub fn level(&self, level: usize) -> Result<&Directory<'a>> {
        let absent =
            || self.damage.clone().unwrap_or_else(|| no_overview(level, self.overviews.len()));
        self.levels().nth(level).ok_or_else(absent)
    }

    /// Adds the meaning to the `info` of `level`, which is one of these images.
    pub fn describe(&self, path: &Path, level: &Directory<'_>, info: &mut ArrayInfo) -> Result {
        geo::describe_nodata(path, &self.full, info)?;
        colours::describe(path, &self.full, level, info)?;
        gdal_metadata::describe(&self.full, info)?;
        if !self.masks.is_empty() {
            info.attributes.insert("mask".into(), true.into());
        }
        Ok(())
    }
}
