//! Element types, and arrays in memory whose type is known only at run time.

mod any;
mod element;
mod fill;
mod numbers;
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
pub(crate) use region::{Run, Runs, Shape, describe_shape, for_each_block, for_each_index};
pub(crate) use room::check_room;
pub(crate) use scratch::ScratchArray;
pub(crate) use strided::{Strided, Target};
