//! What the headers of a dataset's arrays, once opened, say about the dataset.

use super::Frame;
use crate::error::{Result, Warning};
use crate::schema::{ArrayType, Kind};
use crate::source::Item;
use hashbrown::HashSet;
use std::sync::Arc;

impl Frame {
    /// Its warnings, and those of its files that have been opened since. Opens none.
    pub fn with_file_warnings(&self) -> Vec<Warning> {
        let of = |item: &Item| item.opened().is_some_and(|info| !info.warnings().is_empty());
        let arrays = self.columns.iter().filter_map(|column| column.as_arrays().ok());
        let items = arrays.flat_map(|arrays| arrays.used(of)).map(|(_, item)| item);
        let found = items.filter_map(Item::opened).flat_map(|info| info.warnings());
        let mut all = self.warnings.clone();
        Warning::gather(&mut all, found);
        all
    }

    /// Refuses an untyped field that is known to hold other arrays than those `declared`.
    ///
    /// Every header that is open is checked, and the first of each source that has none open.
    pub fn check_arrays(&self, field: usize, declared: &Kind) -> Result {
        let (Kind::Array(Some(ArrayType { dtype, dims, .. })), Kind::Array(None)) =
            (declared, &self.columns[field].kind)
        else {
            return Ok(());
        };
        let mut sources = HashSet::new();
        for (row, item) in self.columns[field].as_arrays()?.used(|_| true) {
            let is_first = sources.insert(Arc::as_ptr(item.source()).addr());
            // A file that cannot be opened fails its own rows, when they are read.
            let Some(info) = (if is_first { item.info().ok() } else { item.opened() }) else {
                continue;
            };
            info.check_declared(*dtype, dims).map_err(|error| {
                let error = item.with_context(error).in_field(&self.fields[field].name);
                self.name_row(error.at_position(row), None)
            })?;
        }
        Ok(())
    }
}
