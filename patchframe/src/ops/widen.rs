//! Brings columns of numbers to one type, without changing any value.

use crate::array::DType;
use crate::column::arrow::{differing, recast};
use crate::error::{Result, error};
use crate::schema::{Column, Kind};

/// A kind for the numbers of both `a` and `b`. It depends on the kinds alone, never on the values.
pub fn wider(a: &Kind, b: &Kind) -> Option<Kind> {
    let (&Kind::Number(first), &Kind::Number(second)) = (a, b) else { return None };
    let is_signed = |kind: &Kind| kind.data_type().is_signed_integer();
    let dtype = if a.is_float() != b.is_float() {
        DType::F64
    } else if is_signed(a) == is_signed(b) {
        if first.size() < second.size() { second } else { first }
    } else {
        let (signed, unsigned) = if is_signed(a) { (first, second) } else { (second, first) };
        match signed.size().max(2 * unsigned.size()) {
            2 => DType::I16,
            4 => DType::I32,
            _ => DType::I64,
        }
    };
    Some(Kind::Number(dtype))
}

/// The numbers of `column` as `kind`. One that would change is an error at its position.
pub fn widen(column: &Column, kind: &Kind) -> Result<Column> {
    if column.kind == *kind {
        return Ok(column.clone());
    }
    let narrow = column.array()?;
    let wide = recast(narrow, &kind.data_type())?;
    if column.kind.is_integer() {
        let back = recast(&wide, narrow.data_type())?;
        let is_changed = differing(narrow, &back);
        if back.as_ref() != narrow.as_ref()
            && let Some(row) = (0..narrow.len()).find(|&row| is_changed(row))
        {
            let value = column.text(row);
            return Err(error!(Overflow, "{value} would change as `{kind}`").at_position(row));
        }
    }
    Ok(Column::plain(kind.clone(), wide))
}
