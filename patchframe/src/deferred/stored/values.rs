//! Plain values as Arrow arrays that other programs can read: an enum is its labels.

use crate::array::DType;
use crate::error::{Error, Result, ensure, error};
use crate::schema::Kind;
use crate::schema::nested::map_members;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, LargeListArray, StringViewArray, UInt32Array};
use arrow_schema::{DataType, Field};
use hashbrown::HashMap;
use std::sync::Arc;

pub fn write(array: &ArrayRef, kind: &Kind) -> Result<ArrayRef> {
    Ok(match kind {
        // Views keep the text of rows that were filtered out, and a file must not.
        Kind::Text => Arc::new(array.as_string_view().gc()),
        Kind::Bytes => Arc::new(array.as_binary_view().gc()),
        Kind::Category(labels) => {
            let labels = StringViewArray::from_iter_values(labels.iter());
            arrow_select::take::take(&labels, array.as_primitive::<UInt32Type>(), None)?
        }
        Kind::List { item, .. } => with_items(array.as_list(), |items| write(items, item))?,
        Kind::Struct(fields) => map_members(array.as_struct(), fields, write)?,
        _ => array.clone(),
    })
}

pub fn read(array: &ArrayRef, kind: &Kind) -> Result<ArrayRef> {
    match kind {
        Kind::Category(labels) => {
            let codes: HashMap<&str, u32> = labels.iter().map(|label| &**label).zip(0..).collect();
            ensure!(codes.len() == labels.len(), Format, "`{kind}` repeats a label");
            let code = |label: &str| {
                let unknown = || error!(Format, "{label:?} is not a label of `{kind}`");
                codes.get(label).copied().ok_or_else(unknown)
            };
            let labels = array.as_string_view_opt().ok_or_else(|| unexpected(array, kind))?;
            let codes = labels.iter().map(|label| label.map(code).transpose());
            Ok(Arc::new(codes.collect::<Result<UInt32Array>>()?))
        }
        Kind::List { item, .. } => {
            let lists = array.as_list_opt().ok_or_else(|| unexpected(array, kind))?;
            with_items(lists, |items| read(items, item))
        }
        Kind::Struct(fields) => {
            let structs = array.as_struct_opt().filter(|it| it.num_columns() == fields.len());
            map_members(structs.ok_or_else(|| unexpected(array, kind))?, fields, read)
        }
        Kind::Number(DType::Bool | DType::C64 | DType::C128)
        | Kind::Ref(_)
        | Kind::Slice(_)
        | Kind::Array(_)
        | Kind::Dataset(_) => Err(error!(Format, "`{kind}` is not a type of plain values")),
        _ if *array.data_type() == kind.data_type() => Ok(array.clone()),
        // Parquet gives the parts of a nested type names and notes of its own.
        Kind::Other(wanted) if wanted.equals_datatype(array.data_type()) => {
            crate::column::arrow::renamed(array, wanted)
        }
        _ => Err(unexpected(array, kind)),
    }
}

pub fn unexpected(array: &dyn Array, wanted: impl std::fmt::Display) -> Error {
    let found: &DataType = array.data_type();
    error!(Format, "the table holds `{found}` where its description says `{wanted}`")
}

fn with_items(
    lists: &LargeListArray,
    change: impl FnOnce(&ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let items = change(lists.values())?;
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    let (offsets, validity) = (lists.offsets().clone(), lists.nulls().cloned());
    Ok(Arc::new(LargeListArray::try_new(field, offsets, items, validity)?))
}
