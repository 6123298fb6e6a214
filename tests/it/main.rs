//! One test binary, with a module for each topic.

#[cfg(all(feature = "aiff", feature = "sphere"))]
mod aiff_and_sphere;
mod array_files;
mod array_headers;
mod attach;
mod batch_memory;
#[cfg(feature = "candle")]
mod candle;
mod changed_files;
#[cfg(feature = "cloud")]
mod cloud;
#[cfg(feature = "cli")]
mod codecs;
#[cfg(feature = "cli")]
mod coded_audio;
mod components;
#[cfg(all(
    feature = "parquet",
    feature = "png",
    feature = "tar",
    feature = "zarr",
    feature = "zip"
))]
mod containers;
mod couplings;
mod csv;
mod csv_folders;
mod csv_text;
mod cut;
#[cfg(feature = "hdf5")]
mod das_dialects;
mod deferred;
mod derive;
mod detections;
mod discover;
mod expressions;
#[cfg(feature = "flac")]
mod flac;
mod forks;
#[cfg(feature = "geo")]
mod geo;
mod gzipped_tables;
#[cfg(feature = "hdf5")]
mod hdf5;
mod indexes;
mod inference;
#[cfg(any(feature = "hdf5", feature = "miniseed", feature = "segy", feature = "tdms"))]
mod instrument_files;
mod jobs;
mod joins;
mod labels;
mod large_chunks;
mod layers;
mod limits;
mod loader;
#[cfg(all(feature = "mp3", feature = "vorbis"))]
mod lossy_audio;
#[cfg(feature = "miniseed")]
mod miniseed;
mod mixing;
#[cfg(feature = "hdf5")]
mod netcdf;
mod npy;
#[cfg(feature = "npz")]
mod npz;
mod offload;
mod open_files;
mod pages;
#[cfg(feature = "parquet")]
mod parquet;
mod picked_columns;
mod plans;
#[cfg(feature = "plot")]
mod plot;
mod query;
mod random;
mod rasters;
mod recordings;
mod references;
mod registry;
mod released;
#[cfg(feature = "parquet")]
mod saved;
mod schema;
#[cfg(all(feature = "sac", feature = "segy"))]
mod seismic;
mod shared_grids;
#[cfg(feature = "signal")]
mod signals;
mod slices;
mod sounds;
mod source_contract;
mod splits;
#[cfg(feature = "miniseed")]
mod stations;
mod statistics;
mod steps;
mod support;
mod table_changes;
mod tables;
mod targets;
#[cfg(feature = "tdms")]
mod tdms;
mod tiles;
mod upsert;
mod verbs;
mod wav;
mod windows;
#[cfg(feature = "xlsx")]
mod workbooks;
mod writes;
