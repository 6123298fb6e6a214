//! Small helpers that every part needs.

pub(crate) mod debug;
pub(crate) mod names;
pub(crate) mod parallel;
pub(crate) mod process;
pub(crate) mod progress;
pub(crate) mod random;
pub(crate) mod sealed;
pub(crate) mod url;
