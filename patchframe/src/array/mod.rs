//! Element types, and arrays in memory whose type is known only at run time.
//!
//! An array that has been read is an [`ndarray`] array of an [`Element`]: a number, a complex number
//! or a `bool`. Most programs name that type, as in `Lazy<u8, _>`, and need nothing from here.
//!
//! A program that takes any file cannot name it. It gets an [`AnyArray`], whose [`DType`] tells what
//! the elements are. Nothing is cast on the way back to a typed array.
//!
//! ```
//! use patchframe::array::DType;
//! use patchframe::ndarray::array;
//! use patchframe::prelude::*;
//!
//! let any = Lazy::<u16, X>::from_array(array![1, 2, 3]).erase().load()?;
//! assert_eq!((any.dtype(), any.shape()), (DType::U16, &[3][..]));
//! assert_eq!(any.to_array::<u16>()?.sum(), 6);
//! assert!(any.to_array::<f32>().is_err());
//! # Ok::<(), patchframe::Error>(())
//! ```

mod any;
mod element;
mod fill;
mod numbers;
mod pages;
mod region;
mod room;
mod scratch;
mod strided;
pub(crate) mod vector;

pub use any::AnyArray;
pub(crate) use any::{byte_size, zeroed};
pub(crate) use element::with_element;
pub use element::{DType, Element};
pub use fill::Fill;
pub(crate) use numbers::{Working, store_nearest};
pub(crate) use pages::prefault;
pub(crate) use region::{Run, Runs, Shape, describe_shape, for_each_block, for_each_index};
pub(crate) use room::check_room;
pub(crate) use scratch::ScratchArray;
pub(crate) use strided::{Strided, Target};
