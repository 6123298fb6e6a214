//! The parts of a dataset other than its rows.

use super::{CouplingInfo, Dataset, Mode, Provenance};
use crate::error::Warning;
use crate::schema::{FieldInfo, Identity, Schema};
use crate::source::Descriptor;
use hashbrown::HashSet;
use std::collections::BTreeMap;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// The fields, in order.
    pub fn fields(&self) -> &[FieldInfo] {
        &self.frame().fields
    }

    /// The field that is the index, unless the index is a [`RowId`](crate::schema::RowId).
    pub fn index_field(&self) -> Option<&FieldInfo> {
        self.frame().index.map(|at| &self.fields()[at])
    }

    /// The couplings in force, in the order declared.
    pub fn couplings(&self) -> Vec<CouplingInfo> {
        let couplings = self.frame().couplings.0.iter();
        couplings.map(|coupling| CouplingInfo::new(coupling, self.fields())).collect()
    }

    /// Where the rows came from. Verbs keep these records, and unite those of their inputs.
    pub fn provenance(&self) -> &[Provenance] {
        &self.frame().provenance
    }

    /// Your own notes. Verbs keep them; where two inputs have one key, the first one's value stays.
    pub fn metadata(&self) -> &BTreeMap<String, serde_json::Value> {
        &self.frame().metadata
    }

    /// What was noticed on the way to this dataset.
    pub fn warnings(&self) -> &[Warning] {
        &self.frame().warnings
    }
}

impl<S: Schema> Dataset<S> {
    /// The namespace that the index values belong to.
    pub fn identity(&self) -> Identity {
        self.frame().identity()
    }

    /// How many nulls each field has. It is not known for a field that a coupling produces.
    pub fn null_counts(&self) -> Vec<Option<usize>> {
        let frame = self.frame();
        let stored = |at: usize| frame.columns[at].validity().map_or(0, |valid| valid.null_count());
        (0..frame.fields.len())
            .map(|at| (!frame.couplings.produces(at)).then(|| stored(at)))
            .collect()
    }

    /// The sources behind the array fields, each once. A filter keeps them all.
    pub fn sources(&self) -> Vec<Descriptor> {
        let arrays = self.frame().columns.iter().filter_map(|column| column.as_arrays().ok());
        let all = arrays
            .flat_map(|arrays| arrays.items.pool.iter())
            .flat_map(|entry| entry.item.origins())
            .map(|item| item.descriptor());
        let mut seen = HashSet::new();
        all.filter(|source| seen.insert(source.id())).cloned().collect()
    }
}
