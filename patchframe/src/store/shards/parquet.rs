//! A Parquet file whose columns of bytes are files.

use super::Fields;
use super::cells::{Shard, ShardCells, Values};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::io::file::{DataFile, FileAccess};
use crate::schema::Kind;
use crate::tables::parquet::{RowGroups, read_file};
use crate::tables::parts::{Key, Keyed};
use crate::tables::table::{Cells, all_of};
use crate::tables::text::{Parser, Spelling};
use crate::tables::{fetch, names};
use arrow_array::StringViewArray;
use arrow_schema::DataType;
use std::path::Path;
use std::sync::Arc;

pub fn read(shard: &Path, keys: &[Key], fields: &Fields) -> Result<Shard> {
    let (groups, parser) =
        (RowGroups::as_stored(fetch::open(shard)?)?, Parser::new(&Spelling::default())?);
    let (stored, rows) = (groups.schema().fields(), groups.sizes().sum());
    let headers = Vec::from_iter(stored.iter().map(|field| field.name().clone()));
    let mut wants = Vec::from_iter(fields.wants.iter().map(|want| want.optional()));
    let (found, faults) = names::find(&headers, &wants);
    all_of(faults)?;

    let mut values = Vec::new();
    for (at, column) in found.into_iter().enumerate() {
        let is_path = |column: &usize| {
            fields.is_array[at]
                || (fields.kind(at) == Some(&Kind::Text) && is_file(stored[*column].data_type()))
        };
        let Some(column) = column.filter(is_path) else {
            values.push(Values::Absent);
            continue;
        };
        let (name, stored) = (&headers[column], stored[column].data_type());
        ensure!(
            is_file(stored) || stored.is_binary(),
            SchemaMismatch,
            "the column {name:?} holds {stored}, and not the bytes of files; open a column of paths with `open_in`"
        );
        let is_optional = wants[at].field.as_ref().is_some_and(|field| field.nullable);
        values.push(paths(&shard.join(name), rows, is_optional && groups.may_have_nulls(column))?);
        // No column of bytes is decoded now.
        wants[at].names = vec![String::new()];
    }
    let table = read_file(shard, keys, Some(&wants), parser)?;
    let table = Keyed::new(&table, keys, parser);
    for (values, column) in values.iter_mut().zip(names::find(table.names(), &wants).0) {
        column.into_iter().for_each(|column| *values = Values::InTable(column));
    }
    ShardCells { values, table: &table, rows, keys: &[], headers, parser }.read(fields)
}

/// Whether it is how Hugging Face stores a file.
fn is_file(stored: &DataType) -> bool {
    let DataType::Struct(members) = stored else { return false };
    members.find("bytes").is_some_and(|(_, member)| member.data_type().is_binary())
}

/// The path of each row's value. Finding the nulls reads the column.
fn paths(column: &Path, rows: usize, finds_nulls: bool) -> Result<Values> {
    let column = column
        .to_str()
        .ok_or_else(|| error!(Unsupported, "its path is not valid Unicode; rename it"))?;
    let path = |row: usize| {
        let path = format!("{column}/{row}");
        match finds_nulls.then(|| DataFile::open(path.as_ref(), FileAccess::Positioned)) {
            Some(Err(error)) if error.kind() == ErrorKind::Null => Ok(None),
            Some(Err(error)) => Err(error),
            _ => Ok(Some(path)),
        }
    };
    Ok(Values::Own(Arc::new((0..rows).map(path).collect::<Result<StringViewArray>>()?)))
}
