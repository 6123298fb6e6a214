//! Reads arrays into one batch, each straight into its slot.

mod buffers;
mod stacker;

pub use buffers::{Buffers, Footprint};
pub use stacker::{Shortfall, Stacker};
