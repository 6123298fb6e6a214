//! What the rest of the crate uses. `source/no_cloud.rs` has the same names.

pub use super::folders::{entries, is_dir, is_file, stamp};
pub use super::object::Object;
pub use super::threads::widely;
pub use super::wanted::Wanted;
