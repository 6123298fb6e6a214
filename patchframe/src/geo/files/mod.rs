//! Files of shapes with their properties.

mod dbase;
mod flatgeobuf;
mod geojson;
mod geopackage;
#[cfg(feature = "parquet")]
mod geoparquet;
mod shapefile;
mod write;

pub use write::write_geojson;

use super::plumbing::{self, Properties};
use super::{Crs, Shape};
use crate::error::{Error, Result, bail, ensure, error};
use crate::schema::Bytes;
use crate::{Dataset, Load};
use geo::Geometry;
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// What a folder is searched for.
const SUFFIXES: &[&str] =
    &["fgb", "geojson", "geojsonl", "geojsons", "geoparquet", "gpkg", "parquet", "shp"];

/// A file of shapes, or a folder or glob of them, and how to read it. Any path converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct ShapeFile {
    path: PathBuf,
    crs: Option<Crs>,
    layer: Option<String>,
    file_column: Option<String>,
}

impl ShapeFile {
    /// What `path` names.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), crs: None, layer: None, file_column: None }
    }

    /// The system that its coordinates are in, whatever it says. Nothing moves.
    pub fn crs(self, crs: Crs) -> Self {
        Self { crs: Some(crs), ..self }
    }

    /// Which layer to read of a GeoPackage that has several.
    pub fn layer(self, name: impl Into<String>) -> Self {
        Self { layer: Some(name.into()), ..self }
    }

    /// Adds a column with each row's file, named as `discover` would name it.
    pub fn file_column(self, name: impl Into<String>) -> Self {
        Self { file_column: Some(name.into()), ..self }
    }
}

impl<P: AsRef<Path>> From<P> for ShapeFile {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}

/// Reads GeoJSON, Shapefile, FlatGeobuf, GeoPackage and, with the feature `parquet`, GeoParquet.
///
/// The struct's first [`Shape`] field takes the geometry, and is an `Option` if some are null or
/// empty. The other fields are properties, which match and convert as the columns of
/// [any table](Load) do. Heights are dropped.
///
/// ```
/// use patchframe::geo::Shape;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Tree { shape: Shape, height: f32 }
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("trees.geojson");
/// let tree = r#"{"type": "Feature", "geometry": {"type": "Point", "coordinates": [9, 48]}, "properties": {"Height": 21}}"#;
/// std::fs::write(&path, tree)?;
/// assert_eq!(Tree::read_shapes(&path)?.row(0)?.height, 21.0);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait LoadShapes: Load {
    /// The features of a file, or of several in the order of their names.
    ///
    /// # Errors
    /// If a file states no reference system, a shape cannot be used, or a property does not fit its
    /// field. The error gives the file, and the shape's number from 1.
    fn read_shapes(file: impl Into<ShapeFile>) -> Result<Dataset<Self>> {
        let options = file.into();
        let (found, mut features) =
            (plumbing::list(&options.path, SUFFIXES)?, Features::new(&options));
        let mut starts = Vec::new();
        for (_, path) in &found {
            starts.push(features.shapes.len());
            plumbing::catching(|| features.read(path)).map_err(|error| error.in_file(path))?;
        }
        let file_of = |row: usize| starts.partition_point(|start| *start <= row) - 1;
        let names =
            || (0..features.shapes.len()).map(|row| found[file_of(row)].0.clone()).collect();
        let files = options.file_column.as_deref().map(|column| (column, names()));
        let locate = |error: Error, row: usize| {
            in_shape(&error, row - starts[file_of(row)]).in_file(&found[file_of(row)].1)
        };
        let Features { lines, batches, shapes, .. } = features;
        ensure!(
            lines.is_empty() || batches.is_empty(),
            Unsupported,
            "GeoParquet cannot be read together with other formats"
        );
        let properties = if batches.is_empty() {
            Properties::Lines(lines)
        } else {
            Properties::Batches(batches)
        };
        plumbing::table(properties, shapes, files, &locate)
            .map_err(|error| error.in_file(&options.path))
    }
}

impl<S: Load> LoadShapes for S {}

pub fn in_shape(error: &Error, position: usize) -> Error {
    let named = Error::new(error.kind(), format!("shape {}: {}", position + 1, error.message()));
    error.field().into_iter().fold(named, Error::in_field)
}

pub fn damaged(cause: impl Display) -> Error {
    error!(Format, "{cause}")
}

/// The features of all files so far.
struct Features<'a> {
    options: &'a ShapeFile,
    /// The system of the file being read, and how many shapes came before it.
    crs: Crs,
    start: usize,
    shapes: Vec<Option<Bytes>>,
    lines: String,
    batches: Vec<arrow_array::RecordBatch>,
}

impl<'a> Features<'a> {
    fn new(options: &'a ShapeFile) -> Self {
        let (shapes, lines, batches) = Default::default();
        Self { options, crs: Crs::pixels(), start: 0, shapes, lines, batches }
    }

    fn read(&mut self, path: &Path) -> Result {
        let bytes = plumbing::read(path)?;
        self.start = self.shapes.len();
        match &bytes[..] {
            [] => bail!(Format, "the file is empty"),
            [b'f', b'g', b'b', ..] => flatgeobuf::read(&bytes, self),
            [0, 0, 0x27, 0x0a, ..] => shapefile::read(path, &bytes, self),
            [b'S', b'Q', b'L', b'i', b't', b'e', ..] => geopackage::read(path, bytes, self),
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', ..] => geoparquet::read(bytes, self),
            #[cfg(not(feature = "parquet"))]
            [b'P', b'A', b'R', b'1', ..] => {
                bail!(Unsupported, "GeoParquet needs the feature `parquet`")
            }
            [b'P', b'K', ..] => bail!(Unsupported, "this is a zip archive; unpack it"),
            _ => geojson::read(&plumbing::text(&bytes)?, self),
        }
    }

    /// `stated` gives the file's own system, if it has one.
    fn set_crs(&mut self, stated: impl FnOnce() -> Result<Option<Crs>>) -> Result {
        let known = self.options.crs.clone().map_or_else(stated, |given| Ok(Some(given)))?;
        let unknown = || {
            error!(
                SchemaMismatch,
                "the file states no reference system; say which it is in, with `ShapeFile::crs`"
            )
        };
        self.crs = known.ok_or_else(unknown)?;
        Ok(())
    }

    fn at_next(&self, error: &Error) -> Error {
        in_shape(error, self.shapes.len() - self.start)
    }

    fn push_shape(&mut self, geometry: Result<Option<Geometry>>) -> Result {
        let shape = geometry.and_then(|it| it.map(|it| Shape::new(it, &self.crs)).transpose());
        let shape = shape.map_err(|error| match error.kind() {
            crate::ErrorKind::OutOfBounds => {
                self.at_next(&error!(Format, "{}, with `ShapeFile::crs`", error.message()))
            }
            _ => self.at_next(&error),
        })?;
        self.shapes.push(shape.map(|it| it.to_bytes().into()));
        Ok(())
    }

    /// Each property comes as its name, and its value in JSON.
    fn push(
        &mut self,
        geometry: Result<Option<Geometry>>,
        properties: impl IntoIterator<Item = (impl AsRef<str>, impl Display)>,
    ) -> Result {
        let member = |(name, value): (_, _)| {
            format!("{}:{value}", serde_json::Value::from(AsRef::<str>::as_ref(&name)))
        };
        self.lines +=
            &format!("{{{}}}\n", Vec::from_iter(properties.into_iter().map(member)).join(","));
        self.push_shape(geometry)
    }
}
