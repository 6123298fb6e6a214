//! The values of an array in another Arrow type.

use super::{lists, numbers, signed, spelled, unconvertible};
use crate::error::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BinaryViewArray, FixedSizeBinaryArray, Int64Array,
    LargeBinaryArray, LargeStringArray, StringArray, StringViewArray, StructArray, UInt64Array,
    make_array, new_null_array,
};
use arrow_schema::{DataType, Fields, TimeUnit};
use arrow_select::take::take;
use hashbrown::HashMap;
use std::sync::Arc;

/// A value that `to` cannot hold is rounded or becomes null, so a caller that minds must compare.
pub fn recast(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    use DataType::*;
    match (array.data_type(), to) {
        (from, _) if from == to => Ok(array.clone()),
        (Null, _) | (_, Null) => Ok(new_null_array(to, array.len())),
        (Dictionary(..), _) => {
            let dictionary = array.as_any_dictionary();
            recast(&take(dictionary.values(), dictionary.keys(), None)?, to)
        }
        (_, Dictionary(keys, values)) => dictionary(&recast(array, values)?, keys),
        (Utf8, Utf8View) => Ok(Arc::new(StringViewArray::from(array.as_string::<i32>()))),
        (LargeUtf8, Utf8View) => Ok(Arc::new(StringViewArray::from(array.as_string::<i64>()))),
        (from, _) if is_bytes(from) => from_bytes(&byte_views(array), to),
        (_, Utf8 | LargeUtf8 | Utf8View) => from_bytes(&spelled(array)?.to_binary_view(), to),
        (Struct(_), Struct(fields)) => structs(array.as_struct(), fields),
        (from, _) if from.is_nested() => lists::convert(array, to),
        (Date32 | Date64, Date32 | Date64)
        | (Timestamp(..), Timestamp(..))
        | (Duration(_), Duration(_)) => times(array, to),
        _ => numbers::convert(array, to),
    }
}

/// The same bits as another type.
pub fn retyped(values: &dyn Array, to: DataType) -> Result<ArrayRef> {
    Ok(make_array(values.to_data().into_builder().data_type(to).build()?))
}

/// The same array as a type that differs only in the names and notes of its parts.
pub fn renamed(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    use DataType::*;
    let parts = match to {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            vec![item.data_type()]
        }
        FixedSizeList(item, _) | Map(item, _) => vec![item.data_type()],
        Struct(fields) => fields.iter().map(|field| field.data_type()).collect(),
        Union(fields, _) => fields.iter().map(|(_, field)| field.data_type()).collect(),
        Dictionary(_, values) => vec![&**values],
        RunEndEncoded(ends, values) => vec![ends.data_type(), values.data_type()],
        _ => Vec::new(),
    };
    let data = array.to_data();
    let parts = data.child_data().iter().zip(parts);
    let parts = parts.map(|(part, to)| Ok(renamed(&make_array(part.clone()), to)?.to_data()));
    let parts = parts.collect::<Result<_>>()?;
    Ok(make_array(data.into_builder().data_type(to.clone()).child_data(parts).build()?))
}

fn is_bytes(data_type: &DataType) -> bool {
    use DataType::*;
    data_type.is_string()
        || matches!(data_type, Binary | LargeBinary | BinaryView | FixedSizeBinary(_))
}

fn byte_views(array: &dyn Array) -> BinaryViewArray {
    match array.data_type() {
        DataType::Utf8 => StringViewArray::from(array.as_string::<i32>()).to_binary_view(),
        DataType::LargeUtf8 => StringViewArray::from(array.as_string::<i64>()).to_binary_view(),
        DataType::Utf8View => array.as_string_view().clone().to_binary_view(),
        DataType::Binary => array.as_binary::<i32>().into(),
        DataType::LargeBinary => array.as_binary::<i64>().into(),
        DataType::BinaryView => array.as_binary_view().clone(),
        _ => array.as_fixed_size_binary().iter().collect(),
    }
}

fn from_bytes(bytes: &BinaryViewArray, to: &DataType) -> Result<ArrayRef> {
    if matches!(to, DataType::Utf8 | DataType::Binary) {
        let total: usize = bytes.iter().flatten().map(<[u8]>::len).sum();
        ensure!(total <= i32::MAX as usize, Limit, "{total} bytes are too many for `{to}`");
    }
    let texts = bytes.iter().map(|bytes| str::from_utf8(bytes?).ok());
    Ok(match *to {
        DataType::Utf8 => Arc::new(StringArray::from_iter(texts)),
        DataType::LargeUtf8 => Arc::new(LargeStringArray::from_iter(texts)),
        DataType::Utf8View => Arc::new(StringViewArray::from_iter(texts)),
        DataType::Binary => Arc::new(BinaryArray::from_iter(bytes)),
        DataType::LargeBinary => Arc::new(LargeBinaryArray::from_iter(bytes)),
        DataType::BinaryView => Arc::new(bytes.clone()),
        DataType::FixedSizeBinary(len) => {
            let fitting = bytes.iter().map(|it| it.filter(|it| it.len() == len as usize));
            Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(fitting, len)?)
        }
        _ => return Err(unconvertible(&DataType::Utf8View, to)),
    })
}

fn dictionary(values: &ArrayRef, keys: &DataType) -> Result<ArrayRef> {
    let (texts, mut known, mut firsts) = (spelled(values)?, HashMap::new(), Vec::new());
    let code = |(row, text): (usize, Option<_>)| {
        Some(*known.entry(text?).or_insert_with(|| {
            firsts.push(row as u64);
            firsts.len() as i64 - 1
        }))
    };
    let codes: ArrayRef = Arc::new(texts.iter().enumerate().map(code).collect::<Int64Array>());
    let (codes, count) = (recast(&codes, keys)?, firsts.len());
    let fits = codes.null_count() == texts.null_count();
    ensure!(fits, Limit, "{count} values are too many for a dictionary of `{keys}` codes");
    let values = take(values, &UInt64Array::from(firsts), None)?;
    let to = DataType::Dictionary(keys.clone().into(), values.data_type().clone().into());
    let coded = codes.to_data().into_builder().data_type(to).child_data(vec![values.to_data()]);
    Ok(make_array(coded.build()?))
}

/// Members go by their names if all of those agree, and else by their places.
fn structs(structs: &StructArray, fields: &Fields) -> Result<ArrayRef> {
    let named = fields.iter().map(|field| structs.column_by_name(field.name()));
    let members = named.collect::<Option<Vec<_>>>();
    let members = members.unwrap_or_else(|| structs.columns().iter().collect());
    if structs.num_columns() != fields.len() {
        return Err(unconvertible(structs.data_type(), &DataType::Struct(fields.clone())));
    }
    let members = members.into_iter().zip(fields).map(|(it, field)| recast(it, field.data_type()));
    let (members, validity) = (members.collect::<Result<_>>()?, structs.nulls().cloned());
    Ok(Arc::new(StructArray::try_new_with_length(
        fields.clone(),
        members,
        validity,
        structs.len(),
    )?))
}

/// The nanoseconds in one count of a date, a time, an instant or a duration.
pub fn tick(data_type: &DataType) -> i64 {
    use DataType::*;
    match data_type {
        Time32(unit) | Time64(unit) | Timestamp(unit, _) | Duration(unit) => match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        },
        Date64 => 1_000_000,
        _ => 86_400_000_000_000,
    }
}

fn times(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    let (own, wanted) = (tick(array.data_type()), tick(to));
    let counts: Int64Array = signed(array)?.unary_opt(|count| match own < wanted {
        true => Some(count / (wanted / own)),
        false => count.checked_mul(own / wanted),
    });
    match to {
        DataType::Date32 => retyped(&numbers::convert(&counts, &DataType::Int32)?, to.clone()),
        _ => retyped(&counts, to.clone()),
    }
}
