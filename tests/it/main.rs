//! One test binary, with a module for each topic.
mod loader;
