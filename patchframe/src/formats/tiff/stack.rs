//! Reads the pages of a series as one array. Each is opened when it is first read.

use super::arrangement::Outer;
use super::images::Images;
use super::page::Reading;
use super::series::Series;
use crate::array::{Run, ScratchArray, Shape, Target, for_each_block};
use crate::dims::{Dimension, X, Y};
use crate::error::{Result, ensure};
use crate::formats::{BAND_UNITS, inner};
use crate::io::remote::Wanted;
use crate::source::indexes::{Index, IndexPage};
use crate::source::meaning::attribute;
use crate::source::validity::flags;
use crate::source::{ArrayInfo, ChunkUse, Item, KnownMeaning, Mask, ReadContext, Reader};
use serde_json::Value;
use std::ops::Range;
use std::sync::Arc;

/// The attributes that may have an entry for each band.
const OF_BANDS: [&str; 4] =
    [attribute::SCALE, attribute::OFFSET, attribute::BAND_NAMES, BAND_UNITS];

pub struct Stack {
    pub info: ArrayInfo,
    outer: Vec<Outer>,
    planes: Arc<Planes>,
    /// Plus a plane's number, its serial. A plane that is opened again finds its chunks in the cache.
    serial: u64,
    opened: Index<Plane>,
}

struct Planes {
    reading: Reading,
    series: Series,
    level: usize,
    /// Plane 0, which stays open.
    first: Item,
}

struct Plane(Item);

impl IndexPage for Plane {
    fn bytes(&self) -> usize {
        2048
    }
}

impl Planes {
    fn open(&self, number: usize) -> Result<Box<dyn Reader>> {
        let Self { reading, series, level, first } = self;
        let at = series.pages[if series.stride.is_some() { 0 } else { number }];
        let mut stored = reading.stored(&Images::at(&reading.file.acquire()?, at)?, *level)?;
        stored.layout.shift(series.stride.unwrap_or(0) * number as u64);
        // Nothing else of its header is asked for, and a palette is large.
        stored.info.attributes.retain(|name, _| name == attribute::ALPHA_BAND);
        let plane = reading.shown(stored)?;
        let (ArrayInfo { shape, dtype, .. }, first) = (plane.info(), first.info()?);
        let is_alike = (shape, dtype) == (&first.shape, &first.dtype);
        ensure!(is_alike, Format, "it differs from the first in shape or type");
        Ok(plane)
    }
}

impl Stack {
    /// `first` is the first plane at `level`, as it is shown.
    pub fn new(
        reading: Reading,
        series: Series,
        level: usize,
        outer: Vec<Outer>,
        first: Item,
    ) -> Result<Self> {
        let planes = Arc::new(Planes { reading, series, level, first });
        let first = planes.first.info()?;
        let mut info = ArrayInfo { meaning: KnownMeaning::default(), ..first.clone() };
        let names = outer.iter().map(|dim| dim.name.clone());
        info.dims = names.chain([Y::NAME.into(), X::NAME.into()]).collect();
        let lens = outer.iter().map(|dim| dim.pages() * dim.samples);
        info.shape = lens.chain(first.shape[1..].iter().copied()).collect();
        info.chunks = first.chunks.as_ref().map(|chunks| {
            let lens = outer.iter().map(|dim| dim.samples.min(chunks[0]));
            lens.chain(chunks[1..].iter().copied()).collect()
        });
        let pages = info.band_axis().map_or(1, |axis| outer[axis].pages());
        if pages > 1 {
            info.attributes.remove(attribute::ALPHA_BAND);
            for name in OF_BANDS {
                if let Some(Value::Array(own)) = info.attributes.get_mut(name) {
                    *own = own.iter().cycle().take(own.len() * pages).cloned().collect();
                }
            }
        }
        let serial = Item::reserve_serials(planes.series.plane_count() as u64);
        Ok(Self { info, outer, planes, serial, opened: Index::new() })
    }

    /// Calls `visit` with each plane that `region` touches, the part of it, and where that goes.
    fn for_each_plane(
        &self,
        region: &[Run],
        mut visit: impl FnMut(&Item, &[Run; 3], &[Range<usize>]) -> Result,
    ) -> Result {
        let (rank, samples) = (self.outer.len(), self.sample_axis());
        let unit = self.outer.iter().map(|dim| dim.samples);
        let unit: Shape = unit.chain(self.info.shape[rank..].iter().copied()).collect();
        for_each_block(region, &unit, |index, inside, place| {
            let number = self.outer.iter().zip(index).map(|(dim, &at)| dim.offset(at)).sum();
            let bands = samples.map_or(Run::whole(1), |axis| inside[axis]);
            let visited =
                visit(&self.plane(number)?, &[bands, inside[rank], inside[rank + 1]], &place);
            visited.map_err(|error| error.about(format_args!("plane {number}")))
        })
    }

    fn plane(&self, number: usize) -> Result<Item> {
        if number == 0 {
            return Ok(self.planes.first.clone());
        }
        let open = || {
            let (path, planes) = (self.planes.reading.file.path(), Arc::clone(&self.planes));
            let serial = self.serial + number as u64;
            Ok(Plane(inner::numbered(path, serial, move || planes.open(number))))
        };
        Ok(self.opened.page(number, open)?.0.clone())
    }

    fn sample_axis(&self) -> Option<usize> {
        self.outer.iter().position(|dim| dim.samples > 1)
    }

    /// Those that are a plane's bands, rows and columns.
    fn plane_axes(&self) -> [Option<usize>; 3] {
        [self.sample_axis(), Some(self.outer.len()), Some(self.outer.len() + 1)]
    }

    fn read_planes_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result<Mask> {
        let (shape, mut mask) = (Shape::from(out.shape()), None);
        self.for_each_plane(region, |plane, part, place| {
            let mut values = ScratchArray::new(&part.map(|run| run.len), self.info.dtype)?;
            if let Some(valid) = plane.read_masked(part, &mut values.target(), context)? {
                let mut all = flags(&mut mask, &shape)?.target();
                all.part(place.to_vec()).along(self.plane_axes()).copy_from(&valid.strided());
            }
            out.part(place.to_vec()).along(self.plane_axes()).copy_from(&values.strided());
            Ok(())
        })?;
        let values = out.contiguous().expect("a block is contiguous");
        self.info.hide_markers(&mut mask, &shape, values).map(|()| mask)
    }
}

impl Reader for Stack {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, _: &[Run]) -> Result {
        self.planes.reading.file.check()
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.for_each_plane(region, |plane, part, _| plane.chunks(part, visit))
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.for_each_plane(region, |plane, part, _| plane.want(part, wanted))
    }

    fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        let first = self.planes.first.reader().ok()?;
        let hides = first.info().alpha_band().is_some() || first.mask().is_some();
        hides.then(|| self.read_planes_masked(region, out, context))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.for_each_plane(region, |plane, part, place| {
            plane.read(part, &mut out.part(place.iter().cloned()).along(self.plane_axes()), context)
        })
    }
}
