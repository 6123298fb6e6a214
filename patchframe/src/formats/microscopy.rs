//! What OME-TIFF, OME-Zarr and ImageJ's stacks say alike.

use crate::dims::{Band, Channel, Dimension, Time, X, Y, Z};
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use serde_json::Value;
use std::borrow::Cow;

/// Every dimension, in its usual order.
pub const DIMS: [&str; 5] = [Time::NAME, Band::NAME, Z::NAME, Y::NAME, X::NAME];

/// The dimension that a file calls by this letter.
pub fn dimension(letter: char) -> Option<&'static str> {
    "tczyx".find(letter.to_ascii_lowercase()).map(|at| DIMS[at])
}

/// Whether a declared dimension is the one of [`DIMS`] that is called `name`.
pub fn answers(declared: &str, name: &str) -> bool {
    declared == name || (declared, name) == (Channel::NAME, Band::NAME)
}

pub fn position(declared: &[Cow<'static, str>], name: &str) -> Option<usize> {
    declared.iter().position(|dim| answers(dim, name))
}

/// What is known of an image besides its dimensions.
#[derive(Clone, Default)]
pub struct Calibration {
    /// In micrometres, by dimension.
    voxel: Vec<(&'static str, f64)>,
    /// In seconds.
    time_step: Option<f64>,
    pub channels: Vec<String>,
}

impl Calibration {
    /// Notes the distance between elements along `dim`, unless its unit is unknown.
    pub fn set(&mut self, dim: &'static str, step: Option<f64>, unit: &str) {
        let unit = unit.trim().trim_end_matches('s').replace("metre", "meter");
        let (factor, is_time) = match &*unit {
            // These have lost their `s`.
            "" | "sec" | "second" if dim == Time::NAME => (1.0, true),
            "m" | "msec" | "millisecond" if dim == Time::NAME => (1e-3, true),
            "µ" | "μ" | "u" | "microsecond" => (1e-6, true),
            "min" | "minute" => (60.0, true),
            "h" | "hr" | "hour" => (3600.0, true),
            "d" | "day" => (86_400.0, true),
            "pm" | "picometer" => (1e-6, false),
            "Å" | "\u{212b}" | "angstrom" => (1e-4, false),
            "nm" | "nanometer" => (1e-3, false),
            "µm" | "μm" | "um" | "micron" | "micrometer" => (1.0, false),
            "mm" | "millimeter" => (1e3, false),
            "cm" | "centimeter" => (1e4, false),
            "m" | "meter" => (1e6, false),
            _ => return,
        };
        let step = step.map(|step| step * factor).filter(|step| step.is_finite() && *step > 0.0);
        match (dim == Time::NAME, is_time) {
            (true, true) => self.time_step = step,
            (false, false) => self.voxel.extend(step.map(|step| (dim, step))),
            _ => {}
        }
    }

    /// That of a copy whose elements are this many times as large along `dim`.
    pub fn coarsen(&mut self, dim: &str, times: f64) {
        self.voxel.iter_mut().filter(|(own, _)| *own == dim).for_each(|(_, size)| *size *= times);
    }

    /// That of the image once its rows and columns are swapped.
    pub fn transpose(&mut self) {
        for (dim, _) in self.voxel.iter_mut().filter(|(dim, _)| *dim != Z::NAME) {
            *dim = if *dim == Y::NAME { X::NAME } else { Y::NAME };
        }
    }

    pub fn describe(&self, info: &mut ArrayInfo) {
        if !self.voxel.is_empty() {
            info.attributes.insert("voxel_size".into(), Value::from_iter(self.voxel.clone()));
        }
        info.attributes.extend(self.time_step.map(|step| ("time_step".into(), step.into())));
        let bands = info.band_axis().map_or(1, |axis| info.shape[axis]);
        if self.channels.len() == bands && self.channels.iter().any(|name| !name.is_empty()) {
            info.attributes.insert(attribute::BAND_NAMES.into(), self.channels.clone().into());
        }
    }
}
