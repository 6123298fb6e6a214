//! Reads the headers of many files, and joins the files into one array.

use super::TileArray;
use super::join::Joiner;
use super::paths::{Folders, by_name};
use super::record::{Record, describe, text_of};
use super::seen::Seen;
use crate::array::Element;
use crate::error::{Error, Result, error};
use crate::formats::listing::list_readable;
use crate::formats::{Formats, OpenOptions};
use crate::io::place;
use crate::source::{
    ArrayInfo, Handle, Item, ItemInfo, ItemKey, ItemName, Opener, Overlap, Source,
};
use crate::util::parallel;
use foldhash::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many headers are held at once.
const BATCH: usize = 2048;

/// The source of an item, which settles overlaps inside it as it is told, if it can.
type SourceOf<'a> = &'a (dyn Fn(&ItemKey, Option<Overlap>) -> Result<Arc<dyn Opener>> + Sync);

/// Joins files along one dimension into a [`TileArray`].
///
/// Files lie where their own starts or geotransforms put them, and the time that no file covers is a
/// gap. Other files are put end to end: in the order given, and those of a folder or a glob by name,
/// with numbers compared as numbers. All must agree in element type, rates, their other dimensions,
/// and what their values mean, such as scale and nodata.
///
/// Files of one time step each have the rate that their dates show together, and monthly files lie
/// by their months, so a missing day or month is a gap too. Files with uneven steps are put end to
/// end in order of time. A file whose clock cannot be read stops the scan.
///
/// ```
/// use patchframe::formats::write_npy;
/// use patchframe::ndarray::array;
/// use patchframe::tiles::Scan;
///
/// let folder = tempfile::tempdir()?;
/// for (name, values) in [("f10.npy", array![3_u8, 4]), ("f9.npy", array![1, 2])] {
///     write_npy(std::fs::File::create(folder.path().join(name))?, &values.into())?;
/// }
/// let scanned = Scan::along("dim_0").files([folder.path()])?;
/// assert!(scanned.unreadable().is_empty());
/// assert_eq!(scanned.array().load()?, array![1_u8, 2, 3, 4].into());
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Scan {
    along: String,
    overlap: Option<Overlap>,
    formats: Formats,
    options: OpenOptions,
    progress: bool,
    archive: Option<TileArray>,
}

/// The array that a [`Scan`] made, and the files that it had to leave out.
#[derive(Clone, Debug)]
pub struct Scanned {
    array: TileArray,
    unreadable: Vec<Error>,
}

impl Scanned {
    /// The files that could be read, as one array.
    pub fn array(&self) -> &TileArray {
        &self.array
    }

    /// Like [`array`](Self::array), by value.
    pub fn into_array(self) -> TileArray {
        self.array
    }

    /// Why each other file could not be read. Each is also sent to the `log` crate.
    ///
    /// Such a file leaves a gap. If the files have no starts then the gap is empty, as its length
    /// is not known, and a read across it is an error.
    pub fn unreadable(&self) -> &[Error] {
        &self.unreadable
    }
}

impl Scan {
    /// A scan along the dimension `dim`. Where files name none, they are `dim_0`, `dim_1` and so on.
    pub fn along(dim: impl Into<String>) -> Self {
        let (formats, options) = Default::default();
        Self { along: dim.into(), overlap: None, formats, options, progress: false, archive: None }
    }

    /// Says what to do where files overlap and, for [`files`](Self::files), records inside one.
    pub fn overlap(self, overlap: Overlap) -> Self {
        Self { overlap: Some(overlap), ..self }
    }

    /// The formats that [`files`](Self::files) knows, if not only those built in.
    pub fn formats(self, formats: Formats) -> Self {
        Self { formats, ..self }
    }

    /// Which array of each file [`files`](Self::files) opens, and how.
    pub fn options(self, options: OpenOptions) -> Self {
        Self { options, ..self }
    }

    /// Whether to draw a progress bar on standard error, if that is a terminal.
    pub fn progress(self, progress: bool) -> Self {
        Self { progress, ..self }
    }

    /// Keeps the files of `archive`, without opening them again, and adds those that it lacks.
    /// Overlaps are settled as they were there, unless this scan says otherwise.
    ///
    /// A new file that comes before others moves their samples to higher indexes. Files with no start
    /// or place go by name if the archive and the list both do, and else come last.
    pub fn adding_to(self, archive: &TileArray) -> Self {
        Self { archive: Some(archive.clone()), ..self }
    }

    /// Scans files, folders and globs on all cores. A folder stands for every file below it that
    /// has the suffix of a known format and is not hidden.
    ///
    /// # Errors
    /// If a folder or a glob has no files, none can be read, one is listed twice, or they disagree
    /// or overlap.
    pub fn files(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Scanned> {
        let (mut keys, mut unlisted) = (Vec::new(), Vec::new());
        for path in paths {
            let listing = list_readable(path.as_ref(), &|path| self.formats.knows_suffix(path))?;
            let first = keys.len();
            let folders = listing.unreadable.iter().map(|(folder, _)| folder.clone());
            keys.extend(listing.paths.into_iter().chain(folders).map(PathBuf::into_key));
            keys[first..].sort_by(by_name);
            unlisted.extend(listing.unreadable.into_iter().map(|(it, why)| (it.into_key(), why)));
        }
        self.run(keys, unlisted, &|key, overlap| {
            let options = self.options.clone().overlap(overlap.unwrap_or(self.options.overlap));
            self.formats.opener_for(&key.typed::<PathBuf>()?, &options)
        })
    }

    /// Scans items of any source, on all cores.
    ///
    /// # Errors
    /// If none can be read, one is listed twice, or they disagree or overlap.
    pub fn items<S: Source>(
        &self,
        source: &Handle<S>,
        items: impl IntoIterator<Item: Into<S::Item>>,
    ) -> Result<Scanned> {
        let keys = items.into_iter().map(|item| item.into().into_key()).collect();
        self.run(keys, Vec::new(), &|_, _| Ok(source.opener()))
    }

    /// Joins items whose shapes are known, and opens none. Those with no start keep their order.
    ///
    /// A rate or a start may be declared where the files give none. Each file is checked against
    /// its declaration when it is first read.
    ///
    /// # Errors
    /// If there are none, one is listed twice, or they disagree or overlap.
    pub fn known<S: Source>(
        &self,
        source: &Handle<S>,
        items: impl IntoIterator<Item = (S::Item, ItemInfo<S::Dims>)>,
    ) -> Result<TileArray> {
        let (mut joiner, mut folders, source) =
            (self.joiner()?, Folders::default(), source.opener());
        for (item, info) in items {
            let info = ArrayInfo { dtype: S::Element::DTYPE, ..info.0 };
            joiner.add(
                &source,
                folders.resolve(item.into_key()),
                Seen::default(),
                &info,
                &self.along,
            )?;
        }
        check_once(joiner.records.iter().map(|record| &record.key))?;
        TileArray::new(joiner.finish(self.settled_overlap(), false)?, None)
    }

    fn joiner(&self) -> Result<Joiner> {
        let resume = |archive: &TileArray| Joiner::resume(archive.manifest(), &self.along);
        self.archive.as_ref().map_or_else(|| Ok(Joiner::default()), resume)
    }

    fn settled_overlap(&self) -> Overlap {
        let earlier = self.archive.as_ref().and_then(|archive| archive.manifest().header.scanned);
        self.overlap.or(earlier).unwrap_or_default()
    }

    /// `unreadable` has those of `keys` that are folders which could not be listed.
    fn run(
        &self,
        keys: Vec<ItemKey>,
        mut unreadable: Vec<(ItemKey, Error)>,
        source_of: SourceOf<'_>,
    ) -> Result<Scanned> {
        let (mut joiner, mut folders) = (self.joiner()?, Folders::default());
        let mut keys: Vec<_> = keys.into_iter().map(|key| folders.resolve(key)).collect();
        check_once(keys.iter())?;
        let present: HashSet<_> = joiner.records.iter().map(|Record { key, .. }| key).collect();
        keys.retain(|key| !present.contains(key));
        drop(present);
        unreadable.iter_mut().for_each(|(key, _)| *key = folders.resolve(key.clone()));
        joiner.list(&keys);
        let unlisted: HashSet<_> = unreadable.iter().map(|(key, _)| key.clone()).collect();
        keys.retain(|key| !unlisted.contains(key));
        if !joiner.lost.is_empty() {
            // What was lost before is tried again, if it is listed or holds what is.
            let tried = keys.iter().flat_map(|key| match key {
                ItemKey::Path(path) => {
                    path.ancestors().map(|it| ItemKey::Path(it.into())).collect()
                }
                _ => vec![key.clone()],
            });
            let tried: HashSet<_> = tried.collect();
            joiner.lost.retain(|key| !tried.contains(key));
        }
        let count = keys.len();

        let bar = crate::util::progress::bar(self.progress, keys.len());
        let read_header = |key: &ItemKey| {
            bar.inc(1);
            if let ItemKey::Path(path) = key {
                text_of(path)?;
            }
            let mut source = source_of(key, None)?;
            // A user's source may name items by paths that are not on this machine's disks.
            let seen = Seen::now(source.descriptor(), key, count).unwrap_or_default();
            let item = Item::new(Arc::clone(&source), key.clone());
            let (info, seen) = (item.info()?.clone(), seen.toggle_linked(&item.linked_files()));
            if !info.overlaps().is_empty() && self.settled_overlap() != Overlap::Error {
                source = source_of(key, Some(self.settled_overlap()))?;
            }
            Ok::<_, Error>((source, seen, info))
        };
        let mut keys = keys.into_iter();
        while keys.len() > 0 {
            let batch: Vec<_> = keys.by_ref().take(BATCH).collect();
            let headers = || parallel::map(&batch, read_header);
            let headers: Vec<_> = place::on_io_threads(batch.iter().any(ItemKey::is_url), headers);
            for (key, header) in batch.into_iter().zip(headers) {
                match header {
                    Ok((source, seen, info)) => {
                        joiner.add(&source, key, seen, &info, &self.along)?
                    }
                    Err(error) => unreadable.push((key.clone(), error.in_file(describe(&key)))),
                }
            }
        }
        bar.finish_and_clear();
        if let (true, Some((_, first))) = (joiner.records.is_empty(), unreadable.first()) {
            return Err(first.clone());
        }
        let (keys, unreadable): (Vec<_>, Vec<_>) = unreadable.into_iter().unzip();
        keys.into_iter().zip(&unreadable).for_each(|(key, error)| joiner.leave_out(key, error));
        let array = TileArray::new(joiner.finish(self.settled_overlap(), true)?, None)?;
        Ok(Scanned { array, unreadable })
    }
}

fn check_once<'a>(mut keys: impl ExactSizeIterator<Item = &'a ItemKey>) -> Result {
    let mut listed = HashSet::with_capacity_and_hasher(keys.len(), Default::default());
    let twice = keys.find(|key| !listed.insert(*key));
    twice.map_or(Ok(()), |key| Err(error!(Conflict, "it is listed twice").in_file(describe(key))))
}
