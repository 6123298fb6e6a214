//! Comparison and order. NaN equals nothing, and sorts after every number and before null.

use super::{Operand, bools, cast};
use crate::array::DType;
use crate::array::vector::vectorized;
use crate::error::{Result, ensure};
use crate::expr::Comparison;
use crate::schema::Column;
use crate::schema::key_table::{KeyTable, NO_ROW};
use arrow_array::{BooleanArray, Float64Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_ord::cmp;
use arrow_schema::SortOptions;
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
    if kind.is_float() {
        return compare_floats(how, &left, &right);
    }
    let kernel = [cmp::eq, cmp::neq, cmp::lt, cmp::lt_eq, cmp::gt, cmp::gt_eq][how as usize];
    Ok(bools(kernel(&left.datum()?, &right.datum()?)?))
}

/// Arrow's own kernels use a total order, in which NaN equals itself and the zeros differ.
fn compare_floats(how: Comparison, left: &Operand, right: &Operand) -> Result<Column> {
    let len = if left.is_constant { right.column.len() } else { left.column.len() };
    let side = |side: &Operand| -> Result<_> {
        let values = cast(&side.column, DType::F64)?.downcast::<Float64Array>()?.values().clone();
        let validity = match side.is_constant {
            true => side.column.is_null(0).then(|| NullBuffer::new_null(len)),
            false => side.column.validity(),
        };
        Ok((values, validity))
    };
    let ((a, a_valid), (b, b_valid)) = (side(left)?, side(right)?);
    macro_rules! each_row {
        ($op:tt) => {
            match (left.is_constant, right.is_constant) {
                (true, _) => { let a = a[0]; bits(&b, &b, |b, _| a $op b) }
                (_, true) => { let b = b[0]; bits(&a, &a, |a, _| a $op b) }
                _ => bits(&a, &b, |a, b| a $op b),
            }
        };
    }
    let holds = match how {
        Comparison::Eq => each_row!(==),
        Comparison::Ne => each_row!(!=),
        Comparison::Lt => each_row!(<),
        Comparison::Le => each_row!(<=),
        Comparison::Gt => each_row!(>),
        Comparison::Ge => each_row!(>=),
    };
    Ok(bools(BooleanArray::new(holds, NullBuffer::union(a_valid.as_ref(), b_valid.as_ref()))))
}

/// Whole words at a time, which the compiler turns into vector comparisons.
fn bits(a: &[f64], b: &[f64], holds: impl Fn(f64, f64) -> bool) -> BooleanBuffer {
    let word = |a: &[f64], b: &[f64]| {
        let bits = a.iter().zip(b).enumerate();
        bits.fold(0_u64, |word, (bit, (&a, &b))| word | u64::from(holds(a, b)) << bit).to_le()
    };
    let ((a_words, a_rest), (b_words, b_rest)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
    let mut words = vec![word(a_rest, b_rest); a_words.len() + 1];
    vectorized(
        #[inline(always)]
        || {
            for ((out, a), b) in words.iter_mut().zip(a_words).zip(b_words) {
                *out = word(a, b);
            }
        },
    );
    BooleanBuffer::new(words.into(), 0, a.len())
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
    let mut column = column.dereferenced()?;
    if column.kind.is_float() {
        // In Arrow's total order a NaN's sign puts it at one end or the other.
        let last = if descending { -f64::NAN.abs() } else { f64::NAN.abs() };
        let tidy = |value: f64| if value.is_nan() { last } else { value + 0.0 };
        column = super::numbers::floats(
            cast(&column, DType::F64)?.downcast::<Float64Array>()?.unary(tidy),
        );
    }
    let (array, options) = (column.array()?, SortOptions { descending, nulls_first: false });
    Ok(arrow_ord::ord::make_comparator(array, array, options)?)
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
