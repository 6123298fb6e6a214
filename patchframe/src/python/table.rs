//! Datasets to and from Python's tables, through the Arrow capsule.

use super::arguments::{Arguments, FromPython};
use super::faults::detached;
use super::form::Form;
use super::values::{Handover, ToPython};
use crate::dataset::{Dataset, Frame};
use crate::error::Result;
use crate::schema::internal::Layout;
use crate::schema::{Erased, FieldInfo, Kind, Record, Schema};
use crate::tables::arrow::ArrowCells;
use crate::tables::table;
use arrow_array::RecordBatchIterator;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::any::Any;
use std::ffi::CStr;

const CAPSULE: &CStr = c"arrow_array_stream";

/// A dataset. Polars, pandas and pyarrow open its plain columns, and an exported function that
/// takes its type gets it back whole.
#[pyclass(frozen)]
pub struct Table {
    frame: Frame,
    typed: Box<dyn Any + Send + Sync>,
}

#[pymethods]
impl Table {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol leaves the cast to a consumer that does not get what it asked for.
        drop(requested_schema);
        let is_plain = |field: &FieldInfo| !matches!(field.kind, Kind::Array(_) | Kind::Dataset(_));
        let batch = detached(py, || self.frame.batch_of(is_plain))?;
        let schema = batch.schema();
        let reader = Box::new(RecordBatchIterator::new([Ok(batch)], schema));
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(reader), CAPSULE)
    }

    fn __len__(&self) -> usize {
        self.frame.len()
    }

    fn __repr__(&self) -> String {
        let fields = self.frame.fields.iter().filter(|field| !field.shadowed);
        let fields = Vec::from_iter(fields.map(ToString::to_string)).join(", ");
        format!("<Table of {} rows: {fields}>", self.frame.len())
    }
}

impl<S: Schema> ToPython for Dataset<S> {
    fn form() -> Form {
        Form::Plain("Table")
    }

    fn hand_over(self) -> Handover {
        Handover::plain(Table { frame: self.frame().clone(), typed: Box::new(self) })
    }
}

impl<S: Record> FromPython for Dataset<S> {
    fn form() -> Form {
        Form::Plain("_ArrowTable")
    }

    fn take<'py>(value: &Bound<'py, PyAny>, _: &mut Arguments<'py>) -> PyResult<Self> {
        dataset(value, || Layout::of::<S>().map(Some))
    }
}

impl FromPython for Dataset<Erased> {
    fn form() -> Form {
        Form::Plain("_ArrowTable")
    }

    fn take<'py>(value: &Bound<'py, PyAny>, _: &mut Arguments<'py>) -> PyResult<Self> {
        dataset(value, || Ok(None))
    }
}

/// With no layout, the table sets the types.
fn dataset<S: Schema>(
    value: &Bound<'_, PyAny>,
    layout: fn() -> Result<Option<Layout>>,
) -> PyResult<Dataset<S>> {
    let own = value.cast::<Table>().ok();
    if let Some(dataset) = own.and_then(|table| table.get().typed.downcast_ref::<Dataset<S>>()) {
        return Ok(dataset.clone());
    }
    if !value.hasattr("__arrow_c_stream__")? {
        let found = value.get_type().name()?;
        let message = format!("expected a table of Polars, pandas or pyarrow, found {found}");
        return Err(PyTypeError::new_err(message));
    }
    let capsule = value.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(CAPSULE))?;
    // SAFETY: a capsule of this name holds a stream of the C interface, which a consumer moves out.
    // The capsule is left with a released one.
    #[allow(unsafe_code)]
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    let read = || table::frame(&ArrowCells::of_c_stream(stream)?, layout()?, None);
    detached(value.py(), read).map(Dataset::from_frame)
}
