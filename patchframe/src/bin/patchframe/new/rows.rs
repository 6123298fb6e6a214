//! A new project's `rows.rs`: a struct for each kind of row, and a function that reads them.

use super::array_type::pascal;
use super::arrays::Arrays;
use super::survey::{self, Layer};
use crate::output::warn;
use crate::schema::{identifier, structure, unique};
use crate::table;
use patchframe::formats::TableFormat;
use patchframe::{Erased, Error, Load, Result};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

const MOST_TABLES: usize = 16;

const MADE_UP: &str = "\
#[derive(Schema)]
pub struct Clip {
    #[patchframe(index)]
    pub name: String,
    pub class: i64,
    pub samples: Lazy<f32, Time>,
}

/// Made-up tones. `patchframe new --data FOLDER` writes a reader of real files.
EXPORTpub fn clips() -> Result<Dataset<Clip>> {
    Dataset::from_rows((0..100).map(|number| {
        let class = number % 4;
        let tone = Array1::from_shape_fn(800, |at| (0.1 * (class + 1) as f32 * at as f32).sin());
        Clip { name: format!(\"clip {number}\"), class, samples: Lazy::from_array(tone) }
    }))
}
";

#[derive(Default)]
pub struct Rows {
    imports: BTreeSet<&'static str>,
    items: Vec<String>,
    /// The attribute of each function.
    export: &'static str,
    /// What functions and structs are called so far.
    taken: HashSet<String>,
    /// The functions. Batches are made of the first.
    pub readers: Vec<String>,
    /// The calls that make those batches.
    pub loader: String,
    pub features: BTreeSet<String>,
}

impl Rows {
    fn new(is_python: bool) -> Self {
        let mut rows = Self { imports: ["patchframe::prelude::*"].into(), ..Self::default() };
        if is_python {
            rows.export = "#[patchframe::python::export]\n";
            rows.features.insert("python".into());
        }
        rows
    }

    pub fn made_up(is_python: bool) -> Self {
        let mut rows = Self::new(is_python);
        rows.imports.insert("patchframe::ndarray::Array1");
        rows.items.push(MADE_UP.replace("EXPORT", rows.export));
        rows.readers.push("clips".into());
        Self { loader: ".batches(32, |c| (c.samples, c.class))".into(), ..rows }
    }

    pub fn fitting(folder: &Path, is_python: bool) -> Result<Self> {
        let (mut rows, datasets) = (Self::new(is_python), survey::arrays(folder)?);
        let dims = datasets.iter().flatten().flat_map(|layer| layer.kind().new_dims());
        for dim in BTreeSet::from_iter(dims) {
            rows.items
                .push(format!("#[derive(Dimension, Clone, Copy)]\npub struct {dim}(pub i64);\n"));
            rows.taken.insert(dim.clone());
        }
        datasets.iter().for_each(|layers| rows.add_arrays(layers));

        table::hide_decoder_panics();
        let tables = survey::tables(folder)?;
        if tables.len() > MOST_TABLES {
            warn(format_args!("only {MOST_TABLES} of the {} tables get a struct", tables.len()));
        }
        for path in tables.iter().take(MOST_TABLES) {
            if let Err(error) = rows.add_table(folder, path) {
                warn(format_args!(
                    "{error}; it has no struct, but `patchframe schema` can write one"
                ));
            }
        }
        if rows.readers.is_empty() {
            return Err(Error::other("no array or table here can be read").in_file(folder));
        }
        rows.imports.insert("std::path::Path");
        Ok(rows)
    }

    pub fn code(&self) -> String {
        let imports: String = self.imports.iter().map(|path| format!("use {path};\n")).collect();
        format!(
            "//! What a row is, and where the rows come from.\n\n{imports}\n{}",
            self.items.join("\n")
        )
    }

    /// Names for a struct and for its function.
    fn names(&mut self, row: &str, reader: String) -> (String, String) {
        let numbered = (2..).map(|count| format!("{}{count}", pascal(row)));
        let mut names = [pascal(row)].into_iter().chain(numbered);
        let row = names.find(|name| self.taken.insert(name.clone())).unwrap_or_default();
        (row, unique(reader, &mut self.taken))
    }

    fn add(&mut self, row: &str, structure: String, reader: String, body: &str, loader: String) {
        let head = format!("pub fn {reader}(folder: &Path) -> Result<Dataset<{row}>>");
        self.items.extend([structure, format!("{}{head} {{\n{body}}}\n", self.export)]);
        if self.readers.is_empty() {
            self.loader = loader;
        }
        self.readers.push(reader);
    }

    fn add_arrays(&mut self, layers: &[Layer]) {
        for layer in layers {
            self.features.extend(layer.files.iter().map(|file| file.format.clone()));
            self.features.extend((layer.kind().family == "picture").then(|| "image".into()));
            self.imports.extend(layer.kind().source().map(|_| "patchframe::formats"));
        }
        self.imports.insert("patchframe::store::Discover");
        let arrays = Arrays::new(layers);
        let (row, reader) = self.names(arrays.noun(), format!("{}s", arrays.noun()));
        self.add(&row, arrays.structure(&row), reader, &arrays.reader(&row), arrays.loader());
    }

    fn add_table(&mut self, folder: &Path, path: &Path) -> Result {
        let table = Erased::read_table(path)?;
        // Prose reads as one column.
        let is_text = path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("txt"));
        if table.fields().len() <= is_text.into() {
            return Ok(());
        }
        table.warnings().iter().for_each(warn);
        let below = path.strip_prefix(folder).ok().and_then(Path::to_str);
        let below =
            below.ok_or_else(|| Error::other("the name is not valid Unicode").in_file(path))?;
        self.features.extend(match table::format_of(path) {
            Some(TableFormat::Parquet) => Some("parquet".into()),
            Some(TableFormat::Workbook) => Some("xlsx".into()),
            Some(TableFormat::Ipc) => Some("ipc-compression".into()),
            _ => None,
        });
        let stem = identifier(&path.file_stem().unwrap_or_default().to_string_lossy());
        let stem = stem.trim_end_matches('_');
        let (row, reader) = self.names(&format!("{stem}_row"), format!("{stem}_table"));
        let body = format!("    {row}::read_table(folder.join({below:?}))\n");
        self.add(
            &row,
            structure(&row, table.fields()),
            reader,
            &body,
            ".batches(32, |c| c)".into(),
        );
        Ok(())
    }
}
