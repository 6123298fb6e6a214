//! References to files, as saved datasets, archives, chains and jobs store them: where each file
//! is, and how to tell it from another of its name.

mod fingerprint;
mod linked;
mod list;
mod members;
mod recorded;
mod root;

pub use fingerprint::Sampling;
pub use linked::{linked_from, may_link};
#[cfg(feature = "parquet")]
pub use list::Comparison;
pub use list::{Guard, References, check_linked, check_saved};
pub use members::{Patience, members};
pub use recorded::array_path;
pub use root::{Root, below, cleaned, route};
