//! Arrow arrays as columns. Buffers are shared where the types agree, and no value ever changes.

use crate::array::DType;
use crate::column::arrow::{
    differing, floats, large_lists, recast, retyped, signed, spell, spelled, tick,
};
use crate::error::{Error, Result, bail, ensure, error};
use crate::limits;
use crate::schema::reading::hyphenated;
use crate::schema::{Column, Kind};
use crate::tables::nested;
use crate::tables::text::{Parser, Zone};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, Int64Array, UInt32Array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, TimeUnit};
use arrow_select::take::take;
use std::sync::Arc;

/// `array` as the kind nearest to its type. What no kind can hold is carried along as it is.
pub fn natural(array: &ArrayRef, parser: &Parser) -> Result<Column> {
    let kind = natural_kind(array.data_type(), parser, 0)?;
    match convert(array, &kind, parser) {
        Err(error) if error.kind() == crate::ErrorKind::Overflow => {
            Ok(Column::plain(Kind::Other(array.data_type().clone()), array.clone()))
        }
        Ok(column) => Ok(tightened(column)),
        failed => failed,
    }
}

/// Lists are declared to hold nulls only if they do.
fn tightened(column: Column) -> Column {
    fn tight(kind: Kind, array: &dyn Array) -> Kind {
        let Kind::List { item, .. } = kind else { return kind };
        let items = array.as_list::<i64>().values();
        Kind::List { item: Box::new(tight(*item, items)), nullable: items.logical_null_count() > 0 }
    }
    match column.array() {
        Ok(array) => Column::plain(tight(column.kind.clone(), array), array.clone()),
        Err(_) => column,
    }
}

fn natural_kind(data_type: &DataType, parser: &Parser, depth: usize) -> Result<Kind> {
    use DataType::*;
    ensure!(
        depth <= limits::LIST_DEPTH,
        Limit,
        "lists are nested more than {} deep",
        limits::LIST_DEPTH
    );
    Ok(match data_type {
        Boolean => Kind::Bool,
        Int8 => Kind::Number(DType::I8),
        Int16 => Kind::Number(DType::I16),
        Int32 => Kind::Number(DType::I32),
        Int64 => Kind::Number(DType::I64),
        UInt8 => Kind::Number(DType::U8),
        UInt16 => Kind::Number(DType::U16),
        UInt32 => Kind::Number(DType::U32),
        UInt64 => Kind::Number(DType::U64),
        Float16 => Kind::Number(DType::F16),
        Float32 => Kind::Number(DType::F32),
        Float64 => Kind::Number(DType::F64),
        Null | Utf8 | LargeUtf8 | Utf8View => Kind::Text,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Kind::Bytes,
        Date32 | Date64 => Kind::Date,
        Timestamp(_, zone) if zone.is_some() || parser.zone.is_some() => Kind::Timestamp,
        Duration(_) => Kind::Duration,
        Dictionary(_, values) => natural_kind(values, parser, depth + 1)?,
        List(item)
        | LargeList(item)
        | FixedSizeList(item, _)
        | ListView(item)
        | LargeListView(item) => Kind::List {
            item: Box::new(natural_kind(item.data_type(), parser, depth + 1)?),
            nullable: true,
        },
        other => Kind::Other(other.clone()),
    })
}

/// `array` as a plain column of `kind`.
pub fn convert(array: &ArrayRef, kind: &Kind, parser: &Parser) -> Result<Column> {
    use DataType::*;
    let (found, wanted) = (array.data_type(), kind.data_type());
    let converted = match (kind, found) {
        (Kind::Category(labels), Dictionary(..)) if has_labels(array, labels) => {
            Arc::new(array.as_dictionary::<UInt32Type>().keys().clone())
        }
        (Kind::Other(_), _) if *found == wanted => array.clone(),
        (_, Null) => return Ok(Column::nulls(kind, array.len())),
        (_, Dictionary(..)) => {
            let dictionary = array.as_any_dictionary();
            let values = take(&widened(dictionary.values())?, dictionary.keys(), None)?;
            return convert(&values, kind, parser);
        }
        (
            Kind::List { item, nullable },
            List(_) | LargeList(_) | FixedSizeList(..) | ListView(_) | LargeListView(_),
        ) => {
            let lists = large_lists(array)?;
            // A slice of a larger array still holds the items of the other rows.
            let (first, last) = (lists.offsets()[0], lists.offsets()[lists.len()]);
            let items = lists.values().slice(first as usize, (last - first) as usize);
            let offsets = match first {
                0 => lists.offsets().clone(),
                _ => OffsetBuffer::from_lengths(lists.offsets().lengths()),
            };
            return Column::lists(
                offsets,
                lists.nulls().cloned(),
                convert(&items, item, parser),
                *nullable,
            );
        }
        (
            Kind::Text | Kind::Category(_) | Kind::Date | Kind::Timestamp,
            Utf8 | LargeUtf8 | Utf8View,
        ) => {
            return parser.parse(widened(array)?.as_string_view(), kind);
        }
        (Kind::Struct(fields), Struct(own)) => {
            let (structs, validity) = (array.as_struct(), array.nulls());
            let names: Vec<_> = own.iter().map(|member| member.name().clone()).collect();
            // Under a null struct a member may hold anything.
            let rows = (0..array.len()).map(|row| array.is_valid(row).then_some(row as u32));
            let rows = validity.map(|_| rows.collect::<UInt32Array>());
            let read = |at: usize, kind: &Kind| match &rows {
                Some(rows) => convert(&take(structs.column(at), rows, None)?, kind, parser),
                None => convert(structs.column(at), kind, parser),
            };
            return nested::structs(fields, &names, read, validity.cloned(), array.len());
        }
        (Kind::Category(labels), _) if found.is_numeric() => {
            ensure!(
                !labels.codes().is_empty(),
                SchemaMismatch,
                "expected `{kind}`, found `{found}`; to read numbers, give the variants their \
                 codes, as in `Water = 1`"
            );
            return parser.parse(&spelled(array)?, kind);
        }
        // How Parquet holds a UUID.
        (Kind::Text, FixedSizeBinary(16)) => {
            let digits = |id: &[u8]| String::from_iter(id.iter().map(|byte| format!("{byte:02x}")));
            let ids = array.as_fixed_size_binary().iter();
            return Column::of(ids.map(|id| id.map(|id| hyphenated(&digits(id)))));
        }
        (Kind::Bytes, Binary | LargeBinary | BinaryView | FixedSizeBinary(_)) => {
            recast(array, &wanted)?
        }
        (Kind::Text, Binary | LargeBinary | BinaryView) => {
            let text = recast(array, &Utf8View)?;
            refuse_first(array, kind, |row| text.is_null(row))?;
            text
        }
        (Kind::Bool | Kind::Number(_) | Kind::Date, _) if *found == wanted => array.clone(),
        (Kind::Number(_), _) if found.is_numeric() => exactly(array, kind)?,
        (Kind::Date, Date64) => exactly(array, kind)?,
        (Kind::Timestamp, Timestamp(unit, Some(_))) | (Kind::Duration, Duration(unit)) => {
            retyped(&nanoseconds(array, *unit, kind)?, wanted)?
        }
        (Kind::Timestamp, Timestamp(unit, None)) => match parser.zone {
            Some(zone) => retyped(&in_zone(&nanoseconds(array, *unit, kind)?, zone)?, wanted)?,
            None => bail!(SchemaMismatch, "these times give no time zone, so set `zone`"),
        },
        _ => bail!(SchemaMismatch, "expected `{kind}`, found `{found}`"),
    };
    Ok(Column::plain(kind.clone(), converted))
}

/// Text and bytes as views, which share the data and have no limit on its total size.
pub fn widened(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 => recast(array, &DataType::Utf8View)?,
        DataType::Binary | DataType::LargeBinary => recast(array, &DataType::BinaryView)?,
        _ => array.clone(),
    })
}

fn has_labels(array: &ArrayRef, labels: &[String]) -> bool {
    let own =
        array.as_dictionary_opt::<UInt32Type>().and_then(|own| own.values().as_string_opt::<i32>());
    own.is_some_and(|own| own.iter().eq(labels.iter().map(|label| Some(&**label))))
}

fn refuse_first(array: &ArrayRef, kind: &Kind, changed: impl Fn(usize) -> bool) -> Result {
    let Some(row) = (0..array.len()).find(|&row| array.is_valid(row) && changed(row)) else {
        return Ok(());
    };
    let mut value = String::new();
    let value = spell(array, row, &mut value).map_or("the value", |()| &value);
    let found = array.data_type();
    Err(error!(Overflow, "{value}, of type `{found}`, would change as `{kind}`").at_position(row))
}

/// A cast that must come back unchanged.
fn exactly(array: &ArrayRef, kind: &Kind) -> Result<ArrayRef> {
    let there = recast(array, &kind.data_type())?;
    let back = recast(&there, array.data_type())?;
    if back.as_ref() != array.as_ref() {
        // The bits tell one NaN from another, and −0 from 0.
        let floats = array.data_type().is_floating().then(|| floats(array)).transpose()?;
        let harmless = |row| {
            let value = floats.as_ref().map(|floats| floats.value(row));
            there.is_valid(row) && value.is_some_and(|value| value.is_nan() || value == 0.0)
        };
        let is_changed = differing(array, &back);
        refuse_first(array, kind, |row| is_changed(row) && !harmless(row))?;
    }
    Ok(there)
}

fn nanoseconds(array: &ArrayRef, unit: TimeUnit, kind: &Kind) -> Result<Int64Array> {
    let counts = signed(array)?;
    let each = tick(&DataType::Duration(unit));
    if each == 1 {
        return Ok(counts);
    }
    let nanos: Int64Array = counts.unary_opt(|count| count.checked_mul(each));
    refuse_first(array, kind, |row| nanos.is_null(row)).map(|()| nanos)
}

fn in_zone(local: &Int64Array, zone: Zone) -> Result<Int64Array> {
    let instant = |row, nanos| {
        let local = chrono::DateTime::from_timestamp_nanos(nanos).naive_utc();
        let refusal = |why| -> Error { error!(SchemaMismatch, "{local} has no instant: {why}") };
        zone.instant(local).map(|at| at.unix_nanos()).map_err(|why| refusal(why).at_position(row))
    };
    local
        .iter()
        .enumerate()
        .map(|(row, nanos)| nanos.map(|nanos| instant(row, nanos)).transpose())
        .collect()
}
