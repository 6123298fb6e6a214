//! Datasets in files: tables, folders of arrays and saved datasets.

mod arrow;
mod csv;
mod discover;
mod file;
mod flat;
mod ipc;
mod json_lines;
mod load;
mod names;
mod origin;
#[cfg(feature = "parquet")]
mod parquet;
mod table;
mod text;
mod write;

pub use csv::Csv;
pub use discover::{Discover, Discovery, File, Unreadable};
pub use file::TableFile;
pub use load::Load;
#[cfg(feature = "parquet")]
pub use parquet::Parquet;
