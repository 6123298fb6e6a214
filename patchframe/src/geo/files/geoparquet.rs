//! GeoParquet: <https://geoparquet.org/releases/v1.1.0/>.

use super::{Features, damaged};
use crate::error::{Result, ensure, error};
use crate::geo::shape::Builder;
use crate::geo::{Crs, plumbing};
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use serde_json::Value;

pub fn read(bytes: Vec<u8>, features: &mut Features<'_>) -> Result {
    let mut batch = plumbing::decode_parquet(bytes)?;
    let stated =
        batch.schema_ref().metadata().get("geo").map(|it| serde_json::from_str::<Value>(it));
    let about = stated.transpose().map_err(damaged)?.unwrap_or_default();
    let name = about["primary_column"].as_str().unwrap_or("geometry");
    let column = &about["columns"][name];
    features.set_crs(|| match column.get("crs") {
        _ if column.is_null() => Ok(None),
        None => Ok(Some(Crs::epsg(4326))),
        Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Crs::new(text).map(Some),
        Some(json) => Crs::new(&json.to_string()).map(Some),
    })?;
    let encoding = column["encoding"].as_str().unwrap_or("WKB");
    ensure!(
        encoding == "WKB",
        Unsupported,
        "its shapes are encoded as {encoding:?}; save them as WKB"
    );
    let at = batch
        .schema_ref()
        .index_of(name)
        .map_err(|_| error!(Format, "there is no column of shapes {name:?}"))?;
    for bytes in crate::column::arrow::recast(&batch.remove_column(at), &DataType::BinaryView)?
        .as_binary_view()
    {
        let read = |mut bytes: &[u8]| {
            Builder::read(|builder| geozero::wkb::process_wkb_geom(&mut bytes, builder))
        };
        features.push_shape(bytes.map_or(Ok(None), read))?;
    }
    // The box around each shape, which only serves to search the file.
    if let Some(Ok(at)) =
        column["covering"]["bbox"]["xmin"][0].as_str().map(|name| batch.schema_ref().index_of(name))
    {
        batch.remove_column(at);
    }
    features.batches.push(batch);
    Ok(())
}
