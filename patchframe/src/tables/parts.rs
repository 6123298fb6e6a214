//! The files of a table that a folder or a glob names, laid out as Spark, Hive and pyarrow do.

use super::fetch::Fetch;
use super::table::Cells;
use super::text::{Commas, Parser};
use super::{gzip, names};
use crate::array::DType;
use crate::error::{Error, Result, ensure};
use crate::formats::{TableFormat, has_suffix, listing};
use crate::io::file::{DataFile, FileAccess};
use crate::io::place;
use crate::schema::{Column, Kind};
use arrow_array::{StringViewArray, UInt32Array};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use std::ops::Deref;
use std::path::{Path, PathBuf};

/// What a folder's name holds for null.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// What else the Parquet files of a folder are called.
const PARQUET_SUFFIXES: [&str; 5] =
    ["parq", "parquet.gz", "parquet.gzip", "parquet.snappy", "parquet.zstd"];

pub struct PartFile {
    pub path: PathBuf,
    /// Every part has the same names, in the same order.
    pub keys: Vec<Key>,
}

/// A column that a folder such as `split=train` gives to all the rows below it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    pub value: Option<String>,
    /// The type that suits its values in all parts.
    pub kind: Kind,
}

impl Key {
    /// Its value as one row of `kind`.
    pub fn read(&self, kind: &Kind, mut parser: Parser) -> Result<Column> {
        parser.commas = Commas::Delimit;
        let cell = StringViewArray::from_iter([self.value.as_deref()]);
        parser.with_decimal_point().parse(&cell, kind)
    }
}

/// The files of `format`, or of any, in the order of their names.
#[cfg(feature = "parquet")]
pub fn list(pattern: &Path, format: Option<TableFormat>) -> Result<Vec<PartFile>> {
    list_named(pattern, format, None)
}

/// The same, with each file's name as the key `column` if there is one.
pub fn list_named(
    pattern: &Path,
    format: Option<TableFormat>,
    column: Option<&str>,
) -> Result<Vec<PartFile>> {
    let is_table = |path: &Path| {
        let is_named = match TableFormat::by_suffix(path) {
            Some(own) => format.is_none_or(|format| format == own),
            None => format == Some(TableFormat::Parquet) && is_parquet(path),
        };
        is_named && (place::is_file(path) || place::is_dangling(path))
    };
    let listing::Listing { root, mut paths, .. } = listing::list(pattern, &is_table)?;
    let below = |path: &Path| -> Vec<String> {
        let steps = path.strip_prefix(&root).into_iter().flatten();
        steps.map(|step| step.to_string_lossy().into_owned()).collect()
    };
    let is_aside = |name: &String| name.starts_with('_') && !name.contains('=');
    // What a job keeps beside its output, such as `_temporary/`, unless the pattern asks for it.
    if !below(pattern).iter().any(is_aside) {
        let whole_folder = below(pattern).is_empty();
        paths.retain(|path| {
            let mut names = below(path);
            // `_annotations.csv` is a table like any other.
            let is_text = TableFormat::by_suffix(path).is_some_and(|it| it != TableFormat::Parquet);
            names.truncate(names.len().saturating_sub(usize::from(is_text || !whole_folder)));
            !names.iter().any(is_aside)
        });
    }
    ensure!(
        !paths.is_empty(),
        Io,
        "{} has only files that a leading `_` sets aside; to read those, name them",
        pattern.display()
    );
    let folders = |path: &PathBuf| below(path.parent().unwrap_or(path));
    let mut keys = keys(&Vec::from_iter(paths.iter().map(folders)));
    if let Some(name) = column {
        for (keys, path) in keys.iter_mut().zip(&paths) {
            let plain = if gzip::is_named(path) { &path.with_extension("") } else { path };
            let value = listing::composed(&below(&plain.with_extension("")).join("/")).into_owned();
            keys.retain(|key| names::loosely(&key.name) != names::loosely(name));
            keys.push(Key { name: name.into(), value: Some(value), kind: Kind::Text });
        }
    }
    Ok(paths.into_iter().zip(keys).map(|(path, keys)| PartFile { path, keys }).collect())
}

/// Hive gives its files no suffix.
fn is_parquet(path: &Path) -> bool {
    let begins_so = || -> Result<bool> {
        let file = DataFile::open(path, FileAccess::Positioned)?;
        Ok(*file.fetch(0..file.len().min(4))? == *b"PAR1")
    };
    // A file that cannot be looked at is kept, so that reading it says why.
    has_suffix(path, &PARQUET_SUFFIXES)
        || (path.extension().is_none() && place::is_file(path) && begins_so().unwrap_or(true))
}

/// The keys of each file, from the names of the folders that it is in.
fn keys(folders: &[Vec<String>]) -> Vec<Vec<Key>> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pair = |folder: &String| {
        let (name, value) = folder.split_once('=').filter(|pair| !pair.0.is_empty())?;
        Some((decoded(name), (value != NULL).then(|| decoded(value))))
    };
    let pairs: Vec<Vec<_>> =
        folders.iter().map(|own| own.iter().filter_map(pair).collect()).collect();
    let (mut keys, mut seen) = (vec![Vec::new(); folders.len()], hashbrown::HashSet::new());
    for (name, _) in pairs.iter().flatten().filter(|pair| seen.insert(pair.0.clone())) {
        let values: Vec<_> =
            pairs.iter().map(|own| own.iter().rfind(|it| it.0 == *name)?.1.clone()).collect();
        // Digits that a number would not give back, as in `007`, stay text.
        let number = |text: &String| text.parse::<i64>().ok().filter(|n| n.to_string() == *text);
        let kind = match values.iter().flatten().map(number).collect::<Option<Vec<_>>>() {
            Some(all) if all.iter().any(|&n| i32::try_from(n).is_err()) => Kind::Number(DType::I64),
            Some(all) if !all.is_empty() => Kind::Number(DType::I32),
            _ => Kind::Text,
        };
        for (keys, value) in keys.iter_mut().zip(values) {
            keys.push(Key { name: name.clone(), value, kind: kind.clone() });
        }
    }
    keys
}

/// The columns of one part, and then those of its keys that it does not store itself.
pub struct Keyed<C> {
    cells: C,
    keys: Vec<Key>,
    names: Vec<String>,
    parser: Parser,
}

impl<C: Deref<Target: Cells>> Keyed<C> {
    pub fn new(cells: C, keys: &[Key], parser: Parser) -> Self {
        let keys = not_among(keys, cells.names());
        let names = cells.names().iter().chain(keys.iter().map(|key| &key.name)).cloned().collect();
        Self { cells, keys, names, parser }
    }

    fn key(&self, at: usize) -> Option<&Key> {
        self.keys.get(at.checked_sub(self.cells.names().len())?)
    }
}

/// The keys for which a file has no column of its own.
pub fn not_among(keys: &[Key], columns: &[String]) -> Vec<Key> {
    let is_new = |key: &&Key| {
        let name = names::loosely(&key.name);
        columns.iter().all(|column| names::loosely(column) != name)
    };
    keys.iter().filter(is_new).cloned().collect()
}

impl<C: Deref<Target: Cells> + Sync> Cells for Keyed<C> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn rows(&self) -> usize {
        self.cells.rows()
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        let Some(key) = self.key(at) else { return self.cells.read(at, kind) };
        let value = key.read(kind, self.parser).map_err(Error::without_position)?;
        value.take(&UInt32Array::from(vec![0; self.rows()]))
    }

    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        self.key(at)
            .map_or_else(|| self.cells.infer(at), |key| Ok((self.read(at, &key.kind)?, None)))
    }

    fn is_coarse(&self, at: usize) -> bool {
        self.key(at).is_none() && self.cells.is_coarse(at)
    }

    fn describe_null(&self, at: usize, row: usize) -> String {
        self.key(at).map_or_else(|| self.cells.describe_null(at, row), |_| "null".into())
    }

    fn line(&self, row: usize) -> Option<u64> {
        self.cells.line(row)
    }

    fn note(&self) -> Option<&str> {
        self.cells.note()
    }
}
