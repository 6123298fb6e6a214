//! Runs an exported function on a thread of its own.
//!
//! The calling thread is then free to notice Ctrl-C, and to run the function's models where
//! PyTorch's thread-local settings hold.

use super::arguments::Arguments;
use super::faults::{SIGNAL_INTERVAL, catching, exception};
use super::form::Form;
use super::model::Request;
use super::values::{Handover, Object, ToPython};
use crate::error::{Result, error};
use pyo3::prelude::*;
use std::sync::mpsc::{self, Receiver};
use std::thread;

/// That of a main thread on Linux.
const STACK_BYTES: usize = 8 << 20;

/// What `#[export]` registers.
#[derive(Debug)]
#[doc(hidden)]
pub struct Export {
    pub name: &'static str,
    pub doc: &'static str,
    pub parameters: &'static [Parameter],
    pub returns: fn() -> Form,
    pub bind: fn(&mut Arguments<'_>) -> PyResult<Work>,
}
inventory::collect!(Export);

type Parameter = (&'static str, fn() -> Form);
type Work = Box<dyn FnOnce() -> Result<Handover> + Send>;

/// What an exported function returns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to Python",
    note = "return a loader, a dataset, an array or a plain value, or a `patchframe::Result` of one"
)]
#[doc(hidden)]
pub trait Returned {
    type Value: ToPython;

    /// # Errors
    /// If it is one.
    fn finish(self) -> Result<Handover>;
}

#[diagnostic::do_not_recommend]
impl<T: ToPython> Returned for T {
    type Value = T;

    fn finish(self) -> Result<Handover> {
        Ok(self.hand_over())
    }
}

impl<T: ToPython> Returned for Result<T> {
    type Value = T;

    fn finish(self) -> Result<Handover> {
        self.map(T::hand_over)
    }
}

/// The form of what `call` would return. It is not called.
pub fn form_of<R: Returned>(_call: impl FnOnce() -> R) -> Form {
    R::Value::form()
}

/// An argument for [`form_of`].
pub fn never<T>() -> T {
    unreachable!("only the type is wanted")
}

/// From the function's thread to the caller's.
pub(super) enum Message {
    Predict(Request),
    Done(Result<Handover>),
}

#[pyclass(frozen)]
pub struct Function(pub &'static Export);

#[pymethods]
impl Function {
    /// Its name, its documentation, its parameters after their names, and its result.
    fn describe<'py>(&self, py: Python<'py>) -> Object<'py> {
        let Export { name, doc, parameters, returns, .. } = self.0;
        let parameters = parameters.iter().map(|(name, form)| Ok((name, form().describe(py)?)));
        let parameters = parameters.collect::<PyResult<Vec<_>>>()?;
        Ok((name, doc, parameters, returns().describe(py)?).into_pyobject(py)?.into_any())
    }

    fn call<'py>(&self, values: Vec<Bound<'py, PyAny>>, tensor: Bound<'py, PyAny>) -> Object<'py> {
        let (caller, messages) = mpsc::channel();
        let mut arguments = Arguments::new(self.0, values, caller.clone());
        let work = (self.0.bind)(&mut arguments)?;
        thread::Builder::new()
            .name(self.0.name.into())
            .stack_size(STACK_BYTES)
            .spawn(move || _ = caller.send(Message::Done(catching(work))))?;
        serve(messages, &arguments.models, &tensor)
    }
}

/// After Ctrl-C, nothing waits for the function, and its next call of a model fails.
fn serve<'py>(
    mut messages: Receiver<Message>,
    models: &[Bound<'py, PyAny>],
    tensor: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (py, messages, mut raised) = (tensor.py(), &mut messages, None);
    loop {
        py.check_signals()?;
        let messages = &mut *messages;
        match py.detach(move || messages.recv_timeout(SIGNAL_INTERVAL)) {
            Ok(Message::Predict(Request { answer, .. })) if raised.is_some() => drop(answer),
            Ok(Message::Predict(Request { model, input, answer })) => {
                let output = super::model::run(&models[model], input, tensor)
                    .map_err(|cause| error!(Other, "the model raised {}", raised.insert(cause)));
                _ = answer.send(output);
            }
            // The function has had the time to take away what it had half written.
            Ok(Message::Done(result)) => {
                return match raised {
                    Some(raised) => Err(raised),
                    None => result.map_err(|error| exception(py, &error))?.finish(tensor),
                };
            }
            Err(_) => {}
        }
    }
}
