//! Writes a dataset.

use super::files;
use super::manifest::{Manifest, SavedField};
use super::{FolderStore, MetadataStore};
use crate::dataset::{Dataset, Mode};
use crate::deferred::stored::Packed;
use crate::error::Result;
use crate::formats::references::{References, below};
use crate::schema::Schema;
use crate::tables::parquet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Writes the fields, rows, couplings, sources, identity and any recorded verbs to `folder`, in
    /// place of a dataset that is there. Arrays stay where they are.
    ///
    /// The rows are a plain Parquet file. After a kill or a full disk at any point, the old dataset
    /// or the new one opens whole. Other files in the folder are left alone.
    ///
    /// The folder may be in a bucket. Of two saves at once, one is kept whole. What a killed save
    /// left there is removed by a save that comes a day or more later.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Row { a: i32, b: i32 }
    ///
    /// let folder = tempfile::tempdir()?;
    /// let rows = Dataset::from_rows([Row { a: 3, b: 0 }])?.couple(|c| c.b.set(c.a + 1))?;
    /// rows.save(folder.path())?;
    ///
    /// let loaded = Dataset::<Row>::load(folder.path())?;
    /// assert_eq!(loaded.assign(|c| c.a.set(10))?.row(0)?.b, 11);
    /// assert_eq!(loaded.identity(), rows.identity());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// Before anything is written, if a source is not portable or a closure has no name.
    /// ([`offload`](Dataset::offload) puts arrays that are in memory into files.) Afterwards, if the
    /// folder cannot be written.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result {
        self.save_to(&FolderStore::new(folder))
    }

    /// Like [`save`](Self::save), to a store of your own.
    ///
    /// # Errors
    /// As for that.
    pub fn save_to(&self, store: &dyn MetadataStore) -> Result {
        // Paths are written below their common root, so a first pass gathers them.
        let mut packed = Packed::new(&self.state, None)?;
        let root = files::common_root(&packed.items, &packed.description.sources)?;
        let references = match &root {
            Some(root) => References::now(&packed.items, &|path| below(root, path)),
            None => References::default(),
        };
        if let Some(root) = root.clone().filter(|_| !references.is_empty()) {
            let below_root = move |path: &Path| PathBuf::from(below(&root, path));
            packed = Packed::new(&self.state, Some(Arc::new(below_root)))?;
        }

        let encode = |table| {
            let mut bytes = Vec::new();
            parquet::write(&mut bytes, table, &mut std::iter::empty()).map(|()| bytes)
        };
        let tables = packed.tables.iter().map(encode).collect::<Result<_>>()?;
        let (frame, has_rows) = (self.frame(), self.state.step.is_none());
        let nulls = Dataset::<S>::from_state(self.state.clone()).null_counts();
        let column =
            |(field, nulls): (_, Option<usize>)| SavedField::new(field, nulls.filter(|_| has_rows));
        let columns = frame.fields.iter().zip(nulls).map(column).collect();
        let mut manifest =
            Manifest::new(has_rows.then(|| frame.len()), columns, packed.description);
        if let Some(root) = &root {
            manifest.set_root(root, store, &references)?;
        }
        manifest.write(store, tables, &references)
    }
}
