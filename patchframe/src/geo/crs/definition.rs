//! What a reference system is made of: a datum and, unless it is in degrees, a projection.

use super::equal_area::{EqualArea, Method};
use super::{Crs, geo_keys};
use crate::error::{Error, Result, bail, error};
use crate::geo::plane::Point;
use proj_core::{
    AxisOrder, CrsDef, Datum, DatumToWgs84, GeographicCrsDef, ProjectedCrsDef, Transform,
};
use regex::Regex;
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::LazyLock;

/// Systems in wide use that the registry lacks.
const OTHER_CODES: [(&str, &str); 6] = [
    ("EPSG:3410", "+proj=cea +lat_ts=30 +R=6371228"),
    ("EPSG:6933", "+proj=cea +lat_ts=30 +datum=WGS84"),
    ("ESRI:54008", "+proj=sinu +datum=WGS84"),
    ("ESRI:54009", "+proj=moll +datum=WGS84"),
    ("ESRI:54034", "+proj=cea +datum=WGS84"),
    ("EPSG:900913", "EPSG:3857"),
];

/// Esri's and GDAL's names for projections, and those under which `proj-wkt` knows them.
const OTHER_NAMES: [[&str; 2]; 7] = [
    ["Albers", "Albers_Equal_Area"],
    ["Albers_Conic_Equal_Area", "Albers_Equal_Area"],
    ["Behrmann", "Cylindrical_Equal_Area"],
    ["Hotine_Oblique_Mercator_Azimuth_Center", "Hotine_Oblique_Mercator_Variant_B"],
    ["Hotine_Oblique_Mercator_Azimuth_Natural_Origin", "Hotine_Oblique_Mercator"],
    ["Stereographic_North_Pole", "Polar_Stereographic"],
    ["Stereographic_South_Pole", "Polar_Stereographic"],
];

/// The most definitions or projections that a thread keeps.
const KEPT: usize = 1024;

pub type Kept<K, V> = RefCell<HashMap<K, Rc<V>>>;

/// What `make` gave for this key the last time, if that is still known.
pub fn kept<K: Hash + Eq, V>(
    all: &Kept<K, V>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<Rc<V>> {
    if let Some(known) = all.borrow().get(&key) {
        return Ok(Rc::clone(known));
    }
    let (made, mut all) = (Rc::new(make()?), all.borrow_mut());
    if all.len() >= KEPT {
        all.clear();
    }
    all.insert(key, Rc::clone(&made));
    Ok(made)
}

fn unknown(text: &str, cause: impl std::fmt::Display) -> Error {
    error!(
        Unsupported,
        "the reference system {} is not supported: {cause}",
        Crs::named(text).name()
    )
}

fn respelt(text: &str) -> String {
    // It would be taken for the double stereographic, which is another projection.
    if text.contains("PROJECTION[\"Stereographic\"]") {
        let is_polar = ["rigin\",90", "rigin\",-90"].iter().any(|it| text.contains(it));
        let name = if is_polar { "\"Polar_Stereographic\"]" } else { "\"Single_Stereographic\"]" };
        return text.replace("\"Stereographic\"]", name);
    }
    let quoted = OTHER_NAMES.map(|names| names.map(|name| format!("PROJECTION[\"{name}\"]")));
    match quoted.iter().find(|[esri, _]| text.contains(esri)) {
        Some([esri, usual]) if esri.contains("Pole") => {
            text.replace(esri, usual).replace("Standard_Parallel_1", "latitude_of_origin")
        }
        Some([esri, usual]) => text.replace(esri, usual),
        None => text.to_owned(),
    }
}

/// One of our own projections stands in the definition as the one that has the same parameters.
pub fn parse(text: &str) -> Result<(CrsDef, Option<Method>)> {
    let other = OTHER_CODES.iter().find(|(code, _)| code.eq_ignore_ascii_case(text));
    let (disguised, method) = Method::disguise(&respelt(other.map_or(text, |it| it.1)));
    let whole = proj_wkt::parse_crs(&disguised).map_err(|cause| unknown(text, cause))?;
    let flat = whole.horizontal_crs().ok_or_else(|| unknown(text, "it is not a map"))?;
    Ok((flat.with_axis_order(AxisOrder::EastNorth), method))
}

/// The code of the whole system in WKT or in PROJJSON, or a code by itself.
fn stated_code(text: &str) -> Option<u32> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?i)^(?:urn:ogc:def:crs:)?EPSG:(?:[\d.]*:)?(\d+)$|(?:AUTHORITY|ID)\["EPSG",\s*"?(\d+)"?\]\s*\]$"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    if let Ok(serde_json::Value::Object(json)) = serde_json::from_str(text) {
        let id = json.get("id").filter(|id| id["authority"] == "EPSG")?;
        return id["code"].as_u64()?.try_into().ok();
    }
    CODE.captures(text)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

/// Its code if it has one, or else its WKT or PROJJSON.
pub fn canonical(text: &str) -> Result<String> {
    if let Some(code) = stated_code(text) {
        return Ok(format!("EPSG:{code}"));
    }
    match parse(text)? {
        (system, None) if system.epsg() != 0 => Ok(format!("EPSG:{}", system.epsg())),
        // Written anew, a datum may come out under the name of another that lies where it does.
        _ if text.ends_with([']', '}']) => Ok(text.lines().map(str::trim).collect()),
        _ => wkt(text),
    }
}

pub fn wkt(text: &str) -> Result<String> {
    let (system, method) = parse(text)?;
    let wkt = proj_wkt::to_wkt(&system).map_err(|cause| unknown(text, cause))?;
    Ok(method.map_or(wkt.clone(), |method| method.reveal(&wkt)))
}

enum Plane {
    Registry { forward: Box<Transform>, inverse: Box<Transform> },
    EqualArea(EqualArea),
}

pub struct Definition {
    /// Its longitude and latitude.
    pub geographic: CrsDef,
    /// With the metres in its unit.
    plane: Option<(Plane, f64)>,
}

impl Definition {
    pub fn of(crs: &Crs) -> Result<Rc<Self>> {
        thread_local!(static KNOWN: Kept<Crs, Definition> = Kept::default());
        KNOWN.with(|known| kept(known, crs.exact(), || Self::new(crs)))
    }

    fn new(crs: &Crs) -> Result<Self> {
        let text = crs.text();
        if crs.is_pixels() {
            bail!(
                SchemaMismatch,
                "pixels have no place on a map; take `to_map` of the shape, or `to_pixels` of the other"
            );
        }
        let (system, method) = match geo_keys::parse(text) {
            Some(keys) => {
                geo_keys::system(&keys).map_err(|error| unknown(text, error.message()))?
            }
            None => parse(text)?,
        };
        let base = system.base_geographic_crs_epsg().and_then(proj_core::lookup_epsg);
        let base = base.and_then(|base| base.horizontal_crs());
        let geographic = base.unwrap_or_else(|| lon_lat(system.datum().clone()));
        let Some(projected) = system.as_projected() else {
            return Ok(Self { geographic, plane: None });
        };
        let plane = match method {
            Some(method) => Plane::EqualArea(EqualArea::new(method, projected)?),
            None => Self::registry_plane(projected).map_err(|cause| unknown(text, cause))?,
        };
        Ok(Self { geographic, plane: Some((plane, projected.linear_unit_to_meter())) })
    }

    fn registry_plane(projected: &ProjectedCrsDef) -> proj_core::Result<Plane> {
        // On a datum of their own, no shift comes between the two.
        let datum = Datum::new(projected.datum().ellipsoid(), DatumToWgs84::Identity)?;
        let map =
            ProjectedCrsDef::new(0, datum.clone(), projected.method(), projected.linear_unit(), "");
        let forward = Transform::from_crs_defs(&lon_lat(datum), &CrsDef::Projected(map))?;
        Ok(Plane::Registry { inverse: forward.inverse()?.into(), forward: forward.into() })
    }

    pub fn metres_per_unit(&self) -> Option<f64> {
        self.plane.as_ref().map(|(_, unit)| *unit)
    }

    pub fn to_degrees(&self, at @ [x, y]: Point) -> Option<Point> {
        match &self.plane {
            None => (y.abs() <= 90.0).then_some([wrapped(x), y]),
            Some((Plane::Registry { inverse, .. }, _)) => {
                inverse.convert((x, y)).ok().map(Into::into)
            }
            Some((Plane::EqualArea(own), unit)) => own.inverse(at.map(|it| it * unit)),
        }
    }

    pub fn to_map(&self, at @ [lon, lat]: Point) -> Option<Point> {
        match &self.plane {
            None => Some(at),
            Some((Plane::Registry { forward, .. }, _)) => {
                forward.convert((lon, lat)).ok().map(Into::into)
            }
            Some((Plane::EqualArea(own), unit)) => Some(own.forward(at).map(|it| it / unit)),
        }
    }
}

pub fn lon_lat(datum: Datum) -> CrsDef {
    CrsDef::Geographic(GeographicCrsDef::new(0, datum, ""))
}

/// A longitude from −180 to 180.
pub fn wrapped(lon: f64) -> f64 {
    if lon.abs() <= 180.0 { lon } else { (lon + 180.0).rem_euclid(360.0) - 180.0 }
}
