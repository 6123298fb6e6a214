//! Compares one row of an array with one of another.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray};
use arrow_schema::DataType;
use std::cmp::Ordering;

/// A view holds a value of up to this many bytes itself, after its length and padded with zeros.
/// Of a longer one it holds the first four.
const INLINE_BYTES: u32 = 12;

#[inline]
pub fn same_views(a: &BinaryViewArray, of_a: usize, b: &BinaryViewArray, of_b: usize) -> bool {
    let (own, other) = (a.views()[of_a], b.views()[of_b]);
    match own as u32 <= INLINE_BYTES {
        true => own == other,
        false => own as u64 == other as u64 && a.value(of_a) == b.value(of_b),
    }
}

#[inline]
pub fn compare_views(
    a: &BinaryViewArray,
    of_a: usize,
    b: &BinaryViewArray,
    of_b: usize,
) -> Ordering {
    let (own, other) = (a.views()[of_a], b.views()[of_b]);
    if (own as u32).max(other as u32) <= INLINE_BYTES {
        let key = |view: u128| (view >> 32).swap_bytes() | u128::from(view as u32);
        return key(own).cmp(&key(other));
    }
    let start = |view: u128| ((view >> 32) as u32).swap_bytes();
    start(own).cmp(&start(other)).then_with(|| a.value(of_a).cmp(b.value(of_b)))
}

/// Whether two arrays of one type and length differ in a row. Floats go by their bits, and a null
/// equals only a null.
pub fn differing<'a>(a: &'a ArrayRef, b: &'a ArrayRef) -> impl Fn(usize) -> bool + 'a {
    let values: Box<dyn Fn(usize) -> bool> = match (a.data_type().primitive_width(), a.data_type())
    {
        (Some(width), _) => {
            let bytes = |array: &ArrayRef| {
                let data = array.to_data();
                data.buffers()[0].slice(data.offset() * width)
            };
            let (a, b) = (bytes(a), bytes(b));
            Box::new(move |row| a[row * width..][..width] != b[row * width..][..width])
        }
        (_, DataType::Boolean) => {
            Box::new(|row| a.as_boolean().value(row) != b.as_boolean().value(row))
        }
        (_, DataType::Utf8View) => {
            Box::new(|row| a.as_string_view().value(row) != b.as_string_view().value(row))
        }
        _ => Box::new(|row| *a.slice(row, 1) != *b.slice(row, 1)),
    };
    move |row| a.is_valid(row) != b.is_valid(row) || (a.is_valid(row) && values(row))
}
