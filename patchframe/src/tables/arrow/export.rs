//! Plain columns as a record batch that shares their buffers.

use crate::error::Result;
use crate::schema::Kind;
use crate::schema::nested::map_members;
use crate::tables::flat::Flat;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{
    Array, ArrayRef, LargeListArray, RecordBatch, RecordBatchOptions, StringArray, StructArray,
    UInt32DictionaryArray,
};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use std::sync::Arc;

pub fn batch(columns: &[Flat], rows: usize) -> Result<RecordBatch> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for Flat { name, nullable, column, .. } in columns {
        let array = labelled(column.array()?, &column.kind)?;
        fields.push(Field::new(name, array.data_type().clone(), *nullable || array.is_nullable()));
        arrays.push(array);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)?)
}

/// Enums become dictionaries, so that other programs see their labels, unless they ask for codes.
pub fn labelled(array: &ArrayRef, kind: &Kind) -> Result<ArrayRef> {
    Ok(match kind {
        Kind::Struct(fields) => map_members(array.as_struct(), fields, labelled)?,
        Kind::Category(labels) if labels.writes_codes() => {
            Arc::new(array.as_primitive::<UInt32Type>().unary::<_, Int64Type>(|at| labels.code(at)))
        }
        Kind::Category(labels) => {
            let labels = Arc::new(StringArray::from_iter_values(labels.iter()));
            Arc::new(UInt32DictionaryArray::try_new(array.as_primitive().clone(), labels)?)
        }
        Kind::List { item, .. } => {
            let (_, offsets, items, validity) = array.as_list::<i64>().clone().into_parts();
            let items = labelled(&items, item)?;
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
            Arc::new(LargeListArray::try_new(field, offsets, items, validity)?)
        }
        _ => array.clone(),
    })
}

/// Without the text of rows that were filtered out, which views keep and a file must not.
pub fn compacted(batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
    let arrays = batch.columns().iter().map(compact).collect::<Result<_, _>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(batch.schema(), arrays, &options)
}

pub fn compact(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    Ok(match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        DataType::Struct(_) => {
            let (fields, members, validity) = array.as_struct().clone().into_parts();
            let members = members.iter().map(compact).collect::<Result<_, _>>()?;
            Arc::new(StructArray::try_new_with_length(fields, members, validity, array.len())?)
        }
        DataType::LargeList(_) => {
            let (field, offsets, items, validity) = array.as_list::<i64>().clone().into_parts();
            Arc::new(LargeListArray::try_new(field, offsets, compact(&items)?, validity)?)
        }
        _ => array.clone(),
    })
}
