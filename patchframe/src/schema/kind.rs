//! The run-time type of a column.

use super::{Categories, FieldInfo, Signature};
use crate::array::DType;
use crate::dims::Axis;
use arrow_schema::{DataType, Field, TimeUnit};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Kind {
    Bool,
    /// An integer or a float.
    Number(DType),
    Text,
    Bytes,
    Date,
    Timestamp,
    Duration,
    /// Held as positions among these labels.
    Category(Categories),
    List {
        item: Box<Kind>,
        nullable: bool,
    },
    /// A nested struct. In Arrow its members have their names in files, and may all be null.
    Struct(Arc<[FieldInfo]>),
    /// With the kind of the index that it points at.
    Ref(Box<Kind>),
    /// A declaration with no axes accepts any.
    Slice(Arc<[Axis]>),
    /// Without a type, each cell may have its own.
    Array(Option<ArrayType>),
    /// With the fields of its cells, if they are known and agree. Each cell is checked on use.
    Dataset(Option<Arc<Signature>>),
    /// An Arrow column that is carried along, and that only `AnyValue` reads.
    Other(#[serde(with = "super::ipc_text::data_type")] DataType),
    /// Only declared, never held: accepts every kind.
    Any,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArrayType {
    pub dtype: DType,
    pub dims: Arc<[Axis]>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_classes: bool,
}

impl Kind {
    /// Whether a field declared as this kind can hold a column of `found`.
    pub fn accepts(&self, found: &Self) -> bool {
        match (self, found) {
            // An untyped array's header is checked when it is read.
            (Self::Any, _) | (Self::Array(None), Self::Array(_)) => true,
            (Self::Array(_), Self::Array(None)) => true,
            (Self::Dataset(_), Self::Dataset(_)) => true,
            (Self::Slice(axes), Self::Slice(_)) if axes.is_empty() => true,
            (Self::Ref(key), Self::Ref(found)) => key.accepts(found),
            // A null item is refused when it is read.
            (Self::List { item, .. }, Self::List { item: found, .. }) => item.accepts(found),
            (Self::Struct(own), Self::Struct(found)) => {
                let fits = |(own, found): (&FieldInfo, &FieldInfo)| {
                    (&own.name, &own.column) == (&found.name, &found.column)
                        && own.kind.accepts(&found.kind)
                };
                own.len() == found.len() && own.iter().zip(found.iter()).all(fits)
            }
            _ => self == found,
        }
    }

    /// Whether this declares the type of arrays that `found` leaves open.
    pub fn narrows(&self, found: &Self) -> bool {
        matches!((self, found), (Self::Array(Some(_)), Self::Array(None)))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Number(DType::F16 | DType::F32 | DType::F64))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Number(_)) && !self.is_float()
    }

    /// Whether its values can be compared and sorted.
    pub fn is_scalar(&self) -> bool {
        use Kind::*;
        !matches!(self, List { .. } | Struct(_) | Slice(_) | Array(_) | Dataset(_) | Other(_))
    }

    /// The Arrow type that holds a plain column of this kind.
    pub fn data_type(&self) -> DataType {
        match self {
            Self::Bool | Self::Number(DType::Bool) => DataType::Boolean,
            Self::Number(DType::I8) => DataType::Int8,
            Self::Number(DType::I16) => DataType::Int16,
            Self::Number(DType::I32) => DataType::Int32,
            Self::Number(DType::I64) => DataType::Int64,
            Self::Number(DType::U8) => DataType::UInt8,
            Self::Number(DType::U16) => DataType::UInt16,
            Self::Number(DType::U32) | Self::Category(_) => DataType::UInt32,
            Self::Number(DType::U64) => DataType::UInt64,
            Self::Number(DType::F16) => DataType::Float16,
            Self::Number(DType::F32) => DataType::Float32,
            Self::Number(DType::F64) => DataType::Float64,
            Self::Text => DataType::Utf8View,
            Self::Bytes => DataType::BinaryView,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into())),
            Self::Duration => DataType::Duration(TimeUnit::Nanosecond),
            Self::List { item, .. } => {
                DataType::LargeList(Arc::new(Field::new_list_field(item.data_type(), true)))
            }
            Self::Struct(members) => {
                let field = |it: &FieldInfo| Field::new(&*it.column, it.kind.data_type(), true);
                DataType::Struct(members.iter().map(field).collect())
            }
            Self::Ref(key) => key.data_type(),
            Self::Other(data_type) => data_type.clone(),
            Self::Number(DType::C64 | DType::C128) => DataType::Null,
            Self::Slice(_) | Self::Array(_) | Self::Dataset(_) | Self::Any => DataType::Null,
        }
    }
}

fn rust_name(dtype: DType) -> String {
    format!("{dtype:?}").to_lowercase()
}

fn list(axes: &[Axis]) -> String {
    axes.iter().map(Axis::to_string).collect::<Vec<_>>().join(", ")
}

/// As near as can be to the type that a struct declares.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Number(dtype) => f.write_str(&rust_name(*dtype)),
            Self::Text => f.write_str("String"),
            Self::Bytes | Self::Date | Self::Timestamp | Self::Duration => write!(f, "{self:?}"),
            Self::Dataset(_) => f.write_str("Dataset"),
            Self::Category(labels) if labels.len() > 4 => {
                write!(f, "enum {}|…", labels[..3].join("|"))
            }
            Self::Category(labels) => write!(f, "enum {}", labels.join("|")),
            Self::List { item, nullable: true } => write!(f, "Vec<Option<{item}>>"),
            Self::List { item, .. } => write!(f, "Vec<{item}>"),
            Self::Struct(members) => {
                let members: Vec<_> = members.iter().map(FieldInfo::to_string).collect();
                write!(f, "{{ {} }}", members.join(", "))
            }
            Self::Ref(key) => write!(f, "Ref<{key}>"),
            Self::Slice(axes) if axes.is_empty() => f.write_str("AnySlice"),
            Self::Slice(axes) => write!(f, "Slice<{}>", list(axes)),
            Self::Array(None) => f.write_str("AnyLazy"),
            Self::Array(Some(ArrayType { dtype, dims, holds_classes })) => {
                f.write_str(if *holds_classes { "Classes" } else { "Lazy" })?;
                write!(f, "<{}, ({})>", rust_name(*dtype), list(dims))
            }
            Self::Other(data_type) => data_type.fmt(f),
            Self::Any => f.write_str("AnyValue"),
        }
    }
}
