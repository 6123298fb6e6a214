//! Contract checks to call from your own `#[test]` functions.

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
