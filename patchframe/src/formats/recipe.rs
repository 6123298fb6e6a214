//! How a built-in format's files are opened: all that its descriptor records.

use super::format::IGNORE_ORIENTATION;
use super::options::is_default;
use super::registry::open_misnamed;
use super::{Format, OpenOptions};
use crate::array::{DType, Run, Target};
use crate::dims::{Axis, Dimension, Dims, Scale, Time};
use crate::error::{Result, ensure};
use crate::io::remote::Wanted;
use crate::source::dates::Dates;
use crate::source::{
    ArrayInfo, ChunkUse, Item, KnownMeaning, Mask, Meaning, Placement, ReadContext, Reader,
    VisitFile,
};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;
use std::sync::Arc;

/// The formats that follow netCDF's conventions.
const WITH_CONVENTIONS: [&str; 2] = ["hdf5", "zarr"];
/// The formats whose files may lay one image out in several pages or arrays, or have bytes after their samples.
const WITH_LAYOUT: [&str; 3] = ["tiff", "wav", "zarr"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    #[serde(skip_serializing_if = "is_default")]
    options: OpenOptions,
    /// Stands in for the option `ignore_orientation`, since a saved recipe that says nothing of
    /// orientation is of pixels as they are stored.
    #[serde(skip_serializing_if = "is_default")]
    upright: bool,
    /// Whether netCDF's conventions set the type, shape and clock, which is recorded for that reason too.
    #[serde(skip_serializing_if = "is_default")]
    conventions: bool,
    /// Likewise, the opposite of the option `ignore_layout`.
    #[serde(skip_serializing_if = "is_default")]
    heeds_layout: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub declared: Option<Declared>,
    #[serde(skip_serializing_if = "is_default")]
    pub described: Option<Described>,
}

/// What a typed source says that its files hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub dtype: DType,
    pub dims: Vec<Cow<'static, str>>,
    /// The other names of the user's own dimensions, each with its dimension's position.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<(usize, String)>,
}

impl Declared {
    pub fn of<D: Dims>(dtype: DType) -> Self {
        let dims: Vec<_> = D::axes().into_iter().map(|axis| axis.dim).collect();
        let all = D::SPELLINGS
            .iter()
            .enumerate()
            .flat_map(|(at, all)| all.iter().map(move |it| (at, *it)));
        let own = all.filter(|&(at, alias)| !is_built_in(&dims[at], alias));
        Self { dtype, aliases: own.map(|(at, alias)| (at, alias.into())).collect(), dims }
    }

    /// Whether a file that names its dimensions so has the declared ones.
    fn answers_to(&self, info: &ArrayInfo) -> bool {
        let answers = |(at, (own, found)): (usize, (&Cow<str>, &Cow<str>))| {
            own == found
                || is_built_in(own, found)
                || (own == Time::NAME && info.is_dated(at) && !info.dims.contains(own))
                || self.aliases.iter().any(|alias| alias.0 == at && alias.1 == *found)
        };
        self.dims.iter().zip(&info.dims).enumerate().all(answers)
    }
}

/// An alias that is not recorded, so that the id of a source does not depend on it.
fn is_built_in(dim: &str, alias: &str) -> bool {
    dim == Time::NAME && Time::ALIASES.contains(&alias)
}

/// The part of an offloaded array's header that its file does not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Described {
    dims: Vec<Cow<'static, str>>,
    scales: Vec<(usize, Scale)>,
    #[serde(default, skip_serializing_if = "is_default")]
    dates: Vec<(usize, Dates)>,
    geotransform: Option<[f64; 6]>,
    epsg: Option<u32>,
    /// As bits, since JSON has no NaN.
    nodata: Option<u64>,
    attributes: BTreeMap<String, serde_json::Value>,
    /// Absent where the attributes tell it all.
    #[serde(default, skip_serializing_if = "is_default")]
    meaning: Option<Meaning>,
    #[serde(default, skip_serializing_if = "is_default")]
    placement: Option<Arc<Placement>>,
}

impl Described {
    pub fn of(info: &ArrayInfo) -> Self {
        let ArrayInfo {
            dims,
            scales,
            dates,
            geotransform,
            epsg,
            nodata,
            attributes,
            placement,
            ..
        } = info.clone();
        let told = ArrayInfo { meaning: KnownMeaning::default(), ..info.clone() };
        let meaning = Some(info.meaning()).filter(|own| *own != told.meaning()).cloned();
        let nodata = nodata.map(f64::to_bits);
        Self { dims, scales, dates, geotransform, epsg, nodata, attributes, meaning, placement }
    }

    fn over(&self, found: &ArrayInfo) -> Result<ArrayInfo> {
        let Self {
            dims,
            scales,
            dates,
            geotransform,
            epsg,
            nodata,
            attributes,
            meaning,
            placement,
        } = self.clone();
        let mut axes = scales.iter().map(|it| it.0).chain(dates.iter().map(|it| it.0));
        let fits = dims.len() == found.dims.len() && axes.all(|axis| axis < dims.len());
        ensure!(fits, Changed, "the array no longer has the dimensions ({})", dims.join(", "));
        let nodata = nodata.map(f64::from_bits);
        Ok(ArrayInfo {
            dims,
            named: true,
            scales,
            dates,
            geotransform,
            epsg,
            nodata,
            attributes,
            meaning: meaning.map(Into::into).unwrap_or_default(),
            placement,
            ..found.clone()
        })
    }
}

impl Recipe {
    /// For the format of this name, which takes the options named in `taken`.
    pub fn new(mut options: OpenOptions, format: &str, taken: &[&str]) -> Self {
        let upright = taken.contains(&IGNORE_ORIENTATION) && !take(&mut options.ignore_orientation);
        let conventions =
            WITH_CONVENTIONS.contains(&format) && !take(&mut options.first_conventions);
        let heeds_layout = WITH_LAYOUT.contains(&format) && !take(&mut options.ignore_layout);
        Self { options, upright, conventions, heeds_layout, ..Self::default() }
    }

    /// The options that it was made from.
    pub fn options<F: Format>(&self) -> OpenOptions {
        let mut options = self.options.clone();
        options.ignore_orientation |= F::OPTIONS.contains(&IGNORE_ORIENTATION) && !self.upright;
        options.first_conventions = WITH_CONVENTIONS.contains(&F::NAME) && !self.conventions;
        options.ignore_layout = WITH_LAYOUT.contains(&F::NAME) && !self.heeds_layout;
        options
    }

    pub fn open<F: Format>(&self, path: &Path) -> Result<Box<dyn Reader>> {
        self.options.check::<F::Options>(F::NAME, F::OPTIONS)?;
        let mut options = self.options::<F>();
        options.is_offloaded = self.described.is_some();
        if let Some(declared) = &self.declared {
            options.declared = declared.dims.clone();
        }
        let mut reader = match F::open(path, &options) {
            Ok(reader) => reader,
            Err(error) => return open_misnamed::<F>(self, path, error),
        };
        if let Some(described) = &self.described {
            reader = Box::new(Renamed(described.over(reader.info())?, reader));
        }
        let Some(declared @ Declared { dtype, dims, .. }) = &self.declared else {
            return Ok(reader);
        };
        let found = reader.info();
        let is_respelt = || found.dims != *dims && declared.answers_to(found);
        if found.dims.len() == dims.len() && (!found.named || is_respelt()) {
            let info = ArrayInfo { dims: dims.clone(), named: true, ..found.clone() };
            reader = Box::new(Renamed(info, reader));
        }
        let axes: Vec<_> = dims.iter().cloned().map(Axis::samples).collect();
        reader.info().check_declared(*dtype, &axes)?;
        Ok(reader)
    }
}

/// A reader under another header, such as other names for its dimensions.
pub struct Renamed(pub ArrayInfo, pub Box<dyn Reader>);

#[deny(clippy::missing_trait_methods)]
impl Reader for Renamed {
    fn info(&self) -> &ArrayInfo {
        &self.0
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.1.decode_unit()
    }

    fn has_plain_rows(&self) -> bool {
        self.1.has_plain_rows()
    }

    fn reads_parts(&self) -> bool {
        self.1.reads_parts()
    }

    fn check_large_block(&self, block: &[Run], out: &mut Target<'_>) -> Result<bool> {
        self.1.check_large_block(block, out)
    }

    fn check(&self, region: &[Run]) -> Result {
        self.1.check(region)
    }

    fn may_be_unwritten(&self, block: &[Run]) -> bool {
        self.1.may_be_unwritten(block)
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.1.inner_chunks(region, visit)
    }

    fn inner_files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result<bool> {
        self.1.inner_files(region, visit)
    }

    fn first_input(&self, region: &[Run]) -> Result<Option<(Item, crate::array::Runs)>> {
        self.1.first_input(region)
    }

    fn mask(&self) -> Option<&Item> {
        self.1.mask()
    }

    /// They would have the file's own header.
    fn overviews(&self) -> &[Item] {
        &[]
    }

    fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        self.1.read_masked(region, out, context)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.1.want(region, wanted)
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.1.read(region, out, context)
    }
}
