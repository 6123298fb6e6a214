//! What the rest of the crate uses. `io/no_cloud.rs` has the same names.

#[cfg(feature = "zarr")]
pub use super::folders::object_stamp;
pub use super::folders::{entries, files_below, is_dir, is_file, stamp};
pub use super::object::Object;
pub use super::threads::{join_unless_held_up, on_io_threads};
pub use super::wanted::Wanted;
#[cfg(any(feature = "npy", feature = "parquet"))]
pub use super::writing::remove;
#[cfg(feature = "zarr")]
pub use super::writing::remove_all;
pub use super::writing::{Seen, put, replace};
#[cfg(feature = "parquet")]
pub use super::writing::{ages, forget};
