//! A dataset as one plain table, and a description of its other parts.

use super::column::Form;
use super::inline::Inline;
use super::session::stored_as;
#[cfg(feature = "parquet")]
use crate::column::Wire;
use crate::dataset::{Coupling, Couplings, Frame, Provenance, check_positions};
use crate::error::{Error, Result, Warning, ensure};
use crate::schema::{Column, FieldInfo, Identity, Labels};
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema};
use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The column after the fields, in a table whose labels are neither a field nor 0, 1, 2 and so on.
const LABELS: &str = "patchframe.row";

#[cfg(feature = "parquet")]
type StoredWire = (Wire, Option<Arc<Form>>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    rows: usize,
    identity: Identity,
    fields: Vec<FieldInfo>,
    index: Option<usize>,
    /// One for each column of the table.
    forms: Vec<Form>,
    couplings: Vec<Coupling>,
    provenance: Vec<Provenance>,
    metadata: BTreeMap<String, serde_json::Value>,
    warnings: Vec<Warning>,
}

impl Parts {
    pub fn write(frame: &Frame) -> Result<(RecordBatch, Self)> {
        let has_own_labels = frame.index.is_none() && !frame.labels.is_counting();
        let labels = has_own_labels.then(|| (LABELS, LABELS, frame.labels.column()));
        let columns = frame.fields.iter().zip(&frame.columns);
        let columns = columns.map(|(field, column)| (&*field.name, &*field.column, column));
        let (mut schema, mut arrays, mut forms) = (Vec::new(), Vec::new(), Vec::new());
        let mut taken = HashSet::new();
        for (name, heading, column) in columns.chain(labels) {
            let (array, form) =
                Form::write(column).map_err(|error| frame.name_row(error.in_field(name), None))?;
            // Both sides of a pair may have a name.
            let mut heading = heading.to_owned();
            while !taken.insert(heading.clone()) {
                heading = format!("{heading}_{}", arrays.len());
            }
            schema.push(Field::new(heading, array.data_type().clone(), true));
            arrays.push(array);
            forms.push(form);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(frame.len()));
        let table =
            RecordBatch::try_new_with_options(Arc::new(Schema::new(schema)), arrays, &options)?;
        let parts = Self {
            rows: frame.len(),
            identity: frame.identity(),
            fields: frame.fields.clone(),
            index: frame.index,
            forms,
            couplings: frame.couplings.0.clone(),
            provenance: frame.provenance.clone(),
            metadata: frame.metadata.clone(),
            warnings: frame.warnings.clone(),
        };
        Ok((table, parts))
    }

    /// The dataset with no rows, and a wire for each column of its table, to be read in `session`.
    /// Where there is a form, it reads the stored column, which is then encoded for the wire.
    #[cfg(feature = "parquet")]
    pub fn outline(
        self,
        table: &Schema,
        rows: usize,
        session: super::session::Session,
    ) -> Result<(Frame, Vec<StoredWire>)> {
        let promised = self.rows;
        ensure!(
            rows == promised,
            Format,
            "the table has {rows} rows, and its description says {promised}"
        );
        let empty = RecordBatch::new_empty(table.clone().into());
        let outline = self.frame(empty.columns(), 0)?;
        let session = Arc::new(parking_lot::Mutex::new(session));
        let wire = |(form, empty): (Form, &ArrayRef)| {
            let (column, session) = (form.read(empty)?, session.clone());
            if let Some(wire) = Wire::like(&column) {
                return Ok((wire, Some(form.into())));
            }
            let decode = move |array: &ArrayRef| session.lock().enter(|| form.read(array));
            Ok((Wire::local(column.kind, empty.data_type().clone(), decode), None))
        };
        Ok((outline, self.forms.into_iter().zip(empty.columns()).map(wire).collect::<Result<_>>()?))
    }

    pub fn read(&self, arrays: &[ArrayRef]) -> Result<Frame> {
        self.frame(arrays, self.rows)
    }

    fn frame(&self, arrays: &[ArrayRef], rows: usize) -> Result<Frame> {
        let &Self { identity, ref fields, index, ref forms, .. } = self;
        let extra = forms.len().checked_sub(fields.len());
        ensure!(
            arrays.len() == forms.len() && (extra == Some(0) || (extra, index) == (Some(1), None)),
            Format,
            "the table has {} columns, which is not what its description says",
            arrays.len()
        );
        check_positions(index, fields.len())?;
        let column = |(at, (form, array)): (usize, (&Form, &ArrayRef))| {
            let len = array.len();
            ensure!(
                len == rows,
                Format,
                "the table has {len} rows, and its description says {rows}"
            );
            let Some(field) = fields.get(at) else { return form.read(array) };
            let read = || holding(field, form.read(array)?);
            read().map_err(|error: Error| error.in_field(&field.name))
        };
        let mut columns =
            forms.iter().zip(arrays).enumerate().map(column).collect::<Result<Vec<_>>>()?;
        let labels = match columns.split_off(fields.len()).pop() {
            Some(labels) => Some(labels),
            None => index.map(|at| columns[at].clone()),
        };
        let labels = match labels {
            Some(labels) => Labels::unique(identity, labels)?,
            None => Labels::counting(rows)?.under(identity),
        };
        let mut frame = Frame {
            index,
            provenance: self.provenance.clone(),
            metadata: self.metadata.clone(),
            warnings: self.warnings.clone(),
            fields: fields.clone(),
            ..Frame::unchecked(fields.clone(), columns, labels)
        };
        frame.couplings = checked(self.couplings.clone(), &frame)?;
        frame.check_required()?;
        Ok(frame)
    }
}

fn holding(field: &FieldInfo, column: Column) -> Result<Column> {
    let (declared, found) = (&field.kind, &column.kind);
    ensure!(declared.accepts(found), Format, "a field of `{declared}` holds `{found}`");
    Ok(column)
}

/// Refuses a field past the last, a cycle, and a rule that does not give its field's type.
fn checked(listed: Vec<Coupling>, frame: &Frame) -> Result<Couplings> {
    check_positions(listed.iter().flat_map(Coupling::positions), frame.fields.len())?;
    let mut frame = frame.clone();
    frame.couplings.add(listed, &frame.fields)?;
    let coupled = frame.couplings.upstream(0..frame.fields.len());
    ensure!(!frame.index.is_some_and(|at| coupled.contains(&at)), Format, "the index is coupled");
    let outputs: Vec<_> = coupled.iter().copied().map(crate::expr::Node::field).collect();
    for (at, column) in coupled.iter().zip(frame.evaluate(&frame.bind(&outputs)?, Some(&[]))?) {
        holding(&frame.fields[*at], column)?;
    }
    Ok(frame.couplings)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct InlineFrame {
    parts: Parts,
    columns: Vec<Inline>,
}

impl InlineFrame {
    fn write(frame: &Frame) -> Result<Self> {
        let (table, parts) = Parts::write(frame)?;
        let columns = table.columns().iter().zip(&parts.forms);
        let columns = columns.map(|(array, form)| Inline::write(array.clone(), form));
        Ok(Self { columns: columns.collect::<Result<_>>()?, parts })
    }

    fn read(self) -> Result<Frame> {
        let arrays = self.columns.iter().zip(&self.parts.forms).map(|(data, form)| data.read(form));
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        self.parts.read(&arrays)
    }
}

stored_as!(Frame, InlineFrame);
