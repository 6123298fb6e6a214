//! Reads a user's typed [`Source`] through the untyped [`Reader`].

use super::item_info::rank_of;
use super::{ArrayInfo, Buffer, ItemKey, ItemName, ReadContext, Reader, Region, Source};
use crate::array::{AnyArray, Element, Run, Runs, Shape, Target, describe_shape};
use crate::error::{Result, ensure};
use crate::io::version::Version;
use ndarray::{ArrayViewMut, ShapeBuilder};
use std::path::PathBuf;
use std::sync::Arc;

/// The most that is read in one piece only to take every n-th element of it.
const STEPPED_PIECE_BYTES: usize = 16 << 20;

pub struct Adapter<S: Source> {
    source: Arc<S>,
    item: S::Item,
    info: ArrayInfo,
    /// The file that the item names, if its chunks are cached and so could outlast it.
    file: Option<Box<(PathBuf, Version)>>,
}

impl<S: Source> Adapter<S> {
    pub fn open(source: Arc<S>, item: S::Item) -> Result<Self> {
        let info = ArrayInfo { dtype: S::Element::DTYPE, ..source.info(&item)?.0 };
        let is_cached = !S::PARTIAL_READ || info.chunks().is_some();
        let file = match item.clone().into_key() {
            ItemKey::Path(path) if is_cached => Version::of(&path).ok().map(|it| (path, it).into()),
            _ => None,
        };
        Ok(Self { source, item, info, file })
    }

    fn read_whole(&self, out: &mut Target<'_>) -> Result {
        let array = self.source.read_full(&self.item)?;
        ensure!(
            array.shape() == self.info.shape(),
            Shape,
            "`{}` read an array of {}, but its `info` says {}",
            S::NAME,
            describe_shape(array.shape()),
            describe_shape(self.info.shape())
        );
        with_buffer::<S>(out, &mut |mut buffer| {
            buffer.assign(&array);
            Ok(())
        })
    }

    /// Reads the box around a stepped region, in halves while that box is large.
    fn read_around(&self, region: &[Run], out: &mut Target<'_>) -> Result {
        let around: Runs = region.iter().map(|run| run.bounds().into()).collect();
        let shape: Shape = around.iter().map(|run| run.len).collect();
        let large = shape.iter().product::<usize>() * out.dtype().size() > STEPPED_PIECE_BYTES;
        if let Some(axis) = region.iter().position(|run| run.len > 1).filter(|_| large) {
            return out.in_halves(region, axis, |half, out| self.read_around(half, out));
        }
        let mut piece = AnyArray::zeros(&shape, out.dtype())?;
        self.read_region(&around, &mut piece.target())?;
        let inside: Runs = region.iter().map(|&run| Run { start: 0, ..run }).collect();
        out.copy_from(&piece.strided().select(&inside));
        Ok(())
    }

    fn read_region(&self, region: &[Run], out: &mut Target<'_>) -> Result {
        let region = Region::new(region);
        with_buffer::<S>(out, &mut |buffer| self.source.read_partial(&self.item, &region, buffer))
    }
}

fn with_buffer<S: Source>(
    out: &mut Target<'_>,
    write: &mut dyn FnMut(Buffer<'_, S>) -> Result,
) -> Result {
    let shape = rank_of::<S::Dims>(out.shape());
    let (bytes, strides) = out.raw();
    let strides: Shape = strides.iter().map(|stride| stride / size_of::<S::Element>()).collect();
    S::Element::write_elements(bytes, &mut |elements| {
        let layout = shape.clone().strides(rank_of::<S::Dims>(&strides));
        write(ArrayViewMut::from_shape(layout, elements)?)
    })
}

impl<S: Source> Reader for Adapter<S> {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        if S::PARTIAL_READ { self.info.chunks() } else { Some(self.info.shape()) }
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.as_deref().map_or(Ok(()), |(path, version)| version.check_path(path))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        match S::PARTIAL_READ {
            false => self.read_whole(out)?,
            true if S::STEPPED_READ || region.iter().all(|run| run.step == 1) => {
                self.read_region(region, out)?;
            }
            true => self.read_around(region, out)?,
        }
        self.check(region)
    }
}
