#![doc = include_str!("README.md")]

pub(crate) mod applied;
mod built_in;
mod bundle;
mod chain;
mod context;
mod each;
mod operator;
pub(crate) mod passing;
mod registry;
pub(crate) mod stored;
mod transitions;

pub use bundle::{Group, bundle};
pub use chain::Chain;
pub use context::Context;
pub(crate) use each::signature_of;
pub use operator::{Datasets, Inputs, Many, Operator, Two};
pub use registry::Registry;
pub use transitions::{Effect, Family, Transitions};
