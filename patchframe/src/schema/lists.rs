//! `Vec`s and arrays of a fixed length as fields. Both are stored as lists.

use super::value::{AnyTable, Storable, present};
use super::{Column, Kind, ListItem, Nullability, Present, Required, Value};
use crate::batch::Stacker;
use crate::error::{Error, Result, error};
use arrow_array::{Array as _, LargeListArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use ndarray::{Array, Dimension};
use std::sync::Arc;

present!([T: Value<Present: ListItem>] Vec<T> => Vec<Self> {
    const IS_UUID: bool = T::IS_UUID;

    fn kind() -> Kind {
        Kind::List { item: Box::new(T::kind()), nullable: T::Null::NULLABLE }
    }

    fn collect(lists: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let lists: Vec<_> = lists.collect();
        let offsets = OffsetBuffer::from_lengths(lists.iter().map(|l| l.as_ref().map_or(0, Vec::len)));
        let validity: NullBuffer = lists.iter().map(Option::is_some).collect();
        let items = Column::of(lists.into_iter().flatten().flatten().collect::<Vec<T>>())?;
        let field = Arc::new(Field::new_list_field(items.kind.data_type(), true));
        let array = LargeListArray::try_new(field, offsets, items.array()?.clone(), Some(validity))?;
        Ok(Column::plain(Self::kind(), Arc::new(array)))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        let items = Column::plain(T::kind(), column.downcast::<LargeListArray>()?.value(row));
        (0..items.len()).map(|at| items.get(at)).collect()
    }

    fn validate(column: &Column) -> Result {
        super::value::load_all::<Option<Self>, Vec<_>>(column).map(drop)
    }
});
impl<T: Value<Present: ListItem>> ListItem for Vec<T> {}

/// A batch of the items of `rows` arrays, which can be given an axis for those rows.
pub trait Regroup {
    type Rows: Send + 'static;
    fn regroup(self, rows: usize, each: usize) -> Result<Self::Rows>;
}

impl<T: Send + 'static, D: Dimension<Larger: 'static>> Regroup for Array<T, D> {
    type Rows = Array<T, D::Larger>;

    fn regroup(self, rows: usize, each: usize) -> Result<Self::Rows> {
        let shape = [&[rows, each], &self.shape()[1..]].concat();
        Ok(self.into_shape_with_order(shape)?.into_dimensionality()?)
    }
}

impl<T: Send + 'static> Regroup for Vec<T> {
    type Rows = Vec<Vec<T>>;

    fn regroup(self, rows: usize, each: usize) -> Result<Self::Rows> {
        let mut items = self.into_iter();
        Ok((0..rows).map(|_| items.by_ref().take(each).collect()).collect())
    }
}

fn wrong_length(wanted: usize, found: usize) -> Error {
    error!(Shape, "expected a list of {wanted} items, found one of {found}")
}

impl<T, const N: usize> Storable for [T; N] {}
impl<T: Value<Present: ListItem, Batch: Regroup>, const N: usize> Present for [T; N] {}
impl<T: Value<Present: ListItem, Batch: Regroup>, const N: usize> ListItem for [T; N] {}
impl<T: Value<Present: ListItem, Batch: Regroup>, const N: usize> Value for [T; N] {
    type Present = Self;
    type Null = Required;
    type Loaded = Self;
    type Batch = <T::Batch as Regroup>::Rows;
    type Place = AnyTable;
    const IS_UUID: bool = T::IS_UUID;

    fn kind() -> Kind {
        Vec::<T>::kind()
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        Vec::<T>::collect(values.map(|value| value.map(Vec::from)))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        Self::try_from(Vec::<T>::read(column, row)?).map_err(|items| wrong_length(N, items.len()))
    }

    fn load(column: &Column, row: usize) -> Result<Self> {
        Self::read(column, row)
    }

    fn stack(column: &Column, stacker: &mut Stacker) -> Result<Self::Batch> {
        let lists = column.downcast::<LargeListArray>()?;
        if let Some((row, len)) = lists.offsets().lengths().enumerate().find(|it| it.1 != N) {
            return Err(wrong_length(N, len).at_position(row));
        }
        let items = lists.values().slice(lists.offsets()[0] as usize, lists.len() * N);
        let items = Column::plain(T::kind(), items);
        let required = if T::Null::NULLABLE { Ok(()) } else { items.require() };
        let stacked = required.and_then(|()| T::stack(&items, stacker));
        let at_row = |error: Error| match error.position() {
            Some(item) => error.at_position(item / N),
            None => error,
        };
        stacked.map_err(at_row)?.regroup(lists.len(), N)
    }

    fn validate(column: &Column) -> Result {
        super::value::load_all::<Option<Self>, Vec<_>>(column).map(drop)
    }
}
