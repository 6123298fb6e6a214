//! Saved datasets: plain Parquet beside a small versioned description.

mod bucket;
mod files;
mod folder;
mod manifest;
mod save;
pub(crate) mod scan;

pub use folder::{FolderStore, MetadataStore};
pub use manifest::SavedField;

use crate::dataset::{Dataset, Deferred, Mode, State};
use crate::deferred::Registry;
use crate::deferred::stored::{ReadTable, no_table};
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::formats::references::{Comparison, References};
use crate::io::atomic::{Lock, watch};
use crate::io::place;
use crate::io::storage::Age;
use crate::schema::{Erased, Schema};
use crate::tables::parquet;
use files::Places;
use manifest::{DESCRIPTION, Manifest};
use std::any::TypeId;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Reads what [`save`](Self::save) wrote. Opens no array. Recorded verbs run now, unless this
    /// is a [`Deferred`].
    ///
    /// # Errors
    /// As for [`Saved::open`] and [`Saved::load`].
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(folder, &Registry::new())
    }

    /// Like [`load`](Self::load), for a dataset that names your own sources or functions.
    ///
    /// # Errors
    /// As for that.
    pub fn load_with(folder: impl AsRef<Path>, registry: &Registry) -> Result<Self> {
        let mut saved = Saved::open(&folder)?;
        loop {
            let error = match saved.unpack(registry) {
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Changed) => error,
                loaded => return loaded,
            };
            // Another save may have replaced the tables since the description was read.
            let before = std::mem::replace(&mut saved, Saved::open(&folder)?);
            if before.manifest.tables == saved.manifest.tables {
                return Err(error);
            }
        }
    }
}

/// A saved dataset whose description has been read, and nothing else.
///
/// ```
/// use patchframe::formats::{Audio, Npy, write_npy};
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
/// use patchframe::store::{File, Saved};
///
/// let top = tempfile::tempdir()?;
/// let (old, new, folder) = (top.path().join("old"), top.path().join("new"), top.path().join("set"));
/// std::fs::create_dir(&old)?;
/// write_npy(std::fs::File::create(old.join("a.npy"))?, &array![[0.5_f32]].into())?;
/// Npy::<f32, (Channel, Time)>::discover(&old)?.save(&folder)?;
/// std::fs::rename(&old, &new)?;
///
/// let saved = Saved::open(&folder)?;
/// assert_eq!(saved.verify()?.len(), 1);
/// let files = saved.with_root(&new)?.load::<File<Audio>>(&patchframe::Registry::new())?;
/// assert_eq!(files.get("a")?.data.load()?, array![[0.5]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone)]
pub struct Saved {
    store: Arc<dyn MetadataStore>,
    manifest: Arc<Manifest>,
    /// One that the user has named.
    new_root: Option<PathBuf>,
}

impl Saved {
    /// Reads the description in `folder`.
    ///
    /// # Errors
    /// If there is none, or it is damaged or of a newer version.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let with_context = |error: Error| error.in_file(folder);
        place::stamp(folder, Age::Fresh).map_err(with_context)?;
        ensure!(
            place::has_file(&folder.join(DESCRIPTION)).map_err(with_context)?,
            Format,
            "{} is not a saved dataset, which is a folder with a {DESCRIPTION}",
            folder.display()
        );
        Self::open_in(FolderStore::new(folder))
    }

    /// Like [`open`](Self::open), for what [`save_to`](Dataset::save_to) wrote.
    ///
    /// # Errors
    /// As for that.
    pub fn open_in(store: impl MetadataStore + 'static) -> Result<Self> {
        let manifest = Manifest::parse(&store.read(DESCRIPTION)?);
        let manifest =
            Arc::new(manifest.map_err(|error| error.in_file(place(&store, DESCRIPTION)))?);
        Ok(Self { store: Arc::new(store), manifest, new_root: None })
    }

    /// Whether `folder` has a description.
    #[doc(hidden)]
    pub fn is_saved(folder: impl AsRef<Path>) -> bool {
        place::is_file(&folder.as_ref().join(DESCRIPTION))
    }

    /// How many rows it has, unless recorded verbs decide that.
    pub fn rows(&self) -> Option<usize> {
        self.manifest.rows
    }

    /// Its fields.
    pub fn fields(&self) -> &[SavedField] {
        &self.manifest.columns
    }

    /// The names of its Parquet files: one, or one for each input of its recorded verbs.
    pub fn tables(&self) -> impl ExactSizeIterator<Item = &str> {
        self.manifest.tables.iter().map(|table| &*table.name)
    }

    /// The deepest folder that holds all its arrays' files, if it has any.
    ///
    /// That is where it lay in relation to the dataset, if the files are there; or else where it was.
    pub fn root(&self) -> Option<PathBuf> {
        self.manifest.root.is_some().then(|| self.places().root)
    }

    /// The same dataset, once what was in its [`root`](Self::root) has moved to `folder`.
    /// The files' modification times there are accepted, but not other sizes or contents.
    ///
    /// # Errors
    /// If `folder` is not a folder, or the dataset has no files.
    pub fn with_root(&self, folder: impl AsRef<Path>) -> Result<Self> {
        let root = place::folder(folder.as_ref())?;
        ensure!(
            self.manifest.root.is_some(),
            InvalidArgument,
            "the dataset has no arrays in files"
        );
        ensure!(
            self.manifest.root.as_ref().is_some_and(|old| old.absolute != Path::new("")),
            InvalidArgument,
            "the dataset's files are in several stores or on several drives, so it has no one root to move"
        );
        Ok(Self { new_root: Some(root), ..self.clone() })
    }

    /// Saves it again in its own place, so that its [`root`](Self::root) stays. Needs no registry.
    ///
    /// # Errors
    /// If it is damaged, was saved again since it was opened, or cannot be written. It is then
    /// unchanged.
    pub fn save(&self) -> Result {
        let (places, mut manifest) = (self.places(), (*self.manifest).clone());
        // Another save removes the files that this description names.
        let mut references = self.references().or_else(|it| self.check_current().and(Err(it)))?;
        if manifest.root.is_some() {
            let compared = references.compare(&|path| places.file(path));
            if self.accepts_times(&compared) {
                references.accept_times(&compared);
            }
            let sources = self.sources(&places)?;
            // Files that have gone separate ways are found by where they lay at first.
            if !places.is_split() || self.new_root.is_some() {
                manifest.dataset.sources = sources;
                manifest.set_root(&places.root, &*self.store, &references)?;
            }
            if places.is_split() {
                manifest.inside.clone_from(&self.manifest.inside);
            }
        }
        let description = self.store.folder().map(|folder| folder.join(DESCRIPTION));
        let _lock = description.as_deref().and_then(Lock::on);
        watch::during(&description.unwrap_or_default(), || {
            self.check_current()?;
            let tables = self.manifest.tables.iter().map(|table| table.read(&*self.store));
            manifest.write(&*self.store, tables.collect::<Result<_>>()?, &references)
        })
    }

    /// An error for each file behind it that is gone, or whose size, fingerprint or modification
    /// time has changed. A Zarr array counts as one file, which changes with any of its chunks.
    ///
    /// # Errors
    /// If one of its own files is damaged.
    pub fn verify(&self) -> Result<Vec<Error>> {
        self.manifest.tables.iter().try_for_each(|table| table.read(&*self.store).map(drop))?;
        let places = self.places();
        let compared = self.references()?.compare(&|path| places.file(path));
        let times = !self.accepts_times(&compared);
        let mut faults: Vec<_> = compared.iter().filter_map(|it| it.check(times).err()).collect();
        for archive in files::archives(&self.sources(&places)?) {
            faults.extend(archive?.verify()?);
        }
        Ok(faults)
    }

    /// How many files [`verify`](Self::verify) checks.
    ///
    /// # Errors
    /// As for that.
    #[doc(hidden)]
    pub fn file_count(&self) -> Result<usize> {
        let tiles =
            files::archives(&self.manifest.dataset.sources).map(|archive| archive?.file_count());
        Ok(self.references()?.paths().len() + tiles.sum::<Result<usize>>()?)
    }

    /// The dataset, with any recorded verbs run. Opens no array.
    ///
    /// A file whose size or fingerprint has changed since the save is an error when its array is read.
    ///
    /// # Errors
    /// If a table is damaged, a source or function is not in `registry`, or the fields are not
    /// those of `S`, in which case every mismatch is listed.
    pub fn load<S: Schema>(&self, registry: &Registry) -> Result<Dataset<S>> {
        self.unpack(registry)
    }

    /// Like [`load`](Self::load), and runs no recorded verb.
    ///
    /// # Errors
    /// As for that.
    pub fn load_deferred<S: Schema>(&self, registry: &Registry) -> Result<Deferred<S>> {
        self.unpack(registry)
    }

    fn unpack<S: Schema, M: Mode>(&self, registry: &Registry) -> Result<Dataset<S, M>> {
        let mut tables = self.manifest.tables.iter();
        let recorded = self.recorded::<S>(registry, &mut |parts, _| {
            let Some(part) = tables.next() else { return no_table(parts) };
            let batch = parquet::decode(part.read(&*self.store)?);
            let batch = batch.map_err(|error| error.in_file(place(&*self.store, &part.name)))?;
            Ok(State::of(parts.read(batch.columns())?.into()))
        })?;
        if tables.next().is_some() {
            let spare = error!(Format, "there is a table that nothing describes");
            return Err(spare.in_file(place(&*self.store, "")));
        }
        Ok(Dataset::from_state(if M::DEFERS { recorded.state } else { recorded.collect()?.state }))
    }

    fn recorded<S: Schema>(
        &self,
        registry: &Registry,
        table: &mut ReadTable<'_>,
    ) -> Result<Deferred<S>> {
        let (places, mut description) = (self.places(), self.manifest.dataset.clone());
        description.sources = self.sources(&places)?;
        let guard = self.references()?.guard(&|path| places.file(path));
        let registry = registry.clone().guarded(guard);
        let unpack = || {
            let below_root = Arc::new(move |path: &Path| places.file(path));
            let (mut state, slots) = description.open(&registry, Some(below_root), table)?;
            ensure!(slots.is_empty(), Format, "this is a chain that was saved without its data");
            if TypeId::of::<S>() == TypeId::of::<Erased>()
                && state.frame.fields.iter().skip(1).any(|field| field.starts_part)
            {
                state = match state.step {
                    Some(_) => Deferred::<Erased>::from_state(state).erase()?.state,
                    None => Dataset::<Erased>::from_state(state).erase()?.state,
                };
            }
            Deferred::<S>::checked(state)
        };
        unpack().map_err(|error| error.in_file(place(&*self.store, "")))
    }

    fn check_current(&self) -> Result {
        let check = || {
            let now = Manifest::parse(&self.store.read(DESCRIPTION)?)?;
            ensure!(
                now.tables == self.manifest.tables,
                Changed,
                "the dataset was saved again since it was opened; open it again"
            );
            Ok(())
        };
        check().map_err(|error: Error| error.in_file(place(&*self.store, "")))
    }

    fn references(&self) -> Result<References> {
        let Some(part) = &self.manifest.files else { return Ok(References::default()) };
        References::parse(&part.read(&*self.store)?)
            .map_err(|error| error.in_file(place(&*self.store, &part.name)))
    }

    fn places(&self) -> Places {
        let Manifest { root, inside, .. } = &*self.manifest;
        Places::new(root.as_ref(), self.new_root.as_deref(), self.store.folder(), inside.as_deref())
    }

    /// With each tile archive pointed at its files.
    fn sources(&self, places: &Places) -> Result<Vec<crate::source::Descriptor>> {
        let sources = &self.manifest.dataset.sources;
        match &self.manifest.root {
            Some(old) => places.sources(sources, &old.absolute),
            None => Ok(sources.clone()),
        }
    }

    /// A copy has new times throughout, and a file that was rewritten has one among old ones.
    fn accepts_times(&self, compared: &[Comparison]) -> bool {
        let old = self.manifest.root.as_ref().map_or(Path::new(""), |root| &root.absolute);
        let mut moved = compared.iter().filter(|it| it.has_left(old)).peekable();
        self.new_root.is_some()
            || (moved.peek().is_some() && moved.all(|it| it.check(true).is_err()))
    }
}

/// What errors call one of a dataset's own files, or with no name the dataset.
fn place(store: &dyn MetadataStore, name: &str) -> PathBuf {
    store.folder().unwrap_or(Path::new("saved dataset")).join(name).components().as_path().into()
}

impl fmt::Debug for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Saved").field(&place(&*self.store, "")).finish()
    }
}
