//! What the file says of its pixels, their place and their meaning.

use super::TILE;
use crate::array::DType;
use crate::error::Result;
use crate::geo::Crs;
use crate::geo::crs::geo_keys::{self, METHOD, PROJECTED_CRS, PROJECTION};
use crate::geo::ground::plane_size;
use crate::source::ArrayInfo;
use std::collections::BTreeMap;

const USER_DEFINED: u16 = 32767;
const DOUBLES: u16 = 34736;
const TEXTS: u16 = 34737;

#[derive(Clone)]
pub enum Values {
    Text(String),
    Short(Vec<u16>),
    Long(Vec<u32>),
    Double(Vec<f64>),
    /// Places in the file, which are as wide as its kind has them.
    Offsets(Vec<u64>),
}

pub type Tags = BTreeMap<u16, Values>;

pub struct Header {
    /// Its columns and rows.
    pub size: [usize; 2],
    pub bands: usize,
    pub dtype: DType,
    pub nodata: Option<f64>,
    /// Whether its overviews are.
    pub is_averaged: bool,
    /// Those that every image has, and those of the full one alone.
    colours: Tags,
    whole: Tags,
}

impl Header {
    pub fn of(info: &ArrayInfo) -> Result<Self> {
        let (size, dtype) = (plane_size(info)?, info.dtype());
        let bands = info.shape().iter().rev().skip(2).product();
        let mut header = Self::placed_as(info, size, bands, dtype)?;
        header.nodata = info.nodata();
        header.is_averaged = info.holds_quantities()
            && info.palette().is_none()
            && ![DType::C64, DType::C128].contains(&dtype);
        header.colours = colours(info, bands);
        header.whole.extend(metadata(info, bands).map(|xml| (42112, Values::Text(xml))));
        Ok(header)
    }

    /// New values where an array lies.
    pub fn placed_as(
        info: &ArrayInfo,
        size: [usize; 2],
        bands: usize,
        dtype: DType,
    ) -> Result<Self> {
        let mut whole = Tags::new();
        match info.geotransform() {
            Some([x, a, 0.0, y, 0.0, d]) if a > 0.0 && d < 0.0 => {
                whole.insert(33550, Values::Double(vec![a, -d, 0.0]));
                whole.insert(33922, Values::Double(vec![0.0, 0.0, 0.0, x, y, 0.0]));
            }
            Some([x, a, b, y, c, d]) => {
                let matrix = [[a, b, 0.0, x], [c, d, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
                whole.insert(34264, Values::Double(matrix.concat()));
            }
            None => {}
        }
        if let Some(crs) = Crs::of(info).filter(|_| !whole.is_empty()) {
            whole.extend(system(&crs)?);
        }
        Ok(Self {
            size,
            bands,
            dtype,
            nodata: None,
            is_averaged: false,
            colours: plain(1, 1, bands, None),
            whole,
        })
    }

    pub fn marked(self, nodata: f64, is_averaged: bool) -> Self {
        Self { nodata: Some(nodata), is_averaged, ..self }
    }

    pub fn is_differenced(&self) -> bool {
        self.sample_format() < 3
    }

    fn sample_format(&self) -> u16 {
        match self.dtype {
            DType::I8 | DType::I16 | DType::I32 | DType::I64 => 2,
            DType::F16 | DType::F32 | DType::F64 => 3,
            DType::C64 | DType::C128 => 6,
            _ => 1,
        }
    }

    /// All but where its tiles are.
    pub fn tags(&self, size: [usize; 2], is_overview: bool, is_mask: bool) -> Tags {
        let (short, long) =
            (|it: usize| Values::Short(vec![it as u16]), |it: usize| Values::Long(vec![it as u32]));
        let kind = usize::from(is_overview) + 4 * usize::from(is_mask);
        let mut tags = Tags::from([
            (256, long(size[0])),
            (257, long(size[1])),
            (259, short(8)),
            (284, short(1)),
        ]);
        tags.extend([(254, long(kind)), (322, short(TILE)), (323, short(TILE))]);
        if is_mask {
            tags.extend([(258, short(1)), (262, short(4)), (277, short(1))]);
            return tags;
        }
        let each = |value: u16| Values::Short(vec![value; self.bands]);
        tags.extend([
            (258, each(8 * self.dtype.size() as u16)),
            (277, short(self.bands)),
            (339, each(self.sample_format())),
        ]);
        tags.extend(self.is_differenced().then(|| (317, short(2))));
        tags.extend(self.nodata.map(|it| {
            (42113, Values::Text(format!("{it:?}").to_lowercase().trim_end_matches(".0").into()))
        }));
        tags.extend(self.colours.clone());
        tags.extend(self.whole.clone().into_iter().filter(|_| !is_overview));
        tags
    }
}

/// A photometric kind that takes so many bands, and what the others are.
fn plain(photometric: u16, taken: usize, bands: usize, alpha: Option<usize>) -> Tags {
    let extra = (taken..bands).map(|band| if alpha == Some(band) { 2 } else { 0 });
    let mut tags = Tags::from([(262, Values::Short(vec![photometric]))]);
    tags.extend((bands > taken).then(|| (338, Values::Short(extra.collect()))));
    tags
}

fn colours(info: &ArrayInfo, bands: usize) -> Tags {
    let alpha = info.alpha_band().filter(|_| info.shape().len() == 3);
    match (info.palette(), info.dtype()) {
        (Some(palette), dtype @ (DType::U8 | DType::U16)) if bands == 1 => {
            let level = |colour: usize, at: usize| {
                palette.get(at).map_or(0, |it| u16::from(it[colour]) * 257)
            };
            let map = (0..3)
                .flat_map(|colour| (0..1 << (8 * dtype.size())).map(move |at| level(colour, at)));
            Tags::from([(262, Values::Short(vec![3])), (320, Values::Short(map.collect()))])
        }
        (_, DType::U8) if (bands == 3 && alpha.is_none()) || (bands == 4 && alpha == Some(3)) => {
            plain(2, 3, bands, alpha)
        }
        _ => plain(u16::from(!info.white_is_zero()), 1, bands, alpha),
    }
}

/// GDAL's XML, with each band's name, scale, offset and unit.
fn metadata(info: &ArrayInfo, bands: usize) -> Option<String> {
    let escaped = |text: &str| {
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
    };
    let axis = info.axis("band").or(info.axis("channel"));
    let (count, inner) = axis.map_or((1, 1), |at| {
        (info.shape()[at], info.shape()[at + 1..].iter().rev().skip(2).product())
    });
    let mut items = String::new();
    for sample in 0..bands {
        let band = sample / inner % count;
        let (scale, offset) = info.scale_and_offset(band);
        let is_scaled = (scale, offset) != (1.0, 0.0);
        let texts = [
            ("description", info.band_names().get(band).filter(|it| !it.is_empty()).cloned()),
            ("scale", is_scaled.then(|| scale.to_string())),
            ("offset", is_scaled.then(|| offset.to_string())),
            ("unittype", info.unit().map(str::to_owned)),
        ];
        for (role, text) in texts.into_iter().filter_map(|(role, text)| Some((role, text?))) {
            // GDAL escapes each text twice.
            let (name, text) =
                (role.to_uppercase(), escaped(&escaped(&text.replace(char::is_control, " "))));
            items += &format!(
                "  <Item name=\"{name}\" sample=\"{sample}\" role=\"{role}\">{text}</Item>\n"
            );
        }
    }
    (!items.is_empty()).then(|| format!("<GDALMetadata>\n{items}</GDALMetadata>"))
}

/// A system as a code, as the keys that it came with, or as the WKT that GDAL and Esri read from a citation.
fn system(crs: &Crs) -> Result<Tags> {
    let (mut keys, mut doubles, mut tags) =
        (BTreeMap::from([(1025, [0, 1, 1])]), Vec::new(), Tags::new());
    let mut coded = |id: u16, code: u16| keys.insert(id, [0, 1, code]);
    if let Some(code) =
        crs.code().and_then(|code| u16::try_from(code).ok()).filter(|code| *code < USER_DEFINED)
    {
        let (model, key) = if crs.is_geographic() { (2, 2048) } else { (1, 3072) };
        coded(1024, model);
        coded(key, code);
    } else if let Some(own) =
        geo_keys::parse(crs.text()).filter(|it| it.contains_key(&PROJECTED_CRS))
    {
        coded(1024, 1);
        own.into_iter().for_each(|(id, values)| _ = coded(id, values[0] as u16));
    } else if let Some(own) = geo_keys::parse(crs.text()) {
        let is_projected = own.contains_key(&METHOD) || own.contains_key(&PROJECTION);
        let projected = [(1024, 1), (3072, USER_DEFINED), (PROJECTION, USER_DEFINED), (3076, 9001)];
        let datum = [(2050, USER_DEFINED), (2056, USER_DEFINED)]
            .into_iter()
            .filter(|_| !own.contains_key(&2048) && !own.contains_key(&2050));
        let usual = [(1024, 2), (2048, USER_DEFINED), (2054, 9102)].into_iter().chain(datum);
        usual
            .chain(projected.into_iter().filter(|_| is_projected))
            .for_each(|(id, code)| _ = coded(id, code));
        for (id, values) in own {
            if matches!(id, 2048..=2052 | 2054 | 2056 | 2060 | 3074..=3076) {
                keys.insert(id, [0, 1, values[0] as u16]);
            } else {
                keys.insert(id, [DOUBLES, values.len() as u16, doubles.len() as u16]);
                doubles.extend(values);
            }
        }
    } else {
        let citation = format!("ESRI PE String = {}|", crs.wkt()?);
        coded(1024, USER_DEFINED);
        keys.insert(3073, [TEXTS, citation.len() as u16, 0]);
        tags.insert(TEXTS, Values::Text(citation));
    }
    let entries = keys.iter().flat_map(|(id, [place, count, at])| [*id, *place, *count, *at]);
    tags.insert(
        34735,
        Values::Short([1, 1, 0, keys.len() as u16].into_iter().chain(entries).collect()),
    );
    tags.extend((!doubles.is_empty()).then_some((DOUBLES, Values::Double(doubles))));
    Ok(tags)
}
