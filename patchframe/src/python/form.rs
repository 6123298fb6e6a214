//! What Python is told of a Rust type, for its stubs and to put a batch together.

use super::values::Handover;
use crate::bridge::AnyBatch;
use crate::error::Result;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

#[derive(Debug)]
#[doc(hidden)]
pub enum Form {
    Array,
    /// With its annotation in a stub.
    Plain(&'static str),
    Optional(Box<Form>),
    /// With the way to take such a list from the front of a batch.
    List(Box<Form>, fn(&mut AnyBatch) -> Result<Handover>),
    /// A list that is an argument.
    Sequence(Box<Form>),
    Tuple(Vec<Form>),
    Record(&'static str, Vec<(&'static str, Form)>),
    Loader(Box<Form>),
}

impl Form {
    pub fn record(name: &'static str, fields: impl Into<Vec<(&'static str, Form)>>) -> Self {
        Self::Record(name, fields.into())
    }

    /// As `records.py` takes it: its kind, a name, and its parts after their names.
    pub(super) fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (kind, name, parts) = match self {
            Self::Array => ("plain", "Array", Vec::new()),
            Self::Plain(annotation) => ("plain", *annotation, Vec::new()),
            Self::Optional(inner) => ("optional", "", vec![("", &**inner)]),
            Self::List(item, _) => ("generic", "list", vec![("", &**item)]),
            Self::Sequence(item) => ("generic", "Sequence", vec![("", &**item)]),
            Self::Loader(batch) => ("generic", "Loader", vec![("", &**batch)]),
            Self::Tuple(items) => ("tuple", "", items.iter().map(|item| ("", item)).collect()),
            Self::Record(name, fields) => {
                ("record", *name, fields.iter().map(|(name, form)| (*name, form)).collect())
            }
        };
        let parts = parts.into_iter().map(|(name, form)| Ok((name, form.describe(py)?)));
        let parts = PyTuple::new(py, parts.collect::<PyResult<Vec<_>>>()?)?;
        (kind, name, parts).into_bound_py_any(py)
    }

    /// The arrays and lists of a batch of this form, in order.
    pub(super) fn leaves<'a>(&'a self, out: &mut Vec<&'a Self>) {
        match self {
            Self::Tuple(items) => items.iter().for_each(|item| item.leaves(out)),
            Self::Record(_, fields) => fields.iter().for_each(|(_, field)| field.leaves(out)),
            Self::Array | Self::List(..) => out.push(self),
            _ => {}
        }
    }
}
