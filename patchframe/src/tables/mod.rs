//! Tables in files: CSV, JSON Lines, Parquet and Arrow.

pub(crate) mod arrow;
pub(crate) mod csv;
pub(crate) mod fetch;
pub(crate) mod file;
pub(crate) mod flat;
pub(crate) mod gzip;
pub(crate) mod ipc;
pub(crate) mod json_lines;
pub(crate) mod load;
pub(crate) mod names;
mod nested;
pub(crate) mod origin;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod parts;
pub(crate) mod scan;
pub(crate) mod table;
pub(crate) mod text;
#[cfg(feature = "xlsx")]
mod workbook;
pub(crate) mod write;

pub use csv::Csv;
pub use file::TableFile;
pub use load::Load;
#[cfg(feature = "parquet")]
pub use parquet::Parquet;
