//! Loaders and tables in Python, for PyTorch and NumPy. Needs the feature `python`.
//!
//! The pipeline stays in Rust, in a crate of yours that maturin builds. Name the [`module!`] once,
//! and mark each function that Python may call with [`export`]. `patchframe new NAME --python`
//! writes such a crate, and [PyTorch](crate::guide::pytorch) tells how to train with it.
//!
//! ```no_run,standalone_crate
//! use patchframe::formats::GeoTiff;
//! use patchframe::loader::Batches;
//! use patchframe::prelude::*;
//! use patchframe::python::{self, PythonBatch};
//!
//! python::module!(pipeline);
//!
//! /// Patches of the scenes in a folder.
//! #[python::export]
//! fn train(folder: &str, rank: usize, ranks: usize) -> Result<Batches<impl PythonBatch>> {
//!     let patches = GeoTiff::<u8>::discover(folder)?.cut(|c| c.data, Grid::new((Y(256), X(256))))?;
//!     Ok(patches.batches(32, |c| (c.data, c.name)).shuffle(7).shard(rank, ranks))
//! }
//! # fn main() {}
//! ```
//!
//! ```python
//! for images, names in pipeline.train("data", rank, ranks):
//!     ...
//! ```

mod arguments;
mod call;
mod dlpack;
mod faults;
mod form;
mod loader;
mod model;
mod runtime;
mod table;
mod values;

pub use arguments::FromPython;
pub use loader::PythonBatch;
pub use model::Model;
/// Makes a function callable from Python, in the crate's [`module!`].
///
/// Each parameter is [`FromPython`], or a reference to one. The result is [`ToPython`], or a
/// [`Result`](crate::Result) of one. The function runs on a thread of its own, without the GIL,
/// and its documentation becomes the docstring. See [the module](self) for an example.
pub use patchframe_derive::export;
pub use values::ToPython;

/// What generated code builds on.
pub(crate) mod internal {
    pub use super::call::{Export, Returned, form_of, never};
    pub use super::form::Form;
    pub use super::runtime::install;
    pub use super::values::Handover;
    pub use super::{FromPython, ToPython};
    pub use {inventory, pyo3};
}

/// Makes this crate the Python module of that name, with every function that is marked
/// [`export`](crate::python::export).
///
/// The name is that of the crate's library. See [the module](crate::python) for an example.
#[doc(hidden)]
#[macro_export]
macro_rules! __patchframe_module {
    ($name:ident) => {
        // A test program has no Python to link to.
        #[cfg(not(test))]
        mod __patchframe_module {
            use $crate::__private::bridges::{install, pyo3};

            #[pyo3::pymodule(crate = "::patchframe::__private::bridges::pyo3")]
            fn $name(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
                install(module)
            }
        }
    };
}
#[doc(inline)]
pub use __patchframe_module as module;
