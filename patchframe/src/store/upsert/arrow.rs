//! Patches a Parquet or IPC table, and keeps the types and metadata of its columns.

use super::patch::{Edit, Patch};
use crate::error::Result;
use crate::tables::arrow::{ArrowCells, labelled};
use arrow_array::{Array, ArrayRef, RecordBatch, new_null_array};
use arrow_schema::{Field, Schema};
use arrow_select::concat::{concat, concat_batches};
use arrow_select::interleave::interleave;
use std::sync::Arc;

pub fn patched(table: &ArrowCells, patch: &Patch) -> Result<RecordBatch> {
    let old = concat_batches(&table.schema, &table.batches)?;
    let mut fields: Vec<Field> =
        table.schema.fields().iter().map(|field| (**field).clone()).collect();
    let mut arrays = old.columns().to_vec();
    let mut is_patched = vec![false; arrays.len()];
    for edit in &patch.edits {
        let new = labelled(edit.new.column.array()?, &edit.new.column.kind)?;
        let at = edit.at.unwrap_or(arrays.len());
        if edit.at.is_none() {
            fields.push(Field::new(&edit.new.name, new.data_type().clone(), true));
            arrays.push(new_null_array(new.data_type(), old.num_rows()));
            is_patched.push(false);
        }
        if arrays[at].data_type().is_null() {
            arrays[at] = new_null_array(new.data_type(), old.num_rows());
        }
        arrays[at] = mixed(&arrays[at], &new, edit, patch)
            .map_err(|error| error.in_field(&edit.new.name))?;
        is_patched[at] = true;
    }
    for ((field, array), is_patched) in fields.iter_mut().zip(&mut arrays).zip(is_patched) {
        if !is_patched && !patch.added.is_empty() {
            *array = concat(&[array, &new_null_array(array.data_type(), patch.added.len())])?;
        }
        field.set_nullable(field.is_nullable() || array.is_nullable());
        field.set_data_type(array.data_type().clone());
    }
    let schema = Schema::new_with_metadata(fields, table.schema.metadata().clone());
    Ok(RecordBatch::try_new(Arc::new(schema), arrays)?)
}

/// A value that the cast changes is caught when the file is read back.
fn mixed(old: &ArrayRef, new: &ArrayRef, edit: &Edit, patch: &Patch) -> Result<ArrayRef> {
    let new = crate::column::arrow::recast(new, old.data_type())?;
    let pick = |(own, row): (usize, &Option<usize>)| {
        row.filter(|&row| edit.differs[row]).map_or((0, own), |row| (1, row))
    };
    let added = patch.added.iter().map(|&row| (1, row));
    let picks: Vec<_> = patch.replacing.iter().enumerate().map(pick).chain(added).collect();
    Ok(interleave(&[old, &new], &picks)?)
}
