//! An array whose elements are in other datasets: a virtual one, an external link, or Xdas's tiles.

use super::links::Links;
use super::part::{Crossing, VirtualPart};
use crate::array::{DType, Run, Runs, Shape, Target};
use crate::error::{Result, ensure};
use crate::formats::inner;
use crate::limits;
use crate::source::{Item, ReadContext, Reader, VisitFile};
use foldhash::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// A small file may describe this many parts, and a larger one a part for each byte.
const FREE_PARTS: u64 = 1 << 16;

/// Opens the dataset of some name in a source's file.
pub type OpenSource = Arc<dyn Fn(&Path, &str, &Links) -> Result<Box<dyn Reader>> + Send + Sync>;

/// The names of a file and of a dataset in it.
type Names = (Arc<str>, Arc<str>);

pub struct Builder {
    shape: Shape,
    most_parts: usize,
    sources: HashMap<Names, usize>,
    parts: Vec<VirtualPart>,
}

impl Builder {
    /// For an array of this shape, which a file of `len` bytes describes.
    pub fn new(shape: &[usize], len: u64) -> Self {
        let most_parts = len.clamp(FREE_PARTS, limits::LINKED_PARTS as u64) as usize;
        Self { shape: shape.into(), most_parts, sources: HashMap::default(), parts: Vec::new() }
    }

    /// How many more parts it takes.
    pub fn room(&self) -> usize {
        self.most_parts - self.parts.len()
    }

    /// The number of a source.
    pub fn source(&mut self, file: &Arc<str>, dataset: &Arc<str>) -> usize {
        let next = self.sources.len();
        *self.sources.entry((Arc::clone(file), Arc::clone(dataset))).or_insert(next)
    }

    /// A later part covers an earlier one.
    pub fn add(&mut self, part: VirtualPart) -> Result {
        let (most, shape) = (self.most_parts, &self.shape);
        ensure!(self.room() > 0, Limit, "the array is made of more than {most} parts");
        let is_inside = part.target.iter().zip(shape).all(|(run, len)| run.bounds().end <= *len);
        let fits = is_inside && part.target.len() == shape.len();
        ensure!(fits, Format, "a source lies outside the shape {shape:?}");
        if part.target.iter().all(|run| run.len > 0) {
            self.parts.push(part);
        }
        Ok(())
    }

    pub fn finish(self, dtype: DType, links: Links, open: OpenSource) -> Result<Assembly> {
        let Self { shape, sources, parts, .. } = self;
        links.count_parts(parts.len())?;
        let mut sources: Vec<_> = sources.into_iter().collect();
        sources.sort_unstable_by_key(|(_, number)| *number);
        let sources = sources.into_iter().map(|(names, _)| (names, OnceLock::new())).collect();

        // Parts are searched along the dimension of which each spans the least.
        let spanned = |axis: usize| {
            let spans = parts.iter().map(|part| part.target[axis].bounds().len() as f64);
            spans.sum::<f64>() / shape[axis].max(1) as f64
        };
        let axis = (0..shape.len()).min_by(|&a, &b| spanned(a).total_cmp(&spanned(b)));
        let bounds = |part: &VirtualPart| axis.map_or(0..1, |axis| part.target[axis].bounds());
        let mut order: Vec<_> =
            parts.iter().map(bounds).zip(0..).map(|(it, n)| [it.start, it.end, n]).collect();
        order.sort_unstable();
        let mut reach = 0;
        for [_, end, _] in &mut order {
            reach = reach.max(*end);
            *end = reach;
        }
        Ok(Assembly { dtype, links, open, sources, parts, axis, order, is_borrowed: false })
    }
}

pub struct Assembly {
    /// As it is stored.
    dtype: DType,
    links: Links,
    open: OpenSource,
    /// Each is found when it is first needed.
    sources: Vec<(Names, OnceLock<Item>)>,
    parts: Vec<VirtualPart>,
    axis: Option<usize>,
    /// Along `axis`: each part's start, the furthest end up to it, and its number.
    order: Vec<[usize; 3]>,
    /// Whether the array's header comes from its one source.
    is_borrowed: bool,
}

impl Assembly {
    /// An array of this shape whose `parts` are all of `item`, which is source 0.
    pub fn over(
        item: Item,
        shape: &[usize],
        mut parts: impl Iterator<Item = VirtualPart>,
        links: Links,
    ) -> Result<Self> {
        let mut builder = Builder::new(shape, u64::MAX);
        builder.source(&".".into(), &"".into());
        parts.try_for_each(|part| builder.add(part))?;
        let this =
            builder.finish(item.info()?.dtype, links, Arc::new(super::dataset::open_values))?;
        _ = this.sources[0].1.set(item);
        Ok(Self { is_borrowed: true, ..this })
    }

    fn item(&self, source: usize) -> Result<&Item> {
        let ((file, dataset), item) = &self.sources[source];
        if let Some(item) = item.get() {
            return Ok(item);
        }
        let (path, dataset) = (self.links.resolve(file)?, Arc::clone(dataset));
        let (open, links) = (Arc::clone(&self.open), self.links.clone());
        let found = inner::lazy(&path.clone(), move || open(&path, &dataset, &links));
        // A missing file is looked for afresh, since it may come to be a link that leads out.
        found.reader().map_err(|error| error.about(self.links.describe_source()))?;
        Ok(item.get_or_init(|| found))
    }

    /// The parts that hold elements of `region`, in their order.
    fn crossings(&self, region: &[Run]) -> Vec<Crossing<'_>> {
        let bounds = self.axis.map_or(0..1, |axis| region[axis].bounds());
        let near = &self.order[self.order.partition_point(|it| it[1] <= bounds.start)..];
        let mut near: Vec<_> =
            near.iter().take_while(|it| it[0] < bounds.end).map(|it| it[2]).collect();
        near.sort_unstable();
        near.into_iter().filter_map(|number| self.parts[number].cross(region)).collect()
    }

    /// Calls `visit` with each source that `region` needs, and the region of it.
    pub fn for_each_need(
        &self,
        region: &[Run],
        mut visit: impl FnMut(&Item, &[Run]) -> Result,
    ) -> Result {
        self.visit(region, |crossing, item| visit(item, &crossing.in_source(item)?.0))
    }

    fn visit(
        &self,
        region: &[Run],
        mut visit: impl FnMut(&Crossing<'_>, &Item) -> Result,
    ) -> Result {
        let crossings = self.crossings(region);
        // Each level of such datasets would multiply the work.
        let covered = crossings.iter().fold(0, |sum: usize, it| sum.saturating_add(it.count()));
        let is_bounded =
            !self.links.is_nested() || covered <= region.iter().map(|run| run.len).product();
        ensure!(
            is_bounded,
            Unsupported,
            "the sources of a nested virtual dataset must not overlap"
        );
        crossings.iter().try_for_each(|crossing| visit(crossing, self.item(crossing.part.source)?))
    }

    /// Whether one part holds all of `region`.
    pub fn covers(&self, region: &[Run]) -> bool {
        let count: usize = region.iter().map(|run| run.len).product();
        self.crossings(region).iter().any(|crossing| crossing.count() == count)
    }

    /// Writes those elements of `out` that some part holds.
    pub fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.visit(region, |crossing, item| crossing.read(item, self.dtype, out, context))
    }

    /// Names the files that the header and `region` may come from, present or not.
    pub fn files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result {
        let Some(region) = region else {
            return if self.is_borrowed { self.item(0)?.files(None, visit) } else { Ok(()) };
        };
        let mut sources: Vec<_> = self.crossings(region).iter().map(|it| it.part.source).collect();
        sources.sort_unstable();
        sources.dedup();
        for source in sources {
            // A read meets these failures again.
            let Ok(item) = self.item(source) else {
                self.links.resolve(&self.sources[source].0.0).iter().for_each(|path| visit(path));
                continue;
            };
            let whole: Runs = item.info()?.shape.iter().map(|&len| Run::whole(len)).collect();
            item.files(Some(&whole), visit)?;
        }
        Ok(())
    }
}
