//! Paths, open files, object storage, and writes that are whole or not at all.

pub(crate) mod atomic;
#[cfg(feature = "cloud")]
pub mod cloud;
pub(crate) mod container;
pub(crate) mod file;
pub(crate) mod local_file;
pub(crate) mod mapping;
pub(crate) mod open_files;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod place;
#[cfg(not(feature = "cloud"))]
#[path = "no_cloud.rs"]
pub(crate) mod remote;
pub(crate) mod slot;
pub(crate) mod storage;
pub(crate) mod version;

#[cfg(feature = "cloud")]
pub(crate) use cloud::remote;
