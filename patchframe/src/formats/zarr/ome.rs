//! OME-Zarr 0.4 and 0.5, in which a group is one image: <https://ngff.openmicroscopy.org/0.5/>.

use super::node::{self, Array};
use super::reader::ZarrReader;
use crate::array::{Run, Runs, Target};
use crate::error::{Result, ensure, error};
use crate::formats::microscopy::{self, Calibration, DIMS};
use crate::formats::recipe::Renamed;
use crate::formats::variables::only_variable;
use crate::formats::{OpenOptions, inner, levels};
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ChunkUse, Item, KnownMeaning, ReadContext, Reader, VisitFile};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path};

/// The attributes of a group that holds images, and is none itself.
const COLLECTIONS: [&str; 3] = ["bioformats2raw.layout", "plate", "well"];

/// What OME says of a group. Version 0.5 has it in an attribute of its own.
fn attributes(folder: &Path) -> Result<Value> {
    let mut all = node::group_attributes(folder)?;
    Ok(all.get_mut("ome").map(Value::take).unwrap_or(all))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn datasets(group: &Value) -> &[Value] {
    list(&group["multiscales"][0]["datasets"])
}

fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The paths of the arrays in a store, with each image in place of its levels. The top one is `/`.
pub fn variables(store: &Path) -> Result<Vec<String>> {
    let (mut groups, mut names) = (HashMap::new(), BTreeSet::new());
    for array in node::arrays(store)? {
        let mut name = &*array;
        let above = array.rmatch_indices('/').map(|(at, _)| (&array[..at], &array[at + 1..]));
        for (group, path) in above.chain([("", &*array)]) {
            if !groups.contains_key(group) {
                groups.insert(group.to_owned(), attributes(&store.join(group))?);
            }
            if datasets(&groups[group]).iter().any(|level| level["path"] == path) {
                name = if group.is_empty() { "/" } else { group };
            }
        }
        names.insert(name.to_owned());
    }
    Ok(names.into_iter().collect())
}

/// The image that the options pick, or `None` if they pick something else.
pub fn open(store: &Path, options: &OpenOptions) -> Result<Option<Box<dyn Reader>>> {
    let path = options.variable.as_deref().unwrap_or("").trim_matches('/');
    if options.ignore_layout || !is_inside(path) {
        return Ok(None);
    }
    let mut folder = store.join(path);
    let mut group = attributes(&folder)?;
    if path.is_empty() && COLLECTIONS.iter().any(|name| group.get(name).is_some()) {
        let mut names = variables(store)?;
        names.retain(|name| !name.split('/').any(|part| part == "labels"));
        folder = store.join(only_variable(names)?.trim_matches('/'));
        group = attributes(&folder)?;
    }
    let Some(overviews) = datasets(&group).len().checked_sub(1) else { return Ok(None) };
    let level = datasets(&group).get(options.overview);
    let level = level.ok_or_else(|| levels::no_overview(options.overview, overviews))?;
    let name = level["path"].as_str().filter(|name| is_inside(name));
    let name =
        name.ok_or_else(|| error!(Format, "the level {} is not inside the image", level["path"]))?;
    let array = Array::at(&folder.join(name))?;
    let array = array.ok_or_else(|| error!(Format, "the image lacks its level {name:?}"))?;

    let reader = ZarrReader::new(array, options, None)?;
    let mut info = ArrayInfo { meaning: KnownMeaning::default(), ..reader.info().clone() };
    let (dims, calibration) = axes(&group, level, info.shape.len())?;
    let own = std::mem::replace(&mut info.dims, dims);
    calibration.describe(&mut info);
    levels::count(overviews, &mut info);
    // Dimensions of the user's own are matched as in any other array.
    let declared = &options.declared;
    let is_known = |dim: &Cow<str>| {
        info.dims.iter().map(|it| &**it).chain(DIMS).any(|name| microscopy::answers(dim, name))
    };
    if !declared.iter().all(is_known) {
        info.dims = own;
        return Ok(Some(Box::new(Renamed(info, Box::new(reader)))));
    }
    info.named = true;
    let slots = fit(&info, declared).filter(|_| info.dims != *declared);
    let image = Box::new(Renamed(info, Box::new(reader)));
    let Some(slots) = slots else { return Ok(Some(image)) };
    Ok(Some(Box::new(Fitted::new(inner::opened(store, image)?, slots, declared)?)))
}

/// The names of a level's dimensions, and its steps along them.
fn axes(
    group: &Value,
    level: &Value,
    rank: usize,
) -> Result<(Vec<Cow<'static, str>>, Calibration)> {
    let (image, mut calibration) = (&group["multiscales"][0], Calibration::default());
    let label = |channel: &Value| channel["label"].as_str().unwrap_or_default().to_owned();
    calibration.channels = list(&group["omero"]["channels"]).iter().map(label).collect();
    let axes = list(&image["axes"]);
    // Early versions have all five, and name none.
    if axes.is_empty() && rank == DIMS.len() {
        return Ok((DIMS.map(Cow::from).into(), calibration));
    }
    ensure!(
        axes.len() == rank,
        Format,
        "the image names {} axes, and its array has {rank}",
        axes.len()
    );
    let mut dims = Vec::new();
    for (at, axis) in axes.iter().enumerate() {
        let name = axis["name"].as_str().or(axis.as_str()).unwrap_or_default();
        let letter = match axis["type"].as_str() {
            Some("time") => Some('t'),
            Some("channel") => Some('c'),
            _ => name.parse().ok(),
        };
        let Some(dim) = letter.and_then(microscopy::dimension) else {
            dims.push(name.to_owned().into());
            continue;
        };
        let moves =
            [level, image].into_iter().flat_map(|it| list(&it["coordinateTransformations"]));
        let step = moves.filter_map(|it| it["scale"][at].as_f64()).reduce(|a, b| a * b);
        axis["unit"].as_str().into_iter().for_each(|unit| calibration.set(dim, step, unit));
        dims.push(dim.into());
    }
    Ok((dims, calibration))
}

/// Which of the declared dimensions each of the image's is, if they differ only by some of length 1.
fn fit(info: &ArrayInfo, declared: &[Cow<'static, str>]) -> Option<Vec<Option<usize>>> {
    let slots: Vec<_> = info.dims().map(|dim| microscopy::position(declared, dim)).collect();
    let fits = slots.iter().zip(&info.shape).all(|(slot, &len)| slot.is_some() || len == 1)
        && slots.iter().flatten().is_sorted_by(|a, b| a < b)
        && *slots.last()? == Some(declared.len().checked_sub(1)?);
    fits.then_some(slots)
}

/// An image along the declared dimensions.
struct Fitted {
    image: Item,
    slots: Vec<Option<usize>>,
    info: ArrayInfo,
}

impl Fitted {
    fn new(image: Item, slots: Vec<Option<usize>>, dims: &[Cow<'static, str>]) -> Result<Self> {
        let own = image.info()?;
        let axis = |slot| slots.iter().position(|it| *it == Some(slot));
        let fitted = |lens: &[usize]| {
            (0..dims.len()).map(|slot| axis(slot).map_or(1, |at| lens[at])).collect()
        };
        let (shape, chunks) = (fitted(&own.shape), own.chunks.as_deref().map(fitted));
        let scales =
            own.scales.iter().filter_map(|(at, it)| Some((slots[*at]?, it.clone()))).collect();
        let info = ArrayInfo { dims: dims.to_vec(), shape, chunks, scales, ..own.clone() };
        Ok(Self { image, slots, info })
    }

    fn stored(&self, region: &[Run]) -> Runs {
        self.slots.iter().map(|slot| slot.map_or(Run::whole(1), |slot| region[slot])).collect()
    }
}

impl Reader for Fitted {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, region: &[Run]) -> Result {
        self.image.reader()?.check(&self.stored(region))
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.image.chunks(&self.stored(region), visit)
    }

    fn inner_files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result<bool> {
        self.image.reader()?.inner_files(region.map(|it| self.stored(it)).as_deref(), visit)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.image.want(&self.stored(region), wanted)
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.image.read(&self.stored(region), &mut out.along(self.slots.iter().copied()), context)
    }
}
