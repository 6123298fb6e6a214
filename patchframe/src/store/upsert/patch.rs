//! How some rows differ from the table that they came from.

use crate::column::arrow::differing;
use crate::dataset::Frame;
use crate::error::{Result, error};
use crate::schema::{Column, FieldInfo, Identity, Kind, Labels, Value, composite};
use crate::tables::flat::Flat;
use crate::tables::names::{self, Want};
use crate::tables::table::Cells;
use arrow_array::{Array, UInt32Array};

/// One of the rows' columns.
pub struct Edit {
    pub new: Flat,
    /// Its position in the table, unless it is to be added.
    pub at: Option<usize>,
    /// For each row, whether the table has another value, or lacks the row.
    pub differs: Vec<bool>,
}

pub struct Patch {
    pub edits: Vec<Edit>,
    /// For each row of the table, the row that replaces it.
    pub replacing: Vec<Option<usize>>,
    /// The rows that the table lacks.
    pub added: Vec<usize>,
}

/// The fields whose values are the rows' labels.
pub fn index_fields(rows: &Frame) -> &[FieldInfo] {
    match rows.index.map(|at| &rows.fields[at]) {
        Some(index) if index.is_composite() => &index.parts,
        index => index.map_or(&[], std::slice::from_ref),
    }
}

/// The position in the table of each of `rows`.
pub fn positions(cells: &dyn Cells, rows: &Frame) -> Result<UInt32Array> {
    let wants = names::wants(&rows.fields)?;
    let found = names::find(cells.names(), &wants).0;
    let (mut parts, mut header) = (Vec::new(), "");
    for field in index_fields(rows) {
        let at = wants.iter().position(|want| *want.names[0] == *field.column);
        let at = at.and_then(|at| found[at]);
        let at = at.ok_or_else(|| error!(SchemaMismatch, "the index column is missing"))?;
        let kind = Column::nulls(&field.kind, 0).dereferenced()?.kind;
        parts.push(field.completed(read(cells, at, &kind)?)?);
        header = &cells.names()[at];
    }
    let own = if parts.len() == 1 { parts.remove(0) } else { composite::labels(&parts)? };
    let own = Labels::unique(Identity::mint()?, own);
    own.map_err(|error| cells.locate(error.in_field(header)))?.positions(rows.labels.column())
}

impl Patch {
    pub fn new(cells: &dyn Cells, rows: &Frame) -> Result<Self> {
        let (positions, wants) = (positions(cells, rows)?, names::wants(&rows.fields)?);
        let (found, faults) =
            names::find(cells.names(), &wants.iter().map(Want::optional).collect::<Vec<_>>());
        crate::tables::table::all_of(faults)?;
        let mut edits = Vec::new();
        // Both list every field's columns, in the same order.
        for ((mut new, at), want) in rows.flattened(true)?.into_iter().zip(found).zip(&wants) {
            let field = want.field.as_ref().filter(|field| field.kind == new.column.kind);
            // An enum is written as the file has it: in codes or in labels.
            if let (Some(at), Kind::Category(labels)) = (at, &new.column.kind) {
                let numbers = cells.read(at, &i64::kind());
                if !numbers.as_ref().is_ok_and(|it| (0..it.len()).all(|row| it.is_null(row))) {
                    new.column.kind = Kind::Category(labels.written_as(numbers.is_ok()));
                }
            }
            let old = match at {
                Some(at) => {
                    let old = read(cells, at, &new.column.kind)?;
                    field.map_or(Ok(old.clone()), |it| it.completed(old))?.take(&positions)?
                }
                None if let Some(field) = field.filter(|field| field.has_default()) => {
                    let old = field.defaults(rows.len())?;
                    if old == new.column {
                        continue;
                    }
                    old
                }
                None if new.is_implied
                    || new.column.validity().is_some_and(|v| v.null_count() == v.len()) =>
                {
                    continue;
                }
                None => Column::nulls(&new.column.kind, rows.len()),
            };
            let differs = {
                let is_changed = differing(old.array()?, new.column.array()?);
                (0..rows.len()).map(|row| positions.is_null(row) || is_changed(row)).collect()
            };
            edits.push(Edit { new, at, differs });
        }
        let (mut replacing, mut added) = (vec![None; cells.rows()], Vec::new());
        for (row, position) in positions.iter().enumerate() {
            match position {
                Some(position) => replacing[position as usize] = Some(row),
                None => added.push(row),
            }
        }
        Ok(Self { edits, replacing, added })
    }

    pub fn alters(&self, row: usize) -> bool {
        self.edits.iter().any(|edit| edit.differs[row])
    }

    /// How many of the table's rows change.
    pub fn changed(&self) -> usize {
        self.replacing.iter().flatten().filter(|&&row| self.alters(row)).count()
    }
}

pub fn read(cells: &dyn Cells, at: usize, kind: &Kind) -> Result<Column> {
    // Rows that are not being written may hold what these cannot.
    fn lenient(kind: &Kind) -> Kind {
        match kind {
            Kind::List { item, .. } => Kind::List { item: Box::new(lenient(item)), nullable: true },
            kind => kind.clone(),
        }
    }
    cells.read(at, &lenient(kind)).map_err(|error| cells.locate(error.in_field(&cells.names()[at])))
}
