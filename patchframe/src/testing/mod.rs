//! Checks for code of your own, to call from your `#[test]` functions.
//!
//! The library reads in parts, out of order and on many threads, so a source or a step can pass a
//! simple test and still give wrong batches. A *contract* is the list of what the library relies on.
//! Each function here tries every clause of one, and panics with all that are broken.
//!
//! | You wrote | Call | Guide |
//! | --- | --- | --- |
//! | A [`Source`](crate::Source) | [`assert_source_contract`] | [Writing a source](crate::guide::sources) |
//! | A [`Transform`](crate::Transform) | [`assert_transform_contract`] | [Writing a step](crate::guide::transforms) |
//! | An [`Operator`](crate::Operator) | [`assert_operator_contract`] | [Writing an operator](crate::guide::operators) |
//!
//! The built-in ones pass the same checks:
//!
//! ```
//! use patchframe::Registry;
//! use patchframe::ndarray::array;
//! use patchframe::prelude::*;
//! use patchframe::testing::assert_transform_contract;
//!
//! let flipped = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]).flip(X)?;
//! assert_transform_contract(&flipped, &Registry::new());
//! # Ok::<(), patchframe::Error>(())
//! ```

mod items;
mod operator;
mod operator_rows;
mod race;
mod regions;
mod source;
mod transform;

pub use operator::assert_operator_contract;
pub use source::assert_source_contract;
pub use transform::assert_transform_contract;
