//! One column of a table: Arrow data, and the pool that its keys point into, if it has one.

mod arrays;
pub mod arrow;
mod concat;
mod gather;
mod plain;
mod slices;
mod text;
mod wire;

pub use arrays::{Arrays, Entry};
pub use gather::map_rows;
pub use plain::{Picking, Plain};
pub use slices::{Slices, Spans};
pub use wire::Wire;

use crate::error::{Result, bail, error};
use crate::schema::{Kind, Labels, Value};
use crate::source::AnyLazy;
use arrow_array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

#[derive(Clone)]
pub struct Column {
    pub kind: Kind,
    pub data: Data,
}

#[derive(Clone)]
pub enum Data {
    /// Of the kind's own Arrow type.
    Plain(Plain),
    /// A dictionary of labels. Sharing the target's own index spares a lookup when a plan is applied.
    Refs(Pooled<Labels>),
    Slices(Slices),
    Arrays(Arrays),
    Datasets(Pooled<Vec<Arc<dyn Nested>>>),
}

/// A dataset in a cell.
pub trait Nested: Any + Send + Sync {
    /// What a preview shows of it.
    fn summary(&self) -> String;
}

/// Positions in a shared pool.
pub struct Pooled<P> {
    pub at: UInt32Array,
    pub pool: Arc<P>,
}

impl<P> Pooled<P> {
    fn take(&self, rows: &UInt32Array) -> Self {
        Self { at: gather::take_numbers(&self.at, rows), pool: self.pool.clone() }
    }

    pub fn get(&self, row: usize) -> Option<usize> {
        self.at.is_valid(row).then(|| self.at.value(row) as usize)
    }
}

impl<P> Clone for Pooled<P> {
    fn clone(&self) -> Self {
        Self { at: self.at.clone(), pool: self.pool.clone() }
    }
}

impl Column {
    pub fn plain(kind: Kind, array: ArrayRef) -> Self {
        debug_assert_eq!(kind.data_type(), *array.data_type());
        Self { kind, data: Data::Plain(Plain::Gathered(array)) }
    }

    pub fn of<T: Value>(values: impl IntoIterator<Item = T>) -> Result<Self> {
        T::collect(values.into_iter().map(Some))
    }

    pub fn refs(at: UInt32Array, pool: Arc<Labels>) -> Self {
        Self { kind: Kind::Ref(Box::new(pool.kind())), data: Data::Refs(Pooled { at, pool }) }
    }

    pub fn nulls(kind: &Kind, len: usize) -> Self {
        let at = || UInt32Array::new_null(len);
        let data = match kind {
            Kind::Ref(key) => {
                Data::Refs(Pooled { at: at(), pool: Labels::new(None, Self::nulls(key, 0)) })
            }
            Kind::Slice(axes) => Data::Slices(Slices::nulls(axes.clone(), len)),
            Kind::Array(_) => {
                Data::Arrays(Arrays::whole(Pooled { at: at(), pool: Arc::default() }))
            }
            Kind::Dataset(_) => Data::Datasets(Pooled { at: at(), pool: Arc::default() }),
            _ => Data::Plain(Plain::Gathered(new_null_array(&kind.data_type(), len))),
        };
        Self { kind: kind.clone(), data }
    }

    /// The least that one more row takes, leaving out what rows can share.
    pub fn row_bytes(&self) -> usize {
        let bounds = |slices: &Slices| slices.spans.len() * 2 * size_of::<i64>();
        match &self.data {
            Data::Plain(array) => match array.data_type() {
                DataType::Utf8View | DataType::BinaryView => size_of::<u128>(),
                other => other.primitive_width().unwrap_or(0),
            },
            Data::Refs(_) | Data::Datasets(_) => size_of::<u32>(),
            Data::Slices(slices) => bounds(slices),
            Data::Arrays(arrays) => size_of::<u32>() + bounds(&arrays.view),
        }
    }

    pub fn len(&self) -> usize {
        match &self.data {
            Data::Plain(array) => array.len(),
            Data::Refs(Pooled { at, .. }) | Data::Datasets(Pooled { at, .. }) => at.len(),
            Data::Slices(slices) => slices.len,
            Data::Arrays(arrays) => arrays.items.at.len(),
        }
    }

    pub fn validity(&self) -> Option<NullBuffer> {
        let validity = match &self.data {
            Data::Plain(array) => array.validity(),
            Data::Refs(Pooled { at, .. }) | Data::Datasets(Pooled { at, .. }) => {
                at.nulls().cloned()
            }
            Data::Slices(slices) => slices.validity.clone(),
            Data::Arrays(arrays) => arrays.items.at.nulls().cloned(),
        };
        validity.filter(|validity| validity.null_count() > 0)
    }

    pub fn is_null(&self, row: usize) -> bool {
        match &self.data {
            Data::Plain(array) => array.is_null(row),
            Data::Refs(Pooled { at, .. }) | Data::Datasets(Pooled { at, .. }) => at.is_null(row),
            Data::Slices(slices) => slices.is_null(row),
            Data::Arrays(arrays) => arrays.items.at.is_null(row),
        }
    }

    /// An error at the first null.
    pub fn require(&self) -> Result {
        match self.validity().and_then(|validity| validity.iter().position(|valid| !valid)) {
            Some(row) => Err(null_error().at_position(row)),
            None => Ok(()),
        }
    }

    /// The rows at these positions, and a null for each null position.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        if self.len() == 0 {
            let nulls = Self::nulls(&self.kind, rows.len());
            return Ok(match (&self.data, nulls.data) {
                (Data::Refs(own), Data::Refs(new)) => Self::refs(new.at, own.pool.clone()),
                (_, data) => Self { kind: nulls.kind, data },
            });
        }
        let data = match &self.data {
            Data::Plain(array) => Data::Plain(Plain::Gathered(array.take(rows)?)),
            Data::Refs(refs) => Data::Refs(refs.take(rows)),
            Data::Slices(slices) => Data::Slices(slices.take(rows)),
            Data::Arrays(Arrays { items, view }) => {
                Data::Arrays(Arrays { items: items.take(rows), view: view.take(rows) })
            }
            Data::Datasets(cells) => Data::Datasets(cells.take(rows)),
        };
        Ok(Self { kind: self.kind.clone(), data })
    }

    /// Like [`take`](Self::take), if the rows can be left to be gathered when they are read.
    pub fn picked(&self, picking: &mut Picking<'_>) -> Option<Self> {
        let Data::Plain(values) = &self.data else { return None };
        let values = values.picked(picking)?;
        Some(Self { kind: self.kind.clone(), data: Data::Plain(values) })
    }

    /// The same values, for one pass over them, after which they take no more memory than now.
    pub fn once(&self) -> Self {
        match &self.data {
            Data::Plain(values) => Self::plain(self.kind.clone(), values.once()),
            _ => self.clone(),
        }
    }

    pub fn take_range(&self, rows: std::ops::Range<usize>) -> Result<Self> {
        self.take(&UInt32Array::from_iter_values(rows.map(|row| row as u32)))
    }

    /// The labels of a reference column. Any other column is itself.
    pub fn dereferenced(&self) -> Result<Self> {
        match &self.data {
            Data::Refs(refs) => refs.pool.take(&refs.at)?.dereferenced(),
            _ => Ok(self.clone()),
        }
    }

    /// The Arrow values of a plain column.
    pub fn array(&self) -> Result<&ArrayRef> {
        match &self.data {
            Data::Plain(array) => Ok(array),
            _ => self.mismatch("plain values"),
        }
    }

    pub fn as_refs(&self) -> Result<&Pooled<Labels>> {
        match &self.data {
            Data::Refs(refs) => Ok(refs),
            _ => self.mismatch("references"),
        }
    }

    pub fn as_slices(&self) -> Result<&Slices> {
        match &self.data {
            Data::Slices(slices) => Ok(slices),
            _ => self.mismatch("slices"),
        }
    }

    pub fn as_arrays(&self) -> Result<&Arrays> {
        match &self.data {
            Data::Arrays(arrays) => Ok(arrays),
            _ => self.mismatch("arrays"),
        }
    }

    /// A plain column as its concrete Arrow array.
    pub fn downcast<A: Array + 'static>(&self) -> Result<&A> {
        let array = self.array()?.as_any().downcast_ref();
        array.map_or_else(|| self.mismatch("another type"), Ok)
    }

    pub fn mismatch<T>(&self, wanted: &str) -> Result<T> {
        bail!(SchemaMismatch, "expected {wanted}, found a column of `{}`", self.kind)
    }

    /// One cell of an array column, or `None` if it is null or this is no array column.
    pub fn cell(&self, row: usize) -> Option<AnyLazy> {
        let mut cell = self.as_arrays().ok()?.get(row)?;
        if matches!(&self.kind, Kind::Array(Some(declared)) if declared.holds_classes) {
            cell.padding.role = crate::source::Role::Classes;
        }
        Some(cell)
    }

    /// One value. A null is an error unless `T` is an `Option`.
    pub fn get<T: Value>(&self, row: usize) -> Result<T> {
        self.admit::<T>(row)?;
        T::read(self, row)
    }

    /// Like [`get`](Self::get), with any array read into memory.
    pub fn load<T: Value>(&self, row: usize) -> Result<T::Loaded> {
        self.admit::<T>(row)?;
        T::load(self, row)
    }

    fn admit<T: Value>(&self, row: usize) -> Result {
        match !<T::Null as crate::schema::Nullability>::NULLABLE && self.is_null(row) {
            true => Err(null_error()),
            false => Ok(()),
        }
    }
}

fn null_error() -> crate::Error {
    error!(Null, "the value is null, but its type is not an `Option`")
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.len() {
            1 => f.write_str(&self.quoted(0)),
            len => write!(f, "[{len} × {}]", self.kind),
        }
    }
}

/// Equal values. Arrays and datasets are equal only if they share their pool.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
            && match (&self.data, &other.data) {
                (Data::Plain(a), Data::Plain(b)) => ArrayRef::eq(a, b),
                (Data::Refs(a), Data::Refs(b)) => {
                    a.pool.identity() == b.pool.identity()
                        && self.dereferenced().ok() == other.dereferenced().ok()
                }
                (Data::Slices(a), Data::Slices(b)) => a == b,
                (Data::Arrays(Arrays { items: a, view }), Data::Arrays(b)) => {
                    Arc::ptr_eq(&a.pool, &b.items.pool) && a.at == b.items.at && *view == b.view
                }
                (Data::Datasets(a), Data::Datasets(b)) => {
                    Arc::ptr_eq(&a.pool, &b.pool) && a.at == b.at
                }
                _ => false,
            }
    }
}
