//! Contract checks to call from your own `#[test]` functions.

mod regions;
mod source;

pub use source::assert_source_contract;
