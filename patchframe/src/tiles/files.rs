//! The files that a tile array uses: listing them under one root, moving and checking them.

use super::TileArray;
use super::catalog::Catalog;
use super::grid::{Cell, GridBuilder, Walk};
use super::manifest::Manifest;
use super::record::Record;
use super::rows::BLOCK;
use crate::array::for_each_index;
use crate::error::{Error, Result};
use crate::io::place;
use crate::util::parallel;
use crate::util::url::is_url;
use std::path::{Path, PathBuf};
use std::sync::Arc;

impl Manifest {
    /// The same array with one catalog, which a view cuts down to the files that it uses.
    pub fn compacted(&self) -> Result<(Self, Arc<Catalog>)> {
        if let (Some(_), [catalog]) = (self.header.scanned, &self.catalogs[..]) {
            return Ok((self.clone(), Arc::clone(catalog)));
        }
        let (grid, counts) = (&self.grid, self.grid.counts());
        let file_of = |cell: &Cell| match grid.layout.walks[cell.walk] {
            Walk::Tile { catalog, .. } => Some((catalog, cell.file)),
            Walk::Gap(_) => None,
        };
        let mut used = Vec::new();
        for_each_index(&counts, |index| grid.cell(index).map(|cell| used.extend(file_of(&cell))))?;
        used.sort_unstable();
        used.dedup();

        let (mut records, mut kinds, mut sources) = (Vec::new(), Vec::new(), Vec::new());
        for files in used.chunk_by(|a, b| (a.0, a.1 / BLOCK) == (b.0, b.1 / BLOCK)) {
            let catalog = &self.catalogs[files[0].0];
            let block = catalog.block(files[0].1 / BLOCK)?;
            for (_, file) in files {
                let record = block.get(file % BLOCK).ok_or_else(|| catalog.body.damaged())?;
                let old = &catalog.listing.kinds[record.kind];
                let kind = kinds.iter().rposition(|kind| kind == old).unwrap_or_else(|| {
                    kinds.push(old.clone());
                    sources.push(Arc::clone(&catalog.sources[record.kind]));
                    kinds.len() - 1
                });
                records.push(Record { kind, ..record.clone() });
            }
        }
        let catalog = Arc::new(Catalog::pack(&records, kinds, sources)?);

        let divisions = (0..counts.len()).map(|dim| grid.division(dim)).collect::<Result<_>>()?;
        let mut compact = GridBuilder::new(divisions, grid.layout.file_rank())?;
        let walks = grid.layout.walks.iter().cloned().map(|walk| match walk {
            Walk::Tile { steps, .. } => compact.number_of(Walk::Tile { catalog: 0, steps }),
            gap => compact.number_of(gap),
        });
        let walks: Vec<_> = walks.collect();
        for_each_index(&counts, |index| {
            let cell = grid.cell(index)?;
            let file = file_of(&cell).map_or(0, |file| used.partition_point(|it| *it < file));
            compact.push(index, &Cell { walk: walks[cell.walk], file, ..cell });
            Ok(())
        })?;
        let (grid, catalogs) = (Arc::new(compact.finish()), vec![Arc::clone(&catalog)]);
        Ok((Self { header: self.header.clone(), grid, catalogs }, catalog))
    }
}

impl TileArray {
    /// The deepest folder that holds all its files, if its tiles are files.
    ///
    /// # Errors
    /// If its saved manifest is damaged.
    pub fn root(&self) -> Result<Option<PathBuf>> {
        let root = self.manifest().compacted()?.1.listing.root.clone();
        Ok(Some(root).filter(|root| !root.as_os_str().is_empty()))
    }

    /// The same array, once what was in its [`root`](Self::root) has moved to `folder`.
    ///
    /// The files' modification times there are accepted. A file that is missing or has another
    /// size or content stays an error when it is read, and [`verify`](Self::verify) lists it.
    ///
    /// # Errors
    /// If `folder` is not a folder.
    pub fn with_root(&self, folder: impl AsRef<Path>) -> Result<Self> {
        let root = place::folder(folder.as_ref())?;
        let (manifest, catalog) = self.manifest().compacted()?;
        let catalogs =
            vec![Arc::new(place::on_io_threads(is_url(&root), || catalog.moved_to(root))?)];
        Self::new(Manifest { catalogs, ..manifest }, self.fill)
    }

    /// Its [`root`](Self::root), and the path of a file below it.
    #[cfg(feature = "parquet")]
    pub(crate) fn root_and_first_file(&self) -> Result<Option<(PathBuf, String)>> {
        let catalog = self.manifest().compacted()?.1;
        Ok(catalog.first_file()?.map(|file| (catalog.listing.root.clone(), file)))
    }

    /// Like [`with_root`](Self::with_root), and looks at each file only when it is read.
    #[cfg(feature = "parquet")]
    pub(crate) fn found_at(&self, root: PathBuf) -> Result<Self> {
        let (manifest, catalog) = self.manifest().compacted()?;
        let catalogs = vec![Arc::new(catalog.found_at(root)?)];
        Self::new(Manifest { catalogs, ..manifest }, self.fill)
    }

    /// An error for each of its files that is gone, or whose size, fingerprint or modification time
    /// has changed.
    ///
    /// # Errors
    /// If any part of its saved manifest is damaged.
    pub fn verify(&self) -> Result<Vec<Error>> {
        let (manifest, catalog) = self.manifest().compacted()?;
        manifest.grid.body.get(0, manifest.grid.body.len())?;
        let of_block = |block| -> Result<Vec<_>> {
            let faults = parallel::map(catalog.block(block)?, |it| {
                it.seen.verify(catalog.source_of(&it), &it.key).err()
            });
            Ok(faults.into_iter().flatten().collect())
        };
        let faults = || parallel::try_map(0..catalog.listing.rows.blocks(), of_block);
        Ok(place::on_io_threads(is_url(&catalog.listing.root), faults)?.concat())
    }

    /// How many files it uses. A view may cut one file into several tiles.
    ///
    /// # Errors
    /// If its saved manifest is damaged.
    #[doc(hidden)]
    pub fn file_count(&self) -> Result<usize> {
        Ok(self.manifest().compacted()?.1.listing.rows.len)
    }
}
