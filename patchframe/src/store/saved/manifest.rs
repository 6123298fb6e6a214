//! The description of a saved dataset, and the files that it names.

use super::files::describe_root;
use super::{MetadataStore, place};
use crate::deferred::stored::Description;
use crate::error::{Error, Result, ensure};
use crate::formats::references::{References, Root};
use crate::io::file::DataFile;
use crate::schema::{FieldInfo, Identity};
use crate::tables::arrow::damaged;
use serde::{Deserialize, Serialize};
use std::path::Path;
use zlib_rs::crc32::crc32;

pub const DESCRIPTION: &str = "patchframe.json";
const FORMAT: &str = "patchframe.dataset";
const VERSION: u64 = 1;
/// Each save names its files by this many random hexadecimal digits.
const TOKEN_DIGITS: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: String,
    version: u64,
    pub rows: Option<usize>,
    pub columns: Vec<SavedField>,
    pub tables: Vec<OwnFile>,
    pub root: Option<Root>,
    /// The path of the dataset's folder below the root, if it was saved there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inside: Option<String>,
    pub files: Option<OwnFile>,
    pub dataset: Description,
}

/// A field of a [`Saved`](super::Saved) dataset. It serialises as `name`, `type` and `nulls`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedField {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    nulls: Option<usize>,
}

impl SavedField {
    pub(super) fn new(field: &FieldInfo, nulls: Option<usize>) -> Self {
        Self { name: field.name().into(), type_name: field.type_name(), nulls }
    }

    /// The field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its type, as [`FieldInfo::type_name`] writes it.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// How many nulls it has, unless a coupling or a recorded verb decides that.
    pub fn nulls(&self) -> Option<usize> {
        self.nulls
    }
}

/// One of the dataset's own files.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnFile {
    pub name: String,
    crc32: u32,
}

impl OwnFile {
    pub fn read(&self, store: &dyn MetadataStore) -> Result<Vec<u8>> {
        let bytes = store.read(&self.name)?;
        self.expect(crc32(0, &bytes)).map_err(|error| error.in_file(place(store, &self.name)))?;
        Ok(bytes)
    }

    /// Like [`read`](Self::read), keeping none of the file.
    pub fn check(&self, file: &DataFile) -> Result {
        const AT_ONCE: u64 = 8 << 20;
        let (open, mut scratch, mut sum) = (file.acquire()?, Vec::new(), 0);
        for start in (0..file.len()).step_by(AT_ONCE as usize) {
            sum = crc32(sum, open.bytes(start..file.len().min(start + AT_ONCE), &mut scratch)?);
        }
        self.expect(sum)
    }

    fn expect(&self, sum: u32) -> Result {
        ensure!(sum == self.crc32, Format, "the file is damaged, or was edited after it was saved");
        Ok(())
    }
}

/// Whether a save could have given a file this name: `table-0-TOKEN.parquet` or `files-TOKEN.jsonl`.
pub fn is_part(name: &str) -> bool {
    let table = || {
        let (number, token) =
            name.strip_prefix("table-")?.strip_suffix(".parquet")?.split_once('-')?;
        number.bytes().all(|byte| byte.is_ascii_digit()).then_some(token)
    };
    let token = table().or_else(|| name.strip_prefix("files-")?.strip_suffix(".jsonl"));
    token.is_some_and(|token| {
        token.len() == TOKEN_DIGITS && token.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

impl Manifest {
    pub fn new(rows: Option<usize>, columns: Vec<SavedField>, dataset: Description) -> Self {
        let (format, version) = (FORMAT.into(), VERSION);
        Self {
            format,
            version,
            rows,
            columns,
            tables: Vec::new(),
            root: None,
            inside: None,
            files: None,
            dataset,
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        /// What every version begins with.
        #[derive(Deserialize)]
        struct Heading {
            format: String,
            version: u64,
        }
        let Heading { format, version } = serde_json::from_slice(bytes).map_err(damaged)?;
        ensure!(format == FORMAT, Format, "this describes a {format:?}, not a {FORMAT:?}");
        ensure!(
            version == VERSION,
            Unsupported,
            "the dataset is saved in version {version} of the format, and patchframe {} reads version {VERSION}",
            env!("CARGO_PKG_VERSION")
        );
        let manifest: Self = serde_json::from_slice(bytes).map_err(damaged)?;
        for OwnFile { name, .. } in manifest.tables.iter().chain(&manifest.files) {
            ensure!(is_part(name), Format, "{name:?} is not the name of a file of the dataset");
        }
        Ok(manifest)
    }

    pub fn set_root(
        &mut self,
        root: &Path,
        store: &dyn MetadataStore,
        references: &References,
    ) -> Result {
        let (root, inside) =
            describe_root(root, store.folder(), references, &self.dataset.sources)?;
        (self.root, self.inside) = (Some(root), inside);
        Ok(())
    }

    /// Writes these files under new names, and then this description of them.
    pub fn write(
        mut self,
        store: &dyn MetadataStore,
        tables: Vec<Vec<u8>>,
        references: &References,
    ) -> Result {
        let token = format!("{:.TOKEN_DIGITS$}", Identity::mint()?.to_string());
        let mut files = Vec::new();
        let mut add = |name: String, bytes: Vec<u8>| {
            let part = OwnFile { name: name.clone(), crc32: crc32(0, &bytes) };
            files.push((name, bytes));
            part
        };
        self.tables = tables
            .into_iter()
            .enumerate()
            .map(|(at, bytes)| add(format!("table-{at}-{token}.parquet"), bytes))
            .collect();
        self.files = match references.is_empty() {
            true => None,
            false => Some(add(format!("files-{token}.jsonl"), references.to_lines()?)),
        };
        let mut text = serde_json::to_vec_pretty(&self).map_err(Error::other)?;
        text.push(b'\n');
        files.push((DESCRIPTION.into(), text));
        store.replace(&files)
    }
}
