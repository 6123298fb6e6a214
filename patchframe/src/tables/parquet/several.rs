//! Several files as one table. They may differ in the order of their columns, and in how those are
//! stored.

use crate::error::{Error, Result, ensure};
use crate::schema::{Column, Kind};
use crate::tables::arrow::ArrowCells;
use crate::tables::names::{self, Want};
use crate::tables::parts::Keyed;
use crate::tables::table::{Cells, all_of};
use std::path::PathBuf;

#[derive(Default)]
pub struct Several {
    names: Vec<String>,
    files: Vec<File>,
}

struct File {
    path: PathBuf,
    cells: Keyed<Box<ArrowCells>>,
    /// Its column for each of the table's.
    columns: Vec<usize>,
}

impl Several {
    /// Adds a file. Without a struct, the first one says what the columns are.
    pub fn push(
        &mut self,
        path: PathBuf,
        cells: Keyed<Box<ArrowCells>>,
        wants: Option<&[Want]>,
    ) -> Result {
        let own = cells.names();
        let wanted = |wants: &[Want]| {
            let (found, faults) = names::find(own, wants);
            all_of(faults).map(|()| Vec::from_iter(found.into_iter().flatten()))
        };
        let columns = wants.map_or_else(|| Ok(Vec::from_iter(0..own.len())), wanted)?;
        if self.files.is_empty() {
            self.names = columns.iter().map(|&at| own[at].clone()).collect();
        }
        let matched = wanted(&Vec::from_iter(self.names.iter().map(|name| Want::named(name))))?;
        let more = || {
            Vec::from_iter(columns.iter().filter(|at| !matched.contains(at)).map(|&at| &own[at]))
        };
        ensure!(
            matched.len() == columns.len(),
            SchemaMismatch,
            "the columns {:?} are not in the first file",
            more()
        );
        self.files.push(File { path, cells, columns: matched });
        Ok(())
    }

    fn each(&self, read: impl Fn(&File) -> Result<Column>) -> Result<Vec<Column>> {
        self.files.iter().map(|file| read(file).map_err(|it| it.in_file(&file.path))).collect()
    }
}

fn joined(parts: &[Column]) -> Result<Column> {
    Column::concat(&Vec::from_iter(parts))
}

impl Cells for Several {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn rows(&self) -> usize {
        self.files.iter().map(|file| file.cells.rows()).sum()
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        joined(&self.each(|file| file.cells.read(file.columns[at], kind))?)
    }

    /// The type of the first file that holds the values of all.
    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        let parts = self.each(|file| Ok(file.cells.infer(file.columns[at])?.0))?;
        let mut others = Vec::new();
        for kind in parts.iter().map(|part| &part.kind).filter(|kind| **kind != parts[0].kind) {
            others.extend((!others.contains(&kind)).then_some(kind));
        }
        let first = if others.is_empty() { joined(&parts) } else { self.read(at, &parts[0].kind) };
        let other = |fault| others.iter().find_map(|kind| self.read(at, kind).ok()).ok_or(fault);
        Ok((first.or_else(other)?, None))
    }

    fn is_coarse(&self, at: usize) -> bool {
        self.files.iter().any(|file| file.cells.is_coarse(file.columns[at]))
    }
}
