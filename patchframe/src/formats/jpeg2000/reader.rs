//! Decodes the tiles in view, each as a codestream of its own.

use super::codestream::Codestream;
use super::parts::{self, TilePart};
use crate::array::{Run, Target};
use crate::error::{Result, catching, ensure, error};
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::indexes::Index;
use crate::source::{ArrayInfo, ReadContext, Reader};
use rust_j2k::{DecodeOptions, Image};
use std::ops::Range;
use std::sync::Arc;

/// The elements of a run that lie in one tile: where they go, and where they are in the tile.
type Overlap = (Range<usize>, Run);

pub struct TileReader {
    file: DataFile,
    stream: Codestream,
    level: usize,
    /// The component that each band is.
    order: Vec<usize>,
    info: ArrayInfo,
    parts: Index<Vec<TilePart>>,
}

impl TileReader {
    pub fn new(
        file: DataFile,
        stream: Codestream,
        level: usize,
        order: Vec<usize>,
        info: ArrayInfo,
    ) -> Self {
        Self { file, stream, level, order, info, parts: Index::new() }
    }

    fn parts(&self) -> Result<Arc<Vec<TilePart>>> {
        self.parts.page(0, || parts::find(&self.file.acquire()?, &self.stream))
    }

    /// Calls `visit` with the number of each tile that `region` touches, and its place in the grid.
    fn for_each_tile(
        &self,
        region: &[Run],
        mut visit: impl FnMut(usize, [usize; 2], [Overlap; 2]) -> Result,
    ) -> Result {
        let touched = |axis: usize| {
            let (along, run) = (&self.stream.tiling[axis], region[axis + 1]);
            let [first, last] = [0, run.len - 1].map(|at| along.holder(run.at(at), self.level));
            (first..=last)
                .filter_map(move |at| Some((at, run.within(along.elements(at, self.level))?)))
        };
        for (down, rows) in touched(0) {
            for (across, columns) in touched(1) {
                let number = down * self.stream.tiling[1].count() + across;
                visit(number, [down, across], [rows.clone(), columns])
                    .map_err(|error| error.about(format_args!("tile {number}")))?;
            }
        }
        Ok(())
    }

    fn decode(&self, parts: &[TilePart], index: [usize; 2]) -> Result<Image> {
        let mut stream = self.stream.header_of(index);
        parts::append(&self.file.acquire()?, parts, &mut stream)?;
        let options = DecodeOptions::default().with_resolution_reduction(self.level as u8);
        let image = catching("it is damaged", || {
            rust_j2k::decode_with(&stream, options).map_err(|cause| match cause {
                rust_j2k::Error::Unsupported(what) => {
                    error!(Unsupported, "cannot decode it: {what}")
                }
                _ => error!(Format, "cannot decode it: {cause}"),
            })
        })?;
        let [rows, columns] =
            [0, 1].map(|axis| self.stream.tiling[axis].elements(index[axis], self.level).len());
        let fits = image.components.len() == self.order.len()
            && image
                .components
                .iter()
                .all(|it| (it.width as usize, it.samples.len()) == (columns, rows * columns));
        ensure!(fits, Format, "it does not decode to {rows}×{columns} pixels");
        Ok(image)
    }
}

impl Reader for TileReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    /// A tile, unless the image or a level begins inside one. A block then meets up to four.
    fn decode_unit(&self) -> Option<&[usize]> {
        self.info.chunks.as_deref()
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let parts = self.parts()?;
        self.for_each_tile(region, |number, _, _| {
            parts::of_tile(&parts, number)
                .iter()
                .for_each(|part| self.file.want(part.bytes(), wanted));
            Ok(())
        })
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let parts = self.parts()?;
        self.for_each_tile(region, |number, index, [(to_rows, rows), (to_columns, columns)]| {
            let image = self.decode(parts::of_tile(&parts, number), index)?;
            let mut out = out.part([0..region[0].len, to_rows, to_columns]);
            for band in 0..region[0].len {
                let component = &image.components[self.order[region[0].at(band)]];
                for row in 0..rows.len {
                    let from = &component.samples[rows.at(row) * component.width as usize..];
                    let from = from[columns.start..].iter().step_by(columns.step);
                    match (self.info.dtype.size(), out.line(&[band, row])) {
                        (1, to) => narrow(from, to, |value| [value as u8]),
                        (2, to) => narrow(from, to, |value| (value as u16).to_ne_bytes()),
                        (_, to) => narrow(from, to, i32::to_ne_bytes),
                    }
                }
            }
            Ok(())
        })
    }
}

fn narrow<'a, const SIZE: usize>(
    from: impl Iterator<Item = &'a i32>,
    to: &mut [u8],
    encode: impl Fn(i32) -> [u8; SIZE],
) {
    to.as_chunks_mut().0.iter_mut().zip(from).for_each(|(to, &value)| *to = encode(value));
}
