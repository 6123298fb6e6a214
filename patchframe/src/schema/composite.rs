//! An index of several fields. Its labels are text, such as `["fen",3]`, in a field of their own.

use super::value::{FromField, present};
use super::{Bytes, Column, Key, Kind, Scalar, Value};
use crate::column::arrow::{recast, retyped, signed, spelled};
use crate::error::{Result, error};
use crate::time::{Date, Timestamp};
use crate::util::sealed::for_tuples;
use arrow_array::{Array, Int64Array, UInt32Array};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use std::sync::Arc;

/// The index value of a row whose index is several fields: a tuple of their values, in order.
///
/// ```
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Reading { #[patchframe(index)] site: String, #[patchframe(index)] day: i32, rain: f64 }
///
/// let readings = Dataset::from_rows([Reading { site: "fen".into(), day: 3, rain: 0.5 }])?;
/// assert_eq!(readings.get(("fen", 3))?.rain, 0.5);
/// assert_eq!(readings.labels()?[0].0, ("fen".to_owned(), 3));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Composite<T>(pub T);

/// The name of the field that holds the index values made of the fields `parts`.
pub fn name(parts: &[&str]) -> String {
    format!("({})", parts.join(", "))
}

/// Each value as JSON.
fn spelt(part: &Column) -> Result<Vec<Option<String>>> {
    let part = part.dereferenced()?;
    let bare =
        |array: &dyn Array| Ok(spelled(array)?.iter().map(|it| it.map(str::to_owned)).collect());
    let quoted = |text: &dyn Fn(usize) -> Result<String>| {
        let json = |row| Ok(Json::from(text(row)?).to_string());
        (0..part.len()).map(|row| (!part.is_null(row)).then(|| json(row)).transpose()).collect()
    };
    match part.kind {
        Kind::Bool | Kind::Number(_) => bare(part.array()?),
        Kind::Duration => bare(&signed(part.array()?)?),
        Kind::Bytes => quoted(&|row| Ok(BASE64_STANDARD.encode(&*part.get::<Bytes>(row)?))),
        Kind::Text => quoted(&|row| part.get(row)),
        Kind::Category(_) | Kind::Date | Kind::Timestamp | Kind::Any => {
            quoted(&|row| Ok(part.text(row)))
        }
        _ => part.mismatch("keys"),
    }
}

/// The index value of each row, or null where one of `parts` is.
pub fn labels(parts: &[Column]) -> Result<Column> {
    let parts = parts.iter().map(spelt).collect::<Result<Vec<_>>>()?;
    let label = |row: usize| {
        let values = parts.iter().map(|part| part[row].as_deref()).collect::<Option<Vec<_>>>()?;
        Some(format!("[{}]", values.join(",")))
    };
    Column::of((0..parts.first().map_or(0, Vec::len)).map(label))
}

/// One part of a label, as a column of one row.
fn part(json: &Json, kind: &Kind) -> Option<Column> {
    let plain = |array| Some(Column::plain(kind.clone(), array));
    match (kind, json) {
        (Kind::Ref(key), _) => Some(part(json, key)?.referring(None)),
        (Kind::Text | Kind::Any, Json::String(text)) => Column::of([text.clone()]).ok(),
        (Kind::Any, Json::Bool(_)) => part(json, &Kind::Bool),
        (Kind::Any, _) => part(json, &if json.is_i64() { i64::kind() } else { u64::kind() }),
        (Kind::Bytes, Json::String(text)) => {
            Column::of([Bytes::from(BASE64_STANDARD.decode(text).ok()?)]).ok()
        }
        (Kind::Date, Json::String(text)) => Column::of([text.parse::<Date>().ok()?]).ok(),
        (Kind::Timestamp, Json::String(text)) => Column::of([text.parse::<Timestamp>().ok()?]).ok(),
        (Kind::Category(labels), Json::String(text)) => {
            let at = labels.iter().position(|label| label == text)?;
            plain(Arc::new(UInt32Array::from(vec![at as u32])))
        }
        (Kind::Duration, _) => {
            plain(retyped(&Int64Array::from(vec![json.as_i64()?]), kind.data_type()).ok()?)
        }
        (Kind::Bool, _) => Column::of([json.as_bool()?]).ok(),
        (Kind::Number(_), Json::Number(number)) => {
            let wide = match (number.as_i64(), number.as_u64()) {
                (Some(signed), _) => Column::of([signed]),
                (_, Some(unsigned)) => Column::of([unsigned]),
                _ => Column::of([number.as_f64().filter(|_| kind.is_float())?]),
            };
            let own = recast(wide.ok()?.array().ok()?, &kind.data_type()).ok()?;
            plain(own).filter(|own| !own.is_null(0))
        }
        _ => None,
    }
}

fn parts(label: &str, kinds: &[Kind]) -> Result<Vec<Column>> {
    let values = serde_json::from_str::<Vec<Json>>(label).ok().filter(|it| it.len() == kinds.len());
    let parts =
        values.and_then(|it| it.iter().zip(kinds).map(|(json, kind)| part(json, kind)).collect());
    parts.ok_or_else(|| {
        let kinds: Vec<_> = kinds.iter().map(Kind::to_string).collect();
        error!(SchemaMismatch, "expected an index value of [{}], found {label:?}", kinds.join(", "))
    })
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        present!([$($t: Key),*] Composite<($($t,)*)> => Vec<Self> {
            fn kind() -> Kind {
                Kind::Text
            }

            fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
                let apart = |value: Option<Self>| match value {
                    Some(Self(parts)) => ($(Some(parts.$i),)*),
                    None => Default::default(),
                };
                let parts: ($(Vec<Option<$t>>,)*) = values.map(apart).collect();
                labels(&[$($t::collect(parts.$i.into_iter())?),*])
            }

            fn read(column: &Column, row: usize) -> Result<Self> {
                let parts = parts(&String::read(column, row)?, &[$($t::kind()),*])?;
                Ok(Self(($(parts[$i].get::<$t>(0)?,)*)))
            }
        });
        impl<$($t: Key),*> Scalar for Composite<($($t,)*)> {}
        impl<$($t: Key),*> Key for Composite<($($t,)*)> {
            type Labels = FromField;
        }
    };
}
for_tuples!(tuple);

macro_rules! from_tuples {
    ($($($t:ident $given:ident $i:tt)*,)*) => {$(
        impl<$($t, $given: Into<$t>),*> From<($($given,)*)> for Composite<($($t,)*)> {
            fn from(parts: ($($given,)*)) -> Self {
                Self(($(parts.$i.into(),)*))
            }
        }
    )*};
}
from_tuples! {
    A P 0 B Q 1,
    A P 0 B Q 1 C R 2,
    A P 0 B Q 1 C R 2 D S 3,
    A P 0 B Q 1 C R 2 D S 3 E T 4,
    A P 0 B Q 1 C R 2 D S 3 E T 4 F U 5,
    A P 0 B Q 1 C R 2 D S 3 E T 4 F U 5 G V 6,
    A P 0 B Q 1 C R 2 D S 3 E T 4 F U 5 G V 6 H W 7,
}
