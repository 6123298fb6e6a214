//! Datasets whose arrays are packed into shards: WebDataset's tar files, and Parquet files.

mod cells;
mod names;
#[cfg(feature = "parquet")]
mod parquet;
mod webdataset;

use crate::dataset::{Dataset, Frame, Provenance};
use crate::error::{Error, Result, bail};
use crate::expr::open::Opening;
use crate::formats::any_format;
use crate::io::container::is_named_as_archive;
use crate::io::place;
use crate::schema::internal::Layout;
use crate::schema::{Column, Kind, Record};
use crate::tables::names::Want;
use crate::tables::parts::PartFile;
use crate::util::parallel;
use crate::util::url::{is_url, redacted};
use cells::{Shard, no_column};
use std::path::Path;

/// So few archives are fetched at a time that the disk cache holds each until its labels are read.
const ARCHIVES_AT_ONCE: usize = 4;

impl<S: Record> Dataset<S> {
    /// One row for each sample of a WebDataset, or of Parquet files that hold audio or pictures as
    /// Hugging Face's do. The arrays stay in the shards, and are read from there when they are needed.
    ///
    /// `pattern` is a file, a folder, a glob or a range such as `train-{000..127}.tar`, on a disk or at
    /// a URL. Each kind of shard needs its cargo feature: `tar`, `zip` or `parquet`.
    ///
    /// In an archive, the members whose names agree up to the first dot are one sample. A field takes:
    ///
    /// | Field | Value |
    /// | --- | --- |
    /// | `key`, `shard` | The name that the sample's members share, and that of its archive |
    /// | Named as a suffix, such as `cls`, `txt`, `jpg` or `seg_png` | That member's text, bytes or array |
    /// | One array field of any other name | The sample's one other array, whatever its suffix |
    /// | Any other | That key of the sample's `.json` member |
    ///
    /// In Parquet, fields are columns, and an array field takes a column of bytes or of structs with
    /// a member `bytes`. Either way, each array may be in any built-in format. To open it with a source
    /// of your choice, declare its field as a path, and use [`open_in`](crate::Expr::open_in).
    ///
    /// Listing a tar file reads all of its headers. [`save`](Self::save) the dataset once, and later
    /// runs start at once. [`shuffle_by_chunk`](crate::loader::Batches::shuffle_by_chunk) fetches each
    /// part of a shard about once an epoch, however large the shards are together.
    ///
    /// ```no_run
    /// use patchframe::formats::Raster;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Sample {
    ///     #[patchframe(index)]
    ///     key: String,
    ///     photo: Raster<u8>,
    ///     cls: i64,
    /// }
    ///
    /// let samples = Dataset::<Sample>::from_shards("s3://photos/train-{0000..1023}.tar")?;
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a shard is damaged, or a sample lacks a field that is not an `Option`, or has a value that
    /// does not fit. The first array of each field is checked now, and the others when they are read.
    pub fn from_shards(pattern: impl AsRef<Path>) -> Result<Self> {
        let pattern = &*redacted(pattern.as_ref());
        let frame = Layout::of::<S>().and_then(|layout| read(pattern, &layout));
        frame.map(Self::from_frame).map_err(|error| error.in_file(pattern))
    }
}

fn read(pattern: &Path, layout: &Layout) -> Result<Frame> {
    let (parts, fields) = (names::list(pattern)?, Fields::of(layout)?);
    let at_once = if is_url(pattern) && is_named_as_archive(&parts[0].path) {
        ARCHIVES_AT_ONCE
    } else {
        parts.len()
    };
    let mut shards = Vec::new();
    for some in parts.chunks(at_once) {
        let one =
            |part: &PartFile| read_one(part, &fields).map_err(|error| error.in_file(&part.path));
        let all = || parallel::try_map(some, one);
        shards.extend(place::on_io_threads(is_url(pattern), all)?);
    }
    // An `Option` may be absent from a shard. One that is absent from all is misspelt.
    for (at, want) in fields.wants.iter().enumerate().filter(|(_, want)| want.required) {
        if let Some(shard) = shards.iter().find(|shard| shard.rows > 0)
            && shards.iter().all(|shard| !shard.has[at])
        {
            return Err(no_column(&shard.headers, want));
        }
    }
    let mut columns = Vec::new();
    for (at, field) in layout.fields.iter().enumerate() {
        let column =
            Column::concat(&Vec::from_iter(shards.iter().map(|shard| &shard.columns[at])))?;
        columns
            .push(arrays(column, &field.kind).map_err(|error: Error| error.in_field(&field.name))?);
    }
    let mut frame = Frame::declared(layout, columns, shards.iter().map(|shard| shard.rows).sum())?;
    frame.provenance.push(Provenance::new("shards", place::absolute(pattern)?.to_string_lossy()));
    Ok(frame)
}

fn read_one(part: &PartFile, fields: &Fields) -> Result<Shard> {
    match is_named_as_archive(&part.path) {
        true => webdataset::read(&place::absolute(&part.path)?, fields),
        #[cfg(feature = "parquet")]
        false => parquet::read(&place::absolute(&part.path)?, &part.keys, fields),
        #[cfg(not(feature = "parquet"))]
        false => Err(crate::formats::needs_feature("parquet")),
    }
}

/// The arrays at `paths`, if the field is of arrays.
fn arrays(paths: Column, kind: &Kind) -> Result<Column> {
    let Kind::Array(declared) = kind else { return Ok(paths) };
    let source = any_format(declared.as_ref().map(|it| (it.dtype, &*it.dims)))?;
    let column = Opening::new(source, kind.clone()).apply(&paths)?;
    if let Some(first) = (0..column.len()).find_map(|row| column.cell(row)) {
        first.info()?;
    }
    Ok(column)
}

/// A struct's fields, as a table gives them.
struct Fields {
    /// With paths in place of arrays.
    flat: Layout,
    wants: Vec<Want>,
    /// For each want, whether it is for an array.
    is_array: Vec<bool>,
}

impl Fields {
    fn of(layout: &Layout) -> Result<Self> {
        let mut flat = Layout::plain(layout.fields.clone());
        for (at, field) in flat.fields.iter_mut().enumerate() {
            match field.kind {
                Kind::Array(_) => field.kind = Kind::Text,
                Kind::Dataset(_) => {
                    bail!(Unsupported, "shards cannot hold the datasets of `{}`", field.name)
                }
                _ => flat.validators[at] = layout.validators[at],
            }
        }
        let wants = crate::tables::names::wants(&flat.fields)?;
        let is_array = |want: &Want| {
            let is_own = |name| want.field.as_ref().is_some_and(|field| field.name == name);
            layout
                .fields
                .iter()
                .any(|it| matches!(it.kind, Kind::Array(_)) && is_own(it.name.clone()))
        };
        Ok(Self { is_array: wants.iter().map(is_array).collect(), flat, wants })
    }

    fn kind(&self, want: usize) -> Option<&Kind> {
        self.wants[want].field.as_ref().map(|field| &field.kind)
    }
}
