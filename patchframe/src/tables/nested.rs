//! Nested structs from the members that a file has, which are matched as its columns are.

use super::json_lines::{members, unquoted};
use super::names::{self, Want};
use super::table::all_of;
use super::text::{self, Parser};
use crate::error::{Error, Result, error};
use crate::schema::{Column, FieldInfo, Kind};
use arrow_array::{Array, StringViewArray};
use arrow_buffer::NullBuffer;
use std::collections::BTreeSet;
use std::sync::Arc;

/// `len` structs of `fields`. `read` gives the member at a position among `names`, as a kind.
pub fn structs(
    fields: &Arc<[FieldInfo]>,
    names: &[String],
    read: impl Fn(usize, &Kind) -> Result<Column>,
    validity: Option<NullBuffer>,
    len: usize,
) -> Result<Column> {
    let (found, faults) = names::find(names, &names::wants(fields)?);
    all_of(faults)?;
    let member = |(field, at): (&FieldInfo, Option<usize>)| {
        let column = at.map_or_else(|| field.defaults(len), |at| read(at, &field.kind));
        let column = column.and_then(|column| field.completed(column)).and_then(|column| {
            let is_lost = |&row: &usize| {
                column.is_null(row) && validity.as_ref().is_none_or(|it| it.is_valid(row))
            };
            match (0..if field.nullable { 0 } else { len }).find(is_lost) {
                Some(row) => Err(error!(Null, "it is empty, and is no `Option`").at_position(row)),
                None => Ok(column),
            }
        });
        column.map_err(|error| error.about(format_args!("the member `{}`", field.column)))
    };
    let members = fields.iter().zip(found).map(member).collect::<Result<Vec<_>>>()?;
    Column::of_members(fields.clone(), &members, validity, len)
}

/// Structs from cells that are JSON objects. A key that an object lacks is null.
pub fn parse(
    cells: &StringViewArray,
    fields: &Arc<[FieldInfo]>,
    parser: &Parser,
) -> Result<Column> {
    let object = |(row, cell): (usize, _)| {
        let refusal =
            |text| error!(SchemaMismatch, "expected a JSON object, found {}", text::quote(text));
        let parsed = text::filled(cell).map(|text| members(text).map_err(|_| refusal(text)));
        parsed.transpose().map_err(|error: Error| error.at_position(row))
    };
    let objects = cells.iter().enumerate().map(object).collect::<Result<Vec<_>>>()?;
    let keys: BTreeSet<_> = objects.iter().flatten().flatten().map(|member| &member.0).collect();
    let mut names: Vec<_> = keys.into_iter().cloned().collect();
    let wants = names::wants(fields)?;
    let lacking = wants.iter().zip(names::candidates(&names, &wants));
    let lacking = lacking.filter(|(want, found)| want.required && found.is_empty());
    names.extend(lacking.map(|(Want { names, .. }, _)| names[0].clone()).collect::<Vec<_>>());
    let read = |at: usize, kind: &Kind| {
        let values =
            objects.iter().map(|it| Some(it.as_ref()?.iter().find(|it| it.0 == names[at])?.1));
        parser.parse(&unquoted(&values.collect(), matches!(kind, Kind::Number(_)))?, kind)
    };
    structs(fields, &names, read, Some(objects.iter().map(Option::is_some).collect()), cells.len())
}
