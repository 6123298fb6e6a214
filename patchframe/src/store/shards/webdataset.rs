//! An archive whose members are grouped into samples by their names.

use super::Fields;
use super::cells::{Shard, ShardCells, Values};
use crate::error::{Error, Result, bail, error};
use crate::formats::has_array_suffix;
use crate::io::container::{Inside, direct_path, no_member};
use crate::io::place;
use crate::schema::Kind;
use crate::tables::csv::decode;
use crate::tables::json_lines::{JsonCells, members};
use crate::tables::names;
use crate::tables::table::{Cells, all_of};
use crate::tables::text::{Parser, Spelling};
use arrow_array::{BinaryViewArray, StringViewArray};
use hashbrown::HashMap;
use std::path::Path;
use std::sync::Arc;

/// The columns that no member holds.
const GIVEN: [&str; 2] = ["key", "shard"];

#[derive(Default)]
struct Samples<'a> {
    keys: Vec<&'a str>,
    /// For each sample, the name of each member after the number of its column.
    members: Vec<Vec<(usize, &'a str)>>,
    /// Those that are given, and then each suffix.
    headers: Vec<String>,
}

impl<'a> Samples<'a> {
    fn of(names: Vec<&'a str>) -> Self {
        let mut samples = Self { headers: GIVEN.map(String::from).into(), ..Self::default() };
        let (mut rows, mut columns) = (HashMap::new(), HashMap::new());
        for name in names {
            let own = name.rsplit('/').next().unwrap_or(name);
            // A hidden file, or one with no suffix, is part of no sample.
            let Some((_, suffix)) = own.split_once('.').filter(|it| !it.0.is_empty()) else {
                continue;
            };
            let key = &name[..name.len() - suffix.len() - 1];
            let row = *rows.entry(key).or_insert_with(|| {
                samples.keys.push(key);
                samples.members.push(Vec::new());
                samples.keys.len() - 1
            });
            let column = *columns.entry(suffix.to_lowercase()).or_insert_with_key(|suffix| {
                samples.headers.push(suffix.replace('.', "_"));
                samples.headers.len() - 1
            });
            samples.members[row].push((column, name));
        }
        samples
    }

    fn lacks_array(&self, row: usize) -> Error {
        let own = Vec::from_iter(self.members[row].iter().map(|member| member.1));
        let advice = "a field that is not named after a suffix takes an array of any, and an `Option` may be absent";
        error!(Null, "the sample has no such member among {own:?}; {advice}").at_row(self.keys[row])
    }

    /// Each sample's one member that `is_meant`.
    fn each(&self, is_meant: impl Fn(usize, &str) -> bool) -> Result<Vec<Option<&'a str>>> {
        let only = |members: &Vec<(usize, &'a str)>| {
            let mut meant = members.iter().filter(|it| is_meant(it.0, it.1)).map(|it| it.1);
            match (meant.next(), meant.next()) {
                (Some(one), Some(other)) => bail!(
                    SchemaMismatch,
                    "it may be {one:?} or {other:?}; give each suffix a field of its own, named after it"
                ),
                (only, _) => Ok(only),
            }
        };
        self.members.iter().map(only).collect()
    }
}

pub fn read(shard: &Path, fields: &Fields) -> Result<Shard> {
    let top = Inside::of_folder(shard)?.ok_or_else(no_member)?;
    let (samples, parser) =
        (Samples::of(top.files_in_order()?), Parser::new(&Spelling::default())?);
    let optional = Vec::from_iter(fields.wants.iter().map(|want| want.optional()));
    let (found, faults) = names::find(&samples.headers, &optional);
    all_of(faults)?;

    let is_unnamed = |at: &usize| fields.is_array[*at] && found[*at].is_none();
    let unnamed = Vec::from_iter((0..found.len()).filter(is_unnamed));
    let mut values = Vec::new();
    for (at, column) in found.iter().enumerate() {
        let is_spare =
            |column, name: &str| !found.contains(&Some(column)) && has_array_suffix(name.as_ref());
        let is_needed =
            fields.is_array[at] && fields.wants[at].field.as_ref().is_some_and(|it| !it.nullable);
        let each = |is_meant: &dyn Fn(usize, &str) -> bool| {
            let names = samples.each(is_meant)?;
            match names.iter().position(Option::is_none).filter(|_| is_needed) {
                Some(row) => Err(samples.lacks_array(row)),
                None => Ok(names),
            }
        };
        let own = || match *column {
            Some(0) => Ok(texts(samples.keys.iter().copied().map(Some))),
            Some(1) => {
                let name = shard.file_name().unwrap_or_default().to_string_lossy();
                Ok(texts(samples.keys.iter().map(|_| Some(&*name))))
            }
            Some(column) => of_members(shard, &each(&|own, _| own == column)?, fields, at),
            None if unnamed == [at] && !is_suffix(&fields.wants[at].names[0]) => {
                of_members(shard, &each(&is_spare)?, fields, at)
            }
            None => Ok(Values::Absent),
        };
        values.push(own().map_err(|error: Error| error.in_field(&fields.wants[at].names[0]))?);
    }

    let in_json =
        |at: usize, values: &Values| !fields.is_array[at] && matches!(values, Values::Absent);
    let needs_json = values.iter().enumerate().any(|(at, values)| in_json(at, values));
    let objects = if needs_json { json_lines(shard, &samples)? } else { String::new() };
    let table = JsonCells::new(&objects, None, parser)?;
    for (at, found) in names::candidates(table.names(), &optional).into_iter().enumerate() {
        match found[..] {
            [column] if in_json(at, &values[at]) => values[at] = Values::InTable(column),
            [_, _, ..] if in_json(at, &values[at]) => {
                all_of(names::find(table.names(), &optional[at..=at]).1)?
            }
            _ => {}
        }
    }
    let headers = samples.headers.iter().chain(table.names()).cloned().collect();
    ShardCells {
        values,
        table: &table,
        rows: samples.keys.len(),
        keys: &samples.keys,
        headers,
        parser,
    }
    .read(fields)
}

/// Whether a field of this name, such as `png` or `seg_png`, can only mean that suffix.
fn is_suffix(name: &str) -> bool {
    has_array_suffix(format!("a.{}", name.replace('_', ".")).as_ref())
}

fn texts(each: impl Iterator<Item = Option<impl AsRef<str>>>) -> Values {
    Values::Own(Arc::new(StringViewArray::from_iter(each)))
}

fn text_of(member: &Path) -> Result<String> {
    let read = || Ok(decode(&place::read(member)?, None)?.0.into_owned());
    read().map_err(|error: Error| error.in_file(member))
}

/// The members' paths if they are arrays, and otherwise what they hold.
fn of_members(
    shard: &Path,
    names: &[Option<&str>],
    fields: &Fields,
    want: usize,
) -> Result<Values> {
    fn each<T>(names: &[Option<&str>], read: impl Fn(&str) -> Result<T>) -> Result<Vec<Option<T>>> {
        names.iter().map(|name| name.map(&read).transpose()).collect()
    }
    if names.iter().all(Option::is_none) {
        return Ok(Values::Absent);
    }
    if fields.kind(want) == Some(&Kind::Bytes) {
        let all = each(names, |name| place::read(&shard.join(name)))?;
        return Ok(Values::Own(Arc::new(BinaryViewArray::from_iter(all))));
    }
    let text = |name: &str| match fields.is_array[want] || has_array_suffix(name.as_ref()) {
        true => direct_path(&shard.join(name))?
            .into_os_string()
            .into_string()
            .map_err(|_| error!(Unsupported, "its path is not valid Unicode; rename it")),
        false => text_of(&shard.join(name)),
    };
    Ok(texts(each(names, text)?.into_iter()))
}

/// Each sample's `.json` member, on a line.
fn json_lines(shard: &Path, samples: &Samples<'_>) -> Result<String> {
    let mut lines = String::new();
    for name in samples.each(|column, _| samples.headers[column] == "json")? {
        let member = shard.join(name.unwrap_or_default());
        // JSON has no line end inside a value.
        let line = name.map_or(Ok("{}".into()), |_| text_of(&member))?.replace(['\r', '\n'], " ");
        members(&line).map_err(|error| error.in_file(&member))?;
        lines.extend([&line, "\n"]);
    }
    Ok(lines)
}
