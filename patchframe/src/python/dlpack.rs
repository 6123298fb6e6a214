//! Lends an array's memory to Python through DLPack, and takes it back when Python is done.

#![allow(unsafe_code)]

use crate::array::DType;
use crate::batch::Buffers;
use crate::bridge::BatchArray;
use dlpark::ffi::{
    DLDataType, DLDataTypeCode, DLDevice, DLManagedTensor, DLManagedTensorVersioned,
};
use dlpark::metadata::Dynamic;
use dlpark::{Managed, ManagedTensorBase};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::sync::Weak;

/// The pool of a loader, which need not outlive its arrays, and the most spares that it keeps.
#[derive(Clone)]
pub struct Home(pub Weak<Buffers>, pub usize);

/// It is dropped with the last tensor that views it, on any thread.
struct Loan {
    array: Option<BatchArray>,
    home: Option<Home>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let (Some(array), Some(Home(buffers, most))) = (self.array.take(), &self.home)
            && let Some(buffers) = buffers.upgrade()
        {
            array.memory.recycle(&buffers, *most);
        }
    }
}

/// An array that one call of `from_dlpack` takes.
#[pyclass]
pub struct Offer(Loan);

impl Offer {
    pub fn new(array: BatchArray, home: Option<Home>) -> Self {
        Self(Loan { array: Some(array), home })
    }

    fn lend<M: ManagedTensorBase>(&mut self) -> PyResult<Managed<M>> {
        let mut loan = Box::new(Loan { array: self.0.array.take(), home: self.0.home.take() });
        let array =
            loan.array.as_mut().ok_or_else(|| PyBufferError::new_err("it has been taken"))?;
        let (shape, dtype) = (array.shape().to_vec(), data_type(array.dtype()));
        let data = array.memory.as_mut_ptr();
        let tensor = Dynamic::compact(shape).initialize_as::<M>(loan);
        let mut tensor = tensor.map_err(|cause| PyBufferError::new_err(cause.to_string()))?;
        tensor.set_data(data.cast()).set_dtype(dtype).set_device(DLDevice::CPU);
        // SAFETY: `data` points at elements of this type and shape, in C order, on the heap. The
        // loan owns them, and nothing in Rust looks at them again until the tensor drops it.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl Offer {
    /// NumPy lets only the newer kind of capsule be written to, and old releases know only the older.
    #[pyo3(signature = (*, max_version = None, **_others))]
    fn __dlpack__(
        &mut self,
        py: Python<'_>,
        max_version: Option<(u32, u32)>,
        _others: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Py<PyAny>> {
        match max_version {
            Some((1.., _)) => self.lend::<DLManagedTensorVersioned>()?.into_py_any(py),
            _ => self.lend::<DLManagedTensor>()?.into_py_any(py),
        }
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        (DLDevice::CPU.device_type.0, DLDevice::CPU.device_id)
    }
}

fn data_type(dtype: DType) -> DLDataType {
    use DType::*;
    let code = match dtype {
        Bool => DLDataTypeCode::BOOL,
        I8 | I16 | I32 | I64 => DLDataTypeCode::INT,
        U8 | U16 | U32 | U64 => DLDataTypeCode::UINT,
        F16 | F32 | F64 => DLDataTypeCode::FLOAT,
        C64 | C128 => DLDataTypeCode::COMPLEX,
    };
    DLDataType::scalar(code, 8 * dtype.size() as u8)
}
