//! One shard as a table, with a column for each that a struct wants.

use super::Fields;
use crate::error::{Error, Result};
use crate::schema::{Column, Kind};
use crate::tables::arrow::{convert, natural};
use crate::tables::names::{self, Want};
use crate::tables::table::{self, Cells};
use crate::tables::text::Parser;
use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;

/// Where a wanted column's values are.
pub enum Values {
    /// Text or bytes.
    Own(ArrayRef),
    /// In this column of the shard's table.
    InTable(usize),
    Absent,
}

/// The columns of a struct, with paths in place of arrays.
pub struct Shard {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// For each want, whether the shard has it.
    pub has: Vec<bool>,
    /// All that it has to offer.
    pub headers: Vec<String>,
}

pub struct ShardCells<'a> {
    /// For each want.
    pub values: Vec<Values>,
    pub table: &'a dyn Cells,
    pub rows: usize,
    /// What each row is called, if not by its number.
    pub keys: &'a [&'a str],
    pub headers: Vec<String>,
    pub parser: Parser,
}

/// The error for a required column that is not among `headers`.
pub fn no_column(headers: &[String], want: &Want) -> Error {
    names::find(headers, std::slice::from_ref(want)).1.remove(0)
}

/// Each column under the name that it is wanted by.
struct Named<'a>(ShardCells<'a>, Vec<String>);

impl ShardCells<'_> {
    pub fn read(self, fields: &Fields) -> Result<Shard> {
        let has = Vec::from_iter(self.values.iter().map(|it| !matches!(it, Values::Absent)));
        let mut names = Vec::new();
        for (want, has) in fields.wants.iter().zip(&has) {
            let may_be_null =
                self.rows == 0 || want.field.as_ref().is_some_and(|field| field.nullable);
            if !has && want.required && !may_be_null {
                return Err(no_column(&self.headers, want));
            }
            names.push(if *has || want.required { want.names[0].clone() } else { String::new() });
        }
        let named = Named(self, names);
        let columns = table::typed(&named, &fields.flat)?;
        Ok(Shard { columns, rows: named.0.rows, has, headers: named.0.headers })
    }
}

impl Cells for Named<'_> {
    fn names(&self) -> &[String] {
        &self.1
    }

    fn rows(&self) -> usize {
        self.0.rows
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        let ShardCells { values, table, rows, parser, .. } = &self.0;
        match &values[at] {
            Values::Own(own) => match own.as_string_view_opt().filter(|_| *kind != Kind::Text) {
                Some(text) => parser.parse(text, kind),
                None => convert(own, kind, parser),
            },
            Values::InTable(at) => table.read(*at, kind),
            Values::Absent => Ok(Column::nulls(kind, *rows)),
        }
    }

    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        match &self.0.values[at] {
            Values::Own(own) => Ok((natural(own, &self.0.parser)?, None)),
            Values::InTable(at) => self.0.table.infer(*at),
            Values::Absent => Ok((Column::nulls(&Kind::Text, self.0.rows), None)),
        }
    }

    fn is_coarse(&self, at: usize) -> bool {
        matches!(self.0.values[at], Values::InTable(at) if self.0.table.is_coarse(at))
    }

    fn describe_null(&self, at: usize, row: usize) -> String {
        match self.0.values[at] {
            Values::InTable(at) => self.0.table.describe_null(at, row),
            _ => "no such member".into(),
        }
    }

    fn locate(&self, error: Error) -> Error {
        match error.position().and_then(|row| self.0.keys.get(row)) {
            Some(key) => error.without_position().at_row(key),
            None => error,
        }
    }
}
