//! One test binary, with a module for each topic.
mod csv;
mod discover;
mod loader;
mod tables;
mod tiles;

mod array_files;
#[cfg(feature = "flac")]
mod flac;
#[cfg(all(feature = "mp3", feature = "vorbis"))]
mod lossy_audio;
mod npy;
#[cfg(feature = "npz")]
mod npz;
mod open_files;
mod registry;
mod slices;
mod source_contract;
mod wav;
mod tiles;
mod couplings;
mod expressions;
mod loader;
mod schema;
mod support;
mod tiles;
mod windows;
