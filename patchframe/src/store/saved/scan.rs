//! A saved dataset whose tables are read only when a chain runs.

use super::manifest::OwnFile;
use super::{Saved, place};
use crate::column::Wire;
use crate::dataset::{Deferred, State};
use crate::deferred::Registry;
use crate::deferred::stored::{Form, Parts, no_table, session::Session};
use crate::error::{Error, Result, ensure};
use crate::expr::Restriction;
use crate::io::file::{DataFile, FileAccess};
use crate::schema::Schema;
use crate::tables::parquet::RowGroups;
use crate::tables::scan::{Blocks, PIECE_ROWS, Piece, Pieces, Scan};
use crate::tables::text::Parser;
use arrow_array::ArrayRef;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

impl Saved {
    /// Like [`load_deferred`](Self::load_deferred), and reads no row until the chain runs: then
    /// only the columns and row groups that it needs are decoded.
    ///
    /// # Errors
    /// As for that, or if the dataset is not in a folder. Damage to a table shows when the chain runs.
    pub fn scan<S: Schema>(&self, registry: &Registry) -> Result<Deferred<S>> {
        ensure!(
            self.store.folder().is_some(),
            Unsupported,
            "only a dataset in a folder can be scanned"
        );
        let mut tables = self.manifest.tables.iter();
        self.recorded(registry, &mut |parts, session| {
            let Some(part) = tables.next() else { return no_table(parts) };
            let path = place(&*self.store, &part.name);
            scan(part, path.clone(), parts, session).map_err(|error| error.in_file(path))
        })
    }
}

fn scan(part: &OwnFile, path: PathBuf, parts: Parts, session: Session) -> Result<State> {
    let file = Arc::new(DataFile::open(&path, FileAccess::Positioned)?);
    let groups = RowGroups::open(file.clone())?;
    let (outline, stored) = parts.outline(groups.schema(), groups.sizes().sum(), session)?;
    let (wires, forms) = stored.into_iter().unzip();
    let (name, identity) = (path.display().to_string(), outline.identity());
    let blocks = (0..groups.sizes().count()).collect();
    let (unchecked, checked) = (Some(part.clone()), OnceLock::new());
    let table = Table { path, file, groups, blocks, forms, unchecked, checked };
    Scan { name, outline: outline.into(), wires, blocks: Arc::new(table) }.record(identity)
}

struct Table {
    path: PathBuf,
    file: Arc<DataFile>,
    groups: RowGroups,
    /// The row group of each.
    blocks: Vec<usize>,
    /// How to read each column that an engine can compute on. Any other stays as it is stored.
    forms: Vec<Option<Arc<Form>>>,
    /// Absent if another process has seen to the checksum.
    unchecked: Option<OwnFile>,
    checked: OnceLock<Result>,
}

impl Table {
    fn check(&self) -> Result {
        let check = || self.unchecked.iter().try_for_each(|part| part.check(&self.file));
        self.checked.get_or_init(check).clone().map_err(|error| error.in_file(&self.path))
    }
}

impl Blocks for Table {
    fn sizes(&self) -> Vec<Option<usize>> {
        let sizes: Vec<_> = self.groups.sizes().collect();
        self.blocks.iter().map(|&group| sizes.get(group).copied()).collect()
    }

    fn read(&self, block: usize, columns: &[usize]) -> Result<Pieces> {
        self.check()?;
        let path = self.path.clone();
        let with_context = move |error: Error| error.in_file(&path);
        let batches =
            self.groups.read(self.blocks[block], columns, PIECE_ROWS).map_err(&with_context)?;
        let forms: Vec<_> = columns.iter().map(|&at| self.forms[at].clone()).collect();
        let piece = move |batch: arrow_array::RecordBatch| {
            let array = |(array, form): (&ArrayRef, &Option<Arc<Form>>)| match form {
                Some(form) => Wire::encode(&form.read(array)?),
                None => Ok(array.clone()),
            };
            let arrays = batch.columns().iter().zip(&forms).map(array).collect::<Result<_>>()?;
            Ok(Piece { rows: batch.num_rows(), arrays })
        };
        Ok(Box::new(batches.map(move |batch| batch.and_then(&piece).map_err(&with_context))))
    }

    fn may_hold(&self, block: usize, restriction: &Restriction) -> bool {
        let (group, form) = (self.blocks[block], self.forms[restriction.field].as_deref());
        !matches!(form, Some(Form::Values(kind)) if *kind == restriction.values.kind)
            || self.check().is_err()
            || self.groups.may_hold(group, restriction.field, restriction, &Parser::default())
    }

    fn version(&self) -> Option<String> {
        self.file.check().ok()?;
        let path = crate::io::place::absolute(&self.path).ok()?;
        Some(format!("{:?}", (path, self.file.stamp(), &self.blocks)))
    }

    #[cfg(feature = "cluster")]
    fn recipe(&self, blocks: &[usize]) -> Result<crate::tables::scan::SentBlocks> {
        self.check()?;
        Ok(crate::tables::scan::SentBlocks::Saved(SentSaved {
            path: crate::io::place::absolute(&self.path)?,
            stamp: self.file.stamp(),
            blocks: blocks.iter().map(|&block| self.blocks[block]).collect(),
            forms: self.forms.clone(),
        }))
    }
}

#[cfg(feature = "cluster")]
#[derive(serde::Serialize, serde::Deserialize)]
pub struct SentSaved {
    path: PathBuf,
    stamp: crate::io::storage::Stamp,
    blocks: Vec<usize>,
    forms: Vec<Option<Arc<Form>>>,
}

#[cfg(feature = "cluster")]
impl SentSaved {
    pub fn open(self) -> Result<Box<dyn Blocks>> {
        let Self { path, stamp, blocks, forms } = self;
        let file = Arc::new(DataFile::open(&path, FileAccess::Positioned)?);
        let groups = stamp.expect(file.stamp()).and_then(|()| RowGroups::open(file.clone()));
        let groups = groups.map_err(|error| error.in_file(&path))?;
        let (unchecked, checked) = (None, OnceLock::new());
        Ok(Box::new(Table { path, file, groups, blocks, forms, unchecked, checked }))
    }
}
