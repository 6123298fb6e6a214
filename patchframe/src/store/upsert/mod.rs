//! Sends edited and new rows back to where they came from.

mod arrow;
mod patch;
mod table;
mod text;

use crate::dataset::{Dataset, Provenance};
use crate::error::{Result, bail, ensure, error};
use crate::io::place;
use crate::schema::{Erased, Indexed, Schema};
use arrow_array::UInt32Array;
use std::fmt;
use std::path::{Path, PathBuf};
use table::TableWriter;

/// Writes rows back to one origin, such as a table of a database. Table files need none.
///
/// [`Dataset::upsert_with`] calls `holds` on every origin, then `stage` on those that have rows,
/// and `commit` only once all have staged.
pub trait WriteBack {
    /// What errors call this origin, and what [`Upsert::new_rows_to`] knows it by.
    fn name(&self) -> String;

    /// For each of `rows`, whether this origin has a row with its index value.
    ///
    /// # Errors
    /// If the origin cannot be read, or has changed since the rows were read.
    fn holds(&mut self, rows: &Dataset<Erased>) -> Result<Vec<bool>>;

    /// Prepares to replace the rows with these index values and to add the rest, and changes
    /// nothing yet. Gives how many rows would be altered, not counting those added.
    ///
    /// # Errors
    /// If the origin cannot take these rows.
    fn stage(&mut self, rows: &Dataset<Erased>) -> Result<usize>;

    /// Makes what was staged take effect.
    ///
    /// # Errors
    /// If that fails, or the origin has changed.
    fn commit(&mut self) -> Result;
}

/// Options for [`Dataset::upsert_with`].
#[derive(Default)]
#[must_use]
pub struct Upsert<'a> {
    new_rows_to: Option<PathBuf>,
    only: Vec<PathBuf>,
    adapters: Vec<&'a mut dyn WriteBack>,
}

impl<'a> Upsert<'a> {
    /// Writes to every table in the dataset's provenance that has its index column.
    pub fn new() -> Self {
        Self::default()
    }

    /// The table, or the name of the adapter, that takes rows which none holds.
    pub fn new_rows_to(self, origin: impl AsRef<Path>) -> Self {
        Self { new_rows_to: Some(origin.as_ref().to_owned()), ..self }
    }

    /// Leaves every table but these alone, such as one that was only joined in.
    ///
    /// A dataset that was loaded needs this, since a saved file could name any table.
    pub fn only(self, tables: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self { only: tables.into_iter().map(|path| real(path.as_ref())).collect(), ..self }
    }

    /// Adds an origin that is not a table file.
    pub fn adapter(mut self, adapter: &'a mut dyn WriteBack) -> Self {
        self.adapters.push(adapter);
        self
    }
}

impl fmt::Debug for Upsert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { new_rows_to, only, .. } = self;
        f.debug_struct("Upsert")
            .field("new_rows_to", new_rows_to)
            .field("only", only)
            .finish_non_exhaustive()
    }
}

/// What an upsert did.
#[derive(Debug)]
pub struct Upserted<S> {
    dataset: Dataset<S>,
    changed: usize,
    added: usize,
}

impl<S> Upserted<S> {
    /// How many rows that were there now differ.
    pub fn changed(&self) -> usize {
        self.changed
    }

    /// How many rows are new.
    pub fn added(&self) -> usize {
        self.added
    }

    /// The same rows, knowing their files as they are now, so that they can be upserted again.
    pub fn into_dataset(self) -> Dataset<S> {
        self.dataset
    }
}

/// One spelling for a file, however it was reached.
fn real(path: &Path) -> PathBuf {
    place::canonical(path).unwrap_or_else(|_| path.to_owned())
}

impl<S: Schema> Dataset<S> {
    /// Writes each row back to the table file that has its index value, and adds new rows if there
    /// is one table. Rows that this dataset lacks and columns that it does not know stay as they
    /// are. In CSV and JSON Lines, so does the text of every cell whose value is unchanged.
    ///
    /// - Each row finds its own table, even after a concat of several.
    /// - A field that the table lacks becomes a new column.
    /// - A CSV file keeps its encoding, delimiter, decimal mark and spelling of dates. Parquet and
    ///   IPC files keep their column types, and are rewritten with this library's own compression.
    /// - Of two upserts at once, one is refused as `Changed`. That needs a file system with locks,
    ///   which other programs do not take.
    /// - Several files are not replaced all in one step.
    /// - A table at a URL is refused, and a struct with no index does not compile.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Label { #[patchframe(index)] clip: String, score: f64 }
    ///
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("labels.csv");
    /// std::fs::write(&path, "Clip;Note;Score\na;windy;0,50\nb;;0,10\n")?;
    ///
    /// let weak = Label::read_csv(&path)?.filter(|c| c.score.lt(0.2))?;
    /// assert_eq!(weak.assign(|c| c.score.set(0.25))?.upsert()?.changed(), 1);
    /// assert_eq!(std::fs::read_to_string(&path)?, "Clip;Note;Score\na;windy;0,50\nb;;0,25\n");
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If erased rows have no index, a file has changed since it was read, two tables hold an index
    /// value, or a value would not read back. Also if the dataset was loaded: see [`Upsert::only`].
    /// No file is changed unless all are ready, and each is replaced in one step.
    pub fn upsert(&self) -> Result<Upserted<S>>
    where
        S: Indexed,
    {
        self.upsert_with(Upsert::new())
    }

    /// Like [`upsert`](Self::upsert), with a place for new rows or origins of your own.
    ///
    /// # Errors
    /// As for that.
    pub fn upsert_with(&self, options: Upsert<'_>) -> Result<Upserted<S>>
    where
        S: Indexed,
    {
        let Upsert { new_rows_to, only, mut adapters } = options;
        let rows = self.erase()?;
        ensure!(
            rows.index_field().is_some(),
            InvalidArgument,
            "rows are written back by their index, so mark a field `#[patchframe(index)]`"
        );
        let mut tables = TableWriter::all(&rows, &only)?;
        let own = tables.iter_mut().map(|table| table as &mut dyn WriteBack);
        let mut origins: Vec<_> =
            own.chain(adapters.iter_mut().map(|it| &mut **it as &mut dyn WriteBack)).collect();
        let (shares, added) = share(&rows, &mut origins, new_rows_to.as_deref())?;

        let has_rows: Vec<_> = shares.iter().map(|share| !share.is_empty()).collect();
        let mut changed = 0;
        for (origin, share) in origins.iter_mut().zip(shares).filter(|(_, share)| !share.is_empty())
        {
            changed += origin
                .stage(&Dataset::from_frame(rows.frame().take(&UInt32Array::from(share))?))?;
        }
        TableWriter::commit_all(&mut tables)?;
        for (adapter, _) in adapters.into_iter().zip(&has_rows[tables.len()..]).filter(|it| *it.1) {
            adapter.commit()?;
        }

        let mut frame = self.frame().clone();
        let renewed = |record: &Provenance| {
            let mut renewed = tables.iter().filter_map(|table| table.renewed(record));
            renewed.next().unwrap_or_else(|| Ok(record.clone()))
        };
        frame.provenance = frame.provenance.iter().map(renewed).collect::<Result<_>>()?;
        Ok(Upserted { dataset: Self::from_frame(frame), changed, added })
    }
}

/// The positions of each origin's rows, and how many rows are new.
fn share(
    rows: &Dataset<Erased>,
    origins: &mut [&mut dyn WriteBack],
    new_rows_to: Option<&Path>,
) -> Result<(Vec<Vec<u32>>, usize)> {
    ensure!(
        !origins.is_empty(),
        InvalidArgument,
        "these rows came from no table file that has their index column"
    );
    let names: Vec<_> = origins.iter().map(|origin| origin.name()).collect();
    let fallback = match new_rows_to {
        None => (origins.len() == 1).then_some(0),
        Some(chosen) => {
            let found = names
                .iter()
                .position(|name| Path::new(name) == chosen || Path::new(name) == real(chosen));
            Some(found.ok_or_else(|| {
                error!(InvalidArgument, "{} is not among {names:?}", chosen.display())
            })?)
        }
    };
    let (label, mut owners) = (|row| rows.frame().labels.quoted(row), vec![None; rows.len()]);
    for (at, origin) in origins.iter_mut().enumerate() {
        let (held, name) = (origin.holds(rows)?, &names[at]);
        ensure!(
            held.len() == rows.len(),
            Other,
            "{name} answered for {} of {} rows",
            held.len(),
            rows.len()
        );
        for row in (0..held.len()).filter(|&row| held[row]) {
            if let Some(other) = owners[row].replace(at) {
                bail!(
                    Conflict,
                    "both {} and {name} have the row {}; choose with `Upsert::only`",
                    names[other],
                    label(row)
                );
            }
        }
    }
    let mut shares = vec![Vec::new(); origins.len()];
    for (row, owner) in owners.iter().enumerate() {
        let homeless = || {
            error!(
                InvalidArgument,
                "the row {} is new, so pick one of {names:?} with `Upsert::new_rows_to`",
                label(row)
            )
        };
        shares[owner.or(fallback).ok_or_else(homeless)?].push(row as u32);
    }
    Ok((shares, owners.iter().filter(|owner| owner.is_none()).count()))
}
