//! Which arrays and tables a folder holds, and which of them belong in one dataset.

use super::array_type::ArrayType;
use crate::output::warn;
use patchframe::dims::Rate;
use patchframe::formats::{Formats, OpenOptions};
use patchframe::source::AnyLazy;
use patchframe::store::{Discover, Discovery};
use patchframe::{Error, Result};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const TABLE_SUFFIXES: [&str; 12] = [
    "arrow", "csv", "feather", "ipc", "jsonl", "ndjson", "parquet", "pq", "tab", "tsv", "txt",
    "xlsx",
];
const MASK_FOLDERS: [&str; 8] =
    ["annotations", "gt", "label", "labels", "mask", "masks", "target", "targets"];
/// The most array fields of a row. More folders than this are classes or scenes.
const MOST_LAYERS: usize = 6;

#[derive(Clone)]
pub struct Found {
    /// Its path below its layer's folder, without the suffix.
    pub name: String,
    pub suffix: String,
    pub format: String,
    pub kind: ArrayType,
    pub shape: Vec<usize>,
    pub rate: Option<Rate>,
}

/// The files of one field, which have one type.
pub struct Layer {
    /// Its own folder, if the dataset has several layers.
    pub folder: Option<String>,
    /// Its array in each file, if that holds several.
    pub variable: Option<String>,
    pub files: Vec<Found>,
    /// Whether no other file has one of its suffixes.
    pub is_alone: bool,
}

impl Layer {
    pub fn kind(&self) -> &ArrayType {
        &self.files[0].kind
    }

    pub fn is_mask(&self) -> bool {
        let is_named = |folder: &String| MASK_FOLDERS.contains(&&*folder.to_lowercase());
        self.folder.as_ref().is_some_and(is_named) && self.kind().holds_integers()
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.files.iter().map(|file| &*file.name).collect()
    }
}

/// The layers of each dataset. The one with the most files is first.
pub fn arrays(folder: &Path) -> Result<Vec<Vec<Layer>>> {
    let formats = Formats::new();
    let found = match Discover::new(folder).keep_suffixes(true).progress(true).run() {
        Ok(found) => found,
        Err(_) if !below(folder, 8)?.iter().any(|path| formats.knows_suffix(path)) => {
            return Ok(Vec::new());
        }
        Err(error) => return Err(error),
    };
    let files = described(&found)?;
    if files.is_empty()
        && let Some(layers) = variables(folder, &found.unreadable().row(0)?.path)?
    {
        return Ok(vec![layers]);
    }
    found.files().warnings().iter().for_each(warn);
    let unreadable = found.unreadable().rows()?.map(|row| Ok(suffix(&row?.path)));
    let unreadable = unreadable.collect::<Result<BTreeSet<_>>>()?;
    if let Some(layers) = layers(&files, &unreadable) {
        return Ok(vec![layers]);
    }
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    files.iter().for_each(|file| kinds.entry(&file.kind).or_default().push(file.clone()));
    let layer = |own: Vec<Found>| {
        let others = files.iter().filter(|file| file.kind != own[0].kind).map(|file| &file.suffix);
        let others: BTreeSet<_> = others.chain(&unreadable).collect();
        let is_alone = own.iter().all(|file| !others.contains(&file.suffix));
        vec![Layer { folder: None, variable: None, files: own, is_alone }]
    };
    let mut datasets: Vec<_> = kinds.into_values().map(layer).collect();
    datasets.sort_by_key(|layers| Reverse(layers[0].files.len()));
    Ok(datasets)
}

fn described(found: &Discovery<AnyLazy>) -> Result<Vec<Found>> {
    let mut files = Vec::new();
    for file in found.files().rows()? {
        let file = file?;
        let (format, info) = (file.data.source().name(), file.data.info()?);
        files.push(Found {
            name: file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem).into(),
            suffix: suffix(&file.path),
            format: format.into(),
            kind: ArrayType::of(format, info),
            shape: info.shape().into(),
            rate: info.sample_rate(),
        });
    }
    Ok(files)
}

/// The arrays of most dimensions in containers such as `first`, which have one type in all of them.
fn variables(folder: &Path, first: &Path) -> Result<Option<Vec<Layer>>> {
    let formats = Formats::new();
    let rank = |name: &String| {
        let array = formats.open_with(first, &OpenOptions::new().variable(name));
        array.and_then(|array| Ok(array.info()?.shape().len())).unwrap_or(0)
    };
    let names = formats.variables(first).unwrap_or_default();
    let (most, mut layers) = (names.iter().map(rank).max(), Vec::new());
    for name in names.iter().filter(|name| Some(rank(name)) == most).take(MOST_LAYERS) {
        let found = Discover::new(folder).suffixes(&[&suffix(first)]).keep_suffixes(true);
        let found = found.options(OpenOptions::new().variable(name)).run()?;
        let files = described(&found)?;
        if found.unreadable().is_empty() && files.iter().all(|file| file.kind == files[0].kind) {
            layers.push(Layer {
                folder: None,
                variable: Some(name.clone()),
                files,
                is_alone: true,
            });
        }
    }
    Ok((!layers.is_empty()).then_some(layers))
}

/// Folders such as `images` and `masks`, if all the files are in those, under the same names.
fn layers(files: &[Found], unreadable: &BTreeSet<String>) -> Option<Vec<Layer>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        let (folder, name) = file.name.split_once('/')?;
        folders.entry(folder).or_default().push(Found { name: name.into(), ..file.clone() });
    }
    let layer = |(folder, files): (&str, Vec<Found>)| {
        let is_alone = files.iter().all(|file| !unreadable.contains(&file.suffix));
        Layer { folder: Some(folder.into()), variable: None, files, is_alone }
    };
    let mut layers: Vec<_> = folders.into_iter().map(layer).collect();
    layers.sort_by_key(Layer::is_mask);
    let (first, names) = (layers.first()?, layers.first()?.names());
    let is_paired = |layer: &Layer| {
        layer.files.iter().all(|file| file.kind == *layer.kind())
            && layer.files.len() == names.len()
            && layer.names() == names
    };
    // The folders of classes may hold the same names too, as in `cat/1.png` and `dog/1.png`.
    let is_distinct = |layer: &Layer| layer.is_mask() || layer.kind() != first.kind();
    let fits = (2..=MOST_LAYERS).contains(&layers.len()) && layers.iter().all(is_paired);
    (fits && layers.iter().any(is_distinct)).then_some(layers)
}

/// Those in the folder and in its own folders, the shallowest first.
pub fn tables(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = below(folder, 2)?;
    paths.retain(|path| TABLE_SUFFIXES.contains(&&*suffix(path)) && path.is_file());
    paths.sort_by_key(|path| (path.components().count(), path.clone()));
    Ok(paths)
}

/// What is not hidden, down to `depth` levels.
fn below(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let (mut paths, named) = (Vec::new(), |cause| Error::from(cause).in_file(folder));
    for entry in folder.read_dir().map_err(named)? {
        let entry = entry.map_err(named)?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if depth > 1 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            paths.extend(below(&entry.path(), depth - 1)?);
        }
        paths.push(entry.path());
    }
    Ok(paths)
}

fn suffix(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
