//! Everything that describes a tile array.

use super::catalog::Catalog;
use super::grid::{Grid, Walk};
use super::meaning;
use crate::array::DType;
use crate::dims::{Dimension, Scale, Unit, X, Y};
use crate::error::{Result, Warning};
use crate::limits;
use crate::source::meaning::attribute::CRS;
use crate::source::{ArrayInfo, Discontinuity, ItemKey, Overlap};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone)]
pub struct Manifest {
    pub header: Header,
    pub grid: Arc<Grid>,
    pub catalogs: Vec<Arc<Catalog>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    /// Absent if the files name no dimensions.
    pub dims: Option<Vec<String>>,
    pub dtype: DType,
    /// Only those along which the whole array is evenly spaced, to within a sample.
    pub scales: Vec<(usize, Scale)>,
    /// As bits, since JSON has no NaN.
    pub nodata: Option<u64>,
    pub attributes: BTreeMap<String, Value>,
    /// For the dimensions named `y` and `x`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub geotransform: Option<[f64; 6]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epsg: Option<u32>,
    /// How overlaps were settled, if the array is as it was scanned and not a view.
    pub scanned: Option<Overlap>,
    /// Those of its files, and of the files that were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// Among files with no starts, those that were unreadable or cut. Paths are from the root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<ItemKey>,
    /// How many files come before each of `lost`, unless all are in the order of their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_places: Vec<usize>,
}

impl Header {
    pub fn of(info: &ArrayInfo) -> Self {
        Self {
            dims: info.named.then(|| info.dims().map(str::to_owned).collect()),
            dtype: info.dtype,
            scales: info.scales.clone(),
            nodata: info.nodata.map(f64::to_bits),
            attributes: info.attributes.clone(),
            geotransform: info.geotransform.filter(|it| it.iter().all(|it| it.is_finite())),
            epsg: info.epsg,
            scanned: None,
            warnings: Vec::new(),
            lost: Vec::new(),
            lost_places: Vec::new(),
        }
    }

    pub fn dim_name(&self, dim: usize) -> String {
        self.dims.as_ref().map_or_else(|| format!("dim_{dim}"), |dims| dims[dim].clone())
    }

    /// Keeps a file's warning, while there is room.
    pub fn warn(&mut self, warning: &Warning) {
        let is_full = self.warnings.len() >= limits::FILE_WARNINGS;
        let warning = if is_full { Warning::unlisted() } else { warning.clone() };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Keeps only the attributes that another part of the array has too. The two have been found
    /// alike in meaning and reference system, which stay however each spells them.
    pub fn keep_shared(&mut self, epsg: Option<u32>, attributes: &BTreeMap<String, Value>) {
        self.epsg = self.epsg.or(epsg);
        self.attributes.retain(|name, value| {
            name == CRS || meaning::is_compared(name) || attributes.get(name) == Some(value)
        });
        if let Some(crs) = attributes.get(CRS).filter(|_| !self.attributes.contains_key(CRS)) {
            self.attributes.insert(CRS.into(), crs.clone());
        }
    }

    /// The number of the dimension with this name.
    pub fn axis(&self, name: &str) -> Option<usize> {
        self.dims.as_ref()?.iter().position(|dim| dim == name)
    }

    /// The header with these dimensions, where `moved` gives the new number of each old one. What
    /// is known of the ground or of bands is dropped if it no longer holds under the new names.
    pub fn renamed(
        &self,
        dims: Option<Vec<String>>,
        moved: impl Fn(usize) -> Option<usize>,
    ) -> Result<Self> {
        let mut header = Self { dims, ..self.clone() };
        let stays =
            |name| self.axis(name).and_then(&moved).is_some_and(|at| header.axis(name) == Some(at));
        header.geotransform = self.geotransform.filter(|_| stays(Y::NAME) && stays(X::NAME));
        if self.band_axis().is_some_and(|old| moved(old) != header.band_axis()) {
            header.forget_bands()?;
        }
        Ok(header)
    }

    /// The description of an array of this shape.
    pub fn outline(&self, shape: &[usize]) -> ArrayInfo {
        let Self { dims, dtype, mut scales, nodata, attributes, geotransform, epsg, .. } =
            self.clone();
        let plain = match dims {
            Some(dims) => ArrayInfo::new(dims, shape, dtype),
            None => ArrayInfo::unnamed(shape, dtype),
        };
        scales.sort_by(|a, b| (a.0, &a.1.unit.name).cmp(&(b.0, &b.1.unit.name)));
        let nodata = nodata.map(f64::from_bits);
        ArrayInfo { scales, nodata, attributes, geotransform, epsg, ..plain }
    }

    pub fn scale(&self, dim: usize, unit: &Unit) -> Option<&Scale> {
        let found = self.scales.iter().find(|(at, scale)| *at == dim && scale.unit == *unit);
        found.map(|(_, scale)| scale)
    }
}

impl Manifest {
    /// The array's description without its gaps and overlaps, which take time to list.
    pub fn outline(&self) -> ArrayInfo {
        self.header.outline(&self.grid.shape())
    }

    /// How the file of its first element is named in a message.
    pub fn first_tile(&self) -> Option<String> {
        let counts = Some(self.grid.counts()).filter(|counts| !counts.contains(&0))?;
        let cell = self.grid.cell(&vec![0; counts.len()]).ok()?;
        let Walk::Tile { catalog, .. } = self.grid.layout.walks[cell.walk] else { return None };
        self.catalogs[catalog].name(cell.file)
    }

    pub fn info(&self) -> Result<ArrayInfo> {
        let mut info = self.outline();
        info.condition.warnings.clone_from(&self.header.warnings);
        for (dim, len) in self.grid.shape().into_iter().enumerate() {
            let at = |samples| Discontinuity { dim, samples, channel: None };
            info.gaps.extend(self.grid.gaps(dim)?.into_iter().map(at));
            info.overlaps.extend(self.grid.marks(dim, 0..len)?.overlaps.into_iter().map(at));
        }
        Ok(info)
    }
}
