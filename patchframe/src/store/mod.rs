//! Datasets in files: tables, folders of arrays and saved datasets.

#[cfg(any(feature = "npy", feature = "zarr"))]
mod array_stores;
pub(crate) mod arrow;
mod csv;
mod discover;
mod fetch;
mod file;
mod flat;
mod ipc;
mod json_lines;
mod load;
mod names;
pub(crate) mod offload;
mod origin;
#[cfg(feature = "parquet")]
mod parquet;
mod parts;
#[cfg(feature = "parquet")]
mod saved;
pub(crate) mod scan;
mod table;
mod text;
mod upsert;
mod write;
#[cfg(feature = "zarr")]
mod zarr;

#[cfg(feature = "npy")]
pub use array_stores::NpyStore;
#[cfg(feature = "zarr")]
pub use array_stores::ZarrStore;
pub use csv::Csv;
pub use discover::{Discover, Discovery, File, Unreadable};
pub use file::TableFile;
pub use load::Load;
pub use offload::{ArrayStore, PortableStore};
#[cfg(feature = "parquet")]
pub use parquet::Parquet;
#[cfg(feature = "parquet")]
pub use saved::{FolderStore, MetadataStore, Saved, SavedField};
pub use upsert::{Upsert, Upserted, WriteBack};
