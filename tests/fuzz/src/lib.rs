//! What the fuzz targets do with their input. `tests/fuzz/run` runs them.
//!
//! Any input may be refused. A finding is a panic, a hang, an allocation far beyond the input's
//! size, an error that does not name the file, or two reads that disagree.

#![cfg(feature = "targets")]

mod allocator;
mod arrays;
mod harness;
mod mutate;
pub mod parts;
mod shapes;
mod stored;
mod tables;

pub use arrays::{array_file, container, miniseed, ogg, webp, zarr};
pub use mutate::mutate_parts;
pub use shapes::{crs, shapes};
pub use stored::{manifest, saved};
pub use tables::table;
