//! Walks a table's fields in order, on behalf of derived code.

use super::record::View;
use super::{Column, FieldInfo, Nullability, Record, Schema, Value, composite};
use crate::batch::Stacker;
use crate::error::{Error, Result};
use arrow_array::UInt32Array;
use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;

/// Where an expression is kept: in which verb's arena, and where in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Slot {
    pub(crate) scope: u64,
    pub(crate) index: u32,
}

/// The name and the slot of each field.
#[doc(hidden)]
pub type Slots = Vec<(Cow<'static, str>, Slot)>;

/// Lists one field.
#[doc(hidden)]
pub fn list_field(name: &'static str, slot: Slot, out: &mut Slots) {
    out.push((name.into(), slot));
}

/// Lists the fields of `S` under `prefix`.
#[doc(hidden)]
pub fn list_prefixed<S: Schema, V: View>(prefix: &str, fields: S::Fields<V>, out: &mut Slots) {
    let start = out.len();
    S::slots::<V>(fields, out);
    for (name, _) in out[start..].iter_mut().filter(|_| !prefix.is_empty()) {
        *name = format!("{prefix}{name}").into();
    }
}

/// Lists the labels of an index of several fields, which are listed already.
#[doc(hidden)]
pub fn list_composite<V: View>(parts: &[&str], out: &mut Slots) {
    let slot = |part: &&str| out.iter().rfind(|(name, _)| name == part).map(|listed| listed.1);
    let slots: Vec<_> = parts.iter().filter_map(slot).collect();
    out.push((composite::name(parts).into(), V::composite(&slots)));
}

/// The fields from `start` to the start of the next part.
fn part(fields: &[FieldInfo], start: usize) -> Range<usize> {
    start..(start + 1..fields.len()).find(|&at| fields[at].starts_part).unwrap_or(fields.len())
}

/// Hands out the handle of each field in turn.
#[doc(hidden)]
pub struct Cursor<'a> {
    pub(crate) fields: &'a [FieldInfo],
    pub(crate) slot: &'a dyn Fn(usize) -> Slot,
    pub(crate) at: usize,
}

impl Cursor<'_> {
    pub fn handle<V: View, T: Value>(&mut self) -> V::Handle<T> {
        self.at += 1;
        V::handle((self.slot)(self.at - 1))
    }

    /// Passes over the labels of an index of several fields.
    pub fn skip(&mut self) {
        self.at += 1;
    }

    /// The first slot of the next part, and its number of fields.
    pub(crate) fn take_part(&mut self) -> (Slot, u32) {
        let part = part(self.fields, self.at);
        self.at = part.end;
        ((self.slot)(part.start), part.len() as u32)
    }
}

/// The view that has no handles, for counting a schema's fields.
enum Counting {}

impl View for Counting {
    type Handle<T: Value> = ();

    fn handle<T: Value>(_: Slot) {}

    fn slot<T: Value>((): ()) -> Slot {
        Slot { scope: 0, index: 0 }
    }
}

/// Reads each field of one row in turn.
#[doc(hidden)]
pub struct RowReader<'a> {
    fields: &'a [FieldInfo],
    columns: &'a [Column],
    at: usize,
    row: usize,
}

impl<'a> RowReader<'a> {
    /// `fields` names the columns in errors, and may be empty.
    pub(crate) fn new(fields: &'a [FieldInfo], columns: &'a [Column], row: usize) -> Self {
        Self { fields, columns, at: 0, row }
    }

    /// # Errors
    /// If a cell cannot be read as a `T`.
    pub fn take<T: Value>(&mut self) -> Result<T> {
        self.next(Column::get::<T>)
    }

    /// Passes over the labels of an index of several fields.
    pub fn skip(&mut self) {
        self.at += 1;
    }

    pub(crate) fn load<T: Value>(&mut self) -> Result<T::Loaded> {
        self.next(Column::load::<T>)
    }

    pub(crate) fn next<T>(&mut self, read: impl FnOnce(&Column, usize) -> Result<T>) -> Result<T> {
        self.at += 1;
        read(&self.columns[self.at - 1], self.row)
            .map_err(|error| named(error, self.fields, self.at - 1).at_position(self.row))
    }

    pub(crate) fn take_part(&mut self) -> Result<(Vec<FieldInfo>, Vec<Column>)> {
        let part = part(self.fields, self.at);
        self.at = part.end;
        let cells = self.columns[part.clone()].iter().map(|c| c.take_range(self.row..self.row + 1));
        Ok((self.fields[part].to_vec(), cells.collect::<Result<_>>()?))
    }

    /// A row of `S`, or `None` if every one of its fields is null.
    ///
    /// # Errors
    /// If only some are, of which one may not be.
    pub fn take_optional<S: Schema>(&mut self) -> Result<Option<S>> {
        let end = end_of::<S>(self.fields, self.at);
        if self.columns[self.at..end].iter().all(|column| column.is_null(self.row)) {
            self.at = end;
            return Ok(None);
        }
        S::read(self).map(Some)
    }

    /// Like [`take_optional`](Self::take_optional), where another side has filled some fields. Such
    /// values do not make a row unless they give it all that it requires.
    pub(crate) fn take_complete<S: Schema>(&mut self) -> Result<Option<S>> {
        let end = end_of::<S>(self.fields, self.at);
        let row = self.take_optional();
        self.at = end;
        row.or_else(
            |error| if error.kind() == crate::ErrorKind::Null { Ok(None) } else { Err(error) },
        )
    }
}

/// Where the fields of `S` end, if they begin at `start`.
pub fn end_of<S: Schema>(fields: &[FieldInfo], start: usize) -> usize {
    let mut cursor = Cursor { fields, slot: &|_| Counting::slot::<bool>(()), at: start };
    S::handles::<Counting>(&mut cursor);
    cursor.at
}

fn named(error: crate::Error, fields: &[FieldInfo], at: usize) -> crate::Error {
    match fields.get(at) {
        Some(field) => error.in_field(&field.name),
        None => error,
    }
}

/// Stacks each field of many rows in turn.
#[doc(hidden)]
pub struct BatchReader<'a> {
    fields: &'a [FieldInfo],
    columns: &'a [Column],
    at: usize,
    stacker: &'a mut Stacker,
}

impl<'a> BatchReader<'a> {
    pub(crate) fn new(
        fields: &'a [FieldInfo],
        columns: &'a [Column],
        stacker: &'a mut Stacker,
    ) -> Self {
        Self { fields, columns, at: 0, stacker }
    }

    /// # Errors
    /// If a cell cannot be read as a `T`.
    pub fn take<T: Value>(&mut self) -> Result<T::Batch> {
        self.next(|column, stacker| {
            if !T::Null::NULLABLE {
                column.require()?;
            }
            T::stack(column, stacker)
        })
    }

    /// Passes over the labels of an index of several fields.
    pub fn skip(&mut self) {
        self.at += 1;
    }

    /// The rows of a struct that is flattened under `Option`.
    ///
    /// # Errors
    /// If one cannot be read.
    pub fn take_optional<S: Schema>(&mut self) -> Result<Vec<Option<S>>> {
        let Self { fields, columns, at, .. } = *self;
        self.at = end_of::<S>(fields, at);
        (0..columns[at].len())
            .map(|row| RowReader { fields, columns, at, row }.take_optional())
            .collect()
    }

    pub(crate) fn next<B>(
        &mut self,
        stack: impl FnOnce(&Column, &mut Stacker) -> Result<B>,
    ) -> Result<B> {
        self.at += 1;
        self.stacker.begin_column(self.at - 1);
        stack(&self.columns[self.at - 1], self.stacker)
            .map_err(|e| named(e, self.fields, self.at - 1))
    }
}

/// Gathers rows, field by field.
#[doc(hidden)]
pub struct RowWriter {
    columns: Vec<Gathered>,
    at: usize,
}

/// Makes columns for the first of the fields that it is given.
type Finish = fn(Box<dyn Any>, &[FieldInfo]) -> Result<Vec<Column>>;

struct Gathered {
    values: Box<dyn Any>,
    finish: Finish,
}

const IN_ORDER: &str = "every row writes the same types in the same order";

impl RowWriter {
    fn gather<T: 'static>(&mut self, value: T, finish: Finish) {
        if self.at == self.columns.len() {
            self.columns.push(Gathered { values: Box::new(Vec::<T>::new()), finish });
        }
        self.columns[self.at].values.downcast_mut::<Vec<T>>().expect(IN_ORDER).push(value);
        self.at += 1;
    }

    pub fn put<T: Value>(&mut self, value: T) {
        self.gather(value, |values, fields| {
            let column = Column::of(*values.downcast::<Vec<T>>().expect(IN_ORDER));
            Ok(vec![column.map_err(|error| error.in_field(&fields[0].name))?])
        });
    }

    /// Writes a struct that is flattened under `Option`.
    pub fn put_optional<S: Record>(&mut self, row: Option<S>) {
        self.gather(row, |rows, fields| {
            let rows = *rows.downcast::<Vec<Option<S>>>().expect(IN_ORDER);
            Self::optional_columns(&fields[..end_of::<S>(fields, 0)], rows, S::write)
        });
    }

    /// The columns of `rows`, whose fields are `fields`.
    pub(crate) fn columns<S>(
        fields: &[FieldInfo],
        rows: impl IntoIterator<Item = S>,
        write: impl Fn(S, &mut Self),
    ) -> Result<Vec<Column>> {
        let mut writer = Self { columns: Vec::new(), at: 0 };
        for row in rows {
            writer.at = 0;
            write(row, &mut writer);
        }
        let (mut gathered, mut columns) = (writer.columns.into_iter(), Vec::<Column>::new());
        while let Some(field) = fields.get(columns.len()) {
            if field.is_composite() {
                let part =
                    |part: &FieldInfo| Ok(columns[FieldInfo::find(fields, &part.name)?].clone());
                let parts = field.parts.iter().map(part).collect::<Result<Vec<_>>>()?;
                columns.push(composite::labels(&parts)?);
            } else if let Some(Gathered { values, finish }) = gathered.next() {
                columns.extend(finish(values, &fields[columns.len()..])?);
            } else {
                columns.push(Column::nulls(&field.kind, 0));
            }
        }
        Ok(columns)
    }

    /// Like [`columns`](Self::columns), with nulls for each row that is absent.
    pub(crate) fn optional_columns<S>(
        fields: &[FieldInfo],
        rows: Vec<Option<S>>,
        write: impl Fn(S, &mut Self),
    ) -> Result<Vec<Column>> {
        let mut next = 0..;
        let places: UInt32Array =
            rows.iter().map(|row| row.as_ref().and_then(|_| next.next())).collect();
        let among_all = |error: Error| {
            let row = |own| places.iter().position(|place| place == Some(own as u32));
            error.position().and_then(row).into_iter().fold(error, Error::at_position)
        };
        let present =
            Self::columns(fields, rows.into_iter().flatten(), write).map_err(among_all)?;
        present.iter().map(|column| column.take(&places)).collect()
    }
}
