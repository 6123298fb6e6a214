//! Any column as one plain Arrow array, for an engine that knows only those.

use super::{Column, Data, Slices, Spans};
use crate::dims::Axis;
use crate::error::{Result, ensure};
use crate::schema::{Identity, Kind, ipc_text};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Int64Array, StructArray, new_empty_array};
use arrow_schema::{DataType, Field, Fields};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The start, stop, step and padding of each axis.
const MEMBERS: usize = 4;

type Decode = Arc<dyn Fn(&ArrayRef) -> Result<Column> + Send + Sync>;

/// How to read the arrays that stand for a column. They are null where it is.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wire {
    pub kind: Kind,
    #[serde(with = "ipc_text::data_type")]
    pub data_type: DataType,
    coding: Coding,
}

#[derive(Clone, Serialize, Deserialize)]
enum Coding {
    /// The arrays are the column's own.
    Plain,
    /// They hold the labels that are pointed at.
    References(Box<Wire>, Option<Identity>),
    Slices(Arc<[Axis]>),
    /// Every cell is null.
    Nulls,
    /// It needs what only this process holds.
    #[serde(skip)]
    #[cfg_attr(
        not(feature = "parquet"),
        expect(dead_code, reason = "only engines and saved scans use it")
    )]
    Local(Decode),
}

impl Wire {
    pub fn plain(kind: Kind) -> Self {
        Self { data_type: kind.data_type(), kind, coding: Coding::Plain }
    }

    #[cfg(feature = "query")]
    pub fn nulls(kind: Kind) -> Self {
        Self { kind, data_type: DataType::Boolean, coding: Coding::Nulls }
    }

    #[cfg(feature = "parquet")]
    pub fn local(
        kind: Kind,
        data_type: DataType,
        decode: impl Fn(&ArrayRef) -> Result<Column> + Send + Sync + 'static,
    ) -> Self {
        Self { kind, data_type, coding: Coding::Local(Arc::new(decode)) }
    }

    /// Reads what [`encode`](Self::encode) makes of columns like this one, unless it holds arrays
    /// or datasets.
    pub fn like(column: &Column) -> Option<Self> {
        let kind = column.kind.clone();
        match &column.data {
            Data::Plain(_) => Some(Self::plain(kind)),
            Data::Refs(refs) => {
                let labels = Self::like(&refs.pool.take(&refs.at.slice(0, 0)).ok()?)?;
                let data_type = labels.data_type.clone();
                let coding = Coding::References(labels.into(), refs.pool.identity());
                Some(Self { kind, data_type, coding })
            }
            Data::Slices(Slices { axes, .. }) if !axes.is_empty() => {
                let data_type = DataType::Struct(members(axes.len()));
                Some(Self { kind, data_type, coding: Coding::Slices(axes.clone()) })
            }
            _ => None,
        }
    }

    pub fn encode(column: &Column) -> Result<ArrayRef> {
        match &column.data {
            Data::Refs(refs) => Self::encode(&refs.pool.take(&refs.at)?),
            Data::Slices(Slices { spans, validity, len, .. }) => {
                let bounds = spans.iter().flat_map(|Spans { start, stop, step, padding }| {
                    let or_all = |own: &Option<_>, usual| {
                        own.clone().unwrap_or_else(|| vec![usual; *len].into())
                    };
                    [start.clone(), stop.clone(), or_all(step, 1_i64), or_all(padding, 0)]
                });
                let bounds = bounds.map(|bound| Arc::new(Int64Array::new(bound, None)) as _);
                let members = members(spans.len());
                Ok(Arc::new(StructArray::try_new(members, bounds.collect(), validity.clone())?))
            }
            _ => column.array().cloned(),
        }
    }

    #[cfg(feature = "query")]
    pub fn is_plain(&self) -> bool {
        matches!(self.coding, Coding::Plain)
    }

    /// The one label in `array`, as errors give it.
    #[cfg(feature = "query")]
    pub fn quoted(&self, array: &ArrayRef) -> Option<String> {
        Some(crate::schema::Labels::new(None, self.decode(array).ok()?).quoted(0))
    }

    pub fn decode(&self, array: &ArrayRef) -> Result<Column> {
        let (wanted, found) = (&self.data_type, array.data_type());
        ensure!(wanted == found, SchemaMismatch, "expected `{wanted}`, found `{found}`");
        match &self.coding {
            Coding::Plain => Ok(Column::plain(self.kind.clone(), array.clone())),
            Coding::References(labels, identity) => Ok(labels.decode(array)?.referring(*identity)),
            Coding::Slices(axes) => {
                let spans = array.as_struct().columns().chunks(MEMBERS).map(spans).collect();
                let (axes, validity) = (axes.clone(), array.nulls().cloned());
                Ok(Slices { axes, spans, validity, len: array.len() }.into())
            }
            Coding::Nulls => Ok(Column::nulls(&self.kind, array.len())),
            Coding::Local(decode) => decode(array),
        }
    }

    /// One column of the rows of all `parts`.
    pub fn join(&self, parts: &[&dyn Array]) -> Result<Column> {
        match parts {
            [] => self.decode(&new_empty_array(&self.data_type)),
            _ => self.decode(&arrow_select::concat::concat(parts)?),
        }
    }
}

fn members(axes: usize) -> Fields {
    (0..axes * MEMBERS).map(|at| Field::new(at.to_string(), DataType::Int64, true)).collect()
}

fn spans(members: &[ArrayRef]) -> Spans {
    let bound = |at: usize| members[at].as_primitive::<Int64Type>();
    let unless_all = |at: usize, usual: i64| {
        bound(at).iter().flatten().any(|value| value != usual).then(|| bound(at).values().clone())
    };
    let (start, stop) = (bound(0).values().clone(), bound(1).values().clone());
    Spans { start, stop, step: unless_all(2, 1), padding: unless_all(3, 0) }
}
