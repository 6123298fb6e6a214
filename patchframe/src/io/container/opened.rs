//! The containers that this process has opened, so that each is listed once.

use super::{Contents, Kind};
use crate::error::{Error, Result, bail, error};
use crate::io::file::{DataFile, FileAccess, OpenFile};
use crate::io::place;
use crate::io::storage::Recorded;
use crate::util::process::PerProcess;
use crate::util::url::is_web;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// What the listings of containers may take while none of their members is open.
const IDLE_BYTES: usize = 256 << 20;
/// What a container takes besides its listing.
const BASE_BYTES: usize = 1 << 10;

static OPENED: PerProcess<Mutex<Opened>> = PerProcess::new();

#[derive(Default)]
struct Opened {
    /// Each with when it was last asked for.
    all: HashMap<PathBuf, (Arc<Container>, u64)>,
    clock: u64,
    len_after_sweep: usize,
}

/// One version of a container.
pub struct Container {
    pub(super) file: DataFile,
    pub(super) serial: u64,
    kind: Kind,
    contents: OnceLock<Box<dyn Contents>>,
    listing: PerProcess<Mutex<()>>,
    /// A record that it has been found to match.
    matched: OnceLock<Recorded>,
}

impl Container {
    /// `None` if `path` is no file, or is not named as a container is.
    pub fn at(path: &Path) -> Result<Option<Arc<Self>>> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let Some(kind) = Kind::of(path) else { return Ok(None) };
        let known = OPENED.lock().get(path);
        if let Some(known) = known.as_ref().filter(|known| known.file.check().is_ok()) {
            return Ok(Some(Arc::clone(known)));
        }
        // Folders are often named `.parquet`, and a store may refuse to say that there is no such object.
        let is_file = match kind {
            Kind::Parquet => place::is_file(path),
            _ => place::has_file(path).map_err(|error| error.in_file(path))?,
        };
        if !is_file {
            return Ok(None);
        }
        let file = DataFile::open(path, FileAccess::Positioned)?;
        if kind == Kind::Parquet && is_web(path) && !begins_as_parquet(&file)? {
            return Ok(None);
        }
        let (contents, listing, serial) =
            (OnceLock::new(), PerProcess::new(), SERIALS.fetch_add(1, Relaxed));
        let new =
            Arc::new(Self { file, serial, kind, contents, listing, matched: OnceLock::new() });
        Ok(Some(OPENED.lock().insert(path, new, known)))
    }

    /// Has `check` compare it with a record, unless another of its members already has.
    pub fn check_once(&self, recorded: Recorded, check: impl FnOnce() -> Result) -> Result {
        if self.matched.get() != Some(&recorded) {
            check()?;
            _ = self.matched.set(recorded);
        }
        Ok(())
    }

    /// Lists it, unless that has been done.
    pub(super) fn contents(&self) -> Result<&dyn Contents> {
        if let Some(contents) = self.contents.get() {
            return Ok(&**contents);
        }
        // Taken first, since those who wait for the lock may hold all the open files.
        let open = self.file.acquire()?;
        let _listing = self.listing.lock();
        if self.contents.get().is_none() {
            let listed = self.list(&open).map_err(|error: Error| error.in_file(self.file.path()));
            _ = self.contents.set(listed?);
        }
        Ok(&**self.contents.wait())
    }

    #[cfg_attr(not(feature = "cli"), allow(unused_variables))]
    fn list(&self, open: &OpenFile) -> Result<Box<dyn Contents>> {
        let needs =
            |name| error!(Unsupported, "its members need patchframe's cargo feature `{name}`");
        #[allow(unreachable_patterns, reason = "a build may have every feature")]
        match self.kind {
            #[cfg(feature = "tar")]
            Kind::Tar => Ok(Box::new(super::tar::list(&self.file, open)?)),
            #[cfg(feature = "zip")]
            Kind::Zip => Ok(Box::new(super::zip::list(open)?)),
            #[cfg(feature = "parquet")]
            Kind::Parquet => Ok(Box::new(super::columns::Columns::list(open)?)),
            Kind::Tar => Err(needs("tar")),
            Kind::Zip => Err(needs("zip")),
            Kind::Parquet => Err(needs("parquet")),
            Kind::CompressedTar => bail!(
                Unsupported,
                "a compressed tar file cannot be read in parts; decompress it to a `.tar` file"
            ),
        }
    }
}

/// A web server gives a page for a folder.
fn begins_as_parquet(file: &DataFile) -> Result<bool> {
    Ok(file.acquire()?.bytes(0..file.len().min(4), &mut Vec::new())? == b"PAR1")
}

impl Opened {
    fn get(&mut self, path: &Path) -> Option<Arc<Container>> {
        self.clock += 1;
        let (container, used_at) = self.all.get_mut(path)?;
        *used_at = self.clock;
        Some(Arc::clone(container))
    }

    /// `new`, unless another thread has already replaced `stale`.
    fn insert(
        &mut self,
        path: &Path,
        new: Arc<Container>,
        stale: Option<Arc<Container>>,
    ) -> Arc<Container> {
        let is_other = |known: &Arc<_>| stale.as_ref().is_none_or(|it| !Arc::ptr_eq(it, known));
        if let Some(known) = self.get(path).filter(is_other) {
            return known;
        }
        self.all.insert(path.to_owned(), (Arc::clone(&new), self.clock));
        if self.all.len() > self.len_after_sweep + self.len_after_sweep / 8 {
            self.sweep();
        }
        new
    }

    /// Forgets the idle containers that were used longest ago.
    fn sweep(&mut self) {
        let idle = self.all.values().filter(|(container, _)| Arc::strong_count(container) == 1);
        let bytes = |it: &Container| BASE_BYTES + it.contents.get().map_or(0, |it| it.bytes());
        let mut idle: Vec<_> = idle.map(|(it, used_at)| (Reverse(*used_at), bytes(it))).collect();
        idle.sort_unstable();
        let mut held = 0;
        let too_many = idle.into_iter().find(|(_, bytes)| {
            held += bytes;
            held > IDLE_BYTES
        });
        if let Some((Reverse(newest), _)) = too_many {
            self.all.retain(|_, (it, used_at)| *used_at > newest || Arc::strong_count(it) > 1);
        }
        self.len_after_sweep = self.all.len();
    }
}
