//! Reads in blocks of bounded size, none of which crosses a tile's border.

use super::TileArray;
use crate::array::{AnyArray, Run, Runs, Shape, describe_shape, for_each_index};
use crate::error::{Result, ensure};
use crate::util::parallel;
use ndarray::{ArrayRef, Dimension, IntoDimension};
use std::collections::BTreeMap;
use std::ops::Range;

const BLOCK_ELEMENTS: usize = 1 << 19;

/// The shape of the blocks of a tile: whole along as many inner dimensions as fit.
fn block_shape(tile: &[Range<usize>]) -> Shape {
    let (mut shape, mut room) = (Shape::new(), BLOCK_ELEMENTS);
    for bounds in tile.iter().rev() {
        shape.insert(0, bounds.len().min(room));
        room /= shape[0];
    }
    shape
}

impl TileArray {
    /// Maps every block on all cores, and hands over the results in a fixed order.
    pub(super) fn for_each_block<T: Send>(
        &self,
        map: &(dyn Fn(&AnyArray) -> T + Sync),
        take: &mut dyn FnMut(&[Run], T) -> Result,
    ) -> Result {
        for (dim, &len) in self.shape().iter().enumerate() {
            self.manifest().check_unbroken(dim, Run::whole(len))?;
        }
        let _pass = crate::source::ChunkCache::global().pass();
        let mut flush = |wave: &mut Vec<Runs>| {
            let results = parallel::map(&*wave, |block| self.read(block).map(|array| map(&array)));
            wave.drain(..).zip(results).try_for_each(|(block, result)| take(&block, result?))
        };
        let (grid, threads) = (&self.manifest().grid, parallel::threads());
        let (mut wave, mut elements) = (Vec::new(), 0);
        for_each_index(&grid.counts(), |segments| {
            let tile = segments.iter().enumerate().map(|(dim, &at)| grid.segment(dim, at));
            let tile = tile.collect::<Result<Vec<_>>>()?;
            let shape = block_shape(&tile);
            let counts: Shape =
                tile.iter().zip(&shape).map(|(it, &n)| it.len().div_ceil(n)).collect();
            for_each_index(&counts, |index| {
                let along = |dim: usize| {
                    let start = tile[dim].start + index[dim] * shape[dim];
                    Run::from(start..tile[dim].end.min(start + shape[dim]))
                };
                wave.push((0..tile.len()).map(along).collect());
                elements += shape.iter().product::<usize>();
                if elements < 4 * threads * BLOCK_ELEMENTS && wave.len() < 64 * threads {
                    return Ok(());
                }
                elements = 0;
                flush(&mut wave)
            })
        })?;
        flush(&mut wave)
    }

    /// Reads the elements at `points`, which no grid of tiles can express, as one dimension.
    ///
    /// Only the tiles that hold a point are read, in blocks of bounded size.
    ///
    /// # Errors
    /// If a point is outside the array or cannot be read.
    pub fn gather(&self, points: impl IntoIterator<Item: IntoDimension>) -> Result<AnyArray> {
        let (grid, shape) = (&self.manifest().grid, self.shape());
        let (mut blocks, mut count) = (BTreeMap::<Shape, Vec<(usize, Shape)>>::new(), 0);
        for point in points {
            let point = Shape::from(point.into_dimension().slice());
            let inside =
                point.len() == shape.len() && point.iter().zip(shape).all(|(at, len)| at < len);
            ensure!(
                inside,
                OutOfBounds,
                "{point:?} is not in an array of {}",
                describe_shape(shape)
            );
            let tile = point.iter().enumerate().map(|(dim, &at)| Ok(grid.locate(dim, at)?.1));
            let tile = tile.collect::<Result<Vec<_>>>()?;
            let block = block_shape(&tile);
            let corner = |dim: usize| point[dim] - (point[dim] - tile[dim].start) % block[dim];
            blocks.entry((0..shape.len()).map(corner).collect()).or_default().push((count, point));
            count += 1;
        }
        let (mut gathered, size) = (AnyArray::zeros(&[count], self.dtype())?, self.dtype().size());
        for points in blocks.values() {
            let around = |dim: usize| {
                let along = points.iter().map(|(_, point)| point[dim]);
                Run::from(along.clone().min().unwrap_or(0)..along.max().unwrap_or(0) + 1)
            };
            let region: Runs = (0..shape.len()).map(around).collect();
            let block = self.read(&region)?;
            for (place, point) in points {
                let along = region.iter().zip(point);
                let at = along.fold(0, |before, (run, at)| before * run.len + at - run.start);
                let element = &block.bytes()[at * size..][..size];
                gathered.bytes_mut()[place * size..][..size].copy_from_slice(element);
            }
        }
        Ok(gathered)
    }

    /// Reads the elements where `mask` is true, in C order, as [`gather`](Self::gather) does.
    ///
    /// # Errors
    /// If the mask has another shape, or an element cannot be read.
    pub fn gather_where<D: Dimension>(&self, mask: &ArrayRef<bool, D>) -> Result<AnyArray> {
        let [has, due] = [mask.shape(), self.shape()].map(describe_shape);
        ensure!(has == due, Shape, "the mask is {has}, but the array is {due}");
        self.gather(mask.indexed_iter().filter(|(_, wanted)| **wanted).map(|(point, _)| point))
    }
}
