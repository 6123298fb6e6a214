//! Reading from `s3://`, `gs://`, `az://` and `https://` URLs, and writing to the first three.
//!
//! A URL goes wherever a path does, and credentials come from the environment, so most programs
//! need nothing from this module.
//!
//! ```no_run
//! use patchframe::formats::GeoTiff;
//!
//! let scenes = GeoTiff::<u8>::discover("s3://survey/images/*.tif")?;
//! # Ok::<(), patchframe::Error>(())
//! ```

mod cache;
mod clients;
mod connection;
mod folders;
mod location;
mod no_ranges;
mod object;
mod profile;
mod reader;
mod redirects;
mod refusal;
pub(crate) mod remote;
mod retry;
mod settings;
mod signing;
mod store;
mod threads;
mod transport;
mod wanted;
mod writing;

pub use cache::DiskCache;
pub use connection::Connection;
pub use reader::ObjectReader;
pub use signing::{sign_in, sign_in_with_token};
