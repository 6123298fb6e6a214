//! What a kernel does, as plain data that can be sent to an executor.

use super::kernel::Place;
use crate::array::DType;
use crate::column::Wire;
use crate::error::{Result, error};
use crate::expr::Node;
use crate::expr::eval::{Evaluator, cast, float_at, ordinals};
use crate::schema::{Column, Kind};
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type, UInt64Type};
use arrow_array::{ArrayRef, Float32Array, Float64Array, Int64Array, UInt64Array};
use arrow_schema::SortOptions;
use datafusion::arrow::row::{RowConverter, SortField};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// Evaluates `node`, whose stored columns are the arguments, as the value of `field`.
    Expression { node: Node, wires: Vec<Wire>, field: String, place: Place },
    /// Plain values. A float becomes its ordinal, in which NaN is `nan`.
    Key { wire: Wire, nan: u64 },
    /// The argument itself, of which the optimiser then knows nothing.
    Same,
    /// Bytes that ascend in the order of the arguments, given whether each descends.
    Order(Vec<bool>),
    /// The floats that these ordinals stand for.
    Float(DType),
    /// Exact totals as 64-bit integers.
    Narrow(DType, Place),
    /// Totals as floats, divided by a second argument if there is one.
    Quotient(DType),
}

impl Work {
    /// An error gives the position of its row.
    pub fn run(&self, arrays: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        match self {
            Self::Expression { node, wires, field, place } => {
                let columns = wires.iter().zip(arrays).map(|(wire, array)| wire.decode(array));
                let columns = columns.collect::<Result<Vec<_>>>()?;
                let value = Evaluator::new(&columns, None, rows).evaluate(node);
                Wire::encode(&value.map_err(|error| error.in_field(field).about(place))?)
            }
            Self::Key { wire, nan } => {
                let values = wire.decode(&arrays[0])?.dereferenced()?;
                match values.kind.is_float() {
                    true => Ok(Arc::new(ordinals(&values, *nan)?)),
                    false => values.array().cloned(),
                }
            }
            Self::Same => Ok(arrays[0].clone()),
            Self::Order(descend) => {
                let field = |(array, &descending): (&ArrayRef, _)| {
                    let options = SortOptions { descending, nulls_first: false };
                    SortField::new_with_options(array.data_type().clone(), options)
                };
                let converter = RowConverter::new(arrays.iter().zip(descend).map(field).collect())?;
                Ok(Arc::new(converter.convert_columns(arrays)?.try_into_binary()?))
            }
            Self::Float(dtype) => {
                let floats: Float64Array = arrays[0].as_primitive::<UInt64Type>().unary(float_at);
                let floats = Column::plain(Kind::Number(DType::F64), Arc::new(floats));
                cast(&floats, *dtype)?.array().cloned()
            }
            Self::Narrow(dtype, place) => {
                narrowed(&arrays[0], *dtype).map_err(|error| error.about(place))
            }
            Self::Quotient(dtype) => quotient(&arrays[0], arrays.get(1), *dtype),
        }
    }
}

fn quotient(totals: &ArrayRef, sizes: Option<&ArrayRef>, dtype: DType) -> Result<ArrayRef> {
    let mut floats: Float64Array = match totals.as_primitive_opt::<Float64Type>() {
        Some(totals) => totals.unary(|total| total + 0.0),
        None => totals.as_primitive::<Decimal128Type>().unary(|total| total as f64),
    };
    if let Some(sizes) = sizes {
        let sizes = sizes.as_primitive::<Int64Type>();
        floats =
            datafusion::arrow::compute::binary(&floats, sizes, |total, size| total / size as f64)?;
    }
    Ok(match dtype {
        DType::F32 => Arc::new(floats.unary(|value| value as f32) as Float32Array),
        _ => Arc::new(floats),
    })
}

fn narrowed(totals: &ArrayRef, dtype: DType) -> Result<ArrayRef> {
    let totals = totals.as_primitive::<Decimal128Type>();
    let overflow =
        |total| error!(Overflow, "the sum {total} does not fit `{}`", Kind::Number(dtype));
    Ok(match dtype {
        DType::U64 => {
            Arc::new(totals.try_unary(|it| it.try_into().map_err(|_| overflow(it)))? as UInt64Array)
        }
        _ => {
            Arc::new(totals.try_unary(|it| it.try_into().map_err(|_| overflow(it)))? as Int64Array)
        }
    })
}
