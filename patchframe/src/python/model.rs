//! A Python callable, as a model that Rust calls.

use super::arguments::{Arguments, FromPython};
use super::call::Message;
use super::form::Form;
use super::runtime::runtime;
use super::values::{Handover, ToPython};
use crate::array::describe_shape;
use crate::error::{Result, error};
use crate::util::debug::opaque_debug;
use ndarray::{Array, ArrayD, Dimension, IxDyn};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::marker::PhantomData;
use std::sync::mpsc::{self, Sender};

/// A PyTorch module or any other Python callable, as a parameter of an exported function. Its
/// predictions have the rank `R`, which by default is any.
///
/// ```no_run,standalone_crate
/// use patchframe::formats::Wav;
/// use patchframe::loader::{Detection, Inference};
/// use patchframe::prelude::*;
/// use patchframe::python::{self, Model};
///
/// #[python::export]
/// fn detect(folder: &str, model: Model) -> Result<Dataset<Detection>> {
///     let inference = Inference::new(Grid::new(Seconds(1.0)).edge(Edge::Pad));
///     let scores = inference.run(&Wav::discover(folder)?, |c| c.data, |batch| model.predict(batch))?;
///     scores.events(["wren"], 0.5, Seconds(0.3))
/// }
/// # fn main() {}
/// ```
pub struct Model<R = IxDyn> {
    number: usize,
    caller: Sender<Message>,
    rank: PhantomData<fn() -> R>,
}
opaque_debug!(Model<R>);

pub(super) struct Request {
    pub model: usize,
    pub input: Handover,
    pub answer: Sender<Result<ArrayD<f32>>>,
}

impl<R> Clone for Model<R> {
    fn clone(&self) -> Self {
        Self { caller: self.caller.clone(), ..*self }
    }
}

impl<R: Dimension> Model<R> {
    /// Calls the model with `input`, on the thread that called the exported function.
    ///
    /// No gradient is recorded. A `torch.nn.Module` is in evaluation mode for the call, and gets
    /// the input on the device of its weights.
    ///
    /// # Errors
    /// If the prediction has another rank, or the exported function has returned. If the model
    /// raises an exception, that is an error here, and the exported function raises it again.
    pub fn predict(&self, input: impl ToPython) -> Result<Array<f32, R>> {
        let (answer, answered) = mpsc::channel();
        let request = Request { model: self.number, input: input.hand_over(), answer };
        _ = self.caller.send(Message::Predict(request));
        let output = answered.recv().map_err(|_| {
            error!(Unsupported, "a model can be called only while Python waits for its function")
        })??;
        let (shape, rank) = (describe_shape(output.shape()), R::NDIM.unwrap_or_default());
        let other_rank =
            |_| error!(Shape, "the model gave {shape}, but must give {rank} dimensions");
        output.into_dimensionality().map_err(other_rank)
    }
}

impl<R: 'static> FromPython for Model<R> {
    fn form() -> Form {
        Form::Plain("Callable[[Any], Any]")
    }

    fn take<'py>(value: &Bound<'py, PyAny>, arguments: &mut Arguments<'py>) -> PyResult<Self> {
        if !value.is_callable() {
            let found = value.get_type().name()?;
            return Err(PyTypeError::new_err(format!("expected a callable, found {found}")));
        }
        let (number, caller) = (arguments.models.len(), arguments.caller.clone());
        arguments.models.push(value.clone());
        Ok(Self { number, caller, rank: PhantomData })
    }
}

pub(super) fn run<'py>(
    model: &Bound<'py, PyAny>,
    input: Handover,
    tensor: &Bound<'py, PyAny>,
) -> PyResult<ArrayD<f32>> {
    let output = runtime(model.py())?.call_method1("predict", (model, input.finish(tensor)?))?;
    let (shape, bytes): (Vec<usize>, Bound<'py, PyBytes>) = output.extract()?;
    ArrayD::from_shape_vec(shape, bytemuck::pod_collect_to_vec(bytes.as_bytes()))
        .map_err(|cause| PyValueError::new_err(cause.to_string()))
}
