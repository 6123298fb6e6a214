//! Arrow's five layouts of lists, to and from the one that columns hold.

use super::{recast, unconvertible};
use crate::error::{Result, error};
use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, GenericListArray, GenericListViewArray, LargeListArray,
    OffsetSizeTrait, UInt64Array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, FieldRef};
use arrow_select::take::take;
use std::sync::Arc;

pub fn large_lists(array: &dyn Array) -> Result<LargeListArray> {
    let (field, offsets, items) = match array.data_type() {
        DataType::LargeList(_) => return Ok(array.as_list().clone()),
        DataType::List(field) => {
            let lists = array.as_list::<i32>();
            let offsets = lists.offsets().iter().map(|&at| i64::from(at)).collect();
            (field, OffsetBuffer::new(offsets), lists.values().clone())
        }
        DataType::FixedSizeList(field, len) => {
            let offsets = OffsetBuffer::from_repeated_length(*len as usize, array.len());
            (field, offsets, array.as_fixed_size_list().values().clone())
        }
        DataType::ListView(_) => return of_views(array.as_list_view::<i32>()),
        DataType::LargeListView(_) => return of_views(array.as_list_view::<i64>()),
        other => return Err(error!(SchemaMismatch, "expected lists, found `{other}`")),
    };
    Ok(LargeListArray::try_new(field.clone(), offsets, items, array.nulls().cloned())?)
}

fn of_views<O: OffsetSizeTrait>(views: &GenericListViewArray<O>) -> Result<LargeListArray> {
    let (field, starts, sizes, items, validity) = views.clone().into_parts();
    let len = |row: usize| if views.is_valid(row) { sizes[row].as_usize() } else { 0 };
    let rows = 0..views.len();
    let places = rows.clone().flat_map(|row| (starts[row].as_usize() as u64..).take(len(row)));
    let items = take(&items, &UInt64Array::from_iter_values(places), None)?;
    Ok(LargeListArray::try_new(field, OffsetBuffer::from_lengths(rows.map(len)), items, validity)?)
}

/// A list of another length than `to` fixes becomes null.
pub fn convert(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    let lists = large_lists(array)?;
    Ok(match to {
        DataType::List(field) => Arc::new(laid_out::<i32>(lists, field)?),
        DataType::LargeList(field) => Arc::new(laid_out::<i64>(lists, field)?),
        DataType::ListView(field) => {
            Arc::new(GenericListViewArray::from(laid_out::<i32>(lists, field)?))
        }
        DataType::LargeListView(field) => {
            Arc::new(GenericListViewArray::from(laid_out::<i64>(lists, field)?))
        }
        DataType::FixedSizeList(field, len) => Arc::new(fixed(&lists, field, *len)?),
        _ => return Err(unconvertible(array.data_type(), to)),
    })
}

fn laid_out<O: OffsetSizeTrait>(
    lists: LargeListArray,
    field: &FieldRef,
) -> Result<GenericListArray<O>> {
    let (_, offsets, items, validity) = lists.into_parts();
    let offsets = offsets.iter().map(|&at| O::from_usize(at as usize)).collect::<Option<Vec<_>>>();
    let offsets = offsets.ok_or_else(|| error!(Limit, "the lists hold too many items"))?;
    let (offsets, items) = (OffsetBuffer::new(offsets.into()), recast(&items, field.data_type())?);
    Ok(GenericListArray::try_new(field.clone(), offsets, items, validity)?)
}

fn fixed(lists: &LargeListArray, field: &FieldRef, len: i32) -> Result<FixedSizeListArray> {
    let fits = |row: usize| lists.is_valid(row) && lists.value_length(row) == i64::from(len);
    let rows = 0..lists.len();
    let places = rows.clone().flat_map(|row| {
        let first = fits(row).then(|| lists.offsets()[row] as u64);
        (0..len as u64).map(move |at| Some(first? + at))
    });
    let items = take(lists.values(), &places.collect::<UInt64Array>(), None)?;
    let (items, validity) =
        (recast(&items, field.data_type())?, NullBuffer::from_iter(rows.map(fits)));
    Ok(FixedSizeListArray::try_new(field.clone(), len, items, Some(validity))?)
}
