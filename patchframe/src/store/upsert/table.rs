//! Writes rows back to a table file.

use super::patch::{self, Patch};
use super::{WriteBack, arrow, real, text};
use crate::dataset::{Dataset, Frame, Provenance};
use crate::error::{Error, Result, ensure, error};
use crate::formats::TableFormat;
use crate::io::atomic::{Lock, Staged};
use crate::schema::Erased;
use crate::tables::file::Opened;
use crate::tables::names::{self, Want};
use crate::tables::origin::{Origin, Version};
use crate::tables::{Csv, TableFile};
use arrow_array::Array;
use std::path::{Path, PathBuf};

/// Each lock is an open file, of which macOS allows 256.
const LOCKED_AT_ONCE: usize = 32;

pub struct TableWriter {
    /// With the file's real path.
    origin: Origin,
    staged: Option<(Staged, Option<Version>)>,
}

impl TableWriter {
    /// One for each table in the provenance of `rows` that has their index column.
    pub fn all(rows: &Dataset<Erased>, only: &[PathBuf]) -> Result<Vec<Self>> {
        let (mut writers, index) = (Vec::<Self>::new(), patch::index_fields(rows.frame()));
        for record in rows.provenance() {
            let Some(mut origin) = Origin::recorded(record) else { continue };
            origin.file.path = real(&origin.file.path);
            let has_index = index.iter().all(|field| {
                // A field that has aliases is noted under the header that it was found by.
                let is_same = |own: &str, column: &str| match field.reading.aliases.is_empty() {
                    true => own == column,
                    false => names::loosely(own) == names::loosely(column),
                };
                origin.columns.iter().any(|it| field.spellings().any(|own| is_same(own, it)))
            });
            if !(if only.is_empty() { has_index } else { only.contains(&origin.file.path) }) {
                continue;
            }
            if only.is_empty() && !record.is_first_hand {
                let refusal = error!(
                    InvalidArgument,
                    "a saved file named this table, so it is written only if `Upsert::only` names it too"
                );
                return Err(refusal.in_file(record.location()));
            }
            let writer = Self { origin, staged: None };
            writer.check_unchanged()?;
            if writers.iter().all(|known| known.path() != writer.path()) {
                writers.push(writer);
            }
        }
        match only.iter().find(|path| writers.iter().all(|writer| writer.path() != *path)) {
            Some(path) => {
                Err(error!(InvalidArgument, "these rows did not come from this table")
                    .in_file(path))
            }
            None => Ok(writers),
        }
    }

    /// Replaces the files in turn with other writers, so that of two upserts one is refused.
    pub fn commit_all(writers: &mut [Self]) -> Result {
        let mut staged: Vec<_> = writers.iter_mut().filter(|it| it.staged.is_some()).collect();
        // All take their locks in one order, so no two wait for each other.
        staged.sort_by(|a, b| a.path().cmp(b.path()));
        for some in staged.chunks_mut(LOCKED_AT_ONCE) {
            let _locks: Vec<_> = some.iter().map(|writer| Lock::on(writer.path())).collect();
            some.iter().try_for_each(|writer| writer.check_unchanged())?;
            some.iter_mut().try_for_each(|writer| writer.commit())?;
        }
        Ok(())
    }

    fn path(&self) -> &Path {
        &self.origin.file.path
    }

    /// `record` for the file as it is now, if it is a record of this file.
    pub fn renewed(&self, record: &Provenance) -> Option<Result<Provenance>> {
        let origin =
            Origin::recorded(record).filter(|origin| real(&origin.file.path) == self.path())?;
        Some(Origin { version: self.origin.version.clone(), ..origin }.provenance())
    }

    fn check_unchanged(&self) -> Result {
        let check = || {
            ensure!(
                !crate::util::url::is_url(self.path()),
                Unsupported,
                "rows are written back only to a disk; `write_table` replaces a table in a bucket"
            );
            let writable = self.origin.version.is_some()
                && !matches!(self.origin.format, TableFormat::Registered | TableFormat::Workbook)
                && !crate::tables::gzip::is_gzipped(self.path())?;
            ensure!(
                writable,
                Unsupported,
                "rows are written back only to single CSV, JSON Lines, Parquet and Arrow files that are \
                 not gzipped; use `write_table`"
            );
            let same = Some(Version::of(self.path())?) == self.origin.version;
            ensure!(
                same,
                Changed,
                "the file has changed since these rows were read; read it again"
            );
            Ok(())
        };
        check().map_err(|error| error.in_file(self.path()))
    }

    /// Opens the file at `path` as this one was read, with every column.
    fn open<T>(
        &self,
        path: &Path,
        rows: &Frame,
        with: impl FnOnce(Opened<'_>) -> Result<T>,
    ) -> Result<T> {
        let Origin { format, file, columns, typed, .. } = &self.origin;
        let own = names::wants(&rows.fields)?;
        let field = |name: &String| own.iter().find(|want| want.names[0] == *name)?.field.clone();
        let want = |name: &String| Want { field: field(name), ..Want::named(name) };
        let wants: Vec<_> = columns.iter().map(want).collect();
        let wants = (*typed && *format == TableFormat::Csv).then_some(&wants[..]);
        let file =
            TableFile::with_options(Csv { path: path.into(), ..file.clone() }).format(*format);
        file.open(wants, with).map_err(|error| error.in_file(self.path()))
    }

    /// Refuses a staged file that does not give back the rows that were put in it.
    fn check_reads_back(&self, staged: &Staged, rows: &Frame) -> Result {
        let left = self.open(staged.temporary(), rows, |table| Patch::new(table.cells(), rows));
        let left = left.map_err(|error| {
            let cause = error.to_string();
            Error::new(
                error.kind(),
                format!("nothing was written, as the result would not read back: {cause}"),
            )
        })?;
        if let Some(&row) = left.added.first() {
            let error = error!(Unsupported, "this index value would change in the file");
            return Err(rows.name_row(error.at_position(row), None));
        }
        for edit in &left.edits {
            if let Some(row) = edit.differs.iter().position(|&differs| differs) {
                let error = error!(
                    Overflow,
                    "{} would change in the file's column",
                    edit.new.column.quoted(row)
                );
                return Err(rows.name_row(error.in_field(&edit.new.name).at_position(row), None));
            }
        }
        Ok(())
    }
}

impl WriteBack for TableWriter {
    fn name(&self) -> String {
        self.path().display().to_string()
    }

    fn holds(&mut self, rows: &Dataset<Erased>) -> Result<Vec<bool>> {
        let positions = self.open(self.path(), rows.frame(), |table| {
            patch::positions(table.cells(), rows.frame())
        })?;
        Ok((0..positions.len()).map(|row| positions.is_valid(row)).collect())
    }

    fn stage(&mut self, rows: &Dataset<Erased>) -> Result<usize> {
        let (changed, staged) = self.open(self.path(), rows.frame(), |table| {
            let patch = Patch::new(table.cells(), rows.frame())?;
            if patch.changed() + patch.added.len() == 0 {
                return Ok((0, None));
            }
            let file = &self.origin.file;
            let staged = Staged::new(self.path(), |out| match &table {
                Opened::Csv(cells) => text::write(out, &text::csv(cells, file, &patch)?, file),
                Opened::Json(cells) => text::write(out, &text::json_lines(cells, &patch)?, file),
                Opened::Arrow(cells) => {
                    self.origin.format.write_batch(out, &arrow::patched(cells, &patch)?)
                }
                #[cfg(feature = "parquet")]
                Opened::Several(_) => Err(error!(Changed, "the file has become a folder")),
            });
            Ok((patch.changed(), Some(staged?)))
        })?;
        if let Some(staged) = staged {
            self.check_reads_back(&staged, rows.frame())
                .map_err(|error| error.in_file(self.path()))?;
            let version = self.origin.version.as_ref().map(|old| old.next(staged.temporary()));
            self.staged =
                Some((staged, version.transpose().map_err(|it| it.in_file(self.path()))?));
        }
        self.check_unchanged().map(|()| changed)
    }

    fn commit(&mut self) -> Result {
        let Some((staged, version)) = self.staged.take() else { return Ok(()) };
        staged.commit()?;
        self.origin.version = version;
        Ok(())
    }
}
