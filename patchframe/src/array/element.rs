//! What an array can hold.

use super::Fill;
use crate::error::Result;
use crate::util::sealed::Sealed;
use half::f16;
use num_complex::Complex;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// The element of an array: `bool`, an integer, a float or a complex number. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an array element",
    note = "use `bool`, a sized integer such as `u8`, `f16`, `f32`, `f64` or a `Complex` number"
)]
pub trait Element:
    Sealed
    + Into<Fill>
    + bytemuck::NoUninit
    + bytemuck::Zeroable
    + bytemuck::CheckedBitPattern
    + Default
    + PartialEq
    + fmt::Debug
    + Send
    + Sync
{
    /// This type, as a value.
    const DTYPE: DType;

    /// Lets `write` fill `elements` through their bytes.
    #[doc(hidden)]
    fn write_bytes(elements: &mut [Self], write: &mut dyn FnMut(&mut [u8]) -> Result) -> Result;

    /// Lets `write` fill aligned `bytes` as elements.
    #[doc(hidden)]
    fn write_elements(bytes: &mut [u8], write: &mut dyn FnMut(&mut [Self]) -> Result) -> Result;

    /// Reads aligned `bytes` as elements.
    #[doc(hidden)]
    fn from_bytes(bytes: &[u8]) -> Cow<'_, [Self]>;
}

macro_rules! dtypes {
    ($($variant:ident $ty:ty, $name:literal;)*) => {
        /// An [`Element`] type, known at run time. It prints as NumPy's name for it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum DType {
            /// `bool`
            #[serde(rename = "bool")]
            Bool,
            $(#[doc = concat!("`", stringify!($ty), "`")] #[serde(rename = $name)] $variant,)*
        }

        impl DType {
            /// NumPy's name for this type.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Bool => "bool",
                    $(Self::$variant => $name,)*
                }
            }

            /// The bytes in one element.
            pub fn size(self) -> usize {
                match self {
                    Self::Bool => 1,
                    $(Self::$variant => size_of::<$ty>(),)*
                }
            }
        }

        $(
            impl Sealed for $ty {}
            impl Element for $ty {
                const DTYPE: DType = DType::$variant;

                fn write_bytes(
                    elements: &mut [Self],
                    write: &mut dyn FnMut(&mut [u8]) -> Result,
                ) -> Result {
                    write(bytemuck::cast_slice_mut(elements))
                }

                fn write_elements(
                    bytes: &mut [u8],
                    write: &mut dyn FnMut(&mut [Self]) -> Result,
                ) -> Result {
                    write(bytemuck::cast_slice_mut(bytes))
                }

                fn from_bytes(bytes: &[u8]) -> Cow<'_, [Self]> {
                    Cow::Borrowed(bytemuck::cast_slice(bytes))
                }
            }
        )*
    };
}
dtypes! {
    I8 i8, "int8";
    I16 i16, "int16";
    I32 i32, "int32";
    I64 i64, "int64";
    U8 u8, "uint8";
    U16 u16, "uint16";
    U32 u32, "uint32";
    U64 u64, "uint64";
    F16 f16, "float16";
    F32 f32, "float32";
    F64 f64, "float64";
    C64 Complex<f32>, "complex64";
    C128 Complex<f64>, "complex128";
}

// A file's byte may be neither 0 nor 1, so booleans always pass through a copy.
impl Sealed for bool {}
impl Element for bool {
    const DTYPE: DType = DType::Bool;

    fn write_bytes(elements: &mut [Self], write: &mut dyn FnMut(&mut [u8]) -> Result) -> Result {
        let mut bytes = bytemuck::cast_slice(elements).to_vec();
        write(&mut bytes)?;
        elements.copy_from_slice(&Self::from_bytes(&bytes));
        Ok(())
    }

    fn write_elements(bytes: &mut [u8], write: &mut dyn FnMut(&mut [Self]) -> Result) -> Result {
        let mut elements = Self::from_bytes(bytes).into_owned();
        write(&mut elements)?;
        bytes.copy_from_slice(bytemuck::cast_slice(&elements));
        Ok(())
    }

    fn from_bytes(bytes: &[u8]) -> Cow<'_, [Self]> {
        bytes.iter().map(|&byte| byte != 0).collect()
    }
}

impl DType {
    /// The bytes that a change of byte order reverses: a complex number is two floats.
    pub(crate) fn word_size(self) -> usize {
        match self {
            Self::C64 | Self::C128 => self.size() / 2,
            _ => self.size(),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Evaluates `$body` with `$t` standing for the element type of `$dtype`.
macro_rules! with_element {
    ($dtype:expr, $t:ident => $body:expr) => {
        $crate::array::with_element!(@arms $dtype, $t, $body;
            Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
            F16 half::f16, F32 f32, F64 f64,
            C64 num_complex::Complex<f32>, C128 num_complex::Complex<f64>)
    };
    (@arms $dtype:expr, $t:ident, $body:expr; $($variant:ident $ty:ty),*) => {
        match $dtype {
            $($crate::array::DType::$variant => {
                type $t = $ty;
                $body
            })*
        }
    };
}
pub(crate) use with_element;
