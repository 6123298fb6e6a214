//! Copies many rows of a column on all cores.

#![allow(unsafe_code)]

use crate::error::Result;
use crate::util::parallel;
use arrow_array::cast::AsArray;
use arrow_array::types::ByteViewType;
use arrow_array::{
    Array, ArrayRef, BooleanArray, GenericByteViewArray, PrimitiveArray, UInt32Array,
};
use arrow_array::{ArrowPrimitiveType, downcast_primitive_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// The fewest rows that are worth another thread.
const TASK: usize = 1 << 15;
const BLOCK: usize = 16;

/// The values at `rows`, and a null for each null position.
pub fn take(array: &dyn Array, rows: &UInt32Array) -> Result<ArrayRef> {
    take_fixed(array, rows).map_or_else(|| Ok(arrow_select::take::take(array, rows, None)?), Ok)
}

/// Whether each row takes the same room, so that taking rows cannot fail.
pub fn is_fixed(data_type: &DataType) -> bool {
    data_type.is_primitive()
        || matches!(data_type, DataType::Boolean | DataType::Utf8View | DataType::BinaryView)
}

/// Like [`take`], or `None` unless the type [`is_fixed`].
pub fn take_fixed(array: &dyn Array, rows: &UInt32Array) -> Option<ArrayRef> {
    Some(downcast_primitive_array! {
        array => Arc::new(take_numbers(array, rows)),
        DataType::Boolean => Arc::new(take_truths(array.as_boolean(), rows)),
        DataType::Utf8View => Arc::new(take_views(array.as_string_view(), rows)),
        DataType::BinaryView => Arc::new(take_views(array.as_binary_view(), rows)),
        _ => return None,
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

fn take_truths(array: &BooleanArray, rows: &UInt32Array) -> BooleanArray {
    let (truths, positions) = (array.values(), rows.values());
    let truth =
        |at: usize| (positions[at] as usize) < truths.len() && truths.value(positions[at] as usize);
    BooleanArray::new(
        BooleanBuffer::collect_bool(rows.len(), truth),
        take_validity(array.nulls(), rows),
    )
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
    map_rows(rows, move |row| values.get(row as usize).copied().unwrap_or(absent))
}

/// The `value` of each of `rows`.
pub fn map_rows<T: ArrowNativeType>(
    rows: &[u32],
    value: impl Fn(u32) -> T + Copy + Sync,
) -> ScalarBuffer<T> {
    if rows.len() < 2 * TASK {
        return rows.iter().copied().map(value).collect();
    }
    let mut taken = Vec::with_capacity(rows.len());
    let tasks = taken.spare_capacity_mut()[..rows.len()].chunks_mut(TASK);
    parallel::map(tasks.zip(rows.chunks(TASK)), |(out, rows)| {
        crate::array::prefault(out);
        write_values(rows, value, out);
    });
    // SAFETY: `write_values` has written each of the first `rows.len()` places.
    unsafe { taken.set_len(rows.len()) };
    taken.into()
}

/// Plans name one row many times over, and a block of such repeats is looked up once.
fn write_values<T: Copy>(rows: &[u32], value: impl Fn(u32) -> T, out: &mut [MaybeUninit<T>]) {
    let one = |&row: &u32| MaybeUninit::new(value(row));
    let ((blocks, last_rows), (outs, last_out)) =
        (rows.as_chunks::<BLOCK>(), out.as_chunks_mut::<BLOCK>());
    for (block, out) in blocks.iter().zip(outs) {
        match block.iter().fold(0, |unlike, row| unlike | (row ^ block[0])) {
            0 => out.fill(one(&block[0])),
            _ => out.iter_mut().zip(block).for_each(|(out, row)| *out = one(row)),
        }
    }
    last_out.iter_mut().zip(last_rows).for_each(|(out, row)| *out = one(row));
}

pub fn take_validity(validity: Option<&NullBuffer>, rows: &UInt32Array) -> Option<NullBuffer> {
    let Some(own) = validity.filter(|own| own.null_count() > 0) else {
        return rows.nulls().cloned();
    };
    let valid = |at: usize| rows.is_valid(at) && own.is_valid(rows.value(at) as usize);
    Some(BooleanBuffer::collect_bool(rows.len(), valid).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_gathers_agree_with_indexing() {
        let values: Vec<i64> = (0..1000).map(|at| at * at).collect();
        for repeats in [1, 15, 16, 400] {
            let rows: Vec<_> =
                (0..2 * TASK as u32 + 21).map(|at| at / repeats * 7 % 1003).collect();
            let value = |&row: &u32| values.get(row as usize).copied().unwrap_or(-1);
            assert_eq!(gather(&values, &rows, -1), rows.iter().map(value).collect::<Vec<_>>());
        }
    }
}
