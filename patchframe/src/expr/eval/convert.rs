//! Values to and from text, and truth as a number.

use super::cast;
use super::text::{quote, texts};
use crate::array::DType;
use crate::error::{Result, bail, error};
use crate::schema::{Column, Kind, Value};
use crate::time::{Date, Timestamp};
use arrow_array::{BinaryViewArray, BooleanArray, StringViewArray, UInt32Array};
use half::f16;
use num_traits::Float;
use std::str::FromStr;
use std::sync::Arc;

pub fn count_truth(column: &Column, dtype: DType) -> Result<Column> {
    let truths = column.downcast::<BooleanArray>()?;
    cast(&Column::of(truths.iter().map(|truth| truth.map(u8::from)))?, dtype)
}

/// Each value in full.
pub fn to_text(column: &Column) -> Result<Column> {
    let column = column.dereferenced()?;
    match &column.kind {
        Kind::Text => Ok(column),
        Kind::Bool | Kind::Number(_) => {
            Ok(Column::plain(Kind::Text, Arc::new(crate::column::arrow::spelled(column.array()?)?)))
        }
        Kind::Category(labels) => Column::of(labels.to_vec())?.take(column.downcast()?),
        Kind::Bytes => texts(column.downcast::<BinaryViewArray>()?, |bytes| {
            Ok(bytes.iter().fold("0x".to_owned(), |text, byte| text + &format!("{byte:02x}")))
        }),
        Kind::Date | Kind::Timestamp | Kind::Duration => {
            let rows = (0..column.len()).map(|row| (!column.is_null(row)).then_some(row));
            texts(rows, |row| Ok(column.text(row)))
        }
        _ => column.mismatch("plain values"),
    }
}

/// Text that is no `kind` becomes null.
pub fn try_parse(text: &StringViewArray, kind: &Kind) -> Result<Column> {
    match kind {
        Kind::Text => Ok(Column::plain(Kind::Text, Arc::new(text.clone()))),
        Kind::Bool => read(text, truth),
        Kind::Number(DType::I8) => read(text, exactly::<i8>),
        Kind::Number(DType::I16) => read(text, exactly::<i16>),
        Kind::Number(DType::I32) => read(text, exactly::<i32>),
        Kind::Number(DType::I64) => read(text, exactly::<i64>),
        Kind::Number(DType::U8) => read(text, exactly::<u8>),
        Kind::Number(DType::U16) => read(text, exactly::<u16>),
        Kind::Number(DType::U32) => read(text, exactly::<u32>),
        Kind::Number(DType::U64) => read(text, exactly::<u64>),
        Kind::Number(DType::F16) => read(text, float::<f16>),
        Kind::Number(DType::F32) => read(text, float::<f32>),
        Kind::Number(DType::F64) => read(text, float::<f64>),
        Kind::Date => read(text, exactly::<Date>),
        Kind::Timestamp => read(text, exactly::<Timestamp>),
        Kind::Category(labels) => {
            let find = labels.finder();
            let codes: UInt32Array =
                text.iter().map(|text| find(text?).or(labels.other())).collect();
            Ok(Column::plain(kind.clone(), Arc::new(codes)))
        }
        _ => bail!(Unsupported, "text cannot be parsed as `{kind}`"),
    }
}

pub fn parse(text: &StringViewArray, kind: &Kind) -> Result<Column> {
    let parsed = try_parse(text, kind)?;
    match text.iter().enumerate().find(|&(row, text)| text.is_some() && parsed.is_null(row)) {
        Some((row, Some(text))) => {
            Err(error!(Format, "expected `{kind}`, found {}", quote(text)).at_position(row))
        }
        _ => Ok(parsed),
    }
}

fn read<T: Value>(text: &StringViewArray, value: fn(&str) -> Option<T>) -> Result<Column> {
    T::collect(text.iter().map(|text| value(text?.trim())))
}

fn exactly<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

/// Digits that are out of range do not stand for infinity.
fn float<T: FromStr + Float>(text: &str) -> Option<T> {
    exactly(text).filter(|value: &T| !value.is_infinite() || !text.contains(char::is_numeric))
}

fn truth(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_true = is_among(["true", "yes", "1"]);
    (is_true || is_among(["false", "no", "0"])).then_some(is_true)
}
