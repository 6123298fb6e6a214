//! An array of a batch, with its type erased and its memory left where it is.

use crate::array::{AnyArray, DType, Element, Shape, describe_shape};
use crate::batch::Buffers;
use crate::error::{Result, error};
use ndarray::{Array, Dimension};
use std::any::Any;
use std::fmt;

/// An array of an [`AnyBatch`](super::AnyBatch), in C order.
pub struct BatchArray {
    dtype: DType,
    shape: Shape,
    pub(crate) memory: Box<dyn Memory>,
}

pub(crate) trait Memory: Any + Send + Sync {
    fn bytes(&self) -> &[u8];
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    fn as_mut_ptr(&mut self) -> *mut u8;
    /// Leaves it among the `most` spares of a loader.
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    fn recycle(self: Box<Self>, _buffers: &Buffers, _most: usize) {}
}

impl<T: Element> Memory for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn as_mut_ptr(&mut self) -> *mut u8 {
        Vec::as_mut_ptr(self).cast()
    }

    fn recycle(self: Box<Self>, buffers: &Buffers, most: usize) {
        // Another language may have left bytes in it that are neither 0 nor 1.
        if T::DTYPE != DType::Bool {
            buffers.keep(*self, most);
        }
    }
}

impl Memory for AnyArray {
    fn bytes(&self) -> &[u8] {
        AnyArray::bytes(self)
    }

    fn as_mut_ptr(&mut self) -> *mut u8 {
        self.bytes_mut().as_mut_ptr()
    }
}

impl BatchArray {
    /// Copies only an array that is not in C order.
    pub(crate) fn new<T: Element, D: Dimension>(array: Array<T, D>) -> Self {
        let (shape, len) = (array.shape().into(), array.len());
        let elements = if array.is_standard_layout() {
            let (mut elements, first) = array.into_raw_vec_and_offset();
            elements.drain(..first.unwrap_or(0));
            elements.truncate(len);
            elements
        } else {
            array.iter().copied().collect()
        };
        Self { dtype: T::DTYPE, shape, memory: Box::new(elements) }
    }

    #[cfg(feature = "python")]
    pub(crate) fn of_any(array: AnyArray) -> Self {
        Self { dtype: array.dtype(), shape: array.shape().into(), memory: Box::new(array) }
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Its length along each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements, in this machine's byte order.
    pub fn bytes(&self) -> &[u8] {
        self.memory.bytes()
    }

    #[cfg_attr(not(any(feature = "burn", feature = "candle")), expect(dead_code))]
    pub(crate) fn into_vec<T: Element>(self) -> Result<Vec<T>> {
        let elements = (self.memory as Box<dyn Any>).downcast().map(|elements| *elements);
        elements.map_err(|_| error!(SchemaMismatch, "it holds {}, not {}", self.dtype, T::DTYPE))
    }
}

impl fmt::Debug for BatchArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BatchArray({} {})", self.dtype, describe_shape(&self.shape))
    }
}
