//! How a step says where its result lies on the ground, and what marks and names its values.

use super::meaning::attribute;
use super::{ArrayInfo, Motion};
use crate::dims::{Dimension, X, Y};
use crate::error::Result;
use std::sync::Arc;

const PLANE: [&str; 2] = [X::NAME, Y::NAME];

impl ArrayInfo {
    /// Its coordinate reference system: `EPSG:` and a code or, where it has none, its definition.
    pub fn reference_system(&self) -> Option<String> {
        let defined = || Some(self.attributes.get(attribute::CRS)?.as_str()?.to_owned());
        self.epsg.map(|code| format!("EPSG:{code}")).or_else(defined)
    }

    /// The same array, in a system that is named as [`reference_system`](Self::reference_system)
    /// names one.
    #[must_use]
    pub fn with_reference_system(mut self, system: Option<&str>) -> Self {
        self.epsg = system.and_then(|it| it.strip_prefix("EPSG:")?.parse().ok());
        match system.filter(|_| self.epsg.is_none()) {
            Some(definition) => self.attributes.insert(attribute::CRS.into(), definition.into()),
            None => self.attributes.remove(attribute::CRS),
        };
        self
    }

    /// The same array, with this [`geotransform`](Self::geotransform).
    #[must_use]
    pub fn with_geotransform(self, geotransform: [f64; 6]) -> Self {
        Self { geotransform: Some(geotransform), ..self }
    }

    /// The same array, with this [`nodata`](Self::nodata) value.
    #[must_use]
    pub fn with_nodata(self, nodata: Option<f64>) -> Self {
        Self { nodata, ..self }
    }

    /// The same array, with these [`band_names`](Self::band_names).
    #[must_use]
    pub fn with_band_names(mut self, names: Vec<String>) -> Self {
        self.meaning_mut().band_names = names;
        self
    }

    /// Values of the same meaning on a new grid of pixels, which labels then count.
    ///
    /// # Errors
    /// If it lacks `Y` or `X`.
    pub fn regridded(&self, rows: usize, columns: usize, geotransform: [f64; 6]) -> Result<Self> {
        let axes = [self.dim(X::NAME)?, self.dim(Y::NAME)?];
        let mut info = self.clone().with_geotransform(geotransform);
        (info.shape[axes[0]], info.shape[axes[1]], info.chunks) = (columns, rows, None);
        info.scales.retain(|(at, _)| !axes.contains(at));
        info.gaps.retain(|gap| !axes.contains(&gap.dim));
        info.overlaps.retain(|overlap| !axes.contains(&overlap.dim));
        if let Some(placement) = &mut info.placement {
            let motions = &mut Arc::make_mut(placement).motions;
            motions.retain(|motion| !PLANE.iter().any(|dim| motion.moves(dim)));
        }
        Ok(info)
    }

    /// Where slices and steps have moved the pixels of the file that it was made from. A column,
    /// and then a row, is a row of the matrix times the file's column, its row and 1.
    pub fn motion_from_file(&self) -> [[f64; 3]; 2] {
        let mut whole = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        let slot = |dim: &str| PLANE.iter().position(|own| *own == dim);
        for motion in self.placement.iter().flat_map(|placement| &placement.motions) {
            match motion {
                Motion::Line { dim, start, more, fewer, .. } => {
                    let Some(slot) = slot(dim) else { continue };
                    whole[slot][2] -= *start as f64;
                    whole[slot] = whole[slot].map(|it| it * *more as f64 / *fewer as f64);
                }
                Motion::Plane { dims, matrix, .. } => {
                    let Some((a, b)) = slot(&dims[0]).zip(slot(&dims[1])) else { continue };
                    let old = [whole[a], whole[b]];
                    [whole[a], whole[b]] = matrix.map(|[p, q, r]| {
                        let mix = |at: usize| p * old[0][at] + q * old[1][at];
                        [mix(0), mix(1), mix(2) + r]
                    });
                }
            }
        }
        whole
    }
}
