//! The equal-area projections of MODIS, EASE-Grid and world maps, which `proj-core` lacks.
//!
//! The formulas are those of Snyder, *Map Projections: A Working Manual*, chapters 10, 30 and 31.

use super::definition::wrapped;
use crate::error::{Result, bail};
use crate::geo::plane::Point;
use proj_core::{ProjectedCrsDef, ProjectionMethod};
use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

/// How a PROJ string and WKT name the projection that takes the same parameters.
const STAND_IN: [&str; 2] = ["+proj=eqc", "PROJECTION[\"Equidistant_Cylindrical\"]"];
/// What rounding may add to an angle at the edge of the map.
const SLACK: f64 = 1e-9;

#[derive(Clone, Copy)]
pub enum Method {
    Cylindrical,
    Mollweide,
    Sinusoidal,
}

impl Method {
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Cylindrical => ["+proj=cea", "PROJECTION[\"Cylindrical_Equal_Area\"]"],
            Self::Mollweide => ["+proj=moll", "PROJECTION[\"Mollweide\"]"],
            Self::Sinusoidal => ["+proj=sinu", "PROJECTION[\"Sinusoidal\"]"],
        }
    }

    /// A definition that `proj-wkt` can read, and the method that it really has.
    pub fn disguise(text: &str) -> (String, Option<Self>) {
        for method in [Self::Cylindrical, Self::Mollweide, Self::Sinusoidal] {
            let mut names = method.names().into_iter().zip(STAND_IN);
            if let Some((own, other)) = names.find(|(own, _)| text.contains(own)) {
                return (text.replace(own, other), Some(method));
            }
        }
        (text.to_owned(), None)
    }

    /// Undoes [`disguise`](Self::disguise) in WKT.
    pub fn reveal(self, wkt: &str) -> String {
        let wkt = wkt.replace(STAND_IN[1], self.names()[1]);
        match self {
            Self::Cylindrical => wkt,
            _ => wkt.replace(",PARAMETER[\"standard_parallel_1\",0]", ""),
        }
    }
}

pub struct EqualArea {
    method: Method,
    radius: f64,
    eccentricity: f64,
    meridian: f64,
    /// Along the equator, for the cylindrical one.
    scale: f64,
    origin: Point,
}

/// Where a rising function of an angle reaches `goal`, by Newton's method. It gives value and slope.
fn solve(goal: f64, mut angle: f64, function: impl Fn(f64) -> (f64, f64)) -> f64 {
    for _ in 0..60 {
        let (value, slope) = function(angle);
        let step = (goal - value) / slope;
        if !step.is_finite() || step.abs() < 1e-15 {
            break;
        }
        angle = (angle + step).clamp(-FRAC_PI_2, FRAC_PI_2);
    }
    angle
}

impl EqualArea {
    pub fn new(method: Method, stand_in: &ProjectedCrsDef) -> Result<Self> {
        let ProjectionMethod::EquidistantCylindrical {
            lon0,
            lat_ts,
            false_easting,
            false_northing,
        } = stand_in.method()
        else {
            bail!(Unsupported, "the reference system names two projections");
        };
        let (ellipsoid, origin) = (stand_in.datum().ellipsoid(), [false_easting, false_northing]);
        let (radius, eccentricity) = (ellipsoid.semi_major_axis(), ellipsoid.e());
        let own = Self { method, radius, eccentricity, meridian: lon0, scale: 1.0, origin };
        Ok(Self { scale: own.parallel(lat_ts.to_radians()), ..own })
    }

    /// The radius of a parallel. This and the next two are in equatorial radii.
    fn parallel(&self, lat: f64) -> f64 {
        lat.cos() / (1.0 - (self.eccentricity * lat.sin()).powi(2)).sqrt()
    }

    /// Snyder's `q`, which grows as the area from the equator does, and its slope.
    fn zone(&self, lat: f64) -> (f64, f64) {
        let (e, sine) = (self.eccentricity, lat.sin());
        let (flat, rest) = (1.0 - e * e, 1.0 - (e * sine).powi(2));
        let logarithm = if e > 0.0 { (e * sine).atanh() / e } else { sine };
        (flat * (sine / rest + logarithm), 2.0 * flat * lat.cos() / (rest * rest))
    }

    /// The length of the meridian from the equator, by Helmert's series, and its slope.
    fn arc(&self, lat: f64) -> (f64, f64) {
        let flat = 1.0 - self.eccentricity.powi(2);
        let n = (1.0 - flat.sqrt()) / (1.0 + flat.sqrt());
        let terms = [
            (1.0 + n * n / 4.0 + n.powi(4) / 64.0) * lat,
            -1.5 * (n - n.powi(3) / 8.0) * (2.0 * lat).sin(),
            15.0 / 16.0 * (n * n - n.powi(4) / 4.0) * (4.0 * lat).sin(),
            -35.0 / 48.0 * n.powi(3) * (6.0 * lat).sin(),
            315.0 / 512.0 * n.powi(4) * (8.0 * lat).sin(),
        ];
        let slope = flat / (1.0 - (self.eccentricity * lat.sin()).powi(2)).powf(1.5);
        (terms.iter().sum::<f64>() / (1.0 + n), slope)
    }

    fn mollweide(angle: f64) -> (f64, f64) {
        (2.0 * angle + (2.0 * angle).sin(), 2.0 + 2.0 * (2.0 * angle).cos())
    }

    pub fn forward(&self, [lon, lat]: Point) -> Point {
        let (lon, lat) = (wrapped(lon - self.meridian).to_radians(), lat.to_radians());
        let [x, y] = match self.method {
            Method::Cylindrical => [self.scale * lon, self.zone(lat).0 / (2.0 * self.scale)],
            Method::Sinusoidal => [lon * self.parallel(lat), self.arc(lat).0],
            Method::Mollweide => {
                let is_pole = lat.abs() >= FRAC_PI_2;
                let angle = if is_pole { lat } else { solve(PI * lat.sin(), 0.0, Self::mollweide) };
                [2.0 * SQRT_2 / PI * lon * angle.cos(), SQRT_2 * angle.sin()]
            }
        };
        [self.origin[0] + self.radius * x, self.origin[1] + self.radius * y]
    }

    pub fn inverse(&self, at: Point) -> Option<Point> {
        let [x, y] = [0, 1].map(|axis| (at[axis] - self.origin[axis]) / self.radius);
        let (lon, lat, top) = match self.method {
            Method::Cylindrical => {
                let lat = solve(2.0 * self.scale * y, 0.0, |lat| self.zone(lat));
                (x / self.scale, lat, self.zone(FRAC_PI_2).0 / (2.0 * self.scale))
            }
            Method::Sinusoidal => {
                let lat = solve(y, 0.0, |lat| self.arc(lat));
                (x / self.parallel(lat), lat, self.arc(FRAC_PI_2).0)
            }
            Method::Mollweide => {
                let angle = (y / SQRT_2).clamp(-1.0, 1.0).asin();
                let lat = (Self::mollweide(angle).0 / PI).clamp(-1.0, 1.0).asin();
                (PI * x / (2.0 * SQRT_2 * angle.cos()), lat, SQRT_2)
            }
        };
        let is_on_earth = lon.abs() <= PI + SLACK && y.abs() <= top + SLACK;
        is_on_earth
            .then(|| [wrapped(lon.clamp(-PI, PI).to_degrees() + self.meridian), lat.to_degrees()])
    }
}
