//! An array in memory whose element type and rank are known only at run time.

use super::{DType, Element, Shape, Strided, Target, describe_shape, prefault};
use crate::error::{Result, ensure, error};
use crate::limits;
use ndarray::{Array, ArrayD, ArrayRef, Dimension};
use std::borrow::Cow;
use std::fmt;

/// A larger array takes its pages only as they are written, so that a false size wastes no memory.
const PREFAULTED_BYTES: usize = 4 << 20;

/// An array of any element type and rank, in C order.
///
/// ```
/// use patchframe::array::{AnyArray, DType};
/// use patchframe::ndarray::array;
///
/// let any = AnyArray::from(array![[1_u8, 2], [3, 4]]);
/// assert_eq!((any.dtype(), any.shape()), (DType::U8, &[2, 2][..]));
/// assert_eq!(any.to_array::<u8>()?[[1, 0]], 3);
/// assert!(any.to_array::<f32>().is_err());
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct AnyArray {
    /// Words, so that the bytes are aligned for every element type.
    words: Vec<u64>,
    shape: Shape,
    dtype: DType,
}

/// The bytes in an array, or an error if they pass the limit.
pub fn byte_size(shape: &[usize], dtype: DType) -> Result<usize> {
    // Lengths of zero are left out, since strides are still products of the others.
    let size = shape.iter().try_fold(dtype.size(), |size, &len| size.checked_mul(len.max(1)));
    let size = size.filter(|&size| size as u64 <= limits::ARRAY_BYTES).ok_or_else(|| {
        let (shape, limit) = (describe_shape(shape), limits::ARRAY_BYTES >> 30);
        error!(Limit, "an array of {shape} {dtype} passes the limit of {limit} GiB; slice it first")
    })?;
    Ok(if shape.contains(&0) { 0 } else { size })
}

fn zeroed_vec<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| no_memory(len * size_of::<T>()))
}

fn no_memory(bytes: usize) -> crate::error::Error {
    error!(Limit, "there is no memory for {bytes} bytes")
}

/// An array of zeros, or an error if it passes the limit or memory is short.
pub fn zeroed<T: Element, D: Dimension>(shape: &[usize]) -> Result<Array<T, D>> {
    let elements = zeroed_vec(byte_size(shape, T::DTYPE)? / size_of::<T>())?;
    Ok(ArrayD::from_shape_vec(shape, elements)?.into_dimensionality()?)
}

impl AnyArray {
    pub(crate) fn zeros(shape: &[usize], dtype: DType) -> Result<Self> {
        let words = zeroed_vec(byte_size(shape, dtype)?.div_ceil(8))?;
        Ok(Self { words, shape: shape.into(), dtype })
    }

    /// An array to be overwritten, in the memory of `spare` if that is large enough.
    pub(crate) fn reusing(spare: Option<Self>, shape: &[usize], dtype: DType) -> Result<Self> {
        let words = byte_size(shape, dtype)?.div_ceil(8);
        match spare.filter(|spare| spare.words.len() >= words) {
            Some(spare) => Ok(Self { shape: shape.into(), dtype, ..spare }),
            None if words * 8 > PREFAULTED_BYTES => Self::zeros(shape, dtype),
            None => {
                let mut new = Vec::new();
                new.try_reserve_exact(words).map_err(|_| no_memory(words * 8))?;
                prefault(new.spare_capacity_mut());
                new.resize(words, 0);
                Ok(Self { words: new, shape: shape.into(), dtype })
            }
        }
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Its length along each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements, in C order and this machine's byte order.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.byte_len()]
    }

    /// A typed copy.
    ///
    /// # Errors
    /// If its elements are not of type `T`. Nothing is cast.
    pub fn to_array<T: Element>(&self) -> Result<ArrayD<T>> {
        ensure!(
            self.dtype == T::DTYPE,
            SchemaMismatch,
            "the array holds {}, not {}",
            self.dtype,
            T::DTYPE
        );
        Ok(ArrayD::from_shape_vec(self.shape(), T::from_bytes(self.bytes()).into_owned())?)
    }

    pub(crate) fn copied<T: Element, D: Dimension>(array: &ArrayRef<T, D>) -> Self {
        let words = vec![0; (array.len() * size_of::<T>()).div_ceil(8)];
        let mut any = Self { words, shape: array.shape().into(), dtype: T::DTYPE };
        let ordered = array.as_standard_layout();
        let elements = ordered.as_slice().expect("the standard layout is contiguous");
        any.bytes_mut().copy_from_slice(bytemuck::cast_slice(elements));
        any
    }

    /// Its elements, in C order and as most files store them.
    pub(crate) fn little_endian_bytes(&self) -> Cow<'_, [u8]> {
        let mut bytes = Cow::Borrowed(self.bytes());
        if cfg!(target_endian = "big") {
            bytes.to_mut().chunks_exact_mut(self.dtype.word_size()).for_each(<[u8]>::reverse);
        }
        bytes
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        let len = self.byte_len();
        &mut bytemuck::cast_slice_mut(&mut self.words)[..len]
    }

    pub(crate) fn strided(&self) -> Strided<'_> {
        Strided::c_order(self.bytes(), &self.shape, self.dtype)
    }

    /// Its elements, with a dimension of length 1 standing for any length.
    pub(crate) fn broadcast(&self) -> Strided<'_> {
        let mut strided = self.strided();
        let single = strided.strides.iter_mut().zip(&self.shape).filter(|(_, len)| **len == 1);
        single.for_each(|(stride, _)| *stride = 0);
        strided
    }

    pub(crate) fn capacity(&self) -> usize {
        size_of_val(&self.words[..])
    }

    pub(crate) fn target(&mut self) -> Target<'_> {
        let (shape, dtype) = (self.shape.clone(), self.dtype);
        Target::new(self.bytes_mut(), &shape, dtype)
    }

    fn byte_len(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.size()
    }
}

impl<T: Element, D: Dimension> From<Array<T, D>> for AnyArray {
    fn from(array: Array<T, D>) -> Self {
        Self::copied(&array)
    }
}

impl fmt::Debug for AnyArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AnyArray({} {})", self.dtype, describe_shape(&self.shape))
    }
}
