//! What an array's values stand for, as its attributes tell and as steps carry it along.

use super::ArrayInfo;
use crate::array::DType;
use crate::dims::{Band, Channel, Dimension};
use crate::error::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

/// The attributes through which a format or a source tells what its values mean.
pub mod attribute {
    pub const SCALE: &str = "scale_factor";
    pub const OFFSET: &str = "add_offset";
    /// Describes a scale that is no factor and offset, such as a sensor's curve.
    pub const UNSUPPORTED_SCALE: &str = "unsupported_scale";
    pub const UNIT: &str = "units";
    pub const MISSING: &str = "missing_value";
    pub const VALID_RANGE: &str = "valid_range";
    pub const VALID_MIN: &str = "valid_min";
    pub const VALID_MAX: &str = "valid_max";
    pub const BAND_NAMES: &str = "band_names";
    pub const CHANNELS: &str = "channels";
    pub const PALETTE: &str = "palette";
    pub const WHITE_IS_ZERO: &str = "white_is_zero";
    pub const WHITE: &str = "white";
    pub const ALPHA_BAND: &str = "alpha_band";
    pub const COLOURS: &str = "colours";
    pub const QUANTITIES: &str = "quantities";
    /// Text that is equal for equal reference systems, where there is no EPSG code.
    pub const CRS: &str = "crs";
}

/// Whether values may be interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Unstated,
    /// Floats that were made from integers of which nothing was stated.
    Converted,
    Quantities,
    Classes,
}

/// How stored values stand for true ones. Arrays that differ in this are never mixed.
///
/// A list has no entry, one for all bands, or one for each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coding {
    pub scales: Vec<f64>,
    pub offsets: Vec<f64>,
    /// Red, green, blue and opacity.
    pub palette: Option<Arc<[[u8; 4]]>>,
    pub white_is_zero: bool,
    /// The value of white, in a picture of fewer than 8 bits.
    pub shallow_white: Option<u8>,
    /// The file's description of a scale that is not a factor and an offset.
    pub formula: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meaning {
    pub coding: Coding,
    /// Whether steps have changed the values, so that `coding` tells only what they came from.
    pub is_altered: bool,
    pub role: Role,
    /// Whether `rgb` or `grey` has made it.
    pub is_picture: bool,
    pub unit: Option<String>,
    pub band_names: Vec<String>,
    pub alpha_band: Option<usize>,
    /// The values besides `nodata` that mark a missing element.
    pub missing: Vec<f64>,
    pub valid_range: [Option<f64>; 2],
    /// The values of black and of white, for all bands or for each.
    pub levels: Vec<[f64; 2]>,
    /// The colour space, if it is neither grey nor RGB.
    pub colours: Option<String>,
}

/// The entry for a band, from a list of none, one for all, or one for each.
pub fn of_band<T: Copy>(entries: &[T], band: usize) -> Option<T> {
    entries.get(if entries.len() == 1 { 0 } else { band }).copied()
}

impl Coding {
    pub fn is_scaled(&self) -> bool {
        !self.scales.is_empty() || !self.offsets.is_empty()
    }

    /// How the two differ, and the step that mends it.
    pub fn difference(&self, other: &Self) -> Option<(String, &'static str)> {
        let lists = [&self.scales, &self.offsets, &other.scales, &other.offsets];
        let bands = lists.iter().map(|list| list.len()).max().unwrap_or(0);
        let of = |it: &Self, band| {
            [of_band(&it.scales, band).unwrap_or(1.0), of_band(&it.offsets, band).unwrap_or(0.0)]
        };
        // One writer keeps a factor in single precision, and another in double.
        let differ = |[a, b]: [[f64; 2]; 2]| (0..2).any(|at| a[at] as f32 != b[at] as f32);
        let mut pairs = (0..bands).map(|band| [of(self, band), of(other, band)]);
        if let Some([[a, b], [c, d]]) = pairs.find(|&pair| differ(pair)) {
            let how = format!("their scales are {a} and {c}, and their offsets {b} and {d}");
            return Some((how, "`scaled()`"));
        }
        if self.white_is_zero != other.white_is_zero {
            return Some(("white is zero in only one of them".into(), "`rgb()` or `grey()`"));
        }
        if self.formula != other.formula {
            return Some(("their scales differ, and are not linear".into(), "a step of your own"));
        }
        if self.shallow_white != other.shallow_white && self.palette == other.palette {
            return Some((
                "their depths differ".into(),
                "`rgb()` or, if they are masks, `classes()`",
            ));
        }
        (self.palette != other.palette)
            .then(|| ("their palettes differ".into(), "`rgb()` or, if they are masks, `classes()`"))
    }
}

impl Meaning {
    fn read(attributes: &BTreeMap<String, Value>, dtype: DType) -> Self {
        use attribute::*;
        let list = |name: &str| match attributes.get(name) {
            Some(Value::Array(all)) => &all[..],
            Some(one) => std::slice::from_ref(one),
            None => &[],
        };
        let numbers = |name| list(name).iter().filter_map(Value::as_f64).collect::<Vec<_>>();
        let unless_all = |usual: f64, name| {
            Some(numbers(name)).filter(|all| all.iter().any(|it| *it != usual)).unwrap_or_default()
        };
        let stored =
            |name| numbers(name).into_iter().map(|it| dtype.nearest(it)).collect::<Vec<_>>();
        let texts = |name| list(name).iter().filter_map(Value::as_str).map(str::to_owned);
        let is_set = |name| list(name) == [Value::Bool(true)];
        let colour = |entry: &Value| <[u8; 4]>::deserialize(entry).ok();
        let palette = list(PALETTE).iter().map(colour).collect::<Option<Arc<[_]>>>();
        let coding = Coding {
            scales: unless_all(1.0, SCALE),
            offsets: unless_all(0.0, OFFSET),
            palette: palette.filter(|palette| !palette.is_empty()),
            white_is_zero: is_set(WHITE_IS_ZERO),
            shallow_white: numbers(WHITE)
                .first()
                .map(|&white| white as u8)
                .filter(|it| *it < u8::MAX),
            formula: attributes.get(UNSUPPORTED_SCALE).map(Value::to_string),
        };
        let is_measured = is_set(QUANTITIES) || coding.is_scaled();
        let bound = |name, at| stored(name).first().or(stored(VALID_RANGE).get(at)).copied();
        Self {
            coding,
            is_altered: false,
            is_picture: false,
            role: if is_measured { Role::Quantities } else { Role::Unstated },
            unit: texts(UNIT).next(),
            band_names: texts(if list(BAND_NAMES).is_empty() { CHANNELS } else { BAND_NAMES })
                .collect(),
            alpha_band: numbers(ALPHA_BAND).first().map(|&band| band as usize),
            missing: stored(MISSING).into_iter().filter(|it| it.is_finite()).collect(),
            valid_range: [bound(VALID_MIN, 0), bound(VALID_MAX, 1)],
            levels: numbers(WHITE).into_iter().map(|white| [0.0, white]).collect(),
            colours: texts(COLOURS).next(),
        }
    }

    /// The meaning of these of its bands. One that is `None` is padding.
    pub fn of_bands(&self, bands: &[Option<usize>]) -> Self {
        fn pick<T: Clone>(entries: &[T], bands: &[Option<usize>], absent: T) -> Vec<T> {
            let entry = |band: &Option<usize>| {
                band.and_then(|it| entries.get(it)).unwrap_or(&absent).clone()
            };
            if entries.len() <= 1 { entries.to_vec() } else { bands.iter().map(entry).collect() }
        }
        let (scales, offsets) = (&self.coding.scales, &self.coding.offsets);
        Self {
            coding: Coding {
                scales: pick(scales, bands, 1.0),
                offsets: pick(offsets, bands, 0.0),
                ..self.coding.clone()
            },
            band_names: pick(&self.band_names, bands, String::new()),
            alpha_band: self
                .alpha_band
                .and_then(|alpha| bands.iter().position(|it| *it == Some(alpha))),
            levels: pick(&self.levels, bands, [0.0, 1.0]),
            ..self.clone()
        }
    }
}

/// Read from the attributes on first use, unless a step has set it.
#[derive(Clone, Default)]
pub struct KnownMeaning(OnceLock<Arc<Meaning>>);

impl From<Meaning> for KnownMeaning {
    fn from(meaning: Meaning) -> Self {
        Self(Arc::new(meaning).into())
    }
}

// Whether it has been read yet is no difference between two arrays.
impl PartialEq for KnownMeaning {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for KnownMeaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl ArrayInfo {
    pub(crate) fn meaning(&self) -> &Meaning {
        static PLAIN: LazyLock<Arc<Meaning>> = LazyLock::new(Arc::default);
        self.meaning.0.get_or_init(|| match self.attributes.is_empty() {
            true => Arc::clone(&PLAIN),
            false => Arc::new(Meaning::read(&self.attributes, self.dtype)),
        })
    }

    pub(crate) fn meaning_mut(&mut self) -> &mut Meaning {
        self.meaning();
        Arc::make_mut(self.meaning.0.get_mut().expect("it has just been read"))
    }

    /// The dimension that names, scales and levels run along.
    pub(crate) fn band_axis(&self) -> Option<usize> {
        self.axis(Band::NAME).or_else(|| self.axis(Channel::NAME))
    }

    /// The values of black and of white in a band, if they are known.
    pub(crate) fn levels(&self, band: usize) -> Option<[f64; 2]> {
        let meaning = self.meaning();
        of_band(&meaning.levels, band).or(match self.dtype {
            _ if meaning.is_altered => None,
            DType::Bool => Some([0.0, 1.0]),
            DType::U8 => Some([0.0, u8::MAX.into()]),
            DType::U16 => Some([0.0, u16::MAX.into()]),
            _ => None,
        })
    }

    /// Refuses to mix two arrays whose stored values stand for true ones in different ways.
    ///
    /// # Errors
    /// If they differ in scale, offset, depth, palette or polarity.
    pub fn check_alike(&self, other: &Self) -> Result {
        let are_classes = self.holds_classes() || other.holds_classes();
        let (own, theirs) = (&self.meaning().coding, &other.meaning().coding);
        match theirs.difference(own).filter(|_| !are_classes) {
            Some((how, cure)) => bail!(
                Conflict,
                "{how}, so their stored values cannot be mixed; take {cure} of each first"
            ),
            None => Ok(()),
        }
    }

    fn coding(&self) -> Option<&Coding> {
        Some(&self.meaning().coding).filter(|_| !self.meaning().is_altered)
    }

    /// The scale and the offset of a band or channel: its physical value is the stored one times
    /// the scale, plus the offset. An array that has no bands has only number 0.
    pub fn scale_and_offset(&self, band: usize) -> (f64, f64) {
        let of = |list: fn(&Coding) -> &[f64]| of_band(list(self.coding()?), band);
        (of(|it| &it.scales).unwrap_or(1.0), of(|it| &it.offsets).unwrap_or(0.0))
    }

    /// The unit of its physical values.
    pub fn unit(&self) -> Option<&str> {
        self.meaning().unit.as_deref()
    }

    /// The name of each band or channel, or nothing if they have none.
    pub fn band_names(&self) -> &[String] {
        &self.meaning().band_names
    }

    /// The red, green, blue and opacity that each value stands for.
    pub fn palette(&self) -> Option<&[[u8; 4]]> {
        self.coding()?.palette.as_deref()
    }

    /// Whether larger values are darker.
    pub fn white_is_zero(&self) -> bool {
        self.meaning().coding.white_is_zero
    }

    /// The band that hides the pixels at which it is zero.
    pub fn alpha_band(&self) -> Option<usize> {
        self.meaning().alpha_band
    }

    /// Whether its values have been declared to be classes.
    pub fn holds_classes(&self) -> bool {
        self.meaning().role == Role::Classes
    }

    /// Whether its values may be interpolated: they are floats, or are known to be measurements.
    pub fn holds_quantities(&self) -> bool {
        match self.meaning().role {
            Role::Unstated => !self.dtype.is_exact(),
            role => role == Role::Quantities,
        }
    }
}
