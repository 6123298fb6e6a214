//! Copies many rows of a column on all cores.

#![allow(unsafe_code)]

use crate::array::roomy;
use crate::error::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::ByteViewType;
use arrow_array::{Array, ArrayRef, GenericByteViewArray, PrimitiveArray, UInt32Array};
use arrow_array::{ArrowPrimitiveType, downcast_primitive_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use rayon::prelude::*;
use std::sync::Arc;

/// The fewest rows that are worth another thread.
const TASK: usize = 1 << 15;

/// The values at `rows`, and a null for each null position.
pub fn take(array: &dyn Array, rows: &UInt32Array) -> Result<ArrayRef> {
    Ok(downcast_primitive_array! {
        array => Arc::new(take_numbers(array, rows)),
        DataType::Utf8View => Arc::new(take_views(array.as_string_view(), rows)),
        DataType::BinaryView => Arc::new(take_views(array.as_binary_view(), rows)),
        _ => arrow_select::take::take(array, rows, None)?,
    })
}

pub fn take_numbers<T: ArrowPrimitiveType>(
    array: &PrimitiveArray<T>,
    rows: &UInt32Array,
) -> PrimitiveArray<T> {
    let values = gather(array.values(), rows.values(), Default::default());
    PrimitiveArray::new(values, take_validity(array.nulls(), rows))
        .with_data_type(array.data_type().clone())
}

fn take_views<T: ByteViewType>(
    array: &GenericByteViewArray<T>,
    rows: &UInt32Array,
) -> GenericByteViewArray<T> {
    let (views, buffers) = (gather(array.views(), rows.values(), 0), array.data_buffers());
    let validity = take_validity(array.nulls(), rows);
    // SAFETY: each view is empty or is copied from a valid array with these very buffers, and
    // there is one view and one validity bit for each of `rows`.
    unsafe { GenericByteViewArray::new_unchecked(views, buffers, validity) }
}

/// A null position may hold any number, and gives `absent` if that is past the end.
pub fn gather<T: ArrowNativeType>(values: &[T], rows: &[u32], absent: T) -> ScalarBuffer<T> {
    let value = move |&row: &u32| values.get(row as usize).copied().unwrap_or(absent);
    if rows.len() < 2 * TASK {
        return rows.iter().map(value).collect();
    }
    let mut taken = roomy(rows.len());
    rows.par_iter().with_min_len(TASK).map(value).collect_into_vec(&mut taken);
    taken.into()
}

pub fn take_validity(validity: Option<&NullBuffer>, rows: &UInt32Array) -> Option<NullBuffer> {
    let Some(own) = validity.filter(|own| own.null_count() > 0) else {
        return rows.nulls().cloned();
    };
    let valid = |at: usize| rows.is_valid(at) && own.is_valid(rows.value(at) as usize);
    Some(BooleanBuffer::collect_bool(rows.len(), valid).into())
}
