//! The saved form of a manifest. The module's opening page describes it.

use super::TileArray;
use super::array::NAME;
use super::body::{Body, Storage};
use super::catalog::{Catalog, Listing};
use super::grid::{Grid, Layout};
use super::kind::Kind;
use super::manifest::{Header, Manifest};
use crate::error::{Error, Result, ensure, error};
use crate::formats::references::Root;
use crate::formats::{Formats, write_atomically};
use crate::io::atomic::disk::folder_of;
use crate::io::file::{DataFile, FileAccess};
use crate::io::place;
use crate::io::storage::Age;
use crate::limits;
use crate::source::{Descriptor, Handle, Opener, Reach, Source};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use zlib_rs::crc32::crc32;

const MAGIC: &[u8; 8] = b"\x89PFTILES";
const VERSION: u32 = 1;
/// The magic, and then the version and the length and checksum of the text.
const PREAMBLE: usize = 20;

/// Makes the source that a descriptor describes.
pub type Resolve<'a> = &'a dyn Fn(&Descriptor) -> Result<Arc<dyn Opener>>;

#[derive(Serialize, Deserialize)]
struct Text {
    array: Header,
    grid: Layout,
    grid_bytes: usize,
    files: Listing,
    file_bytes: usize,
    /// Where the files lay in relation to the manifest, if that is a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    root: Option<Root>,
}

impl Manifest {
    /// `path` is the file that is to hold it, if any.
    fn encode(&self, path: Option<&Path>) -> Result<Vec<u8>> {
        let (Self { header, grid, .. }, catalog) = self.compacted()?;
        catalog.listing.kinds.iter().try_for_each(|kind| kind.source.recipe().map(drop))?;
        let holds = path.map_or(Ok(None), |_| catalog.first_file())?;
        let root = holds.map(|it| Root::new(&catalog.listing.root, path.map(folder_of), it));
        let text = Text {
            root: root.transpose()?,
            array: header,
            grid: grid.layout.clone(),
            grid_bytes: grid.body.len(),
            files: catalog.listing.clone(),
            file_bytes: catalog.body.len(),
        };
        let text = serde_json::to_vec(&text).map_err(|cause| error!(Unsaveable, "{cause}"))?;
        let len =
            u32::try_from(text.len()).map_err(|_| error!(Limit, "the manifest is too large"))?;
        let mut bytes = MAGIC.to_vec();
        bytes.extend([VERSION, len, crc32(0, &text)].into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(text);
        grid.body.save(&mut bytes)?;
        catalog.body.save(&mut bytes)?;
        Ok(bytes)
    }

    fn decode(storage: Storage, resolve: Resolve<'_>) -> Result<Self> {
        let storage = Arc::new(storage);
        let (bytes, damaged) = (&storage.bytes, || storage.damaged());
        ensure!(bytes.starts_with(MAGIC), Format, "this is not a tile archive");
        let (preamble, rest) = bytes.split_at_checked(PREAMBLE).ok_or_else(damaged)?;
        let [version, len, checksum] =
            [2, 3, 4].map(|at| u32::from_le_bytes(preamble.as_chunks().0[at]));
        ensure!(
            version == VERSION,
            Unsupported,
            "the archive is of version {version}, and this release reads version {VERSION}"
        );
        let text = rest.get(..len as usize).filter(|text| crc32(0, text) == checksum);
        let mut text: Text =
            text.and_then(|text| serde_json::from_slice(text).ok()).ok_or_else(damaged)?;
        let mut at = PREAMBLE + len as usize;
        let grid = Grid::saved(text.grid, Body::saved(&storage, &mut at, text.grid_bytes)?)?;
        let files = Body::saved(&storage, &mut at, text.file_bytes)?;
        let (header, rank) = (text.array, grid.layout.axes.len());
        files.expect(at == bytes.len() && text.files.rows.len <= limits::TILES)?;
        files.expect(text.files.kinds.iter().all(Kind::is_sound))?;
        files.expect(header.dims.as_ref().is_none_or(|dims| dims.len() == rank))?;
        files.expect(header.scales.iter().all(|(dim, _)| *dim < rank))?;
        let sources =
            text.files.kinds.iter().map(|kind| resolve(&kind.source)).collect::<Result<_>>()?;
        if let Some(root) = text.root.filter(|root| !root.is_in_place()) {
            let found = root.find(storage.path.as_deref().map(folder_of));
            text.files.has_moved |= found != text.files.root;
            text.files.root = found;
        }
        let catalogs = vec![Arc::new(Catalog::new(text.files, files, sources))];
        Ok(Self { header, grid: Arc::new(grid), catalogs })
    }

    /// Holds the manifest itself, so that a saved dataset needs no other file to reopen it.
    pub fn descriptor(&self) -> Descriptor {
        match self.encode(None) {
            Ok(bytes) => {
                let recipe = serde_json::json!({ "manifest": BASE64_STANDARD.encode(bytes) });
                Descriptor::new(NAME, Reach::Portable, Some(recipe))
            }
            Err(_) => Descriptor::new(NAME, Reach::Runtime, None),
        }
    }
}

impl TileArray {
    /// Writes its manifest to one file. Readers see the old file or the new one, never a part.
    ///
    /// It may then move together with its files.
    ///
    /// # Errors
    /// If a tile's source is not portable, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        let path = path.as_ref();
        let bytes = self.manifest().encode(Some(path))?;
        write_atomically(path, |file| Ok(file.write_all(&bytes)?))
    }

    /// Reads a saved manifest, which takes a few bytes for each tile, and opens none of the tiles.
    /// The array has no further need of the manifest's file.
    ///
    /// # Errors
    /// If the file is not a manifest of this version, or its tiles are not in a built-in format.
    /// Damage past its header is an error for the first read that meets it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Formats::new())
    }

    /// Like [`open`](Self::open), for tiles in any of `formats`.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, formats: &Formats) -> Result<Self> {
        Self::from_file(path.as_ref(), &|descriptor| formats.opener(descriptor))
    }

    /// Like [`open`](Self::open), for tiles from the source `S`, whose items need not be files.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or if a tile comes from another source.
    pub fn open_from<S: Source>(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(path.as_ref(), &|it| Ok(Handle::new(it.reopen::<S>()?)?.opener()))
    }

    /// Whether the file at `path` begins as a saved manifest does.
    #[doc(hidden)]
    pub fn is_archive(path: impl AsRef<Path>) -> bool {
        let (path, mut head) = (path.as_ref(), [0; MAGIC.len()]);
        let file = DataFile::open(path, FileAccess::Positioned).and_then(|file| file.acquire());
        file.is_ok_and(|file| file.cursor().read_exact(&mut head).is_ok()) && head == *MAGIC
    }

    /// The tile array behind a lazy array, from that one's
    /// [`source`](crate::source::AnyLazy::source).
    ///
    /// # Errors
    /// If the descriptor is not a portable tile array's, or its tiles are not in one of `formats`.
    pub fn reopen(descriptor: &Descriptor, formats: &Formats) -> Result<Self> {
        Self::described(descriptor, &|descriptor| formats.opener(descriptor))
    }

    pub(crate) fn described(descriptor: &Descriptor, resolve: Resolve<'_>) -> Result<Self> {
        let name = descriptor.name();
        ensure!(name == NAME, SchemaMismatch, "this describes `{name}`, not `{NAME}`");
        let text = descriptor.recipe()?["manifest"].as_str().unwrap_or_default();
        let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
        Self::new(Manifest::decode(Storage { bytes, path: None }, resolve)?, None)
    }

    fn from_file(path: &Path, resolve: Resolve<'_>) -> Result<Self> {
        let open = || {
            let is_file = place::stamp(path, Age::Fresh)?.is_some();
            ensure!(is_file, Format, "this is not a tile archive");
            // A large file of another kind is not read to find that out.
            let file = DataFile::open(path, FileAccess::Positioned)?.acquire()?;
            let is_archive = file.bytes(0..file.len().min(8), &mut Vec::new())? == MAGIC;
            ensure!(is_archive, Format, "this is not a tile archive");
            let mut storage = Storage { bytes: Vec::new(), path: Some(path.into()) };
            file.bytes(0..file.len(), &mut storage.bytes)?;
            drop(file);
            Self::new(Manifest::decode(storage, resolve)?, None)
        };
        open().map_err(|error: Error| error.in_file(path))
    }
}
