//! Which of a file's pages belong together, and along which dimensions.

use super::directory::{Directories, Directory, Tag};
use super::images::{self, Images};
use super::reader::TiffReader;
use super::{compression, imagej, ome};
use crate::error::{Error, Result, ensure};
use crate::formats::microscopy::{self, Calibration};
use crate::io::file::{DataFile, OpenFile};
use crate::limits;
use serde::Deserialize;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

pub const DESCRIPTION: Tag = Tag(270, "ImageDescription");
/// Enough to tell who wrote it. Some put megabytes there.
const DESCRIPTION_HEAD: u64 = 512;
const MOST_JSON_BYTES: u64 = 1 << 20;

/// Pages are alike if they agree in these: size, type, colours and orientation.
const FORM: [u16; 8] = [256, 257, 258, 262, 274, 277, 338, 339];
/// And in these, unless they leave them to the first page: palette, place, scale and nodata.
const MEANING: [u16; 7] = [320, 33550, 33922, 34264, 34735, 42112, 42113];
const COMPARED_VALUES: u64 = 4096;

/// A dimension that pages run along, with its name if the file gives one, and its length.
pub type PageAxis = (Option<&'static str>, usize);

/// Pages that make one array.
#[derive(Default)]
pub struct Series {
    /// Outermost first.
    pub axes: Vec<PageAxis>,
    /// Where each page's directory is. Only the first, if there is a `stride`.
    pub pages: Vec<u64>,
    /// The bytes from each plane to the next, where they follow the first with no directories.
    pub stride: Option<u64>,
    pub calibration: Calibration,
    pub oddities: Vec<String>,
}

impl Series {
    fn plain(pages: Vec<u64>) -> Self {
        Self { axes: vec![(None, pages.len())], pages, ..Self::default() }
    }

    pub fn plane_count(&self) -> usize {
        self.axes.iter().map(|(_, len)| len).product()
    }
}

/// One directory of the chain.
#[derive(Clone, Copy)]
pub struct Link {
    pub at: u64,
    /// Equal for pages that are alike, and `None` for an overview or a mask.
    pub kind: Option<u64>,
}

/// A file's directories, as far as they can be read.
pub struct Chain<'a> {
    pub file: &'a Arc<DataFile>,
    open: &'a OpenFile,
    pub links: Vec<Link>,
    damage: Option<Error>,
}

/// Every series of a file whose first page is `first`. There is at least one.
pub fn all(file: &Arc<DataFile>, open: &OpenFile, first: &Images<'_>) -> Result<Vec<Series>> {
    let chain = Chain::walk(file, open, first)?;
    let head = match first.full.first_bytes(DESCRIPTION, DESCRIPTION_HEAD) {
        // It may have told what the pages are.
        Err(error) if first.has_next || first.damage.is_some() => return Err(error),
        head => String::from_utf8_lossy(&head.unwrap_or_default()).into_owned(),
    };
    let mut oddities = Vec::new();
    let mut all = match head.trim_start_matches('\u{feff}').trim_start() {
        head if head.starts_with("ImageJ=") => {
            Vec::from_iter(imagej::series(&chain, &first.full, &mut oddities)?)
        }
        head if head.starts_with('<') && head.contains("OME") => {
            ome::series(&chain, &first.full, &mut oddities)?
        }
        head if head.starts_with('{') => chain.grouped(true)?,
        _ => Vec::new(),
    };
    if all.is_empty() {
        all = chain.grouped(false)?;
    }
    let damage = chain.damage.as_ref().map(Error::message);
    oddities.extend(damage.map(|why| format!("a later directory cannot be read: {why}")));
    all.iter_mut().for_each(|series| series.oddities.extend(oddities.clone()));
    Ok(all)
}

/// The first page alone.
pub fn first_only(first: &Images<'_>) -> Series {
    let oddity = "only its first page is read, as when the reference to it was saved";
    let oddities = Vec::from_iter(first.has_next.then(|| oddity.into()));
    Series { oddities, ..Series::plain(vec![first.full.at]) }
}

/// What tifffile notes of the array that it was given.
#[derive(Deserialize)]
struct Shaped {
    shape: Vec<usize>,
    #[serde(default)]
    axes: String,
    #[serde(default)]
    truncated: bool,
}

impl<'a> Chain<'a> {
    fn walk(file: &'a Arc<DataFile>, open: &'a OpenFile, first: &Images<'_>) -> Result<Self> {
        let mut links = vec![Link { at: first.full.at, kind: Some(0) }];
        if !first.has_next {
            return Ok(Self { file, open, links, damage: first.damage.clone() });
        }
        let values =
            |page: &Directory<'_>, tag| page.sample(Tag(tag, "of a page"), COMPARED_VALUES);
        let usual =
            MEANING.iter().map(|&tag| values(&first.full, tag)).collect::<Result<Vec<_>>>()?;
        let kind = |page: &Directory<'_>| {
            let mut hasher = DefaultHasher::new();
            for tag in FORM {
                // One value may stand for all bands, and 1 is what none means.
                let mut own = values(page, tag)?;
                own.dedup();
                Some(own).filter(|own| !own.is_empty() && own != &[1]).hash(&mut hasher);
            }
            for (tag, usual) in MEANING.into_iter().zip(&usual) {
                let own = values(page, tag)?;
                (if own.is_empty() { usual } else { &own }).hash(&mut hasher);
            }
            Ok::<_, Error>(hasher.finish())
        };
        links[0].kind = Some(kind(&first.full)?);
        let walked = Directories::new(open)?.skip(1).try_for_each(|directory| {
            let directory = directory?;
            let kind = images::is_page(&directory)?.then(|| kind(&directory)).transpose()?;
            links.push(Link { at: directory.at, kind });
            Ok(())
        });
        Ok(Self { file, open, links, damage: images::damage(walked)? })
    }

    pub fn page(&self, at: u64) -> Result<Images<'a>> {
        Images::at(self.open, at)
    }

    /// Each page's place and kind.
    pub fn pages(&self) -> Vec<(u64, u64)> {
        self.links.iter().filter_map(|link| Some((link.at, link.kind?))).collect()
    }

    /// Fails if planes that the file describes may have been lost with its end.
    pub fn check_sound(&self) -> Result {
        let about = |damage: Error| damage.about("it lacks planes that it describes");
        self.damage.clone().map(about).map_or(Ok(()), Err)
    }

    /// The bytes of each of `count` planes, if the file has room for them all from `first` on.
    pub fn stride(&self, first: &Directory<'_>, count: usize) -> Result<Option<u64>> {
        // A directory that cannot be read may lie where the next plane would.
        if self.damage.is_some() || first.integer(compression::COMPRESSION)?.unwrap_or(1) != 1 {
            return Ok(None);
        }
        let span = TiffReader::new(Arc::clone(self.file), first, 0.into())?.layout.span();
        Ok(span.and_then(|span| {
            let stride = span.end - span.start;
            let end = stride.checked_mul(count as u64)?.checked_add(span.start)?;
            let is_clear = self.links.iter().all(|link| !(span.start..end).contains(&link.at));
            (first.at < span.start && end <= self.file.len() && is_clear).then_some(stride)
        }))
    }

    /// Pages that are alike, together, but for those that tifffile has marked as an array.
    fn grouped(&self, may_be_shaped: bool) -> Result<Vec<Series>> {
        let (pages, mut all, mut groups) = (self.pages(), Vec::<Series>::new(), HashMap::new());
        let mut rest = &pages[..];
        while let [(at, kind), ..] = *rest {
            let shaped = if may_be_shaped { self.shaped(rest)? } else { None };
            rest = &rest[shaped.as_ref().map_or(1, |series| series.pages.len())..];
            if let Some(series) = shaped {
                all.push(series);
                continue;
            }
            let number = *groups.entry(kind).or_insert(all.len());
            all.extend((number == all.len()).then(|| Series::plain(Vec::new())));
            all[number].pages.push(at);
            all[number].axes[0].1 += 1;
        }
        Ok(all)
    }

    /// The array of several planes that begins with the first of `pages`, if it says so.
    fn shaped(&self, pages: &[(u64, u64)]) -> Result<Option<Series>> {
        let page = self.page(pages[0].0)?;
        let text = page.full.first_bytes(DESCRIPTION, MOST_JSON_BYTES).unwrap_or_default();
        let Some(Ok(Shaped { mut shape, axes, truncated })) =
            serde_json::Deserializer::from_slice(&text).into_iter().next()
        else {
            return Ok(None);
        };
        let mut inside = 1_u128;
        while inside < page.shape.iter().map(|&len| len as u128).product() {
            let Some(len) = shape.pop() else { return Ok(None) };
            inside = inside.saturating_mul(len as u128);
        }
        let count = shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len));
        let Some(count @ 2..) = count.filter(|_| shape.len() <= limits::DIMENSIONS) else {
            return Ok(None);
        };
        let names = axes.chars().map(|letter| "TCZ".contains(letter).then_some(letter));
        let names = names.map(|letter| letter.and_then(microscopy::dimension));
        let axes = names.chain(std::iter::repeat(None)).zip(shape).collect();
        let alike = pages.iter().take(count).take_while(|(_, kind)| *kind == pages[0].1);
        let mut series = Series { axes, ..Series::plain(alike.map(|(at, _)| *at).collect()) };
        if truncated {
            series.pages.truncate(1);
            series.stride = self.stride(&page.full, count)?;
            let has_room = series.stride.is_some();
            ensure!(has_room, Format, "the file is too short for its {count} planes");
        } else if series.pages.len() < count {
            return self.check_sound().map(|()| None);
        }
        Ok(Some(series))
    }
}
