//! Logic in which null means unknown.

use super::{bools, validity};
use crate::error::Result;
use crate::schema::Column;
use arrow_array::{Array, BooleanArray};

pub fn not(truths: &Column) -> Result<Column> {
    let truths = truths.downcast::<BooleanArray>()?;
    Ok(bools(BooleanArray::new(!truths.values(), truths.nulls().cloned())))
}

/// False if either is, even where the other is null.
pub fn and(a: &Column, b: &Column) -> Result<Column> {
    let [own, other] = [a, b].map(|side| side.downcast::<BooleanArray>().map(BooleanArray::values));
    let (own, other) = (own?, other?);
    let known = (a.validity().is_some() || b.validity().is_some()).then(|| {
        let (own_known, other_known) = (validity(a), validity(b));
        let is_false = &(&own_known & &!own) | &(&other_known & &!other);
        (&is_false | &(&own_known & &other_known)).into()
    });
    Ok(bools(BooleanArray::new(own & other, known)))
}
