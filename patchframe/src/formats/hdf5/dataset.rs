//! Opens and reads one dataset, wherever its elements are.

use super::assembly::{Assembly, Builder};
use super::container::Container;
use super::datatype::Dataspace;
use super::group::Located;
use super::links::Links;
use super::neighbours::Around;
use super::object::{Kind, Object};
use super::part::VirtualPart;
use super::stored::Stored;
use super::{mappings, xdas};
use crate::array::{Run, Target};
use crate::error::{Result, error};
use crate::formats::variables::no_such_variable;
use crate::formats::{OpenOptions, conventions, inner};
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ChunkUse, ReadContext, Reader, VisitFile};
use std::path::Path;
use std::sync::Arc;

/// A dataset's elements. Those that its assembly lacks are what is stored, which is a fill value.
pub struct Elements {
    pub stored: Option<Stored>,
    assembly: Option<Assembly>,
}

impl Elements {
    /// Those of the dataset at `path` in `file`.
    pub fn open(
        container: &Container<'_>,
        (file, path): (&Path, &str),
        dataset: &Object,
        space: Dataspace,
        links: &Links,
    ) -> Result<Self> {
        let mut stored = Stored::spanning(container, dataset, space)?;
        let assembly = stored.mappings.take().map(|list| {
            let mut parts = Builder::new(&stored.shape, container.file.len());
            mappings::parse(container, &list, &stored.shape, &mut parts)?;
            parts.finish(stored.dtype, links.through(file, path)?, Arc::new(open_values))
        });
        Ok(Self { assembly: assembly.transpose()?, stored: Some(stored) })
    }

    pub fn read(
        &self,
        file: &DataFile,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result {
        let is_covered = self.assembly.as_ref().is_some_and(|it| it.covers(region));
        match self.stored.as_ref().filter(|_| !is_covered) {
            Some(stored) => stored.read(&file.acquire()?, region, out)?,
            None => file.check()?,
        }
        self.assembly.as_ref().map_or(Ok(()), |it| it.read(region, out, context))
    }
}

/// The dataset that HDF5 itself calls `path`, with no regard to any convention.
pub fn open_values(file: &Path, path: &str, links: &Links) -> Result<Box<dyn Reader>> {
    let file = DataFile::open(file, links.access())?;
    let open = file.acquire()?;
    let container = Container::open(&open)?;
    let dataset = match container.locate(path)? {
        Some(Located::Here(dataset)) if dataset.has(Kind::Layout) => dataset,
        Some(Located::Elsewhere(name, target)) => {
            drop(open);
            return follow(file, path, &name, links, |file, links| {
                open_values(file, &target, links)
            });
        }
        _ => return Err(error!(Format, "there is no dataset {path:?}")),
    };
    let space = container.required_dataspace(&dataset)?;
    let elements = Elements::open(&container, (file.path(), path), &dataset, space, links)?;
    Ok(Box::new(DatasetReader::new(file, elements)))
}

/// The variable at `path` of `file`, which is `open`, with all that its attributes and coordinates
/// say. Xdas's `is_recording` has gaps where its clock jumps.
pub fn open_variable(
    (file, open): (DataFile, OpenFile),
    path: &str,
    options: &OpenOptions,
    is_recording: bool,
    links: &Links,
) -> Result<Box<dyn Reader>> {
    let (container, is_first) = (Container::open(&open)?, options.first_conventions);
    let found = if is_first {
        container.dataset(path)?.map(Located::Here)
    } else {
        container.variable(path)?
    };
    let dataset = match found {
        Some(Located::Here(dataset)) => dataset,
        Some(Located::Elsewhere(name, target)) => {
            drop(open);
            return follow(file, path, &name, links, |file, links| {
                let file = DataFile::open(file, links.access())?;
                let open = file.acquire()?;
                open_variable((file, open), &target, options, is_recording, links)
            });
        }
        None => return Err(no_such_variable(path, &container.variables()?)),
    };
    let (dims, space) = if is_first {
        (container.dimensions(path, &dataset)?, container.required_dataspace(&dataset)?)
    } else {
        let dims = container.netcdf_dimensions(path, &dataset)?;
        let space = container.netcdf_space(&dataset, &dims)?;
        (dims, space)
    };
    let elements = Elements::open(&container, (file.path(), path), &dataset, space, links)?;
    let has_default = !is_first && elements.stored.as_ref().is_some_and(Stored::has_default_fill);
    let mut reader = DatasetReader::new(file, elements);
    let DatasetReader { file, elements, info } = &mut reader;
    for (dim, name) in info.dims.iter_mut().zip(dims.iter().map(|dim| dim.name.clone())) {
        name.into_iter().for_each(|name| (*dim, info.named) = (name.into(), true));
    }
    info.attributes = container.plain_attributes(&dataset)?;
    if !is_first && let Some(group) = info.attributes.remove(xdas::TILING) {
        let links = links.through(file.path(), path)?;
        let tiles = xdas::tiles(&container, path, group.as_str().unwrap_or(""), info, links)?;
        *elements = Elements { stored: None, assembly: Some(tiles) };
    }
    conventions::mark_fill(info, has_default);
    conventions::apply(file.path(), options, info);

    // A coordinate may be in other files, and only one is held at a time.
    let around = Around { file, superblock: container.superblock, path, dims, links };
    drop(open);
    if is_first {
        conventions::add_first_clock(info, &around);
        return Ok(Box::new(reader));
    }
    let pieces = if is_recording { xdas::add_clock(info, &around, options.overlap)? } else { None };
    conventions::add_coordinates(file.path(), info, &around)?;
    match pieces {
        Some(pieces) => {
            let path = file.path().to_owned();
            pieces.reader(inner::opened(&path, Box::new(reader))?)
        }
        None => Ok(Box::new(reader)),
    }
}

/// What `open` finds in the file that the link at `path` calls `name`.
fn follow(
    file: DataFile,
    path: &str,
    name: &str,
    links: &Links,
    open: impl FnOnce(&Path, &Links) -> Result<Box<dyn Reader>>,
) -> Result<Box<dyn Reader>> {
    let links = links.through(file.path(), path)?;
    let target = links.resolve(name)?;
    let reader = open(&target, &links);
    let reader = reader.map_err(|error| error.in_file(&target).about(links.describe_source()))?;
    let info = reader.info().clone();
    let parts = std::iter::once(VirtualPart::identity(&info.shape));
    let assembly = Assembly::over(inner::opened(&target, reader)?, &info.shape, parts, links)?;
    Ok(Box::new(DatasetReader::assembled(file, assembly, info)))
}

pub struct DatasetReader {
    file: DataFile,
    elements: Elements,
    info: ArrayInfo,
}

impl DatasetReader {
    fn new(file: DataFile, elements: Elements) -> Self {
        let stored = elements.stored.as_ref().expect("a dataset has a type and a shape");
        let mut info = ArrayInfo::unnamed(&stored.shape, stored.dtype);
        info.chunks = stored.chunks().map(Into::into);
        Self { file, elements, info }
    }

    /// The parts of `assembly` cover the array.
    pub fn assembled(file: DataFile, assembly: Assembly, info: ArrayInfo) -> Self {
        Self { file, elements: Elements { stored: None, assembly: Some(assembly) }, info }
    }

    fn stored(&self) -> Option<&Stored> {
        self.elements.stored.as_ref()
    }

    fn assembly(&self) -> Option<&Assembly> {
        self.elements.assembly.as_ref()
    }
}

impl Reader for DatasetReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.stored()?.decode_unit()
    }

    fn has_plain_rows(&self) -> bool {
        self.stored().is_some_and(|stored| stored.has_plain_rows(&self.file))
    }

    fn check_large_block(&self, block: &[Run], out: &mut Target<'_>) -> Result<bool> {
        self.stored().map_or(Ok(false), |stored| stored.fill_unwritten(&self.file, block, out))
    }

    fn check(&self, region: &[Run]) -> Result {
        self.file.check()?;
        let Some(assembly) = self.assembly() else { return Ok(()) };
        assembly.for_each_need(region, |item, part| item.reader()?.check(part))
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        let Some(assembly) = self.assembly() else { return Ok(()) };
        assembly.for_each_need(region, |item, part| item.chunks(part, visit))
    }

    fn inner_files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result<bool> {
        let Some(assembly) = self.assembly() else { return Ok(false) };
        visit(self.file.path());
        assembly.files(region, visit).map(|()| true)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        match (self.assembly(), self.stored()) {
            (Some(assembly), _) => {
                assembly.for_each_need(region, |item, part| item.want(part, wanted))
            }
            (_, stored) => stored.map_or(Ok(()), |it| it.want(&self.file, region, wanted)),
        }
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.elements.read(&self.file, region, out, context)
    }
}
