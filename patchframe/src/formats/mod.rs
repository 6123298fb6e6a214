//! Built-in array formats. Each is one module and one cargo feature.

mod files;
mod format;

pub use files::Files;
pub use format::{Format, OpenOptions};

use crate::dims::{Band, Channel, Time, X, Y};
use crate::source::Lazy;

/// A raster cell.
pub type Raster<T> = Lazy<T, (Band, Y, X)>;
/// An audio cell. Integer samples are divided by 2^(bits − 1), so they lie in `-1.0..1.0`.
pub type Audio = Lazy<f32, (Channel, Time)>;
