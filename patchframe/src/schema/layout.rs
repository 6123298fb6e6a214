//! What a derived struct declares, as run-time values.

use super::checks::SlicedBy;
use super::{Column, FieldInfo, Record, Value};
use crate::error::{Result, ensure};
use hashbrown::HashSet;

pub type Validator = fn(&Column) -> Result;

#[derive(Default)]
#[doc(hidden)]
pub struct Layout {
    pub(crate) fields: Vec<FieldInfo>,
    pub(crate) index: Option<usize>,
    /// Each array field that is declared `slice_by`, with its slice field.
    pub(crate) sliced: Vec<(usize, usize)>,
    /// For each field, what a column read from a file must pass.
    pub(crate) validators: Vec<Validator>,
}

impl Layout {
    pub(crate) fn of<S: Record>() -> Result<Self> {
        let mut layout = Self::default();
        S::describe(&mut layout);
        let (mut names, mut columns) = (HashSet::new(), HashSet::new());
        for FieldInfo { name, column, .. } in &layout.fields {
            let schema = std::any::type_name::<S>();
            let fresh = names.insert(name.clone()) && columns.insert(column.clone());
            ensure!(fresh, Conflict, "`{schema}` has `{name}` twice, through `flatten`");
        }
        Ok(layout)
    }

    pub fn column<T: Value>(&mut self, name: &str, column: &str, is_index: bool) {
        if is_index {
            self.index = Some(self.fields.len());
        }
        self.fields.push(FieldInfo { column: column.into(), ..FieldInfo::of::<T>(name) });
        self.validators.push(T::validate);
    }

    pub fn flatten<S: Record>(&mut self, adopts_index: bool) {
        let own_index = self.index;
        S::describe(self);
        if !adopts_index {
            self.index = own_index;
        }
    }

    /// Called once both fields are described.
    pub fn slice_by<T: SlicedBy<W>, W>(&mut self, array: &str, slice: &str) {
        let position = |name: &str| self.fields.iter().rposition(|field| *field.name == *name);
        let pair = position(array).zip(position(slice));
        self.sliced.extend(pair);
    }
}
