//! FlatGeobuf: <https://flatgeobuf.org>.

use super::{Features, damaged};
use crate::error::{Result, ensure};
use crate::geo::Crs;
use crate::geo::shape::Builder;
use flatgeobuf::packed_r_tree::PackedRTree;
use flatgeobuf::{
    FallibleStreamingIterator, FeatureProperties, FgbReader, GeozeroGeometry, Header,
};
use geozero::{ColumnValue, PropertyProcessor};
use serde_json::Value;

const MAGIC_BYTES: usize = 8;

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

/// Where the header or the feature at `start` ends, by the size that it begins with.
fn end_of(bytes: &[u8], start: usize) -> Option<usize> {
    Some(start + 4 + u32::from_le_bytes(*bytes.get(start..)?.first_chunk()?) as usize)
}

/// The decoder fills as much memory as a feature states, before it reads any of it.
fn check_sizes(bytes: &[u8], header: Header<'_>) -> Result {
    let (stated, node_size) = (header.features_count(), header.index_node_size());
    ensure!(stated <= bytes.len() as u64, Format, "the file is too short for its {stated} shapes");
    ensure!(node_size != 1 || stated == 0, Format, "its index is damaged");
    let has_index = node_size > 0 && stated > 0;
    let index = if has_index { PackedRTree::index_size(stated as usize, node_size) } else { 0 };
    let first = end_of(bytes, MAGIC_BYTES).and_then(|end| end_of(bytes, end + index));
    let ends = std::iter::successors(first, |&end| end_of(bytes, end));
    // A writer to a pipe states no count.
    for (at, end) in ends.take(if stated == 0 { usize::MAX } else { stated as usize }).enumerate() {
        ensure!(end <= bytes.len(), Format, "the file is cut short, inside shape {}", at + 1);
    }
    Ok(())
}

pub fn read(bytes: &[u8], features: &mut Features<'_>) -> Result {
    let reader = FgbReader::open(std::io::Cursor::new(bytes)).map_err(damaged)?;
    let header = reader.header();
    check_sizes(bytes, header)?;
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
