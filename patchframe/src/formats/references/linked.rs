//! The files that an array takes its values from, besides its own.

use crate::array::{Run, Runs};
use crate::error::Result;
use crate::formats::Formats;
use crate::source::{Descriptor, Item, ItemKey, Reader};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Whether the files of this source may lead to others.
pub fn may_link(source: &Descriptor) -> bool {
    source.name() == "hdf5"
}

/// Those of an array that `source` has opened at `path`, present or not.
pub fn linked_by(
    source: &Descriptor,
    path: &Path,
    reader: &dyn Reader,
) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    if may_link(source) {
        let whole: Runs = reader.info().shape.iter().map(|&len| Run::whole(len)).collect();
        let region = Some(&whole[..]).filter(|_| !reader.info().shape.contains(&0));
        reader.inner_files(region, &mut |file| {
            files.extend((file != path).then(|| file.to_owned()))
        })?;
    }
    Ok(files)
}

/// Likewise, of an array that is opened for this alone. One that does not open has none.
pub fn linked_from(source: &Descriptor, key: &ItemKey) -> BTreeSet<PathBuf> {
    let (true, ItemKey::Path(path)) = (may_link(source), key) else { return BTreeSet::new() };
    let files = || {
        let item = Item::new(Formats::new().opener(source)?, key.clone());
        linked_by(source, path, item.reader()?)
    };
    files().unwrap_or_default()
}

impl Item {
    /// A loaded item does not open if one of these has changed, and still has them.
    pub fn linked_files(&self) -> BTreeSet<PathBuf> {
        let (source, key) = (self.descriptor(), self.key());
        let (true, ItemKey::Path(path)) = (may_link(source), key) else { return BTreeSet::new() };
        let own = self.reader().and_then(|reader| linked_by(source, path, reader));
        own.unwrap_or_else(|_| linked_from(source, key))
    }
}
