//! What a derived struct declares, as run-time values.

use super::{Column, FieldInfo, Kind, Record, Value, composite};
use crate::error::{Error, Result, ensure, error};
use hashbrown::HashSet;
use std::sync::Arc;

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
    /// The first declaration that could not be honoured.
    pub(crate) fault: Option<Error>,
}

impl Layout {
    pub(crate) fn of<S: Record>() -> Result<Self> {
        let mut layout = Self::default();
        S::describe(&mut layout);
        layout.fault.take().map_or(Ok(()), Err)?;
        let (mut names, mut columns) = (HashSet::new(), HashSet::new());
        let schema = std::any::type_name::<S>();
        for field in &layout.fields {
            let twice = field.spellings().find(|column| !columns.insert(*column));
            let twice = twice.or((!names.insert(field.name())).then_some(field.name()));
            ensure!(
                twice.is_none(),
                Conflict,
                "`{schema}` has `{}` twice, through `flatten`",
                twice.unwrap_or_default()
            );
        }
        drop((names, columns));
        Ok(layout)
    }

    /// These fields, with no index and nothing to check.
    pub(crate) fn plain(fields: Vec<FieldInfo>) -> Self {
        Self { validators: vec![|_| Ok(()); fields.len()], fields, ..Self::default() }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().rposition(|field| *field.name == *name)
    }

    pub fn next_position(&self) -> usize {
        self.fields.len()
    }

    /// `spellings` are its name in files, and then its aliases.
    pub fn column<T: Value>(&mut self, name: &str, spellings: &[&str]) {
        let mut field = FieldInfo { column: spellings[0].into(), ..FieldInfo::of::<T>(name) };
        field.reading.aliases = spellings[1..].iter().map(|&alias| alias.into()).collect();
        field.reading.holds_uuids = T::IS_UUID;
        self.fields.push(field);
        self.validators.push(T::validate);
    }

    /// Gives the last field a default.
    ///
    /// It passes over arrays and datasets, which a struct's own `default` may reach.
    pub fn default_to<T: Value>(&mut self, value: T) {
        let in_table =
            |field: &&mut FieldInfo| !matches!(field.kind, Kind::Array(_) | Kind::Dataset(_));
        let Some(field) = self.fields.last_mut().filter(in_table) else { return };
        if let Err(error) = Column::of([value]).and_then(|it| field.reading.set_default(&it)) {
            self.fault.get_or_insert(error.about("the default").in_field(&field.name));
        }
    }

    /// Called once all fields are described. Several get one more field, for their labels.
    pub fn index_by(&mut self, names: &[&str]) {
        if let [only] = names {
            return self.index = self.position(only);
        }
        let parts = names.iter().filter_map(|name| Some(self.fields[self.position(name)?].clone()));
        let labels = FieldInfo::of::<String>(&composite::name(names));
        let labels = FieldInfo { parts: parts.collect(), ..labels };
        self.index = Some(self.fields.len());
        self.fields.push(labels);
        self.validators.push(|_| Ok(()));
    }

    pub fn flatten<S: Record>(&mut self, prefix: &str, is_optional: bool, adopts_index: bool) {
        fn adapt(field: &mut FieldInfo, prefix: &str, is_optional: bool) {
            let FieldInfo { name, column, reading, .. } = field;
            for name in [name, column].into_iter().chain(&mut reading.aliases) {
                *name = Arc::from(format!("{prefix}{name}"));
            }
            // A value in one of its fields would make every absent struct look present.
            reading.default.take_if(|_| is_optional && !field.nullable);
            field.nullable |= is_optional;
            field.parts.iter_mut().for_each(|part| adapt(part, prefix, is_optional));
        }
        let (own_index, start) = (self.index, self.fields.len());
        S::describe(self);
        self.fields[start..].iter_mut().for_each(|field| adapt(field, prefix, is_optional));
        if !adopts_index {
            self.index = own_index;
        }
    }

    /// Called once both fields are described.
    pub fn slice_by(&mut self, array: &str, slice: &str) {
        let pair = self.position(array).zip(self.position(slice));
        self.sliced.extend(pair);
    }

    /// Slices every array from the field at `start` on that has the dimensions of `slice`.
    pub fn slice_all(&mut self, start: usize, slice: &str) {
        let Some(by) = self.position(slice) else { return };
        let Kind::Slice(axes) = self.fields[by].kind.clone() else {
            self.fault.get_or_insert(error!(SchemaMismatch, "`{slice}` is not a `Slice`"));
            return;
        };
        let is_cut = |field: &FieldInfo| match &field.kind {
            _ if field.is_uncut() => false,
            Kind::Array(Some(array)) => {
                axes.iter().all(|axis| array.dims.iter().any(|own| own.dim == axis.dim))
            }
            kind => matches!(kind, Kind::Array(None)),
        };
        let arrays: Vec<_> =
            (start..self.fields.len()).filter(|&at| is_cut(&self.fields[at])).collect();
        let loses_nulls = |at: &&usize| self.fields[by].nullable && !self.fields[**at].nullable;
        let fault = match arrays.iter().find(loses_nulls).map(|&at| &self.fields[at].name) {
            Some(name) => {
                Some(error!(Null, "`{slice}` can be null, so `{name}` must be an `Option`"))
            }
            None if arrays.is_empty() => Some(error!(
                SchemaMismatch,
                "no array of the struct has the dimensions of `{slice}`"
            )),
            None => None,
        };
        self.fault = self.fault.take().or(fault);
        for pair in arrays.into_iter().map(|array| (array, by)) {
            self.sliced.extend((!self.sliced.contains(&pair)).then_some(pair));
        }
    }
}
