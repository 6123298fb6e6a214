//! Everything that describes a tile array.

use super::catalog::Catalog;
use super::grid::Grid;
use crate::array::DType;
use crate::dims::{Scale, Unit};
use crate::error::{Result, Warning};
use crate::limits;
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
    /// How overlaps were settled, if the array is as it was scanned and not a view.
    pub scanned: Option<Overlap>,
    /// Those of its files, and of the files that were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// Among files with no starts, those that were unreadable or cut. Paths are from the root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<ItemKey>,
}

impl Header {
    pub fn of(info: &ArrayInfo) -> Self {
        Self {
            dims: info.named.then(|| info.dims().map(str::to_owned).collect()),
            dtype: info.dtype,
            scales: info.scales.clone(),
            nodata: info.nodata.map(f64::to_bits),
            attributes: info.attributes.clone(),
            scanned: None,
            warnings: Vec::new(),
            lost: Vec::new(),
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

    /// Keeps only the attributes that another part of the array has too.
    pub fn keep_shared(&mut self, nodata: Option<u64>, attributes: &BTreeMap<String, Value>) {
        self.nodata = self.nodata.filter(|_| self.nodata == nodata);
        self.attributes.retain(|name, value| attributes.get(name) == Some(value));
    }

    pub fn scale(&self, dim: usize, unit: &Unit) -> Option<&Scale> {
        let found = self.scales.iter().find(|(at, scale)| *at == dim && scale.unit == *unit);
        found.map(|(_, scale)| scale)
    }
}

impl Manifest {
    /// The array's description without its gaps and overlaps, which take time to list.
    pub fn outline(&self) -> ArrayInfo {
        let (Header { dims, dtype, scales, nodata, attributes, .. }, shape) =
            (&self.header, self.grid.shape());
        let plain = match dims {
            Some(dims) => ArrayInfo::new(dims.iter().cloned(), &shape, *dtype),
            None => ArrayInfo::unnamed(&shape, *dtype),
        };
        let (mut scales, attributes) = (scales.clone(), attributes.clone());
        scales.sort_by(|a, b| (a.0, &a.1.unit.name).cmp(&(b.0, &b.1.unit.name)));
        ArrayInfo { scales, nodata: nodata.map(f64::from_bits), attributes, ..plain }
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
