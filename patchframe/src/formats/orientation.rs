//! Turns a picture the way that it is shown, as its EXIF orientation says.

use super::inner;
use crate::array::{Run, ScratchArray, Target};
use crate::error::Result;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ChunkUse, Item, ReadContext, Reader};
use std::path::Path;
use std::sync::OnceLock;

/// The number of the tag, in a TIFF and in EXIF data.
pub const TAG: u16 = 274;

/// Rows and columns are swapped first, and then reversed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Orientation {
    pub swaps: bool,
    reverses_rows: bool,
    reverses_columns: bool,
}

impl Orientation {
    /// As in viewers, an unknown number turns nothing.
    pub fn numbered(number: u64) -> Self {
        Self {
            swaps: matches!(number, 5..=8),
            reverses_rows: matches!(number, 3 | 4 | 7 | 8),
            reverses_columns: matches!(number, 2 | 3 | 6 | 7),
        }
    }

    /// From EXIF data, which is laid out as a TIFF is. Damaged data turns nothing.
    pub fn of_exif(exif: &[u8]) -> Self {
        let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
        let integer = |at: usize, size: usize| {
            let (bytes, push) =
                (exif.get(at..)?.get(..size)?, |n, &byte| n << 8 | usize::from(byte));
            match exif.get(..2)? {
                b"MM" => Some(bytes.iter().fold(0, push)),
                b"II" => Some(bytes.iter().rfold(0, push)),
                _ => None,
            }
        };
        let number = || {
            let directory = integer(4, 4)?;
            let mut entries = (0..integer(directory, 2)?).map(|entry| directory + 2 + 12 * entry);
            let entry = entries.find(|&at| integer(at, 2) == Some(TAG.into()))?;
            let is_long = integer(entry + 2, 2)? == 4;
            integer(entry + 8, if is_long { 4 } else { 2 })
        };
        Self::numbered(number().unwrap_or(1) as u64)
    }

    /// `stored` reads bands, rows and columns from the file at `path`.
    pub fn apply(self, path: &Path, stored: Box<dyn Reader>) -> Result<Box<dyn Reader>> {
        if self == Self::default() {
            return Ok(stored);
        }
        Turned::boxed(path, inner::opened(path, stored)?, self)
    }

    /// Fills `out` from the same part of the picture, as it is stored.
    fn turn(self, stored: &ScratchArray, out: &mut Target<'_>) {
        let mut from = stored.strided();
        if self.swaps {
            from.strides.swap(1, 2);
        }
        let ([bands, rows, columns], size) =
            ([0, 1, 2].map(|at| out.shape()[at]), out.dtype().size());
        for row in 0..rows {
            let source = if self.reverses_rows { rows - 1 - row } else { row };
            let line = [Run::whole(bands), (source..source + 1).into(), Run::whole(columns)];
            out.part_along(1, row..row + 1).copy_from(&from.select(&line));
            for band in (0..bands).filter(|_| self.reverses_columns) {
                let line = out.line(&[band, row]);
                line.reverse();
                if size > 1 {
                    line.chunks_exact_mut(size).for_each(<[u8]>::reverse);
                }
            }
        }
    }
}

struct Turned {
    path: Box<Path>,
    stored: Item,
    orientation: Orientation,
    info: ArrayInfo,
    mask: OnceLock<Option<Item>>,
}

impl Turned {
    fn boxed(path: &Path, stored: Item, orientation: Orientation) -> Result<Box<dyn Reader>> {
        let mut info = stored.info()?.clone();
        if orientation.swaps {
            info.shape.swap(1, 2);
            info.chunks.iter_mut().for_each(|chunks| chunks.swap(1, 2));
        }
        Ok(Box::new(Self { path: path.into(), stored, orientation, info, mask: OnceLock::new() }))
    }

    /// Where the elements of `region` are stored.
    fn stored_region(&self, region: &[Run]) -> [Run; 3] {
        let Orientation { swaps, reverses_rows, reverses_columns } = self.orientation;
        let run = |axis: usize, is_reversed| match is_reversed {
            true => {
                Run { start: self.info.shape[axis] - region[axis].bounds().end, ..region[axis] }
            }
            false => region[axis],
        };
        let (rows, columns) = (run(1, reverses_rows), run(2, reverses_columns));
        if swaps { [region[0], columns, rows] } else { [region[0], rows, columns] }
    }
}

impl Reader for Turned {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, region: &[Run]) -> Result {
        self.stored.reader()?.check(&self.stored_region(region))
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.stored.chunks(&self.stored_region(region), visit)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.stored.want(&self.stored_region(region), wanted)
    }

    fn mask(&self) -> Option<&Item> {
        let turned = || {
            let mask = self.stored.reader().ok()?.mask()?.clone();
            let (path, orientation) = (self.path.clone(), self.orientation);
            Some(inner::lazy(&self.path, move || Self::boxed(&path, mask.clone(), orientation)))
        };
        self.mask.get_or_init(turned).as_ref()
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let region = self.stored_region(region);
        let mut stored = ScratchArray::new(&region.map(|run| run.len), self.info.dtype)?;
        self.stored.read(&region, &mut stored.target(), context)?;
        self.orientation.turn(&stored, out);
        Ok(())
    }
}
