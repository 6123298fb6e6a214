//! GeoJSON, as one document or with a feature on each line: <https://www.rfc-editor.org/rfc/rfc7946>.

use super::{Features, damaged};
use crate::error::{Result, bail, ensure, error};
use crate::geo::Crs;
use geo::{Coord, Geometry, LineString, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// A collection, a feature or a bare geometry. The large members are parsed one at a time.
#[derive(Deserialize)]
struct Object<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
    geometry: Option<&'a RawValue>,
    properties: Option<&'a RawValue>,
    id: Option<Value>,
    /// From before the RFC. GDAL still writes it for any other system.
    crs: Option<Value>,
}

#[derive(Deserialize)]
struct Drawn<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    coordinates: Option<&'a RawValue>,
    geometries: Option<Vec<&'a RawValue>>,
}

type Position = Vec<f64>;

/// A position inside a part of the file would mislead.
fn parsed<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T> {
    serde_json::from_str(json.get()).map_err(|cause| {
        let text = cause.to_string();
        damaged(text.rsplit_once(" at line ").map_or(&*text, |parts| parts.0))
    })
}

pub fn read(text: &str, features: &mut Features<'_>) -> Result {
    // A sequence puts a record separator before each object.
    let text = if text.starts_with('\u{1e}') {
        text.replace('\u{1e}', "").into()
    } else {
        std::borrow::Cow::from(text)
    };
    for whole in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let whole = whole.map_err(|cause| {
            error!(Format, "this is not GeoJSON, nor another known format of shapes: {cause}")
        })?;
        let object: Object<'_> =
            parsed(whole).map_err(|it| error!(Format, "this is not GeoJSON: {}", it.message()))?;
        features.set_crs(|| system(object.crs.as_ref()).map(Some))?;
        match (&*object.kind, &object.features) {
            ("FeatureCollection", Some(all)) => {
                for feature in all {
                    add(&parsed(feature).map_err(|error| features.at_next(&error))?, features)?;
                }
            }
            ("FeatureCollection", None) => {
                bail!(Format, "the collection has no list of `features`")
            }
            ("Feature", _) => add(&object, features)?,
            _ => features.push(geometry(whole, 0), [("", ""); 0])?,
        }
    }
    Ok(())
}

fn system(member: Option<&Value>) -> Result<Crs> {
    let Some(properties) = member.map(|crs| &crs["properties"]) else { return Ok(Crs::epsg(4326)) };
    match (properties["name"].as_str(), &properties["code"]) {
        (Some(name), _) => Crs::new(name),
        (None, Value::Number(code)) => Crs::new(&format!("EPSG:{code}")),
        _ => bail!(
            Format,
            "its member `crs` names no system; say which it is in, with `ShapeFile::crs`"
        ),
    }
}

fn add(feature: &Object<'_>, features: &mut Features<'_>) -> Result {
    let read = || {
        ensure!(feature.kind == "Feature", Format, "it is a {:?}, not a feature", feature.kind);
        // PHP writes no properties as an empty list.
        let given = feature.properties.filter(|it| it.get() != "[]");
        given
            .map_or(Ok(Default::default()), parsed::<std::collections::BTreeMap<String, &RawValue>>)
    };
    let properties = read().map_err(|error| features.at_next(&error))?;
    let id = feature
        .id
        .as_ref()
        .filter(|_| !properties.contains_key("id"))
        .map(|id| ("id", id.to_string()));
    let own =
        properties.iter().map(|(name, value)| (&**name, value.get().replace(['\n', '\r'], " ")));
    features
        .push(feature.geometry.map_or(Ok(None), |it| geometry(it, 0)), id.into_iter().chain(own))
}

fn point(position: &Position) -> Result<Coord> {
    match position[..] {
        [x, y, ..] => Ok(Coord { x, y }),
        _ => bail!(Format, "a position has fewer than two numbers"),
    }
}

fn line(positions: &[Position]) -> Result<LineString> {
    positions.iter().map(point).collect()
}

fn polygon(rings: &[Vec<Position>]) -> Result<Polygon> {
    let mut rings = rings.iter().map(|ring| line(ring));
    Ok(Polygon::new(rings.next().unwrap_or(line(&[]))?, rings.collect::<Result<_>>()?))
}

fn geometry(json: &RawValue, depth: usize) -> Result<Option<Geometry>> {
    let (drawn, most) = (parsed::<Drawn<'_>>(json)?, crate::limits::LIST_DEPTH);
    ensure!(depth <= most, Limit, "collections are nested more than {most} deep");
    if let ("GeometryCollection", Some(all)) = (&*drawn.kind, &drawn.geometries) {
        let members = all
            .iter()
            .filter_map(|it| geometry(it, depth + 1).transpose())
            .collect::<Result<Vec<_>>>()?;
        return Ok((!members.is_empty()).then(|| Geometry::GeometryCollection(members.into())));
    }
    let json = drawn
        .coordinates
        .ok_or_else(|| error!(Format, "the {:?} has no `coordinates`", drawn.kind))?;
    if json.get().bytes().all(|byte| b"[], \t\r\n".contains(&byte)) {
        return Ok(None);
    }
    Ok(Some(match &*drawn.kind {
        "Point" => Point(point(&parsed(json)?)?).into(),
        "LineString" => line(&parsed::<Vec<_>>(json)?)?.into(),
        "Polygon" => polygon(&parsed::<Vec<_>>(json)?)?.into(),
        "MultiPoint" => MultiPoint::from(line(&parsed::<Vec<_>>(json)?)?.0).into(),
        "MultiLineString" => MultiLineString(
            parsed::<Vec<Vec<_>>>(json)?.iter().map(|it| line(it)).collect::<Result<_>>()?,
        )
        .into(),
        "MultiPolygon" => MultiPolygon(
            parsed::<Vec<Vec<_>>>(json)?.iter().map(|it| polygon(it)).collect::<Result<_>>()?,
        )
        .into(),
        other => bail!(Format, "{other:?} is no kind of geometry"),
    }))
}
