//! One test binary, with a module for each topic.
mod csv;
mod discover;
mod loader;
mod tables;
mod tiles;

mod array_files;
mod couplings;
mod expressions;
#[cfg(feature = "flac")]
mod flac;
mod loader;
#[cfg(all(feature = "mp3", feature = "vorbis"))]
mod lossy_audio;
mod npy;
#[cfg(feature = "npz")]
mod npz;
mod open_files;
mod registry;
mod schema;
mod slices;
mod source_contract;
mod support;
mod tiles;
mod tiles;
mod wav;
mod windows;
