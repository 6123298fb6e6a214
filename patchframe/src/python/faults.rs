//! Errors, panics and warnings, as Python's.

use super::runtime::runtime;
use crate::error::{Error, Result, error};
use crate::util::process::PerProcess;
use log::{Level, LevelFilter, Log, Metadata, Record};
use pyo3::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// The longest that a wait goes on after Ctrl-C.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);
/// The most warnings that wait for Python to ask for them.
const MOST_WARNINGS: usize = 1000;

pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let kind = format!("{:?}", error.kind());
    let details = (error.to_string(), kind, error.file(), error.row(), error.field());
    let made = runtime(py).and_then(|runtime| runtime.call_method1("Error", details));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

/// Makes an error of a panic, since PyO3's own exception gets past `except Exception`.
pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(error!(Other, "the pipeline panicked: {text}"))
    })
}

/// Does `work` without the GIL.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| catching(work)).map_err(|error| exception(py, &error))
}

/// Workers never take the GIL, so their warnings wait here for the thread that has it.
struct Warnings(PerProcess<Mutex<Vec<String>>>);

static WARNINGS: Warnings = Warnings(PerProcess::new());

impl Log for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        let mut waiting = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match waiting.len() {
            ..MOST_WARNINGS => waiting.push(message),
            MOST_WARNINGS => waiting.push(format!("over {MOST_WARNINGS} warnings came at once")),
            _ => {}
        }
    }

    fn flush(&self) {}
}

/// Each extension module has a `log` crate of its own, so this affects no other.
pub fn collect_warnings() {
    if log::set_logger(&WARNINGS).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

#[pyfunction]
pub fn take_warnings() -> Vec<String> {
    std::mem::take(&mut WARNINGS.0.lock().unwrap_or_else(PoisonError::into_inner))
}
