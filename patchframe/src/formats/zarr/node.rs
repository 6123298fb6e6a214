//! The tree of groups and arrays in a store.

use super::metadata::{Keys, Metadata};
use crate::error::{Result, ensure, error};
use crate::formats::variables::{no_such_variable, only_variable};
use crate::io::container::is_named_as_archive;
use crate::io::file::DataFile;
use crate::io::file::FileAccess;
use crate::io::place;
use crate::io::storage::Age;
use crate::limits;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

const VERSION_3: &str = "zarr.json";
const VERSION_2_ARRAY: &str = ".zarray";
const VERSION_2_GROUP: &str = ".zgroup";
const VERSION_2_ATTRIBUTES: &str = ".zattrs";

fn document_name(folder: &Path) -> Result<Option<&'static str>> {
    // A store that may not be listed refuses a name that it lacks, so the others are still tried.
    let mut absent = Ok(None);
    for name in [VERSION_3, VERSION_2_ARRAY, VERSION_2_GROUP] {
        match place::has_file(&folder.join(name)) {
            Ok(true) => return Ok(Some(name)),
            other => absent = absent.and(other.map(|_| None)),
        }
    }
    absent
}

pub fn is_node(folder: &Path) -> bool {
    document_name(folder).is_ok_and(|name| name.is_some())
}

/// An array's folder, and its metadata.
pub struct Array {
    pub folder: PathBuf,
    /// The file that `document` was read from.
    pub file: DataFile,
    /// Its name in the folder.
    pub name: &'static str,
    pub document: Value,
}

impl Array {
    /// `None` for a group, which need have no metadata.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        let Some(name) = document_name(folder)? else { return Ok(None) };
        let (file, document) = read_json(&folder.join(name))?;
        let is_array = name == VERSION_2_ARRAY || document["node_type"] == "array";
        Ok(is_array.then(|| Self { folder: folder.to_owned(), file, name, document }))
    }

    /// The array at `variable` inside `store`, or else its only one.
    pub fn find(store: &Path, variable: Option<&str>) -> Result<Self> {
        let path = variable.unwrap_or("").trim_matches('/');
        let inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        if inside && let Some(array) = Self::at(&store.join(path))? {
            return Ok(array);
        }
        let arrays = arrays(store)?;
        if !path.is_empty() {
            return Err(no_such_variable(path, &arrays));
        }
        ensure!(
            !arrays.is_empty(),
            Format,
            "no {VERSION_3} or {VERSION_2_ARRAY} describes an array"
        );
        let only = only_variable(arrays)?;
        Self::at(&store.join(&only))?.ok_or_else(|| error!(Changed, "the array {only:?} is gone"))
    }

    pub fn metadata(&self) -> Result<Metadata> {
        let mut metadata = Metadata::parse(&*self.with_shuffles_settled()?, self.attributes()?)?;
        if self.is_nested_unsaid(&metadata)? {
            metadata.keys = Keys::NESTED;
        }
        Ok(metadata)
    }

    /// A shuffle of elements of 0 bytes is none to numcodecs. netCDF means the array's own elements,
    /// and its zero is turned into the text that it used to write.
    fn with_shuffles_settled(&self) -> Result<Cow<'_, Value>> {
        let mut document = Cow::Borrowed(&self.document);
        for (at, filter) in self.document["filters"].as_array().into_iter().flatten().enumerate() {
            if filter["id"] == "shuffle" && filter["elementsize"] == 0 && self.is_by_netcdf()? {
                document.to_mut()["filters"][at]["elementsize"] = "0".into();
            }
        }
        Ok(document)
    }

    /// Python indents metadata, and netCDF does not. If Python has rewritten it since, the store's
    /// root still has netCDF's mark.
    fn is_by_netcdf(&self) -> Result<bool> {
        if !self.file.acquire()?.bytes(1..2, &mut Vec::new())?[0].is_ascii_whitespace() {
            return Ok(true);
        }
        let is_group = |it: &&Path| place::has_file(&it.join(VERSION_2_GROUP)).unwrap_or(false);
        let root = self.folder.ancestors().skip(1).take_while(is_group).last();
        let attributes = root.unwrap_or(&self.folder).join(VERSION_2_ATTRIBUTES);
        Ok(place::has_file(&attributes)? && !read_json(&attributes)?.1["_NCProperties"].is_null())
    }

    /// Version 2 was nested in folders before it had a field to say so. With the default dots, every
    /// chunk of such an array would be absent, and read as the fill value.
    fn is_nested_unsaid(&self, metadata: &Metadata) -> Result<bool> {
        let (Self { folder, document, .. }, first) = (self, vec![0; metadata.chunk.len()]);
        let unsaid = document["zarr_format"] == 2 && document["dimension_separator"].is_null();
        Ok(unsaid
            && first.len() > 1
            && !place::has_file(&folder.join(metadata.keys.name(&first)))?
            && (place::has_file(&folder.join(Keys::NESTED.name(&first)))?
                || place::has_dir(&folder.join("0"))?))
    }

    pub fn attributes(&self) -> Result<Value> {
        let apart = self.folder.join(VERSION_2_ATTRIBUTES);
        match self.document["zarr_format"] == 2 && place::has_file(&apart)? {
            true => Ok(read_json(&apart)?.1),
            false => Ok(self.document["attributes"].clone()),
        }
    }
}

/// The attributes of the group in `folder`. Null if there is none.
pub fn group_attributes(folder: &Path) -> Result<Value> {
    let apart = folder.join(VERSION_2_ATTRIBUTES);
    Ok(match document_name(folder)? {
        Some(VERSION_2_GROUP) if place::has_file(&apart)? => read_json(&apart)?.1,
        Some(VERSION_3) => match read_json(&folder.join(VERSION_3))?.1 {
            document if document["node_type"] == "group" => document["attributes"].clone(),
            _ => Value::Null,
        },
        _ => Value::Null,
    })
}

/// The paths of the arrays inside `store`, sorted.
pub fn arrays(store: &Path) -> Result<Vec<String>> {
    let is_folder = place::has_dir(store)? || place::stamp(store, Age::Fresh)?.is_none();
    let is_store = is_folder || is_named_as_archive(store);
    ensure!(
        is_store,
        Unsupported,
        "a Zarr store must be a folder, or an archive named `.zip` or `.tar`"
    );
    let mut groups = Vec::from_iter(Array::at(store)?.is_none().then(String::new));
    let (mut arrays, mut seen) = (Vec::new(), HashSet::new());
    while let Some(group) = groups.pop() {
        let folder = store.join(&group);
        // A link may lead back up the tree.
        if !seen.insert(place::canonical(&folder)?) {
            continue;
        }
        for entry in place::entries(&folder)?.into_iter().filter(|entry| entry.is_dir) {
            let path = format!("{group}{}", entry.name.to_string_lossy());
            match Array::at(&folder.join(entry.name))? {
                Some(_) => arrays.push(path),
                None => groups.push(path + "/"),
            }
        }
    }
    arrays.sort();
    Ok(arrays)
}

fn read_json(path: &Path) -> Result<(DataFile, Value)> {
    let read = || {
        let (file, most) = (DataFile::open(path, FileAccess::Positioned)?, limits::METADATA_BYTES);
        ensure!(file.len() <= most, Limit, "the metadata passes the limit of {} MiB", most >> 20);
        let text = quote_non_finite(file.acquire()?.bytes(0..file.len(), &mut Vec::new())?);
        let document = serde_json::from_slice(&text);
        Ok((file, document.map_err(|cause| error!(Format, "the metadata is not JSON: {cause}"))?))
    };
    read().map_err(|error: crate::Error| error.in_file(path))
}

/// Python writes `NaN` and `Infinity` bare, which JSON does not allow.
fn quote_non_finite(mut text: &[u8]) -> Vec<u8> {
    let (mut quoted, mut in_string) = (Vec::with_capacity(text.len()), false);
    while let Some(&byte) = text.first() {
        let words = [&b"NaN"[..], b"Infinity", b"-Infinity"];
        let bare = words.into_iter().find(|word| !in_string && text.starts_with(word));
        let len = bare.map_or(if byte == b'\\' { text.len().min(2) } else { 1 }, <[u8]>::len);
        quoted.extend(bare.map(|_| b'"'));
        quoted.extend(&text[..len]);
        quoted.extend(bare.map(|_| b'"'));
        (text, in_string) = (&text[len..], in_string != (byte == b'"'));
    }
    quoted
}
