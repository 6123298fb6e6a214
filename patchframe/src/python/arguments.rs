//! What can come from Python.

use super::call::{Export, Message};
use super::form::Form;
use super::runtime::runtime;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::mpsc::Sender;

/// What an exported function can take: a number, `bool`, `String`, `PathBuf`, a
/// [`Dataset`](crate::Dataset), a [`Model`](super::Model), or a `Vec` or an `Option` of one.
///
/// A dataset is made of any table that has the Arrow capsule, and is checked against its struct. An
/// `Option` among the last parameters may be left out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot come from Python",
    note = "take a number, `bool`, text, a path, a `Dataset`, a `Model`, or a `Vec` or `Option` of one"
)]
pub trait FromPython: Sized + Send + 'static {
    #[doc(hidden)]
    fn form() -> Form;
    #[doc(hidden)]
    fn take<'py>(value: &Bound<'py, PyAny>, arguments: &mut Arguments<'py>) -> PyResult<Self>;
}

/// Those of one call.
pub struct Arguments<'py> {
    export: &'static Export,
    values: std::iter::Enumerate<std::vec::IntoIter<Bound<'py, PyAny>>>,
    pub(super) models: Vec<Bound<'py, PyAny>>,
    pub(super) caller: Sender<Message>,
}

impl<'py> Arguments<'py> {
    pub(super) fn new(
        export: &'static Export,
        values: Vec<Bound<'py, PyAny>>,
        caller: Sender<Message>,
    ) -> Self {
        Self { export, values: values.into_iter().enumerate(), models: Vec::new(), caller }
    }

    /// # Errors
    /// If `take` refuses the next argument. The error names it.
    pub fn next<T>(
        &mut self,
        take: fn(&Bound<'py, PyAny>, &mut Self) -> PyResult<T>,
    ) -> PyResult<T> {
        let missing = || PyTypeError::new_err("an argument is missing");
        let (at, value) = self.values.next().ok_or_else(missing)?;
        take(&value, self).or_else(|error| {
            let names = (error.value(value.py()), self.export.name, self.export.parameters[at].0);
            runtime(value.py())?.call_method1("name_argument", names)?;
            Err(error)
        })
    }
}

macro_rules! plain {
    ($($($ty:ty),* => $annotation:literal;)*) => {$($(
        impl FromPython for $ty {
            fn form() -> Form {
                Form::Plain($annotation)
            }

            fn take<'py>(value: &Bound<'py, PyAny>, _: &mut Arguments<'py>) -> PyResult<Self> {
                value.extract()
            }
        }
    )*)*};
}
plain! {
    i8, i16, i32, i64, u8, u16, u32, u64, usize => "int";
    f32, f64 => "float";
    bool => "bool";
    String => "str";
    PathBuf => "str | os.PathLike[str]";
}

impl<T: FromPython> FromPython for Option<T> {
    fn form() -> Form {
        Form::Optional(T::form().into())
    }

    fn take<'py>(value: &Bound<'py, PyAny>, arguments: &mut Arguments<'py>) -> PyResult<Self> {
        (!value.is_none()).then(|| T::take(value, arguments)).transpose()
    }
}

impl<T: FromPython> FromPython for Vec<T> {
    fn form() -> Form {
        Form::Sequence(T::form().into())
    }

    fn take<'py>(value: &Bound<'py, PyAny>, arguments: &mut Arguments<'py>) -> PyResult<Self> {
        let items: Vec<Bound<'py, PyAny>> = value.extract()?;
        items.iter().map(|item| T::take(item, arguments)).collect()
    }
}
