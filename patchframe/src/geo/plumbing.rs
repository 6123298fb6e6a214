//! All that this module takes from the crate's insides: finding and fetching files, and typing tables.

use crate::dataset::Dataset;
use crate::error::{Error, Result, error};
use crate::formats::listing;
use crate::schema::{Bytes, Column, Kind, Schema};
use crate::source::AnyLazy;
use crate::tables::arrow::ArrowCells;
use crate::tables::json_lines::{self, JsonCells};
use crate::tables::table::{self, Cells};
use crate::tables::text::Parser;
use crate::tables::{Load, names};
use arrow_array::RecordBatch;
use std::path::{Path, PathBuf};

pub use crate::io::atomic::{create_folder, scratch_folder};
pub use crate::io::place::{canonical, ensure_writable, is_file};
pub use crate::tables::fetch::whole as read;
#[cfg(feature = "parquet")]
pub use crate::tables::parquet::decode as decode_parquet;

pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    crate::error::catching("the file is damaged", work)
}

pub fn text(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>> {
    Ok(crate::tables::csv::decode(bytes, None)?.0)
}

/// The files of a glob, or those with these suffixes in a folder, each after its name as `discover` gives it.
pub fn list(pattern: &Path, suffixes: &[&str]) -> Result<Vec<(String, PathBuf)>> {
    let found = listing::list(pattern, &|path| crate::formats::has_suffix(path, suffixes))?;
    let named = |path: PathBuf| {
        let below = path.strip_prefix(&found.root).unwrap_or(&path).with_extension("");
        let name = Vec::from_iter(below.iter().map(|it| it.to_string_lossy())).join("/");
        (listing::composed(&name).into_owned(), path)
    };
    Ok(found.paths.into_iter().map(named).collect())
}

/// The files that an array is made from.
pub fn files_of(array: &AnyLazy, visit: &mut dyn FnMut(&Path)) -> Result {
    array.item.files(None, visit)
}

pub enum Properties {
    /// One JSON object on each line.
    Lines(String),
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Batches(Vec<RecordBatch>),
}

/// Properties, and after them columns that are ready.
struct Beside<'a> {
    properties: &'a dyn Cells,
    ready: Vec<Column>,
    names: Vec<String>,
    locate: &'a (dyn Fn(Error, usize) -> Error + Sync),
}

impl Cells for Beside<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn rows(&self) -> usize {
        self.ready[0].len()
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        match at.checked_sub(self.properties.names().len()).map(|own| &self.ready[own]) {
            Some(column) if column.kind == *kind => Ok(column.clone()),
            Some(column) => {
                Err(error!(SchemaMismatch, "expected `{kind}`, found `{}`", column.kind))
            }
            None => self.properties.read(at, kind),
        }
    }

    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        match at.checked_sub(self.properties.names().len()) {
            Some(own) => Ok((self.ready[own].clone(), None)),
            None => self.properties.infer(at),
        }
    }

    fn locate(&self, error: Error) -> Error {
        match error.position() {
            Some(row) => (self.locate)(error.without_position(), row),
            None => error,
        }
    }
}

/// The rows of `S`, whose first field of bytes takes the shapes. `locate` names a row in an error.
pub fn table<S: Load>(
    properties: Properties,
    shapes: Vec<Option<Bytes>>,
    files: Option<(&str, Vec<String>)>,
    locate: &(dyn Fn(Error, usize) -> Error + Sync),
) -> Result<Dataset<S>> {
    let layout = S::layout()?;
    let wants = layout.as_ref().map(|layout| names::wants(&layout.fields)).transpose()?;
    let (json, mut arrow);
    let properties: &dyn Cells = match &properties {
        Properties::Lines(text) => {
            json = JsonCells::new(text, wants.as_deref(), Parser::default())?;
            &json
        }
        Properties::Batches(all) => {
            arrow = ArrowCells::new(all[0].schema(), Parser::default());
            arrow.extend(all.iter().cloned().map(Ok))?;
            &arrow
        }
    };
    let mut names = properties.names().to_vec();
    let own = layout.iter().flat_map(|it| &it.fields).find(|field| field.kind == Kind::Bytes);
    let unused = if names.iter().any(|name| name == "shape") { "geometry" } else { "shape" };
    let mut ready =
        vec![(own.map_or(unused, |field| &field.column).to_owned(), Column::of(shapes)?)];
    if let Some((name, files)) = files {
        ready.push((name.to_owned(), Column::of(files)?));
    }
    names
        .iter_mut()
        .filter(|name| ready.iter().any(|(own, _)| own == *name))
        .for_each(String::clear);
    names.extend(ready.iter().map(|(name, _)| name.clone()));
    let cells =
        Beside { properties, ready: ready.into_iter().map(|it| it.1).collect(), names, locate };
    table::frame(&cells, layout, None).map(Dataset::from_frame)
}

/// The first column of bytes, and the others as one JSON object on each line.
pub fn features<S: Schema>(rows: &Dataset<S>) -> Result<(Vec<Option<Bytes>>, String)> {
    let (mut columns, mut lines) = (rows.frame().flat()?, Vec::new());
    let at = columns.iter().position(|flat| flat.column.kind == Kind::Bytes);
    let shapes = columns
        .remove(at.ok_or_else(|| error!(SchemaMismatch, "no field holds a `Shape`"))?)
        .column;
    json_lines::write(&mut lines, &columns, rows.len())?;
    let shapes = (0..rows.len()).map(|row| shapes.get(row)).collect::<Result<_>>()?;
    Ok((shapes, String::from_utf8(lines).map_err(Error::other)?))
}

/// One element, if the type can hold the value.
pub fn encoded(value: crate::array::Fill, dtype: crate::array::DType) -> Option<Vec<u8>> {
    value.encode(dtype).ok()
}
