//! A TIFF's mask, in a directory of its own or in a `.msk` file beside it.

use super::directory::Directory;
use super::images::Images;
use super::layout;
use super::reader::TiffReader;
use crate::array::{DType, Run, ScratchArray, Target};
use crate::error::{Result, ensure, error};
use crate::formats::{beside, inner};
use crate::io::file::{DataFile, FileAccess};
use crate::source::{ArrayInfo, Item, ReadContext, Reader};
use std::sync::{Arc, OnceLock};

/// Nothing is looked for until validity is asked for, so a plain read pays nothing.
pub struct FileMask {
    file: Arc<DataFile>,
    /// The directory of the page, if the mask is among those that follow it.
    inside: Option<u64>,
    item: OnceLock<Option<Item>>,
    /// What gives the error of a look that has failed. The next read looks again.
    failure: OnceLock<Item>,
}

impl FileMask {
    pub fn new(file: &Arc<DataFile>, inside: Option<u64>) -> Self {
        Self { file: Arc::clone(file), inside, item: OnceLock::new(), failure: OnceLock::new() }
    }

    /// The mask of an image that has these bands, rows and columns.
    pub fn get(&self, shape: [usize; 3]) -> Option<&Item> {
        if let Some(item) = self.item.get() {
            return item.as_ref();
        }
        match self.find(shape) {
            Ok(item) => self.item.get_or_init(|| item).as_ref(),
            Err(error) => {
                let failing = || inner::lazy(self.file.path(), move || Err(error.clone()));
                Some(self.failure.get_or_init(failing))
            }
        }
    }

    fn find(&self, shape: [usize; 3]) -> Result<Option<Item>> {
        if let Some(at) = self.inside {
            let own = Arc::clone(&self.file);
            return Ok(Some(inner::lazy(self.file.path(), move || {
                fitted(&own, Images::at(&own.acquire()?, at)?.masks.iter(), shape)
            })));
        }
        let Some(path) = beside::with_added(self.file.path(), "msk")? else { return Ok(None) };
        Ok(Some(inner::lazy(&path.clone(), move || {
            let file = Arc::new(DataFile::open(&path, FileAccess::Positioned)?);
            fitted(&file, Images::first(&file.acquire()?)?.levels(), shape)
        })))
    }
}

/// The smallest of the masks that is as large as the image, at the image's size.
fn fitted<'a>(
    file: &Arc<DataFile>,
    masks: impl Iterator<Item = &'a Directory<'a>>,
    [bands, rows, columns]: [usize; 3],
) -> Result<Box<dyn Reader>> {
    let masks = masks.map(|mask| Ok((layout::shape(mask)?, mask))).collect::<Result<Vec<_>>>()?;
    let suits = |[b, y, x]: [usize; 3]| [1, bands].contains(&b) && y >= rows && x >= columns;
    let best =
        masks.into_iter().filter(|(shape, _)| suits(*shape)).min_by_key(|(shape, _)| shape[2]);
    let (shape, directory) = best.ok_or_else(|| {
        error!(Format, "the mask does not suit an image of {bands}×{rows}×{columns}")
    })?;
    let reader = TiffReader::new(Arc::clone(file), directory, 0.into())?;
    let dtype = reader.info.dtype;
    ensure!(dtype == DType::U8, Format, "the mask holds {dtype}, not bits or bytes");
    if shape[1..] == [rows, columns] {
        return Ok(Box::new(reader));
    }
    let info = ArrayInfo::new(["band", "y", "x"], &[shape[0], rows, columns], dtype);
    Ok(Box::new(Sampled { large: inner::opened(file.path(), Box::new(reader))?, info }))
}

/// The mask of an overview that has none: a larger one, at the centre of each pixel.
struct Sampled {
    large: Item,
    info: ArrayInfo,
}

impl Reader for Sampled {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let large = self.large.info()?.shape();
        let centre = |axis: usize, index: usize| {
            let (at, len) = (region[axis].at(index) as u128, self.info.shape[axis] as u128);
            ((2 * at + 1) * large[axis] as u128 / (2 * len)) as usize
        };
        let columns = Run::from(centre(2, 0)..centre(2, region[2].len - 1) + 1);
        let mut lines = ScratchArray::new(&[region[0].len, 1, columns.len], DType::U8)?;
        for row in 0..region[1].len {
            let rows = Run::from(centre(1, row)..centre(1, row) + 1);
            self.large.read(&[region[0], rows, columns], &mut lines.target(), context)?;
            for (band, line) in lines.bytes().chunks(columns.len).enumerate() {
                for (column, shown) in out.line(&[band, row]).iter_mut().enumerate() {
                    *shown = line[centre(2, column) - columns.start];
                }
            }
        }
        Ok(())
    }
}
