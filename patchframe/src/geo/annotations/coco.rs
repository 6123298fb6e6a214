//! COCO's boxes, polygons and run lengths: <https://cocodataset.org/#format-data>.

use super::Annotation;
use crate::error::{Result, bail, ensure, error};
use crate::geo::files::{damaged, in_shape};
use crate::geo::plane::Bounds;
use geo::{CoordsIter, Geometry, MultiPolygon, Polygon, Rect};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

/// No picture is wider, and a run may give a box for each column.
const MOST_COLUMNS: u64 = 1 << 20;

#[derive(Deserialize)]
struct File<'a> {
    images: Vec<Named>,
    categories: Vec<Named>,
    #[serde(borrow, default)]
    annotations: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Named {
    id: Value,
    #[serde(alias = "file_name")]
    name: String,
}

#[derive(Deserialize)]
struct Object {
    image_id: Value,
    category_id: Value,
    bbox: Option<Vec<f64>>,
    #[serde(default)]
    segmentation: Value,
    #[serde(default)]
    iscrowd: Value,
}

#[derive(Deserialize)]
struct Runs {
    size: [u32; 2],
    counts: Value,
}

/// Tools write one id as `7`, `7.0` or `"7"`.
fn key(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string().trim_end_matches(".0").to_owned(), str::to_owned)
}

pub fn read(text: &str) -> Result<Vec<Annotation>> {
    let file: File<'_> = serde_json::from_str(text)
        .map_err(|cause| error!(Format, "this is not a COCO file: {cause}"))?;
    let by_id = |all: Vec<Named>| {
        HashMap::<_, _>::from_iter(all.into_iter().map(|it| (key(&it.id), it.name)))
    };
    let (images, classes) = (by_id(file.images), by_id(file.categories));
    let read = |json: &RawValue| {
        let object: Object = serde_json::from_str(json.get()).map_err(damaged)?;
        let image = images
            .get(&key(&object.image_id))
            .ok_or_else(|| error!(Format, "no image has the id {}", object.image_id))?;
        let class = classes
            .get(&key(&object.category_id))
            .ok_or_else(|| error!(Format, "no category has the id {}", object.category_id))?;
        let outline = Some(polygons(&object.segmentation)?)
            .filter(|all| !all.is_empty())
            .map(|all| Geometry::from(MultiPolygon(all)));
        let bounds = match (object.bbox.as_deref(), &outline) {
            (Some(&[x, y, width, height]), _) => {
                Bounds { low: [x, y], high: [x + width, y + height] }
            }
            (None | Some([]), Some(outline)) => {
                Bounds::around(outline.coords_iter().map(Into::into))
            }
            _ => bail!(Format, "it has no box of four numbers"),
        };
        let image: String = image.replace('\\', "/").nfc().collect();
        let image = image
            .rsplit_once('.')
            .filter(|(_, suffix)| !suffix.contains('/'))
            .map_or(&*image, |(name, _)| name);
        let own = Annotation::new(
            image,
            (class.clone(), key(&object.category_id).parse().ok()),
            bounds,
            outline,
        )?;
        Ok(Annotation { is_ignored: object.iscrowd == 1 || object.iscrowd == true, ..own })
    };
    file.annotations
        .iter()
        .enumerate()
        .map(|(at, json)| read(json).map_err(|error| in_shape(&error, at)))
        .collect()
}

fn polygons(segmentation: &Value) -> Result<Vec<Polygon>> {
    if segmentation.is_object() {
        return boxes_of(&Runs::deserialize(segmentation).map_err(damaged)?);
    }
    let rings =
        Option::<Vec<Vec<f64>>>::deserialize(segmentation).map_err(damaged)?.unwrap_or_default();
    let polygon = |numbers: &Vec<f64>| match numbers.as_chunks::<2>() {
        (points, []) => Ok(Polygon::new(points.iter().copied().collect(), Vec::new())),
        _ => bail!(Format, "a polygon has an odd count of numbers"),
    };
    // COCO's own files hold slivers of one or two points, which cover nothing.
    let all = rings.iter().map(polygon).collect::<Result<Vec<_>>>()?;
    Ok(all.into_iter().filter(|it| it.exterior().0.len() >= 4).collect())
}

/// Each character holds five bits of a count, and from the fourth count on, of its change from two before.
fn unpacked(text: &str) -> Option<Vec<u64>> {
    let (mut counts, mut count, mut shift) = (Vec::<u64>::new(), 0_i64, 0);
    for byte in text.bytes() {
        let bits = i64::from(byte.checked_sub(b'0').filter(|bits| *bits < 64 && shift < 55)?);
        (count, shift) = (count | (bits & 0x1f) << shift, shift + 5);
        if bits & 0x20 == 0 {
            let signed = if bits & 0x10 == 0 { count } else { count | -1 << shift };
            let before = if counts.len() > 2 { counts[counts.len() - 2] } else { 0 };
            counts.push(before.checked_add_signed(signed)?);
            (count, shift) = (0, 0);
        }
    }
    (shift == 0).then_some(counts)
}

/// The runs go down one column after another, unset and set by turns.
fn boxes_of(Runs { size, counts }: &Runs) -> Result<Vec<Polygon>> {
    let counts = counts.as_str().map_or_else(|| Vec::deserialize(counts).ok(), unpacked);
    let counts = counts.ok_or_else(|| error!(Format, "its run lengths are damaged"))?;
    let ([height, width], total) =
        (size.map(u64::from), counts.iter().fold(0_u64, |sum, it| sum.saturating_add(*it)));
    ensure!(width <= MOST_COLUMNS, Limit, "its mask is wider than {MOST_COLUMNS} pixels");
    ensure!(total == height * width, Format, "its runs have {total} pixels, not {height}×{width}");
    let (mut boxes, mut at) = (Vec::new(), 0);
    for (number, count) in counts.into_iter().enumerate() {
        let end = at + count;
        while number % 2 == 1 && at < end {
            let (column, top) = (at / height, at % height);
            let bottom = height.min(top + end - at);
            boxes.push(
                Rect::new([column as f64, top as f64], [column as f64 + 1.0, bottom as f64])
                    .to_polygon(),
            );
            at += bottom - top;
        }
        at = end;
    }
    Ok(boxes)
}
