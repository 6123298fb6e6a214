//! Numbers as another type. A float is cut toward zero, and a value out of range becomes null.

use super::{decimals, retyped, unconvertible};
use crate::error::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, Float16Array, Float32Array, Float64Array, Int64Array,
    UInt64Array,
};
use arrow_buffer::ScalarBuffer;
use arrow_schema::DataType;
use half::f16;
use num_traits::ToPrimitive;
use std::sync::Arc;

fn widened<From: ArrowPrimitiveType, To: std::convert::From<From::Native>>(
    array: &dyn Array,
) -> Vec<To> {
    array.as_primitive::<From>().values().iter().map(|&value| value.into()).collect()
}

/// Numbers, truths, and the counts that stand for dates and times.
pub fn signed(array: &dyn Array) -> Result<Int64Array> {
    use DataType::*;
    let values: ScalarBuffer<i64> = match array.data_type() {
        Null => return Ok(Int64Array::new_null(array.len())),
        Boolean => array.as_boolean().values().iter().map(i64::from).collect(),
        Int8 => widened::<Int8Type, i64>(array).into(),
        Int16 => widened::<Int16Type, i64>(array).into(),
        Int32 => widened::<Int32Type, i64>(array).into(),
        Int64 => return Ok(array.as_primitive().clone()),
        UInt8 => widened::<UInt8Type, i64>(array).into(),
        UInt16 => widened::<UInt16Type, i64>(array).into(),
        UInt32 => widened::<UInt32Type, i64>(array).into(),
        UInt64 => return Ok(array.as_primitive::<UInt64Type>().unary_opt(|it| it.to_i64())),
        Float16 | Float32 | Float64 => return Ok(floats(array)?.unary_opt(|it| it.to_i64())),
        Date32 | Time32(_) => return signed(&retyped(array, Int32)?),
        Date64 | Time64(_) | Timestamp(..) | Duration(_) => return signed(&retyped(array, Int64)?),
        _ => return Ok(decimals::whole(array)?.unary_opt(|it| it.to_i64())),
    };
    Ok(Int64Array::new(values, array.nulls().cloned()))
}

pub fn floats(array: &dyn Array) -> Result<Float64Array> {
    let values = match array.data_type() {
        DataType::Float16 => widened::<Float16Type, f64>(array),
        DataType::Float32 => widened::<Float32Type, f64>(array),
        DataType::Float64 => return Ok(array.as_primitive().clone()),
        DataType::UInt64 => return Ok(array.as_primitive::<UInt64Type>().unary(|it| it as f64)),
        other if other.is_decimal() => return decimals::floats(array),
        _ => return Ok(signed(array)?.unary(|it| it as f64)),
    };
    Ok(Float64Array::new(values.into(), array.nulls().cloned()))
}

fn unsigned(array: &dyn Array) -> Result<UInt64Array> {
    Ok(match array.data_type() {
        other if other.is_floating() => floats(array)?.unary_opt(|it| it.to_u64()),
        other if other.is_decimal() => decimals::whole(array)?.unary_opt(|it| it.to_u64()),
        _ => signed(array)?.unary_opt(|it| it.to_u64()),
    })
}

fn singles(array: &dyn Array) -> Result<Float32Array> {
    // By way of `f64`, a large integer would be rounded twice.
    Ok(match array.data_type() {
        DataType::Int64 => signed(array)?.unary(|it| it as f32),
        DataType::UInt64 => array.as_primitive::<UInt64Type>().unary(|it| it as f32),
        _ => floats(array)?.unary(|it| it as f32),
    })
}

fn narrowed<To: ArrowPrimitiveType<Native: TryFrom<i64>>>(array: &dyn Array) -> Result<ArrayRef> {
    Ok(Arc::new(signed(array)?.unary_opt::<_, To>(|it| it.try_into().ok())))
}

/// `array` has another type than `to`.
pub fn convert(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    use DataType::*;
    Ok(match to {
        Int8 => narrowed::<Int8Type>(array)?,
        Int16 => narrowed::<Int16Type>(array)?,
        Int32 => narrowed::<Int32Type>(array)?,
        Int64 => Arc::new(signed(array)?),
        UInt8 => narrowed::<UInt8Type>(array)?,
        UInt16 => narrowed::<UInt16Type>(array)?,
        UInt32 => narrowed::<UInt32Type>(array)?,
        UInt64 => Arc::new(unsigned(array)?),
        Float16 => Arc::new(floats(array)?.unary(f16::from_f64) as Float16Array),
        Float32 => Arc::new(singles(array)?),
        Float64 => Arc::new(floats(array)?),
        _ if to.is_decimal() => decimals::from_numbers(array, to)?,
        _ => return Err(unconvertible(array.data_type(), to)),
    })
}
