//! One test binary, with a module for each topic.
mod csv;
mod discover;
mod loader;
mod tables;
mod tiles;
