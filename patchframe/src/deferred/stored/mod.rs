//! The stored form of datasets and chains: plain Arrow tables, beside a description that serde
//! writes. Nothing is lost on the way out, and everything is checked on the way back.
//!
//! [`Description`] is the way in. The serde impls here for columns, expressions and verbs work only
//! inside its [`session`], which holds the sources that they share and the registry.

mod arrays;
mod column;
mod derived;
mod frame;
mod inline;
pub mod message;
mod node;
mod packed;
mod program;
pub mod session;
mod slices;
mod subsets;
mod values;

pub use packed::{Description, describe};
#[cfg(feature = "parquet")]
pub use packed::{Packed, ReadTable};
pub use program::no_table;
#[cfg(feature = "parquet")]
pub use {column::Form, frame::Parts};
