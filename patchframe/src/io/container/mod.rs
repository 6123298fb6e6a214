//! Files that hold other files. A path leads through one as through a folder: `photos.zip/cat/1.jpg`.

#![cfg_attr(not(feature = "cli"), allow(dead_code))]

#[cfg(feature = "parquet")]
mod columns;
mod index;
mod member;
mod opened;
#[cfg(feature = "tar")]
mod tar;
mod unpacked;
#[cfg(feature = "zip")]
mod zip;

pub use member::Member;
pub use opened::Container;
pub use unpacked::Unpacked;

use super::storage::Entry;
use crate::error::{Error, Result};
use index::Address;
use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// Small members that are this near one another count as one piece of an archive.
const PIECE_BYTES: u64 = 1 << 20;
/// A larger member is shuffled by its own chunks.
const SMALL_MEMBER_BYTES: u64 = 4 << 20;

/// What the name of a file says that it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Tar,
    /// It can only be read from its start.
    CompressedTar,
    Zip,
    /// Each value of a column of bytes is a member: `train.parquet/audio/17`.
    Parquet,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        let is_among =
            |own: &OsStr, all: &[&str]| all.iter().any(|it| own.eq_ignore_ascii_case(it));
        let suffix = path.extension()?;
        let is = |all: &[&str]| is_among(suffix, all);
        let inner = || Path::new(path.file_stem()?).extension();
        match () {
            () if is(&["tar"]) => Some(Self::Tar),
            () if is(&["zip"]) => Some(Self::Zip),
            () if is(&["parquet", "pq"]) => Some(Self::Parquet),
            () if is(&["tgz"]) => Some(Self::CompressedTar),
            () if is(&["gz", "bz2", "xz", "zst"]) && is_among(inner()?, &["tar"]) => {
                Some(Self::CompressedTar)
            }
            () => None,
        }
    }
}

/// Whether it is named as a tar or a zip file is.
pub fn is_named_as_archive(path: &Path) -> bool {
    Kind::of(path).is_some_and(|kind| kind != Kind::Parquet)
}

/// The outermost part of `path` that is named as a container, and the rest. Nothing is opened.
pub fn split_by_name(path: &Path) -> Option<(&Path, &Path)> {
    let outer = path.ancestors().skip(1).filter(|it| Kind::of(it).is_some()).last()?;
    Some((outer, path.strip_prefix(outer).ok()?))
}

/// The file that holds what is at `path`, which is that path itself outside a container.
pub fn outer_file(path: &Path) -> &Path {
    let mut outer = path;
    for above in path.ancestors().skip(1).filter(|above| Kind::of(above).is_some()) {
        outer = if matches!(Container::at(above), Ok(Some(_))) { above } else { outer };
    }
    outer
}

/// A place in a container, where there may be nothing.
pub struct Inside {
    container: Arc<Container>,
    /// With forward slashes. Empty for the container as a whole.
    name: String,
}

/// Stored bytes that are best read together, and so once.
pub struct Piece {
    pub container: PathBuf,
    pub number: usize,
    pub bytes: usize,
}

impl Inside {
    /// `None` unless `path` leads through a container.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        Self::among(path, path.ancestors().skip(1))
    }

    /// The same, for a path that is taken for a folder, and so may be a container itself.
    pub fn of_folder(path: &Path) -> Result<Option<Self>> {
        Self::among(path, path.ancestors())
    }

    fn among<'a>(path: &Path, above: impl Iterator<Item = &'a Path>) -> Result<Option<Self>> {
        for outer in above.filter(|outer| Kind::of(outer).is_some()) {
            let Some(container) = Container::at(outer)? else { continue };
            let mut names = Vec::new();
            for part in path.strip_prefix(outer).unwrap_or(path).components() {
                match part {
                    Component::ParentDir => _ = names.pop().ok_or_else(no_member)?,
                    Component::Normal(name) => names.push(name.to_string_lossy()),
                    _ => {}
                }
            }
            return Ok(Some(Self { container, name: names.join("/") }));
        }
        Ok(None)
    }

    pub fn container(&self) -> &Path {
        self.container.file.path()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_file(&self) -> Result<bool> {
        match Address::parse(&self.name) {
            Some(_) => Ok(self.open()?.is_some()),
            None => Ok(self.container.contents()?.has_file(&self.name)),
        }
    }

    pub fn is_dir(&self) -> Result<bool> {
        Ok(Address::parse(&self.name).is_none() && self.container.contents()?.has_dir(&self.name))
    }

    /// `None` if no file is there.
    pub fn open(&self) -> Result<Option<Member>> {
        #[cfg(feature = "tar")]
        if let Some((address, name)) = Address::parse(&self.name) {
            let found = tar::at(&self.container.file, address, name)?;
            return Ok(found.map(|range| Member::stored(&self.container, range)));
        }
        self.container.contents()?.open(&self.container, &self.name)
    }

    /// What the folder holds.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        match self.is_dir()? {
            true => Ok(self.container.contents()?.entries(&self.name)),
            false => Err(no_member()),
        }
    }

    /// The names of all the files of an archive, in the order in which they are stored.
    pub fn files_in_order(&self) -> Result<Vec<&str>> {
        Ok(self.container.contents()?.files_in_order())
    }

    /// The path that opens the member most directly. In a tar file it has the member's address, so
    /// that a later process need not walk through the whole archive to find it.
    pub fn direct_path(&self) -> Result<PathBuf> {
        let address = self.container.contents()?.address(&self.name);
        let folder = address.map(|address| address.to_string()).unwrap_or_default();
        Ok(self.container().join(folder).join(&self.name))
    }

    /// The piece that it lies in, unless it is large enough to have pieces of its own.
    pub fn piece(&self) -> Result<Option<Piece>> {
        let found = match Address::parse(&self.name) {
            Some((address, _)) => address.piece(),
            None => self.container.contents()?.piece(&self.name),
        };
        Ok(found.map(|(number, bytes)| Piece { container: self.container().into(), number, bytes }))
    }
}

/// [`Inside::direct_path`], or else the path as it is.
pub fn direct_path(path: &Path) -> Result<PathBuf> {
    Inside::of(path)?.map_or_else(|| Ok(path.to_owned()), |inside| inside.direct_path())
}

pub fn no_member() -> Error {
    io::Error::new(io::ErrorKind::NotFound, "its container holds nothing of that name").into()
}

/// The members of a container. A name has forward slashes, and that of the top folder is empty.
trait Contents: Send + Sync {
    fn has_file(&self, name: &str) -> bool;
    fn has_dir(&self, name: &str) -> bool;
    fn entries(&self, folder: &str) -> Vec<Entry>;
    fn open(&self, container: &Arc<Container>, name: &str) -> Result<Option<Member>>;
    /// The number and the size of the piece that a member lies in.
    fn piece(&self, name: &str) -> Option<(usize, usize)>;
    /// About how much memory it takes.
    fn bytes(&self) -> usize;

    fn files_in_order(&self) -> Vec<&str> {
        Vec::new()
    }

    fn address(&self, _name: &str) -> Option<Address> {
        None
    }
}
