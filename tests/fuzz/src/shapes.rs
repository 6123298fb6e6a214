//! Files of shapes, and reference systems.

use crate::harness::{Input, blaming};
use crate::{parts, tables};
use patchframe::geo::{Crs, LoadShapes};
use patchframe::prelude::*;

/// Reads a file of shapes, given as [`parts`]: the file, then those beside it, by their suffixes.
pub fn shapes(bytes: &[u8]) {
    let (input, parts) = (Input::new(bytes), parts::split(bytes));
    let Some(((_, own), beside)) = parts.split_first() else { return };
    for (suffix, bytes) in beside {
        if ["cpg", "dbf", "prj", "shx"].contains(&&**suffix) {
            input.write(&format!("shapes.{suffix}"), bytes);
        }
    }
    // The first bytes tell the format, and not the suffix.
    let path = input.write("shapes.shp", own);
    if let Some(rows) = blaming(&input.path("shapes"), Erased::read_shapes(&path)) {
        tables::use_rows(&rows);
    }
}

/// Moves points into and out of the system that a text defines.
pub fn crs(bytes: &[u8]) {
    let _input = Input::new(bytes);
    let text = String::from_utf8_lossy(bytes);
    // A raster's header gives its text as it is, which for a GeoTIFF may be its keys.
    let stated = serde_json::json!({"text": text, "is_approximate": true});
    let degrees = Crs::epsg(4326).approximate();
    for system in Crs::new(&text).into_iter().chain(serde_json::from_value(stated)) {
        for point in [[9.0, 48.0], [-180.0, -90.0], [5e5, 5e6]] {
            for moved in [degrees.project(point, &system), system.project(point, &degrees)] {
                assert!(moved.iter().flatten().all(|it| it.is_finite()), "{point:?}: {moved:?}");
            }
        }
    }
}
