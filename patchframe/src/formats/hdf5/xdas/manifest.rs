//! A tile manifest: a grid of boxes, each of which is a slice of some instrument's file.

use crate::array::{Run, Shape, describe_shape, for_each_index};
use crate::error::{Result, bail, ensure, error};
use crate::formats::hdf5::assembly::{Assembly, Builder, OpenSource};
use crate::formats::hdf5::container::{Container, text};
use crate::formats::hdf5::dataset::{DatasetReader, open_values};
use crate::formats::hdf5::describe::split_path;
use crate::formats::hdf5::group::Link;
use crate::formats::hdf5::links::Links;
use crate::formats::hdf5::object::Object;
use crate::formats::hdf5::part::{VirtualPart, Walk, Walks};
use crate::formats::inner;
use crate::io::file::DataFile;
use crate::limits;
use crate::source::{ArrayInfo, Reader};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

#[derive(Deserialize)]
struct Header {
    ntiles: Vec<usize>,
    /// A name, or an object with a name and settings.
    engine: Value,
    #[serde(default)]
    root: String,
    /// The dimension of the grid that each of the array's shows. Null is one that no file has.
    axes: Option<Vec<Option<usize>>>,
}

/// Something that each tile has, stored only along the dimensions of the grid that it varies in.
struct Column {
    strides: Shape,
    numbers: Vec<f64>,
    texts: Vec<Arc<str>>,
}

impl Column {
    fn read(
        container: &Container<'_>,
        path: &str,
        dataset: &Object,
        counts: &[usize],
    ) -> Result<Self> {
        let unfit = || error!(Format, "{path:?} does not suit its tile manifest");
        let (space, dims) =
            (container.required_dataspace(dataset)?, container.dimensions(path, dataset)?);
        let (mut strides, mut stride, mut letters) =
            (Shape::from_elem(0, counts.len()), 1_usize, None);
        for (at, (dim, &len)) in dims.iter().zip(&space.shape).rev().enumerate() {
            let axis = dim.name.as_ref().and_then(|name| name.strip_prefix("tile_")?.parse().ok());
            match axis {
                Some::<usize>(axis) if counts.get(axis) == Some(&len) => {
                    (strides[axis], stride) = (stride, stride.saturating_mul(len));
                }
                None if at == 0 && len > 0 => letters = Some(len),
                _ => return Err(unfit()),
            }
        }
        let values = container.plain_values(dataset, space.count())?.ok_or_else(unfit)?;
        let texts = match letters {
            Some(len) => values.bytes.chunks(len).map(text).collect(),
            None => values.texts(container, stride)?,
        };
        let fits = texts.iter().all(|text| text.len() <= limits::PATH_BYTES);
        ensure!(fits, Limit, "a tile's path passes the limit of {} bytes", limits::PATH_BYTES);
        Ok(Self {
            strides,
            numbers: values.numbers(),
            texts: texts.into_iter().map(Into::into).collect(),
        })
    }

    fn place(&self, tile: &[usize]) -> usize {
        tile.iter().zip(&self.strides).map(|(at, stride)| at * stride).sum()
    }
}

struct Columns(BTreeMap<String, Column>);

impl Columns {
    fn read(
        container: &Container<'_>,
        path: &str,
        group: &Object,
        counts: &[usize],
    ) -> Result<Self> {
        let mut columns = BTreeMap::new();
        for (name, link) in container.links(group, None)? {
            let Link::Hard(at) = link else { continue };
            let dataset = container.object(at)?;
            if !container.is_stand_in(&dataset)? {
                let kind = name.split('_').next();
                let is_known =
                    matches!(kind, Some("paths" | "dataset" | "sizes" | "starts" | "steps"));
                ensure!(is_known, Unsupported, "tiles that each have a {name:?} are not supported");
                let column = Column::read(container, &format!("{path}/{name}"), &dataset, counts)?;
                columns.insert(name, column);
            }
        }
        Ok(Self(columns))
    }

    fn text(&self, name: &str, tile: &[usize]) -> Option<&Arc<str>> {
        self.0.get(name).and_then(|column| column.texts.get(column.place(tile)))
    }

    /// The column `sizes_0` or the like, for each tile along its dimension.
    fn along(&self, kind: &str, axis: usize, count: usize, usual: Option<f64>) -> Result<Vec<f64>> {
        let name = format!("{kind}_{axis}");
        let value = |at: usize| match self.0.get(&name) {
            Some(column) => column.numbers.get(at * column.strides[axis]).copied(),
            None => usual,
        };
        let is_sound = |it: &f64| {
            it.abs() < 1e15 && if kind == "steps" { it.abs() >= 1.0 } else { *it >= 0.0 }
        };
        let values = (0..count).map(|at| value(at).filter(is_sound)).collect::<Option<_>>();
        values.ok_or_else(|| error!(Format, "the tile manifest has no usable {name:?}"))
    }
}

/// The tiles of the variable at `path`, which `info` describes. The group `name` beside it lists them.
pub fn tiles(
    container: &Container<'_>,
    path: &str,
    name: &str,
    info: &ArrayInfo,
    links: Links,
) -> Result<Assembly> {
    let path = format!("{}/{name}", split_path(path).0);
    let group = container
        .find(&path)?
        .ok_or_else(|| error!(Format, "the tile manifest {name:?} is missing"))?;
    let header = container.text_attribute(&group, "header")?.unwrap_or_default();
    let Header { ntiles: counts, engine, root, axes } = serde_json::from_str(&header)
        .map_err(|cause| error!(Format, "the tile manifest's header: {cause}"))?;
    let (open, usual_dataset) = reading(&engine)?;
    let mut parts = Builder::new(&info.shape, container.file.len());
    let (count, most) =
        (counts.iter().try_fold(1, |all: usize, &it| all.checked_mul(it.max(1))), parts.room());
    ensure!(
        count.is_some_and(|it| it <= most),
        Limit,
        "the array is made of more than {most} parts"
    );
    ensure!(counts.len() <= limits::DIMENSIONS, Limit, "the tiles have too many dimensions");

    let axes = axes.unwrap_or_else(|| (0..counts.len()).map(Some).collect());
    let rank = counts.len().saturating_sub(axes.iter().filter(|axis| axis.is_none()).count());
    let mut inserted = rank..;
    let shown: Vec<_> = axes.iter().filter_map(|axis| axis.or_else(|| inserted.next())).collect();
    let columns = Columns::read(container, &path, &group, &counts)?;
    // Where each tile lies along each dimension of the grid, and how it walks through its file.
    let mut lines = Vec::new();
    for (axis, &count) in counts.iter().enumerate() {
        let [sizes, starts, steps] = [("sizes", None), ("starts", Some(0.0)), ("steps", Some(1.0))]
            .map(|(kind, usual)| columns.along(kind, axis, count, usual));
        let (dim, mut end) = (shown.iter().position(|it| *it == axis), 0_usize);
        let line = sizes?.into_iter().zip(starts?).zip(steps?).map(|((size, start), step)| {
            let first = end;
            end = end.saturating_add(size as usize);
            (Run::from(first..end), Walk { start: start as usize, step: step as isize, dim })
        });
        lines.push(line.collect::<Vec<_>>());
    }
    let length = |(dim, axis): (usize, &usize)| {
        let (run, walk) = lines.get(*axis)?.last()?;
        (walk.dim == Some(dim)).then(|| run.start + run.len)
    };
    let fits = shown.iter().enumerate().map(length).eq(info.shape.iter().copied().map(Some));
    let shape = describe_shape(&info.shape);
    ensure!(fits && !counts.contains(&0), Format, "the tiles do not make an array of {shape}");

    for_each_index(&counts, |tile| {
        let file =
            columns.text("paths", tile).ok_or_else(|| error!(Format, "a tile has no path"))?;
        let file = Path::new(&root).join(&**file).to_string_lossy().into();
        let source = parts.source(&file, columns.text("dataset", tile).unwrap_or(&usual_dataset));
        let mut walks: Walks = (0..rank).map(|axis| lines[axis][tile[axis]].1).collect();
        if engine["transpose"] == true {
            walks.reverse();
        }
        let target = shown.iter().map(|&axis| lines[axis][tile[axis]].0).collect();
        parts.add(VirtualPart { source, target, walks, whole: None })
    })?;
    parts.finish(info.dtype, links, open)
}

/// How one of Xdas's engines opens a tile's file, and the dataset that it reads there.
fn reading(engine: &Value) -> Result<(OpenSource, Arc<str>)> {
    let name = engine.as_str().or(engine["name"].as_str()).unwrap_or_default();
    let dataset = match name {
        "xdas" | "febus" => engine["dataset"].as_str().unwrap_or_default(),
        "asn" => "data",
        "terra15" => "data_product/data",
        "prodml" => "Acquisition/Raw[0]/RawData",
        "apsensing" => "DAS",
        "aragon" => "StrainRate/StrainRate_Data",
        "silixa" => return Ok((Arc::new(silixa), "".into())),
        _ => bail!(
            Unsupported,
            "tiles of Xdas's engine {name:?} are not supported; scan their files"
        ),
    };
    if name != "febus" {
        return Ok((Arc::new(open_values), dataset.into()));
    }
    let trim = <[usize; 2]>::deserialize(&engine["overlaps"]);
    let trim = trim.map_err(|cause| error!(Format, "the overlaps of Febus tiles: {cause}"))?;
    Ok((Arc::new(move |file, path, links| febus(file, path, trim, links)), dataset.into()))
}

fn silixa(file: &Path, _: &str, links: &Links) -> Result<Box<dyn Reader>> {
    use crate::formats::{Dialect, Formats, OpenOptions};
    let options = OpenOptions::new().access(links.access()).dialect(Dialect::Silixa);
    let key = crate::source::ItemKey::Path(file.to_owned());
    Formats::new().opener_for(file, &options)?.open(&key)
}

/// The blocks of a Febus file end to end, each without so many rows at its two ends.
fn febus(
    file: &Path,
    path: &str,
    [before, after]: [usize; 2],
    links: &Links,
) -> Result<Box<dyn Reader>> {
    let item = inner::opened(file, open_values(file, path, links)?)?;
    let ArrayInfo { shape, dtype, .. } = item.info()?;
    let &[blocks, rows, loci] = &shape[..] else { bail!(Format, "{path:?} is no stack of blocks") };
    let kept = rows.saturating_sub(before).saturating_sub(after);
    let file = DataFile::open(file, links.access())?;
    ensure!(
        kept > 0 && blocks as u64 <= file.len(),
        Format,
        "{path:?} does not suit its tile manifest"
    );
    let info = ArrayInfo::unnamed(&[blocks * kept, loci], *dtype);
    let parts = (0..blocks).map(|block| {
        let walks = [(block, None), (before, Some(0)), (0, Some(1))];
        let walks = walks.into_iter().map(|(start, dim)| Walk { start, step: 1, dim }).collect();
        let target = [Run::from(block * kept..(block + 1) * kept), Run::whole(loci)];
        VirtualPart { source: 0, target: target[..].into(), walks, whole: None }
    });
    let assembly = Assembly::over(item, &info.shape, parts, links.clone())?;
    Ok(Box::new(DatasetReader::assembled(file, assembly, info)))
}
