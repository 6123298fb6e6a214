//! A saved dataset whose tables are read only when a chain runs.

use super::manifest::Part;
use super::{Saved, place};
use crate::dataset::{Deferred, State};
use crate::deferred::Registry;
use crate::deferred::stored::{Parts, no_table, session::Session};
use crate::error::{Error, Result, ensure};
use crate::expr::Restriction;
use crate::schema::Schema;
use crate::schema::column::Wire;
use crate::source::{DataFile, FileAccess};
use crate::store::scan::{Blocks, Piece, Pieces, RowGroups, Scan};
use crate::store::text::Parser;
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

fn scan(part: &Part, path: PathBuf, parts: Parts, session: Session) -> Result<State> {
    let file = Arc::new(DataFile::open(&path, FileAccess::default())?);
    let groups = RowGroups::open(file.clone())?;
    let (outline, stored) = parts.outline(groups.schema(), groups.sizes().sum(), session)?;
    // Plain values are decoded at once, so that an engine can compare them.
    let wire = |(at, stored): (usize, &Wire)| match outline.columns.get(at) {
        Some(column) if column.array().is_ok() => Wire::plain(column.kind.clone()),
        _ => stored.clone(),
    };
    let wires: Vec<_> = stored.iter().enumerate().map(wire).collect();
    let plain = wires.iter().zip(stored).map(|(wire, stored)| wire.is_plain().then_some(stored));
    let (name, identity) = (path.display().to_string(), outline.identity());
    let table = Table {
        part: part.clone(),
        path,
        file,
        groups,
        plain: plain.collect(),
        checked: OnceLock::new(),
    };
    Scan { name, outline: outline.into(), wires, blocks: Arc::new(table) }.record(identity)
}

struct Table {
    part: Part,
    path: PathBuf,
    file: Arc<DataFile>,
    groups: RowGroups,
    /// How to read each column of plain values.
    plain: Vec<Option<Wire>>,
    checked: OnceLock<Result>,
}

impl Table {
    fn check(&self) -> Result {
        self.checked.get_or_init(|| self.part.check(&self.file)).clone()
    }
}

impl Blocks for Table {
    fn sizes(&self) -> Vec<Option<usize>> {
        self.groups.sizes().map(Some).collect()
    }

    fn read(&self, block: usize, columns: &[usize]) -> Result<Pieces> {
        let path = self.path.clone();
        let blame = move |error: Error| error.in_file(&path);
        let batches =
            self.check().and_then(|()| self.groups.read(block, columns)).map_err(&blame)?;
        let plain: Vec<_> = columns.iter().map(|&at| self.plain[at].clone()).collect();
        let piece = move |batch: arrow_array::RecordBatch| {
            let array = |(array, plain): (&ArrayRef, &Option<Wire>)| match plain {
                Some(stored) => stored.decode(array)?.array().cloned(),
                None => Ok(array.clone()),
            };
            let arrays = batch.columns().iter().zip(&plain).map(array).collect::<Result<_>>()?;
            Ok(Piece { rows: batch.num_rows(), arrays })
        };
        Ok(Box::new(batches.map(move |batch| batch.and_then(&piece).map_err(&blame))))
    }

    fn may_hold(&self, block: usize, restriction: &Restriction) -> bool {
        let is_plain = self.plain[restriction.field]
            .as_ref()
            .is_some_and(|it| it.kind == restriction.values.kind);
        !is_plain
            || self.check().is_err()
            || self.groups.may_hold(block, restriction.field, restriction, &Parser::default())
    }
}
