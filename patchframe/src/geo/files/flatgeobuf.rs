//! FlatGeobuf: <https://flatgeobuf.org>.

use super::{Features, damaged};
use crate::error::{Result, ensure};
use crate::geo::Crs;
use crate::geo::shape::Builder;
use flatgeobuf::{FallibleStreamingIterator, FeatureProperties, FgbReader, GeozeroGeometry};
use geozero::{ColumnValue, PropertyProcessor};
use serde_json::Value;

/// One feature's values, with a null for each column that it leaves out.
struct Row(Vec<(String, Value)>);

impl PropertyProcessor for Row {
    fn property(
        &mut self,
        at: usize,
        _: &str,
        value: &ColumnValue<'_>,
    ) -> geozero::error::Result<bool> {
        let Some((_, slot)) = self.0.get_mut(at) else { return Ok(false) };
        *slot = match *value {
            ColumnValue::String(text) | ColumnValue::DateTime(text) => text.into(),
            ColumnValue::Binary(bytes) => bytes.into(),
            ColumnValue::Float(number) => number.into(),
            ColumnValue::Double(number) => number.into(),
            ColumnValue::Json(text) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            ref whole => serde_json::from_str(&whole.to_string()).unwrap_or_default(),
        };
        Ok(false)
    }
}

pub fn read(bytes: &[u8], features: &mut Features<'_>) -> Result {
    let reader = FgbReader::open(std::io::Cursor::new(bytes)).map_err(damaged)?;
    let header = reader.header();
    features.set_crs(|| {
        let Some(crs) = header.crs() else { return Ok(None) };
        let code =
            (crs.code() > 0).then(|| format!("{}:{}", crs.org().unwrap_or("EPSG"), crs.code()));
        let wkt = || crs.wkt().filter(|text| !text.is_empty()).map(Crs::new);
        code.and_then(|code| Crs::new(&code).ok()).map(Ok).or_else(wkt).transpose()
    })?;
    let nulls = Vec::from_iter(
        header.columns().into_iter().flatten().map(|it| (it.name().to_owned(), Value::Null)),
    );
    let (stated, mut count) = (header.features_count(), 0);
    let mut all = reader.select_all().map_err(damaged)?;
    while let Some(feature) = all.next().map_err(|cause| features.at_next(&damaged(cause)))? {
        let mut row = Row(nulls.clone());
        feature.process_properties(&mut row).map_err(|cause| features.at_next(&damaged(cause)))?;
        let geometry = feature
            .geometry()
            .map_or(Ok(None), |_| Builder::read(|builder| feature.process_geom(builder)));
        features.push(geometry, row.0)?;
        count += 1;
    }
    ensure!(count >= stated, Format, "the file is cut short, after {count} of its {stated} shapes");
    Ok(())
}
