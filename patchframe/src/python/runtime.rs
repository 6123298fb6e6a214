//! Loads the part of the bridge that is written in Python, and fills the user's module.

use super::call::{Export, Function};
use super::faults::{collect_warnings, take_warnings};
use super::table::Table;
use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use std::ffi::CString;

/// Each imports only those before it.
const FILES: [(&str, &str); 6] = [
    ("faults", include_str!("glue/faults.py")),
    ("tensors", include_str!("glue/tensors.py")),
    ("records", include_str!("glue/records.py")),
    ("loader", include_str!("glue/loader.py")),
    ("stubs", include_str!("glue/stubs.py")),
    ("module", include_str!("glue/module.py")),
];

static RUNTIME: PyOnceLock<Py<PyModule>> = PyOnceLock::new();

/// `glue/module.py`
pub(super) fn runtime(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    let runtime = RUNTIME.get(py).map(|runtime| runtime.bind(py));
    runtime.ok_or_else(|| PyImportError::new_err("the module has not been imported"))
}

/// # Errors
/// If two exported functions have one name.
pub fn install(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let (py, package) = (module.py(), module.name()?);
    let load = |(name, code): (&str, &str)| {
        let texts =
            [code.into(), format!("patchframe/{name}.py"), format!("{package}.glue.{name}")];
        let [code, file, name] = texts.map(CString::new);
        PyModule::from_code(py, &code?, &file?, &name?)
    };
    let runtime = RUNTIME.get_or_try_init(py, || {
        let [earlier @ .., last] = FILES;
        earlier.into_iter().try_for_each(|file| load(file).map(drop))?;
        load(last).map(Bound::unbind)
    })?;
    collect_warnings();
    let functions = Vec::from_iter(inventory::iter::<Export>.into_iter().map(Function));
    let parts = (module, functions, py.get_type::<Table>(), wrap_pyfunction!(take_warnings, py)?);
    runtime.call_method1(py, "install", parts).map(drop)
}
