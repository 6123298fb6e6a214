//! Comparison and order. NaN equals nothing, and sorts after every number and before null.

use super::{BLOCK, Blocks, Operand, bools, cast, ordinals};
use crate::array::DType;
use crate::array::vector::vectorized;
use crate::column::arrow::{compare_views, floats, same_views, signed};
use crate::error::{Result, ensure};
use crate::expr::Comparison;
use crate::schema::key_table::{KeyTable, NO_ROW};
use crate::schema::{Column, Kind};
use arrow_array::{
    BinaryViewArray, BooleanArray, Date32Array, Float64Array, StringViewArray, UInt64Array,
};
use arrow_buffer::BooleanBuffer;
use std::cmp::Ordering;
use std::slice::from_ref;

pub fn compare(how: Comparison, left: &Operand, right: &Operand) -> Result<Column> {
    let (left, right) = (left.map(Column::dereferenced)?, right.map(Column::dereferenced)?);
    let (kind, other) = (&left.column.kind, &right.column.kind);
    ensure!(
        kind == other && kind.is_scalar(),
        SchemaMismatch,
        "cannot compare `{kind}` with `{other}`"
    );
    let (len, validity) = left.rows_with(&right)?;
    let (a, b) = (left.column.array()?, right.column.array()?);
    let holds = match kind {
        Kind::Text | Kind::Bytes => compare_bytes(how, &left, &right, len)?,
        Kind::Number(DType::U64) => {
            let [a, b] = [&left, &right].map(|side| side.column.downcast::<UInt64Array>());
            compare_numbers(how, a?.values(), b?.values(), len)
        }
        Kind::Date => {
            let [a, b] = [&left, &right].map(|side| side.column.downcast::<Date32Array>());
            compare_numbers(how, a?.values(), b?.values(), len)
        }
        _ if kind.is_float() => compare_numbers(how, floats(a)?.values(), floats(b)?.values(), len),
        _ => compare_numbers(how, signed(a)?.values(), signed(b)?.values(), len),
    };
    Ok(bools(BooleanArray::new(holds, validity)))
}

/// Text or bytes.
fn views(column: &Column) -> Result<BinaryViewArray> {
    match column.kind {
        Kind::Text => Ok(column.downcast::<StringViewArray>()?.clone().to_binary_view()),
        _ => column.downcast().cloned(),
    }
}

fn compare_bytes(
    how: Comparison,
    left: &Operand,
    right: &Operand,
    len: usize,
) -> Result<BooleanBuffer> {
    let (a, b) = (views(&left.column)?, views(&right.column)?);
    let same = || {
        BooleanBuffer::collect_bool(len, |row| same_views(&a, left.own(row), &b, right.own(row)))
    };
    let ordered = |wanted: Ordering| {
        BooleanBuffer::collect_bool(len, |row| {
            compare_views(&a, left.own(row), &b, right.own(row)) == wanted
        })
    };
    Ok(match how {
        Comparison::Eq => same(),
        Comparison::Ne => !&same(),
        Comparison::Lt => ordered(Ordering::Less),
        Comparison::Ge => !&ordered(Ordering::Less),
        Comparison::Gt => ordered(Ordering::Greater),
        Comparison::Le => !&ordered(Ordering::Greater),
    })
}

fn compare_numbers<T: Copy + Default + PartialOrd>(
    how: Comparison,
    a: &[T],
    b: &[T],
    len: usize,
) -> BooleanBuffer {
    let (a, b) = (&Blocks::new(a), &Blocks::new(b));
    let (a, b) = if matches!(how, Comparison::Gt | Comparison::Ge) { (b, a) } else { (a, b) };
    let holds = match how {
        Comparison::Eq | Comparison::Ne => bits(a, b, len, |a, b| a == b),
        Comparison::Lt | Comparison::Gt => bits(a, b, len, |a, b| a < b),
        Comparison::Le | Comparison::Ge => bits(a, b, len, |a, b| a <= b),
    };
    if how == Comparison::Ne { !&holds } else { holds }
}

/// Whole words at a time, which the compiler turns into vector comparisons.
fn bits<T: Copy + Default>(
    a: &Blocks<'_, T>,
    b: &Blocks<'_, T>,
    len: usize,
    holds: impl Fn(T, T) -> bool,
) -> BooleanBuffer {
    let mut words = vec![0_u64; len.div_ceil(BLOCK)];
    vectorized(
        #[inline(always)]
        || {
            for (number, word) in words.iter_mut().enumerate() {
                let (a, b, mut bits) = (a.get(number), b.get(number), 0_u64);
                for bit in 0..BLOCK {
                    bits |= u64::from(holds(a[bit], b[bit])) << bit;
                }
                *word = bits.to_le();
            }
        },
    );
    BooleanBuffer::new(words.into(), 0, len)
}

/// Where each value first stands in `values`.
pub fn positions(column: &Column, values: &Column) -> Result<Vec<Option<i64>>> {
    let (kind, other) = (column.dereferenced()?.kind, values.dereferenced()?.kind);
    ensure!(
        kind == other || values.len() == 0,
        SchemaMismatch,
        "cannot find `{kind}` among `{other}`"
    );
    let found = KeyTable::new(from_ref(values))?.find(from_ref(column))?;
    let floats = kind.is_float().then(|| cast(column, DType::F64)).transpose()?;
    let floats = floats.as_ref().map(Column::downcast::<Float64Array>).transpose()?;
    let position = |row| {
        let comparable =
            !column.is_null(row) && !floats.is_some_and(|floats| floats.value(row).is_nan());
        (comparable && found[row] != NO_ROW).then(|| found[row].into())
    };
    Ok((0..column.len()).map(position).collect())
}

/// Orders two rows of one column.
pub type RowOrder = Box<dyn Fn(usize, usize) -> Ordering + Send + Sync>;

/// Values in either direction, then NaN, then null. Text goes by its bytes.
pub fn comparator(column: &Column, descending: bool) -> Result<RowOrder> {
    if !column.kind.is_scalar() {
        return column.mismatch("values that can be sorted");
    }
    let column = column.dereferenced()?;
    let order: RowOrder = if matches!(column.kind, Kind::Text | Kind::Bytes) {
        let views = views(&column)?;
        Box::new(move |a, b| {
            let (a, b) = if descending { (b, a) } else { (a, b) };
            compare_views(&views, a, &views, b)
        })
    } else {
        let turned = if descending { u64::MAX } else { 0 };
        let keys = ordinals(&column, !turned)?.values().clone();
        Box::new(move |a, b| (keys[a] ^ turned).cmp(&(keys[b] ^ turned)))
    };
    let Some(validity) = column.validity() else { return Ok(order) };
    Ok(Box::new(move |a, b| match (validity.is_null(a), validity.is_null(b)) {
        (false, false) => order(a, b),
        (a, b) => a.cmp(&b),
    }))
}

/// Orders two rows by the first of `keys` in which they differ. Each says whether it descends.
pub fn comparator_of_all<'a>(
    keys: impl Iterator<Item = (&'a Column, bool)>,
) -> Result<impl Fn(usize, usize) -> Ordering + Sync> {
    let orders =
        keys.map(|(key, descends)| comparator(key, descends)).collect::<Result<Vec<_>>>()?;
    Ok(move |a, b| {
        let mut by_key = orders.iter().map(|order| order(a, b));
        by_key.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    })
}
