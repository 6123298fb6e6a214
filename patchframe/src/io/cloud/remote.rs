//! What the rest of the crate uses. `source/no_cloud.rs` has the same names.

#[cfg(feature = "zarr")]
pub use super::folders::object_stamp;
pub use super::folders::{entries, files_below, is_dir, is_file, stamp};
pub use super::object::Object;
pub use super::threads::on_io_threads;
pub use super::wanted::Wanted;
