//! What is known of an array before any of it is read.

use super::dates::Dates;
use super::{Discontinuity, KnownMeaning, Placement};
use crate::array::{DType, Shape};
use crate::dims::{Axis, Rate, Scale, Unit};
use crate::error::{Result, Warning, WarningKind, bail, ensure, error};
use crate::limits;
use crate::time::Timestamp;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// An array's shape, element type, rates and attributes, as its header gives them.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayInfo {
    pub(crate) dims: Vec<Cow<'static, str>>,
    /// False if the file names no dimensions, so that a declaration may.
    pub(crate) named: bool,
    pub(crate) shape: Shape,
    pub(crate) dtype: DType,
    /// The blocks that the file stores.
    pub(crate) chunks: Option<Shape>,
    /// Each with the number of its dimension.
    pub(crate) scales: Vec<(usize, Scale)>,
    /// The times that have no scale, likewise.
    pub(crate) dates: Vec<(usize, Dates)>,
    pub(crate) gaps: Vec<Discontinuity>,
    pub(crate) overlaps: Vec<Discontinuity>,
    pub(crate) geotransform: Option<[f64; 6]>,
    pub(crate) epsg: Option<u32>,
    pub(crate) nodata: Option<f64>,
    pub(crate) attributes: BTreeMap<String, serde_json::Value>,
    pub(crate) meaning: KnownMeaning,
    /// Absent if it lies as its file does.
    pub(crate) placement: Option<Arc<Placement>>,
    pub(crate) condition: Condition,
}

/// What was noticed about one copy of a file. It is no part of what makes two arrays equal.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition {
    pub warnings: Vec<Warning>,
    /// Whether the file seems to have lost its end.
    pub is_cut: bool,
    pub absent_chunks: Option<u64>,
}

impl PartialEq for Condition {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl ArrayInfo {
    /// The attribute that holds a start time whose zone is not known.
    pub(crate) const LOCAL_START: &str = "local_start_time";

    /// An array whose dimensions are `dim_0`, `dim_1` and so on.
    pub(crate) fn unnamed(shape: &[usize], dtype: DType) -> Self {
        let dims = (0..shape.len()).map(|axis| format!("dim_{axis}"));
        Self { named: false, ..Self::new(dims, shape, dtype) }
    }

    pub(crate) fn new(
        dims: impl IntoIterator<Item: Into<Cow<'static, str>>>,
        shape: &[usize],
        dtype: DType,
    ) -> Self {
        Self {
            dims: dims.into_iter().map(Into::into).collect(),
            named: true,
            shape: shape.into(),
            dtype,
            chunks: None,
            scales: Vec::new(),
            dates: Vec::new(),
            gaps: Vec::new(),
            overlaps: Vec::new(),
            geotransform: None,
            epsg: None,
            nodata: None,
            attributes: BTreeMap::new(),
            meaning: KnownMeaning::default(),
            placement: None,
            condition: Condition::default(),
        }
    }

    /// Gives dimension number `dim` a rate in seconds and, if it is known, a starting instant.
    pub(crate) fn set_clock(&mut self, dim: usize, rate: Rate, start: Option<Timestamp>) {
        self.scales.push((dim, Scale::new(Unit::SECONDS, rate, 0)));
        let utc = start.map(|start| Scale::new(Unit::UTC, rate, start.unix_nanos()));
        self.scales.extend(utc.map(|scale| (dim, scale)));
    }

    /// Notes something odd about the header of the file at `path`.
    pub(crate) fn warn(&mut self, path: &Path, oddity: impl std::fmt::Display) {
        let message = format!("{}: {oddity}", path.display());
        self.condition.warnings.push(Warning::new(WarningKind::Header, message));
    }

    /// Refuses what no later arithmetic could rely on.
    pub(crate) fn check(&self) -> Result {
        let (rank, most) = (self.shape.len(), limits::DIMENSIONS);
        ensure!(rank <= most, Limit, "the array has {rank} dimensions, and the limit is {most}");
        ensure!(self.dims.len() == rank, Format, "{rank} dimensions are named {:?}", self.dims);
        let size = self.shape.iter().try_fold(self.dtype.size() as i64, |size, &len| {
            size.checked_mul(i64::try_from(len.max(1)).ok()?)
        });
        ensure!(size.is_some(), Limit, "an array of shape {:?} is too large", self.shape);
        if let Some(chunks) = &self.chunks {
            let fit = chunks.len() == rank && !chunks.contains(&0);
            ensure!(fit, Format, "chunks of {chunks:?} do not suit the shape {:?}", self.shape);
        }
        Ok(())
    }

    /// The number of the dimension with this name.
    pub(crate) fn dim(&self, name: &str) -> Result<usize> {
        let mut matches = (0..self.dims.len()).filter(|&axis| self.dims[axis] == name);
        match (matches.next(), matches.next()) {
            (Some(axis), None) => Ok(axis),
            (Some(_), Some(_)) => bail!(SchemaMismatch, "two dimensions are named `{name}`"),
            (None, _) => bail!(
                SchemaMismatch,
                "there is no dimension `{name}`; the array has ({})",
                self.dims.join(", ")
            ),
        }
    }

    pub(crate) fn scale(&self, axis: &Axis) -> Result<&Scale> {
        let dim = self.dim(&axis.dim)?;
        let found = self.scales.iter().find(|(at, scale)| *at == dim && scale.unit == axis.unit);
        found.map(|(_, scale)| scale).ok_or_else(|| {
            let is_dated = matches!(self.dates_along(dim), Some(Dates::Read { .. }));
            let lacks = if axis.unit == Unit::UTC && !is_dated { "start time" } else { "rate" };
            let (dim, unit) = (&axis.dim, &axis.unit.name);
            let cure =
                match axis.unit == Unit::UTC && self.attributes.contains_key(Self::LOCAL_START) {
                    true => "; its header states no time zone, so set `OpenOptions::zone`",
                    false => "",
                };
            error!(
                SchemaMismatch,
                "`{dim}` has no {lacks}, so it cannot be measured in `{unit}`{cure}"
            )
        })
    }

    fn scale_in(&self, unit: &Unit) -> Option<&Scale> {
        self.scales.iter().map(|(_, scale)| scale).find(|scale| scale.unit == *unit)
    }

    /// The names of its dimensions, outermost first.
    pub fn dims(&self) -> impl ExactSizeIterator<Item = &str> {
        self.dims.iter().map(|name| &**name)
    }

    /// Its length along each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The shape of the blocks that it is stored in.
    pub fn chunks(&self) -> Option<&[usize]> {
        self.chunks.as_deref()
    }

    /// Samples in a second of the whole item. [`Lazy::sample_rate`](super::Lazy::sample_rate) gives
    /// those of a view.
    pub fn sample_rate(&self) -> Option<Rate> {
        self.scale_in(&Unit::SECONDS).map(|scale| scale.rate)
    }

    /// When its first sample was taken.
    pub fn start_time(&self) -> Option<Timestamp> {
        let origin = self.scale_in(&Unit::UTC).map(|scale| scale.origin);
        origin.or_else(|| self.first_instant()).map(Timestamp::from_unix_nanos)
    }

    /// The map from pixel corners to coordinates on the ground, in GDAL's order.
    pub fn geotransform(&self) -> Option<[f64; 6]> {
        self.geotransform
    }

    /// The EPSG code of its coordinate reference system.
    pub fn epsg(&self) -> Option<u32> {
        self.epsg
    }

    /// The value that marks a missing element. Reading never masks it.
    pub fn nodata(&self) -> Option<f64> {
        self.nodata
    }

    /// Whatever else its format records, such as `channels`.
    pub fn attributes(&self) -> &BTreeMap<String, serde_json::Value> {
        &self.attributes
    }

    /// What was odd about its header.
    pub fn warnings(&self) -> &[Warning] {
        &self.condition.warnings
    }

    /// How many of a Zarr array's chunks, or of its shards if it has any, were absent when it was
    /// opened, and so read as the fill value. `None` for other arrays, and for one with more than
    /// [`LISTED_CHUNKS`](crate::limits::LISTED_CHUNKS).
    pub fn absent_chunks(&self) -> Option<u64> {
        self.condition.absent_chunks
    }
}
