//! Values as text. Saved indexes and chains hold numbers in these spellings, so they must not change.

use super::{large_lists, signed, tick};
use crate::error::{Error, Result, error};
use arrow_array::builder::StringViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, StringViewArray, downcast_run_array};
use arrow_schema::{DataType, IntervalUnit};
use chrono::{DateTime, NaiveDateTime};
use std::fmt::{Display, Write};

pub fn spelled(array: &dyn Array) -> Result<StringViewArray> {
    let (mut texts, mut text) = (StringViewBuilder::with_capacity(array.len()), String::new());
    let validity = array.logical_nulls();
    for row in 0..array.len() {
        text.clear();
        spell(array, row, &mut text)?;
        texts.append_option(validity.as_ref().is_none_or(|it| it.is_valid(row)).then_some(&text));
    }
    Ok(texts.finish())
}

/// Appends one value. A null is nothing.
pub fn spell(array: &dyn Array, row: usize, out: &mut String) -> Result {
    use DataType::*;
    macro_rules! value {
        ($type:ty) => {
            array.as_primitive::<$type>().value(row)
        };
    }
    match array.data_type() {
        _ if array.is_null(row) => {}
        Null => {}
        Boolean => show(array.as_boolean().value(row), out),
        Int8 => show(value!(Int8Type), out),
        Int16 => show(value!(Int16Type), out),
        Int32 => show(value!(Int32Type), out),
        Int64 => show(value!(Int64Type), out),
        UInt8 => show(value!(UInt8Type), out),
        UInt16 => show(value!(UInt16Type), out),
        UInt32 => show(value!(UInt32Type), out),
        UInt64 => show(value!(UInt64Type), out),
        Float16 => show(value!(Float16Type), out),
        Float32 => *out += ryu::Buffer::new().format(value!(Float32Type)),
        Float64 => *out += ryu::Buffer::new().format(value!(Float64Type)),
        Decimal32(..) => *out += &array.as_primitive::<Decimal32Type>().value_as_string(row),
        Decimal64(..) => *out += &array.as_primitive::<Decimal64Type>().value_as_string(row),
        Decimal128(..) => *out += &array.as_primitive::<Decimal128Type>().value_as_string(row),
        Decimal256(..) => *out += &array.as_primitive::<Decimal256Type>().value_as_string(row),
        Utf8 => *out += array.as_string::<i32>().value(row),
        LargeUtf8 => *out += array.as_string::<i64>().value(row),
        Utf8View => *out += array.as_string_view().value(row),
        Binary => hex(array.as_binary::<i32>().value(row), out),
        LargeBinary => hex(array.as_binary::<i64>().value(row), out),
        BinaryView => hex(array.as_binary_view().value(row), out),
        FixedSizeBinary(_) => hex(array.as_fixed_size_binary().value(row), out),
        Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) | Duration(_) => {
            *out += &time(signed(&array.slice(row, 1))?.value(0), array.data_type())?;
        }
        Interval(IntervalUnit::YearMonth) => interval(value!(IntervalYearMonthType), 0, 0, out),
        Interval(IntervalUnit::DayTime) => {
            let span = value!(IntervalDayTimeType);
            interval(0, span.days, i64::from(span.milliseconds) * 1_000_000, out);
        }
        Interval(IntervalUnit::MonthDayNano) => {
            let span = value!(IntervalMonthDayNanoType);
            interval(span.months, span.days, span.nanoseconds, out);
        }
        Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let code = signed(&dictionary.keys().slice(row, 1))?.value(0);
            spell(dictionary.values(), code as usize, out)?;
        }
        RunEndEncoded(..) => downcast_run_array! {
            array => spell(array.values(), array.get_physical_index(row), out)?,
            other => return Err(error!(Unsupported, "`{other}` cannot be written as text"))
        },
        List(_) | LargeList(_) | FixedSizeList(..) | ListView(_) | LargeListView(_) => {
            let items = large_lists(&array.slice(row, 1))?.value(0);
            several("[]", items.len(), out, &|at, out| spell(&items, at, out))?;
        }
        Struct(fields) => several("{}", fields.len(), out, &|at, out| {
            show(format_args!("{}: ", fields[at].name()), out);
            spell(array.as_struct().column(at), row, out)
        })?,
        Map(..) => {
            let entries = array.as_map().value(row);
            several("{}", entries.len(), out, &|at, out| {
                spell(entries.column(0), at, out)?;
                *out += ": ";
                spell(entries.column(1), at, out)
            })?;
        }
        Union(..) => spell(&array.as_union().value(row), 0, out)?,
    }
    Ok(())
}

fn show(value: impl Display, out: &mut String) {
    // Writing to a string cannot fail.
    _ = write!(out, "{value}");
}

pub fn hex(bytes: &[u8], out: &mut String) {
    bytes.iter().for_each(|byte| show(format_args!("{byte:02x}"), out));
}

fn several(
    brackets: &str,
    count: usize,
    out: &mut String,
    part: &dyn Fn(usize, &mut String) -> Result,
) -> Result {
    *out += &brackets[..1];
    for at in 0..count {
        *out += if at > 0 { ", " } else { "" };
        part(at, out)?;
    }
    *out += &brackets[1..];
    Ok(())
}

/// A count of seconds, with as many places as it needs.
pub fn seconds(nanoseconds: i128) -> String {
    let (sign, size) = (if nanoseconds < 0 { "-" } else { "" }, nanoseconds.unsigned_abs());
    let text = format!("{sign}{}.{:09}", size / 1_000_000_000, size % 1_000_000_000);
    text.trim_end_matches('0').trim_end_matches('.').into()
}

/// As in ISO 8601.
fn interval(months: i32, days: i32, nanoseconds: i64, out: &mut String) {
    show(format_args!("P{months}M{days}DT{}S", seconds(nanoseconds.into())), out);
}

/// As in ISO 8601. An instant is in UTC.
fn time(count: i64, data_type: &DataType) -> Result<String> {
    use DataType::*;
    let nanoseconds = i128::from(count) * i128::from(tick(data_type));
    let clock = || -> Result<NaiveDateTime, Error> {
        let whole = nanoseconds.div_euclid(1_000_000_000) as i64;
        let instant = DateTime::from_timestamp(whole, nanoseconds.rem_euclid(1_000_000_000) as u32);
        let far = || error!(Overflow, "{count}, of type `{data_type}`, is on no calendar");
        Ok(instant.ok_or_else(far)?.naive_utc())
    };
    Ok(match data_type {
        Duration(_) => format!("PT{}S", seconds(nanoseconds)),
        Date32 => format!("{:?}", clock()?.date()),
        Time32(_) | Time64(_) => format!("{:?}", clock()?.time()),
        Timestamp(_, Some(_)) => format!("{:?}Z", clock()?),
        _ => format!("{:?}", clock()?),
    })
}
