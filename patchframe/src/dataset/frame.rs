//! The untyped dataset, on which all the work is done.

use super::cell::Contents;
use super::{Built, Couplings, Provenance, check_positions};
use crate::array::check_room;
use crate::column::{Data, Picking};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::schema::internal::Layout;
use crate::schema::{Column, FieldInfo, Identity, Labels, Signature};
use crate::util::parallel;
use arrow_array::{Array, UInt32Array};
use hashbrown::HashSet;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Below this many rows, handing columns to other threads costs more than it saves.
const PARALLEL_ROWS: usize = 1 << 14;

#[derive(Clone)]
pub struct Frame {
    pub fields: Vec<FieldInfo>,
    /// As stored, before couplings. A field that only a coupling produces holds nulls.
    pub columns: Vec<Column>,
    /// Unique, and with an identity.
    pub labels: Arc<Labels>,
    /// The field that holds the labels, unless they are row ids.
    pub index: Option<usize>,
    pub couplings: Couplings,
    pub indexes: Vec<Arc<Built>>,
    pub provenance: Vec<Provenance>,
    pub metadata: BTreeMap<String, serde_json::Value>,
    pub warnings: Vec<Warning>,
    /// Whether it stands in, with no rows, for a frame that a recorded verb will be given.
    pub is_rehearsal: bool,
    /// Whether work that reads arrays or runs the user's code shows a bar.
    pub shows_progress: bool,
}

impl Frame {
    /// One part of `len` rows under a new identity. Refuses nulls in a required field and a
    /// repeated label.
    pub fn new(
        fields: Vec<FieldInfo>,
        columns: Vec<Column>,
        len: usize,
        index: Option<usize>,
    ) -> Result<Self> {
        let mut frame = Self::unchecked(fields, columns, Labels::counting(len)?);
        frame.check_required()?;
        frame.reindex(index)?;
        Ok(frame)
    }

    /// Like [`new`](Self::new), with the index and the couplings that a struct declares.
    pub fn declared(layout: &Layout, columns: Vec<Column>, len: usize) -> Result<Self> {
        let mut frame = Self::new(layout.fields.clone(), columns, len, layout.index)?;
        frame.couplings.add_declared(&layout.sliced, &frame.fields)?;
        frame.warnings = frame.with_file_warnings();
        Ok(frame)
    }

    /// One part, whose fields take the kinds of their columns.
    pub fn unchecked(
        mut fields: Vec<FieldInfo>,
        columns: Vec<Column>,
        labels: Arc<Labels>,
    ) -> Self {
        for (at, (field, column)) in fields.iter_mut().zip(&columns).enumerate() {
            debug_assert_eq!(column.len(), labels.len());
            (field.kind, field.starts_part) = (column.kind.clone(), at == 0);
        }
        Self {
            fields,
            columns,
            labels,
            index: None,
            couplings: Couplings::default(),
            indexes: Vec::new(),
            provenance: Vec::new(),
            metadata: BTreeMap::new(),
            warnings: Vec::new(),
            is_rehearsal: false,
            shows_progress: false,
        }
    }

    /// No rows of these fields, under a new identity.
    pub fn empty(Signature { fields, index }: &Signature) -> Result<Self> {
        check_positions(*index, fields.len())?;
        let columns = fields.iter().map(|field| Column::nulls(&field.kind, 0)).collect();
        Ok(Self { fields: fields.clone(), ..Self::new(fields.clone(), columns, 0, *index)? })
    }

    pub fn signature(&self) -> Signature {
        Signature { fields: self.fields.clone(), index: self.index }
    }

    /// Whether `identity` is its own, or that of a dataset in one of its cells.
    pub fn holds(&self, identity: Identity) -> bool {
        let in_cells = |column: &Column| match &column.data {
            Data::Datasets(cells) => {
                cells.pool.iter().any(|at| Contents::of(at).frame.holds(identity))
            }
            _ => false,
        };
        self.identity() == identity || self.columns.iter().any(in_cells)
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn identity(&self) -> Identity {
        self.labels.identity().expect("a frame's labels have an identity")
    }

    /// Refuses a stored null in a field that is not nullable, unless a coupling fills the field.
    pub fn check_required(&self) -> Result {
        for (at, (field, column)) in self.fields.iter().zip(&self.columns).enumerate() {
            if !field.nullable && !self.couplings.replaces(at) {
                column
                    .require()
                    .map_err(|error| self.name_row(error.in_field(&field.name), None))?;
            }
        }
        Ok(())
    }

    /// Makes a stored field the index, under a new identity. `None` changes nothing.
    pub fn reindex(&mut self, index: Option<usize>) -> Result {
        let Some(at) = index else { return Ok(()) };
        let labels = Labels::unique(Identity::mint()?, self.columns[at].clone());
        self.labels = labels.map_err(|error| error.in_field(&self.fields[at].name))?;
        (self.index, self.fields[at].nullable) = (index, false);
        Ok(())
    }

    /// Names the row whose position `error` gives, counted among `rows` or among all rows.
    pub fn name_row(&self, error: Error, rows: Option<&[u32]>) -> Error {
        let row = error.position().and_then(|at| match rows {
            Some(rows) => rows.get(at).map(|&row| row as usize),
            None => Some(at),
        });
        match row.filter(|&row| row < self.len()) {
            Some(row) => error.at_row(self.labels.quoted(row)),
            None => error,
        }
    }

    pub fn row_bytes(&self) -> usize {
        self.columns.iter().map(Column::row_bytes).sum()
    }

    /// Each column at these positions, which may repeat or be null.
    pub fn take_columns(&self, rows: &UInt32Array) -> Result<Vec<Column>> {
        let in_place =
            || rows.null_count() == 0 && rows.values().iter().copied().eq(0..self.len() as u32);
        if rows.len() == self.len() && in_place() {
            return Ok(self.columns.clone());
        }
        if rows.len() > self.len() {
            check_room(rows.len(), self.row_bytes(), "rows")?;
        }
        let mut picking = Picking::new(rows);
        let picked = Vec::from_iter(self.columns.iter().map(|it| (it, it.picked(&mut picking))));
        let take =
            |(column, picked): (&Column, Option<_>)| picked.map_or_else(|| column.take(rows), Ok);
        match rows.len() < PARALLEL_ROWS {
            true => picked.into_iter().map(take).collect(),
            false => parallel::try_map(picked, take),
        }
    }

    /// The rows at these positions, none of them twice, under the same identity.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        let columns = self.take_columns(rows)?;
        let labels = match self.index {
            Some(index) => columns[index].clone(),
            None => self.labels.take(rows)?,
        };
        let labels = Labels::new(self.labels.identity(), labels);
        Ok(Self { columns, labels, indexes: Vec::new(), ..self.clone() })
    }

    /// This frame of no rows with `columns` as its rows, under its identity.
    pub fn filled(&self, columns: Vec<Column>, labels: &Labels) -> Result<Self> {
        let labels = match self.index {
            Some(at) => Labels::unique(self.identity(), columns[at].clone())
                .map_err(|error| error.in_field(&self.fields[at].name))?,
            None => labels.under(self.identity()),
        };
        let frame = Self { columns, labels, is_rehearsal: false, ..self.clone() };
        frame.check_required().map(|()| frame)
    }

    /// What a recorded verb is checked on in place of this frame.
    pub fn for_rehearsal(&self) -> Result<Self> {
        Ok(Self { is_rehearsal: true, ..self.take(&UInt32Array::from_iter_values([]))? })
    }

    /// The rows at these positions, which may repeat or be null, under the labels of a plan.
    pub fn picked(&self, rows: &UInt32Array, labels: &Arc<Labels>) -> Result<Self> {
        Ok(Self {
            columns: self.take_columns(rows)?,
            labels: labels.clone(),
            index: None,
            indexes: Vec::new(),
            ..self.clone()
        })
    }

    /// This frame with the fields, couplings and records of `right` after its own. Both have the
    /// same number of rows, and the labels stay.
    pub fn beside(mut self, right: &Self) -> Result<Self> {
        self.couplings.append(&right.couplings, self.fields.len())?;
        self.fields.extend(right.fields.iter().cloned());
        self.columns.extend(right.columns.iter().cloned());
        self.inherit(right);
        Ok(self)
    }

    /// Adds the provenance and warnings of `other`, its indexes that still serve, and those of its
    /// metadata whose keys are free.
    pub fn inherit(&mut self, other: &Self) {
        self.is_rehearsal |= other.is_rehearsal;
        self.shows_progress |= other.shows_progress;
        for index in &other.indexes {
            if index.serves(self) && !self.indexes.iter().any(|own| Arc::ptr_eq(own, index)) {
                self.indexes.push(index.clone());
            }
        }
        let known: HashSet<_> = self.provenance.iter().cloned().collect();
        let added: Vec<_> =
            other.provenance.iter().filter(|p| !known.contains(*p)).cloned().collect();
        self.provenance.extend(added);
        Warning::unite(&mut self.warnings, &other.warnings);
        for (key, value) in &other.metadata {
            self.metadata.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }

    pub fn warn(&mut self, kind: WarningKind, message: String) {
        self.warnings.push(Warning::new(kind, message));
    }

    /// The position of the one field called `name`.
    pub fn position(&self, name: &str) -> Result<usize> {
        FieldInfo::find(&self.fields, name)
    }
}
