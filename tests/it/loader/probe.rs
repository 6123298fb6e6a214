//! A source whose values say where they came from, and that tells a test of each read.

use patchframe::Dataset;
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::source::{Buffer, Handle, ItemInfo, Region, Runtime};
use std::ops::Range;
use std::sync::Mutex;

type Hook = Box<dyn Fn(u32) -> Result + Send + Sync>;

/// Square items, in square chunks if `chunk` is given.
pub struct Probe {
    side: usize,
    chunk: Option<usize>,
    before_read: Hook,
    reads: Mutex<Vec<Corner>>,
}

/// An item, a row and a column.
pub type Corner = (u32, usize, usize);

pub fn value((item, y, x): Corner) -> i32 {
    (item as usize * 1_000_000 + y * 1000 + x) as i32
}

pub fn corner(value: i32) -> Corner {
    (value as u32 / 1_000_000, value as usize / 1000 % 1000, value as usize % 1000)
}

pub fn expected((item, y, x): Corner, size: usize) -> Array2<i32> {
    Array2::from_shape_fn((size, size), |(down, right)| value((item, y + down, x + right)))
}

pub fn probe(side: usize, chunk: Option<usize>) -> Handle<Probe> {
    hooked(side, chunk, |_| Ok(()))
}

pub fn hooked(
    side: usize,
    chunk: Option<usize>,
    before_read: impl Fn(u32) -> Result + Send + Sync + 'static,
) -> Handle<Probe> {
    let before_read = Box::new(before_read);
    Handle::new(Probe { side, chunk, before_read, reads: Mutex::default() }).unwrap()
}

/// The corner of each read since the last call.
pub fn take_reads(probe: &Handle<Probe>) -> Vec<Corner> {
    std::mem::take(&mut probe.source().reads.lock().unwrap())
}

impl Source for Probe {
    const NAME: &str = "test.probe";
    const PARTIAL_READ: bool = true;
    type Capability = Runtime;
    type Item = u32;
    type Element = i32;
    type Dims = (Y, X);

    fn info(&self, _: &u32) -> Result<ItemInfo<(Y, X)>> {
        let info = ItemInfo::new([self.side; 2]);
        Ok(self.chunk.into_iter().fold(info, |info, chunk| info.chunks([chunk; 2])))
    }

    fn read_full(&self, item: &u32) -> Result<Array2<i32>> {
        Ok(expected((*item, 0, 0), self.side))
    }

    fn read_partial(&self, item: &u32, at: &Region<(Y, X)>, mut out: Buffer<'_, Self>) -> Result {
        let (y, x) = (at.range(Y).start, at.range(X).start);
        self.reads.lock().unwrap().push((*item, y, x));
        (self.before_read)(*item)?;
        out.indexed_iter_mut()
            .for_each(|((down, right), to)| *to = value((*item, y + down, x + right)));
        Ok(())
    }
}

#[derive(Schema)]
pub struct Patch {
    #[patchframe(index)]
    pub n: i32,
    pub image: Lazy<i32, (Y, X)>,
}

/// One row for each whole item.
pub fn items(probe: &Handle<Probe>, items: impl IntoIterator<Item = u32>) -> Dataset<Patch> {
    let patch = |item| Patch { n: item as i32, image: probe.item(item) };
    Dataset::from_rows(items.into_iter().map(patch)).unwrap()
}

pub fn windows(probe: &Handle<Probe>, corners: &[Corner], size: usize) -> Dataset<Patch> {
    let count = corners.iter().map(|corner| corner.0 + 1).max().unwrap_or(0);
    let items: Vec<_> = (0..count).map(|item| probe.item(item)).collect();
    let patch = |(n, &(item, y, x)): (i32, &Corner)| {
        let (y, x, size) = (y as i64, x as i64, size as i64);
        let window = (Y(y)..Y(y + size), X(x)..X(x + size));
        Patch { n, image: items[item as usize].slice(window).unwrap() }
    };
    Dataset::from_rows((0..).zip(corners).map(patch)).unwrap()
}

pub fn grid(items: u32, starts: Range<usize>, stride: usize) -> Vec<Corner> {
    let starts = || starts.clone().step_by(stride);
    let row = |item, y| starts().map(move |x| (item, y, x));
    (0..items).flat_map(|item| starts().flat_map(move |y| row(item, y))).collect()
}
