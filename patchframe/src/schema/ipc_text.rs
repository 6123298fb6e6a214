//! An Arrow array as text, for a place in a description: an IPC stream in Base64.

use crate::error::{Error, ErrorKind, Result, catching, error};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::Buffer;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use base64::prelude::{BASE64_STANDARD, Engine};

pub fn write(array: ArrayRef) -> Result<String> {
    let batch = RecordBatch::try_from_iter_with_nullable([("values", array, true)])?;
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(&batch)?;
    Ok(BASE64_STANDARD.encode(writer.into_inner()?))
}

pub fn read(text: &str) -> Result<ArrayRef> {
    let bytes = BASE64_STANDARD.decode(text).map_err(|e| Error::caused(ErrorKind::Format, e))?;
    let decode = || {
        let batch = StreamDecoder::new().decode(&mut Buffer::from_vec(bytes));
        let batch = batch.map_err(|cause| Error::caused(ErrorKind::Format, cause))?;
        let array = batch.and_then(|batch| batch.columns().first().cloned());
        array.ok_or_else(|| error!(Format, "saved values are cut short"))
    };
    catching("saved values are damaged", decode)
}

/// An Arrow type, as an array of it with no rows.
pub mod data_type {
    use arrow_schema::DataType;
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub fn serialize<S: Serializer>(data_type: &DataType, out: S) -> Result<S::Ok, S::Error> {
        let text = super::write(arrow_array::new_empty_array(data_type));
        out.serialize_str(&text.map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<DataType, D::Error> {
        let array = super::read(&String::deserialize(from)?).map_err(de::Error::custom)?;
        Ok(array.data_type().clone())
    }
}
