//! Structs inside a field.

use super::cursor::{RowReader, RowWriter};
use super::layout::Layout;
use super::value::{AnyTable, Storable, for_each_row, load_all};
use super::{Column, FieldInfo, Kind, ListItem, Present, Required, Value};
use crate::batch::Stacker;
use crate::error::Result;
use arrow_array::{Array, ArrayRef, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::Field;
use std::sync::Arc;

/// A struct with `#[derive(Value)]`.
#[doc(hidden)]
pub trait Members: Sized + Send + Sync + 'static {
    fn describe(layout: &mut Layout);
    fn write(self, row: &mut RowWriter);
    fn read(row: &mut RowReader<'_>) -> Result<Self>;
}

/// The stored form of such a struct.
#[doc(hidden)]
pub struct Nested<T>(pub T);

fn layout<T: Members>() -> Layout {
    let mut layout = Layout::default();
    T::describe(&mut layout);
    layout
}

impl<T> Storable for Nested<T> {}
impl<T: Members> Present for Nested<T> {}
impl<T: Members> ListItem for Nested<T> {}
impl<T: Members> Value for Nested<T> {
    type Present = Self;
    type Null = Required;
    type Loaded = Self;
    type Batch = Vec<T>;
    type Place = AnyTable;

    fn kind() -> Kind {
        Kind::Struct(layout::<T>().fields.into())
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let values: Vec<_> = values.map(|value| value.map(|value| value.0)).collect();
        let (Layout { fields, fault, .. }, len) = (layout::<T>(), values.len());
        fault.map_or(Ok(()), Err)?;
        let validity = values.iter().map(Option::is_some).collect();
        let members = RowWriter::optional_columns(&fields, values, T::write)?;
        Column::of_members(fields.into(), &members, Some(validity), len)
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        let (fields, members) = column.members()?;
        T::read(&mut RowReader::new(fields, &members, row)).map(Self)
    }

    fn load(column: &Column, row: usize) -> Result<Self> {
        Self::read(column, row)
    }

    fn stack(column: &Column, _: &mut Stacker) -> Result<Vec<T>> {
        let (fields, members) = column.members()?;
        for_each_row(column, |row| T::read(&mut RowReader::new(fields, &members, row)))
    }

    fn validate(column: &Column) -> Result {
        load_all::<Option<Self>, Vec<_>>(column).map(drop)
    }
}

impl Column {
    /// Nested structs, from one column for each of `fields`.
    pub(crate) fn of_members(
        fields: Arc<[FieldInfo]>,
        members: &[Self],
        validity: Option<NullBuffer>,
        len: usize,
    ) -> Result<Self> {
        let arrays = members.iter().map(|member| member.array().cloned());
        let array = struct_array(&fields, arrays.collect::<Result<_>>()?, validity, len)?;
        Ok(Self::plain(Kind::Struct(fields), array))
    }

    /// The members of nested structs. What they hold in the rows of a null struct means nothing.
    pub(crate) fn members(&self) -> Result<(&[FieldInfo], Vec<Self>)> {
        let Kind::Struct(fields) = &self.kind else { return self.mismatch("nested structs") };
        let arrays = fields.iter().zip(self.downcast::<StructArray>()?.columns());
        Ok((
            fields,
            arrays.map(|(it, array)| Self::plain(it.kind.clone(), array.clone())).collect(),
        ))
    }

    /// One member of nested structs, which is null where they are.
    pub(crate) fn member(&self, name: &str) -> Result<Self> {
        let (fields, members) = self.members()?;
        let rows = (0..self.len()).map(|row| (!self.is_null(row)).then_some(row as u32));
        members[FieldInfo::find(fields, name)?].take(&rows.collect())
    }
}

fn struct_array(
    fields: &[FieldInfo],
    arrays: Vec<ArrayRef>,
    validity: Option<NullBuffer>,
    len: usize,
) -> Result<ArrayRef> {
    let field = |(it, array): (&FieldInfo, &ArrayRef)| {
        Field::new(&*it.column, array.data_type().clone(), true)
    };
    let named = fields.iter().zip(&arrays).map(field).collect();
    Ok(Arc::new(StructArray::try_new_with_length(named, arrays, validity, len)?))
}

/// `structs`, whose members are `fields`, with what `change` makes of each member.
pub fn map_members(
    structs: &StructArray,
    fields: &[FieldInfo],
    change: impl Fn(&ArrayRef, &Kind) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let arrays = structs.columns().iter().zip(fields).map(|(array, it)| change(array, &it.kind));
    struct_array(fields, arrays.collect::<Result<_>>()?, structs.nulls().cloned(), structs.len())
}
