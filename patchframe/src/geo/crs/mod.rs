//! Coordinate reference systems, and the way from one to another.

mod datum;
mod definition;
mod equal_area;
pub mod geo_keys;
mod projection;

pub use projection::Projection;

use crate::error::{Result, ensure};
use crate::limits;
use crate::source::ArrayInfo;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

const PIXELS: &str = "pixels";

/// A coordinate reference system. Its `x` is always east, or the longitude in degrees.
///
/// ```
/// use patchframe::geo::Crs;
///
/// let utm = Crs::new("urn:ogc:def:crs:EPSG::32632")?;
/// assert_eq!(utm, Crs::epsg(32632));
/// assert_eq!(Crs::epsg(4326).project([9.0, 0.0], &utm)?, [500_000.0, 0.0]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crs {
    /// As `ArrayInfo::reference_system` has it.
    text: Arc<str>,
    is_approximate: bool,
}

impl Crs {
    /// The system with this code. Longitude and latitude are 4326.
    pub fn epsg(code: u32) -> Self {
        Self::named(&format!("EPSG:{code}"))
    }

    /// The system that a code such as `EPSG:3035`, WKT, PROJJSON or a PROJ string defines.
    ///
    /// # Errors
    /// If the text is none of those, or its projection is not supported.
    pub fn new(definition: &str) -> Result<Self> {
        let most = limits::CRS_BYTES;
        ensure!(
            definition.len() <= most,
            Limit,
            "a reference system is defined in more than {most} bytes"
        );
        definition::canonical(definition.trim()).map(|text| Self::named(&text))
    }

    /// The columns and rows of a picture's file, in which its first pixel spans 0 to 1.
    pub fn pixels() -> Self {
        Self::named(PIXELS)
    }

    /// That of a raster, if it states one.
    pub fn of(raster: &ArrayInfo) -> Option<Self> {
        raster.reference_system().map(|text| Self::named(&text))
    }

    /// As a system to move into: accepts a datum shift by formula where the right one needs a grid
    /// file. Such a shift may be some metres off.
    #[must_use]
    pub fn approximate(&self) -> Self {
        Self { is_approximate: true, ..self.clone() }
    }

    /// A point of this system in another.
    ///
    /// # Errors
    /// If either system is unknown, has no place for the point, or the datum shift needs a grid file.
    pub fn project(&self, point: [f64; 2], to: &Self) -> Result<[f64; 2]> {
        Projection::between(self, to)?.required(point)
    }

    pub(super) fn named(text: &str) -> Self {
        Self { text: text.into(), is_approximate: false }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn exact(&self) -> Self {
        Self { is_approximate: false, ..self.clone() }
    }

    pub(super) fn code(&self) -> Option<u32> {
        self.text.strip_prefix("EPSG:")?.parse().ok()
    }

    pub(super) fn is_pixels(&self) -> bool {
        &*self.text == PIXELS
    }

    pub(super) fn wkt(&self) -> Result<String> {
        if self.text.ends_with(']') { Ok(self.to_string()) } else { definition::wkt(&self.text) }
    }

    /// `None` for degrees.
    pub(super) fn metres_per_unit(&self) -> Result<Option<f64>> {
        Ok(definition::Definition::of(self)?.metres_per_unit())
    }

    pub(super) fn is_geographic(&self) -> bool {
        matches!(self.metres_per_unit(), Ok(None))
    }

    /// Short enough for a message.
    pub(super) fn name(&self) -> String {
        match self.text.char_indices().nth(60) {
            Some((end, _)) => format!("{}…", &self.text[..end]),
            None => self.to_string(),
        }
    }
}

impl fmt::Display for Crs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
