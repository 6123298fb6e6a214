#![doc = include_str!("README.md")]

#[cfg(any(feature = "npy", feature = "zarr"))]
mod array_stores;
mod discover;
mod label_tables;
pub(crate) mod offload;
#[cfg(feature = "image")]
mod photos;
#[cfg(feature = "parquet")]
pub(crate) mod saved;
mod shards;
#[cfg(feature = "miniseed")]
mod stations;
mod upsert;
#[cfg(feature = "zarr")]
mod zarr;

pub use crate::tables::Csv;
pub use crate::tables::Load;
#[cfg(feature = "parquet")]
pub use crate::tables::Parquet;
pub use crate::tables::TableFile;
#[cfg(feature = "npy")]
pub use array_stores::NpyStore;
#[cfg(feature = "zarr")]
pub use array_stores::ZarrStore;
pub use discover::{Discover, Discovery, File, Unreadable};
pub use offload::{ArrayStore, PortableStore};
#[cfg(feature = "image")]
pub use photos::Photo;
#[cfg(feature = "parquet")]
pub use saved::{FolderStore, MetadataStore, Saved, SavedField};
#[cfg(feature = "miniseed")]
pub use stations::Station;
pub use upsert::{Upsert, Upserted, WriteBack};
